//! Our commands among Claude Code's hooks.

use std::path::PathBuf;

use anyhow::{Context, Result};
use jsonc_parser::cst::{CstArray, CstObject};
use serde_json::{Value, json};

use super::Installation;
use super::document::{Document, Json, json_input};
use super::entry::{is_waybook, set_flag};

const START: &str = "SessionStart";
const END: &str = "SessionEnd";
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

/// A hook that is there is changed in place, so that whatever the user added to it stays.
pub(super) fn with_hooks(text: &str, ours: &Installation, hooks: Hooks) -> Result<String> {
    let mut document = Json::parse(text)?;
    let all = document.value()?;
    for (event, action, is_chosen) in [
        (START, "start", matches!(hooks, Hooks::Brief | Hooks::BriefAndNotes)),
        (END, "end", hooks == Hooks::BriefAndNotes),
    ] {
        if !is_chosen && our_commands(&all, event).next().is_none() {
            continue;
        }
        let groups = document.object(&["hooks"])?.array_value_or_create(event);
        let groups = groups.with_context(|| format!("its {event:?} is no list"))?;
        if is_chosen && our_hooks(&groups).is_empty() {
            let command = format!("waybook hook {action}");
            let hook = json!({"type": "command", "command": command, "timeout": TIMEOUT_SECONDS});
            groups.append(json_input(&json!({"hooks": [hook]})));
        }
        for (group, hook, command) in our_hooks(&groups) {
            if is_chosen || hooks == Hooks::AsTheyAre {
                let updated = updated(&command, ours, is_chosen && action == "end");
                let property = hook.get("command").filter(|_| updated != command);
                property.into_iter().for_each(|it| it.set_value(updated.as_str().into()));
            } else if group.array_value("hooks").is_some_and(|it| it.elements().len() == 1) {
                group.remove();
            } else {
                hook.remove();
            }
        }
        if groups.elements().is_empty() {
            document.remove(&["hooks"], event)?;
        }
    }
    Ok(document.to_string())
}

/// Each with its group and its command.
fn our_hooks(groups: &CstArray) -> Vec<(CstObject, CstObject, String)> {
    let objects = |list: &CstArray| list.elements().into_iter().filter_map(|it| it.as_object());
    let mut found = Vec::new();
    for group in objects(groups) {
        for hook in group.array_value("hooks").iter().flat_map(objects) {
            let command = hook.to_serde_value().and_then(|it| our_command(&it).map(Into::into));
            found.extend(command.map(|command| (group.clone(), hook, command)));
        }
    }
    found
}

/// The programs that our hooks name. A path that needed escapes is passed over.
pub(super) fn programs(text: &str) -> Result<Vec<PathBuf>> {
    let all = Json::parse(text)?.value()?;
    let program = |command| {
        let words = words(command);
        let word = &words[program_among(&words)?];
        let path = word.trim_matches('"');
        (quoted(path) == *word).then(|| path.into())
    };
    let commands = [START, END].iter().flat_map(|event| our_commands(&all, event));
    Ok(commands.filter_map(program).collect())
}

fn our_commands<'a>(settings: &'a Value, event: &str) -> impl Iterator<Item = &'a str> {
    let groups = settings["hooks"][event].as_array().into_iter().flatten();
    let hooks = groups.flat_map(|group| group["hooks"].as_array().into_iter().flatten());
    hooks.filter_map(our_command)
}

fn our_command(hook: &Value) -> Option<&str> {
    hook["command"].as_str().filter(|command| program_among(&words(command)).is_some())
}

fn program_among(words: &[String]) -> Option<usize> {
    words
        .windows(2)
        .position(|pair| pair[1] == "hook" && is_waybook(pair[0].trim_matches(['"', '\''])))
}

/// A shell command's words, with their quotes.
fn words(command: &str) -> Vec<String> {
    let (mut open_quote, mut is_escaped) = (None, false);
    let ends_word = |c: char| {
        match (std::mem::take(&mut is_escaped), c, open_quote) {
            (false, ' ', None) => return true,
            (false, '\\', None | Some('"')) => is_escaped = true,
            (false, '"' | '\'', None) => open_quote = Some(c),
            (false, _, Some(quote)) if quote == c => open_quote = None,
            _ => {}
        }
        false
    };
    command.split(ends_word).filter(|word| !word.is_empty()).map(Into::into).collect()
}

fn updated(command: &str, ours: &Installation, takes_notes: bool) -> String {
    let mut words = words(command);
    if let Some(program) = program_among(&words) {
        words[program] = quoted(&ours.program);
    }
    if takes_notes && !words.iter().any(|word| word == "--notes") {
        words.push("--notes".into());
    }
    set_flag(&mut words, "--home", ours.variables.get("WAYBOOK_HOME").map(|it| quoted(it)));
    set_flag(&mut words, "--book", ours.book.clone());
    words.join(" ")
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
        assert_eq!(program_among(&words(&format!("A=1 {} hook", quoted(windows)))), Some(1));
        for path in [windows, r"\\server\$share\", "/a \"b\" `c` $HOME 'd'"] {
            let script = format!("printf %s {}", quoted(path));
            let output = std::process::Command::new("sh").args(["-c", &script]).output().unwrap();
            assert_eq!(String::from_utf8_lossy(&output.stdout), path);
        }
    }
}
