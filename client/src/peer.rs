//! Memories in the JSON shape that mcp-memory-service's users expect.

use serde_json::{Value, json};
use waybook_core::Memory;

pub(crate) fn memory_json(memory: &Memory) -> Value {
    let mut metadata = memory.metadata.clone();
    if let Some(rating) = memory.ratings.last() {
        metadata.insert("quality_score".into(), memory.quality().into());
        metadata.insert("user_rating".into(), (rating.verdict as i64).into());
    }
    let mut shown = json!({
        "content": memory.content,
        "content_hash": memory.key,
        "tags": memory.tags,
        "memory_type": memory.memory_type,
        "agent_id": metadata.get("agent_id"),
        "metadata": metadata,
        "created_at": memory.created_at.seconds(),
        "updated_at": memory.updated_at.seconds(),
        "created_at_iso": memory.created_at,
        "updated_at_iso": memory.updated_at,
        "state": memory.state(),
        "superseded_by": memory.superseded_by,
    });
    if !memory.places.is_empty() {
        shown["places"] = json!(memory.places);
    }
    shown
}

/// The same with its origin, for which an agent's replies have no room.
pub(crate) fn whole_memory_json(memory: &Memory) -> Value {
    let mut shown = memory_json(memory);
    shown["origin"] = json!(memory.origin);
    shown
}
