use std::cell::RefCell;
use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use pollster::block_on;

use crate::{Error, FromValue, Result, Value};

/// Filters generate SQL, so the cache of prepared statements needs a bound.
const CACHED_STATEMENTS: usize = 200;

/// Runs statements. [`Database`](crate::Database) lends one out inside a transaction.
pub struct Connection {
    statements: RefCell<HashMap<String, libsql::Statement>>,
    inner: libsql::Connection,
}

/// The current row of a query.
pub struct Row(libsql::Row);

impl Row {
    /// Reads a column, counting from 0.
    pub fn get<T: FromValue>(&self, column: usize) -> Result<T> {
        let mismatch = || Error::Damaged(format!("column {column} holds an unexpected value"));
        // libsql panics on text that is not UTF-8.
        let value = catch_unwind(AssertUnwindSafe(|| self.0.get_value(column as i32)))
            .map_err(|_| mismatch())?
            .map_err(Error::from_libsql)?;
        T::from_value(Value::from_libsql(value)).ok_or_else(mismatch)
    }

    /// Reads every column.
    pub fn values(&self) -> Result<Vec<Value>> {
        (0..self.0.column_count() as usize).map(|column| self.get(column)).collect()
    }
}

impl Connection {
    pub(crate) fn new(inner: libsql::Connection) -> Self {
        Self { statements: RefCell::default(), inner }
    }

    pub(crate) fn in_transaction(&self) -> bool {
        !self.inner.is_autocommit()
    }

    pub(crate) fn set_busy_timeout(&self, timeout: Duration) -> Result<()> {
        self.inner.busy_timeout(timeout).map_err(Error::from_libsql)
    }

    /// Runs several statements that take no parameters.
    pub fn execute_script(&self, sql: &str) -> Result<()> {
        block_on(self.inner.execute_batch(sql)).map(drop).map_err(Error::from_libsql)
    }

    /// Runs one statement, and returns the number of rows that it changed.
    pub fn execute(&self, sql: &str, params: Vec<Value>) -> Result<u64> {
        self.for_each(sql, params, |_| Ok::<_, Error>(()))?;
        Ok(self.inner.changes())
    }

    /// Runs one statement and visits its rows. The visitor may run further statements.
    pub fn for_each<E: From<Error>>(
        &self,
        sql: &str,
        params: Vec<Value>,
        visit: impl FnMut(&Row) -> Result<(), E>,
    ) -> Result<(), E> {
        // Taken out of the cache, so that a nested run of the same SQL gets its own cursor.
        let cached = self.statements.borrow_mut().remove_entry(sql);
        let (sql, statement) = match cached {
            Some(entry) => entry,
            None => (sql.into(), block_on(self.inner.prepare(sql)).map_err(Error::from_libsql)?),
        };
        let outcome = visit_rows(&statement, params, visit);
        statement.reset();

        let mut statements = self.statements.borrow_mut();
        if statements.len() >= CACHED_STATEMENTS {
            statements.clear();
        }
        statements.insert(sql, statement);
        outcome
    }

    /// Collects a query's rows.
    pub fn rows<T>(
        &self,
        sql: &str,
        params: Vec<Value>,
        mut read: impl FnMut(&Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut rows = Vec::new();
        self.for_each(sql, params, |row| read(row).map(|item| rows.push(item)))?;
        Ok(rows)
    }

    /// Reads a query that returns at most one row.
    pub fn row<T>(
        &self,
        sql: &str,
        params: Vec<Value>,
        read: impl FnMut(&Row) -> Result<T>,
    ) -> Result<Option<T>> {
        Ok(self.rows(sql, params, read)?.pop())
    }

    /// Collects the first column of a query.
    pub fn column<T: FromValue>(&self, sql: &str, params: Vec<Value>) -> Result<Vec<T>> {
        self.rows(sql, params, |row| row.get(0))
    }

    /// Reads a query that always returns exactly one value, such as a count.
    pub fn value<T: FromValue>(&self, sql: &str, params: Vec<Value>) -> Result<T> {
        self.row(sql, params, |row| row.get(0))?
            .ok_or_else(|| Error::Damaged(format!("no row answers `{sql}`")))
    }
}

fn visit_rows<E: From<Error>>(
    statement: &libsql::Statement,
    params: Vec<Value>,
    mut visit: impl FnMut(&Row) -> Result<(), E>,
) -> Result<(), E> {
    // An unbound parameter would silently keep the value of the previous run.
    let (given, expected) = (params.len(), statement.parameter_count());
    if given != expected {
        return Err(Error::Other(format!("{given} parameters given, {expected} expected")).into());
    }
    let params: Vec<_> = params.into_iter().map(Value::into_libsql).collect();
    let mut rows = block_on(statement.query(params)).map_err(Error::from_libsql)?;
    while let Some(row) = block_on(rows.next()).map_err(Error::from_libsql)? {
        visit(&Row(row))?;
    }
    Ok(())
}
