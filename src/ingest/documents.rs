//! Documents as wholes: what one holds, putting an earlier state back, and which one a copy of a
//! file is, when it comes with nothing but its name.

use std::collections::HashSet;

use super::followed::Following;
use super::name::last_part;
use super::read::Document;
use super::recognise::{Documents, chunks_of, pairs_of_words};
use super::reconcile::{self, Chunk, Reconciler};
use super::report::ChunkCounts;
use crate::model::{Key, Memory, Place, Spot};
use crate::store::Store;
use crate::{Error, Progress, Result};

/// In the file's order, with those that the user has deleted or rewritten.
pub(crate) fn contents(store: &Store, name: &str) -> Result<Vec<Memory>> {
    let mut chunks = chunks_of(store, name)?;
    chunks.sort_by_cached_key(|chunk| spot_of(chunk, name).and_then(|it| it.chunk_index));
    Ok(chunks)
}

/// Has a document consist of these chunks, as if a file with them were read.
pub(crate) fn set_contents(
    store: &Store,
    name: &str,
    keys: &[Key],
    progress: &dyn Progress,
) -> Result<ChunkCounts> {
    let chunks =
        store.read(|db| keys.iter().map(|key| db.memory(key)).collect::<Result<Vec<_>>>())?;
    let chunks = Vec::from_iter(chunks.into_iter().flatten().filter(Memory::is_chunk));
    let document = match chunks.iter().find_map(|chunk| spot_of(chunk, name)) {
        Some(spot) => Spot { heading: None, page: None, ..spot },
        None => Spot { source_file: name.into(), ..Spot::default() },
    };
    let placed = Vec::from_iter(chunks.iter().enumerate().map(|(at, chunk)| {
        let spot = spot_of(chunk, name).unwrap_or_else(|| document.clone());
        Chunk { text: &chunk.content, spot: Spot { chunk_index: Some(at), ..spot } }
    }));
    let (template, following) = (&filed_like(&chunks, blank()), &Following::default());
    let (mut counts, step) = (ChunkCounts::default(), || progress.step("Restoring", 0, None));
    let reconciler = Reconciler { store, template, following, restore_deleted: false };
    let dropped = reconciler.add(name, &placed, &mut counts, step)?;
    let dropped = Vec::from_iter(dropped.into_iter().map(|key| (key, name.into())));
    reconcile::release(store, &dropped, &mut counts, progress).map(|()| counts)
}

/// Where a copy goes: in the place of the document with its file name and half of its text, or else
/// under a name that is free. Returns that with what its new chunks start as.
pub(super) fn place_for_copy(
    store: &Store,
    documents: &Documents,
    (name, copy): (&str, &Document),
    template: &Memory,
) -> Result<(Spot, Memory)> {
    let text =
        HashSet::<_>::from_iter(copy.sections.iter().flat_map(|it| pairs_of_words(&it.text)));
    let projects = store.read(|db| db.projects())?;
    let meant = template.project().map(|project| projects.names_of(project));
    let is_in_project = |chunk: &Memory| {
        let mut names = chunk.all_places().into_iter().filter_map(|it| it.project);
        meant.as_ref().is_none_or(|meant| names.any(|it| meant.contains(&it)))
    };
    let mut alike = Vec::new();
    for known in documents.with_file_name(last_part(name)) {
        let chunks = chunks_of(store, known)?;
        let pairs = HashSet::from_iter(chunks.iter().flat_map(|it| pairs_of_words(&it.content)));
        let shared = text.intersection(&pairs).count();
        if shared > 0 && 2 * shared >= pairs.len() && chunks.iter().any(is_in_project) {
            alike.push((shared, known, chunks));
        }
    }
    alike.sort_by_key(|it| std::cmp::Reverse(it.0));
    match &alike[..] {
        [one, other, ..] if one.0 == other.0 => {
            let problem = format!("it is as like {} as {}; give its project", one.1, other.1);
            Err(Error::invalid("name", problem))
        }
        [(_, known, chunks), ..] => {
            let spot = chunks.iter().find_map(|chunk| spot_of(chunk, known)).unwrap_or_default();
            Ok((spot, filed_like(chunks, template.clone())))
        }
        [] => {
            Ok((Spot { source_file: free_name(store, name)?, ..Spot::default() }, template.clone()))
        }
    }
}

/// A second file of a name gets a folder with its number, so that it is still known by that name.
fn free_name(store: &Store, name: &str) -> Result<String> {
    let (folder, file) = name.split_at(name.len() - last_part(name).len());
    let (mut free, mut number) = (name.to_owned(), 1);
    while !chunks_of(store, &free)?.is_empty() {
        number += 1;
        free = format!("{folder}{number}/{file}");
    }
    Ok(free)
}

/// Gives `template` the place that all of `chunks` have, and the tags.
fn filed_like(chunks: &[Memory], mut template: Memory) -> Memory {
    let Some(first) = chunks.first() else { return template };
    let is_common = |place: &Place| chunks.iter().all(|it| it.all_places().contains(place));
    template.set_places(first.all_places().into_iter().filter(is_common).take(1).collect());
    let common = first.tags.iter().filter(|tag| chunks.iter().all(|it| it.tags.contains(tag)));
    let given =
        first.spots().into_iter().flat_map(|it| it.document_tags).chain(template.tags.clone());
    let given = Vec::from_iter(given);
    template.tags.extend(common.filter(|tag| !given.contains(tag)).cloned());
    template
}

fn blank() -> Memory {
    Memory::new(Key::new(""), String::new(), <_>::default())
}

fn spot_of(chunk: &Memory, name: &str) -> Option<Spot> {
    chunk.spots().into_iter().find(|spot| spot.name() == name)
}
