//! Reads SQLite files through a copy. Even a read-only connection to the original could create
//! files beside it, and an immutable one would miss what is still in its write-ahead log.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use encoding_rs::{Encoding, UTF_8};
use serde_json::Value;
use waybook_sql::{Connection, Database, Value as Column, params};

use super::fields::{Fields, ReadItem};
use super::{SourceFile, claude_mem, memory_service, memorygraph};
use crate::error::AtPath;
use crate::files::with_suffix;
use crate::model::{Metadata, Time};
use crate::transfer::scratch::{DATABASE, Draft, Scratch};
use crate::transfer::{Job, Sink};
use crate::{Error, Result};

const COPY_ATTEMPTS: usize = 50;
const WAL_HEADER_BYTES: u64 = 32;

/// A program's schema, known by a column of its first table. The other tables may be missing.
struct Layout {
    format: &'static str,
    telltale: &'static str,
    tables: [(&'static str, ReadItem); 2],
}

const LAYOUTS: [Layout; 4] = [
    Layout {
        format: claude_mem::FORMAT_NAME,
        telltale: "created_at_epoch",
        tables: [
            ("observations", claude_mem::observation),
            ("session_summaries", claude_mem::summary),
        ],
    },
    Layout {
        format: memory_service::FORMAT_NAME,
        telltale: "content_hash",
        tables: [("memories", memory_service::memory), ("memory_graph", memory_service::edge)],
    },
    Layout {
        format: memorygraph::FORMAT_NAME,
        telltale: "properties",
        tables: [("nodes", memorygraph::node), ("relationships", memorygraph::relationship)],
    },
    Layout {
        format: memorygraph::FORMAT_NAME,
        telltale: "title",
        tables: [("memories", memorygraph::node), ("relationships", memorygraph::relationship)],
    },
];

pub(in crate::transfer) struct DatabaseCopy {
    database: Database,
    name: PathBuf,
    written_at: Time,
    _scratch: Scratch,
}

pub(super) fn open(job: Job<'_>, path: &Path, name: &Path, written_at: Time) -> Result<SourceFile> {
    let scratch = Scratch::new(job)?;
    let copy = scratch.file(DATABASE);
    // SQLite keeps its log beside the real file, not beside a link to it.
    if !copy_consistently(&path.canonicalize().at(name)?, &copy).at(name)? {
        return Err(Error::unreadable(name, "it kept changing; stop its program, and try again"));
    }
    let unreadable = |error| Failure::Source(error).at(name);
    let mut database = Database::open(&copy).map_err(unreadable)?;
    let records = database.read(|sql| columns(sql, "records")).map_err(unreadable)?;
    // A file without tables is what a replica starts as.
    let count = "SELECT count(*) = 0 FROM sqlite_schema";
    let is_blank: bool = database.read(|sql| sql.value(count, params![])).map_err(unreadable)?;
    if is_blank || records.iter().any(|column| column == "digest") {
        drop(database);
        return Draft::in_scratch(job, scratch).map(|draft| SourceFile::Replica(draft.into()));
    }
    let name = name.into();
    Ok(SourceFile::Database(DatabaseCopy { database, name, written_at, _scratch: scratch }))
}

/// Returns false if a writer spoiled every attempt.
fn copy_consistently(original: &Path, copy: &Path) -> io::Result<bool> {
    for _ in 0..COPY_ATTEMPTS {
        let before = Generation::of(original)?;
        // The logs come second, so that they hold all that reached the file meanwhile.
        for suffix in ["", "-wal", "-journal"] {
            let mut target = File::create(with_suffix(copy, suffix))?;
            if let Some(mut source) = open_if_there(&with_suffix(original, suffix))? {
                io::copy(&mut source, &mut target)?;
            }
        }
        if Generation::of(original)? == before {
            return Ok(true);
        }
        std::thread::sleep(Duration::from_millis(50));
    }
    Ok(false)
}

/// A copy is consistent if this was the same before and after it.
#[derive(PartialEq)]
enum Generation {
    /// Until its header changes, a write-ahead log only grows, and overrules the file.
    Log(Vec<u8>),
    File(u64, SystemTime),
}

impl Generation {
    fn of(database: &Path) -> io::Result<Self> {
        let mut header = Vec::new();
        if let Some(log) = open_if_there(&with_suffix(database, "-wal"))? {
            log.take(WAL_HEADER_BYTES).read_to_end(&mut header)?;
        }
        let file = database.metadata()?;
        Ok(if header.is_empty() {
            Self::File(file.len(), file.modified()?)
        } else {
            Self::Log(header)
        })
    }
}

fn open_if_there(path: &Path) -> io::Result<Option<File>> {
    match File::open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        file => file.map(Some),
    }
}

/// Keeps a fault in the source from being taken for one in the replica.
enum Failure {
    Source(waybook_sql::Error),
    Other(Error),
}

impl From<waybook_sql::Error> for Failure {
    fn from(error: waybook_sql::Error) -> Self {
        Self::Source(error)
    }
}

impl Failure {
    fn at(self, name: &Path) -> Error {
        match self {
            Self::Source(waybook_sql::Error::DiskFull) => Error::DiskFull,
            Self::Source(error) => Error::unreadable(name, error),
            Self::Other(error) => error,
        }
    }
}

impl DatabaseCopy {
    pub(super) fn read(mut self, sink: Sink<'_>) -> Result<&'static str> {
        let outcome = self.database.read(|sql| {
            for Layout { format, telltale, tables } in LAYOUTS {
                if columns(sql, tables[0].0)?.iter().any(|column| column == telltale) {
                    for (table, read) in tables {
                        read_table(sql, table, read, self.written_at, sink)?;
                    }
                    return Ok(format);
                }
            }
            let problem = "it is a database of neither Waybook, mcp-memory-service, MemoryGraph nor claude-mem";
            Err(Failure::Other(Error::unreadable(&self.name, problem)))
        });
        outcome.map_err(|failure| failure.at(&self.name))
    }
}

fn columns(sql: &Connection, table: &str) -> waybook_sql::Result<Vec<String>> {
    sql.column("SELECT name FROM pragma_table_info(?)", params![table])
}

fn read_table(
    sql: &Connection,
    table: &str,
    read: ReadItem,
    written_at: Time,
    sink: Sink<'_>,
) -> Result<(), Failure> {
    let names = columns(sql, table)?;
    if names.is_empty() {
        return Ok(());
    }
    let encoding: String = sql.value("PRAGMA encoding", params![])?;
    let encoding = Encoding::for_label(encoding.as_bytes()).unwrap_or(UTF_8);
    // Text is read as bytes, since it may hold a NUL, or not be text at all.
    let as_bytes = |name: &String| {
        let name = format!("\"{}\"", name.replace('"', "\"\""));
        format!("iif(typeof({name}) = 'text', CAST({name} AS BLOB), {name})")
    };
    let selected: Vec<_> = names.iter().map(as_bytes).collect();
    let mut number = 0;
    sql.for_each(&format!("SELECT {} FROM {table}", selected.join(", ")), params![], |row| {
        let mut is_repaired = false;
        let to_json = |column| match column {
            Column::Null => Value::Null,
            Column::Integer(number) => number.into(),
            Column::Real(number) => number.into(),
            Column::Text(text) => text.into(),
            Column::Blob(bytes) => {
                let (text, had_errors) = encoding.decode_without_bom_handling(&bytes);
                is_repaired |= had_errors;
                text.into()
            }
        };
        let values: Metadata =
            names.iter().cloned().zip(row.values()?.into_iter().map(to_json)).collect();
        number += 1;
        let fields = Fields::new(values, written_at, is_repaired);
        sink(fields.into_row(format!("row {number} of {table}"), read)).map_err(Failure::Other)
    })
}
