use std::path::{Path, PathBuf};

use derive_setters::Setters;

use super::{Guard, PdfWorker, Repository};
use crate::Result;
use crate::model::{Key, Memory, Metadata, Tags};

/// A file or folder to ingest, and how.
#[derive(Clone, Debug, Setters)]
#[non_exhaustive]
#[setters(prefix = "with_", into, strip_option)]
pub struct Ingest {
    /// The file or folder.
    pub path: PathBuf,
    /// What to file a single file's chunks under, where `path` is only a temporary copy.
    pub source_name: Option<String>,
    /// Has that copy replace only a document with its file name and much of its text, wherever that
    /// came from. Another one under its `source_name` stays.
    pub goes_by_text: bool,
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
    /// Finds the checkout that a path is in. Without it, all folders count as plain ones.
    #[setters(into = false)]
    pub repository_of: Option<fn(&Path) -> Option<Repository>>,
}

impl Ingest {
    /// Everything under `path`, in chunks of up to 1,000 characters.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self {
            path: path.into(),
            source_name: None,
            goes_by_text: false,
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
            repository_of: None,
        }
    }

    /// What every new chunk starts as.
    pub(super) fn template(&self) -> Result<Memory> {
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
