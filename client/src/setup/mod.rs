//! Enters Waybook in the settings of MCP clients, and takes it out again.

mod clients;
mod document;
mod entry;
mod file;
mod hooks;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
pub(crate) use clients::{Client, Folders};
pub(crate) use entry::Launch;
use entry::Servers;
use file::SettingsFile;
pub(crate) use hooks::{Hooks, quoted};
use serde::Serialize;

use crate::settings::{CONFIG_FILE, Settings};

/// What a client must know to reach the same replica as this command.
pub(crate) struct Installation {
    program: String,
    book: Option<String>,
    variables: BTreeMap<&'static str, String>,
}

impl Installation {
    pub(crate) fn current(settings: &Settings) -> Result<Self> {
        let text = |path: PathBuf| {
            let text = path.to_str().map(str::to_owned);
            text.with_context(|| format!("{} is not UTF-8, as settings must be", path.display()))
        };
        let variables = settings.locating_variables()?.into_iter();
        Ok(Self {
            program: text(std::env::current_exe()?)?,
            book: settings.hints.book.clone(),
            variables: variables.map(|(name, it)| Ok((name, text(it)?))).collect::<Result<_>>()?,
        })
    }
}

pub(crate) struct Setup {
    pub(crate) folders: Folders,
    pub(crate) installation: Installation,
    pub(crate) hooks: Hooks,
    pub(crate) removes: bool,
    pub(crate) is_dry_run: bool,
}

/// What became of one settings file.
#[derive(Serialize)]
pub(crate) struct Change {
    pub(crate) client: Client,
    /// `server` or `hooks`.
    pub(crate) part: &'static str,
    pub(crate) file: String,
    pub(crate) changed: bool,
    pub(crate) backup: Option<String>,
    /// Why the file was left untouched.
    pub(crate) error: Option<String>,
}

impl Setup {
    /// A client that is not installed is set up only if it `was_named`.
    pub(crate) fn apply(&self, client: Client, was_named: bool) -> Vec<Change> {
        let mut files = self.folders.installed(client);
        if files.is_empty() && was_named {
            files.push(self.folders.usual(client));
        }
        let edit_servers = |text: &str| {
            let servers = Servers::parse(client, text)?;
            match self.removes {
                true => Ok(servers.without_entry()?.unwrap_or_else(|| text.into())),
                false => servers.with_entry(&self.installation),
            }
        };
        let mut changes: Vec<_> =
            files.iter().map(|file| self.edit(client, file, edit_servers)).collect();
        if client == Client::ClaudeCode && !files.is_empty() {
            let hooks = if self.removes { Hooks::None } else { self.hooks };
            let edit_hooks = |text: &str| hooks::with_hooks(text, &self.installation, hooks);
            let change = Change {
                part: "hooks",
                ..self.edit(client, &self.folders.hooks_file(), edit_hooks)
            };
            let matters =
                self.hooks != Hooks::AsTheyAre || (self.removes && change.error.is_some());
            changes.extend((change.changed || matters).then_some(change));
        }
        changes
    }

    fn edit(&self, client: Client, path: &Path, edit: impl Fn(&str) -> Result<String>) -> Change {
        let outcome = SettingsFile::read(path).and_then(|file| {
            let text = edit(&file.text)?;
            // A TOML parser forgets the kind of line ending.
            let differs = !text.lines().eq(file.text.lines());
            Ok((differs, if differs && !self.is_dry_run { file.write(&text)? } else { None }))
        });
        let error = outcome.as_ref().err().map(|error| format!("{error:#}"));
        let (changed, backup) = outcome.unwrap_or_default();
        let backup = backup.map(|path| path.display().to_string());
        Change { client, part: "server", file: path.display().to_string(), changed, backup, error }
    }
}

/// How a client's settings start Waybook, if they do.
pub(crate) fn launch_in(client: Client, file: &Path) -> Result<Option<Launch>> {
    Ok(Servers::parse(client, &SettingsFile::read(file)?.text)?.launch())
}

/// The programs that Claude Code's hooks start as Waybook.
pub(crate) fn hook_programs(folders: &Folders) -> Vec<PathBuf> {
    let file = SettingsFile::read(&folders.hooks_file());
    file.and_then(|file| hooks::programs(&file.text)).unwrap_or_default()
}

/// Another memory server's database.
#[derive(Serialize)]
pub(crate) struct Peer {
    pub(crate) name: &'static str,
    pub(crate) file: String,
}

/// Those that are in their default places.
pub(crate) fn peers(folders: &Folders) -> Vec<Peer> {
    let Folders { home, local_app_data, .. } = folders;
    let data = [home.join(".local/share"), home.join("Library/Application Support")];
    let memory_service = data.iter().chain([local_app_data]);
    let memory_service = memory_service.map(|it| it.join("mcp-memory").join("sqlite_vec.db"));
    (memory_service.map(|file| ("mcp-memory-service", file)))
        .chain([("MemoryGraph", home.join(".memorygraph").join("memory.db"))])
        .filter(|(_, file)| file.is_file())
        .map(|(name, file)| Peer { name, file: file.display().to_string() })
        .collect()
}

/// Sets a key in Waybook's own `config.toml`, and leaves the rest as the user wrote it.
pub(crate) fn configure(settings: &Settings, key: &str, value: &str) -> Result<()> {
    let path = settings.home.join(CONFIG_FILE);
    let write = || {
        let file = SettingsFile::read(&path)?;
        let mut config: toml_edit::DocumentMut = file.text.parse()?;
        config[key] = toml_edit::value(value);
        file.replace(&config.to_string(), false).map(drop)
    };
    write().with_context(|| format!("cannot change {}", path.display()))
}
