//! What the log holds of each record. A record is unpushed while the log holds less than it does.

use std::ops::ControlFlow;

use waybook_sql::params;

use super::{Snapshot, Transaction};
use crate::Result;
use crate::model::Key;
use crate::record::{Digest, Kind, RecordId};

/// What fits a log entry, once it is framed and sealed.
pub(crate) const MAX_PUSHED_BYTES: usize = waybook_protocol::MAX_BODY_BYTES - 100;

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
    pub(crate) id: RecordId,
    pub(crate) digest: Digest,
    pub(crate) is_erased: bool,
    pub(crate) memory: Option<Key>,
    pub(crate) bytes: Vec<u8>,
}

impl Snapshot<'_> {
    /// Visits the records that may be pushed, tombstones first, until `visit` breaks.
    pub(crate) fn for_each_pushable(
        &self,
        limit: usize,
        mut visit: impl FnMut(Unpushed) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        for rowid in self.pushable(limit)? {
            let query = "SELECT id, digest, iif(kind = ?, key, NULL), bytes, kind IS NULL
                         FROM records WHERE rowid = ?";
            let record = self.sql.row(query, params![Kind::Memory as i64, rowid], |row| {
                let (id, memory) = (RecordId(row.get(0)?), row.get::<Option<String>>(2)?);
                let memory = memory.map(Key::new);
                Ok(Unpushed {
                    id,
                    digest: row.get(1)?,
                    memory,
                    bytes: row.get(3)?,
                    is_erased: row.get(4)?,
                })
            })?;
            if record.map(&mut visit).transpose()?.is_some_and(|flow| flow.is_break()) {
                break;
            }
        }
        Ok(())
    }

    pub(crate) fn has_pushable(&self) -> Result<bool> {
        Ok(!self.pushable(1)?.is_empty())
    }

    /// A record that merging has made too large for the log waits, and holds up no other.
    pub(crate) fn pushable(&self, limit: usize) -> Result<Vec<i64>> {
        Ok(self.sql.column(
            "SELECT rowid FROM records WHERE logged IS NOT digest AND length(bytes) <= ?
                 AND id NOT IN (SELECT record FROM set_aside WHERE obstacle = ?)
             ORDER BY kind LIMIT ?",
            params![MAX_PUSHED_BYTES, Obstacle::NewerFormat as i64, limit],
        )?)
    }

    pub(crate) fn has_newer_entries(&self) -> Result<bool> {
        Ok(self.entries_set_aside()?.iter().any(|entry| entry.obstacle == Obstacle::NewerFormat))
    }

    pub(crate) fn unpushed_count(&self) -> Result<usize> {
        Ok(self.sql.value("SELECT count(*) FROM records WHERE logged IS NOT digest", params![])?)
    }

    /// Visits the id and digest of every record.
    pub(crate) fn for_each_digest(&self, mut visit: impl FnMut(RecordId, Digest)) -> Result<()> {
        self.sql.for_each("SELECT id, digest FROM records", params![], |row| {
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
        self.sql.execute("UPDATE records SET logged = ? WHERE id = ?", params![digest, id.0])?;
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

    /// Assumes that the log holds nothing.
    pub(crate) fn forget_log(&self) -> Result<()> {
        Ok(self.sql.execute_script(
            "UPDATE records SET logged = NULL WHERE logged IS NOT NULL; DELETE FROM set_aside",
        )?)
    }
}
