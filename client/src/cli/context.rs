//! What a command works with.

use std::fmt;
use std::path::Path;

use anyhow::Result;
use serde::Serialize;
use waybook_core::{Key, Memory};

use super::output::{self, Text};
use super::progress::Bar;
use crate::hints::Hints;
use crate::ops::{Call, Caller, Files, Scope, Shelf, Upkeep};
use crate::settings::Settings;

/// Says of an error that it concerns another book than the command's, which its hint must name.
#[derive(Debug)]
pub(super) struct InBook(pub(super) Hints);

impl fmt::Display for InBook {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "the book {}", self.0.book.as_deref().unwrap_or_default())
    }
}

pub(super) struct Context {
    pub(super) call: Call,
    pub(super) is_json: bool,
}

impl Context {
    pub(super) fn new(settings: Settings, upkeep: Upkeep, folder: Option<&Path>) -> Self {
        let mut caller = Caller::new(&settings, Scope::Admin, Files::Any);
        caller.origin.client = Some("cli".into());
        let call = Call::new(&Shelf::new(settings, upkeep), caller.working_in(folder));
        Self { call: call.reporting_to(Bar), is_json: false }
    }

    pub(super) fn settings(&self) -> &Settings {
        &self.call.shelf.settings
    }

    /// Prints a result: as JSON if that was asked for, and otherwise as `show` writes it.
    pub(super) fn report(&self, data: &impl Serialize, show: impl FnOnce(&mut Text)) -> Result<()> {
        let mut text = Text::default();
        if self.is_json {
            text.json(data)?;
        } else {
            show(&mut text);
        }
        Ok(text.print()?)
    }

    pub(super) fn tell<T: Serialize>(&self, data: T, words: impl Fn(&T) -> String) -> Result<()> {
        self.report(&data, |text| text.line(words(&data)))
    }

    /// The memories that a dry run shows.
    pub(super) fn preview(&self, keys: &[Key], is_dry_run: bool) -> Result<Vec<Memory>> {
        keys.iter().filter(|_| is_dry_run).map(|key| self.call.get(key.as_str(), true)).collect()
    }

    /// Notes advice whose commands should name the book.
    pub(super) fn advise(&self, advice: &str) {
        output::note(self.call.hints().in_book(advice));
    }
}
