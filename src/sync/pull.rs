//! Reads pages of the log, and merges them in.

use waybook_protocol::{Entry, Known};

use super::cursor::Cursor;
use super::entry::{self, Content, KEY_CHECK};
use super::round::{Outbox, Round};
use crate::store::{BATCH, Obstacle, SetAside, Texts, Transaction};
use crate::{Error, Result};

const MAX_RESTARTS: u32 = 5;
const USUAL_ENTRY_BYTES: usize = 4 << 10;

impl Round<'_> {
    /// Takes in the next page. Behind a backlog, it also takes a page of what is new since the last.
    pub(super) fn pull(&mut self) -> Result<()> {
        let (is_in_backlog, news_after) =
            (self.goal.is_some() && !self.has_caught_up(), self.last_end);
        self.pull_after(self.cursor.known.after)?;
        let known = &self.cursor.known;
        if known.after < news_after && news_after < known.end() && self.goal.is_some() {
            self.pull_after(news_after)?;
        }
        let known = &self.cursor.known;
        self.last_end = known.end();
        if is_in_backlog && self.goal.is_some() {
            self.setbacks = 0;
        }
        if known.is_whole() {
            return Ok(());
        }
        self.engine.progress.step("Pulling", known.after as usize, Some(known.end() as usize))
    }

    pub(super) fn retry_set_aside(&mut self) -> Result<()> {
        let mut waiting = self.engine.store.read(|db| db.entries_set_aside())?;
        while let Some(first) = waiting.first() {
            let (after, head) = (first.position.saturating_sub(1), self.cursor.known.head);
            let before = Known { after, head, ahead: Vec::new() };
            let mut page = self.engine.read_at_most(&before, waiting.len() * USUAL_ENTRY_BYTES)?;
            let Some(last) = page.entries.last().map(|it| it.position) else { break };
            let is_waiting =
                |it: &Entry| waiting.binary_search_by_key(&it.position, |it| it.position);
            page.entries.retain(|entry| page.agrees && is_waiting(entry).is_ok());
            self.take_in(&page.entries, |_, _| {})?;
            let read_up_to = last.max(first.position);
            waiting.retain(|entry| entry.position > read_up_to);
        }
        Ok(())
    }

    fn pull_after(&mut self, after: u64) -> Result<()> {
        let (store, mut unwanted) = (self.engine.store, self.cursor.known.clone());
        unwanted.add(0, after);
        let page = self.engine.read(&unwanted)?;
        if !page.agrees {
            tracing::warn!("the log was restored, emptied or replaced; reading all of it again");
            store.write(|tx| self.cursor.start_over(tx))?;
            (self.outbox, self.goal, self.last_end) = (Outbox::default(), None, 0);
            self.restarts += 1;
            let unsteady = || Error::Unfinished("the log keeps being replaced".into());
            return (self.restarts <= MAX_RESTARTS).then_some(()).ok_or_else(unsteady);
        }
        let end = page.head.map_or(0, |head| head.position);
        self.goal.get_or_insert(end);
        let cover = |cursor: &mut Cursor, position| {
            cursor.known.head = page.head;
            cursor.known.add(after, position);
        };
        if !page.entries.is_empty() {
            return self.take_in(&page.entries, cover);
        }
        let mut covered = self.cursor.clone();
        cover(&mut covered, end);
        if covered == self.cursor {
            return Ok(());
        }
        store.write(|tx| self.cursor.change(tx, |cursor| *cursor = covered))
    }

    /// Merges entries in, and has `cover` move the cursor to each in the same transaction.
    fn take_in(&mut self, entries: &[Entry], cover: impl Fn(&mut Cursor, u64)) -> Result<()> {
        let (store, keys) = (self.engine.store, self.engine.keys);
        std::thread::scope(|scope| {
            // Opening takes about as long as storing, so the two overlap.
            let (sender, opened) = std::sync::mpsc::sync_channel(2 * BATCH);
            scope.spawn(move || {
                entries.iter().try_for_each(|it| sender.send((it, entry::open(keys, it))))
            });
            let take = |tx: &Transaction<'_>, (entry, opened): (&Entry, Result<_, _>)| {
                let is_key_checked = match (entry.record, &opened) {
                    (KEY_CHECK, Err(Obstacle::OtherKey)) => return Err(Error::WrongKey),
                    (KEY_CHECK, Err(obstacle)) => *obstacle == Obstacle::NewerFormat,
                    (_, Ok(Content::KeyCheck { is_retired })) => !is_retired,
                    _ => self.cursor.is_key_checked,
                };
                self.cursor.change(tx, |cursor| {
                    cursor.is_key_checked = is_key_checked;
                    cover(cursor, entry.position);
                })?;
                self.report.pulled += usize::from(take_one(tx, entry, opened)?);
                self.outbox.note_arrival(tx, entry.record)
            };
            store.write_each(opened, take, |_| Ok(()))
        })
    }
}

/// Returns whether the entry held anything new.
fn take_one(
    tx: &Transaction<'_>,
    entry: &Entry,
    opened: Result<Content, Obstacle>,
) -> Result<bool> {
    let Entry { record, position, .. } = *entry;
    let set_aside =
        |obstacle| tx.set_aside(SetAside { record, position, obstacle }).map(|()| false);
    let (arrival, embedding) = match opened {
        Ok(Content::Record(arrival, embedding)) => (arrival, embedding),
        Ok(Content::KeyCheck { .. }) => return tx.mark_logged(record, None).map(|()| false),
        Err(obstacle) => return set_aside(obstacle),
    };
    let text = arrival.record.name().and_then(|(kind, key)| {
        Some((Texts::ALL.into_iter().find(|it| it.kind() == kind)?, key.clone()))
    });
    let digest = arrival.record.digest();
    let Some(is_news) = tx.absorb(*arrival)? else { return set_aside(Obstacle::Damaged) };
    tx.mark_logged(record, Some(digest))?;
    if let Some(((texts, key), embedding)) = text.zip(embedding) {
        tx.put_embedding(texts, &key, &embedding)?;
    }
    Ok(is_news)
}
