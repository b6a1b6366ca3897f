//! The folders and files that this device has ingested, and how. The list is not synced.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::name::{self, written};
use super::{Guard, Ingest};
use crate::Result;
use crate::model::{Memory, Metadata, Place};
use crate::store::{Setting, Store};

const FOLLOWING: Setting<Following> = Setting::named("ingested paths");

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Following {
    /// Oldest first.
    pub(super) paths: Vec<Followed>,
    /// The documents that this device has removed, as it lacks their files. If one is back, that is
    /// because another device has it, and it stays.
    pub(super) absent: BTreeSet<String>,
    /// Hides this device's folders in the names of a shared book's documents.
    #[serde(default)]
    pub(super) salt: String,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Followed {
    pub(super) path: String,
    /// The name that its place gives it, and the one that it has.
    pub(super) own_name: String,
    pub(super) name: String,
    pub(super) is_folder: bool,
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

impl Following {
    pub(super) fn read(store: &Store) -> Result<Self> {
        let new = || Self { salt: hex::encode(store.ambient().random::<16>()), ..Self::default() };
        Ok(store.read(|db| db.setting(FOLLOWING))?.unwrap_or_else(new))
    }

    /// Keeps what other processes have added since it was read as `before`.
    pub(super) fn save(mut self, store: &Store, before: &Self) -> Result<()> {
        if self == *before {
            return Ok(());
        }
        store.write(|tx| {
            if let Some(now) = tx.setting(FOLLOWING)?.filter(|now| now != before) {
                let added = now.paths.into_iter().filter(|it| !before.paths.contains(it));
                added.for_each(|followed| self.note(followed, false));
            }
            tx.set_setting(FOLLOWING, &self)
        })
    }

    /// A refresh leaves a path its place in the order.
    pub(super) fn note(&mut self, followed: Followed, is_latest: bool) {
        let is_same =
            |it: &Followed| it.path == followed.path && it.extensions == followed.extensions;
        let known = self.paths.iter().position(is_same).inspect(|&at| drop(self.paths.remove(at)));
        self.paths.insert(known.filter(|_| !is_latest).unwrap_or(self.paths.len()), followed);
    }

    /// What was settled for a place with this name of its own, or for a folder above that.
    pub(super) fn name_for(&self, own_name: &str) -> Option<String> {
        let name_by =
            |it: &Followed| Some(name::joined(&it.name, name::below(own_name, &it.own_name)?));
        self.paths.iter().rev().find_map(name_by)
    }

    /// Where the folder or file of this name was on this device, and by which path that is known.
    pub(super) fn place_of(&self, name: &str) -> Option<(PathBuf, &Followed)> {
        let place_by = |it: &Followed| match name::below(name, &it.name) {
            Some(below) => Some(name::joined(&it.path, below).into()),
            None => {
                let depth = name::below(&it.name, name)?.split('/').count();
                Path::new(&it.path).ancestors().nth(depth).map(Path::to_owned)
            }
        };
        self.paths.iter().rev().find_map(|it| Some((place_by(it)?, it)))
    }

    /// Whether a file was here, and has gone to another place.
    pub(super) fn has_left(&self, file: &str) -> bool {
        self.paths.iter().any(|it| Path::new(file).starts_with(&it.path))
            && !Path::new(file).exists()
    }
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
            is_folder: path.is_dir(),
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

    pub(super) fn exists(&self) -> bool {
        Path::new(&self.path).exists()
    }

    pub(super) fn has(&self, name: &str) -> bool {
        name::below(name, &self.name).is_some()
    }

    /// Whether its name comes from its place here, and not from another device's.
    pub(super) fn has_own_name(&self) -> bool {
        self.name.ends_with(&self.own_name)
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
    metadata.retain(|key, _| Place::KEYS.contains(&key.as_str()));
    Some(Ingest {
        path: path.into(),
        tags: tags.collect(),
        memory_type: first.memory_type.clone(),
        metadata,
        guard: like.guard.clone().or_else(|| Some(Guard::default())),
        ..like.clone()
    })
}
