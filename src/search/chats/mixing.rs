//! Decides whether a chat has a place among memories. Those were written to be found, and may have
//! been corrected since, so a chat has to be clearly better.

use std::collections::HashSet;

use crate::Result;
use crate::model::{Embedding, Scale, indexed_terms, query_words};
use crate::search::hits::squash;
use crate::search::vectors::QueryVector;
use crate::search::{Found, Hit};
use crate::store::{Snapshot, Texts};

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
    db: &Snapshot<'_>,
    found: &mut Found,
    mut chats: Vec<Hit>,
    query: Option<&QueryVector>,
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
            if says_the_same(db, memory, hit, query)? {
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

/// In doubt it does, since that costs the chat no more than its place before the memory.
fn says_the_same(
    db: &Snapshot<'_>,
    memory: &Hit,
    chat: &Hit,
    query: Option<&QueryVector>,
) -> Result<bool> {
    let answers_alike = 2.0 * memory.parts.keywords >= chat.parts.keywords;
    if answers_alike || has_most_words(&chat.memory.content, &memory.memory.content) {
        return Ok(true);
    }
    let Some(QueryVector { space, .. }) = query else { return Ok(false) };
    let of_memory = db.embedding(Texts::Memories, memory.id, space.model)?;
    let of_chat = db.embedding(Texts::Exchanges, chat.id, space.model)?;
    Ok(of_memory.zip(of_chat).is_some_and(|(memory, chat)| is_in(&memory, &chat, space.scale)))
}

/// Only the starts of a few messages have vectors, so this is what tells for the rest.
fn has_most_words(chat: &str, memory: &str) -> bool {
    let (said, noted) = (HashSet::<_>::from_iter(indexed_terms(chat)), query_words(memory));
    let shared = noted.iter().filter(|word| said.contains(&word.term));
    shared.count() as f32 > MOST_WORDS * noted.len() as f32
}

fn is_in(memory: &Embedding, chat: &Embedding, scale: Scale) -> bool {
    let memory = memory.centroid();
    chat.passages.iter().any(|passage| passage.vector.dot(&memory) >= scale.related)
}
