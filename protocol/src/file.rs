use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use waybook_sql::{Connection, Database, Error, params};

use crate::LogError;
use crate::executor::{Access, Executor, Failure, Row, Rows, Statement};

/// Runs SQL on a local libSQL file.
///
/// A dropped body leaves the disk in two steps. Its row is zeroed and the write-ahead log emptied
/// at once. But when SQLite rebalances a page it may leave a stray copy of a row in unused space,
/// where `secure_delete` does not look, so [`Executor::scrub`] rewrites the file as well.
pub(crate) struct File {
    database: Mutex<Database>,
    needs_scrub: AtomicBool,
}

impl File {
    pub(crate) fn open(path: &Path) -> Result<Self, LogError> {
        let mut database = Database::open(path).map_err(failed)?;
        // A rewrite goes through a temporary copy, which must not have to fit in memory.
        let settings = "PRAGMA secure_delete = ON; PRAGMA temp_store = FILE";
        database.locked(|sql| sql.execute_script(settings)).map_err(failed)?;
        // The last process may have ended before it could scrub.
        Ok(Self { database: Mutex::new(database), needs_scrub: AtomicBool::new(true) })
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
        let _ = self.database.lock().locked(empty_wal);
    }

    fn scrub(&self) -> Result<(), LogError> {
        let rewrite = |sql: &Connection| {
            if self.needs_scrub.swap(false, Ordering::SeqCst) {
                let rewritten = sql.execute_script("VACUUM");
                rewritten.inspect_err(|_| self.needs_scrub.store(true, Ordering::SeqCst))?;
            }
            empty_wal(sql)
        };
        self.database.lock().locked(rewrite).map_err(failed)
    }

    fn copy_to(&self, target: &Path) -> Result<(), LogError> {
        self.database.lock().copy_to(target).map_err(failed)
    }
}

fn run_one(sql: &Connection, index: usize, statement: &Statement) -> Result<Rows, Failure> {
    let rows = sql.rows(statement.sql, statement.params.clone(), |row| row.values().map(Row));
    rows.map_err(|error| Failure::of_statement(index, &error.to_string(), failed(error)))
}

/// Gives way at once to a reader, such as a backup, since every request would wait along.
fn empty_wal(sql: &Connection) -> Result<(), Error> {
    let usual: u64 = sql.value("PRAGMA busy_timeout", params![])?;
    sql.execute_script("PRAGMA busy_timeout = 0")?;
    let emptied = sql.execute("PRAGMA wal_checkpoint(TRUNCATE)", params![]);
    sql.execute_script(&format!("PRAGMA busy_timeout = {usual}"))?;
    emptied.map(drop)
}

fn failed(error: Error) -> LogError {
    LogError::Failed(error.to_string())
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Other(failed(error))
    }
}
