use anyhow::{Result, bail, ensure};
use schemars::JsonSchema;
use serde::Deserialize;
use waybook_core::{FileNote, IngestReport};

use crate::ops::{self, Call};
use crate::reports::preview;
use crate::variables::expand_tilde;

const DEFAULT_MAX_FILES: usize = 100;
/// Each list of files in a reply is cut to this many, of this many characters.
const LISTED_FILES: usize = 15;
const LISTED_CHARS: usize = 320;

/// Store a file or folder as searchable chunks: text, code, Markdown, HTML, PDF, DOCX, JSON, CSV.
/// Run it again after edits; changed and deleted files follow. Hidden paths and key files are
/// refused.
#[derive(Deserialize, JsonSchema)]
#[schemars(extend("unlisted" = [
    "project", "store", "agent_id", "conversation_id", "client_hostname", "restore_deleted",
]))]
pub(super) struct Arguments {
    /// Absolute path. Give this or directory_path
    file_path: Option<String>,
    directory_path: Option<String>,
    #[serde(flatten)]
    request: ops::Ingest,
}

pub(super) fn run(call: &Call, mut arguments: Arguments) -> Result<String> {
    let (kind, path) = match (arguments.file_path, arguments.directory_path) {
        (Some(path), None) => ("Document", expand_tilde(path.into())),
        (None, Some(path)) => ("Directory", expand_tilde(path.into())),
        _ => bail!("file_path, directory_path: give exactly one of the two"),
    };
    let name = preview(&path.file_name().unwrap_or_default().to_string_lossy(), LISTED_CHARS);
    arguments.request.max_files.get_or_insert(DEFAULT_MAX_FILES);
    let report = call.ingest(path, arguments.request)?;
    let reply = describe(&report);
    ensure!(report.files > 0 || report.failed.is_empty(), "no file could be read.\n{reply}");
    Ok(format!("✅ {kind} ingestion completed: {name}\n{reply}"))
}

fn describe(report: &IngestReport) -> String {
    let chunks = report.chunks;
    let mut lines = vec![
        format!("Files processed: {}", report.files),
        format!("Chunks processed: {}", chunks.processed),
        format!("Chunks stored: {}", chunks.stored),
    ];
    let counts = [
        ("Chunks unchanged", chunks.unchanged),
        ("Files deleted or renamed since", report.files_gone),
        ("Chunks removed, since no file has them any more", chunks.removed),
        ("Chunks left deleted (restore_deleted: true brings them back)", chunks.left_deleted),
        ("Files with other extensions (see file_extensions)", report.other_files),
        ("Files not reached (raise max_files)", report.files_over_limit),
    ];
    let counts = counts.into_iter().filter(|(_, number)| *number > 0);
    lines.extend(counts.map(|(label, number)| format!("{label}: {number}")));
    lines.extend(list("Files that could not be read", &report.failed));
    lines.extend(list("Files skipped", &report.skipped));
    lines.extend(list("Warnings", &report.warnings));
    let is_empty = !report.missing.is_empty();
    lines.extend(is_empty.then(|| "Note: the folder is empty, so its chunks stay.".into()));
    let keywords_only = |reason| format!("Note: for now they are found by keyword only: {reason}.");
    lines.extend(report.keywords_only.as_ref().map(keywords_only));
    lines.join("\n")
}

fn list(title: &str, notes: &[FileNote]) -> Option<String> {
    let line = |note: &FileNote| format!("\n- {}", preview(&note.to_string(), LISTED_CHARS));
    let lines: String = notes.iter().take(LISTED_FILES).map(line).collect();
    let more = if notes.len() > LISTED_FILES { "\n- …" } else { "" };
    (!notes.is_empty()).then(|| format!("{title}: {}{lines}{more}", notes.len()))
}
