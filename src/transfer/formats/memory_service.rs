//! mcp-memory-service's rows, which keep ratings and supersession in their metadata.

use serde_json::{Value, json};

use super::fields::{Fields, Problem};
use crate::model::{Filter, Key, Link, Memory, Rating, Time, Verdict};
use crate::transfer::Item;
use crate::transfer::reconcile::undated_id;

pub(super) const FORMAT_NAME: &str = "mcp-memory-service";

pub(super) fn memory(fields: &mut Fields) -> Result<Item, Problem> {
    let mut memory = fields.memory()?;
    if let Some(store) = fields.text("store")?.filter(|store| store != Filter::DEFAULT_STORE) {
        memory.metadata.insert("store".into(), store.into());
    }
    // Columns that Waybook lacks are kept where they say something: both numbers default to 1.
    for name in ["parent_id", "version", "confidence"] {
        if let Some(value) = fields.take(name).filter(|value| value.as_f64() != Some(1.0)) {
            memory.metadata.entry(name).or_insert(value);
        }
    }
    if memory.superseded_by.is_empty() {
        memory.superseded_by.extend(memory.metadata_text("superseded_by").map(Key::new));
    }
    memory.ratings.extend(rating(&memory));
    memory.trashed_at = fields.time("deleted_at")?;
    memory.last_used = fields.time("last_accessed").ok().flatten().map(Time::start_of_utc_day);
    Ok(Item::Memory(memory))
}

pub(super) fn edge(fields: &mut Fields) -> Result<Item, Problem> {
    let from = Key::new(fields.required_text("source_hash")?);
    let to = Key::new(fields.required_text("target_hash")?);
    let link_type = fields.text("relationship_type")?.filter(|it| !it.trim().is_empty());
    let link_type = link_type.unwrap_or_else(|| Link::DEFAULT_TYPE.into());
    let created_at = fields.time("created_at")?.unwrap_or_else(|| fields.stand_in_time());
    let mut link = Link::new(from, to, link_type, created_at);
    // Each consolidation there writes an edge again with a new time, so that is no part of its id.
    link.id = undated_id(&link);
    link.strength = fields.strength("similarity")?;
    link.metadata = fields.object("metadata");
    link.metadata.insert("connection_types".into(), fields.list("connection_types").into());
    Ok(Item::Link(link))
}

fn rating(memory: &Memory) -> Option<Rating> {
    let number = |name| match memory.metadata.get(name)? {
        Value::String(text) => text.parse().ok(),
        other => other.as_f64(),
    };
    Some(Rating {
        verdict: Verdict::from_rating(number("user_rating")? as i64)?,
        at: number("user_rating_timestamp")
            .and_then(Time::from_seconds)
            .unwrap_or(memory.updated_at),
        feedback: memory.metadata_text("user_feedback").map(str::to_owned),
    })
}

/// A memory as a row of mcp-memory-service's export.
pub(in crate::transfer) fn exported(mut memory: Memory) -> Value {
    if let Some(successor) = memory.superseded_by.first() {
        memory.metadata.insert("superseded_by".into(), successor.as_str().into());
    }
    if let Some(last) = memory.ratings.last().filter(|&it| Some(it) != rating(&memory).as_ref()) {
        let fields = [
            ("user_rating", json!(last.verdict as i64)),
            ("user_rating_timestamp", json!(last.at.seconds())),
            ("user_feedback", json!(last.feedback.as_deref().unwrap_or_default())),
            ("quality_score", json!(memory.quality())),
        ];
        memory.metadata.extend(fields.map(|(name, value)| (name.into(), value)));
    }
    json!({
        "content": memory.content,
        "content_hash": memory.key,
        "tags": memory.tags,
        "created_at": memory.created_at.seconds(),
        "updated_at": memory.updated_at.seconds(),
        "memory_type": memory.memory_type,
        "metadata": memory.metadata,
        "store": memory.metadata_text("store").unwrap_or(Filter::DEFAULT_STORE),
        "export_source": super::waybook::FORMAT_NAME,
    })
}
