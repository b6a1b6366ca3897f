//! The SQL of a read and of an append. Lists go in as JSON, so that the text is fixed and short.

use std::ops::RangeInclusive;

use serde_json::{Value, json};
use waybook_sql::params;

use crate::executor::Statement;
use crate::{EntryId, Known, MAX_PAGE_BYTES, MAX_PAGE_ENTRIES, Mark, NewEntry, RecordId, rules};

/// What an entry costs against the quota besides its body. Its position and id stay for good.
const ENTRY_OVERHEAD: u64 = 64;
/// The sizes of a sealed key check or tombstone. Every other record is larger.
const TOMBSTONE_BYTES: RangeInclusive<usize> = 53..=64;
/// Few entries are smaller, so a small page need not look at the sizes of a thousand.
const SMALL_ENTRY_BYTES: usize = 256;

/// Where the guards stand among the statements of an append.
pub(super) const CONDITION_GUARD: usize = 1;
pub(super) const QUOTA_GUARD: usize = 2;

/// Whether a position is not [`Known`], whose borders are in `?3`.
macro_rules! is_unknown {
    ($position:literal) => {
        concat!("(SELECT count(*) FROM json_each(?3) WHERE value < ", $position, ") % 2 = 1")
    };
}

/// The join's order is forced, so that each record is one look-up rather than a scan of the space.
macro_rules! bodies_of_records {
    () => {
        "json_each(?2) AS pushed CROSS JOIN waybook_bodies AS old
         ON old.space = ?1 AND old.record = unhex(pushed.value)"
    };
}

pub(super) const HEAD: &str =
    "SELECT position, head FROM waybook_spaces WHERE name = ?1 AND position > 0";
const ENTRY_ID: &str = "SELECT id FROM waybook_entries WHERE space = ?1 AND position = ?2";

/// Finds the page's end by the sizes alone, so that no body is loaded only to be left out.
const PAGE: &str = concat!(
    "SELECT position, record, body FROM waybook_bodies
     WHERE space = ?1 AND position > ?2 AND ",
    is_unknown!("position"),
    " AND position <= (
        SELECT max(position) FROM (
            SELECT position, size, sum(size) OVER (ORDER BY position) AS total FROM (
                SELECT position, size FROM waybook_bodies WHERE space = ?1 AND position > ?2 AND ",
    is_unknown!("position"),
    " ORDER BY position LIMIT ?4
            )
        ) WHERE total <= ?5 OR total = size
    ) ORDER BY position"
);

const CREATE_SPACE: &str = "INSERT OR IGNORE INTO waybook_spaces VALUES (?1, 0, NULL, 0)";

/// A guard: it fails unless the head is still at `?2` with the id `?3`.
const MOVE_HEAD: &str = "
    UPDATE waybook_spaces
    SET position = CASE WHEN position = ?2 AND head IS ?3 THEN position + ?4 END, head = ?5
    WHERE name = ?1";

/// A guard: it fails unless `?5` is still at `?4`, and the records' newest entries are known.
const MOVE_HEAD_IF_KNOWN: &str = concat!(
    "UPDATE waybook_spaces SET head = ?7, position = position + (
        SELECT CASE WHEN count(*) = 0
            AND (SELECT id FROM waybook_entries WHERE space = ?1 AND position = ?4) IS ?5 THEN ?6 END
        FROM ",
    bodies_of_records!(),
    " WHERE ",
    is_unknown!("old.position"),
    ") WHERE name = ?1"
);

