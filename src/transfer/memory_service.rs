//! Reads mcp-memory-service's memories, which keep ratings and supersession in their metadata.

use serde_json::Value;

use super::Item;
use super::fields::{Fields, Problem};
use crate::model::{Filter, Key, Memory, Rating, Time, Verdict};

pub(super) fn item(fields: &mut Fields) -> Result<Item, Problem> {
    let mut memory = fields.memory()?;
    if let Some(store) = fields.text("store")?.filter(|store| store != Filter::DEFAULT_STORE) {
        memory.metadata.insert("store".into(), store.into());
    }
    if memory.superseded_by.is_empty() {
        memory.superseded_by.extend(memory.metadata_text("superseded_by").map(Key::new));
    }
    memory.ratings.extend(rating(&memory));
    memory.trashed_at = fields.time("deleted_at")?;
    Ok(Item::Memory(memory))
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
