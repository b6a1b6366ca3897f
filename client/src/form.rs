//! Reads a request as clients really send it, and describes it, both by its type's schema.
//!
//! Any value may come as a string, and `null` or a blank stands for none. A switch, a list or a map
//! that is left out is off or empty. An error names its argument, and never quotes the value, which
//! may be a credential. With `#[schemars(extend(…))]`, a type can say more:
//!
//! - `"unlisted" = […]` on a request: these arguments are accepted, but not described.
//! - `"refused" = […]` on a request: these fields of the types within it are no arguments here.
//! - `"aliases" = […]` on a field: its other names. `metadata.type` is a key within `metadata`.
//! - `"required" = true` on a list or a map: it must be given.
//! - `"listed_as" = "string"` on a list: it is described as one text.

use anyhow::{Context, Result, bail, ensure};
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use waybook_core::Metadata;

use crate::extent;

/// For a number whose field states no range. It fits every integer type in use.
const LARGEST_NUMBER: f64 = 1e9;

pub(crate) struct Form(Value);

impl Form {
    pub(crate) fn of<T: JsonSchema>() -> Self {
        let settings = SchemaSettings::default().with(|it| it.inline_subschemas = true);
        Self(settings.into_generator().into_root_schema_for::<T>().into())
    }

    /// Describes one more, which its front end takes away before the rest is read.
    pub(crate) fn with_argument(mut self, (name, description): (&str, &str)) -> Self {
        self.0["properties"][name] = json!({"type": "string", "description": description});
        self
    }

    /// The doc comment of the request's type.
    pub(crate) fn description(&self) -> String {
        description(&self.0).unwrap_or_default()
    }

    /// The schema of the listed arguments that are `wanted`.
    pub(crate) fn schema(&self, wanted: impl Fn(&str) -> bool) -> Metadata {
        let properties = Value::from_iter(self.listed().filter(|(name, _)| wanted(name)));
        let required = Vec::from_iter(self.required().filter(|name| wanted(name)));
        let required = (!required.is_empty()).then(|| ("required", required.into()));
        let parts = [("type", "object".into()), ("properties", properties)];
        parts.into_iter().chain(required).map(|(name, value)| (name.into(), value)).collect()
    }

    pub(crate) fn read<T: DeserializeOwned>(&self, given: Metadata) -> Result<T> {
        Ok(serde_json::from_value(self.complete(self.tidy(given)?)?)?)
    }

    pub(crate) fn has_field(&self, name: &str) -> bool {
        !name.contains('.') && self.spellings().any(|(spelling, ..)| spelling == name)
    }

    /// What was given, with the fields' own names and types.
    pub(crate) fn tidy(&self, mut given: Metadata) -> Result<Metadata> {
        for (spelling, ..) in self.spellings() {
            if let Some((outer, inner)) = spelling.split_once('.')
                && let Some(outer) = given.get_mut(outer)
            {
                *outer = unquoted(outer.take());
                let value = outer.as_object_mut().and_then(|it| it.remove(inner));
                given.extend(value.map(|value| (spelling.into(), value)));
            }
        }
        let mut values = Metadata::new();
        for (spelling, name, field) in self.spellings() {
            let value = coerce(field, given.remove(spelling).unwrap_or_default());
            if let Some(value) = value.with_context(|| spelling.to_owned())? {
                values.entry(name).or_insert(value);
            }
        }
        // Ignoring an argument could change the result, unless it asks for nothing.
        given.retain(|name, value| !self.is("unlisted", name) && !is_off(value.take()));
        if let Some(name) = given.keys().next() {
            let known = self.spellings().map(|it| it.0).filter(|it| self.is_listed(it));
            let known = Vec::from_iter(known).join(", ");
            let known = if known.is_empty() { "no arguments" } else { &known };
            bail!("{name:.30}: it is not supported; this takes {known}");
        }
        Ok(values)
    }

    fn complete(&self, mut values: Metadata) -> Result<Value> {
        if let Some(name) = self.required().find(|name| !values.contains_key(*name)) {
            match choices(&self.0["properties"][name]).join(", ").as_str() {
                "" => bail!("{name}: it is required, and must not be blank"),
                choices => bail!("{name}: it is required; give one of {choices}"),
            }
        }
        for name in texts(&self.0["required"]) {
            values.entry(name).or_insert_with(|| when_left_out(&self.0["properties"][name]));
        }
        Ok(values.into())
    }

    fn fields(&self) -> impl Iterator<Item = (&str, &Value)> {
        let all = self.0["properties"].as_object().into_iter().flatten();
        all.map(|(name, field)| (&**name, field)).filter(|(name, _)| !self.is("refused", name))
    }

    /// Each way to spell an argument, with the name and the schema of its field.
    fn spellings(&self) -> impl Iterator<Item = (&str, &str, &Value)> {
        self.fields().flat_map(|(name, field)| {
            [name].into_iter().chain(texts(&field["aliases"])).map(move |it| (it, name, field))
        })
    }

    pub(crate) fn listed(&self) -> impl Iterator<Item = (&str, Value)> {
        self.fields().filter(|it| self.is_listed(it.0)).map(|(name, field)| (name, plain(field)))
    }

