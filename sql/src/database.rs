use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::Duration;

use libsql::OpenFlags;
use pollster::block_on;

use crate::lock::{Held, WriteLock};
use crate::{Connection, Error, Result, params};

/// Writers queue on the file lock. This only covers waiting for readers, and for recovery.
const BUSY_TIMEOUT: Duration = Duration::from_secs(10);
/// Closing checkpoints only if no other connection is open, so it can do without the lock.
const CLOSING_PATIENCE: Duration = Duration::from_millis(50);

/// One connection to a database file. Any number may be open, in any number of processes.
pub struct Database {
    // Closing checkpoints, so the connection is declared, and thus dropped, before the lock.
    connection: Connection,
    lock: Option<WriteLock>,
    patience: Duration,
    path: PathBuf,
}

impl Database {
    /// How long a write waits for another, before it fails with [`Error::Busy`].
    pub const PATIENCE: Duration = Duration::from_secs(12);

    /// Opens or creates a database in write-ahead mode. A commit is on disk when it returns.
    pub fn open(path: &Path) -> Result<Self> {
        let lock = WriteLock::beside(path).map_err(|error| Error::from_io(path, error))?;
        let mut database = Self::connect(path, OpenFlags::default(), Some(lock))?;
        database.connection.execute_script("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON")?;
        // Whoever commits next waits for a checkpoint, and SQLite's own are four times this size.
        database.connection.execute("PRAGMA wal_autocheckpoint = 250", params![])?;
        let mode = database.connection.value::<String>("PRAGMA journal_mode", params![]);
        if !mode.is_ok_and(|mode| mode == "wal") {
            database.locked(|sql| sql.execute("PRAGMA journal_mode = WAL", params![]))?;
        }
        Ok(database)
    }

    /// Opens a database that exists, for reading only.
    pub fn open_read_only(path: &Path) -> Result<Self> {
        Self::connect(path, OpenFlags::SQLITE_OPEN_READ_ONLY, None)
    }

    /// Opens another program's database for reading, and neither makes nor changes a file beside it.
    /// A write-ahead log that lacks its index cannot be read so, and is an error.
    pub fn open_as_guest(path: &Path) -> Result<Self> {
        const OPEN_URI: OpenFlags = OpenFlags::from_bits_retain(0x40);
        let path = path.canonicalize().map_err(|error| open_error(path, error))?;
        let is_beside = |suffix| Path::new(&format!("{}{suffix}", path.display())).exists();
        let mut address =
            url::Url::from_file_path(&path).map_err(|()| open_error(&path, "it has no address"))?;
        // Without a log or a journal nobody has it open, and SQLite would make a log to read it.
        let is_in_use = is_beside("-wal") || is_beside("-journal");
        address.set_query(Some(if is_in_use { "readonly_shm=1" } else { "immutable=1" }));
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OPEN_URI;
        Self::connect_to(Path::new(address.as_str()), path, flags, None)
    }

    fn connect(path: &Path, flags: OpenFlags, lock: Option<WriteLock>) -> Result<Self> {
        // An absolute path cannot be mistaken for `:memory:` or a `file:` address.
        let path = std::path::absolute(path).map_err(|error| open_error(path, error))?;
        Self::connect_to(&path.clone(), path, flags, lock)
    }

    fn connect_to(
        name: &Path,
        path: PathBuf,
        flags: OpenFlags,
        lock: Option<WriteLock>,
    ) -> Result<Self> {
        let connection = block_on(libsql::Builder::new_local(name).flags(flags).build())
            .and_then(|database| database.connect())
            .map_err(|error| open_error(&path, error))?;
        let connection = Connection::new(connection);
        connection.set_busy_timeout(BUSY_TIMEOUT)?;
        Ok(Self { connection, lock, patience: Self::PATIENCE, path })
    }

    /// The process that writes to the database at `path`, or did so last, where the system tells.
    pub fn last_writer(path: &Path) -> Option<u32> {
        crate::lock::holder(path)
    }

    /// Changes [`Self::PATIENCE`] for this connection.
    pub fn set_patience(&mut self, patience: Duration) {
        self.patience = patience;
    }

    /// Empties its cache of pages.
    pub fn shrink(&mut self) {
        let _only_memory_is_at_stake = self.connection.execute_script("PRAGMA shrink_memory");
    }

