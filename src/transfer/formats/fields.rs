//! Reads the fields of one row, however its writer spelled them.

use std::collections::BTreeSet;

use jiff::tz::TimeZone;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::model::{Calendar, Key, Link, Memory, Metadata, Notes, Time, limits};
use crate::transfer::reconcile::undated_id;
use crate::transfer::{Item, Row};

/// Why a row cannot be taken.
pub(in crate::transfer) type Problem = String;

pub(in crate::transfer) type ReadItem = fn(&mut Fields) -> Result<Item, Problem>;

/// Unix times above this are in milliseconds: as seconds, they would lie past the year 5000.
const MILLISECONDS_FROM: f64 = 1e11;

/// Each field is taken once, so that what is left at the end can be kept as metadata.
pub(in crate::transfer) struct Fields {
    values: Metadata,
    /// When the source was written, for rows without a time.
    pub(super) written_at: Time,
    pub(super) is_repaired: bool,
    pub(super) is_undated: bool,
    pub(super) notes: Notes,
}

impl Fields {
    pub(in crate::transfer) fn new(values: Metadata, written_at: Time, is_repaired: bool) -> Self {
        Self { values, written_at, is_repaired, is_undated: false, notes: Notes::default() }
    }

    pub(in crate::transfer) fn into_row(
        mut self,
        place: String,
        read: impl FnOnce(&mut Self) -> Result<Item, Problem>,
    ) -> Row {
        let item = read(&mut self).and_then(|item| match &item {
            Item::Memory(it) if limits::is_blank(&it.content) => Err("its content is blank".into()),
            _ => Ok(item),
        });
        let Self { notes, is_repaired, is_undated, .. } = self;
        Row { place, item, notes, is_repaired, is_undated }
    }

    pub(in crate::transfer) fn take(&mut self, name: &str) -> Option<Value> {
        self.values.remove(name).filter(|value| !value.is_null())
    }

    pub(in crate::transfer) fn peek(&self, name: &str) -> Option<&Value> {
        self.values.get(name).filter(|value| !value.is_null())
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.peek(name).is_some()
    }

    pub(super) fn peek_text(&self, name: &str) -> Option<String> {
        self.peek(name)?.as_str().map(str::to_owned)
    }

    pub(super) fn overwrite(&mut self, values: impl IntoIterator<Item = (String, Value)>) {
        self.values.extend(values);
    }

    /// Adds the values for which the row has no field, not even an empty one.
    pub(super) fn fill(&mut self, mut values: Metadata) {
        values.append(&mut self.values);
        self.values = values;
    }

    /// The fields that were not taken, and hold something.
    pub(super) fn rest(&mut self) -> Metadata {
        self.values.retain(|_, value| !value.is_null());
        std::mem::take(&mut self.values)
    }

    pub(in crate::transfer) fn parsed<T: DeserializeOwned>(
        &mut self,
        name: &str,
    ) -> Result<Option<T>, Problem> {
        let value = self.take(name).map(serde_json::from_value).transpose();
        value.map_err(|error| format!("{name}: {error}"))
    }

    pub(in crate::transfer) fn text(&mut self, name: &str) -> Result<Option<String>, Problem> {
        match self.take(name) {
            None => Ok(None),
            Some(Value::String(text)) => Ok(Some(text)),
            Some(Value::Number(number)) => Ok(Some(number.to_string())),
            Some(_) => Err(format!("{name} is not text")),
        }
    }

    pub(super) fn required_text(&mut self, name: &str) -> Result<String, Problem> {
        self.text(name)?.ok_or_else(|| format!("it has no {name}"))
    }

    /// A name or a type, which is repaired if it is empty.
    pub(super) fn name_or(&mut self, name: &str, default: &str) -> Result<String, Problem> {
        let text = self.text(name)?.filter(|text| !text.is_empty());
        self.is_repaired |= text.is_none();
        Ok(text.unwrap_or_else(|| default.into()))
    }

    /// A number from 0 to 1.
    pub(super) fn strength(&mut self, name: &str) -> Result<f64, Problem> {
        let Some(text) = self.filled_text(name)? else { return Ok(Link::DEFAULT_STRENGTH) };
        let number = text.trim().parse().ok().filter(|number: &f64| number.is_finite());
        let number = number.ok_or_else(|| format!("{name} \"{text:.80}\" is not a number"))?;
        self.is_repaired |= !(0.0..=1.0).contains(&number);
        Ok(number.clamp(0.0, 1.0))
    }

    /// Unix time, or ISO 8601. Without an offset it is UTC, on whichever device it is imported.
    pub(in crate::transfer) fn time(&mut self, name: &str) -> Result<Option<Time>, Problem> {
        let Some(text) = self.filled_text(name)? else { return Ok(None) };
        let text = text.trim();
        let utc = Calendar::new(self.written_at, TimeZone::UTC);
        let time = match text.parse::<f64>() {
            Ok(number) if number.abs() >= MILLISECONDS_FROM => Time::from_seconds(number / 1000.0),
            Ok(seconds) => Time::from_seconds(seconds),
            Err(_) => utc.exact(text).or_else(|| utc.exact(&format!("{text}T00:00"))),
        };
        let shown = || text.chars().take(80).collect::<String>();
        time.map(Some)
            .ok_or_else(|| format!("{name} {:?} is neither ISO 8601 nor Unix time", shown()))
    }

