//! A copy of a network that ONNX Runtime has optimised, with its weights packed for this processor.
//!
//! It loads in a third of the time, and its weights are mapped, so all processes share them.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use ort::session::builder::SessionBuilder;

use super::Failure;
use crate::files::FileLock;
use crate::model::Key;

const PREFIX: &str = "prepared-";
const NETWORK: &str = "network.onnx";
const WEIGHTS: &str = "weights.bin";

/// The copy of `original` in `folder`, which is made if it is missing.
pub(super) fn copy_of(
    original: &Path,
    folder: &Path,
    builder: SessionBuilder,
) -> Result<PathBuf, Failure> {
    let made_from = format!("{:?} {} {}", stamp_of(original), ort::info(), std::env::consts::ARCH);
    let copy = folder.join(format!("{PREFIX}{:.16}", Key::of_content(&made_from).as_str()));
    if !copy.exists() {
        let _alone = FileLock::try_acquire(&folder.join("prepare.lock"))?
            .ok_or("another process is at it")?;
        let partial = folder.join(format!("{PREFIX}partial"));
        let outcome = if copy.exists() { Ok(()) } else { make(original, &partial, &copy, builder) };
        let _left_only_by_a_failure = std::fs::remove_dir_all(partial);
        outcome?;
    }
    Ok(copy.join(NETWORK))
}

fn make(
    original: &Path,
    partial: &Path,
    copy: &Path,
    builder: SessionBuilder,
) -> Result<(), Failure> {
    std::fs::create_dir_all(partial)?;
    save(original, partial, builder).map_err(|error| error.to_string())?;
    for name in [NETWORK, WEIGHTS] {
        File::options().write(true).open(partial.join(name))?.sync_all()?;
    }
    Ok(std::fs::rename(partial, copy)?)
}

fn save(original: &Path, target: &Path, builder: SessionBuilder) -> ort::Result<()> {
    builder
        .with_optimized_model_path(target.join(NETWORK))?
        .with_config_entry("session.optimized_model_external_initializers_file_name", WEIGHTS)?
        .with_config_entry("session.save_external_prepacked_constant_initializers", "1")?
        .commit_from_file(original)
        .map(drop)
}

/// The next load makes one anew.
pub(crate) fn discard_copies(folder: &Path) {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let copies = entries.filter(|it| it.file_name().to_string_lossy().starts_with(PREFIX));
    copies.for_each(|copy| drop(std::fs::remove_dir_all(copy.path())));
}

/// Tells a file from one that has taken its place.
pub(super) fn stamp_of(path: &Path) -> Option<(u64, SystemTime)> {
    let file = path.metadata().ok()?;
    Some((file.len(), file.modified().ok()?))
}
