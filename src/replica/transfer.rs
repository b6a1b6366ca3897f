//! Import, export and backup.

use std::io::Write;
use std::path::{Path, PathBuf};

use super::{BACKUPS_FOLDER, Replica};
use crate::error::AtPath;
use crate::files::{create_private_folder, write_atomically};
use crate::store::Setting;
use crate::transfer::{self, ImportReport};
use crate::{Error, Progress, Result};

/// Backups and exports outside the backups folder, so that an erasure can name them.
const COPIES: Setting<Vec<PathBuf>> = Setting::named("copies");

impl Replica {
    /// Merges in a file of any known format. Importing it again changes nothing.
    ///
    /// [`Self::embed_missing`] then makes the new memories searchable by meaning.
    pub fn import(&self, path: &Path, progress: &dyn Progress) -> Result<ImportReport> {
        transfer::import(self.storage(), path, progress)
    }

    /// Writes everything as JSON Lines. Replicas that have converged write the same bytes.
    pub fn export(&self, output: &mut dyn Write) -> Result<()> {
        self.storage().read(|db| transfer::export(db, output, Path::new("the export")))
    }

    /// Exports to a file, which is replaced only once the export is whole.
    pub fn export_to(&self, path: &Path) -> Result<()> {
        self.refuse_own_file(path)?;
        write_atomically(path, |file| self.storage().read(|db| transfer::export(db, file, path)))?;
        self.remember_copy(path)
    }

    /// Copies the replica, while others go on writing, to `path` or into its backups folder.
    pub fn backup(&self, path: Option<&Path>) -> Result<PathBuf> {
        let path = match path {
            Some(path) => self.refuse_own_file(path).map(|()| path.to_owned())?,
            None => {
                let folder = self.folder().join(BACKUPS_FOLDER);
                create_private_folder(&folder)?;
                let now = jiff::Timestamp::from(self.storage().ambient().now());
                folder.join(now.strftime("replica-%Y%m%d-%H%M%S%.3f.db").to_string())
            }
        };
        self.storage().copy_to(&path)?;
        self.remember_copy(&path)?;
        Ok(path)
    }

    /// The backups and exports that are known, and still there.
    pub(super) fn backups(&self) -> Result<Vec<PathBuf>> {
        let mut paths = self.storage().read(|db| db.setting(COPIES))?.unwrap_or_default();
        let in_folder =
            self.folder().join(BACKUPS_FOLDER).read_dir().into_iter().flatten().flatten();
        paths.extend(in_folder.filter_map(|entry| entry.path().canonicalize().ok()));
        paths.retain(|path| path.is_file());
        paths.sort_unstable();
        paths.dedup();
        Ok(paths)
    }

    fn remember_copy(&self, path: &Path) -> Result<()> {
        let mut paths = self.backups()?;
        paths.push(path.canonicalize().at(path)?);
        paths.retain(|path| path.to_str().is_some());
        self.storage().write(|tx| tx.set_setting(COPIES, &paths))
    }

    fn refuse_own_file(&self, path: &Path) -> Result<()> {
        let is_own =
            |name| self.folder().join(name).canonicalize().ok() == path.canonicalize().ok();
        if path.exists() && ["replica.db", "replica.db-wal", "sync.json"].into_iter().any(is_own) {
            return Err(Error::invalid("file", "it is part of the replica; name another"));
        }
        Ok(())
    }
}
