//! The folders and files that this device has ingested, and how. The list is not synced.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::name::written;
use super::{Guard, Ingest};
use crate::model::{Memory, Metadata};
use crate::store::Setting;

/// Oldest first.
pub(super) const FOLLOWED: Setting<Vec<Followed>> = Setting::named("ingested paths");

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Followed {
    pub(super) path: String,
    /// The name that its place gives it, and the one that it has.
    pub(super) own_name: String,
    pub(super) name: String,
    tags: Vec<String>,
    memory_type: Option<String>,
    metadata: Metadata,
    chunk_size: usize,
    chunk_overlap: Option<usize>,
    recursive: bool,
    extensions: Vec<String>,
    max_files: Option<usize>,
    /// What an agent named is judged again each time, since a link may have taken its place.
    guard: Option<KeptGuard>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct KeptGuard {
    checkout: Option<String>,
    private_folders: Vec<String>,
}

impl Followed {
    pub(super) fn new(ingest: &Ingest, path: &Path, own_name: &str, name: &str) -> Self {
        let guard = ingest.guard.as_ref().map(|guard| KeptGuard {
            checkout: guard.checkout.as_deref().map(written),
            private_folders: guard.private_folders.iter().map(|it| written(it)).collect(),
        });
        Self {
            path: written(path),
            own_name: own_name.into(),
            name: name.into(),
            tags: ingest.tags.as_slice().into(),
            memory_type: ingest.memory_type.clone(),
            metadata: ingest.metadata.clone(),
            chunk_size: ingest.chunk_size,
            chunk_overlap: ingest.chunk_overlap,
            recursive: ingest.recursive,
            extensions: ingest.extensions.clone(),
            max_files: ingest.max_files,
            guard,
        }
    }

    /// The same ingest again, with the means of `like`.
    pub(super) fn again(&self, like: &Ingest) -> Ingest {
        let kept = self.clone();
        let guard = kept.guard.map(|KeptGuard { checkout, private_folders }| Guard {
            checkout: checkout.map(PathBuf::from),
            private_folders: private_folders.into_iter().map(PathBuf::from).collect(),
        });
        Ingest {
            path: kept.path.into(),
            tags: kept.tags.into(),
            memory_type: kept.memory_type,
            metadata: kept.metadata,
            chunk_size: kept.chunk_size,
            chunk_overlap: kept.chunk_overlap,
            recursive: kept.recursive,
            extensions: kept.extensions,
            max_files: kept.max_files,
            guard: like.guard.clone().or(guard),
            ..like.clone()
        }
    }

    /// Of a folder's worktrees and earlier places, the one that was ingested last is followed.
    pub(super) fn replaces(&self, earlier: &Self) -> bool {
        (self.path == earlier.path || self.name == earlier.name)
            && self.extensions == earlier.extensions
    }

    pub(super) fn is_in(&self, folder: &Path) -> bool {
        Path::new(&self.path).starts_with(folder)
    }
}

/// The ingest that gave a file these chunks, as far as they show it. The first release kept no
/// list. Anyone who can write a memory can name a file in it, so that is guarded.
pub(super) fn as_released(path: &str, chunks: &[Memory], like: &Ingest) -> Option<Ingest> {
    let first = chunks.first()?;
    let tags = first.tags.iter().filter(|tag| chunks.iter().all(|it| it.tags.contains(tag)));
    let mut metadata = first.metadata.clone();
    metadata.retain(|key, _| crate::model::Place::KEYS.contains(&key.as_str()));
    Some(Ingest {
        path: path.into(),
        tags: tags.collect(),
        memory_type: first.memory_type.clone(),
        metadata,
        guard: like.guard.clone().or_else(|| Some(Guard::default())),
        ..like.clone()
    })
}
