use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use schemars::JsonSchema;
use serde::Deserialize;
use waybook_core::limits::NAME_BYTES;
use waybook_core::{Error, Ingest as Job, IngestReport, Metadata, PdfWorker};

use super::{Call, Files, Filing, Forbidden};
use crate::project;

/// The hidden command that reads one PDF.
pub(crate) const PDF_COMMAND: &str = "read-pdf";

#[derive(Default, Deserialize, JsonSchema)]
pub(crate) struct Ingest {
    pub(crate) tags: Vec<String>,
    /// Default document
    pub(crate) memory_type: Option<String>,
    /// Characters, default 1000
    pub(crate) chunk_size: Option<usize>,
    pub(crate) chunk_overlap: Option<usize>,
    /// Default true
    pub(crate) recursive: Option<bool>,
    /// Default all known formats
    pub(crate) file_extensions: Vec<String>,
    /// Default 100
    pub(crate) max_files: Option<usize>,
    /// Bring back chunks that were deleted
    pub(crate) restore_deleted: bool,
    #[serde(flatten)]
    pub(crate) filing: Filing,
}

impl Call {
    pub(crate) fn ingest(&self, path: PathBuf, request: Ingest) -> Result<IngestReport> {
        self.run_ingest(self.job_for(path)?, request)
    }

    /// Ingests again all that this device has ingested, or what lies `within` a folder.
    pub(crate) fn refresh(&self, within: Option<PathBuf>, restores: bool) -> Result<IngestReport> {
        let like = self.job_for(within.unwrap_or_default())?.with_restore_deleted(restores);
        let replica = self.writer()?;
        self.await_model(&replica);
        Ok(replica.refresh_ingested(&like, &*self.progress)?)
    }

    pub(crate) fn forget_ingested(&self, path: &Path) -> Result<IngestReport> {
        Ok(self.writer()?.forget_ingested(&self.job_for(path.into())?.path, &*self.progress)?)
    }

    fn job_for(&self, path: PathBuf) -> Result<Job> {
        let job = job(path)?.with_repository_of(project::repository_of);
        match &self.caller.files {
            Files::Any => Ok(job),
            Files::Guarded(guard) => Ok(job.with_guard(guard.clone())),
            Files::None | Files::Upload(_) => bail!(Forbidden::Files),
        }
    }

    /// Ingests the file that the caller sent along, in place of an earlier upload with its name, or
    /// else `by_text` in place of any document with that and much of its text.
    pub(crate) fn ingest_upload(
        &self,
        name: &str,
        by_text: bool,
        request: Ingest,
    ) -> Result<IngestReport> {
        let Files::Upload(copy) = &self.caller.files else { bail!(Forbidden::Files) };
        ensure!(name.len() <= NAME_BYTES, "name: the limit is {NAME_BYTES} bytes");
        let folder = request.filing.project.as_ref().map_or(String::new(), |it| format!("{it}/"));
        let job = job(copy.clone())?.with_source_name(format!("uploads/{folder}{name}"));
        self.run_ingest(job.with_goes_by_text(by_text), request).map_err(|mut error| {
            if let Some(Error::Unreadable { path, .. }) = error.downcast_mut() {
                *path = name.into();
            }
            error
        })
    }

    fn run_ingest(&self, job: Job, request: Ingest) -> Result<IngestReport> {
        let replica = self.writer()?;
        let mut job = (job.with_tags(request.tags))
            .with_metadata(request.filing.add_to(Metadata::new(), &replica, true)?)
            .with_recursive(request.recursive.unwrap_or(true))
            .with_extensions(request.file_extensions)
            .with_restore_deleted(request.restore_deleted);
        (job.memory_type, job.max_files) = (request.memory_type, request.max_files);
        job.chunk_size = request.chunk_size.unwrap_or(job.chunk_size);
        job.chunk_overlap = request.chunk_overlap;
        self.await_model(&replica);
        Ok(replica.ingest(&job, &*self.progress)?)
    }
}

fn job(path: PathBuf) -> Result<Job> {
    // On Linux, a server whose file was replaced by an upgrade can start itself only by this name.
    let running = PathBuf::from("/proc/self/exe");
    let program = if running.exists() { running } else { std::env::current_exe()? };
    Ok(Job::new(path).with_pdf_worker(PdfWorker::new(program, [PDF_COMMAND])))
}
