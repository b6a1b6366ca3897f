//! What a command works with.

use std::cell::{Cell, OnceCell};
use std::time::Duration;

use anyhow::Result;
use serde::Serialize;
use waybook_core::{Error, Replica};

use super::output::{self, Text};
use super::progress::Bar;
use crate::project;
use crate::settings::Settings;

/// How long a command that wrote something waits to push it. What is left goes with the next sync.
const PUSH_PATIENCE: Duration = Duration::from_millis(1500);

pub(super) struct Context {
    pub(super) settings: Settings,
    pub(super) is_json: bool,
    replica: OnceCell<Replica>,
    may_have_written: Cell<bool>,
}

impl Context {
    pub(super) fn new(settings: Settings, is_json: bool) -> Self {
        Self { settings, is_json, replica: OnceCell::new(), may_have_written: false.into() }
    }

    pub(super) fn replica(&self) -> Result<&Replica> {
        if let Some(replica) = self.replica.get() {
            return Ok(replica);
        }
        let folder = project::current_checkout();
        let project = folder.as_deref().and_then(project::of_folder);
        let author = project::at_work(
            self.settings.author(Some("cli")),
            project.as_deref(),
            folder.as_deref(),
        );
        let replica = Replica::open(self.settings.replica_options())?.used_by(author);
        Ok(self.replica.get_or_init(|| replica))
    }

    /// The replica, for a command whose changes should be pushed before it exits.
    pub(super) fn replica_to_write(&self) -> Result<&Replica> {
        self.may_have_written.set(true);
        self.replica()
    }

    /// Waits for a missing model. If it cannot be had, the library goes on without, and says why.
    pub(super) fn fetch_model(&self) -> Result<()> {
        let _reported_where_it_matters = self.replica()?.pull_model(&Bar::default());
        Ok(())
    }

    /// Makes every memory searchable by meaning, or says why they are not.
    pub(super) fn embed_missing(&self) -> Result<()> {
        self.fetch_model()?;
        match self.replica()?.embed_missing(&Bar::default()) {
            Err(Error::Model(reason)) => {
                output::warn(format_args!("search goes by keyword only: {reason}"))
            }
            Err(busy @ Error::Busy { .. }) => {
                output::warn(format_args!("some memories match by keyword only for now: {busy}"))
            }
            outcome => drop(outcome?),
        }
        Ok(())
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

    pub(super) fn close(self) {
        if let Some(replica) = self.replica.get().filter(|_| self.may_have_written.get()) {
            replica.push_within(PUSH_PATIENCE);
        }
    }
}
