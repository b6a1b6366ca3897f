//! The seam between the log's SQL and the database that runs it.

use std::path::Path;
use std::time::Duration;

use waybook_sql::{FromValue, Value};

use crate::{LogError, Portions};

/// Runs SQL on a local file or on Turso.
pub(crate) trait Executor: Send + Sync {
    /// Runs the statements as one transaction, and returns the rows of each.
    ///
    /// They are all given at once because a remote transaction must not span round trips.
    fn run(&self, access: Access, statements: &[Statement]) -> Result<Vec<Rows>, Failure>;

    /// How often to ask for the head of a log that has not changed for `quiet`.
    fn poll_interval(&self, quiet: Duration) -> Duration;

    fn portions(&self) -> Portions {
        Portions::LARGEST
    }

    /// Hears that a commit dropped bodies, which should now leave the disk.
    fn bodies_dropped(&self) {}

    /// Removes what is left on disk of dropped bodies, where that is in our hands.
    fn scrub(&self) -> Result<(), LogError> {
        Ok(())
    }

    /// Writes a consistent copy of the database to a new or empty file.
    fn copy_to(&self, target: &Path) -> Result<(), LogError>;
}

#[derive(Clone, Copy)]
pub(crate) enum Access {
    Read,
    Write,
}

/// SQL with positional parameters. Its text is fixed, so no input can become part of it.
pub(crate) struct Statement {
    pub(crate) sql: &'static str,
    pub(crate) params: Vec<Value>,
}

impl Statement {
    pub(crate) fn new(sql: &'static str, params: Vec<Value>) -> Self {
        Self { sql, params }
    }
}

pub(crate) type Rows = Vec<Row>;

pub(crate) struct Row(pub(crate) Vec<Value>);

impl Row {
    /// Moves a column out, counting from 0.
    pub(crate) fn take<T: FromValue>(&mut self, column: usize) -> Result<T, LogError> {
        let value = self.0.get_mut(column).map(|value| std::mem::replace(value, Value::Null));
        value
            .and_then(T::from_value)
            .ok_or_else(|| LogError::Failed("the database holds an unexpected value".into()))
    }
}

/// Why a transaction failed.
pub(crate) enum Failure {
    /// A statement names a table that does not exist.
    MissingTable,
    /// The guard at this index among the statements stopped the transaction.
    ///
    /// A remote batch can only branch on errors, so a guard is a statement that writes NULL into a
    /// NOT NULL column when its condition is broken.
    Guard(usize),
    /// A statement failed for another reason.
    Statement(LogError),
    /// No statement is to blame. The transaction may have committed.
    Other(LogError),
}

impl Failure {
    /// Tells failures apart by the database's `message`, since servers disagree on error codes.
    pub(crate) fn of_statement(index: usize, message: &str, otherwise: LogError) -> Self {
        if message.contains("no such table") {
            Self::MissingTable
        } else if message.contains("NOT NULL constraint failed") {
            Self::Guard(index)
        } else {
            Self::Statement(otherwise)
        }
    }
}

impl From<LogError> for Failure {
    fn from(error: LogError) -> Self {
        Self::Other(error)
    }
}

impl From<Failure> for LogError {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::MissingTable | Failure::Guard(_) => {
                Self::Failed("the database's tables are not as Waybook made them".into())
            }
            Failure::Statement(error) | Failure::Other(error) => error,
        }
    }
}
