use anyhow::{Result, ensure};
use waybook_core::{Horizon, Retention};

use crate::mcp::arguments::Arguments;
use crate::mcp::schema::Kind::{Boolean, Integer, OneOf, Text};
use crate::mcp::schema::{Effect, Profile, Tool, optional, required};
use crate::mcp::session::Call;
use crate::reports::{
    consolidation_report, recommendation, schedule_report, status_report, undo_report,
};

pub(super) const TOOL: Tool = Tool {
    name: "memory_consolidate",
    profile: Profile::Extended,
    effect: Effect::Changes,
    description: "Keep a large store sharp, when the user asks. run links related memories, \
        summarises clusters and, from monthly on, archives what has faded. retain turns old \
        decisions and reflexions into monthly summaries and archives them. Preview with dry_run; \
        undo reverses a run. pause and resume control the scheduler.",
    parameters: &[
        required("action", OneOf(&ACTIONS), ""),
        optional(
            "time_horizon",
            OneOf(&["daily", "weekly", "monthly", "quarterly", "yearly"]),
            "Default weekly",
        ),
        optional("dry_run", Boolean, "Only say what would change"),
        optional("decision_age_days", Integer, "For retain; default 90"),
        optional("session_age_days", Integer, "For retain; default 180"),
        optional("run_id", Text, "For undo; default the latest run"),
    ],
    unlisted: &["immediate"],
    run,
};

const ACTIONS: [&str; 8] =
    ["run", "retain", "undo", "status", "recommend", "scheduler", "pause", "resume"];

fn run(call: &Call<'_>, arguments: &Arguments) -> Result<String> {
    let Call { replica, progress, .. } = *call;
    let action = arguments.required_choice("action", &ACTIONS)?;
    let named_horizon =
        arguments.text("time_horizon")?.map(|text| text.parse::<Horizon>()).transpose()?;
    let (horizon, dry_run) = (named_horizon.unwrap_or(Horizon::Weekly), arguments.flag("dry_run")?);
    let days =
        |name, default| anyhow::Ok(arguments.integer(name, 0..=1_000_000)?.unwrap_or(default));
    let mut retention = Retention::default();
    retention.decision_age_days = days("decision_age_days", retention.decision_age_days)?;
    retention.session_age_days = days("session_age_days", retention.session_age_days)?;

    Ok(match action {
        "run" if arguments.boolean("immediate")? == Some(false) && !dry_run => {
            replica.schedule_consolidation(horizon)?;
            format!(
                "The {horizon} run is due now.\n{}",
                schedule_report(&replica.consolidation_status()?)
            )
        }
        "run" => {
            call.with_data(&replica.consolidate(horizon, dry_run, progress)?, consolidation_report)
        }
        "retain" => {
            call.with_data(&replica.retain(retention, dry_run, progress)?, consolidation_report)
        }
        "undo" => {
            let run = arguments.time("run_id", &replica.calendar())?;
            call.with_data(&replica.undo_consolidation(run, dry_run, progress)?, |it| {
                undo_report(it, dry_run)
            })
        }
        "recommend" => recommendation(
            &replica.consolidate(horizon, true, progress)?,
            &replica.retain(retention, true, progress)?,
        ),
        "status" => call.with_data(&replica.consolidation_status()?, status_report),
        "scheduler" => call.with_data(&replica.consolidation_status()?, schedule_report),
        _ => {
            ensure!(!dry_run, "dry_run: {action} has none");
            replica.pause_consolidation(named_horizon, action == "pause")?;
            let which = named_horizon.map_or("all horizons".into(), |it| it.to_string());
            format!("Consolidation {action}d for {which}")
        }
    })
}
