//! Reads MemoryGraph's memories and relationships, from its tables, its export or a graph database.
//!
//! Fields that Waybook has no place for, such as `importance`, become metadata under their names.

use serde_json::Value;

use super::fields::{Fields, Problem};
use crate::model::{Key, Link, Memory, Metadata};
use crate::transfer::Item;

pub(in crate::transfer) const FORMAT_NAME: &str = "memorygraph";

/// Flat layouts keep the context in fields that start with this.
pub(in crate::transfer) const CONTEXT_PREFIX: &str = "context_";

/// The fields of the context that flat layouts may hold as JSON text.
const NESTED_CONTEXT: [&str; 5] =
    ["files_involved", "languages", "frameworks", "technologies", "additional_metadata"];

pub(super) fn node(fields: &mut Fields) -> Result<Item, Problem> {
    // A row's own times tell when it was written, so those among its properties win.
    if fields.take("label").is_some() {
        let properties = fields.object("properties");
        fields.overwrite(properties);
    }
    memory(fields).map(Item::Memory)
}

pub(super) fn relationship(fields: &mut Fields) -> Result<Item, Problem> {
    let mut properties = fields.object("properties");
    // Ending a link changes its columns only, so those win. But `created_at` is the row's.
    let created_at = properties.remove("created_at").filter(|time| !time.is_null());
    fields.fill(properties);
    fields.overwrite(created_at.map(|time| ("created_at".to_owned(), time)));
    let mut end = |column, exported| match fields.text(column)? {
        Some(id) => Ok(Key::new(id)),
        None => fields.required_text(exported).map(Key::new),
    };
    let (from, to) = (end("from_id", "from_memory_id")?, end("to_id", "to_memory_id")?);
    let column = if fields.has("rel_type") { "rel_type" } else { "type" };
    let link_type = fields.name_or(column, Link::DEFAULT_TYPE)?;
    link(fields, from, to, link_type).map(Item::Link)
}

pub(in crate::transfer) fn memory(fields: &mut Fields) -> Result<Memory, Problem> {
    let content = match fields.text("content")? {
        Some(content) => content,
        None => {
            fields.is_repaired = true;
            let names = ["title", "summary", "text", "name"];
            names.into_iter().find_map(|name| fields.peek_text(name)).unwrap_or_default()
        }
    };
    let mut memory = fields.dated_memory("id", content)?;
    memory.memory_type = fields.text("type")?;
    let mut context = fields.object("context");
    for (name, value) in fields.rest() {
        match name.strip_prefix(CONTEXT_PREFIX) {
            Some(name) => context.insert(name.into(), unflattened(name, value)),
            None => memory.metadata.insert(name, value),
        };
    }
    if let Some(project) = project(&context) {
        memory.metadata.entry("project").or_insert_with(|| project.into());
    }
    if !context.is_empty() {
        memory.metadata.insert("context".into(), context.into());
    }
    Ok(memory)
}

pub(in crate::transfer) fn link(
    fields: &mut Fields,
    from: Key,
    to: Key,
    link_type: String,
) -> Result<Link, Problem> {
    // Older files have no other time than this.
    if let Some(created_at) = fields.peek_text("created_at").filter(|_| !fields.has("recorded_at"))
    {
        fields.overwrite([("recorded_at".to_owned(), created_at.into())]);
    }
    let link = fields.link(from, to, link_type)?;
    Ok(Link { metadata: fields.rest(), ..link })
}

fn unflattened(name: &str, value: Value) -> Value {
    let json = value.as_str().filter(|_| NESTED_CONTEXT.contains(&name));
    json.and_then(|json| serde_json::from_str(json).ok()).unwrap_or(value)
}

/// The name of the project's folder, which unlike its path is the same on every machine.
fn project(context: &Metadata) -> Option<&str> {
    context.get("project_path")?.as_str()?.rsplit(['/', '\\']).find(|part| !part.is_empty())
}
