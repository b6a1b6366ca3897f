//! Finds what a chunk was before its file was edited.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::{name, spots};
use crate::Result;
use crate::model::Memory;
use crate::store::{Label, Snapshot};

/// So many words in a row are no coincidence.
const RUN: usize = 5;
/// Nor is one word of this length that mixes letters and digits, such as a password or a token.
const CODE_CHARS: usize = 8;

/// The chunks in the trash that the files of `chunks` have dropped, and that hold part of them.
///
/// An edit can split and join chunks, so which took whose place shows only in their text.
pub(crate) fn earlier_chunks(db: &Snapshot<'_>, chunks: &[Memory]) -> Result<Vec<Memory>> {
    let mut by_file = BTreeMap::<_, Vec<_>>::new();
    // One that was dropped itself is what an emptied trash holds, and says nothing of the others.
    for chunk in chunks.iter().filter(|it| it.is_chunk() && spots::is_in_a_file(it)) {
        for spot in spots::held(chunk) {
            by_file.entry(spot.name()).or_default().push(chunk);
        }
    }
    let mut found = of_files_that_are_gone(db, by_file.values().flatten().copied())?;
    for (file, chunks) in by_file {
        let mut dropped = db.labelled(Label::Document, &file)?;
        dropped.retain(is_dropped);
        let mut waiting = Vec::from_iter(chunks.into_iter().map(words));
        let mut dropped = Vec::from_iter(dropped.into_iter().map(|it| (words(&it), it)));
        while let Some(later) = waiting.pop() {
            for (words, earlier) in dropped.extract_if(.., |(words, _)| overlap(words, &later)) {
                waiting.push(words);
                found.push(earlier);
            }
        }
    }
    Ok(found)
}

/// A file may have been renamed as it was edited. Nothing ties the two names, so this takes only
/// what is nearly the same, from the same checkout or folder.
fn of_files_that_are_gone<'a>(
    db: &Snapshot<'_>,
    chunks: impl Iterator<Item = &'a Memory> + Clone,
) -> Result<Vec<Memory>> {
    let roots =
        BTreeSet::from_iter(chunks.clone().flat_map(spots::held).filter_map(|it| it.document_root));
    let distinct = |chunk: &Memory| HashSet::<_>::from_iter(words(chunk));
    let later = Vec::from_iter(chunks.map(distinct));
    let is_earlier = |chunk: &Memory| {
        let earlier = distinct(chunk);
        later.iter().any(|it| 2 * it.intersection(&earlier).count() > it.len().max(earlier.len()))
    };
    let mut found = Vec::new();
    for (name, ids) in
        if roots.is_empty() { Vec::new() } else { db.labelled_by_value(Label::Document)? }
    {
        if roots.iter().any(|root| name::below(&name, root).is_some()) {
            let chunks = db.memories_by_id(&ids)?;
            let is_gone = chunks.iter().all(is_dropped);
            found.extend(chunks.into_iter().filter(|chunk| is_gone && is_earlier(chunk)));
        }
    }
    Ok(found)
}

fn is_dropped(memory: &Memory) -> bool {
    memory.trashed_at.is_some() && memory.is_chunk() && !spots::is_in_a_file(memory)
}

/// Without headings, which a section's chunks share whatever they say.
fn words(chunk: &Memory) -> Vec<String> {
    let lines = chunk.content.lines().filter(|line| !line.starts_with('#'));
    let words = lines.flat_map(str::split_whitespace);
    let bare = words.map(|word| word.trim_matches(|c: char| !c.is_alphanumeric()).to_lowercase());
    bare.filter(|word| !word.is_empty()).collect()
}

fn overlap(one: &[String], other: &[String]) -> bool {
    let [ours, theirs] = [one, other].map(HashSet::<_>::from_iter);
    let shared = Vec::from_iter(ours.intersection(&theirs));
    let is_code = |word: &&&String| {
        word.len() >= CODE_CHARS
            && word.contains(char::is_numeric)
            && word.contains(char::is_alphabetic)
    };
    let runs = HashSet::<_>::from_iter(one.windows(RUN));
    2 * shared.len() > ours.len().min(theirs.len())
        || shared.iter().any(is_code)
        || other.windows(RUN).any(|run| runs.contains(run))
}
