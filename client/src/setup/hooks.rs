//! Our commands among Claude Code's hooks.

use anyhow::{Context, Result};
use jsonc_parser::cst::{CstArray, CstObject};
use serde_json::{Value, json};

use super::Installation;
use super::document::{Document, Json, json_input};

const TIMEOUT_SECONDS: u32 = 10;

/// Which hooks there should be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Hooks {
    /// Those that there are, brought up to date.
    AsTheyAre,
    None,
    Brief,
    BriefAndNotes,
}

pub(super) fn with_hooks(text: &str, ours: &Installation, hooks: Hooks) -> Result<String> {
    let mut document = Json::parse(text)?;
    let all = document.value()?;
    for (event, action, is_chosen) in [
        ("SessionStart", "start", matches!(hooks, Hooks::Brief | Hooks::BriefAndNotes)),
        ("SessionEnd", "end --notes", hooks == Hooks::BriefAndNotes),
    ] {
        let found = commands(&all["hooks"][event]).find(|command| is_ours(command));
        let is_wanted = is_chosen || (hooks == Hooks::AsTheyAre && found.is_some());
        let wanted = is_wanted.then(|| command(ours, action, found));
        if wanted.as_deref() == found {
            continue;
        }
        let groups = document.object(&["hooks"])?.array_value_or_create(event);
        let groups = groups.with_context(|| format!("its {event:?} is no list"))?;
        remove_ours(&groups);
        if let Some(command) = wanted {
            let hook = json!({"type": "command", "command": command, "timeout": TIMEOUT_SECONDS});
            groups.append(json_input(&json!({"hooks": [hook]})));
        } else if groups.elements().is_empty() {
            document.remove(&["hooks"], event)?;
        }
    }
    Ok(document.to_string())
}

fn commands(groups: &Value) -> impl Iterator<Item = &str> {
    let groups = groups.as_array().into_iter().flatten();
    let hooks = groups.flat_map(|group| group["hooks"].as_array().into_iter().flatten());
    hooks.filter_map(|hook| hook["command"].as_str())
}

fn remove_ours(groups: &CstArray) {
    let objects = |list: &CstArray| list.elements().into_iter().filter_map(|it| it.as_object());
    let runs_ours = |hook: &CstObject| {
        hook.to_serde_value().is_some_and(|it| it["command"].as_str().is_some_and(is_ours))
    };
    for group in objects(groups) {
        let Some(hooks) = group.array_value("hooks") else { continue };
        let ours: Vec<CstObject> = objects(&hooks).filter(runs_ours).collect();
        if !ours.is_empty() && ours.len() == hooks.elements().len() {
            group.remove();
        } else {
            ours.into_iter().for_each(CstObject::remove);
        }
    }
}

fn is_ours(command: &str) -> bool {
    command.match_indices(" hook").any(|(at, _)| {
        let program = command[..at].trim_end_matches(['"', '\'']).trim_end_matches(".exe");
        let is_whole_word = matches!(command.as_bytes().get(at + " hook".len()), None | Some(b' '));
        is_whole_word && program.rsplit(['/', '\\', '"', '\'']).next() == Some("waybook")
    })
}

/// As with the entry, the book that an earlier setup chose stays unless another is named.
fn command(ours: &Installation, action: &str, earlier: Option<&str>) -> String {
    let earlier_book = earlier.and_then(|it| it.rsplit_once(" --book ")?.1.split(' ').next());
    let home = ours.variables.get("WAYBOOK_HOME").map(|it| format!(" --home {}", quoted(it)));
    let book = ours.book.as_deref().or(earlier_book).map(|book| format!(" --book {book}"));
    let [home, book] = [home, book].map(Option::unwrap_or_default);
    format!("{} hook {action}{home}{book}", quoted(&ours.program))
}

/// For a POSIX shell. A backslash that needs no escape gets none, so Windows paths stay as they are.
pub(crate) fn quoted(text: &str) -> String {
    let is_special = |c: char| "\"$`".contains(c);
    let mut quoted = String::from('"');
    let mut characters = text.chars().peekable();
    while let Some(c) = characters.next() {
        let escapes_next = characters.peek().is_none_or(|&next| next == '\\' || is_special(next));
        if is_special(c) || (c == '\\' && escapes_next) {
            quoted.push('\\');
        }
        quoted.push(c);
    }
    quoted + "\""
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shell_reads_a_quoted_path_back_unchanged() {
        let windows = r"C:\Users\Zoë van Dijk\waybook.exe";
        assert_eq!(quoted(windows), format!("\"{windows}\""));
        assert!(is_ours(&format!("{} hook start", quoted(windows))));
        for path in [windows, r"\\server\$share\", "/a \"b\" `c` $HOME 'd'"] {
            let script = format!("printf %s {}", quoted(path));
            let output = std::process::Command::new("sh").args(["-c", &script]).output().unwrap();
            assert_eq!(String::from_utf8_lossy(&output.stdout), path);
        }
    }
}
