//! Reads the clients' histories. A file is known by what is in it, wherever it was copied to.

mod chatgpt;
mod claude;
mod claude_code;
mod codex;
mod copilot_events;
mod cursor;
mod cursor_database;
mod gemini;
mod json;
mod opencode;
mod source;
mod vscode;

use std::fs::File;
use std::io::{BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use serde_json::Value;
use source::Source;
pub(crate) use source::{Sink, Tally};

use crate::chats::Transcript;
use crate::error::AtPath;
use crate::{Error, Result, text};

trait Reader {
    /// Whether its client wrote this, going by the first rows or by the tables.
    fn knows(&self, source: &Source<'_>) -> bool;

    /// Gives each chat to the sink, and counts the rows that it does not know.
    fn read(&self, source: &mut Source<'_>, sink: &mut dyn Sink) -> Result<()>;
}

const READERS: [&dyn Reader; 10] = [
    &claude_code::ClaudeCode,
    &codex::Codex,
    &vscode::VsCode,
    &gemini::Gemini,
    &copilot_events::CopilotEvents,
    &cursor::Cursor,
    &cursor_database::CursorDatabase,
    &opencode::OpenCode,
    &chatgpt::ChatGpt,
    &claude::Claude,
];

/// The endings of the files that are looked into when a folder is read.
pub(crate) const EXTENSIONS: [&str; 6] = ["db", "json", "jsonl", "vscdb", "zip", "zst"];

const HEAD_BYTES: u64 = 1 << 20;
const TAIL_BYTES: u64 = 8 << 20;

/// Reads every chat in a file. The tally tells whether any reader knew it.
pub(crate) fn read(path: &Path, sink: &mut dyn Sink) -> Result<Tally> {
    let mut tally = Tally::default();
    let mut read = |source: Source<'_>| read_source(source, sink).map(|more| tally.add(more));
    match extension(path).as_str() {
        "db" | "vscdb" => read(Source::database(path)?)?,
        "zst" => {
            let plain = ruzstd::decoding::StreamingDecoder::new(File::open(path).at(path)?);
            let plain = plain.map_err(|error| Error::unreadable(path, error))?;
            read(Source::json(path, BufReader::new(plain))?)?;
        }
        "zip" => {
            let unreadable = |error| Error::unreadable(path, error);
            let mut archive =
                zip::ZipArchive::new(File::open(path).at(path)?).map_err(unreadable)?;
            let names = archive.file_names().flatten().filter(|name| holds_conversations(name));
            for name in Vec::from_iter(names.map(String::from)) {
                let entry = archive.by_name(&name).map_err(unreadable)?;
                read(Source::json(path, BufReader::new(entry))?)?;
            }
        }
        _ => read(Source::json(path, text::open(path)?)?)?,
    }
    Ok(tally)
}

/// Reads no more than the start and the end of a file of JSON, for a caller that has little time.
pub(crate) fn read_ends(path: &Path, sink: &mut dyn Sink) -> Result<Tally> {
    let mut tail = File::open(path).at(path)?;
    let start = tail.metadata().at(path)?.len().saturating_sub(TAIL_BYTES);
    if start <= HEAD_BYTES {
        return read(path, sink);
    }
    tail.seek(SeekFrom::Start(start)).at(path)?;
    let ends = text::open(path)?.take(HEAD_BYTES).chain(&b"\n"[..]).chain(BufReader::new(tail));
    read_source(Source::json(path, ends)?, sink)
}

pub(crate) fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

fn read_chat_per_row(
    source: &mut Source<'_>,
    sink: &mut dyn Sink,
    chat: fn(&Value) -> Option<Transcript>,
) -> Result<()> {
    while let Some(row) = source.next_row()? {
        match chat(&row) {
            Some(chat) => sink.take(chat)?,
            None => source.count_unknown(),
        }
    }
    Ok(())
}

fn read_source(mut source: Source<'_>, sink: &mut dyn Sink) -> Result<Tally> {
    match READERS.iter().find(|reader| reader.knows(&source)) {
        Some(reader) => reader.read(&mut source, sink).map(|()| source.known()),
        None => Ok(source.unknown()),
    }
}

/// A large export is cut into `conversations-000.json` and up.
fn holds_conversations(entry: &str) -> bool {
    let name = entry.rsplit('/').next().unwrap_or(entry);
    name.starts_with("conversations") && name.ends_with(".json")
}
