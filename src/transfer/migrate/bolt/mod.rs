//! Neo4j or Memgraph as one end of a migration.

mod connection;
mod layout;

use std::collections::BTreeMap;

use connection::{Connection, Statement};
use serde_json::{Value, json};
use url::Url;

use super::backend::Dialect;
use super::pairs::{Pair, for_each_pair};
use super::{BoltLogin, Place};
use crate::Result;
use crate::model::{Key, Link};
use crate::store::{BATCH, Store};
use crate::transfer::export::Line;
use crate::transfer::formats::fields::{Fields, Problem};
use crate::transfer::formats::memorygraph::FORMAT_NAME;
use crate::transfer::formats::waybook;
use crate::transfer::scratch::Draft;
use crate::transfer::{Item, Job, Sink};

const MEMORY: &str = "Memory";
/// A relationship needs two nodes, so one with this label stands in for a memory that is not there.
const MISSING: &str = "WaybookMissing";
/// MemoryGraph has no place for chats. Such a node holds a line of the export.
const CHAT: &str = "WaybookChat";

/// A transaction is cut short at this much text.
const BATCH_BYTES: usize = 1 << 20;

impl Dialect {
    /// The usual user and database. On Neo4j, each user has a home database.
    fn defaults(self) -> (&'static str, Option<&'static str>) {
        match self {
            Self::Neo4j => ("neo4j", None),
            Self::Memgraph => ("", Some("memgraph")),
        }
    }

    /// Makes the ids under a label unique, and quick to find.
    fn schema(self, label: &str) -> Vec<String> {
        match self {
            Self::Neo4j => vec![format!(
                "CREATE CONSTRAINT {}_id_unique IF NOT EXISTS FOR (m:{label}) REQUIRE m.id IS UNIQUE",
                label.to_lowercase()
            )],
            // Here a constraint makes no index.
            Self::Memgraph => vec![
                format!("CREATE CONSTRAINT ON (m:{label}) ASSERT m.id IS UNIQUE"),
                format!("CREATE INDEX ON :{label}(id)"),
            ],
        }
    }
}

pub(super) struct Graph<'a> {
    job: Job<'a>,
    dialect: Dialect,
    connection: Connection,
    /// What the database is known to hold, so that only changes are written.
    published: Option<Draft>,
    has_schema: bool,
}

impl<'a> Graph<'a> {
    pub(super) fn connect(
        job: Job<'a>,
        dialect: Dialect,
        url: &Url,
        login: &BoltLogin,
    ) -> Result<Self> {
        let (user, database) = dialect.defaults();
        let connection = Connection::open(
            url,
            login.user.as_deref().unwrap_or(user),
            login.password.as_deref().unwrap_or_default(),
            login.database.as_deref().or(database),
        )?;
        Ok(Self { job, dialect, connection, published: None, has_schema: false })
    }

