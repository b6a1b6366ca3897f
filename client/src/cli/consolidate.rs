use anyhow::Result;
use clap::{Args, Subcommand};
use waybook_core::{Horizon, Retention};

use super::Context;
use crate::ops;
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
        let (call, dry_run) = (&context.call, self.dry_run);
        let usual = ops::Consolidate { dry_run, ..Default::default() };
        let of = |Named { horizon }| ops::Consolidate { time_horizon: horizon, ..usual };
        match self.action.unwrap_or(Action::Run(Named::default())) {
            Action::Run(it) => context.tell(call.consolidate(of(it))?, consolidation_report),
            Action::Retain { decision_age_days: decisions, session_age_days: sessions } => {
                let (decision_age_days, session_age_days) = (Some(decisions), Some(sessions));
                let request = ops::Consolidate { decision_age_days, session_age_days, ..usual };
                context.tell(call.retain(request)?, consolidation_report)
            }
            Action::Undo { run } => {
                context.tell(call.undo(&run, dry_run)?, |undone| undo_report(undone, dry_run))
            }
            Action::Status => context.tell(call.consolidation_status()?, status_report),
            Action::Recommend(it) => context.tell(call.recommend(of(it))?, recommendation),
            Action::Pause(it) => context.tell(call.pause(of(it), true)?, schedule_report),
            Action::Resume(it) => context.tell(call.pause(of(it), false)?, schedule_report),
        }
    }
}
