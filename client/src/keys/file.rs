//! `keys.json`: the hashes of a book's keys and grants, and the OAuth clients that have registered.

use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use tempfile::NamedTempFile;

use super::Ring;

const FORMAT: u64 = 1;

/// It is read for each request, so that a revocation holds at once.
#[derive(Clone)]
pub(crate) struct KeyFile(PathBuf);

impl KeyFile {
    pub(crate) fn in_folder(folder: &Path) -> Self {
        Self(folder.join("keys.json"))
    }

    pub(crate) fn read(&self) -> Result<Ring> {
        self.parse().with_context(|| self.0.display().to_string())
    }

    /// Processes take turns, and the file lands whole.
    pub(crate) fn change<T>(&self, edit: impl FnOnce(&mut Ring) -> T) -> Result<T> {
        let in_file = || self.0.display().to_string();
        let turn = File::create(self.0.with_extension("lock")).with_context(in_file)?;
        turn.lock().with_context(in_file)?;
        let before = self.read()?;
        let mut ring = before.clone();
        ring.drop_expired();
        let outcome = edit(&mut ring);
        if ring != before {
            self.save(&ring).with_context(in_file)?;
        }
        Ok(outcome)
    }

    fn parse(&self) -> Result<Ring> {
        let text = match std::fs::read(&self.0) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Ring::default()),
            bytes => crate::settings::decode(&bytes?)?,
        };
        let json: Value = serde_json::from_str(&text)?;
        let found = json["version"].as_u64().context("it has no version")?;
        ensure!(found <= FORMAT, "it has format {found}, which is newer than this release");
        Ok(serde_json::from_value(json)?)
    }

    fn save(&self, ring: &Ring) -> Result<()> {
        let mut json = serde_json::to_value(ring)?;
        json["version"] = FORMAT.into();
        let mut file = NamedTempFile::new_in(self.0.parent().unwrap_or(&self.0))?;
        file.write_all(format!("{json:#}\n").as_bytes())?;
        file.as_file().sync_all()?;
        Ok(file.persist(&self.0).map(drop)?)
    }
}
