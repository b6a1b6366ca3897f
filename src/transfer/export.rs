//! Writes a replica out as text.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use serde::Serialize;
use serde_json::json;

use super::formats::memory_service;
use super::formats::waybook::{FORMAT_NAME, FORMAT_VERSION, VERSION_WITHOUT_CHATS};
use super::markdown;
use crate::Result;
use crate::error::AtPath;
use crate::model::{Exchange, Key, Link, Memory, Notes, State, Time};
use crate::store::{Snapshot, Store};

/// How an export is written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ExportFormat {
    /// A header, then memories, links and chats as they are stored, by key. Importing it restores everything.
    #[default]
    JsonLines,
    /// For people to read. It leaves out the trash and chats.
    Markdown,
    /// What mcp-memory-service imports. It has no place for links, chats or the trash.
    MemoryService,
}

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub(super) enum Line<'a> {
    Header {
        format: &'a str,
        version: u64,
    },
    Memory {
        #[serde(flatten)]
        memory: &'a Memory,
        state: State,
        #[serde(flatten)]
        notes: &'a Notes,
    },
    Link(&'a Link),
    Forgotten {
        hashes: &'a [Key],
    },
    Exchange(&'a Exchange),
}

/// `name` stands for the output in errors.
pub(crate) fn export(
    store: &Store,
    format: ExportFormat,
    output: &mut dyn Write,
    name: &Path,
) -> Result<()> {
    let mut output = Output { writer: BufWriter::new(output), name };
    store.read(|db| match format {
        ExportFormat::JsonLines => json_lines(db, &mut output),
        ExportFormat::Markdown => markdown::write(db, |text| output.text(text)),
        ExportFormat::MemoryService => memory_service(db, store.ambient().now(), &mut output),
    })?;
    output.writer.flush().at(name)
}

struct Output<'a> {
    writer: BufWriter<&'a mut dyn Write>,
    name: &'a Path,
}

impl Output<'_> {
    fn text(&mut self, text: &str) -> Result<()> {
        self.writer.write_all(text.as_bytes()).at(self.name)
    }

    fn json(&mut self, value: &impl Serialize) -> Result<()> {
        serde_json::to_writer(&mut self.writer, value).map_err(io::Error::from).at(self.name)
    }
}

fn json_lines(db: &Snapshot<'_>, output: &mut Output<'_>) -> Result<()> {
    let mut write = |line: Line<'_>| output.json(&line).and_then(|()| output.text("\n"));
    let forgotten = db.forgotten()?;
    let has_chats = db.has_exchanges()? || !forgotten.is_empty();
    let version = if has_chats { FORMAT_VERSION } else { VERSION_WITHOUT_CHATS };
    write(Line::Header { format: FORMAT_NAME, version })?;
    db.for_each_stored(|memory, notes| {
        write(Line::Memory { memory: &memory, state: memory.state(), notes: &notes })
    })?;
    db.for_each_link(|link| write(Line::Link(&link)))?;
    forgotten.iter().try_for_each(|hashes| write(Line::Forgotten { hashes }))?;
    db.for_each_exchange(|exchange| write(Line::Exchange(&exchange)))
}

fn memory_service(db: &Snapshot<'_>, now: Time, output: &mut Output<'_>) -> Result<()> {
    output.text("{\"export_metadata\":")?;
    output.json(&json!({
        "source_machine": FORMAT_NAME,
        "export_timestamp": now,
        "total_memories": db.counts()?.memories,
        "include_embeddings": false,
        "exporter_version": concat!("waybook ", env!("CARGO_PKG_VERSION")),
    }))?;
    output.text(",\"memories\":[")?;
    let mut separator = "\n";
    db.for_each_memory(|_, memory| {
        if memory.trashed_at.is_none() {
            output.text(std::mem::replace(&mut separator, ",\n"))?;
            output.json(&memory_service::exported(memory))?;
        }
        Ok(())
    })?;
    output.text("\n]}\n")
}
