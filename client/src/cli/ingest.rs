use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use waybook_core::{IngestReport, PdfWorker};

use super::Context;
use super::output::{self, Text, count};
use crate::ops::{self, Filing};

/// The flags that each path keeps from its last ingest.
const HOW: [&str; 8] = [
    "tags",
    "memory_type",
    "project",
    "chunk_size",
    "chunk_overlap",
    "extensions",
    "no_recursive",
    "max_files",
];

/// Store a file, or a folder's files, in chunks. Running it again replaces only what changed
#[derive(Args)]
#[command(after_help = "\
It reads text, source code, Markdown, HTML, PDF, DOCX, JSON, CSV and Jupyter notebooks.

Examples:
  waybook ingest handbook.pdf --tag handbook
  waybook ingest docs/ --extension md,html
  waybook ingest --refresh")]
pub(super) struct Ingest {
    /// The file or folder
    #[arg(value_parser = super::arguments::path(), required_unless_present = "refresh")]
    path: Option<PathBuf>,
    /// Read again all that this device has ingested, or what lies in PATH, each as it was asked for
    #[arg(long, conflicts_with_all = HOW)]
    refresh: bool,
    /// Move what was ingested from PATH to the trash, and refresh it no more
    #[arg(long, conflicts_with_all = HOW, conflicts_with_all = ["refresh", "restore_deleted"])]
    forget: bool,
    /// A tag for every chunk; repeat it, or join tags with commas
    #[arg(long = "tag", alias = "tags", value_name = "TAG")]
    tags: Vec<String>,
    /// The type of new chunks [default: document]
    #[arg(long = "type", value_name = "TYPE")]
    memory_type: Option<String>,
    /// The project of new chunks [default: the current git checkout]
    #[arg(long)]
    project: Option<String>,
    /// The most characters in a chunk [default: 1000]
    #[arg(long, value_name = "N")]
    chunk_size: Option<usize>,
    /// The most of them that repeat the chunk before [default: a fifth, at most 200]
    #[arg(long, value_name = "N")]
    chunk_overlap: Option<usize>,
    /// Take only a folder's files with this extension [default: all known formats]
    #[arg(long = "extension", value_name = "EXT", value_delimiter = ',')]
    extensions: Vec<String>,
    /// Do not enter a folder's folders
    #[arg(long)]
    no_recursive: bool,
    /// Take at most this many files
    #[arg(long, value_name = "N")]
    max_files: Option<usize>,
    /// Bring back chunks that you deleted
    #[arg(long)]
    restore_deleted: bool,
}

impl Ingest {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let request = ops::Ingest {
            tags: self.tags,
            memory_type: self.memory_type,
            chunk_size: self.chunk_size,
            chunk_overlap: self.chunk_overlap,
            recursive: Some(!self.no_recursive),
            file_extensions: self.extensions,
            max_files: self.max_files,
            restore_deleted: self.restore_deleted,
            filing: Filing { project: self.project, ..Filing::default() },
        };
        let report = match self.path {
            Some(path) if self.forget => context.call.forget_ingested(&path)?,
            Some(path) if !self.refresh => context.call.ingest(path, request)?,
            within => context.call.refresh(within, self.restore_deleted)?,
        };
        context.report(&report, |text| describe(&report, text))?;
        if self.refresh && report == IngestReport::default() {
            context.advise("There is nothing to refresh. A folder is known once `waybook ingest PATH` has read it here.");
        }
        report.warnings.iter().for_each(output::warn);
        report.skipped.iter().for_each(|file| output::warn(format_args!("skipped {file}")));
        for path in &report.missing {
            let remedy =
                context.call.hints().in_book("`waybook ingest --forget PATH` removes them");
            output::warn(format_args!("{path} is missing or empty, so its chunks stay; {remedy}"));
        }
        report.failed.iter().for_each(|file| output::warn(format_args!("could not read {file}")));
        if let Some(reason) = &report.keywords_only {
            output::warn(format_args!("search goes by keyword only: {reason}"));
        }
        let failures = report.failed.len();
        ensure!(failures == 0, "{} could not be read", count(failures, "file", "files"));
        Ok(())
    }
}

fn describe(report: &IngestReport, text: &mut Text) {
    let chunks = report.chunks;
    text.field("Read", count(report.files, "file", "files"));
    text.field("Stored", count(chunks.stored, "chunk", "chunks"));
    text.field("Here already", chunks.unchanged);
    for (label, number, remark) in [
        ("Files gone", report.files_gone, "deleted or renamed"),
        ("Removed", chunks.removed, "no file has them any more"),
        ("Left deleted", chunks.left_deleted, "--restore-deleted brings them back"),
        ("Other files", report.other_files, "--extension takes them"),
        ("Not reached", report.files_over_limit, "past --max-files"),
    ] {
        text.optional_field(label, (number > 0).then(|| format!("{number} ({remark})")));
    }
}

/// Read one PDF for an ingest in the parent process
#[derive(Args)]
pub(super) struct ReadPdf;

impl ReadPdf {
    pub(super) fn run(self, _: &Context) -> Result<()> {
        Ok(PdfWorker::serve(std::io::stdin(), std::io::stdout())?)
    }
}
