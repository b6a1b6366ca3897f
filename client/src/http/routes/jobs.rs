//! Consolidation, and the ingest of a file that is sent along.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use waybook_core::{ChunkCounts, Consolidation, Undone};

use crate::ops::{self, Call};

replies! {
    Ingested { chunks: ChunkCounts, warnings: Vec<String>, keywords_only: Option<String> }
}

#[derive(Deserialize, JsonSchema)]
#[schemars(extend("unlisted" = ["time_horizon"]))]
pub(super) struct Plan {
    /// A horizon, or retention of old decisions
    #[schemars(extend("enum" = ["daily", "weekly", "monthly", "quarterly", "yearly", "retain"]))]
    plan: String,
    #[serde(flatten)]
    request: ops::Consolidate,
}

pub(super) fn consolidate(call: &Call, Plan { plan, request }: Plan) -> Result<Consolidation> {
    match plan.parse().ok() {
        None => call.retain(request),
        time_horizon => call.consolidate(ops::Consolidate { time_horizon, ..request }),
    }
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Undo {
    /// Default the latest
    run: Option<String>,
}

pub(super) fn undo(call: &Call, Undo { run }: Undo) -> Result<Undone> {
    call.undo(&run, false)
}

#[derive(Deserialize, JsonSchema)]
#[schemars(extend("unlisted" = ["recursive", "file_extensions", "max_files"]))]
pub(super) struct Upload {
    /// The file's name, whose extension gives its format
    name: String,
    #[serde(flatten)]
    request: ops::Ingest,
}

pub(super) fn ingest(call: &Call, Upload { name, request }: Upload) -> Result<Ingested> {
    let report = call.ingest_upload(&name, request)?;
    let warnings = report.warnings.into_iter().map(|warning| warning.note).collect();
    Ok(Ingested { chunks: report.chunks, warnings, keywords_only: report.keywords_only })
}
