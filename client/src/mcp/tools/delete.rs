use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use waybook_core::Tags;

use crate::ops::{self, Call};
use crate::reports::{delete_notices, joined};

const LISTED_HASHES: usize = 100;

/// Move one memory, or all that match the filters, to the trash, from which the user can restore
/// them. Preview filters with dry_run. For an outdated fact, supersede it instead.
#[derive(Deserialize, JsonSchema)]
#[schemars(extend("unlisted" = ["store", "agent_id", "end_date", "time_expr"]))]
// An agent that sends 0 for "none" would select everything.
#[schemars(extend("refused" = ["stale_days"]))]
pub(super) struct Arguments {
    /// One memory. The filters are then not used
    content_hash: Option<String>,
    #[serde(flatten)]
    request: ops::Delete,
}

pub(super) fn run(call: &Call, Arguments { content_hash, request }: Arguments) -> Result<String> {
    let tags = Tags::from_iter(&request.selection.tags).as_slice().len();
    let outcome = call.delete(content_hash.as_slice(), request)?;
    let (keys, count) = (&outcome.deleted, outcome.deleted.len());
    if outcome.dry_run {
        let hashes = joined(&keys[..count.min(LISTED_HASHES)], ", ");
        let more = if count > LISTED_HASHES { ", …" } else { "" };
        let opening = format!("Would delete {count} memories");
        return Ok(format!("{opening}\n\n{opening}\nHashes: {hashes}{more}"));
    }
    let what = match (&keys[..], tags) {
        ([only], _) if content_hash.is_some() => format!("memory {only}"),
        (_, 0) => format!("{count} memories"),
        _ => format!("{count} memories matching {tags} tag(s)"),
    };
    let notices: String = delete_notices(&outcome).map(|notice| format!("\n{notice}")).collect();
    Ok(format!("Successfully deleted {what}\n\nDeleted {count} memories{notices}"))
}
