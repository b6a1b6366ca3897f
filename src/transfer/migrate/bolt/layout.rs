//! Memories as nodes and links as relationships, in MemoryGraph's layout.
//!
//! Whatever fits a plain property is one, so other programs can read and edit it. The rest goes
//! into properties that start with `waybook_`, which makes a round trip exact.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::model::{Key, Link, Memory, Metadata, Time};
use crate::transfer::formats::fields::{Fields, Problem};
use crate::transfer::formats::memorygraph::{self, CONTEXT_PREFIX};

/// What MemoryGraph requires and the item lacks, with the values that were made up for it. A
/// property that still has that value is not read back.
const MADE_UP: &str = "waybook_made_up";
/// The metadata that no plain property holds as it is.
const METADATA: &str = "waybook_metadata";
/// The metadata keys that reading would derive, and that the item does not have.
const ABSENT: &str = "waybook_absent";
/// The item's type, where MemoryGraph or Cypher has no such one.
const TYPE: &str = "waybook_type";

/// Names that mean something else than a metadata key.
const RESERVED: [&str; 15] = [
    "id",
    "type",
    "content",
    "tags",
    "created_at",
    "updated_at",
    "created_at_iso",
    "updated_at_iso",
    "context",
    "strength",
    "valid_from",
    "valid_until",
    "recorded_at",
    "invalidated_at",
    "label",
];

const MEMORY_TYPES: [&str; 13] = [
    "task",
    "code_pattern",
    "problem",
    "solution",
    "project",
    "technology",
    "error",
    "fix",
    "command",
    "file_context",
    "workflow",
    "general",
    "conversation",
];
const OTHER_LINK_TYPE: &str = "RELATED_TO";
const MAX_NAME_BYTES: usize = 100;
const TITLE_CHARS: usize = 80;

pub(super) fn node(memory: &Memory) -> Metadata {
    let mut node = Properties::of(&memory.metadata);
    let context = memory.metadata.get("context").and_then(Value::as_object).into_iter().flatten();
    for (name, value) in context.filter(|(name, _)| is_plain_name(name)) {
        let value = if is_plain(value) { value.clone() } else { value.to_string().into() };
        node.set(&format!("{CONTEXT_PREFIX}{name}"), value);
    }
    node.set("id", memory.key.as_str());
    node.set("content", memory.content.as_str());
    node.set("tags", memory.tags.clone());
    node.set_time("created_at", Some(memory.created_at));
    node.set_time("updated_at", Some(memory.updated_at));
    let memory_type = memory.memory_type.as_deref();
    let is_known = memory_type.is_some_and(|it| MEMORY_TYPES.contains(&it));
    node.set(if is_known { "type" } else { TYPE }, memory_type);

    node.set_list("waybook_superseded_by", &memory.superseded_by);
    node.set_list("waybook_sources", &memory.sources);
    node.set_time("waybook_archived_at", memory.archived_at);
    node.set_time("waybook_trashed_at", memory.trashed_at);
    node.set_time("waybook_last_used", memory.last_used);
    node.set_json("waybook_ratings", Some(&memory.ratings).filter(|it| !it.is_empty()));
    node.set_json("waybook_places", Some(&memory.places).filter(|it| !it.is_empty()));
    node.set_json("waybook_origin", memory.origin.as_ref());

    let first_line = memory.content.lines().map(str::trim).find(|line| !line.is_empty());
    let title: String = first_line.unwrap_or("Untitled").chars().take(TITLE_CHARS).collect();
    node.make_up(json!({
        "type": "general", "title": title, "importance": 0.5, "confidence": 0.8, "usage_count": 0,
    }));
    node.finish(&memory.metadata, |fields| read_node(fields).map(|it| it.metadata))
}

pub(super) fn read_node(fields: &mut Fields) -> Result<Memory, Problem> {
    let extras = Extras::take(fields)?;
    let mut memory = Memory {
        ratings: from_json(fields, "waybook_ratings")?.unwrap_or_default(),
        places: from_json(fields, "waybook_places")?.unwrap_or_default(),
        origin: from_json(fields, "waybook_origin")?,
        superseded_by: fields.parsed("waybook_superseded_by")?.unwrap_or_default(),
        sources: fields.parsed("waybook_sources")?.unwrap_or_default(),
        archived_at: fields.time("waybook_archived_at")?,
        trashed_at: fields.time("waybook_trashed_at")?,
        last_used: fields.time("waybook_last_used")?,
        ..memorygraph::memory(fields)?
    };
    memory.memory_type = memory.memory_type.or(extras.apply(&mut memory.metadata));
    Ok(memory)
}

fn from_json<T: DeserializeOwned>(fields: &mut Fields, name: &str) -> Result<Option<T>, Problem> {
    let parsed = fields.text(name)?.map(|json| serde_json::from_str(&json));
    parsed.transpose().map_err(|error| format!("{name}: {error}"))
}

/// A relationship's type cannot be a parameter, so only a plain word is ever used as one.
pub(super) fn relationship_type(link: &Link) -> &str {
    let is_label = [super::MEMORY, super::MISSING].contains(&link.link_type.as_str());
    if is_plain_name(&link.link_type) && !is_label { &link.link_type } else { OTHER_LINK_TYPE }
}

