//! Running consolidation, and undoing it.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use waybook_core::{Consolidation, StandingRun, Undone};

use super::requests::Nothing;
use crate::ops::{Call, Consolidate};

replies! {
    Runs { runs: Vec<StandingRun> }
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Plan {
    /// A horizon, or retention of old decisions
    #[schemars(extend("enum" = ["daily", "weekly", "monthly", "quarterly", "yearly", "retain"]))]
    plan: String,
    /// Only say what would change
    dry_run: bool,
    /// Refuse unless it does what a dry run with this digest has shown
    if_digest: Option<String>,
}

pub(super) fn run(call: &Call, Plan { plan, dry_run, if_digest }: Plan) -> Result<Consolidation> {
    let request = Consolidate { time_horizon: plan.parse().ok(), dry_run, ..Default::default() };
    match if_digest.filter(|_| !dry_run) {
        Some(digest) => call.run_as_previewed(request.time_horizon, &digest),
        None if plan == "retain" => call.retain(request),
        None => call.consolidate(request),
    }
}

pub(super) fn runs(call: &Call, _: Nothing) -> Result<Runs> {
    Ok(Runs { runs: call.standing_runs()? })
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Undo {
    /// Default the latest
    run: Option<String>,
}

pub(super) fn undo(call: &Call, Undo { run }: Undo) -> Result<Undone> {
    call.undo(&run, false)
}
