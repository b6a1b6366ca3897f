//! Chooses what to append next, and appends it.
//!
//! Tombstones go first, and alone, since a full log still takes those. Then fresh writes, the
//! backlog and the records that another device keeps writing take turns, so that none holds up
//! the others.

use waybook_protocol::{Appended, EntryId, LogError, MAX_PAGE_BYTES, MAX_PAGE_ENTRIES, NewEntry};

use super::entry::{self, KEY_CHECK};
use super::round::{Outbox, Pushed, Round};
use crate::Result;
use crate::record::{Digest, RecordId};
use crate::store::{Obstacle, Queue, Snapshot, Store};

/// A round ends once it has pushed all that waited this often, however much is being written.
const LAPS: u32 = 3;

#[derive(Clone, Copy, PartialEq)]
enum Lane {
    Queue(Queue),
    Contested,
}

const TAKING_TURNS: [Lane; 3] =
    [Lane::Queue(Queue::Fresh), Lane::Queue(Queue::All), Lane::Contested];

struct Batch {
    lane: Lane,
    entries: Vec<NewEntry>,
    /// Those that were sealed, so that an edit made meanwhile stays unpushed.
    digests: Vec<Digest>,
    /// Whether its lane has more.
    is_cut: bool,
}

impl Outbox {
    pub(super) fn note_arrival(&mut self, db: &Snapshot<'_>, record: RecordId) -> Result<()> {
        if self.refused.contains(&record) && db.unpushed(record)?.is_some() {
            self.contested.insert(record);
        }
        Ok(())
    }

    /// Fails if the round ends with records that found no room.
    pub(super) fn verdict(&mut self, store: &Store) -> Result<()> {
        match self.shortage.take() {
            Some(error) if store.read(|db| db.has_pushable())? => Err(error.into()),
            _ => Ok(()),
        }
    }

    /// In the order in which they are asked for a batch.
    fn lanes(&self, has_caught_up: bool) -> Vec<Lane> {
        let mut turns = TAKING_TURNS;
        turns.rotate_left(self.next_turn);
        let others = match (has_caught_up, &self.shortage) {
            // Of the other records, the log may have an entry that is yet to be read.
            (false, None) => vec![Lane::Queue(Queue::Fresh)],
            (false, Some(_)) => Vec::new(),
            (true, Some(_)) => vec![Lane::Queue(Queue::ToReseal), Lane::Contested],
            _ if self.laps >= LAPS => vec![Lane::Queue(Queue::Tombstones), Lane::Contested],
            _ => [Lane::Queue(Queue::Tombstones)].into_iter().chain(turns).collect(),
        };
        [Lane::Queue(Queue::Erasures)].into_iter().chain(others).collect()
    }

    fn note_accepted(&mut self, batch: &Batch, position: u64) {
        self.last_position = position;
        if let Some(turn) = TAKING_TURNS.iter().position(|lane| *lane == batch.lane) {
            self.next_turn = turn + 1;
        }
        self.laps += u32::from(batch.lane == Lane::Queue(Queue::All) && !batch.is_cut);
        self.contested.retain(|id| batch.entries.iter().all(|entry| entry.record != *id));
    }

    fn note_refused(&mut self, batch: &Batch) {
        self.refused = batch.entries.iter().map(|entry| entry.record).collect();
        if batch.lane == Lane::Contested {
            self.next_turn = 0;
        }
    }
}

