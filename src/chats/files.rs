//! Finds the files that may be histories, and tells whether one has changed.

use std::path::{Path, PathBuf};

use ignore::WalkBuilder;

use super::read::{EXTENSIONS, extension};
use crate::error::AtPath;
use crate::files::with_suffix;
use crate::{Error, Result};

/// No client keeps a chat in these, and they hold files by the thousand.
const PASSED_OVER: [&str; 3] = [".git", "node_modules", "tool-results"];

/// Those under `root` in the order of their paths, or `root` itself whatever its name.
pub(super) fn under(root: &Path) -> impl Iterator<Item = Result<PathBuf>> {
    let mut walker = WalkBuilder::new(root);
    walker.standard_filters(false).sort_by_file_name(Ord::cmp);
    walker.filter_entry(|entry| !PASSED_OVER.iter().any(|name| entry.file_name() == *name));
    walker.build().filter_map(move |entry| {
        let path = match entry {
            Ok(entry) => entry.into_path(),
            Err(error) => return Some(Err(Error::unreadable(root, error))),
        };
        let may_be_history = EXTENSIONS.contains(&extension(&path).as_str());
        // Opening a pipe would wait forever.
        (path.is_file() && (may_be_history || path == root)).then_some(Ok(path))
    })
}

/// It changes when the file does, or the log that a database keeps beside it.
pub(super) fn state(path: &Path) -> Result<String> {
    let of = |path: &Path| path.metadata().and_then(|it| Ok((it.len(), it.modified()?)));
    Ok(format!("{:?} {:?}", of(path).at(path)?, of(&with_suffix(path, "-wal")).ok()))
}