    fn read(&self, sink: Sink<'_>) -> Result<&'static str> {
        // Rows without a time get the same one at every reading, so that they compare as equal.
        let mut give = |kind, mut row: Value, read: &dyn Fn(&mut Fields, &Value) -> _| {
            let properties = row[0].as_object_mut().map(std::mem::take).unwrap_or_default();
            let place = format!("{kind} {}", properties.get("id").unwrap_or_default());
            let fields = Fields::new(properties, <_>::default(), false);
            sink(fields.into_row(place, |fields| read(fields, &row)))
        };
        let nodes = format!("MATCH (m:{MEMORY}) RETURN [properties(m)] AS row");
        self.connection.for_each(&nodes, |row| {
            give("node", row, &|fields, _| layout::read_node(fields).map(Item::Memory))
        })?;
        for (from, to) in
            [(MEMORY, MEMORY), (MEMORY, MISSING), (MISSING, MEMORY), (MISSING, MISSING)]
        {
            let query = format!(
                "MATCH (a:{from})-[r]->(b:{to}) RETURN [properties(r), a.id, b.id, type(r)] AS row"
            );
            self.connection.for_each(&query, |row| give("relationship", row, &read_link))?;
        }
        self.connection.for_each(
            &format!("MATCH (m:{CHAT}) RETURN [properties(m)] AS row"),
            |row| {
                give("node", row, &|fields, _| {
                    let line =
                        fields.take("line").and_then(|it| serde_json::from_str(it.as_str()?).ok());
                    waybook::item(&mut Fields::new(line.unwrap_or_default(), <_>::default(), false))
                })
            },
        )?;
        Ok(FORMAT_NAME)
    }

    /// Writing works without the schema, only slowly, so a user who may not make it is warned.
    fn make_schema(&mut self) -> Vec<String> {
        if std::mem::replace(&mut self.has_schema, true) {
            return Vec::new();
        }
        let mut statements =
            [MEMORY, MISSING, CHAT].into_iter().flat_map(|it| self.dialect.schema(it));
        let failure =
            statements.find_map(|statement| self.connection.change_schema(statement).err());
        failure
            .map(|error| format!("the index on ids could not be made: {error}"))
            .into_iter()
            .collect()
    }
}

fn read_link(fields: &mut Fields, row: &Value) -> Result<Item, Problem> {
    let text = |column: usize| match &row[column] {
        Value::String(text) => Ok(text.clone()),
        Value::Number(number) => Ok(number.to_string()),
        _ => Err("one of its nodes has no id"),
    };
    layout::read_relationship(fields, Key::new(text(1)?), Key::new(text(2)?), text(3)?)
        .map(Item::Link)
}

impl Place for Graph<'_> {
    fn fetch(&mut self) -> Result<Draft> {
        Draft::filled(self.job, |sink| self.read(sink))
    }

    fn open(&mut self, _dry_run: bool) -> Result<Draft> {
        let draft = self.fetch()?;
        self.published = Some(Draft::copy_of(self.job, &draft.store)?);
        Ok(draft)
    }

    fn publish(&mut self, store: &Store) -> Result<Vec<String>> {
        let warnings = self.make_schema();
        let published = self.published.take().map_or_else(|| Draft::empty(self.job), Ok)?;
        let mut changes =
            Changes { before: &published.store, after: store, batch: Batch::default() };
        for_each_pair(self.job, store, &published.store, |pair| {
            changes.add(pair)?;
            if changes.batch.is_full() { changes.batch.write(&self.connection) } else { Ok(()) }
        })?;
        changes.batch.add(Step::DropStandIns, Value::Null);
        changes.batch.write(&self.connection)?;
        self.published = Some(Draft::copy_of(self.job, store)?);
        Ok(warnings)
    }
}

/// Works out what turns a database that holds `before` into one that holds `after`.
struct Changes<'a> {
    before: &'a Store,
    after: &'a Store,
    batch: Batch,
}

