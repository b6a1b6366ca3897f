//! What the command and the tool for ingest have in common.

use std::io;
use std::path::PathBuf;

use waybook_core::{Ingest, PdfWorker};

/// The hidden command that reads one PDF.
pub(crate) const PDF_COMMAND: &str = "read-pdf";

/// An ingest that files its chunks under `project`, and reads PDFs in children of this program.
pub(crate) fn request(path: PathBuf, project: Option<String>) -> io::Result<Ingest> {
    let mut ingest = Ingest::new(path);
    ingest.metadata.extend(project.map(|project| ("project".into(), project.into())));
    // On Linux, a server whose file was replaced by an upgrade can start itself only by this name.
    let running = PathBuf::from("/proc/self/exe");
    let program = if running.exists() { running } else { std::env::current_exe()? };
    ingest.pdf_worker = Some(PdfWorker::new(program, [PDF_COMMAND]));
    Ok(ingest)
}
