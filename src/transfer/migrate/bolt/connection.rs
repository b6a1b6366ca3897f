//! A blocking connection to a Bolt server, which takes and gives JSON values.

use std::time::Duration;

use chrono::{DateTime, FixedOffset, NaiveDate, NaiveDateTime};
use neo4rs::{BoltNull, BoltType, ConfigBuilder, Query, Txn};
use serde_json::Value;
use tokio::runtime::Runtime;
use url::Url;

use crate::{Error, Result};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(20);
const ANSWER_TIMEOUT: Duration = Duration::from_secs(120);
const ROWS_PER_FETCH: usize = 250;

pub(super) struct Connection {
    driver: neo4rs::Graph,
    url: Url,
    // Declared last, so that the driver's sockets are closed first.
    runtime: Runtime,
}

/// A statement, and the list that it knows as `$rows`.
pub(super) type Statement = (String, Vec<Value>);

impl Connection {
    /// Connects, logs in, and sees that the database exists. Without one, it is the user's home.
    pub(super) fn open(
        url: &Url,
        user: &str,
        password: &str,
        database: Option<&str>,
    ) -> Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(|error| Error::backend(url, error))?;
        let mut config = (ConfigBuilder::new().uri(url.as_str()).user(user).password(password))
            .fetch_size(ROWS_PER_FETCH)
            .connection_timeout(ANSWER_TIMEOUT);
        if let Some(database) = database {
            config = config.db(database);
        }
        let driver = runtime.block_on(async { neo4rs::Graph::connect(config.build()?) });
        let driver = driver.map_err(|error| Error::backend(url, error))?;
        let connection = Self { driver, url: url.clone(), runtime };
        connection.wait(async {
            let greeting = connection.transaction(vec![Query::new("RETURN 1".into())]);
            let outcome = tokio::time::timeout(CONNECT_TIMEOUT, greeting).await;
            outcome.unwrap_or(Err(neo4rs::Error::ConnectionTimedOut))
        })?;
        Ok(connection)
    }

    /// Streams the column `row` of a query.
    pub(super) fn for_each(
        &self,
        query: &str,
        mut visit: impl FnMut(Value) -> Result<()>,
    ) -> Result<()> {
        let mut transaction: Txn = self.wait(self.driver.start_txn())?;
        let mut rows = self.wait(transaction.execute(Query::new(query.into())))?;
        // The visitor blocks, so it runs between the waits.
        while let Some(row) = self.wait(rows.next(transaction.handle()))? {
            visit(to_json(row.get("row").map_err(|error| Error::backend(&self.url, error))?))?;
        }
        self.wait(transaction.rollback())
    }

    /// Runs all of the statements, or none.
    pub(super) fn write(&self, statements: impl IntoIterator<Item = Statement>) -> Result<()> {
        let query = |(text, rows): Statement| Query::new(text).param("rows", to_bolt(rows.into()));
        self.wait(self.transaction(statements.into_iter().map(query).collect()))
    }

    /// Runs a statement outside a transaction, as Memgraph requires of changes to the schema.
    pub(super) fn change_schema(&self, statement: String) -> Result<()> {
        self.wait(self.driver.run(Query::new(statement))).map(drop)
    }

    async fn transaction(&self, queries: Vec<Query>) -> neo4rs::Result<()> {
        let mut transaction = self.driver.start_txn().await?;
        transaction.run_queries(queries).await?;
        transaction.commit().await.map(drop)
    }

    fn wait<T>(&self, work: impl Future<Output = neo4rs::Result<T>>) -> Result<T> {
        self.runtime.block_on(work).map_err(|error| match error {
            // The server's own words may repeat what it was sent.
            neo4rs::Error::AuthenticationError(_) => {
                Error::backend(&self.url, "it refused the login; check user, password and database")
            }
            neo4rs::Error::IOError { detail } => {
                Error::backend(&self.url, format!("it cannot be reached: {detail}"))
            }
            other => Error::backend(&self.url, other),
        })
    }
}

fn to_bolt(value: Value) -> BoltType {
    match value {
        Value::Null => BoltType::Null(BoltNull),
        Value::Bool(flag) => flag.into(),
        Value::Number(number) => number.as_i64().map_or_else(|| number.as_f64().into(), Into::into),
        Value::String(text) => text.into(),
        Value::Array(items) => items.into_iter().map(to_bolt).collect(),
        Value::Object(fields) => {
            BoltType::Map(fields.into_iter().map(|(name, it)| (name.into(), to_bolt(it))).collect())
        }
    }
}

/// Times become ISO 8601. Values that JSON has no form for, such as points, are kept as text.
fn to_json(value: BoltType) -> Value {
    match value {
        BoltType::Null(_) => Value::Null,
        BoltType::Boolean(flag) => flag.value.into(),
        BoltType::Integer(number) => number.value.into(),
        BoltType::Float(number) => number.value.into(),
        BoltType::String(text) => text.value.into(),
        BoltType::List(items) => items.into_iter().map(to_json).collect(),
        BoltType::Map(map) => {
            map.value.into_iter().map(|(name, it)| (name.value, to_json(it))).collect()
        }
        other => iso_time(&other).unwrap_or_else(|| format!("{other:?}")).into(),
    }
}

fn iso_time(value: &BoltType) -> Option<String> {
    let zoned = |time: DateTime<FixedOffset>| time.to_rfc3339();
    match value {
        BoltType::DateTime(time) => time.try_into().ok().map(zoned),
        BoltType::DateTimeZoneId(time) => time.try_into().ok().map(zoned),
        BoltType::LocalDateTime(time) => {
            NaiveDateTime::try_from(time).ok().map(|it| format!("{it:?}"))
        }
        BoltType::Date(_) => NaiveDate::try_from(value.clone()).ok().map(|it| it.to_string()),
        _ => None,
    }
}