pub(super) fn relationship(link: &Link) -> Metadata {
    let mut edge = Properties::of(&link.metadata);
    edge.set("created_at", link.metadata.get("created_at").and_then(Value::as_str));
    edge.set("id", link.id.as_str());
    edge.set("strength", link.strength);
    edge.set("context", link.context.as_deref());
    edge.set_time("valid_from", Some(link.valid_from));
    edge.set_time("valid_until", link.valid_until);
    edge.set_time("recorded_at", Some(link.recorded_at));
    edge.set_time("invalidated_at", link.invalidated_at.filter(|&it| Some(it) != link.valid_until));
    edge.set(TYPE, Some(link.link_type.as_str()).filter(|&it| it != relationship_type(link)));
    let recorded_at = iso(link.recorded_at);
    edge.make_up(json!({
        "confidence": 0.8, "evidence_count": 1, "created_at": recorded_at, "last_validated": recorded_at,
    }));
    edge.finish(&link.metadata, |fields| {
        let link = read_relationship(fields, link.from.clone(), link.to.clone(), String::new());
        link.map(|it| it.metadata)
    })
}

pub(super) fn read_relationship(
    fields: &mut Fields,
    from: Key,
    to: Key,
    link_type: String,
) -> Result<Link, Problem> {
    let extras = Extras::take(fields)?;
    let mut link = memorygraph::link(fields, from, to, link_type)?;
    link.link_type = extras.apply(&mut link.metadata).unwrap_or(link.link_type);
    Ok(link)
}

struct Properties(Metadata);

impl Properties {
    fn of(metadata: &Metadata) -> Self {
        let is_free = |name: &str| {
            let has_prefix = [CONTEXT_PREFIX, "waybook_"].iter().any(|it| name.starts_with(it));
            is_plain_name(name) && !RESERVED.contains(&name) && !has_prefix
        };
        let mut properties = metadata.clone();
        properties.retain(|name, value| is_free(name) && is_plain(value));
        Self(properties)
    }

    fn set(&mut self, name: &str, value: impl Into<Value>) {
        self.0
            .extend(Some((name.into(), value.into())).filter(|(_, it): &(_, Value)| !it.is_null()));
    }

    fn set_time(&mut self, name: &str, time: Option<Time>) {
        self.set(name, time.map(iso));
    }

    fn set_json(&mut self, name: &str, value: Option<impl Serialize>) {
        self.set(name, value.map(|it| json!(it).to_string()));
    }

    fn set_list(&mut self, name: &str, keys: &[Key]) {
        self.set(name, (!keys.is_empty()).then(|| json!(keys)));
    }

    fn make_up(&mut self, mut defaults: Value) {
        let Some(missing) = defaults.as_object_mut() else { return };
        missing.retain(|name, _| !self.0.contains_key(name));
        if !missing.is_empty() {
            self.0.extend(missing.clone());
            self.set(MADE_UP, defaults.to_string());
        }
    }

    /// Reads the properties back, and adds whatever it takes for that to give `metadata`.
    fn finish(
        mut self,
        metadata: &Metadata,
        read: impl FnOnce(&mut Fields) -> Result<Metadata, Problem>,
    ) -> Metadata {
        let read =
            read(&mut Fields::new(self.0.clone(), Time::default(), false)).unwrap_or_default();
        let mut missing = metadata.clone();
        missing.retain(|name, value| read.get(name) != Some(value));
        let absent: Vec<_> = read.keys().filter(|&name| !metadata.contains_key(name)).collect();
        self.set(METADATA, (!missing.is_empty()).then(|| Value::from(missing).to_string()));
        self.set(ABSENT, (!absent.is_empty()).then(|| json!(absent)));
        self.0
    }
}

/// What corrects a plain reading of the properties.
struct Extras {
    metadata: Metadata,
    absent: Vec<String>,
    own_type: Option<String>,
}

impl Extras {
    fn take(fields: &mut Fields) -> Result<Self, Problem> {
        for (name, made_up) in fields.object(MADE_UP) {
            if fields.peek(&name) == Some(&made_up) {
                fields.take(&name);
            }
        }
        Ok(Self {
            metadata: fields.object(METADATA),
            absent: fields.list(ABSENT),
            own_type: fields.text(TYPE)?,
        })
    }

    /// Corrects `metadata`, and returns the item's own type.
    fn apply(self, metadata: &mut Metadata) -> Option<String> {
        metadata.retain(|name, _| !self.absent.contains(name));
        metadata.extend(self.metadata);
        self.own_type
    }
}

/// With a numeric offset, which every version of Python reads.
fn iso(time: Time) -> String {
    time.to_string().replace('Z', "+00:00")
}

fn is_plain_name(name: &str) -> bool {
    name.len() <= MAX_NAME_BYTES
        && name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// Whether a property can hold the value: it is simple, or a list of simple values of one kind.
fn is_plain(value: &Value) -> bool {
    let kinds: [fn(&Value) -> bool; 4] =
        [Value::is_string, Value::is_i64, Value::is_f64, Value::is_boolean];
    let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    !items.is_empty() && kinds.into_iter().any(|is_kind| items.iter().all(is_kind))
}
