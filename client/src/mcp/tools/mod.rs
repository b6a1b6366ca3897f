//! The tools. Each translates its arguments for the library, and the outcome into the reply that
//! mcp-memory-service's users know.

mod cleanup;
mod consolidate;
mod delete;
mod graph;
mod health;
mod ingest;
mod list;
mod migration;
mod quality;
mod search;
mod store;
mod time_queries;
mod update;

use anyhow::Result;
pub(crate) use search::read_search;
use serde::Serialize;
pub(crate) use store::read_new_memory;
pub(crate) use update::read_update;

use super::schema::Kind::{OneOf, Text, Texts};
use super::schema::{Parameter, Tool, optional};

pub(super) const ALL: &[Tool] = &[
    store::TOOL,
    search::TOOL,
    list::TOOL,
    update::TOOL,
    delete::TOOL,
    graph::TOOL,
    health::HEALTH,
    health::STATS,
    consolidate::TOOL,
    cleanup::TOOL,
    ingest::TOOL,
    quality::TOOL,
    migration::MIGRATE,
    migration::VALIDATE,
    time_queries::AS_OF,
    time_queries::HISTORY,
    time_queries::WHAT_CHANGED,
];

const TAGS: Parameter = optional("tags", Texts, "Only memories with these tags");
const TAG_MATCH: Parameter = optional("tag_match", OneOf(&["any", "all"]), "");
const MEMORY_TYPE: Parameter = optional("memory_type", Text, "");
const PROJECT: Parameter = optional("project", Text, "");
const AFTER: Parameter = optional("after", Text, "Created at or after this ISO date or time");
const BEFORE: Parameter = optional("before", Text, "Created before this ISO date or time");

fn json_reply(value: &impl Serialize) -> Result<String> {
    Ok(serde_json::to_string(value)?)
}
