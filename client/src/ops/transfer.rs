//! Imports and migrations.

use std::path::Path;

use anyhow::{Result, ensure};
use waybook_core::{
    Backend, ImportOptions, ImportReport, MigrationOptions, MigrationReport, Validation,
};

use super::{Call, End, Files, Forbidden};

impl Call {
    pub(crate) fn import(&self, file: &Path, options: &ImportOptions) -> Result<ImportReport> {
        ensure!(matches!(self.caller.files, Files::Any), Forbidden::Files);
        let replica = self.writer_unless(options.dry_run)?;
        let options = &options.clone().with_project_of(crate::project::of_chat);
        let report = replica.import_with(file, options, &*self.progress)?;
        if !options.dry_run {
            self.catch_up_on_all(&replica)?;
        }
        Ok(report)
    }

    /// Also returns the source and the target, as they were understood.
    pub(crate) fn migrate(
        &self,
        ends: [End; 2],
        options: MigrationOptions,
    ) -> Result<(MigrationReport, [Backend; 2])> {
        let writes_here = ends[1].is_this_replica() && !options.dry_run;
        // A migration to a log may make the book's key.
        let replica = self.writer_unless(options.dry_run)?;
        let [source, target] = self.resolve(ends)?;
        let report = replica.migrate(&source, &target, options, &*self.progress)?;
        if writes_here {
            self.catch_up_on_all(&replica)?;
        }
        Ok((report, [source, target]))
    }

    pub(crate) fn validate(&self, ends: [End; 2]) -> Result<Validation> {
        let [source, target] = self.resolve(ends)?;
        Ok(self.reader()?.validate_migration(&source, &target, &*self.progress)?)
    }

    /// A database's path is not guarded, since only an admin can name one.
    fn resolve(&self, [source, target]: [End; 2]) -> Result<[Backend; 2]> {
        ensure!(matches!(self.caller.files, Files::Any | Files::Guarded(_)), Forbidden::Files);
        let replica = self.whole_book()?;
        Ok([source.resolve(&replica)?, target.resolve(&replica)?])
    }
}
