//! A replica with a log and its keys, and the checks that the three belong together.

use std::ops::ControlFlow;

use waybook_protocol::{Entry, Known, Log, LogError, Page};

use super::entry::KEY_CHECK;
use super::{Keyring, cursor};
use crate::store::{Obstacle, Store};
use crate::{Error, Progress, Result};

/// Engines on one replica should take turns. If two run at once, one fails and no harm is done.
pub(crate) struct Engine<'a> {
    pub(crate) store: &'a Store,
    pub(crate) log: &'a dyn Log,
    pub(crate) keys: &'a Keyring,
    pub(crate) progress: &'a dyn Progress,
}

impl Engine<'_> {
    /// Fails if the log is sealed with another key. Changes nothing, here or there.
    pub(crate) fn check_key(&self) -> Result<()> {
        let mut has_foreign_entries = false;
        let found_check = self.scan(|entry| {
            let opened = self.keys.open(entry.record, &entry.body);
            let is_foreign = opened == Err(Obstacle::OtherKey);
            has_foreign_entries |= is_foreign;
            match entry.record {
                KEY_CHECK if is_foreign => Err(Error::WrongKey),
                KEY_CHECK if opened.is_ok() => Ok(ControlFlow::Break(())),
                _ => Ok(ControlFlow::Continue(())),
            }
        })?;
        if has_foreign_entries && found_check.is_continue() { Err(Error::WrongKey) } else { Ok(()) }
    }

    /// Fails if this replica has synced its memories, and the log holds nothing that it read then.
    /// Returns whether it does hold that.
    pub(crate) fn check_same_log(&self) -> Result<bool> {
        let (landmarks, is_free) = self.store.read(|db| {
            let (landmarks, counts) = (cursor::landmarks(db)?, db.counts()?);
            let is_empty = counts.memories + counts.trashed == 0 && !db.has_exchanges()?;
            // A shared book stands for its team, also while it is empty.
            let is_free = landmarks.is_empty() || (is_empty && !db.is_shared()?);
            Ok((landmarks, is_free))
        })?;
        for head in landmarks {
            if self.read(&Known { after: u64::MAX, head: Some(head), ..Known::default() })?.agrees {
                return Ok(true);
            }
        }
        if is_free { Ok(false) } else { Err(Error::OtherLog) }
    }

    /// Visits the whole log, without moving the cursor.
    pub(super) fn scan(
        &self,
        mut visit: impl FnMut(&Entry) -> Result<ControlFlow<()>>,
    ) -> Result<ControlFlow<()>> {
        let mut known = Known::default();
        loop {
            let page = self.read(&known)?;
            if !page.agrees {
                return Err(Error::Unfinished("the log was replaced while it was read".into()));
            }
            for entry in &page.entries {
                if visit(entry)?.is_break() {
                    return Ok(ControlFlow::Break(()));
                }
            }
            match page.entries.last() {
                Some(last) => (known.after, known.head) = (last.position, page.head),
                None => return Ok(ControlFlow::Continue(())),
            }
        }
    }

    pub(super) fn read(&self, known: &Known) -> Result<Page> {
        self.read_at_most(known, usize::MAX)
    }

    pub(super) fn read_at_most(&self, known: &Known, bytes: usize) -> Result<Page> {
        let page = self.log.read_unknown(known, bytes.min(self.log.portions().read))?;
        let positions = page.entries.iter().map(|it| it.position);
        let is_in_order = std::iter::once(known.after).chain(positions).is_sorted_by(|a, b| a < b)
            && known.end() <= page.head.map_or(0, |head| head.position);
        if page.agrees && !is_in_order {
            return Err(LogError::Failed("its entries are out of order".into()).into());
        }
        Ok(page)
    }
}
