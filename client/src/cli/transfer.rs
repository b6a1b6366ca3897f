use std::num::NonZero;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};
use serde_json::json;
use waybook_core::{ExportFormat, ImportOptions};

use super::Context;
use super::arguments::path;
use super::migrate::{exchanges, memories_and_links};
use super::output::{self, count};
use crate::reports::short_key;

const NAMED_SUSPECTS: usize = 10;

/// Merge in memories from Waybook or another memory server. Running it again changes nothing
#[derive(Args)]
#[command(after_help = "\
Examples:
  waybook import sqlite_vec.db                 mcp-memory-service's database, or its JSON export
  waybook import ~/.memorygraph/memory.db      MemoryGraph's database, or its JSON export
  waybook import memory.jsonl                  the reference memory server's file
  waybook import ~/.claude-mem/claude-mem.db   claude-mem's database
  waybook import ~/.claude                     Claude Code's memory folders
  waybook import claude-export.zip             the memories in an export of Claude
  waybook import backup.db --tag work          a part of a Waybook backup or export

Chats are taken in by `waybook chats import`.")]
pub(super) struct Import {
    /// The file or folder, whose format is detected. It is only read
    #[arg(value_parser = path())]
    file: PathBuf,
    /// Report what would be taken, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Take only memories with one of these tags, and the links among them
    #[arg(long = "tag", value_name = "TAG")]
    tags: Vec<String>,
    /// Take only this project's memories, and the links among them
    #[arg(long)]
    project: Option<String>,
}

impl Import {
    pub(super) fn all_of(file: PathBuf) -> Self {
        Self { file, dry_run: false, tags: Vec::new(), project: None }
    }

    pub(super) fn run(self, context: &Context) -> Result<()> {
        let mut options = ImportOptions::default().with_dry_run(self.dry_run).with_tags(self.tags);
        options.project = self.project;
        let report = context.call.import(&self.file, &options)?;
        context.report(&report, |text| {
            text.field("Format", report.format);
            text.field("Read", count(report.read, "row", "rows"));
            let label = if self.dry_run { "Would take" } else { "Taken" };
            text.field(label, memories_and_links(report.memories, report.links));
            text.optional_field("Of chats", exchanges(report.exchanges));
            text.field("Here already", report.unchanged);
            text.field("Repaired", report.repaired);
            text.optional_field("Filtered out", NonZero::new(report.skipped));
        })?;
        for rejection in &report.rejections {
            output::warn(format_args!("{}: {}", rejection.place, rejection.reason));
        }
        if !report.credentials.is_empty() {
            let keys =
                Vec::from_iter(report.credentials.iter().take(NAMED_SUSPECTS).map(short_key));
            output::warn(context.call.hints().in_book(&format!(
                "{} may hold a credential, such as {}; `waybook erase` removes one everywhere",
                count(report.credentials.len(), "memory", "memories"),
                keys.join(", ")
            )));
        }
        let rows = count(report.rejected, "row", "rows");
        ensure!(report.rejected == 0, "{rows} could not be taken");
        Ok(())
    }
}

/// Write everything as JSON Lines, or the memories as Markdown or for mcp-memory-service
#[derive(Args)]
#[command(after_help = "Example:\n  waybook export memories.jsonl")]
pub(super) struct Export {
    /// Where to write [default: stdout]
    #[arg(value_parser = path())]
    file: Option<PathBuf>,
    /// How to write [default: markdown for a file named *.md, else jsonl]
    #[arg(long)]
    format: Option<Format>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// Everything, so that an import restores it
    Jsonl,
    /// For people to read
    #[value(alias = "md")]
    Markdown,
    /// That program's JSON, without links and the trash
    McpMemoryService,
}

impl Export {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let replica = context.call.whole_book()?;
        let extension = self.file.as_deref().and_then(std::path::Path::extension);
        let format = match self.format {
            None if extension.is_some_and(|it| it.eq_ignore_ascii_case("md")) => {
                ExportFormat::Markdown
            }
            None | Some(Format::Jsonl) => ExportFormat::JsonLines,
            Some(Format::Markdown) => ExportFormat::Markdown,
            Some(Format::McpMemoryService) => ExportFormat::MemoryService,
        };
        let Some(file) = self.file.filter(|file| file != "-") else {
            return Ok(replica.export_as(format, &mut output::raw_stdout())?);
        };
        replica.export_to_as(format, &file)?;
        let file = file.display().to_string();
        context.report(&json!({"file": file}), |text| text.line(format_args!("Exported to {file}")))
    }
}

/// Make a consistent copy of the replica, while others go on writing
#[derive(Args)]
#[command(after_help = "Example:\n  waybook backup")]
pub(super) struct Backup {
    /// Where to write [default: a new file in the backups folder]
    #[arg(value_parser = path())]
    file: Option<PathBuf>,
}

impl Backup {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let (replica, settings) = (context.call.whole_book()?, context.settings());
        ensure!(
            self.file.is_some() || settings.has_book(&settings.book),
            "there is nothing to back up"
        );
        let file = replica.backup(self.file.as_deref())?.display().to_string();
        context.report(&json!({"file": file}), |text| text.line(&file))
    }
}
