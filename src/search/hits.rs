//! Turns ranked ids into hits, and applies what needs the memories themselves.

use std::ops::Range;

use super::index::Index;
use super::vectors::QueryVector;
use super::{Found, Hit, Mode, ScoreParts, Search, exact, similar};
use crate::Result;
use crate::embed::{Embedder, sentences};
use crate::model::{Key, indexed_terms};
use crate::store::{MemoryId, Snapshot, Texts};

/// How many hits the cross-encoder reads, and ratings may reorder.
const REORDERED: usize = 30;
/// How much the cross-encoder's logit counts beside the hybrid sum.
const RERANK_WEIGHT: f32 = 0.5;
/// A longer text is shown to the cross-encoder by its best passage and what follows.
const RERANKED_BYTES: usize = 1500;

/// So many hits are shown even if none fits.
pub(super) const NEAREST: usize = 2;

/// These speak for a hit whose meaning does not.
const STRONG_KEYWORDS: f32 = 1.0;

pub(super) struct Candidate {
    pub(super) id: MemoryId,
    pub(super) score: f32,
    pub(super) parts: ScoreParts,
    pub(super) later: Vec<Key>,
}

impl Candidate {
    pub(super) fn new(id: MemoryId, score: f32, parts: ScoreParts) -> Self {
        Self { id, score, parts, later: Vec::new() }
    }

    pub(super) fn fused((id, parts): (MemoryId, ScoreParts)) -> Self {
        Self::new(id, squash(parts.sum()), parts)
    }

    pub(super) fn lift(&mut self, change: f32) {
        self.parts.change = change;
        self.score = squash(self.parts.sum());
    }
}

/// Maps a sum of deviations to 0..1 and keeps its order. A clear match is above one half.
pub(super) fn squash(sum: f32) -> f32 {
    let excess = sum - 3.0;
    0.5 + 0.5 * excess / (excess.abs() + 3.0)
}

#[derive(Clone, Copy)]
pub(super) struct Question<'a> {
    pub(super) search: &'a Search,
    pub(super) terms: &'a [String],
    /// The one that the caller works in.
    pub(super) project: Option<&'a str>,
    pub(super) vector: Option<&'a QueryVector>,
}

impl Question<'_> {
    pub(super) fn candidates_wanted(&self) -> usize {
        let Search { limit, rerank, quality_boost, .. } = *self.search;
        if rerank || quality_boost > 0.0 { limit.max(REORDERED) } else { limit }
    }

    pub(super) fn hit(
        &self,
        db: &Snapshot<'_>,
        index: &Index,
        candidate: Candidate,
    ) -> Result<Option<Hit>> {
        let Candidate { id, score, mut parts, later } = candidate;
        let Some(memory) = db.memory_by_id(id)? else { return Ok(None) };
        let closest = self.vector.map(|it| similar::best_passage(db, Texts::Memories, id, it));
        let (similarity, closest) = closest.transpose()?.flatten().unzip();
        parts.similarity = similarity;
        let passage = self.passage(&memory.content, closest);
        let rivals = db.rivals(&memory)?.into_iter().map(|it| it.key).collect();
        let own = index.belongings.names_of(self.search.filter.project.as_deref().or(self.project));
        let (other_project, chat) = (index.belongings.other_project(id, &own), None);
        Ok(Some(Hit {
            memory,
            score,
            parts,
            passage,
            rivals,
            later,
            other_project,
            chat,
            book: 0,
            id,
        }))
    }

    /// Reranks, weighs in ratings, and judges whether anything fits. If so, `fewest` hits stay.
    pub(super) fn refine(&self, embedder: &Embedder, found: &mut Found, fewest: usize) {
        if self.search.rerank && !found.hits.is_empty() {
            found.not_reranked =
                self.rerank(embedder, &mut found.hits).err().map(|it| it.to_string());
        }
        let boost = self.search.quality_boost as f32;
        for hit in &mut found.hits {
            hit.score += boost * (hit.memory.quality() as f32 - hit.score);
        }
        found.hits.sort_by(|a, b| b.score.total_cmp(&a.score));

        let is_unrelated = |Hit { parts, .. }: &Hit| {
            parts.keywords < STRONG_KEYWORDS
                && parts.similarity.is_some_and(|it| it < embedder.scale().relevant)
        };
        let mut shown = found.hits.iter().take(self.search.limit).peekable();
        found.is_weak |= shown.peek().is_some() && shown.all(is_unrelated);
        if self.search.only_fitting {
            let is_needed = |hit: &Hit| !is_unrelated(hit) || hit.parts.change > 0.0;
            let needed = found.hits.iter().rposition(is_needed).map_or(0, |last| last + 1);
            found.hits.truncate(needed.max(if found.is_weak { NEAREST } else { fewest }));
        }
    }

    fn rerank(&self, embedder: &Embedder, hits: &mut [Hit]) -> Result<()> {
        let reranker = embedder.reranker()?;
        let read = |Hit { memory, passage, .. }: &Hit| {
            let text = &memory.content
                [if memory.content.len() > RERANKED_BYTES { passage.start } else { 0 }..];
            reranker
                .relevance(&self.search.query, &text[..text.floor_char_boundary(RERANKED_BYTES)])
        };
        let logits = hits.iter().take(REORDERED).map(read).collect::<Result<Vec<_>>>()?;
        // Those that it did not read count as the worst that it did.
        let worst = logits.iter().copied().fold(f32::INFINITY, f32::min);
        for (place, hit) in hits.iter_mut().enumerate() {
            hit.parts.rerank = logits.get(place).copied();
            hit.score = squash(hit.parts.sum() + RERANK_WEIGHT * hit.parts.rerank.unwrap_or(worst));
        }
        Ok(())
    }

    /// Where the words are, if one sentence has them all, and otherwise where the meaning is.
    pub(super) fn passage(&self, content: &str, closest: Option<Range<usize>>) -> Range<usize> {
        let closest =
            closest.filter(|span| !span.is_empty() && content.get(span.clone()).is_some());
        if self.search.mode == Mode::Exact {
            return exact::locate(content, &self.search.query).unwrap_or(0..content.len());
        }
        if self.terms.is_empty() || closest == Some(0..content.len()) {
            return closest.unwrap_or(0..content.len());
        }
        let term_count = |span: &Range<usize>| {
            let terms = indexed_terms(&content[span.clone()]);
            self.terms.iter().filter(|term| terms.contains(term)).count()
        };
        // Analysing a sentence costs far more than looking for the starts of the terms in it.
        let may_match = |span: &Range<usize>| {
            let sentence = content[span.clone()].to_lowercase();
            let start = |term: &'_ String| term[..term.floor_char_boundary(3)].to_owned();
            !sentence.is_ascii() || self.terms.iter().any(|term| sentence.contains(&start(term)))
        };
        let counted = sentences(content).filter(may_match).map(|span| (term_count(&span), span));
        let wordiest = counted.min_by_key(|(count, _)| std::cmp::Reverse(*count));
        match (wordiest, closest) {
            (Some((count, span)), _) if count == self.terms.len() => span,
            (_, Some(span)) | (Some((1.., span)), None) => span,
            _ => 0..content.len(),
        }
    }
}
