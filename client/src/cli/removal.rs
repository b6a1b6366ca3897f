use std::io::IsTerminal;

use anyhow::{Result, ensure};
use clap::Args;
use serde_json::json;
use waybook_core::{Erased, Error, Filter, Key, LogError};

use super::Context;
use super::arguments::{Filters, agrees, misuse, time};
use super::output::{self, count, memories};
use super::progress::Bar;
use crate::reports::{delete_notices, on_one_line};

const SHOWN_BEFORE_ERASING: usize = 10;

/// Move memories to the trash, by key or by filter
#[derive(Args)]
#[command(
    after_help = "Examples:\n  waybook delete 3f9a\n  waybook delete --tag scratch --before 2025-01-01 --dry-run"
)]
pub(super) struct Delete {
    /// Their keys, or the starts of them
    #[arg(value_name = "KEY")]
    keys: Vec<String>,
    /// Only show what the filters select
    #[arg(long, conflicts_with = "keys")]
    dry_run: bool,
    #[command(flatten)]
    filters: Filters,
}

impl Delete {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let replica = context.replica_to_write()?;
        let filter = self.filters.read(&replica.calendar())?;
        let keys = match (self.keys.is_empty(), filter == Filter::default()) {
            (true, false) => replica.delete_matching(&filter, self.dry_run)?,
            (false, true) => replica.delete(&self.keys)?,
            _ => {
                return Err(misuse(
                    "--tag, KEY",
                    "give either keys, or filters such as --tag and --when",
                ));
            }
        };
        let selected = if self.dry_run {
            keys.iter().map(|key| replica.get(key.as_str())).collect()
        } else {
            Ok(vec![])
        }?;
        context.report(&json!({"deleted": keys, "dry_run": self.dry_run}), |text| {
            selected.iter().for_each(|memory| text.memory(memory));
            let verb = if self.dry_run { "Would move" } else { "Moved" };
            text.line(format_args!("{verb} {} to the trash.", memories(keys.len())));
            if !self.dry_run {
                delete_notices(replica, &keys).iter().for_each(|notice| text.line(notice));
            }
        })
    }
}

/// Take memories out of the trash
#[derive(Args)]
#[command(
    after_help = "Examples:\n  waybook restore 3f9a\n  waybook restore --since \"10 minutes ago\""
)]
pub(super) struct Restore {
    /// Their keys, or the starts of them
    #[arg(value_name = "KEY", required_unless_present = "since")]
    keys: Vec<String>,
    /// Restore all that was deleted since this time
    #[arg(long, value_name = "TIME", conflicts_with = "keys")]
    since: Option<String>,
}

impl Restore {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let replica = context.replica_to_write()?;
        let keys = match time(&replica.calendar(), "--since", &self.since)? {
            Some(since) => replica.restore_since(since)?,
            None => replica.restore(&self.keys)?,
        };
        context.report(&json!({"restored": keys}), |text| {
            text.line(format_args!("Restored {}.", memories(keys.len())))
        })
    }
}

/// Erase memories for good, on every device, with their earlier versions, links and summaries
#[derive(Args)]
#[command(after_help = "Examples:\n  waybook erase 3f9a\n  waybook erase --trash --yes")]
pub(super) struct Erase {
    /// Their keys, or the starts of them
    #[arg(value_name = "KEY", required_unless_present = "trash")]
    keys: Vec<String>,
    /// Erase all that is in the trash
    #[arg(long, conflicts_with = "keys")]
    trash: bool,
    /// Do not ask first
    #[arg(long, short)]
    yes: bool,
}

impl Erase {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let replica = context.replica()?;
        let keys = if self.trash {
            replica.trash()?.iter().map(Key::to_string).collect()
        } else {
            self.keys
        };
        if !self.yes && !keys.is_empty() {
            for key in
                keys.iter().take(SHOWN_BEFORE_ERASING).filter(|_| std::io::stdin().is_terminal())
            {
                output::note(format_args!("  {}", on_one_line(&replica.get(key)?.content, 72)));
            }
            confirm(&format!(
                "Erase {}? This cannot be undone.",
                extent(&replica.erase(&keys, true)?)
            ))?;
        }
        let erased = replica.erase(&keys, false)?;
        context.report(&erased, |text| {
            text.line(format_args!("Erased {}.", extent(&erased)));
            if !erased.backups.is_empty() && erased.memories > 0 {
                text.line("These earlier backups and exports may still hold them, and are yours to remove:");
                erased.backups.iter().for_each(|path| text.line(format_args!("  {}", path.display())));
            }
        })?;
        if erased.awaits_reader {
            output::warn(
                "a long read in another process, such as a paused export, keeps them in this \
                 replica's files until it ends",
            );
        }
        match replica.sync(&Bar::default()) {
            // A full log still takes erasures, and they go first.
            Ok(_) | Err(Error::NoRemote | Error::Remote(LogError::QuotaExceeded(_))) => {}
            Err(error) => {
                output::warn(format_args!("the log keeps them until the next sync: {error}"))
            }
        }
        Ok(())
    }
}

fn extent(erased: &Erased) -> String {
    let related =
        count(erased.related, "earlier version or summary", "earlier versions and summaries");
    format!("{}, {related} and {}", memories(erased.memories), count(erased.links, "link", "links"))
}

fn confirm(question: &str) -> Result<()> {
    if !std::io::stdin().is_terminal() {
        return Err(misuse(
            "--yes",
            "give it to erase without a terminal, since that cannot be undone",
        ));
    }
    ensure!(agrees(question)?, "nothing was erased");
    Ok(())
}