impl Round<'_> {
    /// Makes at most one append.
    pub(super) fn push(&mut self) -> Result<Pushed> {
        if !self.cursor.is_key_checked {
            return self.push_key_check();
        }
        let (store, has_caught_up) = (self.engine.store, self.has_caught_up());
        let Some(batch) = store.read(|db| self.next_batch(db))? else { return Ok(Pushed::Nothing) };
        let appended = match self.engine.log.append_if_known(&self.cursor.known, &batch.entries) {
            Err(error @ LogError::QuotaExceeded(_)) if self.outbox.shortage.is_none() => {
                self.outbox.shortage = Some(error);
                return Ok(Pushed::Refused);
            }
            appended => appended?,
        };
        if !self.note(appended, &batch.entries, &batch.digests)? {
            self.outbox.note_refused(&batch);
            if let ([only], false) = (&batch.entries[..], has_caught_up) {
                self.outbox.contested.insert(only.record);
            }
            // The cause may lie many pages on.
            self.goal.take_if(|_| has_caught_up);
            return Ok(Pushed::Refused);
        }
        self.outbox.note_accepted(&batch, self.cursor.known.end());
        self.report.pushed += batch.entries.len();
        if batch.is_cut || batch.lane == Lane::Contested {
            self.setbacks = 0;
        }
        if has_caught_up {
            self.report_progress()?;
        }
        Ok(Pushed::Accepted)
    }

    /// It goes only at the head, so that of two devices with different keys one is refused.
    fn push_key_check(&mut self) -> Result<Pushed> {
        if !self.has_caught_up() || !self.cursor.known.is_whole() {
            return Ok(Pushed::Nothing);
        }
        // Unless a retired key opens the old check, the other entries say whose log this is.
        let set_aside = self.engine.store.read(|db| db.entries_set_aside())?;
        if set_aside.iter().any(|it| it.obstacle == Obstacle::OtherKey) {
            self.engine.check_key()?;
        }
        let entries = [self.seal(KEY_CHECK, &[])];
        let appended = self.engine.log.append(self.cursor.known.head, &entries)?;
        Ok(if self.note(appended, &entries, &[])? { Pushed::Accepted } else { Pushed::Refused })
    }

    /// Returns whether the entries were accepted.
    fn note(
        &mut self,
        appended: Appended,
        entries: &[NewEntry],
        digests: &[Digest],
    ) -> Result<bool> {
        let Appended::Accepted(head) = appended else { return Ok(false) };
        self.engine.store.write(|tx| {
            self.cursor.change(tx, |cursor| {
                (cursor.known.head, cursor.is_key_checked) = (Some(head), true);
                cursor.known.add(head.position.saturating_sub(entries.len() as u64), head.position);
            })?;
            for (index, entry) in entries.iter().enumerate() {
                tx.mark_logged(entry.record, digests.get(index).copied())?;
            }
            Ok(true)
        })
    }

    fn next_batch(&self, db: &Snapshot<'_>) -> Result<Option<Batch>> {
        let (contested, has_caught_up) = (&self.outbox.contested, self.has_caught_up());
        // Behind a backlog, only sending each alone shows which record was the cause of a refusal.
        let limit =
            if has_caught_up || self.outbox.refused.is_empty() { MAX_PAGE_ENTRIES } else { 1 };
        for lane in self.outbox.lanes(has_caught_up) {
            let mut ids = Vec::from_iter(contested.iter().copied());
            if let Lane::Queue(queue) = lane {
                ids = db.pushable(queue, limit + contested.len() + 1)?;
                ids.retain(|id| !contested.contains(id));
            }
            let batch = self.fill(db, lane, &ids, limit)?;
            if !batch.entries.is_empty() {
                return Ok(Some(batch));
            }
        }
        Ok(None)
    }

    fn fill(&self, db: &Snapshot<'_>, lane: Lane, ids: &[RecordId], limit: usize) -> Result<Batch> {
        let mut batch = Batch { lane, entries: Vec::new(), digests: Vec::new(), is_cut: false };
        let (portion, mut bytes) = (self.engine.log.portions().append.min(MAX_PAGE_BYTES), 0);
        for &id in ids {
            let Some(record) = db.unpushed(id)? else { continue };
            // Vectors can be made again, so they give way where there is no room.
            let text = record.text.filter(|_| self.outbox.shortage.is_none());
            let embedding =
                text.map(|(texts, key)| db.newest_embedding(texts, &key)).transpose()?;
            let entry = self.seal(id, &entry::encode(&record.bytes, embedding.flatten()));
            bytes += entry.body.len();
            if batch.entries.len() == limit || (bytes > portion && !batch.entries.is_empty()) {
                batch.is_cut = true;
                break;
            }
            batch.entries.push(entry);
            batch.digests.push(record.digest);
        }
        if lane == Lane::Queue(Queue::Fresh) {
            batch.entries.reverse();
            batch.digests.reverse();
        }
        Ok(batch)
    }

    fn seal(&self, record: RecordId, plain: &[u8]) -> NewEntry {
        let ambient = self.engine.store.ambient();
        let body = self.engine.keys.key.seal(record, plain, ambient);
        NewEntry { id: EntryId(ambient.random()), record, body }
    }

    fn report_progress(&mut self) -> Result<()> {
        let pushed = self.report.pushed;
        let total = match self.outbox.total {
            Some(total) => total.max(pushed),
            None => pushed + self.engine.store.read(|db| db.unpushed_count())?,
        };
        self.outbox.total = Some(total);
        self.engine.progress.step("Pushing", pushed, Some(total))
    }
}