    /// Runs `work` on one consistent snapshot. It must not write.
    pub fn read<T, E: From<Error>>(
        &mut self,
        work: impl FnOnce(&Connection) -> Result<T, E>,
    ) -> Result<T, E> {
        // It never commits, which would fail once `work` has met a damaged page and gone on.
        let _transaction = Transaction::begin(&self.connection, "BEGIN")?;
        work(&self.connection)
    }

    /// Runs `work` in a write transaction, which commits if it succeeds.
    pub fn write<T, E: From<Error>>(
        &mut self,
        work: impl FnOnce(&Connection) -> Result<T, E>,
    ) -> Result<T, E> {
        self.write_politely(|sql, _| work(sql))
    }

    /// Like [`Self::write`], for work that asks now and then whether another writer is waiting.
    pub fn write_politely<T, E: From<Error>>(
        &mut self,
        work: impl FnOnce(&Connection, &dyn Fn() -> bool) -> Result<T, E>,
    ) -> Result<T, E> {
        let _held = self.hold_lock()?;
        let _transaction = Transaction::begin(&self.connection, "BEGIN IMMEDIATE")?;
        let value = work(&self.connection, &|| self.lock.iter().any(WriteLock::is_awaited))?;
        self.connection.execute("COMMIT", params![])?;
        Ok(value)
    }

    /// Runs `work` under the write lock but outside a transaction, as `VACUUM` and pragmas need.
    pub fn locked<T, E: From<Error>>(
        &mut self,
        work: impl FnOnce(&Connection) -> Result<T, E>,
    ) -> Result<T, E> {
        let _held = self.hold_lock()?;
        work(&self.connection)
    }

    fn hold_lock(&self) -> Result<Held<'_>> {
        let lock = self.lock.as_ref().ok_or_else(|| open_error(&self.path, "it is read-only"))?;
        let held =
            lock.acquire(self.patience).map_err(|error| Error::from_io(&self.path, error))?;
        held.ok_or_else(|| Error::Busy { process: Self::last_writer(&self.path) })
    }

    /// Empties the write-ahead log into the file. Returns false if a reader stood in the way.
    pub fn checkpoint(&mut self) -> Result<bool> {
        self.checkpoint_within(BUSY_TIMEOUT)
    }

    /// Like [`Self::checkpoint`], but it waits only this long for readers, as all writers then do.
    pub fn checkpoint_within(&mut self, patience: Duration) -> Result<bool> {
        self.locked(|sql| {
            sql.set_busy_timeout(patience)?;
            let is_busy = sql.value::<bool>("PRAGMA wal_checkpoint(TRUNCATE)", params![]);
            sql.set_busy_timeout(BUSY_TIMEOUT).and(is_busy.map(|is_busy| !is_busy))
        })
    }

    /// Writes a consistent copy to a new or empty file, while others go on writing.
    pub fn copy_to(&mut self, target: &Path) -> Result<()> {
        let absolute = std::path::absolute(target).map_err(|error| open_error(target, error))?;
        let name = absolute.to_str().ok_or_else(|| open_error(target, "its name is not UTF-8"))?;
        self.connection.execute("VACUUM INTO ?", params![name])?;
        // SQLite does not flush the copy.
        let copy = File::options().write(true).open(target);
        copy.and_then(|file| file.sync_all()).map_err(|error| open_error(target, error))
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        if let Some(lock) = &self.lock {
            // Released when the file closes.
            let _ = lock.acquire(CLOSING_PATIENCE).map(std::mem::forget);
        }
    }
}

/// Rolls back unless it was committed, so that a panic also leaves the connection usable.
struct Transaction<'a>(&'a Connection);

impl<'a> Transaction<'a> {
    fn begin(connection: &'a Connection, statement: &str) -> Result<Self> {
        connection.execute(statement, params![]).map(|_| Self(connection))
    }
}

impl Drop for Transaction<'_> {
    fn drop(&mut self) {
        if self.0.in_transaction() {
            let _ = self.0.execute("ROLLBACK", params![]);
        }
    }
}