    fn is_listed(&self, name: &str) -> bool {
        !name.contains('.') && !self.is("unlisted", name)
    }

    fn is(&self, mark: &str, name: &str) -> bool {
        texts(&self.0[mark]).any(|it| it == name)
    }

    pub(crate) fn required(&self) -> impl Iterator<Item = &str> {
        texts(&self.0["required"])
            .filter(|name| when_left_out(&self.0["properties"][name]).is_null())
    }
}

/// Some clients refuse a whole list of tools over one `$ref`, `anyOf` or nullable type.
fn plain(field: &Value) -> Value {
    let choices = Some(choices(field)).filter(|it| !it.is_empty());
    let keywords = [
        ("type", Some(field["listed_as"].as_str().unwrap_or(kind(field)).into())),
        ("description", description(field).map(Value::from)),
        ("enum", choices.map(Value::from)),
        ("items", field.get("items").map(plain)),
    ];
    keywords.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
}

fn when_left_out(field: &Value) -> Value {
    match kind(field) {
        _ if field["required"] == true => Value::Null,
        "boolean" => json!(false),
        "array" => json!([]),
        "object" => json!({}),
        _ => Value::Null,
    }
}

fn coerce(field: &Value, value: Value) -> Result<Option<Value>> {
    ensure!(!is_blank(&value) || field["minLength"].is_null(), "it must not be blank");
    let value = if kind(field) == "string" { value } else { unquoted(value) };
    Ok(Some(match (kind(field), value) {
        (_, value) if value.is_null() || is_blank(&value) => return Ok(None),
        ("string", value) => choose(text(value).context("give a text")?, &choices(field))?.into(),
        ("boolean", value) => match text(value).unwrap_or_default().to_lowercase().trim() {
            "true" | "1" | "yes" => true.into(),
            "false" | "0" | "no" => false.into(),
            _ => bail!("give true or false"),
        },
        ("array", Value::Array(items)) => list(items)?,
        ("array", item) => list(vec![item])?,
        ("object", Value::Object(given)) if field["properties"].is_null() => given.into(),
        ("object", Value::Object(given)) => Form(field.clone()).read(given)?,
        ("object", _) => bail!("give an object"),
        (_, value) => number(field, value)?,
    }))
}

fn choose(text: String, choices: &[&str]) -> Result<String> {
    match choices.iter().find(|choice| choice.eq_ignore_ascii_case(text.trim())) {
        Some(&choice) => Ok(choice.into()),
        None if choices.is_empty() => Ok(text),
        None => bail!("give one of {}", choices.join(", ")),
    }
}

/// Each item may itself be several texts, joined by commas.
fn list(items: Vec<Value>) -> Result<Value> {
    let items: Option<Vec<_>> = items.into_iter().filter(|it| !it.is_null()).map(text).collect();
    let items = items.context("give a list of texts")?;
    let parts = items.iter().flat_map(|item| item.split(',')).map(str::trim);
    extent::check_values(parts.clone().count())?;
    Ok(parts.filter(|part| !part.is_empty()).collect())
}

fn number(field: &Value, value: Value) -> Result<Value> {
    let least = field["minimum"].as_f64().unwrap_or(-LARGEST_NUMBER);
    let most = field["maximum"].as_f64().unwrap_or(LARGEST_NUMBER);
    let is_whole = kind(field) == "integer";
    match text(value).and_then(|text| text.trim().parse::<f64>().ok()) {
        Some(number) if (least..=most).contains(&number) && !is_whole => Ok(number.into()),
        Some(it) if (least..=most).contains(&it) && it.fract() == 0.0 => Ok((it as i64).into()),
        _ => bail!("give a {}number from {least} to {most}", if is_whole { "whole " } else { "" }),
    }
}

fn text(value: Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

/// The JSON that a string holds. A number stays as it was written, since `1.10` may be a tag.
fn unquoted(value: Value) -> Value {
    let text = value.as_str().filter(|text| extent::check(text.as_bytes()).is_ok());
    let inner = text.and_then(|text| serde_json::from_str::<Value>(text).ok());
    inner.filter(|inner| !inner.is_number()).unwrap_or(value)
}

pub(crate) fn is_blank(value: &Value) -> bool {
    value.as_str().is_some_and(|text| text.trim().is_empty())
}

fn is_off(value: Value) -> bool {
    is_blank(&value) || [json!(null), json!(false), json!([]), json!({})].contains(&unquoted(value))
}

/// An enum whose variants have doc comments states no type.
fn kind(field: &Value) -> &str {
    field["type"].as_str().or(field["type"][0].as_str()).unwrap_or("string")
}

fn choices(field: &Value) -> Vec<&str> {
    let documented = field.pointer("/anyOf/0").unwrap_or(field)["oneOf"].as_array();
    let documented = documented.into_iter().flatten().filter_map(|it| it["const"].as_str());
    texts(&field["enum"]).chain(documented).collect()
}

fn description(schema: &Value) -> Option<String> {
    Some(schema["description"].as_str()?.replace('\n', " "))
}

fn texts(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str)
}
