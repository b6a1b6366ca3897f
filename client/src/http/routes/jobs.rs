//! Consolidation, and the ingest of a file that is sent along.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use waybook_core::{ChunkCounts, Consolidation, Undone};

use crate::ops::{self, Call, Consolidate, Filing};

replies! {
    Ingested { chunks: ChunkCounts, warnings: Vec<String>, keywords_only: Option<String> }
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Plan {
    /// A horizon, or retention of old decisions
    #[schemars(extend("enum" = ["daily", "weekly", "monthly", "quarterly", "yearly", "retain"]))]
    plan: String,
    /// Only say what would change
    dry_run: bool,
}

pub(super) fn consolidate(call: &Call, Plan { plan, dry_run }: Plan) -> Result<Consolidation> {
    let request = Consolidate { time_horizon: plan.parse().ok(), dry_run, ..Default::default() };
    if plan == "retain" { call.retain(request) } else { call.consolidate(request) }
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
pub(super) struct Upload {
    /// The file's name, whose extension gives its format
    name: String,
    /// For every chunk
    tags: Vec<String>,
    project: Option<String>,
}

pub(super) fn ingest(call: &Call, Upload { name, tags, project }: Upload) -> Result<Ingested> {
    let filing = Filing { project, ..Filing::default() };
    let report = call.ingest_upload(&name, ops::Ingest { tags, filing, ..Default::default() })?;
    let warnings = report.warnings.into_iter().map(|warning| warning.note).collect();
    Ok(Ingested { chunks: report.chunks, warnings, keywords_only: report.keywords_only })
}
