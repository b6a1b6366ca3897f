//! A settings file, written back in the form in which it was found.

use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};
use tempfile::NamedTempFile;

pub(super) struct SettingsFile {
    path: PathBuf,
    /// `None` if there is no such file yet.
    bytes: Option<Vec<u8>>,
    pub(super) text: String,
}

impl SettingsFile {
    pub(super) fn read(path: &Path) -> Result<Self> {
        let bytes = match std::fs::read(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            bytes => Some(bytes?),
        };
        let text = crate::settings::decode(bytes.as_deref().unwrap_or_default())?;
        Ok(Self { path: path.into(), bytes, text })
    }

    /// Replaces the file all at once, and returns the backup of what it held.
    pub(super) fn write(&self, text: &str) -> Result<Option<PathBuf>> {
        self.replace(text, true)
    }

    pub(super) fn replace(&self, text: &str, keeps_backup: bool) -> Result<Option<PathBuf>> {
        // A link into someone's dotfiles stays a link.
        let linked = self.path.read_link().map(|target| self.path.with_file_name(target));
        let target = self.path.canonicalize().or(linked).unwrap_or_else(|_| self.path.clone());
        let folder = target.parent().context("it is in no folder")?;
        std::fs::create_dir_all(folder)?;
        let permissions = target.metadata().ok().map(|it| it.permissions());
        ensure!(!permissions.as_ref().is_some_and(|it| it.readonly()), "it is read-only");

        let fill = |folder: &Path, bytes: &[u8]| {
            let mut file = NamedTempFile::new_in(folder)?;
            file.write_all(bytes)?;
            permissions.iter().try_for_each(|it| file.as_file().set_permissions(it.clone()))?;
            File::sync_all(file.as_file()).map(|()| file)
        };
        let replacement = fill(folder, &self.encode(text))?;
        let backup = self.bytes.as_ref().filter(|_| keeps_backup).map(|bytes| {
            let backup = self.unused_backup_name();
            fill(backup.parent().unwrap_or(folder), bytes)?.persist_noclobber(&backup)?;
            anyhow::Ok(backup)
        });
        let backup = backup.transpose()?;
        ensure!(Self::read(&self.path)?.bytes == self.bytes, "its client has just changed it");
        replacement.persist(&target)?;
        Ok(backup)
    }

    fn unused_backup_name(&self) -> PathBuf {
        let now = jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S").to_string();
        let suffixes = (1..).map(|n| if n == 1 { now.clone() } else { format!("{now}-{n}") });
        let mut names = suffixes.map(|it| self.path.with_added_extension(format!("{it}.bak")));
        names.find(|name| !name.exists()).unwrap_or_default()
    }

    fn encode(&self, text: &str) -> Vec<u8> {
        let ends_all_lines_with_crlf = self.text.contains("\r\n")
            && self.text.matches('\n').count() == self.text.matches("\r\n").count();
        let text = match ends_all_lines_with_crlf {
            true => text.replace("\r\n", "\n").replace('\n', "\r\n"),
            false => text.into(),
        };
        let Some((encoding, _)) = self.bytes.as_deref().and_then(Encoding::for_bom) else {
            return text.into();
        };
        let marked = format!("\u{feff}{text}");
        match encoding {
            it if it == UTF_16LE => marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            it if it == UTF_16BE => marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            _ => marked.into(),
        }
    }
}
