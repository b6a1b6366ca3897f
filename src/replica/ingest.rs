//! Ingest of files and folders.

use std::path::Path;

use super::Replica;
use crate::ingest::{self, ChunkCounts, Context, Ingest, IngestReport, Run};
use crate::model::{Key, Memory};
use crate::store::Label;
use crate::{Error, Progress, Result};

impl Replica {
    /// Stores a file, or a folder's files, in chunks. Doing it again writes only what changed, and
    /// moves the chunks of files that are gone to the trash.
    ///
    /// It returns when the chunks can be found by meaning, or says why they cannot. A file that
    /// cannot be read is an error if it was named, and is listed in the report if it was found.
    pub fn ingest(&self, ingest: &Ingest, progress: &dyn Progress) -> Result<IngestReport> {
        self.run_ingest(progress, |run| run.ingest(ingest))
    }

    /// Ingests again what this device has ingested within `like.path`, or with an empty path all.
    /// Each keeps its tags, sizes and filters, and has the rest from `like`.
    pub fn refresh_ingested(&self, like: &Ingest, progress: &dyn Progress) -> Result<IngestReport> {
        self.run_ingest(progress, |run| run.refresh(like))
    }

    /// Moves to the trash what this device has ingested within `path`, and refreshes it no more.
    pub fn forget_ingested(&self, path: &Path, progress: &dyn Progress) -> Result<IngestReport> {
        self.run_ingest(progress, |run| run.forget(path))
    }

    /// The name of every document, with how many current chunks it has.
    pub fn documents(&self) -> Result<Vec<(String, usize)>> {
        let mut documents = self.storage().read(|db| db.label_counts(Label::Document))?;
        documents.sort_unstable();
        Ok(documents)
    }

    /// A document's chunks in order, with those that the user has deleted or rewritten.
    pub fn document(&self, name: &str) -> Result<Vec<Memory>> {
        ingest::contents(self.storage(), name)
    }

    /// Has a document consist of chunks that it once had, as if that file were read again. Without
    /// any it is removed, and what no other document has goes to the trash.
    pub fn set_document(
        &self,
        name: &str,
        chunks: &[Key],
        progress: &dyn Progress,
    ) -> Result<ChunkCounts> {
        ingest::set_contents(self.storage(), name, chunks, progress)
    }

    fn run_ingest(
        &self,
        progress: &dyn Progress,
        work: impl FnOnce(Run<'_>) -> Result<IngestReport>,
    ) -> Result<IngestReport> {
        let (store, home, author) = (self.storage(), self.folder(), self.author());
        let mut report = work(Run::new(Context { store, home, author, progress })?)?;
        if report.chunks.processed > 0 {
            match self.embed_missing(progress) {
                Err(Error::Model(reason)) => report.keywords_only = Some(reason),
                outcome => drop(outcome?),
            }
        }
        Ok(report)
    }
}
