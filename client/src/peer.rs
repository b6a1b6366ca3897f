//! Memories in the JSON shape that mcp-memory-service's users expect.

use std::ops::{Not, Range};

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;
use waybook_core::{Key, Memory, Metadata, Origin, Place, State, Time};

use crate::reports::{author, excerpt};

#[derive(Clone, Serialize, JsonSchema)]
#[schemars(rename = "Memory")]
pub(crate) struct PeerMemory {
    content: String,
    content_hash: Key,
    tags: Vec<String>,
    memory_type: Option<String>,
    agent_id: Option<Value>,
    metadata: Metadata,
    created_at: f64,
    updated_at: f64,
    created_at_iso: Time,
    updated_at_iso: Time,
    state: State,
    superseded_by: Vec<Key>,
    #[serde(skip_serializing_if = "Option::is_none")]
    trashed_at: Option<Time>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    places: Vec<Place>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) origin: Option<Option<Origin>>,
    /// The shared book that it was found in
    #[serde(skip_serializing_if = "Option::is_none")]
    book: Option<String>,
    /// Who says that they wrote it there
    #[serde(skip_serializing_if = "Option::is_none")]
    author: Option<String>,
    #[serde(skip_serializing_if = "Not::not")]
    pub(crate) truncated: bool,
}

impl PeerMemory {
    /// With at most `max_chars` of its text, among which are the bytes `focus`.
    pub(crate) fn new(memory: &Memory, max_chars: Option<usize>, focus: &Range<usize>) -> Self {
        let (mut metadata, max_chars) = (memory.metadata.clone(), max_chars.unwrap_or(usize::MAX));
        if let Some(rating) = memory.ratings.last() {
            metadata.insert("quality_score".into(), memory.quality().into());
            metadata.insert("user_rating".into(), (rating.verdict as i64).into());
        }
        Self {
            content: excerpt(&memory.content, focus, max_chars),
            content_hash: memory.key.clone(),
            tags: memory.tags.clone(),
            memory_type: memory.memory_type.clone(),
            agent_id: metadata.get("agent_id").cloned(),
            metadata,
            created_at: memory.created_at.seconds(),
            updated_at: memory.updated_at.seconds(),
            created_at_iso: memory.created_at,
            updated_at_iso: memory.updated_at,
            state: memory.state(),
            superseded_by: memory.superseded_by.clone(),
            trashed_at: memory.trashed_at,
            places: memory.places.clone(),
            origin: Some(memory.origin.clone()),
            book: memory.book.clone(),
            author: author(memory),
            truncated: memory.content.chars().nth(max_chars).is_some(),
        }
    }
}
