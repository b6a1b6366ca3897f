//! What clients say to a hook, and what they take for an answer.

mod told;

use std::io::{BufRead, IsTerminal, Read};
use std::path::PathBuf;
use std::sync::mpsc;
use std::time::Duration;

use clap::ValueEnum;
use serde::Deserialize;
use serde_bytes::ByteBuf;
use serde_json::json;
pub(crate) use told::Told;
use waybook_core::limits;

use crate::variables::expand_tilde;

const INPUT_PATIENCE: Duration = Duration::from_millis(500);

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Event {
    Start,
    Prompt,
    End,
}

impl Event {
    /// What Claude Code and Codex call it, then Gemini CLI, then Cursor.
    pub(crate) fn names(self) -> [&'static str; 3] {
        match self {
            Self::Start => ["SessionStart", "SessionStart", "sessionStart"],
            Self::Prompt => ["UserPromptSubmit", "BeforeAgent", "beforeSubmitPrompt"],
            Self::End => ["SessionEnd", "SessionEnd", "sessionEnd"],
        }
    }
}

/// What the client says on stdin.
#[derive(Default, Deserialize)]
pub(crate) struct Input {
    hook_event_name: Option<String>,
    session_id: Option<String>,
    cwd: Option<PathBuf>,
    /// As bytes, since a client may have cut it within a character.
    prompt: Option<ByteBuf>,
    pub(crate) transcript_path: Option<PathBuf>,
    /// Cursor has these in place of a session and a folder.
    conversation_id: Option<String>,
    workspace_roots: Option<Vec<String>>,
}

impl Input {
    /// Reads one object, so a client that leaves stdin open is not waited for. A person gives none.
    pub(crate) fn read() -> serde_json::Result<Self> {
        if std::io::stdin().is_terminal() {
            return Ok(Self::default());
        }
        let (sender, receiver) = mpsc::channel();
        std::thread::spawn(move || {
            let mut stdin = std::io::stdin().lock().take(limits::REQUEST_BYTES as u64);
            // PowerShell starts what it pipes with a byte order mark.
            let has_mark = stdin.fill_buf().is_ok_and(|it| it.starts_with("\u{feff}".as_bytes()));
            stdin.consume(if has_mark { 3 } else { 0 });
            let _too_late =
                sender.send(serde_json::Deserializer::from_reader(stdin).into_iter().next());
        });
        receiver.recv_timeout(INPUT_PATIENCE).ok().flatten().unwrap_or_else(|| Ok(Self::default()))
    }

    /// `None` for one that is not ours.
    pub(crate) fn event(&self) -> Option<Event> {
        let Some(name) = self.hook_event_name.as_deref() else { return Some(Event::Start) };
        Event::value_variants().iter().copied().find(|event| event.names().contains(&name))
    }

    pub(crate) fn is_from_cursor(&self) -> bool {
        self.conversation_id.is_some() || self.workspace_roots.is_some()
    }

    pub(crate) fn chat(&self) -> Option<&str> {
        self.conversation_id.as_deref().or(self.session_id.as_deref()).filter(|id| !id.is_empty())
    }

    pub(crate) fn folder(&self) -> Option<PathBuf> {
        // On Windows, a root is spelled as in an address: `/c:/work`.
        let root = self.workspace_roots.iter().flatten().next();
        let root =
            root.map(|it| it.strip_prefix('/').filter(|_| cfg!(windows)).unwrap_or(it).into());
        self.cwd.clone().or(root).map(expand_tilde).or_else(|| std::env::current_dir().ok())
    }

    /// Gemini CLI puts what an earlier hook said before it.
    pub(crate) fn request(&self) -> String {
        let prompt = String::from_utf8_lossy(self.prompt.as_deref().map_or(&[], Vec::as_slice));
        let context = prompt.trim_start().strip_prefix("<hook_context>");
        context.and_then(|it| it.split_once("</hook_context>")).map_or(&*prompt, |it| it.1).into()
    }

    /// What to print for `text` to reach the agent. Gemini CLI and Cursor take only JSON.
    pub(crate) fn answer(&self, event: Event, text: &str, as_json: bool) -> String {
        let [usual, in_gemini, _] = event.names();
        let is_gemini = usual != in_gemini && self.hook_event_name.as_deref() == Some(in_gemini);
        let name = if is_gemini { in_gemini } else { usual };
        match event {
            Event::Prompt if self.is_from_cursor() => {
                json!({"continue": true, "additional_context": text})
            }
            _ if self.is_from_cursor() => json!({"additional_context": text}),
            _ if as_json || is_gemini => {
                json!({"hookSpecificOutput": {"hookEventName": name, "additionalContext": text}})
            }
            _ => return text.into(),
        }
        .to_string()
    }
}
