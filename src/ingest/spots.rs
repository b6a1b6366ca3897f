//! Notes on a chunk which documents have it, and gives it what their front matter says.

use serde_json::{Value, json};

use super::name::Name;
use crate::model::{Memory, Spot, limits};

/// Set where `also_in` overflowed. Nobody then knows when the last file drops the chunk.
const IN_MANY_FILES: &str = "in_many_files";
const ALSO_IN_BYTES: usize = 32 << 10;

pub(super) fn is_in_a_file(chunk: &Memory) -> bool {
    chunk.metadata.contains_key(IN_MANY_FILES) || !held(chunk).is_empty()
}

/// Whether it is a chunk that the document of this name has.
pub(super) fn is_in(memory: &Memory, name: &str) -> bool {
    memory.is_chunk() && held(memory).iter().any(|spot| spot.name() == name)
}

pub(super) fn held(chunk: &Memory) -> Vec<Spot> {
    chunk.spots().into_iter().filter(|spot| spot.chunk_index.is_some()).collect()
}

/// A spot that differs only in the device's own path stays, unless that path `is_stale`. Or else
/// each device's ingest would write all chunks anew.
pub(super) fn add(chunk: &mut Memory, spot: &Spot, is_stale: impl Fn(&str) -> bool) {
    let mut spots = held(chunk);
    match spots.iter().position(|known| known.name() == spot.name()) {
        Some(at) => {
            let Spot { source_file, document_root, document, .. } = spots[at].clone();
            let has_moved = source_file != spot.source_file && is_stale(&source_file);
            if !has_moved
                && spots[at] == (Spot { source_file, document_root, document, ..spot.clone() })
            {
                return;
            }
            spots[at] = spot.clone();
        }
        None if json!(spots).to_string().len() > ALSO_IN_BYTES => {
            chunk.metadata.insert(IN_MANY_FILES.into(), true.into());
        }
        None => spots.push(spot.clone()),
    }
    set(chunk, &spots);
}

pub(super) fn remove(chunk: &mut Memory, name: &str) {
    let (mut spots, last) = (held(chunk), chunk.spots().into_iter().next());
    spots.retain(|spot| spot.name() != name);
    if spots.is_empty() {
        spots.extend(last.map(|last| Spot { chunk_index: None, ..last }));
    }
    set(chunk, &spots);
}

pub(super) fn rename(chunk: &mut Memory, from: &str, to: &Name) {
    let mut spots: Vec<Spot> = Vec::new();
    for spot in chunk.spots() {
        let spot = if spot.name() == from { to.given_to(spot) } else { spot };
        if spots.iter().all(|other| other.name() != spot.name()) {
            spots.push(spot);
        }
    }
    set(chunk, &spots);
}

fn set(chunk: &mut Memory, spots: &[Spot]) {
    let Some((first, others)) = spots.split_first() else { return };
    let fields = |spot: &Spot| json!(spot).as_object().cloned().unwrap_or_default();
    let before = chunk.spots();
    let outdated = before.first().map(fields).unwrap_or_default();
    chunk.metadata.retain(|key, _| key != Spot::ALSO_IN && !outdated.contains_key(key));
    chunk.metadata.extend(fields(first));
    chunk.metadata.insert("file_name".into(), first.file_name().into());
    if !others.is_empty() {
        chunk.metadata.insert(Spot::ALSO_IN.into(), json!(others));
    }
    follow_front_matter(chunk, &before, spots);
}

/// Only what changed in the documents is changed, so the user's own edits stay.
fn follow_front_matter(chunk: &mut Memory, before: &[Spot], after: &[Spot]) {
    let [was, is] = [before, after].map(|spots| spots.first().cloned().unwrap_or_default());
    if chunk.title() == was.document_title.as_deref() {
        match is.document_title {
            Some(title) => chunk.metadata.insert("title".into(), Value::String(title)),
            None => chunk.metadata.remove("title"),
        };
    }
    if let Some(date) = is.document_date.filter(|&date| Some(date) != was.document_date)
        && date < chunk.updated_at
    {
        // A device of the first release would take an old date for long neglect, and archive it.
        chunk.last_used = chunk.last_used.max(Some(chunk.updated_at));
        chunk.created_at = date;
    }
    let [had, has] =
        [before, after].map(|it| Vec::from_iter(it.iter().flat_map(|it| &it.document_tags)));
    chunk.tags.retain(|tag| has.contains(&tag) || !had.contains(&tag));
    for tag in has.into_iter().filter(|tag| !had.contains(tag)) {
        if !chunk.tags.contains(tag) && chunk.tags.len() < limits::TAGS {
            chunk.tags.push(tag.clone());
        }
    }
}
