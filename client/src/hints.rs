//! Adds the command that carries out a remedy, for the book that is in use.

use waybook_core::{Error, NextStep};

/// An error may quote an argument, which may be megabytes long.
const MESSAGE_CHARS: usize = 5000;

#[derive(Clone, Debug, Default)]
pub(crate) struct Hints {
    /// The book, if a flag or a variable named it rather than `config.toml`.
    pub(crate) book: Option<String>,
}

impl Hints {
    /// An error's message, and its remedy where the library knows one.
    pub(crate) fn explain(&self, error: &anyhow::Error) -> (String, Option<String>) {
        let remedy = error.downcast_ref().and_then(|error| self.remedy(error));
        (format!("{:.MESSAGE_CHARS$}", format!("{error:#}")), remedy)
    }

    pub(crate) fn remedy(&self, error: &Error) -> Option<String> {
        Some(self.with_step(error.remedy()?, error.next_step()))
    }

    pub(crate) fn with_step(&self, remedy: &str, step: Option<NextStep>) -> String {
        let how = match step {
            Some(NextStep::Repair) => "run `waybook doctor`",
            Some(NextStep::ChooseFolder) => "WAYBOOK_HOME names it",
            Some(NextStep::FetchModel) => "run `waybook model pull`",
            Some(NextStep::SetUpSync) => {
                "run `waybook sync init URL --token TOKEN`, or `waybook sync join`"
            }
            Some(NextStep::SetRemote) => "run `waybook sync init URL --token TOKEN`",
            Some(NextStep::AllowHttp) => "pass --allow-http",
            Some(NextStep::Join) => "run `waybook sync invite` there, and `waybook sync join` here",
            Some(NextStep::ChooseBook) => "join with `--book NAME`, or with `--merge`",
            Some(NextStep::Merge) => "join with `--merge`",
            Some(NextStep::FreeRoom) => "run `waybook erase --trash`",
            Some(NextStep::SeeSyncStatus) => "run `waybook sync status`",
            Some(NextStep::Verify) => "run `waybook sync verify` and `waybook sync` there",
            _ => return remedy.into(),
        };
        format!("{remedy}: {}", self.in_book(how))
    }

    /// Has the commands in `advice`, which must quote no user's text, name the book.
    pub(crate) fn in_book(&self, advice: &str) -> String {
        advice.replace("`waybook ", &format!("`{} ", self.program()))
    }

    pub(crate) fn program(&self) -> String {
        self.book.as_ref().map_or("waybook".into(), |book| format!("waybook --book {book}"))
    }
}
