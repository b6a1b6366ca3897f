//! Text for people. Colour goes to terminals only, and no stored text can steer a terminal.

use std::fmt::{Display, Write as _};
use std::io::{ErrorKind, IsTerminal, StdoutLock, Write};

use anstyle::{AnsiColor, Style};
use serde::Serialize;
use waybook_core::{Error, Key, Memory, State};

use super::progress;
use crate::doctor::Status;
use crate::reports::{SHORT_KEY_CHARS, harmless, is_steering, on_one_line};
pub(super) use crate::reports::{count, day, memories, minute, short_key as short};

const KEY: Style = AnsiColor::Yellow.on_default();
const FAINT: Style = Style::new().dimmed();
const GOOD: Style = AnsiColor::Green.on_default();
const WARNING: Style = AnsiColor::Yellow.on_default().bold();
const ERROR: Style = AnsiColor::Red.on_default().bold();

const PREVIEW_CHARS: usize = 160;
/// In a narrower column, wrapping is harder to read than the terminal's own.
const MIN_COLUMN_WIDTH: usize = 24;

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

    pub(super) fn optional_field(&mut self, label: &str, value: Option<impl Display>) {
        value.into_iter().for_each(|value| self.field(label, value));
    }

    /// A row of a table: the key, a column of `facts`, and the start of `text`. A terminal gets
    /// that wrapped within its column, and a pipe gets one line.
    pub(super) fn row(&mut self, key: &Key, facts: impl Display, text: &str, remarks: &str) {
        let text = on_one_line(text, PREVIEW_CHARS);
        let [key, facts, text, remarks] =
            [short(key), &facts.to_string(), &text, remarks].map(harmless);
        let start = format!("{KEY}{key:SHORT_KEY_CHARS$}{KEY:#}  {FAINT}{facts}{FAINT:#}  ");
        let gap = if remarks.is_empty() { "" } else { "  " };
        self.columns(&start, &format!("{text}{gap}{FAINT}{remarks}{FAINT:#}"));
    }

    /// A verdict on a check, its name, and what was seen.
    pub(super) fn verdict(&mut self, status: Status, name: &str, seen: &str) {
        let (style, word) = match status {
            Status::Ok => (GOOD, "ok"),
            Status::Skipped => (FAINT, "-"),
            Status::Warning => (WARNING, "warning"),
            Status::Failed => (ERROR, "FAILED"),
        };
        self.columns(&format!("{style}{word:<8}{style:#}{name:<16}"), &harmless(seen));
    }

    /// A further line under a [`Self::verdict`].
    pub(super) fn remedy(&mut self, remedy: &str) {
        self.columns(&format!("{:8}{FAINT}{:<16}{FAINT:#}", "", "remedy"), &harmless(remedy));
    }

    fn columns(&mut self, start: &str, last: &str) {
        let indent = " ".repeat(textwrap::core::display_width(start));
        let width = terminal_size::terminal_size_of(std::io::stdout()).map(|(it, _)| it.0.into());
        let Some(width) = width.filter(|&width| width >= indent.len() + MIN_COLUMN_WIDTH) else {
            return self.0.extend([start, last, "\n"]);
        };
        let options = textwrap::Options::new(width)
            .word_splitter(textwrap::WordSplitter::NoHyphenation)
            .initial_indent(start)
            .subsequent_indent(&indent);
        self.0.extend([&textwrap::fill(last, options), "\n"]);
    }

    pub(super) fn memory(&mut self, memory: &Memory) {
        self.row(&memory.key, day(memory.created_at), &memory.content, &remarks(memory));
    }

    pub(super) fn json(&mut self, value: &impl Serialize) -> serde_json::Result<()> {
        // JSON itself escapes only the first 32 controls.
        self.0.extend([&escaped(&serde_json::to_string_pretty(value)?), "\n"]);
        Ok(())
    }

    pub(super) fn print(self) -> std::io::Result<()> {
        progress::clear();
        anstream::stdout().lock().write_all(self.0.as_bytes())
    }
}

/// Takes whole pieces of text, and passes them on as they are, unless that is to a terminal.
pub(super) fn raw_stdout() -> Box<dyn Write> {
    struct Terminal(StdoutLock<'static>);

    impl Write for Terminal {
        fn write(&mut self, text: &[u8]) -> std::io::Result<usize> {
            self.0
                .write_all(escaped(&String::from_utf8_lossy(text)).as_bytes())
                .map(|()| text.len())
        }

        fn flush(&mut self) -> std::io::Result<()> {
            self.0.flush()
        }
    }
    let stdout = std::io::stdout().lock();
    if stdout.is_terminal() { Box::new(Terminal(stdout)) } else { Box::new(stdout) }
}

/// Spells what could steer a terminal as JSON does, so that JSON keeps its meaning.
fn escaped(text: &str) -> String {
    let mut shown = String::new();
    for c in text.chars() {
        let _ = if is_steering(c) {
            write!(shown, "\\u{:04x}", u32::from(c))
        } else {
            shown.write_char(c)
        };
    }
    shown
}

pub(super) fn note(message: impl Display) {
    progress::clear();
    crate::reports::note(message);
}

pub(super) fn warn(message: impl Display) {
    labelled(WARNING, "warning", message);
}

pub(super) fn report_failure((message, remedy): (String, Option<String>)) {
    labelled(ERROR, "error", message);
    if let Some(remedy) = remedy {
        labelled(Style::new().bold(), "hint", remedy);
    }
}

/// The reader, such as `head`, has all that it wants.
pub(super) fn is_closed_pipe(error: &anyhow::Error) -> bool {
    let io = match error.downcast_ref() {
        Some(Error::Io { reason, .. }) => Some(reason),
        _ => error.downcast_ref::<std::io::Error>(),
    };
    io.is_some_and(|io| io.kind() == ErrorKind::BrokenPipe)
}

fn labelled(style: Style, label: &str, message: impl Display) {
    progress::clear();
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
    let location = memory.location().map(|it| format!("[{}]", on_one_line(&it, PREVIEW_CHARS)));
    location.into_iter().chain(tags).chain(state).chain(superseded).collect::<Vec<_>>().join(" ")
}
