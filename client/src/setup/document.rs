//! JSON and TOML that can be edited without disturbing their comments, order or layout.

use std::collections::HashSet;
use std::fmt::Display;

use anyhow::{Context, Result, anyhow, ensure};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use serde_json::Value;
use toml_edit::{DocumentMut, Item, Table, TableLike};

/// A path names a table by the keys that lead to it.
pub(super) trait Document: Display {
    fn value(&self) -> Result<Value>;
    /// Makes the tables on the way where they are missing.
    fn set(&mut self, path: &[&str], key: &str, value: &Value) -> Result<()>;
    fn remove(&mut self, path: &[&str], key: &str) -> Result<()>;
}

pub(super) struct Json(CstRootNode);

impl Json {
    /// Comments and trailing commas are all that clients allow beyond JSON. Whatever else a
    /// lenient parser would guess at, the client itself cannot read.
    pub(super) fn parse(text: &str) -> Result<Self> {
        let options = ParseOptions {
            allow_comments: true,
            allow_trailing_commas: true,
            allow_loose_object_property_names: false,
            allow_missing_commas: false,
            allow_single_quoted_strings: false,
            allow_hexadecimal_numbers: false,
            allow_unary_plus_numbers: false,
            allow_bare_decimal_point_numbers: false,
            allow_non_finite_numbers: false,
            allow_extended_string_escapes: false,
        };
        let root = CstRootNode::parse(text, &options).context("it is not valid JSON")?;
        ensure!(root.value().is_none() || root.object_value().is_some(), "it is no JSON object");
        Ok(Self(root))
    }

    pub(super) fn object(&self, path: &[&str]) -> Result<CstObject> {
        path.iter().try_fold(self.0.object_value_or_set(), |object, key| {
            let names = object.properties().into_iter().filter_map(|it| it.name());
            let mut seen = HashSet::new();
            let mut names = names.filter_map(|name| name.decoded_value().ok());
            ensure!(names.all(|name| name != *key || seen.insert(name)), "it has {key:?} twice");
            object.object_value_or_create(key).with_context(|| format!("its {key:?} is no object"))
        })
    }
}

impl Document for Json {
    fn value(&self) -> Result<Value> {
        Ok(self.0.to_serde_value().unwrap_or_default())
    }

    fn set(&mut self, path: &[&str], key: &str, value: &Value) -> Result<()> {
        let object = self.object(path)?;
        match object.get(key) {
            Some(property) => property.set_value(json_input(value)),
            None => drop(object.append(key, json_input(value))),
        }
        Ok(())
    }

    fn remove(&mut self, path: &[&str], key: &str) -> Result<()> {
        self.object(path)?.get(key).into_iter().for_each(|property| property.remove());
        Ok(())
    }
}

impl Display for Json {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(formatter)
    }
}

pub(super) fn json_input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(truth) => CstInputValue::Bool(*truth),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(json_input).collect()),
        Value::Object(fields) => CstInputValue::Object(
            fields.iter().map(|(key, value)| (key.clone(), json_input(value))).collect(),
        ),
    }
}

pub(super) struct Toml(DocumentMut);

impl Toml {
    pub(super) fn parse(text: &str) -> Result<Self> {
        // The parser's own display quotes the line, which may hold another server's token.
        text.parse().map(Self).map_err(|error: toml_edit::TomlError| {
            let line = text[..error.span().map_or(0, |it| it.start)].split('\n').count();
            anyhow!("it is not valid TOML: line {line}: {}", error.message())
        })
    }

    fn table(&mut self, path: &[&str]) -> Result<&mut dyn TableLike> {
        path.iter().try_fold(self.0.as_table_mut() as &mut dyn TableLike, |table, key| {
            if !table.contains_key(key) {
                let mut new = Table::new();
                new.set_implicit(true);
                table.insert(key, Item::Table(new));
            }
            let inner = table.get_mut(key).and_then(Item::as_table_like_mut);
            inner.with_context(|| format!("its {key:?} is no table"))
        })
    }
}

impl Document for Toml {
    fn value(&self) -> Result<Value> {
        Ok(toml::from_str(&self.0.to_string())?)
    }

    fn set(&mut self, path: &[&str], key: &str, value: &Value) -> Result<()> {
        let mut value: toml_edit::Value = toml::Value::try_from(value)?.to_string().parse()?;
        let table = self.table(path)?;
        match table.get_mut(key).and_then(Item::as_value_mut) {
            Some(old) => {
                *value.decor_mut() = old.decor().clone();
                *old = value;
            }
            None => drop(table.insert(key, Item::Value(value))),
        }
        Ok(())
    }

    fn remove(&mut self, path: &[&str], key: &str) -> Result<()> {
        // Comments above a table's header belong to it, but are often about what comes before.
        let removed = self.table(path)?.remove(key);
        let above = removed.as_ref().and_then(|it| it.as_table()?.decor().prefix()?.as_str());
        if let Some(comments) = above.filter(|text| text.contains('#')) {
            let trailing = format!("{comments}{}", self.0.trailing().as_str().unwrap_or(""));
            self.0.set_trailing(trailing);
        }
        Ok(())
    }
}

impl Display for Toml {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(formatter)
    }
}
