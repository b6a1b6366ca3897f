//! Where clients keep their chats. Nothing here opens a file.

use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::variables::path_variable;

#[derive(Serialize)]
pub(crate) struct History {
    pub(crate) client: &'static str,
    pub(crate) path: String,
}

/// Those that are on this machine, for people to see.
pub(crate) fn found() -> Vec<History> {
    let shown = |(client, path): (_, PathBuf)| History { client, path: path.display().to_string() };
    all().into_iter().map(shown).collect()
}

pub(crate) fn paths() -> Vec<PathBuf> {
    all().into_iter().map(|(_, path)| path).collect()
}

pub(crate) fn claude_folder(home: &Path) -> PathBuf {
    path_variable("CLAUDE_CONFIG_DIR").unwrap_or_else(|| home.join(".claude"))
}

pub(crate) fn codex_folder(home: &Path) -> PathBuf {
    path_variable("CODEX_HOME").unwrap_or_else(|| home.join(".codex"))
}

pub(crate) fn gemini_folder(home: &Path) -> PathBuf {
    path_variable("GEMINI_CLI_HOME").unwrap_or_else(|| home.into()).join(".gemini")
}

fn all() -> Vec<(&'static str, PathBuf)> {
    let Some((home, apps)) = dirs::home_dir().zip(dirs::config_dir()) else { return Vec::new() };
    let data = path_variable("XDG_DATA_HOME").unwrap_or_else(|| home.join(".local/share"));
    let places = [
        ("claude-code", claude_folder(&home), "projects"),
        ("codex", codex_folder(&home), "sessions archived_sessions"),
        ("gemini", gemini_folder(&home), "tmp/*/chats"),
        ("opencode", data.join("opencode"), "opencode*.db storage/session"),
        ("cursor", apps.join("Cursor"), "User/globalStorage/state.vscdb"),
        ("cursor", home.join(".cursor"), "projects/*/agent-transcripts"),
        ("copilot", apps.join("Code"), VS_CODE),
        ("copilot", apps.join("Code - Insiders"), VS_CODE),
        ("copilot", home.join(".copilot"), "session-state"),
    ];
    let mut found = Vec::new();
    for (client, root, patterns) in places {
        let paths = patterns.split(' ').flat_map(|pattern| matching(&root, pattern));
        found.extend(paths.map(|path| (client, path)));
    }
    found
}

const VS_CODE: &str =
    "User/workspaceStorage/*/chatSessions User/globalStorage/emptyWindowChatSessions";

/// Each step of the pattern may have one `*`.
fn matching(root: &Path, pattern: &str) -> Vec<PathBuf> {
    let step = |folders: Vec<PathBuf>, step: &str| {
        let Some((start, end)) = step.split_once('*') else {
            return folders.iter().map(|it| it.join(step)).filter(|it| it.exists()).collect();
        };
        let entries = folders.iter().flat_map(std::fs::read_dir).flatten().flatten();
        let fits = |name: &str| name.starts_with(start) && name.ends_with(end);
        entries.filter(|it| fits(&it.file_name().to_string_lossy())).map(|it| it.path()).collect()
    };
    let mut paths = pattern.split('/').fold(vec![root.into()], step);
    paths.sort();
    paths
}
