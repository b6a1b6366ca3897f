//! Reads the knowledge graph of the reference MCP memory server, which has neither ids nor times.
//!
//! An entity becomes one memory under its name, with an observation on each line.

use std::collections::{HashMap, HashSet};

use super::fields::{Fields, Problem};
use crate::model::{Key, Link, Memory, limits};
use crate::transfer::{Item, Row};

pub(super) const FORMAT_NAME: &str = "server-memory";

const UNNAMED: &str = "(unnamed)";

pub(super) fn entity(fields: &mut Fields) -> Result<Item, Problem> {
    let name = fields.name_or("name", UNNAMED)?;
    let entity_type = fields.name_or("entityType", "entity")?;
    let observations = fields.texts("observations");
    let mut lines = vec![format!("{name} ({entity_type})")];
    let mut seen = HashSet::new();
    lines.extend(observations.iter().filter(|it| seen.insert(*it)).cloned());
    fields.is_undated = true;

    let mut memory = Memory::new(key(&name), lines.join("\n"), fields.written_at);
    fields.take("type");
    memory.metadata = fields.rest();
    memory.metadata.insert("title".into(), name.into());
    memory.memory_type = Some(entity_type);
    Ok(Item::Memory(memory))
}

pub(super) fn relation(fields: &mut Fields) -> Result<Item, Problem> {
    let (from, to) = (key(&fields.name_or("from", UNNAMED)?), key(&fields.name_or("to", UNNAMED)?));
    let link_type = fields.name_or("relationType", Link::DEFAULT_TYPE)?;
    fields.take("type");
    let link = fields.link(from, to, link_type)?;
    Ok(Item::Link(Link { metadata: fields.rest(), ..link }))
}

fn key(name: &str) -> Key {
    if name.len() <= limits::NAME_BYTES { Key::new(name) } else { Key::of_content(name) }
}

/// The hash of the text that each name came with first.
#[derive(Default)]
pub(super) struct Entities(HashMap<Key, Key>);

impl Entities {
    /// A name that comes again with other observations is no edit of the first: both are kept.
    pub(super) fn keep_apart(&mut self, row: &mut Row) {
        let Ok(Item::Memory(memory)) = &mut row.item else { return };
        let hash = Key::of_content(&memory.content);
        if *self.0.entry(memory.key.clone()).or_insert_with(|| hash.clone()) != hash {
            memory.key = hash;
            row.is_repaired = true;
        }
    }
}
