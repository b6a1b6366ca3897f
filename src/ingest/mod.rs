//! Turns files into memories, and keeps those in step when the files change.
//!
//! `walk` finds the files that `guard` allows, `read` makes sections of each, `chunk` cuts those,
//! and `reconcile` writes the difference between the chunks and what the replica holds.

mod chunk;
mod earlier;
mod format;
mod guard;
mod place;
mod problem;
mod read;
mod reconcile;
mod report;
#[cfg(test)]
mod tests;
mod walk;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use chunk::Chunker;
use derive_setters::Setters;
pub(crate) use earlier::earlier_chunks;
use guard::Bounds;
pub use guard::Guard;
use place::Place;
use problem::Problem;
use read::Document;
pub use read::pdf::PdfWorker;
use reconcile::{Chunk, Reconciler};
pub use report::{ChunkCounts, FileNote, IngestReport};

use crate::model::{Author, Key, Memory, Metadata, Tags, credential_in};
use crate::store::Store;
use crate::{Error, Progress, Result};

/// A file or folder to ingest, and how.
#[derive(Clone, Debug, Setters)]
#[non_exhaustive]
#[setters(prefix = "with_", into, strip_option)]
pub struct Ingest {
    /// The file or folder.
    pub path: PathBuf,
    /// What to file a single file's chunks under, where `path` is only a temporary copy.
    pub source_name: Option<String>,
    /// Added to every chunk.
    pub tags: Tags,
    /// The type of new chunks, `document` by default.
    pub memory_type: Option<String>,
    /// Given to new chunks, such as `project`.
    pub metadata: Metadata,
    /// The most characters in a chunk.
    #[setters(into = false)]
    pub chunk_size: usize,
    /// The most of them that repeat the chunk before. By default a fifth, and at most 200.
    #[setters(into = false)]
    pub chunk_overlap: Option<usize>,
    /// Whether to enter a folder's folders.
    pub recursive: bool,
    /// Which of a folder's files to take. Without any, those of all known formats.
    pub extensions: Vec<String>,
    /// How many of a folder's files to take, in the order of their paths.
    #[setters(into = false)]
    pub max_files: Option<usize>,
    /// Whether chunks that the user deleted come back.
    pub restore_deleted: bool,
    /// Set it where the path comes from an agent, and not from the user.
    pub guard: Option<Guard>,
    /// Reads PDFs in a process of their own.
    pub pdf_worker: Option<PdfWorker>,
}

impl Ingest {
    /// Everything under `path`, in chunks of up to 1,000 characters.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self {
            path: path.into(),
            source_name: None,
            tags: Tags::default(),
            memory_type: None,
            metadata: Metadata::new(),
            chunk_size: 1000,
            chunk_overlap: None,
            recursive: true,
            extensions: Vec::new(),
            max_files: None,
            restore_deleted: false,
            guard: None,
            pdf_worker: None,
        }
    }

    /// What every new chunk starts as.
    fn template(&self) -> Result<Memory> {
        let memory_type = self.memory_type.clone().filter(|it| !it.trim().is_empty());
        let template = Memory {
            tags: self.tags.as_slice().to_vec(),
            memory_type: memory_type.or_else(|| Some("document".into())),
            metadata: self.metadata.clone(),
            ..Memory::new(Key::new(""), String::new(), <_>::default())
        };
        template.check_limits().map(|()| template)
    }
}

/// `home` is the replica's folder, which no walk enters.
pub(crate) fn run(
    store: &Store,
    home: &Path,
    ingest: &Ingest,
    author: &Author,
    progress: &dyn Progress,
) -> Result<IngestReport> {
    let chunker = Chunker::new(ingest.chunk_size, ingest.chunk_overlap)?;
    let template = Memory { origin: author.origin.kept(), ..ingest.template()? };
    let reconciler = Reconciler { store, template, restore_deleted: ingest.restore_deleted };
    let bounds = Bounds::new(home, ingest.guard.as_ref());
    let root = bounds.resolve(&ingest.path)?;
    let is_folder = root.is_dir();

    let mut report = IngestReport::default();
    let files = if is_folder {
        walk::files(&root, ingest, &bounds, &mut report, progress)?
    } else {
        vec![root]
    };
    for (done, path) in files.iter().enumerate() {
        let step = || progress.step("Reading files", done, Some(files.len()));
        step()?;
        let refuses_keys = is_folder || ingest.guard.is_some();
        let document = match read::file(path, ingest.pdf_worker.as_ref(), progress) {
            Ok(document) if refuses_keys && holds_private_key(&document) => Err(Problem::Key),
            outcome => outcome,
        };
        match document {
            Ok(document) => {
                let given_name = ingest.source_name.clone().filter(|_| !is_folder);
                let name = given_name.unwrap_or_else(|| place::name_of(path));
                let chunks = chunks_of(&name, &document, chunker);
                reconciler.apply(&name, &chunks, &mut report.chunks, step)?;
                report.files += 1;
                let warnings = document.warnings.iter().cloned().chain(credential_warning(&chunks));
                report.warnings.extend(warnings.map(|warning| FileNote::new(path, warning)));
            }
            Err(Problem::Cancelled) => return Err(Error::Cancelled),
            Err(problem) if !is_folder => return Err(Error::unreadable(&ingest.path, problem)),
            Err(Problem::Key) => report.skipped.push(FileNote::new(path, Problem::Key)),
            Err(problem) => report.failed.push(FileNote::new(path, problem)),
        }
    }
    Ok(report)
}

/// In the file's order. A text that occurs again is one memory, and keeps its first place.
fn chunks_of<'a>(file: &str, document: &'a Document, chunker: Chunker) -> Vec<Chunk<'a>> {
    let (mut chunks, mut seen) = (Vec::new(), HashSet::new());
    for section in &document.sections {
        for text in chunker.split(&section.text) {
            if seen.insert(Key::of_content(text)) {
                let place = Place {
                    source_file: file.into(),
                    chunk_index: chunks.len(),
                    heading: section.heading.clone(),
                    page: section.page,
                };
                chunks.push(Chunk { text, place });
            }
        }
    }
    chunks
}

fn holds_private_key(document: &Document) -> bool {
    document.sections.iter().any(|section| guard::holds_private_key(&section.text))
}

fn credential_warning(chunks: &[Chunk<'_>]) -> Option<String> {
    let kind = chunks.iter().find_map(|chunk| credential_in(chunk.text))?;
    Some(format!("it seems to hold {kind}; if that is real, erase its chunk"))
}
