use anyhow::Result;
use clap::{Args, Subcommand};
use serde_json::json;
use waybook_core::{Consolidation, Horizon, Retention};

use super::Context;
use super::arguments::time;
use super::progress::Bar;
use crate::reports::{
    consolidation_report, recommendation, schedule_report, status_report, undo_report,
};

/// Keep recall sharp: link, summarise and archive. Nothing is destroyed, and a run can be undone
#[derive(Args)]
#[command(after_help = "\
Examples:
  waybook consolidate retain --dry-run
  waybook consolidate run monthly
  waybook consolidate undo")]
pub(super) struct Consolidate {
    /// Only show what would change
    #[arg(long, global = true)]
    dry_run: bool,
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
    /// Link related memories, summarise clusters and, from monthly on, archive what has faded
    Run(Named),
    /// Turn old decisions and reflexions into monthly summaries, and archive old sessions
    Retain {
        /// The age from which decisions and reflexions are summarised
        #[arg(long, value_name = "DAYS", default_value_t = Retention::default().decision_age_days)]
        decision_age_days: u32,
        /// The age from which sessions are archived
        #[arg(long, value_name = "DAYS", default_value_t = Retention::default().session_age_days)]
        session_age_days: u32,
    },
    /// Reverse a run
    Undo {
        /// The run, as its report or the status names it [default: the latest]
        run: Option<String>,
    },
    /// Show the counts, the latest runs and the schedule
    #[command(alias = "scheduler")]
    Status,
    /// Say whether a run or retention would be worth it
    Recommend(Named),
    /// Pause the scheduled runs of one horizon, or of all
    Pause(Named),
    /// Resume them
    Resume(Named),
}

#[derive(Args, Default)]
struct Named {
    /// daily, weekly, monthly, quarterly or yearly. A run is weekly by default
    horizon: Option<Horizon>,
}

impl Consolidate {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let (replica, dry_run) = (context.replica_to_write()?, self.dry_run);
        let run = |Named { horizon }, dry_run| {
            context.fetch_model()?;
            anyhow::Ok(replica.consolidate(
                horizon.unwrap_or(Horizon::Weekly),
                dry_run,
                &Bar::default(),
            )?)
        };
        let report = |report: Consolidation| {
            if report.totals.summaries > 0 && !dry_run {
                context.embed_missing()?;
            }
            context.report(&report, |text| text.line(consolidation_report(&report)))
        };
        let pause = |Named { horizon }, is_paused| {
            anyhow::ensure!(
                !dry_run,
                super::arguments::misuse("--dry-run", "pausing and resuming have none")
            );
            replica.pause_consolidation(horizon, is_paused)?;
            let status = replica.consolidation_status()?;
            context.report(&status, |text| text.line(schedule_report(&status)))
        };
        match self.action.unwrap_or(Action::Run(Named::default())) {
            Action::Run(named) => report(run(named, dry_run)?),
            Action::Retain { decision_age_days, session_age_days } => {
                let mut retention = Retention::default();
                (retention.decision_age_days, retention.session_age_days) =
                    (decision_age_days, session_age_days);
                let outcome = replica.retain(retention, dry_run, &Bar::default())?;
                report(outcome)
            }
            Action::Undo { run } => {
                let run = time(&replica.calendar(), "run", &run)?;
                let undone = replica.undo_consolidation(run, dry_run, &Bar::default())?;
                context.report(&undone, |text| text.line(undo_report(&undone, dry_run)))
            }
            Action::Status => {
                let status = replica.consolidation_status()?;
                context.report(&status, |text| text.line(status_report(&status)))
            }
            Action::Recommend(named) => {
                let (run, retention) =
                    (run(named, true)?, replica.retain(Retention::default(), true, &())?);
                context.report(&json!({"run": run, "retention": retention}), |text| {
                    text.line(recommendation(&run, &retention))
                })
            }
            Action::Pause(named) => pause(named, true),
            Action::Resume(named) => pause(named, false),
        }
    }
}
