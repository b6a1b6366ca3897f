//! The tables that hold logs and tokens, the same on a local file and on Turso.

mod pace;
mod sql_log;
mod statements;
mod tokens;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use waybook_sql::params;

pub use self::sql_log::SqlLog;
pub use self::tokens::{Grant, Rights, TokenHash};
use crate::executor::{Access, Executor, Failure, Rows, Statement};
use crate::file::File;
use crate::hrana::Hrana;
use crate::http::Remote;
use crate::{Address, LogError};

/// The space of a device that talks to Turso directly, and of a token that names none.
pub const DEFAULT_SPACE: &str = "default";

const SCHEMA: &str = include_str!("schema.sql");
const SCHEMA_VERSION: u32 = 1;
const READ_VERSION: &str = "SELECT value FROM waybook_meta WHERE name = 'schema'";
const GUARD_VERSION: &str =
    "UPDATE waybook_meta SET value = NULL WHERE name = 'schema' AND value > ?1";

/// A database of logs, one for each space. Clones share a connection, and every call blocks.
#[derive(Clone)]
pub struct Store(Arc<dyn Executor>);

impl Store {
    /// Opens or creates a local libSQL file.
    pub fn open_file(path: &Path) -> Result<Self, LogError> {
        let store = Self(Arc::new(File::open(path)?));
        store.prepare()?;
        Ok(store)
    }

    /// Prepares to use a Turso database, without touching the network.
    pub fn on_turso(address: &Address, token: &str, timeout: Duration) -> Result<Self, LogError> {
        if !address.is_turso() {
            let rule = "a database's address starts with libsql://, turso:// or libsql+http://";
            return Err(LogError::Address(rule.into()));
        }
        Ok(Self(Arc::new(Hrana::new(Remote::new(address, token, timeout)?))))
    }

    /// The log of one space, which may grow to `quota` bytes.
    pub fn log(&self, space: &str, quota: u64) -> SqlLog {
        SqlLog::new(self.clone(), space, quota)
    }

    /// Fails unless the database takes writes.
    pub fn check_writable(&self) -> Result<(), LogError> {
        let rewrite = "INSERT OR REPLACE INTO waybook_meta VALUES ('schema', ?1)";
        self.write([Statement::new(rewrite, params![SCHEMA_VERSION])]).map(drop)
    }

    /// Rewrites a local file's bodies if any were dropped since the last call, so that no stray
    /// copy of one is left. Other calls go on meanwhile.
    pub fn scrub(&self) -> Result<(), LogError> {
        self.0.scrub()
    }

    /// Copies a local file to a new or empty one, while other processes go on writing.
    pub fn back_up(&self, target: &Path) -> Result<(), LogError> {
        self.0.copy_to(target)
    }

    /// Reads from one snapshot, if the schema is one that we know.
    fn read<const N: usize>(&self, queries: [Statement; N]) -> Result<[Rows; N], LogError> {
        let mut statements = Vec::from(queries);
        statements.push(Statement::new(READ_VERSION, params![]));
        let mut results = self.run(Access::Read, &statements)?;
        refuse_newer(results.pop().unwrap_or_default())?;
        Ok(one_each(results))
    }

    /// Writes in one transaction, if the schema is one that we know.
    fn write<const N: usize>(&self, changes: [Statement; N]) -> Result<[Rows; N], LogError> {
        Ok(one_each(self.write_all(changes.into())?))
    }

    fn write_all(&self, mut statements: Vec<Statement>) -> Result<Vec<Rows>, Failure> {
        statements.insert(0, Statement::new(GUARD_VERSION, params![SCHEMA_VERSION]));
        match self.run(Access::Write, &statements) {
            Ok(results) => Ok(results.into_iter().skip(1).collect()),
            Err(Failure::Guard(0)) => {
                self.has_schema()?;
                Err(LogError::Failed("the database changed its format meanwhile".into()).into())
            }
            Err(Failure::Guard(index)) => Err(Failure::Guard(index - 1)),
            Err(failure) => Err(failure),
        }
    }

    /// Runs a transaction, making the tables first if it writes to a database that is new.
    fn run(&self, access: Access, statements: &[Statement]) -> Result<Vec<Rows>, Failure> {
        match self.0.run(access, statements) {
            Err(Failure::MissingTable) => {
                if !self.has_schema()? && matches!(access, Access::Read) {
                    return Ok(Vec::new());
                }
                self.create_tables()?;
                self.0.run(access, statements)
            }
            Err(failure @ Failure::Statement(_)) => {
                // A newer schema would be the real reason, whichever statement tripped over it.
                self.has_schema()?;
                Err(failure)
            }
            outcome => outcome,
        }
    }

    fn prepare(&self) -> Result<(), LogError> {
        if self.has_schema()? { Ok(()) } else { self.create_tables() }
    }

    /// Whether the tables have been made. It is an error if a newer release made them.
    fn has_schema(&self) -> Result<bool, LogError> {
        match self.0.run(Access::Read, &[Statement::new(READ_VERSION, params![])]) {
            Ok(mut results) => refuse_newer(results.pop().unwrap_or_default()).map(|()| true),
            Err(Failure::MissingTable) => Ok(false),
            Err(failure) => Err(failure.into()),
        }
    }

    fn create_tables(&self) -> Result<(), LogError> {
        let statements: Vec<_> =
            SCHEMA.split(';').map(|sql| Statement::new(sql.trim(), params![])).collect();
        self.0.run(Access::Write, &statements)?;
        Ok(())
    }
}

fn refuse_newer(mut version: Rows) -> Result<(), LogError> {
    match version.pop().map(|mut row| row.take(0)).transpose()? {
        Some(version) if version > SCHEMA_VERSION => Err(LogError::NewerFormat(version)),
        _ => Ok(()),
    }
}

/// The rows of the first `N` statements.
fn one_each<const N: usize>(results: Vec<Rows>) -> [Rows; N] {
    let mut results = results.into_iter();
    std::array::from_fn(|_| results.next().unwrap_or_default())
}
