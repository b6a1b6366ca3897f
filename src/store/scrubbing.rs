//! Removes every trace of erased records from the files.
//!
//! Zeroing deleted rows is not enough, since SQLite leaves stale copies when it moves them. So the
//! file is rewritten. That goes through the write-ahead log, and the old pages stay for as long as
//! anyone reads them.

use std::time::{Duration, Instant};

use waybook_sql::{Database, params};

use super::{PASSING_PATIENCE, Setting, Store, Transaction, schema};
use crate::Result;

/// How many erasures and rebuilds have happened since the file was last rewritten.
const UNSCRUBBED: Setting<u64> = Setting::named("unscrubbed");
/// Names the last rewrite, until it has replaced the old pages.
const UNFLUSHED: Setting<u64> = Setting::named("unflushed");

/// Writers wait while a flush waits for readers, so it tries often rather than long.
const ONE_TRY: Duration = Duration::from_millis(100);
const ALL_TRIES: Duration = Duration::from_secs(3);

impl Transaction<'_> {
    /// Has the next [`Store::scrub`] rewrite the file.
    pub(super) fn ask_for_scrub(&self) -> Result<()> {
        self.set_setting(UNSCRUBBED, &(self.setting(UNSCRUBBED)?.unwrap_or(0) + 1))
    }
}

impl Store {
    /// Rewrites the file, if an erasure has asked for it. After a long read, [`Self::flush`] is due.
    pub(crate) fn scrub(&self) -> Result<()> {
        let Some(erasures) = self.read(|db| db.setting(UNSCRUBBED))? else { return Ok(()) };
        schema::remove_backups(&self.backups)?;
        self.write(|tx| self.remove_saved_index().and_then(|()| tx.compact_keywords()))?;
        self.writer(Database::PATIENCE)?.locked(|sql| sql.execute("VACUUM", params![]))?;
        self.write(|tx| {
            tx.clear_setting_if(UNSCRUBBED, &erasures)?;
            tx.set_setting(UNFLUSHED, &rand::random())
        })?;
        let started = Instant::now();
        while !self.flush_within(Database::PATIENCE)? && started.elapsed() < ALL_TRIES {
            std::thread::sleep(ONE_TRY);
        }
        Ok(())
    }

    /// Finishes a scrub, and returns false if a reader still keeps it from that.
    pub(crate) fn flush(&self) -> Result<bool> {
        self.flush_within(PASSING_PATIENCE)
    }

    fn flush_within(&self, patience: Duration) -> Result<bool> {
        let Some(rewrite) = self.read(|db| db.setting(UNFLUSHED))? else { return Ok(true) };
        let is_flushed = self.writer(patience)?.checkpoint_within(ONE_TRY)?;
        if is_flushed {
            // One of the readers that it has waited for may have begun to save what it saw.
            self.remove_partial_index()?;
            self.write_within(patience, |tx| tx.clear_setting_if(UNFLUSHED, &rewrite))?;
        }
        Ok(is_flushed)
    }
}
