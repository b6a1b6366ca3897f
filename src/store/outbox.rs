//! What the log holds of each record. A record is unpushed while the log holds less than it does.

use waybook_sql::params;

use super::{Setting, Snapshot, Texts, Transaction};
use crate::Result;
use crate::model::Key;
use crate::record::{Digest, RecordId};

/// What fits a log entry, once it is framed and sealed.
pub(crate) const MAX_PUSHED_BYTES: usize = waybook_protocol::MAX_BODY_BYTES - 100;

/// A record that merging has made too large for the log waits, and holds up no other.
const IS_PUSHABLE: &str = "logged IS NOT digest AND NOT is_local AND length(bytes) <= ?
    AND records.id NOT IN (SELECT record FROM set_aside WHERE obstacle = ?)";

/// The records that single calls edited last, the newest first, by their ids in hex.
const FRESH: Setting<Vec<String>> = Setting::named("fresh");
const FRESH_RECORDS: usize = 24;

/// Some of the records that wait to be pushed. A record can be in several.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Queue {
    /// Tombstones of records that the log is known to hold.
    Erasures,
    Tombstones,
    /// The newest first.
    Fresh,
    All,
    /// Those that the log holds just as they are, but under a retired key.
    ToReseal,
}

/// A log entry that could not be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct SetAside {
    pub(crate) record: RecordId,
    pub(crate) position: u64,
    pub(crate) obstacle: Obstacle,
}

/// The numbers are part of the replica's format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Obstacle {
    Damaged = 0,
    OtherKey = 1,
    /// Such an entry is never replaced, since it may hold what this release cannot see.
    NewerFormat = 2,
}

pub(crate) struct Unpushed {
    pub(crate) digest: Digest,
    /// Whose vectors go with it.
    pub(crate) text: Option<(Texts, Key)>,
    pub(crate) bytes: Vec<u8>,
}

impl Snapshot<'_> {
    pub(crate) fn has_pushable(&self) -> Result<bool> {
        Ok(!self.pushable(Queue::All, 1)?.is_empty() && !self.is_read_only()?)
    }

    pub(crate) fn pushable(&self, queue: Queue, limit: usize) -> Result<Vec<RecordId>> {
        let fresh = "json_each((SELECT value FROM settings WHERE name = 'fresh')) AS fresh
                     CROSS JOIN records ON records.id = unhex(fresh.value)";
        let (source, condition) = match queue {
            Queue::Erasures => ("records", "AND kind IS NULL AND logged IS NOT NULL"),
            Queue::Tombstones => ("records", "AND kind IS NULL"),
            Queue::Fresh => (fresh, "ORDER BY fresh.key"),
            Queue::All => ("records", "ORDER BY kind"),
            Queue::ToReseal => ("records", "AND logged = hex(digest)"),
        };
        let query =
            format!("SELECT records.id FROM {source} WHERE {IS_PUSHABLE} {condition} LIMIT ?");
        let values = params![MAX_PUSHED_BYTES, Obstacle::NewerFormat as i64, limit];
        Ok(self.sql.rows(&query, values, |row| row.get(0).map(RecordId))?)
    }

    /// A record, if it may be pushed.
    pub(crate) fn unpushed(&self, id: RecordId) -> Result<Option<Unpushed>> {
        let query =
            format!("SELECT digest, kind, key, bytes FROM records WHERE id = ? AND {IS_PUSHABLE}");
        let values = params![id.0, MAX_PUSHED_BYTES, Obstacle::NewerFormat as i64];
        Ok(self.sql.row(&query, values, |row| {
            let kind = row.get::<Option<i64>>(1)?;
            let texts = Texts::ALL.into_iter().find(|it| Some(it.kind() as i64) == kind);
            let text = texts.zip(row.get::<Option<String>>(2)?.map(Key::new));
            Ok(Unpushed { digest: row.get(0)?, text, bytes: row.get(3)? })
        })?)
    }

    pub(crate) fn has_newer_entries(&self) -> Result<bool> {
        Ok(self.entries_set_aside()?.iter().any(|entry| entry.obstacle == Obstacle::NewerFormat))
    }

    pub(crate) fn unpushed_count(&self) -> Result<usize> {
        let query = "SELECT count(*) FROM records WHERE logged IS NOT digest AND NOT is_local";
        Ok(self.sql.value(query, params![])?)
    }

    /// Visits the id and digest of every record that belongs in the log.
    pub(crate) fn for_each_digest(&self, mut visit: impl FnMut(RecordId, Digest)) -> Result<()> {
        self.sql.for_each("SELECT id, digest FROM records WHERE NOT is_local", params![], |row| {
            visit(RecordId(row.get(0)?), row.get(1)?);
            Ok(())
        })
    }

    pub(crate) fn entries_set_aside(&self) -> Result<Vec<SetAside>> {
        let query = "SELECT record, position, obstacle FROM set_aside ORDER BY position";
        Ok(self.sql.rows(query, params![], |row| {
            let obstacle = match row.get::<i64>(2)? {
                0 => Obstacle::Damaged,
                1 => Obstacle::OtherKey,
                _ => Obstacle::NewerFormat,
            };
            Ok(SetAside { record: RecordId(row.get(0)?), position: row.get(1)?, obstacle })
        })?)
    }
}

impl Transaction<'_> {
    /// Notes what the record's newest entry holds. `None` has the record pushed again.
    pub(crate) fn mark_logged(&self, id: RecordId, digest: Option<Digest>) -> Result<()> {
        let update = "UPDATE records SET logged = ?1, is_local = is_local AND digest IS NOT ?1 WHERE id = ?2";
        self.sql.execute(update, params![digest, id.0])?;
        self.sql.execute("DELETE FROM set_aside WHERE record = ?", params![id.0])?;
        Ok(())
    }

    pub(crate) fn set_aside(&self, entry: SetAside) -> Result<()> {
        // Where we hold the record, pushing it repairs the log.
        if entry.obstacle != Obstacle::NewerFormat {
            self.mark_logged(entry.record, None)?;
        }
        let values = params![entry.record.0, entry.position, entry.obstacle as i64];
        self.sql.execute("REPLACE INTO set_aside VALUES (?, ?, ?)", values)?;
        Ok(())
    }

    pub(super) fn note_as_fresh(&self, records: &[RecordId]) -> Result<()> {
        if records.is_empty() {
            return Ok(());
        }
        let mut fresh = Vec::new();
        let newest = records.iter().rev().map(RecordId::to_string);
        for id in newest.chain(self.setting(FRESH)?.unwrap_or_default()) {
            if fresh.len() < FRESH_RECORDS && !fresh.contains(&id) {
                fresh.push(id);
            }
        }
        self.set_setting(FRESH, &fresh)
    }

    /// Has all that the log holds pushed again. Spelt in hex, a digest no longer equals the record's.
    pub(crate) fn retire_logged(&self) -> Result<()> {
        Ok(self
            .sql
            .execute_script("UPDATE records SET logged = hex(digest) WHERE logged = digest")?)
    }

    /// Assumes that the log holds nothing.
    pub(crate) fn forget_log(&self) -> Result<()> {
        Ok(self.sql.execute_script(
            "UPDATE records SET logged = NULL WHERE logged IS NOT NULL; DELETE FROM set_aside",
        )?)
    }
}
