//! The `backup` command.

use std::fs::{self, File};
use std::io::{Write, stdout};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::json;
use waybook_protocol::Store;

use crate::cli::Backup;
use crate::storage;

pub(crate) fn run(Backup { file, data, json }: &Backup) -> Result<()> {
    let store = storage::open_folder(data)?;
    ensure!(!file.try_exists()?, "{} exists; name a new file", file.display());
    write_whole(&store, file).with_context(|| format!("cannot write {}", file.display()))?;

    let (name, bytes) = (file.to_string_lossy(), file.metadata()?.len());
    if *json {
        writeln!(stdout(), "{}", json!({ "file": name, "bytes": bytes }))?;
    } else {
        writeln!(stdout(), "Wrote {bytes} bytes to {name}")?;
    }
    Ok(())
}

/// The copy takes its name only when complete, so that an interrupted one is never trusted.
fn write_whole(store: &Store, target: &Path) -> Result<()> {
    let partial = target.with_added_extension(format!("{:08x}.partial", rand::random::<u32>()));
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true).create_new(true).open(&partial)?;
    store.back_up(&partial).inspect_err(|_| drop(fs::remove_file(&partial)))?;
    Ok(fs::rename(&partial, target)?)
}
