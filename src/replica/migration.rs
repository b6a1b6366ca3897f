//! Migration between backends, and its validation.

use std::path::{Path, PathBuf};

use super::{BACKUPS_FOLDER, REPLICA_FILE, Replica};
use crate::store::Store;
use crate::sync::{Credentials, Keyring};
use crate::transfer::{self, Backend, Home, MigrationOptions, MigrationReport, Validation};
use crate::{Error, Progress, Result};

impl Replica {
    /// Merges all that `source` holds into `target`. After an interruption, running it again
    /// finishes it. The source is only read.
    ///
    /// This replica need be neither end: it lends its key, and its folder for working copies.
    pub fn migrate(
        &self,
        source: &Backend,
        target: &Backend,
        options: MigrationOptions,
        progress: &dyn Progress,
    ) -> Result<MigrationReport> {
        transfer::migrate(self.job(progress), self, [source, target], options)
    }

    /// Compares every field of every memory and link. It writes to neither end.
    pub fn validate_migration(
        &self,
        source: &Backend,
        target: &Backend,
        progress: &dyn Progress,
    ) -> Result<Validation> {
        transfer::validate(self.job(progress), self, [source, target])
    }
}

impl Home for Replica {
    fn file_in(&self, folder: &Path) -> PathBuf {
        folder.join(REPLICA_FILE)
    }

    fn keys(&self) -> Result<Option<Keyring>> {
        Ok(self.credentials()?.map(|credentials| credentials.keys))
    }

    fn keep_keys(&self, keys: &Keyring) -> Result<()> {
        let turn = self.take_turn(&())?;
        if self.credentials()?.is_some() {
            return Err(Error::backend("this replica", "it got a key meanwhile; try again"));
        }
        self.save_credentials(&Credentials::new(keys.clone(), None), &turn)
    }

    fn backups_folder(&self) -> PathBuf {
        self.folder().join(BACKUPS_FOLDER)
    }

    fn back_up(&self, store: &Store) -> Result<PathBuf> {
        let path = self.new_backup_path("before-replace")?;
        store.copy_to(&path).map(|()| path)
    }
}
