mod rewrite;

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use waybook_sql::{Connection, Database, Error};

use crate::LogError;
use crate::executor::{Access, Executor, Failure, Row, Rows, Statement};

/// Runs SQL on a local libSQL file.
///
/// A dropped body leaves the disk in two steps. Its row is zeroed and the write-ahead log emptied
/// at once. But when SQLite rebalances a page it may leave a stray copy of a row in unused space,
/// where `secure_delete` does not look, so [`Executor::scrub`] rewrites the table as well.
pub(crate) struct File {
    database: Mutex<Database>,
    needs_scrub: AtomicBool,
}

impl File {
    pub(crate) fn open(path: &Path) -> Result<Self, LogError> {
        let mut database = Database::open(path).map_err(failed)?;
        let prepare = |sql: &Connection| {
            sql.execute_script("PRAGMA secure_delete = ON").and_then(|()| rewrite::prepare(sql))
        };
        database.locked(prepare).map_err(failed)?;
        // The last process may have ended before it could scrub.
        Ok(Self { database: Mutex::new(database), needs_scrub: AtomicBool::new(true) })
    }

    /// Gives way at once to a reader, such as a backup, since every request would wait along.
    fn empty_wal(&self) -> Result<(), Error> {
        self.database.lock().checkpoint_within(Duration::ZERO).map(drop)
    }

    fn rewrite_bodies(&self) -> Result<(), Error> {
        // One that an earlier process began may have copied bodies that were dropped since.
        self.finish_rewrite()?;
        self.database.lock().write(rewrite::begin)?;
        self.finish_rewrite()
    }

    /// Leaves the database to the other calls for half of the time.
    fn finish_rewrite(&self) -> Result<(), Error> {
        loop {
            let (is_done, took) = {
                let (mut database, started) = (self.database.lock(), Instant::now());
                (database.write(rewrite::advance)?, started.elapsed())
            };
            if is_done {
                return Ok(());
            }
            std::thread::sleep(took);
        }
    }
}

impl Executor for File {
    fn run(&self, access: Access, statements: &[Statement]) -> Result<Vec<Rows>, Failure> {
        let work = |sql: &Connection| {
            statements.iter().enumerate().map(|(index, one)| run_one(sql, index, one)).collect()
        };
        match access {
            Access::Read => self.database.lock().read(work),
            Access::Write => self.database.lock().write(work),
        }
    }

    fn poll_interval(&self, _quiet: Duration) -> Duration {
        Duration::from_millis(20)
    }

    fn bodies_dropped(&self) {
        self.needs_scrub.store(true, Ordering::SeqCst);
        // The append has committed whatever happens here, and the next scrub tries again.
        let _ = self.empty_wal();
    }

    fn scrub(&self) -> Result<(), LogError> {
        if self.needs_scrub.swap(false, Ordering::SeqCst) {
            let rewritten = self.rewrite_bodies().map_err(failed);
            rewritten.inspect_err(|_| self.needs_scrub.store(true, Ordering::SeqCst))?;
        }
        self.empty_wal().map_err(failed)
    }

    fn copy_to(&self, target: &Path) -> Result<(), LogError> {
        self.database.lock().copy_to(target).map_err(failed)
    }
}

fn run_one(sql: &Connection, index: usize, statement: &Statement) -> Result<Rows, Failure> {
    let rows = sql.rows(statement.sql, statement.params.clone(), |row| row.values().map(Row));
    rows.map_err(|error| Failure::of_statement(index, &error.to_string(), failed(error)))
}

fn failed(error: Error) -> LogError {
    LogError::Failed(error.to_string())
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Other(failed(error))
    }
}
