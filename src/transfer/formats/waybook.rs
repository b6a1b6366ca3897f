//! Reads the lines of Waybook's own export.

use super::fields::{Fields, Problem};
use crate::model::{Exchange, Key, Link, Metadata, Notes, Origin, State};
use crate::transfer::Item;
use crate::{Error, Result};

pub(in crate::transfer) const FORMAT_NAME: &str = "waybook";
pub(in crate::transfer) const FORMAT_VERSION: u64 = 2;
/// So that the first release reads it.
pub(in crate::transfer) const VERSION_WITHOUT_CHATS: u64 = 1;

/// Whether this line is the header. One of a newer format is refused.
pub(super) fn is_header(line: &Metadata) -> Result<bool> {
    let version = line.get("version").unwrap_or_default();
    match version.as_f64().or_else(|| version.as_str()?.trim().parse().ok()).map(|it| it as u64) {
        _ if line.get("kind").is_none_or(|kind| kind != "header") => Ok(false),
        Some(found) if found > FORMAT_VERSION => {
            Err(Error::NewerFormat { what: "the export", found })
        }
        _ => Ok(true),
    }
}

pub(in crate::transfer) fn item(fields: &mut Fields) -> Result<Item, Problem> {
    match fields.required_text("kind")?.as_str() {
        "memory" => memory(fields),
        "link" => link(fields),
        "exchange" => exchange(fields),
        "forgotten" => Ok(Item::Forgotten(fields.parsed("hashes")?.unwrap_or_default())),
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
    memory.origin = fields.parsed::<Origin>("origin")?.and_then(|origin| origin.kept());
    memory.places = fields.parsed("places")?.unwrap_or_default();
    fields.notes = Notes {
        inherited: fields.parsed("inherited")?.unwrap_or_default(),
        yielded_to: fields.parsed("yielded_to")?.unwrap_or_default(),
        outlived_rival: fields.parsed("outlived_rival")?.unwrap_or_default(),
        summarized: fields.parsed("summarized")?,
        aliases: fields.parsed("aliases")?.unwrap_or_default(),
    };
    Ok(Item::Memory(memory))
}

fn exchange(fields: &mut Fields) -> Result<Item, Problem> {
    let mut exchange: Exchange =
        serde_json::from_value(fields.rest().into()).map_err(|it| it.to_string())?;
    exchange.order_seats();
    Ok(Item::Exchange(exchange))
}

fn link(fields: &mut Fields) -> Result<Item, Problem> {
    let (from, to) =
        (Key::new(fields.required_text("from")?), Key::new(fields.required_text("to")?));
    let link_type = fields.required_text("type")?;
    let link = fields.link(from, to, link_type)?;
    Ok(Item::Link(Link { metadata: fields.object("metadata"), ..link }))
}
