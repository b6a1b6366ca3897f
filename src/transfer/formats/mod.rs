//! Tells which format a file is in, and streams its rows. The file is only ever read.

mod claude_export;
mod claude_mem;
mod claude_notes;
pub(super) mod fields;
mod json;
pub(super) mod memory_service;
pub(super) mod memorygraph;
mod server_memory;
mod sqlite;
pub(super) mod waybook;

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use sqlite::DatabaseCopy;

use super::scratch::{Draft, Scratch};
use super::{Job, Sink, read_store};
use crate::Result;
use crate::error::AtPath;
use crate::model::{BY_FOLDER, ProjectOf, Time};

const SQLITE_HEADER: &[u8] = b"SQLite format 3\0";

pub(super) enum SourceFile {
    /// A replica's file, or a backup of one.
    Replica(Box<Draft>),
    /// Another program's database.
    Database(DatabaseCopy),
    Text(TextFile),
    ClaudeExport(TextFile),
    /// Claude Code's memory folders lie in it.
    Folder(PathBuf, Time),
}

pub(super) struct TextFile {
    /// What the user called it.
    name: PathBuf,
    /// Where it can be read, which for a pipe is a copy.
    path: PathBuf,
    /// When it was written, which stands in for the times that its rows lack.
    written_at: Time,
    _copy: Option<Scratch>,
}

impl SourceFile {
    pub(super) fn open(job: Job<'_>, name: &Path) -> Result<Self> {
        if name.is_dir() {
            return match Some(name.join(claude_export::MEMORIES)).filter(|it| it.is_file()) {
                Some(export) => Self::open(job, &export),
                None => Ok(Self::Folder(name.into(), job.store.ambient().now())),
            };
        }
        let mut file = File::open(name).at(name)?;
        let (facts, now) = (file.metadata().at(name)?, job.store.ambient().now());
        let written_at = crate::files::written_at(name, now);

        let (mut path, mut copy) = (name.to_owned(), None);
        if !facts.is_file() {
            path = copy.insert(Scratch::new(job)?).file("piped");
            std::io::copy(&mut file, &mut File::create(&path).at(&path)?).at(name)?;
            file = File::open(&path).at(&path)?;
        }
        let mut header = Vec::new();
        file.take(SQLITE_HEADER.len() as u64).read_to_end(&mut header).at(name)?;
        if header == SQLITE_HEADER {
            return sqlite::open(job, &path, name, written_at);
        }
        let file = TextFile { name: name.into(), path, written_at, _copy: copy };
        Ok(if claude_export::is_export(&file.path) {
            Self::ClaudeExport(file)
        } else {
            Self::Text(file)
        })
    }

    /// Gives each row to `sink`, and returns the format's name.
    pub(super) fn read(self, project_of: ProjectOf, sink: Sink<'_>) -> Result<&'static str> {
        match self {
            Self::Replica(draft) => read_store(&draft.store, sink),
            Self::Database(database) => database.read(sink),
            Self::Text(file) => json::read(&file, sink),
            Self::ClaudeExport(file) => claude_export::read(&file.path, file.written_at, sink),
            Self::Folder(root, now) => claude_notes::read(&root, project_of, now, sink),
        }
    }

    pub(super) fn into_draft(self, job: Job<'_>) -> Result<Draft> {
        match self {
            Self::Replica(draft) => Ok(*draft),
            other => Draft::filled(job, |sink| other.read(BY_FOLDER, sink)),
        }
    }
}
