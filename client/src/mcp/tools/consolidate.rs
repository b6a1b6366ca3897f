use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::mcp::tool::Reply;
use crate::ops::{self, Call};
use crate::reports::{
    cleanup_report, consolidation_report, recommendation, schedule_report, status_report,
    undo_report,
};

/// Keep a large store sharp, when the user asks. run links related memories, summarises clusters
/// and, from monthly on, archives what has faded. retain turns old decisions and reflexions into
/// monthly summaries and archives them. Preview with dry_run; undo reverses a run. pause and resume
/// control the scheduler.
#[derive(Deserialize, JsonSchema)]
#[schemars(extend("unlisted" = ["immediate"]))]
pub(super) struct Arguments {
    action: Action,
    #[serde(flatten)]
    request: ops::Consolidate,
    /// For undo; default the latest run
    run_id: Option<String>,
    immediate: Option<bool>,
}

#[derive(PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Action {
    Run,
    Retain,
    Undo,
    Status,
    Recommend,
    Scheduler,
    Pause,
    Resume,
}

pub(super) fn run(call: &Call, arguments: Arguments) -> Result<Reply> {
    let Arguments { action, request, run_id, immediate } = arguments;
    let dry_run = request.dry_run;
    Ok(match action {
        Action::Run if immediate == Some(false) && !dry_run => {
            let schedule = schedule_report(&call.schedule(request)?);
            format!("The {} run is due now.\n{schedule}", request.horizon()).into()
        }
        Action::Run => Reply::with_data(call.consolidate(request)?, consolidation_report),
        Action::Retain => Reply::with_data(call.retain(request)?, consolidation_report),
        Action::Undo => {
            let undone = call.undo(&run_id, dry_run).map_err(ops::renamed("run", "run_id"))?;
            Reply::with_data(undone, |it| undo_report(it, dry_run))
        }
        Action::Status => Reply::with_data(call.consolidation_status()?, status_report),
        Action::Recommend => recommendation(&call.recommend(request)?).into(),
        Action::Scheduler => Reply::with_data(call.consolidation_status()?, schedule_report),
        Action::Pause | Action::Resume => {
            call.pause(request, action == Action::Pause)?;
            let done = if action == Action::Pause { "paused" } else { "resumed" };
            let which = request.time_horizon.map_or("all horizons".into(), |it| it.to_string());
            format!("Consolidation {done} for {which}").into()
        }
    })
}

/// Merge memories whose text differs only in spacing or Unicode form, keeping all tags and links,
/// and list near duplicates for review.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Cleanup {
    /// Only say what would be merged
    dry_run: bool,
}

pub(super) fn clean_up(call: &Call, Cleanup { dry_run }: Cleanup) -> Result<String> {
    Ok(cleanup_report(&call.clean_up(dry_run)?))
}
