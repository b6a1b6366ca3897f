//! The key that clients must show.

use std::io::{ErrorKind, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use subtle::ConstantTimeEq;
use tempfile::NamedTempFile;

const KEY_FILE: &str = "api-key";

/// It has no `Debug` and no `Display`, so it cannot reach a log by accident.
pub(crate) struct ApiKey(String);

impl ApiKey {
    pub(crate) fn new(text: &str) -> Result<Self> {
        let key = text.trim();
        ensure!(
            !key.is_empty() && key.bytes().all(|byte| matches!(byte, b' '..=b'~')),
            "the API key must be one line of ASCII, since it travels in a header"
        );
        Ok(Self(key.into()))
    }

    /// The key in a replica's folder, made if there is none. Hooks and bookmarks rely on it.
    pub(crate) fn kept_in(folder: &Path) -> Result<Self> {
        let path = folder.join(KEY_FILE);
        let read = || {
            if !path.exists() {
                create(folder, &path)?;
            }
            Self::new(&crate::settings::decode(&std::fs::read(&path)?)?)
        };
        read().with_context(|| format!("{} (remove it to get a new key)", path.display()))
    }

    pub(crate) fn reveal(&self) -> &str {
        &self.0
    }

    pub(super) fn matches(&self, given: &[u8]) -> bool {
        self.0.as_bytes().ct_eq(given).into()
    }
}

/// The file is private and lands whole. Of two servers that start at once, the first one's holds.
fn create(folder: &Path, path: &Path) -> std::io::Result<()> {
    let mut file = NamedTempFile::new_in(folder)?;
    writeln!(file, "{}", hex::encode(rand::random::<[u8; 24]>()))?;
    file.as_file().sync_all()?;
    match file.persist_noclobber(path) {
        Err(failure) if failure.error.kind() != ErrorKind::AlreadyExists => Err(failure.error),
        _ => Ok(()),
    }
}
