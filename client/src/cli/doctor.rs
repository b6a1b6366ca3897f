use anyhow::{Result, ensure};
use clap::Args;
use serde_json::json;

use super::Context;
use super::progress::Bar;
use crate::doctor::{self, Check, Status};

/// Try the replica, its indexes, the model, sync and your clients, and say what to do if one fails
#[derive(Args)]
#[command(after_help = "Examples:\n  waybook doctor\n  waybook doctor --fix")]
pub(super) struct Doctor {
    /// Rebuild damaged indexes and missing vectors, and replace damaged model files
    #[arg(long)]
    fix: bool,
}

impl Doctor {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let (settings, fixes) = (context.settings(), self.fix);
        let checks = doctor::Doctor { settings, fixes, progress: &Bar }.examine();
        let failed = checks.iter().filter(|check| check.status == Status::Failed);
        let failed: Vec<&str> = failed.map(|check| &*check.name).collect();
        context.report(&json!({"healthy": failed.is_empty(), "checks": checks}), |text| {
            for Check { name, status, seen, remedy } in &checks {
                text.verdict(*status, name, seen);
                remedy.iter().for_each(|remedy| text.remedy(remedy));
            }
        })?;
        ensure!(failed.is_empty(), "something is wrong with: {}", failed.join(", "));
        Ok(())
    }
}
