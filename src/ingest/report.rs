use std::path::Path;

use schemars::JsonSchema;
use serde::Serialize;

use crate::model::Key;

/// What an ingest did.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct IngestReport {
    /// The files that were read.
    pub files: usize,
    /// What became of their chunks.
    pub chunks: ChunkCounts,
    /// Files that were deleted or renamed since they were read.
    pub files_gone: usize,
    /// Known folders and files that are not there, and folders that are empty. They keep their chunks.
    pub missing: Vec<String>,
    /// Files that could not be read. They keep the chunks that they had.
    pub failed: Vec<FileNote>,
    /// Files that were left out on purpose: key files, links that lead out of the folder, and
    /// documents in formats that cannot be read.
    pub skipped: Vec<FileNote>,
    /// What was guessed or left out in files that were read.
    pub warnings: Vec<FileNote>,
    /// Files that were passed over for their extension.
    pub other_files: usize,
    /// Files that were not read because `max_files` was reached.
    pub files_over_limit: usize,
    /// Why the chunks cannot be found by meaning yet. Their vectors are filled in later.
    pub keywords_only: Option<String>,
    /// Where a copy went that [goes by its text](crate::Ingest::goes_by_text).
    #[serde(skip_serializing_if = "Option::is_none")]
    pub placed: Option<Placed>,
}

/// The document that a copy of a file has become.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Placed {
    /// Its name.
    pub document: String,
    /// The chunks that it had before, in order. A new one had none.
    pub before: Vec<Key>,
}

/// How many chunks met each fate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ChunkCounts {
    /// All that the files have: the sum of the next three.
    pub processed: usize,
    /// New, or back from the trash.
    pub stored: usize,
    /// Their text was stored already.
    pub unchanged: usize,
    /// Left in the trash, where the user had put them.
    pub left_deleted: usize,
    /// Moved to the trash, since no file has them any more.
    pub removed: usize,
}

/// Something to know about one file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct FileNote {
    /// The file's full path.
    pub file: String,
    /// What there is to know.
    pub note: String,
}

impl FileNote {
    pub(crate) fn new(path: &Path, note: impl ToString) -> Self {
        Self { file: super::name::written(path), note: note.to_string() }
    }
}

impl std::fmt::Display for FileNote {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}: {}", self.file, self.note)
    }
}
