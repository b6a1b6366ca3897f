//! MemoryGraph's questions about links in time.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::ops::Call;

/// A memory's direct links that were true at a time.
#[derive(Deserialize, JsonSchema)]
pub(super) struct AsOf {
    /// A memory's hash or imported id
    memory_id: String,
    /// ISO date or time
    as_of: String,
    /// Leave out what was learned after this time
    known_at: Option<String>,
}

pub(super) fn as_of(call: &Call, AsOf { memory_id, as_of, known_at }: AsOf) -> Result<Value> {
    Ok(json!({"relationships": call.links_at(&memory_id, &as_of, known_at)?}))
}

/// Every link that a memory ever had, ended ones too, oldest first.
#[derive(Deserialize, JsonSchema)]
pub(super) struct History {
    /// A memory's hash or imported id
    memory_id: String,
}

pub(super) fn history(call: &Call, History { memory_id }: History) -> Result<Value> {
    Ok(json!({"relationships": call.relationship_history(&memory_id)?}))
}

/// The links that were recorded or ended since a time.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Since {
    /// ISO date or time
    since: String,
}

pub(super) fn what_changed(call: &Call, Since { since }: Since) -> Result<Value> {
    Ok(json!(call.link_changes(&since)?))
}
