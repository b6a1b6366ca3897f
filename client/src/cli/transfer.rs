use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use serde_json::json;

use super::Context;
use super::output::{self, count, memories};
use super::progress::Bar;

/// Merge in an export of Waybook or of mcp-memory-service. Running it again changes nothing
#[derive(Args)]
#[command(after_help = "Example:\n  waybook import memories.jsonl")]
pub(super) struct Import {
    /// The file, whose format is detected
    file: PathBuf,
}

impl Import {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let report = context.replica_to_write()?.import(&self.file, &Bar::default())?;
        context.embed_missing()?;
        context.report(&report, |text| {
            text.field("Format", report.format);
            text.field("Read", count(report.read, "row", "rows"));
            text.field(
                "Taken",
                format_args!(
                    "{} and {}",
                    memories(report.memories),
                    count(report.links, "link", "links")
                ),
            );
            text.field("Here already", report.unchanged);
            text.field("Repaired", report.repaired);
        })?;
        for rejection in &report.rejections {
            output::warn(format_args!("{}: {}", rejection.place, rejection.reason));
        }
        ensure!(
            report.rejected == 0,
            "{} could not be taken",
            count(report.rejected, "row", "rows")
        );
        Ok(())
    }
}

/// Write all memories and links as JSON Lines
#[derive(Args)]
#[command(after_help = "Example:\n  waybook export memories.jsonl")]
pub(super) struct Export {
    /// Where to write [default: stdout]
    file: Option<PathBuf>,
}

impl Export {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let replica = context.replica()?;
        let Some(file) = self.file.filter(|file| file != "-") else {
            return Ok(replica.export(&mut std::io::stdout().lock())?);
        };
        replica.export_to(&file)?;
        let file = file.display().to_string();
        context.report(&json!({"file": file}), |text| text.line(format_args!("Exported to {file}")))
    }
}

/// Make a consistent copy of the replica, while others go on writing
#[derive(Args)]
#[command(after_help = "Example:\n  waybook backup")]
pub(super) struct Backup {
    /// Where to write [default: a new file in the backups folder]
    file: Option<PathBuf>,
}

impl Backup {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let file = context.replica()?.backup(self.file.as_deref())?.display().to_string();
        context.report(&json!({"file": file}), |text| text.line(&file))
    }
}
