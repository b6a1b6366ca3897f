//! Enters Waybook in the settings of MCP clients, and takes it out again.

mod clients;
mod document;
mod entry;
mod file;
mod hooks;
mod shell;

use std::collections::BTreeMap;
use std::env::consts::EXE_EXTENSION;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
pub(crate) use clients::{Client, Folders};
pub(crate) use entry::Launch;
use entry::Servers;
use file::SettingsFile;
pub(crate) use hooks::{Hooks, Installed};
use serde::Serialize;
use serde_json::Value;
pub(crate) use shell::quoted;

use crate::hook::Event;
use crate::settings::{CONFIG_FILE, Settings};
use crate::variables::{path_variable, variable};

/// Downloads and sync need these, and some clients withhold them from a server.
const NETWORK_VARIABLES: &str = "ALL_PROXY HF_ENDPOINT HF_TOKEN HTTPS_PROXY HTTP_PROXY NO_PROXY \
    PIP_CERT PIP_INDEX_URL SSL_CERT_DIR SSL_CERT_FILE all_proxy http_proxy https_proxy no_proxy";

/// What a client must know to reach the same replica as this command.
#[derive(Clone)]
pub(crate) struct Installation {
    program: String,
    book: Option<String>,
    variables: BTreeMap<&'static str, String>,
    /// Those that are set. Only their names go into settings, since they may hold passwords.
    network_variables: Vec<&'static str>,
}

impl Installation {
    pub(crate) fn current(settings: &Settings) -> Result<Self> {
        let text = |path: PathBuf| {
            let text = path.to_str().map(str::to_owned);
            text.with_context(|| format!("{} is not UTF-8, as settings must be", path.display()))
        };
        let variables = settings.locating_variables()?.into_iter();
        Ok(Self {
            program: text(lasting_path()?)?,
            network_variables: NETWORK_VARIABLES
                .split(' ')
                .filter(|it| variable(it).is_some())
                .collect(),
            book: settings.hints.book.clone(),
            variables: variables.map(|(name, it)| Ok((name, text(it)?))).collect::<Result<_>>()?,
        })
    }
}

/// A link to the program, on the PATH or as it was started, outlives the upgrade that removes its target.
fn lasting_path() -> Result<PathBuf> {
    let real = std::env::current_exe()?;
    let path = std::env::var_os("PATH").unwrap_or_default();
    let on_path =
        std::env::split_paths(&path).map(|it| it.join("waybook").with_extension(EXE_EXTENSION));
    let as_started = std::env::args_os().next().and_then(|it| std::path::absolute(it).ok());
    let is_ours =
        |it: &PathBuf| it.is_absolute() && it.canonicalize().ok() == real.canonicalize().ok();
    Ok(on_path.chain(as_started).find(is_ours).unwrap_or(real))
}

pub(crate) struct Setup {
    pub(crate) folders: Folders,
    pub(crate) installation: Installation,
    pub(crate) hooks: Hooks,
    pub(crate) entry: Entry,
    pub(crate) is_dry_run: bool,
}

/// What is to become of the server's entry.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Entry {
    Written,
    Removed,
    Kept,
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
            match self.entry == Entry::Removed {
                true => Ok(servers.without_entry()?.unwrap_or_else(|| text.into())),
                false => servers.with_entry(&self.installation),
            }
        };
        let mut changes: Vec<_> = files
            .iter()
            .filter(|_| self.entry != Entry::Kept)
            .map(|file| self.edit(client, file, edit_servers))
            .collect();
        if let Some(file) = self.folders.hooks_file(client).filter(|_| !files.is_empty()) {
            // Hooks must reach the book that an earlier setup tied the client to.
            let tied = files.iter().find_map(|file| launch_in(client, file).ok()??.book());
            let ours = Installation {
                book: self.installation.book.clone().or(tied),
                ..self.installation.clone()
            };
            let edit_hooks = |text: &str| self.hooks.apply(client, text, &ours);
            let change = Change { part: "hooks", ..self.edit(client, &file, edit_hooks) };
            let matters = match self.entry {
                // A file that has the entry too was named already.
                Entry::Removed => change.error.is_some() && !files.contains(&file),
                _ => self.hooks != Hooks::default(),
            };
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

pub(crate) fn hooks_in(client: Client, file: &Path) -> Result<Vec<Installed>> {
    hooks::installed(client, &SettingsFile::read(file)?.text)
}

/// Codex skips a hook until the user has trusted it, which it notes by the hook's file and event.
pub(crate) fn codex_trusts(settings: &Path, hooks: &Path, event: Event) -> bool {
    let config =
        SettingsFile::read(settings).and_then(|file| Ok(toml::from_str::<Value>(&file.text)?));
    let event = match event {
        Event::Start => "session_start",
        Event::Prompt => "user_prompt_submit",
        Event::End => "session_end",
    };
    let is_of_hook = |key: &String| key.starts_with(&format!("{}:{event}:", hooks.display()));
    config.is_ok_and(|it| {
        it["hooks"]["state"].as_object().is_some_and(|it| it.keys().any(is_of_hook))
    })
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
    let claude_mem =
        path_variable("CLAUDE_MEM_DATA_DIR").unwrap_or_else(|| home.join(".claude-mem"));
    (memory_service.map(|file| ("mcp-memory-service", file)))
        .chain([("MemoryGraph", home.join(".memorygraph").join("memory.db"))])
        .chain([("claude-mem", claude_mem.join("claude-mem.db"))])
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
