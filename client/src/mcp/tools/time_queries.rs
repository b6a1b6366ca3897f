//! MemoryGraph's questions about links in time.

use anyhow::Result;
use serde_json::json;

use super::json_reply;
use crate::mcp::arguments::{self, Arguments};
use crate::mcp::schema::Kind::Text;
use crate::mcp::schema::{Effect, Parameter, Profile, Tool, optional, required};
use crate::mcp::session::Call;

const MEMORY_ID: Parameter = required("memory_id", Text, "A memory's hash or imported id");

pub(super) const AS_OF: Tool = Tool {
    name: "query_as_of",
    profile: Profile::Admin,
    effect: Effect::Reads,
    description: "A memory's direct links that were true at a time.",
    parameters: &[
        MEMORY_ID,
        required("as_of", Text, "ISO date or time"),
        optional("known_at", Text, "Leave out what was learned after this time"),
    ],
    unlisted: &[],
    run: as_of,
};

pub(super) const HISTORY: Tool = Tool {
    name: "get_relationship_history",
    profile: Profile::Admin,
    effect: Effect::Reads,
    description: "Every link that a memory ever had, ended ones too, oldest first.",
    parameters: &[MEMORY_ID],
    unlisted: &[],
    run: history,
};

pub(super) const WHAT_CHANGED: Tool = Tool {
    name: "what_changed",
    profile: Profile::Admin,
    effect: Effect::Reads,
    description: "The links that were recorded or ended since a time.",
    parameters: &[required("since", Text, "ISO date or time")],
    unlisted: &[],
    run: what_changed,
};

fn as_of(call: &Call<'_>, arguments: &Arguments) -> Result<String> {
    let (key, calendar) = (arguments.required_text("memory_id")?, call.replica.calendar());
    let as_of = arguments::required("as_of", arguments.time("as_of", &calendar)?)?;
    let links = call.replica.query_as_of(&key, as_of, arguments.time("known_at", &calendar)?)?;
    json_reply(&json!({"relationships": links}))
}

fn history(call: &Call<'_>, arguments: &Arguments) -> Result<String> {
    let links = call.replica.relationship_history(&arguments.required_text("memory_id")?)?;
    json_reply(&json!({"relationships": links}))
}

fn what_changed(call: &Call<'_>, arguments: &Arguments) -> Result<String> {
    let since = arguments::required("since", arguments.time("since", &call.replica.calendar())?)?;
    json_reply(&call.replica.what_changed(since)?)
}
