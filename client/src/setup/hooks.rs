//! Our commands among a client's hooks.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::ValueEnum;
use jsonc_parser::cst::{CstArray, CstObject};
use serde_json::{Value, json};

use super::document::{Document, Json, json_input};
use super::entry::{is_waybook, set_flag};
use super::shell::{portable, quoted, words};
use super::{Client, Installation};
use crate::hook::Event;

/// For each hook, whether it should be there. Without a wish, one that is there is brought up to date.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Hooks {
    pub(crate) brief: Option<bool>,
    pub(crate) recall: Option<bool>,
    pub(crate) notes: Option<bool>,
    pub(crate) chats: Option<bool>,
}

/// One of ours in a client's settings.
pub(crate) struct Installed {
    pub(crate) event: Event,
    /// Unless its path needed escapes.
    pub(crate) program: Option<PathBuf>,
}

impl Hooks {
    /// One hook does both of these.
    fn jobs_at_end(self) -> [(&'static str, Option<bool>); 2] {
        [("--notes", self.notes), ("--chats", self.chats)]
    }

    /// `command` is that of the hook that is there.
    fn wish(self, event: Event, command: &str) -> Option<bool> {
        let has = |flag: &str| words(command).iter().any(|word| word == flag);
        let has_a_job = self.jobs_at_end().iter().any(|(flag, wish)| wish.unwrap_or(has(flag)));
        match event {
            Event::Start => self.brief,
            Event::Prompt => self.recall,
            Event::End => self.notes.or(self.chats).map(|_| has_a_job),
        }
    }

    /// A hook that is there is changed in place, so that whatever the user added to it stays.
    pub(super) fn apply(self, client: Client, text: &str, ours: &Installation) -> Result<String> {
        let mut document = Json::parse(text)?;
        let all = document.value()?;
        for &event in Event::value_variants() {
            let (name, wish) = (name_in(client, event), self.wish(event, ""));
            let is_there = our_commands(&all, name).next().is_some();
            if !is_there && wish != Some(true) {
                continue;
            }
            if client == Client::Cursor && all["version"].is_null() {
                document.set(&[], "version", &json!(1))?;
            }
            let groups = document.object(&["hooks"])?.array_value_or_create(name);
            let groups = groups.with_context(|| format!("its {name:?} is no list"))?;
            if !is_there {
                groups.append(json_input(&new_hook(client, event)));
            }
            for (group, hook, command) in our_hooks(&groups) {
                if self.wish(event, &command) != Some(false) {
                    let updated = updated(&command, client, event, self, ours);
                    let property = hook.get("command").filter(|_| updated != command);
                    property.into_iter().for_each(|it| it.set_value(updated.as_str().into()));
                } else if group.array_value("hooks").is_some_and(|it| it.elements().len() == 1) {
                    group.remove();
                } else {
                    hook.remove();
                }
            }
            if groups.elements().is_empty() {
                document.remove(&["hooks"], name)?;
            }
        }
        Ok(document.to_string())
    }
}

pub(super) fn installed(client: Client, text: &str) -> Result<Vec<Installed>> {
    let all = Json::parse(text)?.value()?;
    let program = |command| {
        let words = words(command);
        let word = &words[program_among(&words)?];
        let path = word.replace('"', "");
        [quoted(&path), portable(&path)].contains(word).then(|| path.into())
    };
    let of_event = |&event| {
        our_commands(&all, name_in(client, event))
            .map(move |it| Installed { event, program: program(it) })
    };
    Ok(Event::value_variants().iter().flat_map(of_event).collect())
}

fn name_in(client: Client, event: Event) -> &'static str {
    let [usual, in_gemini, in_cursor] = event.names();
    match client {
        Client::Gemini => in_gemini,
        Client::Cursor => in_cursor,
        _ => usual,
    }
}

fn new_hook(client: Client, event: Event) -> Value {
    let command = format!("waybook hook {event}");
    let grouped = |command, timeout| json!({"hooks": [{"type": "command", "command": command, "timeout": timeout}]});
    match (client, event) {
        (Client::Cursor, _) => json!({"command": command, "timeout": 10}),
        // It counts in milliseconds, and shows plain text to the user alone.
        (Client::Gemini, _) => grouped(command + " --json", 10_000),
        // It warns of more.
        (Client::Codex, Event::End) => grouped(command, 3),
        _ => grouped(command, 10),
    }
}

/// Each with its group and its command. In Cursor, a hook is its own group.
fn our_hooks(groups: &CstArray) -> Vec<(CstObject, CstObject, String)> {
    let objects = |list: &CstArray| list.elements().into_iter().filter_map(|it| it.as_object());
    let mut found = Vec::new();
    for group in objects(groups) {
        for hook in group.array_value("hooks").iter().flat_map(objects).chain([group.clone()]) {
            let command = hook.to_serde_value().and_then(|it| our_command(&it).map(Into::into));
            found.extend(command.map(|command| (group.clone(), hook, command)));
        }
    }
    found
}

fn our_commands<'a>(settings: &'a Value, event: &str) -> impl Iterator<Item = &'a str> {
    let groups = settings["hooks"][event].as_array().into_iter().flatten();
    let hooks =
        groups.flat_map(|group| group["hooks"].as_array().into_iter().flatten().chain([group]));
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

fn updated(
    command: &str,
    client: Client,
    event: Event,
    wishes: Hooks,
    ours: &Installation,
) -> String {
    // Outside Windows, Claude Code's shell is always a POSIX one.
    let spell = if client == Client::ClaudeCode && !cfg!(windows) { quoted } else { portable };
    let mut words = words(command);
    if let Some(program) = program_among(&words) {
        words[program] = spell(&ours.program);
    }
    for (flag, wish) in wishes.jobs_at_end().into_iter().filter(|_| event == Event::End) {
        match wish {
            Some(true) if !words.iter().any(|word| word == flag) => words.push(flag.into()),
            Some(false) => words.retain(|word| word != flag),
            _ => {}
        }
    }
    let flags = [
        ("--home", "WAYBOOK_HOME", true),
        ("--model", "WAYBOOK_MODEL", event == Event::Prompt),
        ("--cache", "WAYBOOK_CACHE", event == Event::Prompt),
        ("--runtime", "ORT_DYLIB_PATH", event == Event::Prompt),
    ];
    for (flag, variable, _) in flags.into_iter().filter(|&(.., is_needed)| is_needed) {
        set_flag(&mut words, flag, ours.variables.get(variable).map(|it| spell(it)));
    }
    set_flag(&mut words, "--book", ours.book.clone());
    words.join(" ")
}
