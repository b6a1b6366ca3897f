//! What an import of chats is asked for, and what it answers.

use std::path::PathBuf;
use std::sync::Arc;

use derive_setters::Setters;
use serde::Serialize;

use crate::ingest::FileNote;
use crate::model::{BY_FOLDER, ProjectOf};

/// Is asked each time, since clients make folders and users exclude projects while a server runs.
pub type FollowedChats = Arc<dyn Fn() -> Option<ChatImport> + Send + Sync>;

/// Which chats to take in.
#[derive(Clone, Debug, Setters)]
#[non_exhaustive]
#[setters(prefix = "with_", into)]
pub struct ChatImport {
    /// Files, and folders to look through.
    pub paths: Vec<PathBuf>,
    /// Projects by any of their names, and folders by absolute path, whose chats stay out.
    pub excluded: Vec<String>,
    /// Names a chat's project.
    #[setters(into = false)]
    pub project_of: ProjectOf,
}

impl ChatImport {
    /// Takes all that is in `paths`, and names each project after its folder.
    pub fn new(paths: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        Self {
            paths: paths.into_iter().map(Into::into).collect(),
            excluded: Vec::new(),
            project_of: BY_FOLDER,
        }
    }
}

/// What an import of chats did.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ChatReport {
    /// Histories that were read.
    pub files: usize,
    /// Files that are as they were at the last import, and so were not read.
    pub unchanged_files: usize,
    /// Files in the folders that are no history.
    pub other_files: usize,
    /// Chats that had something new.
    pub chats: usize,
    /// Exchanges that are new.
    pub exchanges: usize,
    /// Exchanges that have grown, or are in one more chat.
    pub updated: usize,
    /// Exchanges that were here as they are.
    pub unchanged: usize,
    /// Exchanges that stay out, since they were forgotten.
    pub forgotten: usize,
    /// Chats of excluded projects.
    pub excluded: usize,
    /// Rows of a kind that no reader knows.
    pub unknown_rows: usize,
    /// Files that were read, but for some broken rows.
    pub warnings: Vec<FileNote>,
    /// Files that could not be read.
    pub failed: Vec<FileNote>,
}
