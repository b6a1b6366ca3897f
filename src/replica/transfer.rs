//! Import, export and backup.

use std::io::Write;
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use super::{BACKUPS_FOLDER, Replica};
use crate::error::AtPath;
use crate::files::{create_private_folder, is_same_file, write_atomically};
use crate::lease::Lease;
use crate::store::Setting;
use crate::transfer::{self, ExportFormat, ImportOptions, ImportReport, Job};
use crate::{Error, Progress, Result};

/// Backups and exports outside the backups folder, so that an erasure can name them.
const COPIES: Setting<Vec<PathBuf>> = Setting::named("copies");

impl Replica {
    /// Merges in a file of any known format. Importing it again changes nothing.
    ///
    /// [`Self::embed_missing`] then makes the new memories searchable by meaning.
    pub fn import(&self, path: &Path, progress: &dyn Progress) -> Result<ImportReport> {
        self.import_with(path, &ImportOptions::default(), progress)
    }

    /// Like [`Self::import`], for a part of the file or as a dry run.
    pub fn import_with(
        &self,
        path: &Path,
        options: &ImportOptions,
        progress: &dyn Progress,
    ) -> Result<ImportReport> {
        self.refuse_own_file(path)?;
        transfer::import(self.job(progress), path, options)
    }

    /// Writes everything as JSON Lines. Replicas that have converged write the same bytes.
    pub fn export(&self, output: &mut dyn Write) -> Result<()> {
        self.export_as(ExportFormat::JsonLines, output)
    }

    /// Like [`Self::export`], in any format.
    pub fn export_as(&self, format: ExportFormat, output: &mut dyn Write) -> Result<()> {
        self.long_read(|| transfer::export(self.storage(), format, output, Path::new("the export")))
    }

    /// Exports to a file, which is replaced only once the export is whole.
    pub fn export_to(&self, path: &Path) -> Result<()> {
        self.export_to_as(ExportFormat::JsonLines, path)
    }

    /// Like [`Self::export_to`], in any format.
    pub fn export_to_as(&self, format: ExportFormat, path: &Path) -> Result<()> {
        self.refuse_own_file(path)?;
        let export =
            |file: &mut NamedTempFile| transfer::export(self.storage(), format, file, path);
        self.long_read(|| write_atomically(path, export))?;
        self.remember_copy(path)
    }

    /// Copies the replica, while others go on writing, to `path` or into its backups folder.
    pub fn backup(&self, path: Option<&Path>) -> Result<PathBuf> {
        let path = match path {
            Some(path) => self.refuse_own_file(path).map(|()| path.to_owned())?,
            None => self.new_backup_path("replica")?,
        };
        self.long_read(|| self.storage().copy_to(&path))?;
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

    pub(super) fn new_backup_path(&self, prefix: &str) -> Result<PathBuf> {
        let folder = self.folder().join(BACKUPS_FOLDER);
        create_private_folder(&folder)?;
        let now = jiff::Timestamp::from(self.storage().ambient().now());
        Ok(folder.join(format!("{prefix}-{}.db", now.strftime("%Y%m%d-%H%M%S%.3f"))))
    }

    pub(super) fn job<'a>(&'a self, progress: &'a dyn Progress) -> Job<'a> {
        Job { store: self.storage(), folder: self.folder(), progress }
    }

    /// An erasure waits for such a read, so it signs its name, and finishes the erasure afterwards.
    fn long_read(&self, read: impl FnOnce() -> Result<()>) -> Result<()> {
        let _signed = Lease::try_take(&self.reader_lock());
        let outcome = read();
        let _left_to_the_next_process = self.storage().flush();
        outcome
    }

    pub(super) fn reader_lock(&self) -> PathBuf {
        self.folder().join("reader.lock")
    }

    fn remember_copy(&self, path: &Path) -> Result<()> {
        let mut paths = self.backups()?;
        paths.push(path.canonicalize().at(path)?);
        paths.retain(|path| path.to_str().is_some());
        match self.storage().write_in_passing(|tx| tx.set_setting(COPIES, &paths)) {
            Err(busy @ Error::Busy { .. }) => {
                tracing::warn!("no erasure will name this copy: {busy}")
            }
            outcome => outcome?,
        }
        Ok(())
    }

    fn refuse_own_file(&self, path: &Path) -> Result<()> {
        let is_own = |name| is_same_file(&self.folder().join(name), path);
        if ["replica.db", "replica.db-wal", "replica.db-shm", "replica.db-index", "sync.json"]
            .into_iter()
            .any(is_own)
        {
            return Err(Error::invalid("file", "it is part of the replica; name another"));
        }
        Ok(())
    }
}
