//! How a tool is declared. Schemas are written from this by hand, since some clients refuse a
//! whole tool list over one `$ref`, `anyOf` or nullable type.

use anyhow::{Result, bail};
use rmcp::model::ToolAnnotations;
use serde_json::{Value, json};
use waybook_core::Metadata;

use super::arguments::Arguments;
use super::session::Call;
pub(super) use crate::settings::Profile;

/// Tells a client whether to ask the user first.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Effect {
    Reads,
    Adds,
    Changes,
}

pub(super) struct Tool {
    pub(super) name: &'static str,
    pub(super) profile: Profile,
    pub(super) effect: Effect,
    pub(super) description: &'static str,
    pub(super) parameters: &'static [Parameter],
    /// Arguments that work, for mcp-memory-service's callers, but are not worth an agent's context.
    pub(super) unlisted: &'static [&'static str],
    pub(super) run: fn(&Call<'_>, &Arguments) -> Result<String>,
}

#[derive(Clone, Copy)]
pub(crate) enum Kind {
    Text,
    Integer,
    Number,
    Boolean,
    Texts,
    Object,
    OneOf(&'static [&'static str]),
}

#[derive(Clone, Copy)]
pub(crate) struct Parameter {
    pub(crate) name: &'static str,
    kind: Kind,
    description: &'static str,
    pub(crate) is_required: bool,
}

/// The description may be empty where the name says it all.
pub(crate) const fn optional(
    name: &'static str,
    kind: Kind,
    description: &'static str,
) -> Parameter {
    Parameter { name, kind, description, is_required: false }
}

pub(crate) const fn required(
    name: &'static str,
    kind: Kind,
    description: &'static str,
) -> Parameter {
    Parameter { name, kind, description, is_required: true }
}

impl Tool {
    pub(super) fn check(&self, arguments: &Arguments) -> Result<()> {
        refuse_unknown(arguments, self.name, self.parameters, self.unlisted)
    }

    pub(super) fn describe(&self) -> rmcp::model::Tool {
        let schema = object_schema(self.parameters);
        let hints = ToolAnnotations::new()
            .read_only(self.effect == Effect::Reads)
            .destructive(self.effect == Effect::Changes);
        rmcp::model::Tool::new(self.name, self.description, schema).with_annotations(hints)
    }
}

/// Refuses an argument that `taker` does not know, since ignoring it could change the result.
pub(crate) fn refuse_unknown(
    arguments: &Arguments,
    taker: &str,
    parameters: &[Parameter],
    unlisted: &[&str],
) -> Result<()> {
    let listed: Vec<_> = parameters.iter().map(|parameter| parameter.name).collect();
    let is_known = |name: &&str| listed.contains(name) || unlisted.contains(name);
    match arguments.names_that_matter().find(|name| !is_known(name)) {
        None => Ok(()),
        Some(name) if listed.is_empty() => bail!("{name:.100}: {taker} takes no arguments"),
        Some(name) => {
            bail!("{name:.100}: it is not supported; {taker} takes {}", listed.join(", "))
        }
    }
}

pub(crate) fn object_schema(parameters: &[Parameter]) -> Metadata {
    let properties: Metadata = parameters.iter().map(|it| (it.name.into(), it.schema())).collect();
    let required: Vec<_> =
        parameters.iter().filter(|it| it.is_required).map(|it| it.name).collect();
    let mut schema = Metadata::new();
    schema.insert("type".into(), "object".into());
    schema.insert("properties".into(), properties.into());
    if !required.is_empty() {
        schema.insert("required".into(), required.into());
    }
    schema
}

impl Parameter {
    pub(crate) fn schema(&self) -> Value {
        let mut schema = match self.kind {
            Kind::Text => json!({"type": "string"}),
            Kind::Integer => json!({"type": "integer"}),
            Kind::Number => json!({"type": "number"}),
            Kind::Boolean => json!({"type": "boolean"}),
            Kind::Texts => json!({"type": "array", "items": {"type": "string"}}),
            Kind::Object => json!({"type": "object"}),
            Kind::OneOf(choices) => json!({"type": "string", "enum": choices}),
        };
        if !self.description.is_empty() {
            schema["description"] = self.description.into();
        }
        schema
    }
}
