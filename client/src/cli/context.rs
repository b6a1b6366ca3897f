//! What a command works with.

use std::sync::Arc;

use anyhow::Result;
use serde::Serialize;

use super::output::{self, Text};
use super::progress::Bar;
use crate::ops::{Call, Caller, Files, Scope, Shelf};
use crate::settings::Settings;

pub(super) struct Context {
    pub(super) shelf: Arc<Shelf>,
    pub(super) is_json: bool,
    caller: Caller,
}

impl Context {
    pub(super) fn new(shelf: Arc<Shelf>, folder: Option<&std::path::Path>, is_json: bool) -> Self {
        let caller = Caller::new(&shelf.settings, Some("cli"), Scope::Admin, Files::Any);
        Self { shelf, is_json, caller: caller.working_in(folder) }
    }

    pub(super) fn settings(&self) -> &Settings {
        &self.shelf.settings
    }

    /// Its progress bar stays until it is dropped.
    pub(super) fn call(&self) -> Call {
        Call::new(&self.shelf, self.caller.clone(), Bar::default())
    }

    /// Prints a result: as JSON if that was asked for, and otherwise as `describe` writes it.
    pub(super) fn report(
        &self,
        result: &impl Serialize,
        describe: impl FnOnce(&mut Text),
    ) -> Result<()> {
        let mut text = Text::default();
        if self.is_json {
            text.json(result)?;
        } else {
            describe(&mut text);
        }
        Ok(text.print()?)
    }

    /// Runs an operation, and prints its result in `words`.
    pub(super) fn tell<T: Serialize>(
        &self,
        run: impl FnOnce(&Call) -> Result<T>,
        words: impl FnOnce(&T) -> String,
    ) -> Result<()> {
        let result = run(&self.call())?;
        self.report(&result, |text| text.line(words(&result)))
    }

    /// Notes advice whose commands should name the book.
    pub(super) fn advise(&self, advice: &str) {
        output::note(self.settings().hints.in_book(advice));
    }
}
