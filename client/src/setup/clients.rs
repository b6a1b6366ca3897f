//! The MCP clients that we know, and where each keeps its settings.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::ValueEnum;
use serde::Serialize;

use crate::histories::{claude_folder, codex_folder, gemini_folder};
use crate::variables::path_variable;

#[derive(Clone, Copy, PartialEq, Eq, Serialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Client {
    ClaudeCode,
    ClaudeDesktop,
    Cursor,
    Vscode,
    Codex,
    Gemini,
    Windsurf,
    Zed,
    Opencode,
}

impl std::fmt::Display for Client {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.pad(self.to_possible_value().as_ref().map_or("", |value| value.get_name()))
    }
}

/// The user's folders.
pub(crate) struct Folders {
    pub(super) home: PathBuf,
    /// Where this platform keeps settings.
    settings: PathBuf,
    /// Some clients use `~/.config` on every platform.
    dot_config: PathBuf,
    pub(super) local_app_data: PathBuf,
}

/// A settings file, and a folder that shows its client to be installed even before it exists.
struct Place {
    file: PathBuf,
    sign: PathBuf,
}

impl Place {
    fn in_folder(folder: PathBuf, name: &str) -> Self {
        Self { file: folder.join(name), sign: folder }
    }
}

impl Folders {
    pub(crate) fn find() -> Result<Self> {
        let home = dirs::home_dir().context("there is no home folder; set HOME")?;
        let dot_config = path_variable("XDG_CONFIG_HOME").unwrap_or_else(|| home.join(".config"));
        Ok(Self {
            settings: dirs::config_dir().unwrap_or_else(|| dot_config.clone()),
            local_app_data: path_variable("LOCALAPPDATA")
                .unwrap_or_else(|| home.join("AppData").join("Local")),
            dot_config,
            home,
        })
    }

    /// The files of each installed copy of a client.
    pub(crate) fn installed(&self, client: Client) -> Vec<PathBuf> {
        let places = self.places(client).into_iter();
        places.filter(|it| it.sign.is_dir() || it.file.exists()).map(|it| it.file).collect()
    }

    /// Where a client will look once it is installed.
    pub(super) fn usual(&self, client: Client) -> PathBuf {
        self.places(client).swap_remove(0).file
    }

    /// `None` for a client that has no hooks.
    pub(crate) fn hooks_file(&self, client: Client) -> Option<PathBuf> {
        match client {
            Client::ClaudeCode => Some(claude_folder(&self.home).join("settings.json")),
            Client::Codex | Client::Cursor => Some(self.usual(client).with_file_name("hooks.json")),
            Client::Gemini => Some(self.usual(client)),
            _ => None,
        }
    }

    fn places(&self, client: Client) -> Vec<Place> {
        let Self { home, settings, dot_config, .. } = self;
        let only = |folder, name| vec![Place::in_folder(folder, name)];
        match client {
            Client::ClaudeCode => {
                let folder = path_variable("CLAUDE_CONFIG_DIR").unwrap_or_else(|| home.clone());
                vec![Place { file: folder.join(".claude.json"), sign: claude_folder(&self.home) }]
            }
            Client::ClaudeDesktop => {
                let name = "claude_desktop_config.json";
                let packaged = packages(&self.local_app_data, "Claude_").map(|package| Place {
                    file: package.join("LocalCache").join("Roaming").join("Claude").join(name),
                    sign: package,
                });
                only(settings.join("Claude"), name).into_iter().chain(packaged).collect()
            }
            Client::Cursor => only(home.join(".cursor"), "mcp.json"),
            Client::Vscode => {
                let sign = settings.join("Code");
                vec![Place { file: sign.join("User").join("mcp.json"), sign }]
            }
            Client::Codex => only(codex_folder(home), "config.toml"),
            Client::Gemini => only(gemini_folder(home), "settings.json"),
            Client::Windsurf => {
                let renamed = if cfg!(windows) { settings } else { dot_config }.join("devin");
                let folders = [home.join(".codeium").join("windsurf"), renamed];
                folders.map(|folder| Place::in_folder(folder, "mcp_config.json")).into()
            }
            Client::Zed if cfg!(windows) => only(settings.join("Zed"), "settings.json"),
            Client::Zed => only(dot_config.join("zed"), "settings.json"),
            Client::Opencode => {
                let folder = dot_config.join("opencode");
                let commented = folder.join("opencode.jsonc").exists();
                only(folder, if commented { "opencode.jsonc" } else { "opencode.json" })
            }
        }
    }
}

/// An app from the Microsoft Store sees a folder in its package in place of the user's.
fn packages(local_app_data: &Path, prefix: &str) -> impl Iterator<Item = PathBuf> {
    let entries = local_app_data.join("Packages").read_dir().into_iter().flatten().flatten();
    let named = entries.filter(move |it| it.file_name().to_string_lossy().starts_with(prefix));
    named.map(|entry| entry.path())
}
