//! What an agent is told at a request, without having asked. A wrong memory costs more here than in
//! a search, so most requests get none.

use super::{Books, Replica};
use crate::Result;
use crate::model::{Verdict, has_more_than_stop_words, indexed_terms, is_foreign, query_terms};
use crate::search::{Hit, Search};

const MOST_HITS: usize = 3;
/// A long request has its point at the start or the end, around what was pasted.
const HEAD_BYTES: usize = 1000;
const TAIL_BYTES: usize = 500;

/// The best hit must beat chance by so many deviations, or in a small book by this share of it.
const ABOVE_CHANCE: f32 = 1.3;
const SHARE_OF_CHANCE: f32 = 0.37;
/// And lie this far on the way from what may be relevant to what is related.
const CLOSENESS: f32 = 0.2;
/// Others follow it within this many deviations.
const MARGIN: f32 = 2.0;
const STRONG_KEYWORDS: f32 = 3.0;

/// A request of only these words answers or steers the agent, and names no subject.
const REPLIES: &str = "again agreed ahead alright carry commit continue cool done failing fine first \
    fix go good great hello hi hmm keep last look makes nice nope now ok okay one option perfect \
    please proceed push retry revert right second sense sounds still stop sure thank thanks try undo \
    wait works wrong yeah yep yes 1 2 3";

impl Replica {
    /// The few memories that clearly bear on a request to an agent, best first. Finding them counts
    /// as no use. It waits for a model that is on disk, and otherwise goes by keywords.
    pub fn recall(&self, request: &str) -> Result<Vec<Hit>> {
        self.alone().recall(request)
    }
}

impl Books {
    /// Like [`Replica::recall`], from all of them.
    pub fn recall(&self, request: &str) -> Result<Vec<Hit>> {
        let query = ends_of(without_command(request.trim()));
        let (terms, replies) = (query_terms(&query), query_terms(REPLIES));
        if !has_more_than_stop_words(&query) || terms.iter().all(|term| replies.contains(term)) {
            return Ok(Vec::new());
        }
        // To a model of English, all texts in another language are alike.
        let is_understood = !(self.own.0.embedder.knows_only_english() && is_foreign(&query));
        let search = Search::new(query)
            .with_only_fitting(true)
            .with_counts_as_use(false)
            .with_include_chats(false);
        let found = self.search(&search.with_limit(MOST_HITS))?;

        let scale = self.own.0.embedder.scale();
        let closest = scale.relevant + CLOSENESS * (scale.related - scale.relevant);
        let least = found.chance + (SHARE_OF_CHANCE * found.chance).min(ABOVE_CHANCE);
        let has_most_terms = |hit: &Hit| {
            let held = indexed_terms(&hit.memory.content);
            2 * terms.iter().filter(|term| held.contains(term)).count() > terms.len()
        };
        let similarity = |hit: &Hit| hit.parts.similarity.filter(|_| is_understood);
        let is_close = |hit: &Hit| {
            hit.parts.keywords >= STRONG_KEYWORDS
                || similarity(hit).map_or_else(|| has_most_terms(hit), |it| it >= closest)
        };
        let mut hits = found.hits;
        hits.retain(|hit| hit.memory.verdict() != Some(Verdict::Down));
        // A document gives way to memories, and has to stand out by half as much more.
        let is_clear = |hit: &&Hit| {
            hit.parts.sum() - hit.parts.kind / 2.0 >= least
                && (is_close(hit) || hit.parts.change > 0.0)
        };
        let Some(best) = hits.first().filter(is_clear).map(|hit| hit.parts.sum()) else {
            return Ok(Vec::new());
        };
        let follows = |hit: &Hit| {
            hit.parts.sum() >= best - MARGIN
                && (similarity(hit) >= Some(scale.relevant) || is_close(hit))
        };
        hits.retain(|hit| follows(hit) || hit.parts.change > 0.0);
        Ok(hits)
    }
}

/// Of a client's command such as `/review`, only the arguments have a subject.
fn without_command(request: &str) -> &str {
    let (first, rest) = request.split_once(char::is_whitespace).unwrap_or((request, ""));
    let is_command = first.strip_prefix('/').is_some_and(|name| !name.contains(['/', '.']));
    if is_command { rest } else { request }
}

fn ends_of(text: &str) -> String {
    let (head, rest) = text.split_at(text.floor_char_boundary(HEAD_BYTES));
    let tail = &rest[rest.ceil_char_boundary(rest.len().saturating_sub(TAIL_BYTES))..];
    [head, tail].join(if tail.len() < rest.len() { "\n" } else { "" })
}
