//! One round of sync: pull to the log's end, then push what it lacks.

use std::ops::ControlFlow;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use waybook_protocol::{
    Appended, Entry, EntryId, Log, LogError, MAX_PAGE_BYTES, MAX_PAGE_ENTRIES, Mark, NewEntry, Page,
};

use super::Keyring;
use super::entry::{self, Content, KEY_CHECK, Received};
use crate::record::{Digest, RecordId};
use crate::store::{Obstacle, SetAside, Setting, Snapshot, Store, Transaction};
use crate::{Error, Progress, Result};

const CURSOR: Setting<Cursor> = Setting::named("sync cursor");

/// How often in a row other devices may be first, or the log start over, before a round gives up.
const MAX_SETBACKS: u32 = 50;

/// How far this device has read, and what it knows of the log. It commits with what it describes.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Cursor {
    /// The key under which all of this was learned.
    key_id: [u8; 8],
    after: u64,
    /// The log's last entry at the last read. While the log has it, nothing read so far has changed.
    head: Option<Mark>,
    is_key_checked: bool,
}

/// What a round of sync did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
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

/// Only one engine may run on a replica at a time; the caller sees to that.
pub(crate) struct Engine<'a> {
    pub(crate) store: &'a Store,
    pub(crate) log: &'a dyn Log,
    pub(crate) keys: &'a Keyring,
    pub(crate) progress: &'a dyn Progress,
}

/// The log's last entry when this replica last heard from it.
pub(crate) fn head_seen(db: &Snapshot<'_>) -> Result<Option<Mark>> {
    Ok(db.setting(CURSOR)?.and_then(|cursor| cursor.head))
}