/// A guard: it fails if bodies of `?3` bytes and an overhead of `?4` would grow the space past `?5`.
///
/// Erasures (`?6`) and rekeys must get through a full space, so they pay no overhead and meet no
/// limit, until it has had `?7` entries. Even then it may shrink.
const CHARGE: &str = concat!(
    "UPDATE waybook_spaces SET used = (
        SELECT CASE
            WHEN (growth <= 0 OR ?6) AND position <= ?7 THEN used + growth
            WHEN growth + ?4 <= 0 OR used + growth + ?4 <= ?5 THEN used + growth + ?4
        END FROM (SELECT ?3 - coalesce(sum(old.size), 0) AS growth FROM ",
    bodies_of_records!(),
    ")) WHERE name = ?1"
);

/// The new head's position, and whether any body is about to be dropped.
const OUTCOME: &str = concat!(
    "SELECT position, (SELECT count(*) FROM ",
    bodies_of_records!(),
    ") > 0 FROM waybook_spaces WHERE name = ?1"
);

const ADD_ENTRIES: &str = "
    INSERT INTO waybook_entries
    SELECT ?1, log.position - ?3 + added.key + 1, unhex(added.value)
    FROM waybook_spaces AS log CROSS JOIN json_each(?2) AS added WHERE log.name = ?1";

/// `?2` has each entry's record, and where its body lies in `?4`.
const REPLACE_BODIES: &str = "
    INSERT OR REPLACE INTO waybook_bodies
    SELECT ?1, log.position - ?3 + added.key + 1, unhex(added.value ->> 0), added.value ->> 2,
        coalesce(substr(?4, added.value ->> 1, added.value ->> 2), x'')
    FROM waybook_spaces AS log CROSS JOIN json_each(?2) AS added WHERE log.name = ?1";

/// What must hold for an append to be taken.
pub(super) enum Condition<'a> {
    Head(Option<Mark>),
    Known(&'a Known),
}

/// They give the head, the id at the witness's position, and the page.
pub(super) fn read(space: &str, known: &Known, max_bytes: usize) -> [Statement; 3] {
    let max_bytes = max_bytes.min(MAX_PAGE_BYTES);
    let max_entries = (max_bytes / SMALL_ENTRY_BYTES).clamp(1, MAX_PAGE_ENTRIES);
    [
        Statement::new(HEAD, params![space]),
        Statement::new(ENTRY_ID, params![space, known.end()]),
        Statement::new(
            PAGE,
            params![space, known.after, list(known.borders()), max_entries, max_bytes],
        ),
    ]
}

/// The fourth gives the outcome.
pub(super) fn append(
    space: &str,
    quota: u64,
    condition: Condition<'_>,
    entries: &[NewEntry],
    last: EntryId,
) -> Vec<Statement> {
    let (count, records) = (entries.len() as u64, entries.iter().map(|it| it.record.to_string()));
    let id_of = |mark: Option<Mark>| mark.map(|mark| mark.id.0);
    let move_head = match condition {
        Condition::Head(head) => Statement::new(
            MOVE_HEAD,
            params![space, rules::position(head), id_of(head), count, last.0],
        ),
        Condition::Known(known) => {
            let watched = list(records.clone().chain([RecordId::KEY_CHECK.to_string()]));
            let (borders, witness) = (list(known.borders()), id_of(known.head));
            let values = params![space, watched, borders, known.end(), witness, count, last.0];
            Statement::new(MOVE_HEAD_IF_KNOWN, values)
        }
    };
    let mut bodies = Vec::with_capacity(entries.iter().map(|it| it.body.len()).sum());
    let places = list(entries.iter().map(|NewEntry { record, body, .. }| {
        bodies.extend_from_slice(body);
        json!([record.to_string(), bodies.len() - body.len() + 1, body.len()])
    }));
    let (records, ids) = (list(records), list(entries.iter().map(|it| hex::encode(it.id.0))));
    let is_erasure = entries.iter().all(|entry| TOMBSTONE_BYTES.contains(&entry.body.len()));
    let (overhead, free_entries) = (count * ENTRY_OVERHEAD, quota / ENTRY_OVERHEAD * 2);
    let charge =
        params![space, records.as_str(), bodies.len(), overhead, quota, is_erasure, free_entries];
    vec![
        Statement::new(CREATE_SPACE, params![space]),
        move_head,
        Statement::new(CHARGE, charge),
        Statement::new(OUTCOME, params![space, records]),
        Statement::new(ADD_ENTRIES, params![space, ids, count]),
        Statement::new(REPLACE_BODIES, params![space, places, count, bodies]),
    ]
}

fn list(items: impl Iterator<Item = impl Into<Value>>) -> String {
    Value::from_iter(items).to_string()
}

#[cfg(test)]
mod tests {
    use waybook_sql::Database;

    use super::*;
    use crate::SqlLog;

    /// Turso bills every row that a statement visits.
    #[test]
    fn no_statement_walks_through_a_whole_space() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("log.db");
        SqlLog::open_file(&path).unwrap();
        let (mut database, known) = (Database::open(&path).unwrap(), Known::default());
        let appends = [Condition::Head(None), Condition::Known(&known)]
            .map(|condition| append("", 0, condition, &[], EntryId([0; 16])).split_off(1));
        for Statement { sql, params } in appends.into_iter().flatten().chain(read("", &known, 1)) {
            let explain = format!("EXPLAIN QUERY PLAN {sql}");
            let plan: Vec<String> =
                database.read(|sql| sql.rows(&explain, params, |row| row.get(3))).unwrap();
            let on_table =
                |step: &&String| [" waybook_", " old", " log"].iter().any(|it| step.contains(it));
            let by_key = |step: &String| step.contains("=? AND") || step.contains("(name=?)");
            let steps: Vec<_> = plan.iter().filter(on_table).collect();
            assert!(!steps.is_empty() && steps.into_iter().all(by_key), "{plan:#?}");
        }
    }
}
