//! How often each memory was found on this device. The counts never leave it.

use std::collections::HashMap;

use waybook_sql::params;

use super::{MemoryId, Snapshot, Transaction};
use crate::Result;
use crate::model::Time;

/// A use replicates only if the last that did, or the memory's creation, is this much older.
const SHARED_EVERY_DAYS: u32 = 7;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Usage {
    pub(crate) count: u64,
    pub(crate) last_at: Time,
}

impl Snapshot<'_> {
    pub(crate) fn usage(&self, id: MemoryId) -> Result<Option<Usage>> {
        let query = "SELECT count, last_at FROM usage WHERE memory = ?";
        Ok(self.sql.row(query, params![id], |row| {
            Ok(Usage { count: row.get(0)?, last_at: Time::from_micros(row.get(1)?) })
        })?)
    }
}

impl Transaction<'_> {
    pub(crate) fn add_uses(&self, uses: &HashMap<MemoryId, Usage>) -> Result<()> {
        for (&id, usage) in uses {
            self.share_past_use(id)?;
            self.sql.execute(
                "INSERT INTO usage SELECT id, ?2, ?3 FROM memories WHERE id = ?1
                 ON CONFLICT DO UPDATE SET count = count + ?2, last_at = max(last_at, ?3)",
                params![id, usage.count, usage.last_at.micros()],
            )?;
        }
        Ok(())
    }

    /// Tells other devices the day of a memory's last use, once that day is over. So a search
    /// never causes a push by itself, and no device archives what another relies on. What one
    /// reads is no business of one's team.
    pub(crate) fn share_past_use(&self, id: MemoryId) -> Result<()> {
        let day = self.usage(id)?.map(|usage| usage.last_at.start_of_utc_day());
        let Some(day) = day.filter(|&day| day < self.now.start_of_utc_day()) else { return Ok(()) };
        if let Some(memory) = self.memory_by_id(id)?
            && memory.last_used.unwrap_or(memory.created_at) <= day.minus_days(SHARED_EVERY_DAYS)
            && !self.is_shared()?
        {
            self.edit_memory(&memory.key, |editor, _| editor.set_used(day))?;
        }
        Ok(())
    }
}

impl Snapshot<'_> {
    /// The memories for which [`Transaction::share_past_use`] has something to tell.
    pub(crate) fn unshared_uses(&self, now: Time) -> Result<Vec<MemoryId>> {
        let week = now.micros() - now.minus_days(SHARED_EVERY_DAYS + 1).micros();
        Ok(self.sql.column(
            "SELECT id FROM usage JOIN catalog ON id = memory
             WHERE last_at < ? AND last_at - used_at >= ?",
            params![now.start_of_utc_day().micros(), week],
        )?)
    }
}