    /// The time of a row that has none.
    pub(super) fn stand_in_time(&mut self) -> Time {
        self.is_undated = true;
        self.written_at
    }

    /// The items of a list, in order. A single value counts as a list of one.
    pub(super) fn texts(&mut self, name: &str) -> Vec<String> {
        self.take(name).map(texts).unwrap_or_default()
    }

    /// A list, a list as JSON text, or texts joined by commas.
    pub(in crate::transfer) fn list(&mut self, name: &str) -> Vec<String> {
        let mut items = match self.take(name) {
            Some(Value::String(text)) => match self.json(&text) {
                Some(list @ Value::Array(_)) => texts(list),
                _ => text.split(',').map(|item| item.trim().into()).collect(),
            },
            other => other.map(texts).unwrap_or_default(),
        };
        items.retain(|item| !item.trim().is_empty());
        items
    }

    /// A [`Self::list`], sorted and without repeats.
    pub(super) fn set(&mut self, name: &str) -> Vec<String> {
        BTreeSet::from_iter(self.list(name)).into_iter().collect()
    }

    /// An object, or one as JSON text. Anything else is kept under the field's own name.
    pub(in crate::transfer) fn object(&mut self, name: &str) -> Metadata {
        let value = match self.take(name) {
            Some(Value::String(text)) if text.trim().is_empty() => Value::Null,
            Some(Value::String(text)) => self.json(&text).unwrap_or(Value::String(text)),
            other => other.unwrap_or_default(),
        };
        match value {
            Value::Null => Metadata::new(),
            Value::Object(object) => object,
            other => {
                self.is_repaired = true;
                Metadata::from_iter([(name.into(), other)])
            }
        }
    }

    /// A memory with its key, tags and times.
    pub(super) fn dated_memory(&mut self, key: &str, content: String) -> Result<Memory, Problem> {
        let key = self.text(key)?.filter(|key| !key.is_empty());
        let (created_at, updated_at) =
            (self.either_time("created_at")?, self.either_time("updated_at")?);
        self.is_repaired |= key.is_none() || created_at.is_none();
        let key = key.map_or_else(|| Key::of_content(&content), Key::new);
        let created_at = created_at.or(updated_at).unwrap_or_else(|| self.stand_in_time());
        Ok(Memory {
            tags: self.set("tags"),
            updated_at: updated_at.unwrap_or(created_at),
            ..Memory::new(key, content, created_at)
        })
    }

    /// The fields that Waybook's and mcp-memory-service's memories have in common.
    pub(super) fn memory(&mut self) -> Result<Memory, Problem> {
        let content = self.required_text("content")?;
        Ok(Memory {
            memory_type: self.text("memory_type")?,
            metadata: self.object("metadata"),
            superseded_by: self.set("superseded_by").into_iter().map(Key::new).collect(),
            ..self.dated_memory("content_hash", content)?
        })
    }

    /// A link with all but its metadata. An interval that is empty or inverted keeps its dates.
    pub(super) fn link(&mut self, from: Key, to: Key, link_type: String) -> Result<Link, Problem> {
        let (recorded_at, valid_until) = (self.time("recorded_at")?, self.time("valid_until")?);
        let start = self.time("valid_from")?.or(recorded_at);
        let valid_from = start.unwrap_or_else(|| self.stand_in_time());
        let mut link = Link {
            valid_until,
            recorded_at: recorded_at.unwrap_or(valid_from),
            invalidated_at: valid_until.and(self.time("invalidated_at")?.or(valid_until)),
            strength: self.strength("strength")?,
            context: self.take("context").map(text),
            ..Link::new(from, to, link_type, valid_from)
        };
        match self.text("id")?.filter(|id| !id.is_empty()) {
            Some(id) => link.id = Key::new(id),
            None if start.is_none() => link.id = undated_id(&link),
            None => {}
        }
        Ok(link)
    }

    /// mcp-memory-service keeps each time twice, and goes by the number.
    fn either_time(&mut self, name: &str) -> Result<Option<Time>, Problem> {
        match (self.time(name), self.time(&format!("{name}_iso"))) {
            (Ok(None), other) => other,
            (Err(_), Ok(Some(other))) => {
                self.is_repaired = true;
                Ok(Some(other))
            }
            (time, _) => time,
        }
    }

    pub(super) fn filled_text(&mut self, name: &str) -> Result<Option<String>, Problem> {
        Ok(self.text(name)?.filter(|text| !text.trim().is_empty()))
    }

    fn json(&mut self, text: &str) -> Option<Value> {
        let is_nested = text.trim_start().starts_with(['{', '[']) || text == "null";
        let (value, is_repaired) = is_nested.then(|| crate::json::parse(text).ok())??;
        self.is_repaired |= is_repaired;
        Some(value)
    }
}

fn text(value: Value) -> String {
    match value {
        Value::String(text) => text,
        other => other.to_string(),
    }
}

fn texts(value: Value) -> Vec<String> {
    match value {
        Value::Array(items) => items.into_iter().filter(|it| !it.is_null()).map(text).collect(),
        single => vec![text(single)],
    }
}