impl Changes<'_> {
    fn add(&mut self, pair: Pair) -> Result<()> {
        let differs = pair.differs();
        match (pair.left, pair.right) {
            (Some(Item::Memory(memory)), _) if differs => {
                self.batch.bytes += memory.content.len();
                self.batch.add(Step::PutMemory, layout::node(&memory).into());
            }
            (None, Some(Item::Memory(_))) => self.batch.add(Step::DropMemory, json!(pair.key)),
            (Some(Item::Link(link)), Some(Item::Link(old))) => {
                // A node that goes takes its relationships along.
                let is_gone = self.is_dropped(&link.from)? || self.is_dropped(&link.to)?;
                if differs || is_gone {
                    self.drop_link(&old);
                    self.add_link(&link)?;
                }
            }
            (Some(Item::Link(link)), _) => self.add_link(&link)?,
            (_, Some(Item::Link(old))) => self.drop_link(&old),
            (Some(Item::Exchange(it)), _) if differs => {
                self.put_chat(&pair.key, &Line::Exchange(&it))
            }
            (Some(Item::Forgotten(keys)), _) if differs => {
                self.put_chat(&pair.key, &Line::Forgotten { hashes: &keys })
            }
            (None, Some(Item::Exchange(_))) => self.batch.add(Step::DropChat, json!(pair.key)),
            _ => {}
        }
        Ok(())
    }

    fn put_chat(&mut self, key: &Key, line: &Line<'_>) {
        let line = json!(line).to_string();
        self.batch.bytes += line.len();
        self.batch.add(Step::PutChat, json!({"id": key, "line": line}));
    }

    fn is_dropped(&self, key: &Key) -> Result<bool> {
        Ok(!holds(self.after, key)? && holds(self.before, key)?)
    }

    fn drop_link(&mut self, link: &Link) {
        for from in [MEMORY, MISSING] {
            self.batch.add(Step::DropLink { from }, json!({"start": link.from, "id": link.id}));
        }
    }

    fn add_link(&mut self, link: &Link) -> Result<()> {
        let mut label = |key| {
            let is_there = holds(self.after, key)?;
            if !is_there {
                self.batch.add(Step::PutStandIn, json!(key));
            }
            Ok::<_, crate::Error>(if is_there { MEMORY } else { MISSING })
        };
        let (from, to) = (label(&link.from)?, label(&link.to)?);
        let step = Step::AddLink { from, to, link_type: layout::relationship_type(link).into() };
        let row =
            json!({"start": link.from, "finish": link.to, "fields": layout::relationship(link)});
        self.batch.add(step, row);
        Ok(())
    }
}

fn holds(store: &Store, key: &Key) -> Result<bool> {
    Ok(store.read(|db| db.memory_id(key))?.is_some())
}

/// The kinds of statement, in the order in which a transaction runs them.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Step {
    PutMemory,
    DropMemory,
    PutStandIn,
    DropLink { from: &'static str },
    AddLink { from: &'static str, to: &'static str, link_type: String },
    DropStandIns,
    PutChat,
    DropChat,
}

impl Step {
    fn cypher(&self) -> String {
        let for_each_row = match self {
            Self::PutMemory => format!("MERGE (m:{MEMORY} {{id: row.id}}) SET m = row"),
            Self::DropMemory => format!("MATCH (m:{MEMORY} {{id: row}}) DETACH DELETE m"),
            Self::PutChat => format!("MERGE (m:{CHAT} {{id: row.id}}) SET m = row"),
            Self::DropChat => format!("MATCH (m:{CHAT} {{id: row}}) DETACH DELETE m"),
            Self::PutStandIn => format!("MERGE (m:{MISSING} {{id: row}})"),
            Self::DropLink { from } => {
                format!("MATCH (a:{from} {{id: row.start}})-[r]->() WHERE r.id = row.id DELETE r")
            }
            Self::AddLink { from, to, link_type } => format!(
                "MATCH (a:{from} {{id: row.start}}) MATCH (b:{to} {{id: row.finish}}) \
                 CREATE (a)-[r:`{link_type}`]->(b) SET r = row.fields"
            ),
            Self::DropStandIns => format!(
                "MATCH (m:{MISSING}) OPTIONAL MATCH (m)-[r]-() \
                 WITH m, count(r) AS uses WHERE uses = 0 DELETE m"
            ),
        };
        format!("UNWIND $rows AS row {for_each_row}")
    }
}

/// One transaction's worth of changes.
#[derive(Default)]
struct Batch {
    steps: BTreeMap<Step, Vec<Value>>,
    rows: usize,
    bytes: usize,
}

impl Batch {
    fn add(&mut self, step: Step, row: Value) {
        self.steps.entry(step).or_default().push(row);
        self.rows += 1;
    }

    fn is_full(&self) -> bool {
        self.rows >= BATCH || self.bytes >= BATCH_BYTES
    }

    fn write(&mut self, connection: &Connection) -> Result<()> {
        let statement = |(step, rows): (Step, _)| -> Statement { (step.cypher(), rows) };
        connection.write(std::mem::take(self).steps.into_iter().map(statement))
    }
}
