//! Finds the files of a folder that are worth reading, in the order of their paths.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Sender};

use ignore::{DirEntry, WalkBuilder};

use super::format::Format;
use super::guard::{self, Bounds};
use super::problem::Problem;
use super::{FileNote, Ingest, IngestReport};
use crate::{Error, Progress, Result};

/// `root` is a real path. No link is followed, so all that is found is one too.
pub(super) fn files(
    root: &Path,
    ingest: &Ingest,
    bounds: &Bounds,
    report: &mut IngestReport,
    progress: &dyn Progress,
) -> Result<Vec<PathBuf>> {
    if ingest.max_files == Some(0) {
        return Err(Error::invalid("max_files", "give at least 1"));
    }
    if let Some(folder) = root.ancestors().find(|folder| has_endless_rules(folder)) {
        return Err(Error::unreadable(&folder.join(".gitignore"), Problem::NotRegular));
    }
    let mut files = Vec::new();
    let (on_endless_rules, endless_rules) = mpsc::channel();
    for entry in walker(root, ingest.recursive, bounds.clone(), on_endless_rules).build() {
        progress.step("Finding files", files.len(), None)?;
        let path = match entry {
            Ok(entry) if entry.file_type().is_some_and(|it| it.is_dir()) => continue,
            Ok(entry) => entry.into_path(),
            Err(error) => {
                report.failed.extend(failure(root, error));
                continue;
            }
        };
        if path.is_symlink() {
            // What it leads to within the folder is found under its own name.
            if !path.canonicalize().is_ok_and(|target| target.starts_with(root)) {
                report
                    .skipped
                    .push(FileNote::new(&path, "it is a link that leads out of the folder"));
            }
        } else if guard::is_key_file(&path) {
            report.skipped.push(FileNote::new(&path, Problem::Key));
        } else if !is_wanted(&path, &ingest.extensions) {
            let unreadable = Format::check(&path).err().filter(|_| ingest.extensions.is_empty());
            report.skipped.extend(unreadable.map(|problem| FileNote::new(&path, problem)));
            report.other_files += 1;
        } else if Some(files.len()) == ingest.max_files {
            report.files_over_limit += 1;
        } else {
            files.push(path);
        }
    }
    report.failed.extend(endless_rules.try_iter());
    Ok(files)
}

fn walker(
    root: &Path,
    is_recursive: bool,
    bounds: Bounds,
    on_endless_rules: Sender<FileNote>,
) -> WalkBuilder {
    // As in git, rules above a checkout do not reach into it. Outside one, only the folder's count.
    let is_in_checkout = root.ancestors().any(|folder| folder.join(".git").exists());
    let is_open = move |entry: &DirEntry| {
        let path = entry.path();
        // Word keeps a lock file named so beside each open document.
        let is_lock = entry.file_name().as_encoded_bytes().starts_with(b"~$");
        if guard::is_hidden(path) || is_lock || bounds.is_private(path) {
            return false;
        }
        let is_endless = has_endless_rules(path);
        if is_endless {
            let note = "it is not a regular file, so its folder was left out";
            let _ = on_endless_rules.send(FileNote::new(&path.join(".gitignore"), note));
        }
        !is_endless
    };
    let mut walker = WalkBuilder::new(root);
    walker
        .standard_filters(false)
        .git_ignore(true)
        .git_exclude(true)
        .parents(is_in_checkout)
        .require_git(is_in_checkout)
        .max_depth((!is_recursive).then_some(1))
        .sort_by_file_name(Ord::cmp)
        .filter_entry(is_open);
    walker
}

/// The walker would wait forever on a `.gitignore` that is a pipe or a device.
fn has_endless_rules(folder: &Path) -> bool {
    folder.join(".gitignore").metadata().is_ok_and(|rules| !rules.is_file() && !rules.is_dir())
}

pub(super) fn is_wanted(path: &Path, extensions: &[String]) -> bool {
    if extensions.is_empty() {
        return Format::of(path).is_some();
    }
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let ending = |wanted: &String| format!(".{}", wanted.trim().trim_start_matches(['*', '.']));
    extensions.iter().any(|wanted| name.ends_with(&ending(wanted).to_lowercase()))
}

/// A folder that cannot be listed is a failure. A bad line in a `.gitignore` is none, as in git.
fn failure(path: &Path, error: ignore::Error) -> Option<FileNote> {
    match error {
        ignore::Error::WithPath { path, err } => failure(&path, *err),
        ignore::Error::WithDepth { err, .. } => failure(path, *err),
        error => error.io_error().map(|reason| FileNote::new(path, reason)),
    }
}
