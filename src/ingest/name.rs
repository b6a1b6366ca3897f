//! The names of documents, which are the same on every device.
//!
//! In a checkout with a remote, a name is `example.com/harbor/api/docs/install.md`. Elsewhere it is
//! where the file was first read: `laptop:/home/ida/notes/heron.md`. The first release left out the
//! device. A folder has a name too, with which those of its documents start.

use std::path::{Path, PathBuf};

use unicode_normalization::UnicodeNormalization;

use crate::model::Spot;

/// The git checkout that a file is in.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Repository {
    /// Its top folder.
    pub root: PathBuf,
    /// What all of its clones and worktrees have in common: the remote as `host/path`, or without
    /// one the main checkout's full path.
    pub name: String,
}

impl Repository {
    /// The checkout in the folder `root`.
    pub fn new(root: impl Into<PathBuf>, name: impl Into<String>) -> Self {
        Self { root: root.into(), name: name.into() }
    }
}

/// What a name starts with. Devices settle on the earliest kind that a folder is known under.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    Project,
    Device,
    /// A full path, on a device that is not known.
    Released,
}

impl Kind {
    pub(super) fn of(name: &str) -> Self {
        match name.find(":/") {
            _ if name.starts_with('/') => Self::Released,
            Some(1) => Self::Released,
            Some(_) => Self::Device,
            None => Self::Project,
        }
    }
}

/// A document's name, and how much of its end is shown.
pub(super) struct Name {
    pub(super) full: String,
    pub(super) shown_parts: usize,
}

impl Name {
    pub(super) fn given_to(&self, spot: Spot) -> Spot {
        let slashes = self.full.rmatch_indices('/').take(self.shown_parts);
        let split =
            slashes.last().map(|(at, _)| (self.full[..at].into(), self.full[at + 1..].into()));
        let (document_root, document) = split.unzip();
        Spot { document_root, document, ..spot }
    }
}

/// A path as users write it, without the prefix that Windows adds when it resolves one.
pub(super) fn written(path: &Path) -> String {
    let name = path.to_string_lossy();
    name.strip_prefix(r"\\?\").filter(|rest| !rest.starts_with("UNC")).unwrap_or(&name).into()
}

/// A path as every system spells it. Some keep accents apart from their letters.
pub(super) fn spelled(path: &Path) -> String {
    written(path).replace('\\', "/").nfc().collect()
}

pub(super) fn joined(folder: &str, below: &str) -> String {
    if below.is_empty() {
        folder.into()
    } else {
        format!("{}/{below}", folder.trim_end_matches('/'))
    }
}

/// The rest of `name`, if it is `folder` or lies in that.
pub(super) fn below<'a>(name: &'a str, folder: &str) -> Option<&'a str> {
    let rest = name.strip_prefix(folder.trim_end_matches('/'))?;
    rest.strip_prefix('/').or(rest.is_empty().then_some(rest))
}

/// The folder in which `name` has the path `below`.
pub(super) fn above<'a>(name: &'a str, below: &str) -> Option<&'a str> {
    if below.is_empty() { Some(name) } else { name.strip_suffix(below)?.strip_suffix('/') }
}

pub(super) fn last_part(name: &str) -> &str {
    name.rsplit('/').next().unwrap_or_default()
}

pub(super) fn on_device(device: Option<&str>, path: &str) -> String {
    // One letter would be taken for a drive.
    format!("{}:{path}", device.filter(|name| name.len() > 1).unwrap_or("device").replace('/', "-"))
}
