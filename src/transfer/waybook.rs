//! Reads the lines of Waybook's own export.

use serde_json::Value;

use super::Item;
use super::fields::{Fields, Problem};
use crate::model::{Key, Link, State};
use crate::{Error, Result};

pub(super) const FORMAT_NAME: &str = "waybook";
pub(super) const FORMAT_VERSION: u64 = 1;

/// Whether this line is the header. One of a newer format is refused.
pub(super) fn is_header(line: &Value) -> Result<bool> {
    let version = &line["version"];
    match version.as_u64().or_else(|| version.as_str()?.trim().parse().ok()) {
        _ if line["kind"] != "header" => Ok(false),
        Some(found) if found > FORMAT_VERSION => {
            Err(Error::NewerFormat { what: "the export", found })
        }
        _ => Ok(true),
    }
}

pub(super) fn item(fields: &mut Fields) -> Result<Item, Problem> {
    match fields.required_text("kind")?.as_str() {
        "memory" => memory(fields),
        "link" => link(fields),
        other => Err(format!("its kind {other:?} is unknown")),
    }
}

fn memory(fields: &mut Fields) -> Result<Item, Problem> {
    let mut memory = fields.memory()?;
    let (archived_at, trashed_at) = (fields.time("archived_at")?, fields.time("trashed_at")?);
    let changed_at = Some(memory.updated_at);
    (memory.archived_at, memory.trashed_at) = match fields.parsed("state")? {
        Some(State::Live) => (None, None),
        Some(State::Archived) => (archived_at.or(changed_at), None),
        Some(State::Trashed) => (archived_at, trashed_at.or(changed_at)),
        None => (archived_at, trashed_at),
    };
    memory.ratings = fields.parsed("ratings")?.unwrap_or_default();
    memory.last_used = fields.time("last_used")?;
    memory.sources = fields.parsed("sources")?.unwrap_or_default();
    Ok(Item::Memory(memory))
}

fn link(fields: &mut Fields) -> Result<Item, Problem> {
    let (from, to) =
        (Key::new(fields.required_text("from")?), Key::new(fields.required_text("to")?));
    let recorded_at = fields.time("recorded_at")?;
    let valid_from = fields.time("valid_from")?.or(recorded_at).ok_or("it has no valid_from")?;
    let plain = Link::new(from, to, fields.required_text("type")?, valid_from);
    let valid_until = fields.time("valid_until")?;
    Ok(Item::Link(Link {
        id: fields.text("id")?.map_or_else(|| plain.id.clone(), Key::new),
        valid_until,
        recorded_at: recorded_at.unwrap_or(valid_from),
        invalidated_at: valid_until.and(fields.time("invalidated_at")?.or(valid_until)),
        strength: fields.number("strength")?.unwrap_or(plain.strength),
        context: fields.text("context")?,
        metadata: fields.object("metadata"),
        ..plain
    }))
}
