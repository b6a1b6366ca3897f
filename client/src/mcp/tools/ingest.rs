use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use waybook_core::{FileNote, Filter, Guard, IngestReport};

use crate::mcp::arguments::Arguments;
use crate::mcp::excerpt::preview;
use crate::mcp::schema::Kind::{Boolean, Integer, Text, Texts};
use crate::mcp::schema::{Effect, Profile, Tool, optional};
use crate::mcp::session::Call;
use crate::settings::Settings;

pub(super) const TOOL: Tool = Tool {
    name: "memory_ingest",
    profile: Profile::Extended,
    effect: Effect::Changes,
    description: "Store a file or folder as searchable chunks: text, code, Markdown, HTML, PDF, \
        DOCX, JSON, CSV. Run it again after edits; only changed chunks are replaced. Hidden paths \
        and key files are refused.",
    parameters: &[
        optional("file_path", Text, "Absolute path. Give this or directory_path"),
        optional("directory_path", Text, ""),
        optional("tags", Texts, ""),
        optional("memory_type", Text, "Default document"),
        optional("chunk_size", Integer, "Characters, default 1000"),
        optional("chunk_overlap", Integer, ""),
        optional("recursive", Boolean, "Default true"),
        optional("file_extensions", Texts, "Default all known formats"),
        optional("max_files", Integer, "Default 100"),
    ],
    unlisted: &["project", "store", "agent_id", "restore_deleted"],
    run,
};

const DEFAULT_MAX_FILES: usize = 100;
/// Each list of files in a reply is cut to this many, of this many characters.
const LISTED_FILES: usize = 15;
const LISTED_CHARS: usize = 320;

fn run(call: &Call<'_>, arguments: &Arguments) -> Result<String> {
    let project = arguments.text("project")?.or_else(|| call.session.project.clone());
    let mut ingest = crate::ingest::request(path(arguments)?, project)?;
    let store = arguments.text("store")?.filter(|store| store != Filter::DEFAULT_STORE);
    for (name, value) in [("store", store), ("agent_id", arguments.text("agent_id")?)] {
        ingest.metadata.extend(value.map(|value| (name.into(), value.into())));
    }
    let amount = |name| arguments.integer(name, 0..=1_000_000_000_usize);
    ingest.tags = arguments.tags("tags")?.unwrap_or_default();
    ingest.memory_type = arguments.text("memory_type")?;
    ingest.chunk_size = amount("chunk_size")?.unwrap_or(ingest.chunk_size);
    ingest.chunk_overlap = amount("chunk_overlap")?;
    ingest.recursive = arguments.boolean("recursive")?.unwrap_or(true);
    ingest.extensions = arguments.list("file_extensions")?.unwrap_or_default();
    ingest.max_files = amount("max_files")?.or(Some(DEFAULT_MAX_FILES));
    ingest.restore_deleted = arguments.flag("restore_deleted")?;

    let mut guard = Guard::default();
    guard.checkout = crate::project::current_checkout();
    guard.private_folders.push(Settings::load(None, None)?.home);
    ingest.guard = Some(guard);

    let report = call.replica.ingest(&ingest, call.progress)?;
    let reply = describe(&report);
    ensure!(report.files > 0 || report.failed.is_empty(), "no file could be read.\n{reply}");
    let kind = if arguments.has("file_path") { "Document" } else { "Directory" };
    let name = ingest.path.file_name().unwrap_or_default().to_string_lossy();
    Ok(format!("✅ {kind} ingestion completed: {}\n{reply}", preview(&name, LISTED_CHARS)))
}

fn path(arguments: &Arguments) -> Result<PathBuf> {
    match (arguments.text("file_path")?, arguments.text("directory_path")?) {
        (Some(path), None) | (None, Some(path)) => Ok(crate::settings::expand_tilde(path.into())),
        _ => bail!("file_path, directory_path: give exactly one of the two"),
    }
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
    let keywords_only = |reason| format!("Note: for now they are found by keyword only: {reason}.");
    lines.extend(report.keywords_only.as_ref().map(keywords_only));
    lines.join("\n")
}

fn list(title: &str, notes: &[FileNote]) -> Option<String> {
    let line = |note: &FileNote| format!("\n- {}", preview(&note.to_string(), LISTED_CHARS));
    let lines: String = notes.iter().take(LISTED_FILES).map(line).collect();
    let more = if notes.len() > LISTED_FILES { "\n- …; `waybook ingest` lists all" } else { "" };
    (!notes.is_empty()).then(|| format!("{title}: {}{lines}{more}", notes.len()))
}
