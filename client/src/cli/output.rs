//! Text for people. Colour goes to terminals only, and no stored text can steer a terminal.

use std::fmt::{Display, Write as _};
use std::io::Write as _;

use anstyle::{AnsiColor, Style};
use serde::Serialize;
use waybook_core::{Key, Memory, State, Time};

pub(super) use crate::reports::{count, memories};

const KEY: Style = AnsiColor::Yellow.on_default();
const FAINT: Style = Style::new().dimmed();
const WARNING: Style = AnsiColor::Yellow.on_default().bold();
const ERROR: Style = AnsiColor::Red.on_default().bold();

/// Long enough to be unique among millions, and accepted wherever a key is.
const SHORT_KEY_CHARS: usize = 12;
const PREVIEW_CHARS: usize = 160;

/// A result, collected to be printed at once.
#[derive(Default)]
pub(super) struct Text(String);

impl Text {
    pub(super) fn line(&mut self, line: impl Display) {
        let _ = writeln!(self.0, "{}", harmless(line));
    }

    /// A label and its value, in two columns.
    pub(super) fn field(&mut self, label: &str, value: impl Display) {
        let _ = writeln!(self.0, "{FAINT}{label:<14}{FAINT:#} {}", harmless(value));
    }

    /// A row of a table: the key, a column of `facts`, and `text` on one line.
    pub(super) fn row(&mut self, key: &Key, facts: impl Display, text: &str, remarks: &str) {
        let [key, facts, text, remarks] =
            [short(key), &facts.to_string(), &preview(text), remarks].map(harmless);
        let gap = if remarks.is_empty() { "" } else { "  " };
        let _ = writeln!(
            self.0,
            "{KEY}{key:SHORT_KEY_CHARS$}{KEY:#}  {FAINT}{facts}{FAINT:#}  {text}{gap}{FAINT}{remarks}{FAINT:#}"
        );
    }

    pub(super) fn memory(&mut self, memory: &Memory) {
        self.row(&memory.key, day(memory.created_at), &memory.content, &remarks(memory));
    }

    pub(super) fn json(&mut self, value: &impl Serialize) -> serde_json::Result<()> {
        // JSON itself escapes only the first 32 controls.
        for c in serde_json::to_string_pretty(value)?.chars().chain(['\n']) {
            let _ = if is_steering(c) {
                write!(self.0, "\\u{:04x}", u32::from(c))
            } else {
                self.0.write_char(c)
            };
        }
        Ok(())
    }

    pub(super) fn print(self) -> std::io::Result<()> {
        anstream::stdout().lock().write_all(self.0.as_bytes())
    }
}

/// Writes a line to stderr. Unlike `eprintln`, it does not panic if that is closed.
pub(crate) fn note(message: impl Display) {
    let _ = writeln!(std::io::stderr(), "{}", harmless(message));
}

pub(super) fn warn(message: impl Display) {
    labelled(WARNING, "warning", message);
}

pub(super) fn report_failure(error: &anyhow::Error) {
    let (message, remedy) = crate::explain(error);
    labelled(ERROR, "error", message);
    if let Some(remedy) = remedy {
        labelled(Style::new().bold(), "hint", remedy);
    }
}

fn labelled(style: Style, label: &str, message: impl Display) {
    let _ = writeln!(anstream::stderr(), "{style}{label}:{style:#} {}", harmless(message));
}

/// A memory's tags, and whatever keeps it out of default search.
pub(super) fn remarks(memory: &Memory) -> String {
    let tags = memory.tags.iter().map(|tag| format!("#{tag}"));
    let state = match memory.state() {
        State::Live => None,
        State::Archived => Some("(archived)".into()),
        State::Trashed => Some("(deleted)".into()),
    };
    let superseded = (!memory.superseded_by.is_empty()).then(|| "(superseded)".into());
    tags.chain(state).chain(superseded).collect::<Vec<_>>().join(" ")
}

/// Hashes and UUIDs are shortened. Other imported ids may differ only at their end.
pub(super) fn short(key: &Key) -> &str {
    let is_random =
        key.as_str().len() >= 32 && key.as_str().chars().all(|c| c.is_ascii_hexdigit() || c == '-');
    if is_random { &key.as_str()[..SHORT_KEY_CHARS] } else { key.as_str() }
}

pub(super) fn day(time: Time) -> String {
    local(time, "%Y-%m-%d")
}

pub(super) fn minute(time: Time) -> String {
    local(time, "%Y-%m-%d %H:%M")
}

fn local(time: Time, format: &str) -> String {
    jiff::Timestamp::from(time)
        .to_zoned_datetime(jiff::tz::TimeZone::system())
        .strftime(format)
        .to_string()
}

fn preview(text: &str) -> String {
    let mut line =
        text.split_whitespace().flat_map(|word| [" ", word]).skip(1).flat_map(str::chars);
    let start: String = line.by_ref().take(PREVIEW_CHARS).collect();
    if line.next().is_some() { start + "…" } else { start }
}

/// Shows control characters and direction overrides as escapes.
fn harmless(text: impl Display) -> String {
    let mut shown = String::new();
    for c in text.to_string().replace("\r\n", "\n").chars() {
        if is_steering(c) { shown.extend(c.escape_default()) } else { shown.push(c) }
    }
    shown
}

fn is_steering(c: char) -> bool {
    (c.is_control() && !matches!(c, '\n' | '\t'))
        || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}
