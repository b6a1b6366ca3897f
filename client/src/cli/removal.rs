use std::io::IsTerminal;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use serde_json::json;
use waybook_core::{Erased, Error, LogError};

use super::Context;
use super::arguments::{Filters, agrees};
use super::output::{self, Text, count, memories};
use crate::ops::{self, Selection, invalid};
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
    /// Only show what would go
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    filters: Filters,
}

impl Delete {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let (call, selection, dry_run) = (&context.call, self.filters.selection(), self.dry_run);
        let either = invalid("--tag, KEY", "give either keys, or filters such as --tag and --when");
        ensure!(self.keys.is_empty() != (selection == Selection::default()), either);
        let outcome = call.delete(&self.keys, ops::Delete { selection, dry_run })?;
        let shown = context.preview(&outcome.deleted, dry_run)?;
        context.report(&json!({"deleted": outcome.deleted, "dry_run": dry_run}), |text| {
            shown.iter().for_each(|memory| text.memory(memory));
            let verb = if dry_run { "Would move" } else { "Moved" };
            text.line(format_args!("{verb} {} to the trash.", memories(outcome.deleted.len())));
            delete_notices(&outcome).for_each(|notice| text.line(notice));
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
        let keys = context.call.restore(&self.keys, &self.since)?;
        context.tell(json!({"restored": keys}), |_| format!("Restored {}.", memories(keys.len())))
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
        let call = &context.call;
        let keys = if self.trash { call.trash()? } else { self.keys };
        if !self.yes && !keys.is_empty() {
            let extent = extent(&call.erase(&keys, true)?.erased);
            confirm(&extent, &keys, |key| Ok(call.get_hit(key, true)?.0.content))?;
        }
        let erasure @ ops::Erasure { erased, shared_copies, .. } = &call.erase(&keys, false)?;
        context.report(erasure, |text| {
            text.line(format_args!("Erased {}.", extent(erased)));
            for (book, keys) in shared_copies {
                let keys = Vec::from_iter(keys.iter().map(output::short)).join(" ");
                text.line(format_args!(
                    "The shared book {book} has it too: `waybook --book {book} erase {keys}`"
                ));
            }
            if erased.memories > 0 {
                name_backups(text, &erased.backups);
            }
        })?;
        finish_erasure(context, erased.awaits_reader);
        Ok(())
    }
}

/// Shows the first of what is to be erased, and asks.
pub(super) fn confirm(
    extent: &str,
    names: &[String],
    text_of: impl Fn(&str) -> Result<String>,
) -> Result<()> {
    let problem = "give it to erase without a terminal, since that cannot be undone";
    ensure!(std::io::stdin().is_terminal(), invalid("yes", problem));
    for name in names.iter().take(SHOWN_BEFORE_ERASING) {
        output::note(format_args!("  {}", on_one_line(&text_of(name)?, 72)));
    }
    ensure!(agrees(&format!("Erase {extent}? This cannot be undone."))?, "nothing was erased");
    Ok(())
}

pub(super) fn name_backups(text: &mut Text, backups: &[PathBuf]) {
    if !backups.is_empty() {
        text.line(
            "These earlier backups and exports may still hold them, and are yours to remove:",
        );
        backups.iter().for_each(|path| text.line(format_args!("  {}", path.display())));
    }
}

/// Sends an erasure on at once, and says where the text still is.
pub(super) fn finish_erasure(context: &Context, awaits_reader: bool) {
    if awaits_reader {
        output::warn(
            "a long read in another process, such as a paused export, keeps them in this \
             replica's files until it ends",
        );
    }
    let Err(error) = context.call.sync() else { return };
    match error.downcast_ref() {
        // A full log still takes erasures, and they go first.
        Some(Error::NoRemote | Error::Remote(LogError::QuotaExceeded(_))) => {}
        _ => output::warn(format_args!("the log keeps them until the next sync: {error}")),
    }
}

fn extent(erased: &Erased) -> String {
    let related =
        count(erased.related, "earlier version or summary", "earlier versions and summaries");
    format!("{}, {related} and {}", memories(erased.memories), count(erased.links, "link", "links"))
}
