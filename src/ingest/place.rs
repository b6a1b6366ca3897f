//! How a chunk's metadata says which files have it, and where.
//!
//! The first file's place is spread over top-level keys, as mcp-memory-service has it. Other files
//! with the same text are listed in `also_in`. A chunk without `chunk_index` is in no file any more.

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::model::Memory;

/// The start of the chunk's own key. A rewrite inherits metadata, but then this no longer fits.
const CHUNK_ID: &str = "chunk_id";
const ALSO_IN: &str = "also_in";
/// Set where `also_in` overflowed. Nobody then knows when the last file drops the chunk.
const IN_MANY_FILES: &str = "in_many_files";
const ALSO_IN_BYTES: usize = 8 << 10;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Place {
    pub(super) source_file: String,
    pub(super) chunk_index: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) heading: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) page: Option<usize>,
}

/// A path as users write it, without the prefix that Windows adds when it resolves one.
pub(super) fn name_of(path: &Path) -> String {
    let name = path.to_string_lossy();
    name.strip_prefix(r"\\?\").filter(|rest| !rest.starts_with("UNC")).unwrap_or(&name).into()
}

fn id_of(memory: &Memory) -> String {
    memory.key.as_str().chars().take(8).collect()
}

pub(super) fn mark_as_chunk(memory: &mut Memory) {
    memory.metadata.insert(CHUNK_ID.into(), id_of(memory).into());
}

/// Whether ingest made it. Every other memory is the user's own, whatever its metadata says.
pub(super) fn is_chunk(memory: &Memory) -> bool {
    memory.metadata_text(CHUNK_ID) == Some(&id_of(memory))
}

pub(super) fn is_in_a_file(chunk: &Memory) -> bool {
    chunk.metadata.contains_key(IN_MANY_FILES) || !places(chunk).is_empty()
}

pub(super) fn is_in(chunk: &Memory, file: &str) -> bool {
    places(chunk).iter().any(|place| place.source_file == file)
}

pub(super) fn files(chunk: &Memory) -> impl Iterator<Item = String> {
    places(chunk).into_iter().map(|place| place.source_file)
}

pub(super) fn add(chunk: &mut Memory, place: &Place) {
    let mut places = places(chunk);
    match places.iter_mut().find(|known| known.source_file == place.source_file) {
        Some(known) => known.clone_from(place),
        None => {
            if json!(places).to_string().len() > ALSO_IN_BYTES {
                chunk.metadata.insert(IN_MANY_FILES.into(), true.into());
                return;
            }
            places.push(place.clone());
        }
    }
    set_places(chunk, &places);
}

pub(super) fn remove(chunk: &mut Memory, file: &str) {
    let mut places = places(chunk);
    places.retain(|place| place.source_file != file);
    set_places(chunk, &places);
}

fn places(chunk: &Memory) -> Vec<Place> {
    let first = Place::deserialize(&chunk.metadata).ok();
    let others = chunk.metadata.get(ALSO_IN).and_then(Value::as_array).into_iter().flatten();
    first.into_iter().chain(others.filter_map(|other| Place::deserialize(other).ok())).collect()
}

fn set_places(chunk: &mut Memory, places: &[Place]) {
    let metadata = &mut chunk.metadata;
    metadata.retain(|key, _| !["chunk_index", ALSO_IN].contains(&key.as_str()));
    // Without a file, it keeps the name and heading that say where it came from.
    let Some((first, others)) = places.split_first() else { return };
    metadata.retain(|key, _| !["heading", "page"].contains(&key.as_str()));
    if let Value::Object(fields) = json!(first) {
        metadata.extend(fields);
    }
    metadata.insert("file_name".into(), first.source_file.rsplit(['/', '\\']).next().into());
    if !others.is_empty() {
        metadata.insert(ALSO_IN.into(), json!(others));
    }
}
