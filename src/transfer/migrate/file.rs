//! A file as one end of a migration: a replica, or for reading, whatever an import takes.

use std::path::{Path, PathBuf};

use super::{Home, Place};
use crate::files::{create_private_folder, is_same_file};
use crate::store::Store;
use crate::transfer::Job;
use crate::transfer::formats::SourceFile;
use crate::transfer::scratch::Draft;
use crate::{Error, Result};

pub(super) struct File<'a> {
    job: Job<'a>,
    home: &'a dyn Home,
    path: PathBuf,
}

impl<'a> File<'a> {
    pub(super) fn new(job: Job<'a>, home: &'a dyn Home, path: &Path) -> Self {
        Self { job, home, path: if path.is_dir() { home.file_in(path) } else { path.into() } }
    }

    /// Closing a file drops the process's locks on it, so only SQLite may open our own.
    fn is_ours(&self) -> bool {
        is_same_file(&self.path, &self.home.file_in(self.job.folder))
    }

    fn is_blank(&self) -> bool {
        self.path.metadata().is_ok_and(|file| file.is_file() && file.len() == 0)
    }

    /// A copy of the replica that the file is, or would become.
    fn copy_of_replica(&self) -> Result<Draft> {
        if self.is_ours() {
            return Draft::copy_of(self.job, self.job.store);
        }
        if !self.path.exists() || self.is_blank() {
            return Draft::empty(self.job);
        }
        match self.path.is_file().then(|| SourceFile::open(self.job, &self.path)).transpose()? {
            Some(SourceFile::Replica(draft)) => Ok(*draft),
            _ => Err(Error::unreadable(
                &self.path,
                "it is not a Waybook database, so it was left alone; name a new file as the target",
            )),
        }
    }
}

impl Place for File<'_> {
    fn fetch(&mut self) -> Result<Draft> {
        if self.is_ours() || self.is_blank() {
            return self.copy_of_replica();
        }
        SourceFile::open(self.job, &self.path)?.into_draft(self.job)
    }

    fn open(&mut self, dry_run: bool) -> Result<Draft> {
        // Only the copy is opened until it has shown whose file this is.
        let copy = self.copy_of_replica()?;
        if dry_run {
            return Ok(copy);
        }
        if let Some(folder) = self.path.parent().filter(|it| *it != "" && !it.exists()) {
            create_private_folder(folder)?;
        }
        // Every process must find the same lock, which lies beside the real file.
        let path = self.path.canonicalize().unwrap_or_else(|_| self.path.clone());
        let ambient = self.job.store.ambient().clone();
        Store::open(&path, &self.home.backups_folder(), ambient).map(Draft::in_place)
    }

    fn publish(&mut self, store: &Store) -> Result<Vec<String>> {
        store.scrub().map(|()| Vec::new())
    }
}
