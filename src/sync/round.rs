//! One round of sync: pull and push by turns, a few seconds' worth at a time.

use std::collections::BTreeSet;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Serialize;
use waybook_protocol::LogError;

use super::Engine;
use super::cursor::Cursor;
use crate::record::RecordId;
use crate::store::Queue;
use crate::{Error, Result};

/// How often in a row an append may be refused, or a transfer cut.
const MAX_SETBACKS: u32 = 50;

/// What a round of sync did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct SyncReport {
    /// Records that brought something new.
    pub pulled: usize,
    /// Records that were uploaded.
    pub pushed: usize,
    /// Entries that could not be read. They are tried again, and block nothing else.
    pub set_aside: usize,
    /// Records that cannot be pushed: a newer release wrote their entry, or they are too large.
    pub held_back: usize,
}

pub(super) struct Round<'a> {
    pub(super) engine: &'a Engine<'a>,
    pub(super) cursor: Cursor,
    pub(super) report: SyncReport,
    pub(super) outbox: Outbox,
    /// Where the log ended at the round's first read, or at the first after a refusal. A busy log
    /// has no end to wait for.
    pub(super) goal: Option<u64>,
    /// Where it ended at the last pull.
    pub(super) last_end: u64,
    pub(super) setbacks: u32,
    pub(super) restarts: u32,
}

/// What a round has learned from its appends.
#[derive(Default)]
pub(super) struct Outbox {
    /// Where its last entry stands.
    pub(super) last_position: u64,
    pub(super) next_turn: usize,
    pub(super) laps: u32,
    /// The records of the last batch that was refused.
    pub(super) refused: BTreeSet<RecordId>,
    /// Those that were the cause.
    pub(super) contested: BTreeSet<RecordId>,
    /// Why the log takes nothing that makes it larger.
    pub(super) shortage: Option<LogError>,
    /// What it has to push, as of its first append.
    pub(super) total: Option<usize>,
}

pub(super) enum Pushed {
    Accepted,
    Refused,
    Nothing,
}

impl Engine<'_> {
    pub(crate) fn round(&self) -> Result<SyncReport> {
        let mut round = self.begin()?;
        let is_read_only = self.store.read(|db| db.is_read_only())?;
        let outcome = if is_read_only { round.catch_up() } else { round.exchange() };
        // An erasure that arrived must leave the files even if the rest of the round failed.
        outcome.and(self.store.scrub())?;
        self.store.read(|db| {
            let set_aside = db.entries_set_aside()?.len();
            let held_back = db.unpushed_count()? - db.pushable(Queue::All, usize::MAX)?.len();
            Ok(SyncReport { set_aside, held_back, ..round.report })
        })
    }

    /// Reads the log to its end, and writes nothing to it.
    pub(crate) fn pull_only(&self) -> Result<()> {
        self.begin()?.catch_up()
    }

    /// Reads the entries that were set aside again, in case they can be opened now.
    pub(crate) fn retry_set_aside(&self) -> Result<()> {
        self.begin()?.retry_set_aside()
    }

    fn begin(&self) -> Result<Round<'_>> {
        let cursor = Cursor::load(self.store, self.keys)?;
        let (report, outbox, goal, last_end, setbacks, restarts) = Default::default();
        Ok(Round { engine: self, cursor, report, outbox, goal, last_end, setbacks, restarts })
    }
}

impl Round<'_> {
    fn catch_up(&mut self) -> Result<()> {
        while !self.has_caught_up() {
            self.attempt(Self::pull)?;
        }
        Ok(())
    }

    fn exchange(&mut self) -> Result<()> {
        let mut must_read = true;
        loop {
            if must_read {
                self.attempt(Self::pull)?;
            }
            must_read = match self.attempt(Self::push)? {
                Some(Pushed::Nothing) if self.may_end() => {
                    return self.outbox.verdict(self.engine.store);
                }
                Some(Pushed::Accepted) => !self.cursor.known.is_whole(),
                Some(Pushed::Refused) => self.count_setback().map(|()| true)?,
                Some(Pushed::Nothing) | None => true,
            };
        }
    }

    /// Whether the marks of what the log holds can be relied on, and so a backlog be pushed.
    pub(super) fn has_caught_up(&self) -> bool {
        self.goal.is_some_and(|end| self.cursor.known.after >= end)
    }

    /// What was appended before its own entries may be an erasure that concerns them.
    fn may_end(&self) -> bool {
        self.has_caught_up()
            && self.cursor.is_key_checked
            && self.cursor.known.after >= self.outbox.last_position
    }

    /// Returns `None` for a transfer that broke off, if the next will be smaller.
    fn attempt<T>(&mut self, step: impl FnOnce(&mut Self) -> Result<T>) -> Result<Option<T>> {
        let before = self.engine.log.portions();
        let outcome = step(self);
        let after = self.engine.log.portions();
        match outcome {
            Err(Error::Remote(LogError::Unreachable(_)))
                if after.read < before.read || after.append < before.append =>
            {
                self.count_setback().map(|()| None)
            }
            outcome => outcome.map(Some),
        }
    }

    fn count_setback(&mut self) -> Result<()> {
        self.setbacks += 1;
        if self.setbacks > MAX_SETBACKS {
            let problem = "the log kept changing, or the link kept breaking; try again";
            return Err(Error::Unfinished(problem.into()));
        }
        // Devices that collide again and again fall out of step.
        let [jitter] = self.engine.store.ambient().random();
        let pause = u64::from(jitter) * u64::from(self.setbacks.saturating_sub(2)) * 20;
        std::thread::sleep(Duration::from_micros(pause));
        Ok(())
    }
}
