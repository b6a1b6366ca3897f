//! Records with one key, which users see and edit as one.

use super::document::{Changes, Document};
use super::{Body, Contents, LinkEditor, MemoryEditor, Record, RecordId, RecordState, Tie};
use super::{link, memory};
use crate::Result;
use crate::ambient::Ambient;
use crate::model::{Key, Link, Memory, Time};

const TIE_PREFIXES: [(Tie, &str); 2] = [(Tie::Twin, "twin/"), (Tie::Source, "source/")];

pub(crate) struct Twins {
    key: Key,
    /// By id, and never empty. The first one's body is shown.
    bodies: Vec<(RecordId, Body)>,
    merged: Document,
    changes: Changes,
}

/// What users see of a key.
pub(crate) enum Item {
    Memory(Memory),
    /// A link that was removed rather than ended is absent.
    Link(Option<Link>),
}

impl Item {
    pub(crate) fn into_link(self) -> Option<Link> {
        match self {
            Self::Link(link) => link,
            Self::Memory(_) => None,
        }
    }
}

impl Twins {
    pub(crate) fn new(id: RecordId, key: Key, body: Body) -> Self {
        let (merged, changes) = Default::default();
        Self { key, bodies: vec![(id, body)], merged, changes }
    }

    /// Merges the records of one key. Tombstones count for nothing.
    pub(crate) fn merge(mut records: Vec<Record>) -> Result<Option<Self>> {
        records.sort_unstable_by_key(|record| record.id);
        let mut twins: Option<Self> = None;
        for record in records {
            let RecordState::Present(contents) = record.state else { continue };
            let Contents { key, body, document } = *contents;
            match &mut twins {
                None => twins = Some(Self { merged: document, ..Self::new(record.id, key, body) }),
                Some(twins) => {
                    twins.bodies.push((record.id, body));
                    twins.merged.merge(document)?;
                }
            }
        }
        Ok(twins)
    }

    pub(crate) fn key(&self) -> &Key {
        &self.key
    }

    /// The item without the edits that are not yet committed.
    pub(crate) fn item(&self) -> Item {
        read(&self.key, &self.bodies[0].1, &self.merged)
    }

    pub(crate) fn edit_memory(&mut self, now: Time) -> MemoryEditor<'_> {
        MemoryEditor::new(&self.merged, &mut self.changes, now)
    }

    pub(crate) fn edit_link(&mut self, now: Time) -> LinkEditor<'_> {
        LinkEditor::new(&self.merged, &mut self.changes, now)
    }

    /// Has these records erased as soon as `other` is.
    pub(crate) fn tie(&mut self, other: RecordId, tie: Tie) {
        let name = format!("{}{other}", TIE_PREFIXES[tie as usize].1);
        if !self.merged.has(&name) {
            self.changes.set(name, (), Time::default());
        }
    }

    /// Applies the edits to the merge, and returns every twin with it. Without edits, returns none.
    pub(crate) fn commit(&mut self, ambient: &Ambient) -> Result<Vec<Record>> {
        if self.changes.is_empty() {
            return Ok(Vec::new());
        }
        if self.bodies.len() > 1 {
            for index in 0..self.bodies.len() {
                self.tie(self.bodies[index].0, Tie::Twin);
            }
        }
        self.merged.apply(std::mem::take(&mut self.changes), ambient.random())?;
        let record = |(id, body): &(RecordId, Body)| {
            let (key, body, document) = (self.key.clone(), body.clone(), self.merged.clone());
            let contents = Box::new(Contents { key, body, document });
            Record { id: *id, state: RecordState::Present(contents) }
        };
        Ok(self.bodies.iter().map(record).collect())
    }
}

pub(super) fn read(key: &Key, body: &Body, document: &Document) -> Item {
    match body.clone() {
        Body::Memory { content } => Item::Memory(memory::read(key.clone(), content, document)),
        Body::Link { from, to, link_type } => {
            Item::Link(link::read(key.clone(), from, to, link_type, document))
        }
    }
}

pub(super) fn ties(document: &Document) -> Vec<(RecordId, Tie)> {
    let parse = |name: String| Some(RecordId(hex::decode(name).ok()?.try_into().ok()?));
    let of_kind = |(tie, prefix)| {
        document.names_after(prefix).into_iter().filter_map(parse).map(move |id| (id, tie))
    };
    TIE_PREFIXES.into_iter().flat_map(of_kind).collect()
}