impl Engine<'_> {
    /// Fails if the log is sealed with another key. Changes nothing, here or there.
    pub(crate) fn check_key(&self) -> Result<()> {
        let mut has_foreign_entries = false;
        let found_check = self.scan(|entry| {
            let is_foreign = self.keys.open(entry.record, &entry.body) == Err(Obstacle::OtherKey);
            has_foreign_entries |= is_foreign;
            match entry.record {
                KEY_CHECK if is_foreign => Err(Error::WrongKey),
                KEY_CHECK if self.keys.open(KEY_CHECK, &entry.body).is_ok() => {
                    Ok(ControlFlow::Break(()))
                }
                _ => Ok(ControlFlow::Continue(())),
            }
        })?;
        if has_foreign_entries && found_check.is_continue() { Err(Error::WrongKey) } else { Ok(()) }
    }

    /// Has the next round read the whole log, and push whatever that lacks.
    pub(crate) fn start_over(store: &Store) -> Result<()> {
        store.write(|tx| tx.forget_log().and_then(|()| tx.clear_setting(CURSOR)))
    }

    pub(crate) fn round(&self) -> Result<SyncReport> {
        let mut report = SyncReport::default();
        let outcome = self.exchange(&mut report);
        // An erasure that arrived must leave the files even if the rest of the round failed.
        outcome.and(self.store.scrub())?;
        self.store.read(|db| {
            report.set_aside = db.entries_set_aside()?.len();
            report.held_back = db.unpushed_count()? - db.pushable(usize::MAX)?.len();
            Ok(report)
        })
    }

    /// Reads the log to its end, and writes nothing to it.
    pub(crate) fn pull_only(&self) -> Result<()> {
        let is_whole = self.pull(&mut self.cursor()?, &mut SyncReport::default())?;
        let replaced = || Error::Unfinished("the log was replaced while it was read".into());
        is_whole.then_some(()).ok_or_else(replaced)
    }

    /// Reads the entries that were set aside again, in case they can be opened now.
    pub(crate) fn retry_set_aside(&self) -> Result<()> {
        let cursor = self.cursor()?;
        let mut waiting = self.store.read(|db| db.entries_set_aside())?;
        while let Some(first) = waiting.first() {
            let mut page = self.log.read(first.position.saturating_sub(1), cursor.head)?;
            let Some(last) = page.entries.last().map(|it| it.position) else { break };
            let is_waiting =
                |it: &Entry| waiting.binary_search_by_key(&it.position, |it| it.position);
            page.entries.retain(|entry| page.agrees && is_waiting(entry).is_ok());
            self.take_in(&page.entries, &mut cursor.clone(), &mut SyncReport::default())?;
            let read_up_to = last.max(first.position);
            waiting.retain(|entry| entry.position > read_up_to);
        }
        Ok(())
    }

    /// Visits the whole log, without moving the cursor.
    pub(super) fn scan(
        &self,
        mut visit: impl FnMut(&Entry) -> Result<ControlFlow<()>>,
    ) -> Result<ControlFlow<()>> {
        let (mut after, mut head) = (0, None);
        loop {
            let page = self.read(after, head)?;
            if !page.agrees {
                return Err(Error::Unfinished("the log was replaced while it was read".into()));
            }
            for entry in &page.entries {
                if visit(entry)?.is_break() {
                    return Ok(ControlFlow::Break(()));
                }
            }
            match page.entries.last() {
                Some(last) => (after, head) = (last.position, page.head),
                None => return Ok(ControlFlow::Continue(())),
            }
        }
    }

    fn exchange(&self, report: &mut SyncReport) -> Result<()> {
        let mut cursor = self.cursor()?;
        let mut setbacks = 0;
        while setbacks < MAX_SETBACKS {
            let pushed_before = report.pushed;
            if self.pull(&mut cursor, report)? && self.push(&mut cursor, report)? {
                return Ok(());
            }
            setbacks = if report.pushed > pushed_before { 0 } else { setbacks + 1 };
            // Devices that collide again and again fall out of step.
            let [jitter] = self.store.ambient().random();
            let pause = u64::from(jitter) * u64::from(setbacks.saturating_sub(2)) * 20;
            std::thread::sleep(Duration::from_micros(pause));
        }
        Err(Error::Unfinished("the log kept changing; try again".into()))
    }

    fn cursor(&self) -> Result<Cursor> {
        let key_id = self.keys.key.id();
        match self.store.read(|db| db.setting(CURSOR))? {
            Some(cursor) if cursor.key_id == key_id => Ok(cursor),
            _ => Self::start_over(self.store).map(|()| Cursor { key_id, ..Cursor::default() }),
        }
    }

    /// Reads to the log's end. Returns false if the log turned out to be another one.
    fn pull(&self, cursor: &mut Cursor, report: &mut SyncReport) -> Result<bool> {
        loop {
            let page = self.read(cursor.after, cursor.head)?;
            if !page.agrees {
                tracing::warn!(
                    "the log was restored, emptied or replaced; reading all of it again"
                );
                Self::start_over(self.store)?;
                *cursor = Cursor { key_id: cursor.key_id, ..Cursor::default() };
                return Ok(false);
            }
            let end = page.head.map_or(0, |head| head.position);
            let before = cursor.clone();
            cursor.head = page.head;
            self.take_in(&page.entries, cursor, report)?;
            if page.entries.is_empty() && *cursor != before {
                self.store.write(|tx| tx.set_setting(CURSOR, cursor))?;
            }
            if page.entries.is_empty() || cursor.after >= end {
                return Ok(true);
            }
            self.progress.step("Pulling", cursor.after as usize, Some(end as usize))?;
        }
    }

    fn read(&self, after: u64, witness: Option<Mark>) -> Result<Page> {
        let page = self.log.read(after, witness)?;
        let positions = std::iter::once(after).chain(page.entries.iter().map(|it| it.position));
        if page.agrees && !positions.is_sorted_by(|earlier, later| earlier < later) {
            return Err(LogError::Failed("its entries are out of order".into()).into());
        }
        Ok(page)
    }

    /// Merges entries in, moving the cursor in the same transactions.
    fn take_in(
        &self,
        entries: &[Entry],
        cursor: &mut Cursor,
        report: &mut SyncReport,
    ) -> Result<()> {
        std::thread::scope(|scope| {
            // Opening takes about as long as storing, so the two overlap.
            let (sender, opened) = std::sync::mpsc::sync_channel(2 * crate::store::BATCH);
            let keys = self.keys;
            scope.spawn(move || {
                entries.iter().try_for_each(|it| sender.send((it, entry::open(keys, it))))
            });
            let take = |tx: &Transaction<'_>, (entry, opened): (&Entry, _)| {
                match Self::take_one(tx, entry.record, opened, cursor)? {
                    Ok(is_news) => report.pulled += usize::from(is_news),
                    Err(obstacle) => {
                        let Entry { record, position, .. } = *entry;
                        tx.set_aside(SetAside { record, position, obstacle })?;
                    }
                }
                cursor.after = cursor.after.max(entry.position);
                tx.set_setting(CURSOR, cursor)
            };
            self.store.write_each(opened, take, |_| Ok(()))
        })
    }

    /// Returns whether the entry held anything new, or why it cannot be taken.
    fn take_one(
        tx: &Transaction<'_>,
        id: RecordId,
        opened: Result<Received, Obstacle>,
        cursor: &mut Cursor,
    ) -> Result<Result<bool, Obstacle>> {
        let Received { content, is_under_retired_key } = match opened {
            Err(Obstacle::OtherKey) if id == KEY_CHECK => return Err(Error::WrongKey),
            // After the new key's check, only a device that was shut out still uses the old one.
            Ok(it) if it.is_under_retired_key && cursor.is_key_checked && id != KEY_CHECK => {
                return Ok(Err(Obstacle::OtherKey));
            }
            Ok(received) => received,
            Err(obstacle) => {
                if id == KEY_CHECK {
                    cursor.is_key_checked = obstacle == Obstacle::NewerFormat;
                }
                return Ok(Err(obstacle));
            }
        };
        let Content::Record(arrival, embedding) = content else {
            cursor.is_key_checked = !is_under_retired_key;
            return tx.mark_logged(id, None).map(|()| Ok(false));
        };
        let record = &arrival.record;
        let (digest, key) = (record.digest(), record.contents().map(|it| it.key.clone()));
        let Some(is_news) = tx.absorb(*arrival)? else { return Ok(Err(Obstacle::Damaged)) };
        tx.mark_logged(id, (!is_under_retired_key).then_some(digest))?;
        if let Some((key, embedding)) = key.zip(embedding) {
            tx.put_embedding(&key, &embedding)?;
        }
        Ok(Ok(is_news))
    }

    /// Pushes all that waits. Returns false if the log has entries that must be read first.
    fn push(&self, cursor: &mut Cursor, report: &mut SyncReport) -> Result<bool> {
        let total = report.pushed + self.store.read(|db| db.unpushed_count())?;
        loop {
            let (entries, digests) = self.store.read(|db| self.next_batch(db, cursor))?;
            if entries.is_empty() {
                return Ok(true);
            }
            let Appended::Accepted(head) = self.log.append(cursor.head, &entries)? else {
                return Ok(false);
            };
            (cursor.head, cursor.after, cursor.is_key_checked) = (Some(head), head.position, true);
            self.store.write(|tx| {
                // The digests are those that were sealed, so an edit made meanwhile stays unpushed.
                for (entry, digest) in entries.iter().zip(&digests) {
                    tx.mark_logged(entry.record, *digest)?;
                }
                tx.set_setting(CURSOR, cursor)
            })?;
            report.pushed += digests.iter().flatten().count();
            self.progress.step("Pushing", report.pushed, Some(total.max(report.pushed)))?;
        }
    }

    fn next_batch(
        &self,
        db: &Snapshot<'_>,
        cursor: &Cursor,
    ) -> Result<(Vec<NewEntry>, Vec<Option<Digest>>)> {
        let ambient = self.store.ambient();
        let seal = |record, plain: &[u8]| {
            let body = self.keys.key.seal(record, plain, ambient);
            NewEntry { id: EntryId(ambient.random()), record, body }
        };
        if !cursor.is_key_checked {
            // Without a readable check, the other entries have to say whose log this is.
            if db.entries_set_aside()?.iter().any(|it| it.obstacle == Obstacle::OtherKey) {
                return Err(Error::WrongKey);
            }
            return Ok((vec![seal(KEY_CHECK, &[])], vec![None]));
        }
        let (mut entries, mut digests, mut bytes) = (Vec::new(), Vec::new(), 0);
        let mut has_tombstones = false;
        db.for_each_pushable(MAX_PAGE_ENTRIES, |record| {
            let embedding = record.memory.map(|key| db.newest_embedding(&key)).transpose()?;
            let entry = seal(record.id, &entry::encode(&record.bytes, embedding.flatten()));
            bytes += entry.body.len();
            // Tombstones travel alone, since a full log takes only what makes it smaller.
            let follows_tombstones = !record.is_erased && std::mem::take(&mut has_tombstones);
            has_tombstones |= record.is_erased;
            if bytes > MAX_PAGE_BYTES || follows_tombstones {
                return Ok(ControlFlow::Break(()));
            }
            entries.push(entry);
            digests.push(Some(record.digest));
            Ok(ControlFlow::Continue(()))
        })?;
        Ok((entries, digests))
    }
}