fn open_error(path: &Path, reason: impl ToString) -> Error {
    Error::Open { path: path.into(), reason: reason.to_string() }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn database(folder: &tempfile::TempDir) -> Database {
        let mut database = Database::open(&folder.path().join("test.db")).unwrap();
        database.write(|sql| sql.execute_script("CREATE TABLE IF NOT EXISTS t (v)")).unwrap();
        database
    }

    fn insert(sql: &Connection, value: impl Into<crate::Value>) -> Result<u64> {
        sql.execute("INSERT INTO t VALUES (?)", vec![value.into()])
    }

    #[test]
    fn a_statement_run_again_takes_its_new_parameters_whole() {
        let folder = tempfile::tempdir().unwrap();
        let mut database = database(&folder);
        let texts = ["one", "", "nul\0inside"];
        for text in texts {
            database.write(|sql| insert(sql, text)).unwrap();
        }
        let stored = database.read(|sql| sql.column::<String>("SELECT v FROM t", params![]));
        assert_eq!(stored.unwrap(), texts);
    }

    #[test]
    fn a_wrong_type_or_parameter_count_is_an_error() {
        let folder = tempfile::tempdir().unwrap();
        let mut database = database(&folder);
        assert_eq!(database.read(|sql| sql.value::<f64>("SELECT 2", params![])).unwrap(), 2.0);
        assert!(database.read(|sql| sql.value::<i64>("SELECT 'two'", params![])).is_err());
        assert!(database.read(|sql| sql.value::<Option<i64>>("SELECT ?", params![])).is_err());
        let not_utf8 = "SELECT CAST(x'ff' AS TEXT)";
        assert!(database.read(|sql| sql.value::<String>(not_utf8, params![])).is_err());
    }

    #[test]
    fn a_panic_rolls_back_and_releases_the_lock() {
        let folder = tempfile::tempdir().unwrap();
        let (mut first, mut second) = (database(&folder), database(&folder));
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
            first.write::<(), Error>(|sql| panic!("after inserting {} row", insert(sql, 1)?))
        }));
        assert!(outcome.is_err());
        second.write(|sql| insert(sql, 2)).unwrap();
        assert_eq!(first.read(|sql| sql.column::<i64>("SELECT v FROM t", params![])).unwrap(), [2]);
    }

    #[test]
    fn a_commit_waits_for_the_disk_and_a_full_one_loses_nothing() {
        const FULL: i64 = 2;
        let folder = tempfile::tempdir().unwrap();
        let mut database = database(&folder);
        assert_eq!(
            database.read(|sql| sql.value::<i64>("PRAGMA synchronous", params![])).unwrap(),
            FULL
        );

        database.write(|sql| insert(sql, 1)).unwrap();
        database.locked(|sql| sql.execute("PRAGMA max_page_count = 4", params![])).unwrap();
        let outcome =
            database.write(|sql| insert(sql, 2).and_then(|_| insert(sql, vec![0; 1 << 20])));
        assert!(matches!(outcome, Err(Error::DiskFull)));
        assert_eq!(
            database.read(|sql| sql.column::<i64>("SELECT v FROM t", params![])).unwrap(),
            [1]
        );
    }

    #[test]
    fn a_write_holds_the_file_lock() {
        let folder = tempfile::tempdir().unwrap();
        let mut database = database(&folder);
        let lock = File::open(folder.path().join("test.db.lock")).unwrap();
        assert!(database.write(|_| Ok::<_, Error>(lock.try_lock().is_err())).unwrap());
        assert!(lock.try_lock().is_ok());
        lock.unlock().unwrap();
    }

    #[test]
    fn a_writer_gives_up_on_a_holder_and_passes_one_that_is_stuck_in_line() {
        let folder = tempfile::tempdir().unwrap();
        let (mut holder, mut other) = (database(&folder), database(&folder));
        other.set_patience(Duration::from_millis(10));
        let refusal = holder.write(|_| Ok::<_, Error>(other.write(|sql| insert(sql, 1)))).unwrap();
        assert!(
            matches!(refusal, Err(Error::Busy { process }) if process == Some(std::process::id()))
        );

        let turnstile = File::open(folder.path().join("test.db.turn")).unwrap();
        turnstile.lock().unwrap();
        assert!(!holder.write_politely(|_, is_awaited| Ok::<_, Error>(is_awaited())).unwrap());
    }

    #[test]
    fn a_writer_that_waits_goes_before_the_one_that_has_just_written() {
        let folder = tempfile::tempdir().unwrap();
        let (mut busy, mut waiting) = (database(&folder), database(&folder));
        std::thread::scope(|scope| {
            busy.write_politely(|sql, is_awaited| {
                assert!(!is_awaited());
                scope.spawn(|| waiting.write(|sql| insert(sql, 2)).unwrap());
                while !is_awaited() {
                    std::thread::sleep(Duration::from_millis(1));
                }
                insert(sql, 1)
            })
            .unwrap();
            busy.write(|sql| insert(sql, 3)).unwrap();
        });
        let order = busy.read(|sql| sql.column::<i64>("SELECT v FROM t", params![]));
        assert_eq!(order.unwrap(), [1, 2, 3]);
    }
}
