use std::path::Path;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use waybook_sql::params;

use super::pace::Pace;
use super::{DEFAULT_SPACE, Store, one_each};
use crate::executor::{Access, Failure, Row, Rows, Statement};
use crate::{
    Appended, Entry, EntryId, Log, LogError, MAX_PAGE_BYTES, MAX_PAGE_ENTRIES, Mark, NewEntry,
    Page, RecordId, rules,
};

/// What an entry costs against the quota besides its body. Its position and id stay for good.
const ENTRY_OVERHEAD: usize = 64;

const HEAD: &str = "SELECT position, head FROM waybook_spaces WHERE name = ?1 AND position > 0";
const ENTRY_ID: &str = "SELECT id FROM waybook_entries WHERE space = ?1 AND position = ?2";

/// Finds the page's end by the sizes alone, so that no body is loaded only to be left out.
const PAGE: &str = "
    SELECT position, record, body FROM waybook_bodies
    WHERE space = ?1 AND position > ?2 AND position <= (
        SELECT max(position) FROM (
            SELECT position, sum(size) OVER (ORDER BY position) AS total FROM (
                SELECT position, size FROM waybook_bodies
                WHERE space = ?1 AND position > ?2 ORDER BY position LIMIT ?3
            )
        ) WHERE total <= ?4
    ) ORDER BY position";

const CREATE_SPACE: &str = "INSERT OR IGNORE INTO waybook_spaces VALUES (?1, 0, NULL, 0)";

/// A guard: it fails unless the head is still at `?2` with the id `?3`.
const MOVE_HEAD: &str = "
    UPDATE waybook_spaces
    SET position = CASE WHEN position = ?2 AND head IS ?3 THEN ?4 END, head = ?5
    WHERE name = ?1";

/// The join's order is forced, so that each record is one look-up rather than a scan of the space.
macro_rules! replaced_bodies {
    () => {
        "json_each(?2) AS pushed CROSS JOIN waybook_bodies AS old
         ON old.space = ?1 AND old.record = unhex(pushed.value)"
    };
}
const COUNT_REPLACED: &str = concat!("SELECT count(*) FROM ", replaced_bodies!());

/// A guard: it fails if the space would grow past `?4`. A space that is full may still shrink.
const CHARGE: &str = concat!(
    "UPDATE waybook_spaces SET used = (
        SELECT CASE WHEN growth <= 0 OR used + growth <= ?4 THEN used + growth END
        FROM (SELECT ?3 - coalesce(sum(old.size), 0) AS growth FROM ",
    replaced_bodies!(),
    ")) WHERE name = ?1"
);

const ADD_ENTRY: &str = "INSERT INTO waybook_entries VALUES (?1, ?2, ?3)";
const REPLACE_BODY: &str = "INSERT OR REPLACE INTO waybook_bodies VALUES (?1, ?2, ?3, ?4, ?5)";

/// Where the guards stand among the statements of an append.
const HEAD_GUARD: usize = 1;
const QUOTA_GUARD: usize = 2;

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

    fn appending(&self, old: Option<Mark>, new: Mark, entries: &[NewEntry]) -> Vec<Statement> {
        let space = self.space.as_str();
        let (old_position, old_id) = (rules::position(old), old.map(|mark| mark.id.0));
        let records = entries.iter().map(|entry| entry.record.to_string());
        let records = serde_json::Value::from_iter(records).to_string();
        let added: usize = entries.iter().map(|entry| entry.body.len() + ENTRY_OVERHEAD).sum();

        let mut statements = vec![
            Statement::new(CREATE_SPACE, params![space]),
            Statement::new(MOVE_HEAD, params![space, old_position, old_id, new.position, new.id.0]),
            Statement::new(CHARGE, params![space, records.as_str(), added, self.quota]),
            Statement::new(COUNT_REPLACED, params![space, records]),
        ];
        for (NewEntry { id, record, body }, offset) in entries.iter().zip(1..) {
            let position = old_position.saturating_add(offset);
            let row = params![space, position, record.0, body.len(), body.as_slice()];
            statements.push(Statement::new(ADD_ENTRY, params![space, position, id.0]));
            statements.push(Statement::new(REPLACE_BODY, row));
        }
        statements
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
        let space = self.space.as_str();
        let [head, mut witnessed, entries] = self.store.read([
            Statement::new(HEAD, params![space]),
            Statement::new(ENTRY_ID, params![space, rules::position(witness)]),
            Statement::new(PAGE, params![space, after, MAX_PAGE_ENTRIES, MAX_PAGE_BYTES]),
        ])?;
        let witnessed = witnessed.pop().map(|mut row| row.take(0).map(EntryId)).transpose()?;
        let agrees = witnessed == witness.map(|mark| mark.id);
        let entries = entries.into_iter().map(entry_in).collect::<Result<_, _>>()?;
        rules::checked_page(Page { entries, head: mark_in(head)?, agrees }, after)
    }

    fn append(&self, head: Option<Mark>, entries: &[NewEntry]) -> Result<Appended, LogError> {
        let new_head = rules::head_after(head, entries)?;
        match self.store.write_all(self.appending(head, new_head, entries)) {
            Ok(results) => {
                let [_, _, _, mut replaced] = one_each(results);
                if replaced.pop().is_some_and(|mut count| count.take(0) != Ok(0_u64)) {
                    self.store.0.bodies_dropped();
                }
                Ok(Appended::Accepted(new_head))
            }
            Err(Failure::Guard(HEAD_GUARD)) => Ok(Appended::Behind),
            Err(Failure::Guard(QUOTA_GUARD)) => {
                Err(LogError::QuotaExceeded(format!("a space may hold {} bytes", self.quota)))
            }
            Err(failure) => Err(failure.into()),
        }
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

#[cfg(test)]
mod tests {
    use waybook_sql::{Database, Value};

    use super::*;

    /// Turso bills every row that a statement visits.
    #[test]
    fn no_statement_walks_through_a_whole_space() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("log.db");
        SqlLog::open_file(&path).unwrap();
        let mut database = Database::open(&path).unwrap();
        for (statement, params) in
            [(HEAD, 1), (ENTRY_ID, 2), (PAGE, 4), (MOVE_HEAD, 5), (CHARGE, 4), (COUNT_REPLACED, 2)]
        {
            let explain = format!("EXPLAIN QUERY PLAN {statement}");
            let plan: Vec<String> = database
                .read(|sql| sql.rows(&explain, vec![Value::Null; params], |row| row.get(3)))
                .unwrap();
            let on_table = |step: &&String| step.contains(" waybook_") || step.contains(" old");
            let by_key = |step: &String| step.contains("=? AND") || step.contains("(name=?)");
            let steps: Vec<_> = plan.iter().filter(on_table).collect();
            assert!(!steps.is_empty() && steps.into_iter().all(by_key), "{plan:#?}");
        }
    }
}
