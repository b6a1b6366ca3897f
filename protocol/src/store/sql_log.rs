use std::path::Path;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use waybook_sql::params;

use super::pace::Pace;
use super::statements::{self, CONDITION_GUARD, Condition, HEAD, QUOTA_GUARD};
use super::{DEFAULT_SPACE, Store, one_each};
use crate::executor::{Access, Failure, Row, Rows, Statement};
use crate::{
    Appended, Entry, EntryId, Known, Log, LogError, MAX_PAGE_BYTES, Mark, NewEntry, Page, Portions,
    RecordId, rules,
};

/// The log of one space, kept in a local libSQL file or on Turso.
pub struct SqlLog {
    store: Store,
    space: String,
    quota: u64,
    pace: Mutex<Option<Pace>>,
}

impl SqlLog {
    /// Opens or creates a local file, and returns the log of its default space.
    pub fn open_file(path: &Path) -> Result<Self, LogError> {
        Ok(Store::open_file(path)?.log(DEFAULT_SPACE, u64::MAX))
    }

    pub(super) fn new(store: Store, space: &str, quota: u64) -> Self {
        Self { store, space: space.into(), quota, pace: Mutex::default() }
    }

    /// The last entry, unless the log is empty. This reads one row.
    pub fn head(&self) -> Result<Option<Mark>, LogError> {
        let query = Statement::new(HEAD, params![self.space.as_str()]);
        let [head] = one_each(self.store.run(Access::Read, &[query])?);
        mark_in(head)
    }

    fn append_if(
        &self,
        condition: Condition<'_>,
        entries: &[NewEntry],
    ) -> Result<Appended, LogError> {
        let last = rules::head_after(None, entries)?.id;
        let statements = statements::append(&self.space, self.quota, condition, entries, last);
        match self.store.write_all(statements) {
            Ok(results) => {
                let [.., mut outcome] = one_each::<4>(results);
                let missing = || LogError::Failed("the database lost its log".into());
                let mut outcome = outcome.pop().ok_or_else(missing)?;
                if outcome.take(1)? {
                    self.store.0.bodies_dropped();
                }
                Ok(Appended::Accepted(Mark { position: outcome.take(0)?, id: last }))
            }
            Err(Failure::Guard(CONDITION_GUARD)) => Ok(Appended::Behind),
            Err(Failure::Guard(QUOTA_GUARD)) => {
                Err(LogError::QuotaExceeded(format!("a space may hold {} bytes", self.quota)))
            }
            Err(failure) => Err(failure.into()),
        }
    }

    fn rest_before_poll(&self, head: Option<Mark>) -> Duration {
        let interval_after = |quiet| self.store.0.poll_interval(quiet);
        let pace = *self.pace.lock();
        pace.map_or(Duration::ZERO, |pace| pace.rest(head, Instant::now(), interval_after))
    }

    fn poll(&self) -> Result<Option<Mark>, LogError> {
        let head = self.head()?;
        let mut pace = self.pace.lock();
        *pace = Some(Pace::after_poll(*pace, head, Instant::now()));
        Ok(head)
    }
}

impl Log for SqlLog {
    fn read(&self, after: u64, witness: Option<Mark>) -> Result<Page, LogError> {
        self.read_unknown(&Known { after, ahead: Vec::new(), head: witness }, MAX_PAGE_BYTES)
    }

    fn append(&self, head: Option<Mark>, entries: &[NewEntry]) -> Result<Appended, LogError> {
        self.append_if(Condition::Head(head), entries)
    }

    fn read_unknown(&self, known: &Known, max_bytes: usize) -> Result<Page, LogError> {
        let [head, mut witnessed, entries] =
            self.store.read(statements::read(&self.space, known, max_bytes))?;
        let witnessed = witnessed.pop().map(|mut row| row.take(0).map(EntryId)).transpose()?;
        let agrees = witnessed == known.head.map(|mark| mark.id);
        let entries = entries.into_iter().map(entry_in).collect::<Result<_, _>>()?;
        rules::checked_page(Page { entries, head: mark_in(head)?, agrees }, known.after)
    }

    fn append_if_known(&self, known: &Known, entries: &[NewEntry]) -> Result<Appended, LogError> {
        self.append_if(Condition::Known(known), entries)
    }

    /// Turso says so only by refusing a write, and this one changes no row.
    fn is_read_only(&self) -> Result<bool, LogError> {
        match self.store.write([]) {
            Err(LogError::Unauthorized(_)) => self.head().map(|_| true),
            outcome => outcome.map(|[]| false),
        }
    }

    fn portions(&self) -> Portions {
        self.store.0.portions()
    }

    fn wait(&self, head: Option<Mark>, patience: Duration) -> Result<bool, LogError> {
        let started = Instant::now();
        let time_left = || patience.saturating_sub(started.elapsed());
        // However short the patience, the answer rests on at least one poll.
        let mut rest = self.rest_before_poll(head).min(patience);
        loop {
            std::thread::sleep(rest);
            if self.poll()? != head {
                return Ok(true);
            }
            rest = self.rest_before_poll(head);
            if rest >= time_left() {
                std::thread::sleep(time_left());
                return Ok(false);
            }
        }
    }
}

fn mark_in(mut rows: Rows) -> Result<Option<Mark>, LogError> {
    let mark = |mut row: Row| Ok(Mark { position: row.take(0)?, id: EntryId(row.take(1)?) });
    rows.pop().map(mark).transpose()
}

fn entry_in(mut row: Row) -> Result<Entry, LogError> {
    Ok(Entry { position: row.take(0)?, record: RecordId(row.take(1)?), body: row.take(2)? })
}
