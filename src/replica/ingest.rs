//! Ingest of files and folders.

use super::Replica;
use crate::ingest::{self, Ingest, IngestReport};
use crate::{Error, Progress, Result};

impl Replica {
    /// Stores a file, or a folder's files, in chunks. Doing it again writes only what changed.
    ///
    /// It returns when the chunks can be found by meaning, or says why they cannot. A file that
    /// cannot be read is an error if it was named, and is listed in the report if it was found.
    pub fn ingest(&self, ingest: &Ingest, progress: &dyn Progress) -> Result<IngestReport> {
        let mut report =
            ingest::run(self.storage(), self.folder(), ingest, self.author(), progress)?;
        if report.chunks.processed > 0 {
            match self.embed_missing(progress) {
                Err(Error::Model(reason)) => report.keywords_only = Some(reason),
                outcome => drop(outcome?),
            }
        }
        Ok(report)
    }
}
