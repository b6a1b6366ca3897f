//! The REST routes: those of mcp-memory-service, in its shapes, and those that the page needs.

mod consolidation;
mod history;
mod ingest;
mod memories;
mod quality;
mod search;
mod status;
mod sync;

use std::ops::Range;

use anyhow::Result;
use serde_json::{Value, json};
use waybook_core::Memory;

use super::route::Route;
use crate::mcp::arguments::Arguments;
use crate::mcp::excerpt::excerpt;
use crate::mcp::schema::Kind::{Boolean, Integer, OneOf, Text, Texts};
use crate::mcp::schema::{Parameter, optional};
use crate::peer::whole_memory_json;

pub(super) const ALL: &[Route] = &[
    status::LIVENESS,
    status::HEALTH,
    status::OVERVIEW,
    status::STAMP,
    status::TAGS,
    memories::STORE,
    memories::LIST,
    memories::TIMELINE,
    memories::GET,
    memories::UPDATE,
    memories::DELETE,
    memories::ERASE,
    search::BY_QUERY,
    search::BY_TAG,
    search::BY_TIME,
    quality::RATE,
    quality::EVALUATE,
    history::VERSIONS,
    history::CONFLICTS,
    history::GRAPH,
    sync::STATUS,
    sync::ROUND,
    sync::INVITE,
    consolidation::RUNS,
    consolidation::CONSOLIDATE,
    consolidation::UNDO,
    ingest::UPLOAD,
];

pub(super) const LIVENESS_PATH: &str = status::LIVENESS.path;

const FILTER: &[Parameter] = &[
    optional("tags", Texts, "Only memories with these tags"),
    optional("tag_match", OneOf(&["any", "all"]), ""),
    optional("memory_type", Text, ""),
    optional("project", Text, ""),
    optional("store", Text, "`all`, or the store to keep to; `default` by default"),
    optional("agent_id", Text, ""),
    optional("time_expr", Text, "When it was stored: yesterday, last week, March 2024"),
    optional("after", Text, "Created at or after this ISO date or time"),
    optional("before", Text, "Created before this ISO date or time"),
    optional("include_archived", Boolean, "By default, true in lists and false in searches"),
    optional("include_superseded", Boolean, "Likewise"),
];

const MAX_CHARS: &[Parameter] =
    &[optional("max_chars", Integer, "Cut longer texts to this, and mark them `truncated`")];

/// Shows memories with at most as much text as the request asks for.
#[derive(Clone, Copy)]
struct Cut(usize);

impl Cut {
    fn read(arguments: &Arguments) -> Result<Self> {
        Ok(Self(arguments.integer("max_chars", 1..=1_000_000_000)?.unwrap_or(usize::MAX)))
    }

    fn around(self, memory: &Memory, focus: &Range<usize>) -> Value {
        let mut shown = whole_memory_json(memory);
        if memory.content.chars().nth(self.0).is_some() {
            shown["content"] = excerpt(&memory.content, focus, self.0).into();
            shown["truncated"] = true.into();
        }
        shown
    }

    fn one(self, memory: &Memory) -> Value {
        self.around(memory, &(0..0))
    }

    fn all(self, memories: &[Memory]) -> Value {
        memories.iter().map(|memory| self.one(memory)).collect()
    }
}

/// Such as `[{"tag": "pets", "count": 2}]`.
fn counted(name: &str, counts: &[(String, usize)]) -> Value {
    counts.iter().map(|(value, count)| json!({name: value, "count": count})).collect()
}
