//! Reads the fields of one JSON row, however its writer spelled them.

use jiff::tz::TimeZone;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::model::{Calendar, Key, Memory, Metadata, Time};

/// Why a row cannot be taken.
pub(super) type Problem = String;

/// Unix times above this are in milliseconds: as seconds, they would lie past the year 5000.
const MILLISECONDS_FROM: f64 = 1e11;

pub(super) struct Fields {
    values: Metadata,
    /// For rows without a time.
    now: Time,
    pub(super) is_repaired: bool,
}

impl Fields {
    pub(super) fn new(row: Value, now: Time) -> Result<Self, Problem> {
        match row {
            Value::Object(values) => Ok(Self { values, now, is_repaired: false }),
            _ => Err("it is not a JSON object".into()),
        }
    }

    pub(super) fn take(&mut self, name: &str) -> Option<Value> {
        self.values.remove(name).filter(|value| !value.is_null())
    }

    pub(super) fn parsed<T: DeserializeOwned>(&mut self, name: &str) -> Result<Option<T>, Problem> {
        let value = self.take(name).map(serde_json::from_value).transpose();
        value.map_err(|error| format!("{name}: {error}"))
    }

    pub(super) fn text(&mut self, name: &str) -> Result<Option<String>, Problem> {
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

    pub(super) fn number(&mut self, name: &str) -> Result<Option<f64>, Problem> {
        let parse = |text: String| {
            let number = text.trim().parse().ok().filter(|number: &f64| number.is_finite());
            number.ok_or_else(|| format!("{name} {text:?} is not a number"))
        };
        self.text(name)?.map(parse).transpose()
    }

    /// Unix time, or ISO 8601. Without an offset it is UTC, on whichever device it is imported.
    pub(super) fn time(&mut self, name: &str) -> Result<Option<Time>, Problem> {
        let Some(text) = self.text(name)?.filter(|text| !text.trim().is_empty()) else {
            return Ok(None);
        };
        let time = match text.trim().parse::<f64>() {
            Ok(number) if number.abs() >= MILLISECONDS_FROM => Time::from_seconds(number / 1000.0),
            Ok(seconds) => Time::from_seconds(seconds),
            Err(_) => {
                let utc = Calendar::new(self.now, TimeZone::UTC);
                utc.exact(&text).or_else(|| utc.exact(&format!("{}T00:00", text.trim())))
            }
        };
        time.map(Some).ok_or_else(|| format!("{name} {text:?} is neither ISO 8601 nor Unix time"))
    }

    /// A list, a list as JSON text, or texts joined by commas.
    pub(super) fn list(&mut self, name: &str) -> Result<Vec<String>, Problem> {
        let mut items: Vec<String> = match self.take(name) {
            None => Vec::new(),
            Some(Value::String(text)) => serde_json::from_str(&text)
                .unwrap_or_else(|_| text.split(',').map(|item| item.trim().into()).collect()),
            Some(list) => serde_json::from_value(list).map_err(|it| format!("{name}: {it}"))?,
        };
        items.retain(|item| !item.trim().is_empty());
        items.sort_unstable();
        items.dedup();
        Ok(items)
    }

    /// An object, or one as JSON text. Anything else is kept under the field's own name.
    pub(super) fn object(&mut self, name: &str) -> Metadata {
        let value = match self.take(name) {
            None => return Metadata::new(),
            Some(Value::String(text)) if text.trim().is_empty() => return Metadata::new(),
            Some(Value::String(text)) => serde_json::from_str(&text).unwrap_or(Value::String(text)),
            Some(value) => value,
        };
        match value {
            Value::Object(object) => object,
            other => {
                self.is_repaired = true;
                Metadata::from_iter([(name.into(), other)])
            }
        }
    }

    /// The fields that Waybook's and mcp-memory-service's rows have in common.
    pub(super) fn memory(&mut self) -> Result<Memory, Problem> {
        let content = self.required_text("content")?;
        let key = self.text("content_hash")?.filter(|key| !key.is_empty());
        let (created_at, updated_at) =
            (self.either_time("created_at")?, self.either_time("updated_at")?);
        self.is_repaired |= key.is_none() || created_at.is_none();
        let key = key.map_or_else(|| Key::of_content(&content), Key::new);
        let created_at = created_at.or(updated_at).unwrap_or(self.now);
        Ok(Memory {
            tags: self.list("tags")?,
            memory_type: self.text("memory_type")?,
            metadata: self.object("metadata"),
            updated_at: updated_at.unwrap_or(created_at),
            superseded_by: self.list("superseded_by")?.into_iter().map(Key::new).collect(),
            ..Memory::new(key, content, created_at)
        })
    }

    fn either_time(&mut self, name: &str) -> Result<Option<Time>, Problem> {
        self.time(name)?.map_or_else(|| self.time(&format!("{name}_iso")), |time| Ok(Some(time)))
    }
}
