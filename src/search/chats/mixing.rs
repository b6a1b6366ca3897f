//! Decides whether a chat has a place among memories. Those were written to be found, and may have
//! been corrected since, so a chat has to be clearly better.

use std::collections::HashSet;

use crate::Result;
use crate::model::{Embedding, Scale, indexed_terms, query_words};
use crate::search::hits::squash;
use crate::search::{Found, Hit};

/// What counts against a chat beside a memory.
const CHAT: f32 = -3.0;
/// The same where no memory fits.
const AMONG_WEAK: f32 = -1.0;
/// Below this, a chat is no clear match, even if it has no rival.
const LEAST: f32 = 3.0;
/// More would crowd out memories that fit. A search of chats alone has the rest.
const MOST_AMONG_MEMORIES: usize = 3;
pub(in crate::search) const MOST_ALONE: usize = 5;
/// The best memories, which may say what a chat does.
const RIVALS: usize = 3;
/// The share of a memory's words above which a chat that has them may say the same.
const MOST_WORDS: f32 = 0.6;

/// Adds those of `chats` that are clearly better than the best memory, or fit where none does.
pub(in crate::search) fn mix(
    found: &mut Found,
    mut chats: Vec<Hit>,
    scale: Scale,
    embedding_of: impl Fn(&Hit) -> Result<Option<Embedding>>,
) -> Result<()> {
    let best = found.hits.first().map(|it| it.parts.sum());
    let (handicap, most) = match best {
        None => (0.0, MOST_ALONE),
        Some(_) if found.is_weak => (AMONG_WEAK, MOST_ALONE),
        Some(_) => (CHAT, MOST_AMONG_MEMORIES),
    };
    let bar = best.map_or(LEAST, |best| LEAST.max(best - handicap));
    chats.retain(|hit| hit.parts.sum() >= bar);
    chats.truncate(most);
    for hit in &mut chats {
        hit.parts.kind = handicap;
        hit.score = squash(hit.parts.sum());
        for memory in found.hits.iter().take(RIVALS) {
            // In doubt it says the same, since that costs the chat only its place.
            if has_its_words(memory, hit)
                || (embedding_of(memory)?.zip(embedding_of(hit)?))
                    .is_some_and(|(memory, chat)| is_in(&memory, &chat, scale))
            {
                hit.score = hit.score.min(memory.score);
            }
        }
    }
    found.is_weak &= chats.is_empty();
    // The sort is stable, so of equals the memory is first.
    found.hits.extend(chats);
    found.hits.sort_by(|a, b| b.score.total_cmp(&a.score));
    Ok(())
}

/// Only the starts of a few messages have vectors, so this is what tells for the rest.
fn has_its_words(memory: &Hit, chat: &Hit) -> bool {
    let said = HashSet::<_>::from_iter(indexed_terms(&chat.memory.content));
    let noted = query_words(&memory.memory.content);
    let shared = noted.iter().filter(|word| said.contains(&word.term));
    2.0 * memory.parts.keywords >= chat.parts.keywords
        || shared.count() as f32 > MOST_WORDS * noted.len() as f32
}

fn is_in(memory: &Embedding, chat: &Embedding, scale: Scale) -> bool {
    let memory = memory.centroid();
    chat.passages.iter().any(|passage| passage.vector.dot(&memory) >= scale.related)
}
