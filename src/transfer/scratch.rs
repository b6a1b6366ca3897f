//! Working copies, which keep memory use flat and leave the originals alone.

use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::merge::{ImportOptions, ImportReport, merge};
use super::{Job, Sink};
use crate::Result;
use crate::error::AtPath;
use crate::files::{FileLock, create_private_folder};
use crate::store::Store;

const PREFIX: &str = "scratch-";
const IN_USE: &str = "in-use.lock";
pub(super) const DATABASE: &str = "copy.db";

/// A private folder that goes when it is dropped.
///
/// It lies in the replica's folder, since the system's is shared and is often kept in memory.
pub(super) struct Scratch {
    _in_use: Option<FileLock>,
    folder: TempDir,
}

impl Scratch {
    pub(super) fn new(job: Job<'_>) -> Result<Self> {
        remove_abandoned_copies(job.folder);
        let folder = TempDir::with_prefix_in(PREFIX, job.folder).at(job.folder)?;
        create_private_folder(folder.path())?;
        // The lock gets its name once it is held, so that nobody takes the folder for abandoned.
        let unnamed = folder.path().join("new.lock");
        let lock = FileLock::try_acquire(&unnamed)?;
        std::fs::rename(&unnamed, folder.path().join(IN_USE)).at(&unnamed)?;
        Ok(Self { _in_use: lock, folder })
    }

    pub(super) fn file(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }
}

/// Removes the working copies of processes that were killed.
pub(crate) fn remove_abandoned_copies(parent: &Path) {
    let entries = parent.read_dir().into_iter().flatten().flatten();
    for entry in entries.filter(|it| it.file_name().to_string_lossy().starts_with(PREFIX)) {
        let lock = entry.path().join(IN_USE);
        if lock.exists() && FileLock::try_acquire(&lock).is_ok_and(|held| held.is_some()) {
            let _tried_again_next_time = std::fs::remove_dir_all(entry.path());
        }
    }
}

/// What a source or a target holds, as a store.
pub(super) struct Draft {
    pub(super) store: Store,
    /// How reading it went, which names what the store lacks.
    pub(super) reading: ImportReport,
    // Declared last, so that the store is closed before its folder goes.
    _scratch: Option<Scratch>,
}

impl Draft {
    pub(super) fn empty(job: Job<'_>) -> Result<Self> {
        Self::in_scratch(job, Scratch::new(job)?)
    }

    pub(super) fn copy_of(job: Job<'_>, store: &Store) -> Result<Self> {
        let scratch = Scratch::new(job)?;
        store.copy_to(&scratch.file(DATABASE))?;
        Self::in_scratch(job, scratch)
    }

    pub(super) fn filled(
        job: Job<'_>,
        read: impl FnOnce(Sink<'_>) -> Result<&'static str>,
    ) -> Result<Self> {
        let mut draft = Self::empty(job)?;
        draft.reading = merge(job, &draft.store, &ImportOptions::default(), read)?;
        Ok(draft)
    }

    pub(super) fn in_scratch(job: Job<'_>, scratch: Scratch) -> Result<Self> {
        let ambient = job.store.ambient().clone();
        let store = Store::open(&scratch.file(DATABASE), &scratch.file("backups"), ambient)?
            .into_draft()?;
        Ok(Self { store, reading: ImportReport::default(), _scratch: Some(scratch) })
    }

    /// No copy: what is written to `store` is written for good.
    pub(super) fn in_place(store: Store) -> Self {
        Self { store, reading: ImportReport::default(), _scratch: None }
    }
}
