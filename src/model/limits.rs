//! The sizes past which a call is refused. Whatever fits them can be synced.

use serde_json::Value;

use crate::model::{Metadata, Place};
use crate::{Error, Result, key};

const KIB: usize = 1 << 10;
const MIB: usize = 1 << 20;

/// The text of one memory, in bytes.
pub const CONTENT_BYTES: usize = MIB;
/// The metadata of one memory or link, in bytes of compact JSON.
pub const METADATA_BYTES: usize = 64 * KIB;
/// How deeply metadata may nest.
pub const METADATA_DEPTH: usize = 32;
/// The tags of one memory.
pub const TAGS: usize = 100;
/// One tag, in characters.
pub const TAG_CHARS: usize = 100;
/// The projects and stores that hold one text.
pub const PLACES: usize = 100;
/// A key or a type, in bytes.
pub const NAME_BYTES: usize = KIB;
/// A link's context or a rating's feedback, in bytes.
pub const NOTE_BYTES: usize = 16 * KIB;
/// A query or a time expression, in bytes.
pub const QUERY_BYTES: usize = 16 * KIB;
/// One request, or one item of an import, in bytes.
pub const REQUEST_BYTES: usize = 8 * MIB;
/// The values in one request, however they are listed. As many keys as its bytes can hold fit.
pub const REQUEST_VALUES: usize = 130_000;
/// The objects in one request. All that metadata can hold fit.
pub const REQUEST_OBJECTS: usize = 25_000;
/// A file to ingest, in bytes, also once unpacked.
pub const INGEST_BYTES: usize = 100 * MIB;
/// One row of a chat's file, or one conversation of an export, in bytes.
pub const CHAT_ROW_BYTES: usize = 64 * MIB;

pub(crate) fn check_bytes(what: &'static str, bytes: usize, limit: usize) -> Result<()> {
    if bytes <= limit {
        return Ok(());
    }
    let limit = match limit {
        MIB.. if limit.is_multiple_of(MIB) => format!("{} MiB", limit / MIB),
        _ => format!("{} KiB", limit / KIB),
    };
    Err(Error::TooLarge { what, limit })
}

pub(crate) fn is_blank(content: &str) -> bool {
    key::trim(content).is_empty()
}

pub(crate) fn check_content(content: &str) -> Result<()> {
    if is_blank(content) {
        return Err(Error::invalid("content", "it is blank; give the text to remember"));
    }
    check_bytes("content", content.len(), CONTENT_BYTES)
}

pub(crate) fn check_tags(tags: &[String]) -> Result<()> {
    if tags.len() > TAGS {
        return Err(Error::TooLarge { what: "the list of tags", limit: format!("{TAGS} tags") });
    }
    if tags.iter().any(|tag| tag.chars().count() > TAG_CHARS) {
        let limit = format!("{TAG_CHARS} characters");
        return Err(Error::TooLarge { what: "one of the tags", limit });
    }
    Ok(())
}

pub(crate) fn check_places(places: &[Place]) -> Result<()> {
    let what = "the list of projects and stores that hold this text";
    if places.len() > PLACES {
        return Err(Error::TooLarge { what, limit: format!("{PLACES} of them") });
    }
    let names = places.iter().flat_map(|place| [&place.project, &place.store]).flatten();
    check_bytes(what, names.map(String::len).sum(), METADATA_BYTES)
}

pub(crate) fn check_metadata(metadata: &Metadata) -> Result<()> {
    if metadata.values().any(|value| nests_deeper(value, METADATA_DEPTH - 1)) {
        return Err(Error::TooLarge {
            what: "metadata",
            limit: format!("{METADATA_DEPTH} levels"),
        });
    }
    let bytes = serde_json::to_vec(metadata).map_or(usize::MAX, |json| json.len());
    check_bytes("metadata", bytes, METADATA_BYTES)
}

fn nests_deeper(value: &Value, levels: usize) -> bool {
    let deeper = |child| nests_deeper(child, levels - 1);
    match value {
        Value::Array(items) => levels == 0 || items.iter().any(deeper),
        Value::Object(fields) => levels == 0 || fields.values().any(deeper),
        _ => false,
    }
}
