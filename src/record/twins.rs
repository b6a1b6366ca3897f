//! Records with one key, which users see and edit as one.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::document::{Changes, Document};
use super::memory::{self, LIVE};
use super::{Body, Contents, LinkEditor, MemoryEditor, Record, RecordId, RecordState, Tie};
use super::{Version, forgetting, link};
use crate::Result;
use crate::ambient::Ambient;
use crate::model::{Amendment, Key, Link, Time};

const TIE_PREFIXES: [(Tie, &str); 2] = [(Tie::Twin, "twin/"), (Tie::Source, "source/")];

pub(crate) struct Twins {
    key: Key,
    /// That of the lowest id.
    body: Body,
    /// Takes the edits: the newest group outside the trash, or else the newest.
    leading: Group,
    /// These only make way for an edit. Nothing of theirs enters the leading group, so erasing
    /// them, as a device that has seen no others may, spares it.
    others: Vec<Group>,
    /// All the documents, where there are other groups.
    merged: Option<Document>,
    changes: Changes,
}

/// Records that share one document from their next edit on.
struct Group {
    bodies: Vec<(RecordId, Body)>,
    document: Document,
}

/// What the records of a key hold.
pub(crate) enum Item {
    Memory(Box<Version>),
    /// A link that was removed rather than ended is absent.
    Link(Option<Link>),
    /// Exchanges and chats that are forgotten.
    Mark(Vec<Key>),
}

impl Item {
    pub(crate) fn into_link(self) -> Option<Link> {
        match self {
            Self::Link(link) => link,
            Self::Memory(_) | Self::Mark(_) => None,
        }
    }
}

impl Twins {
    pub(crate) fn new(id: RecordId, key: Key, body: Body) -> Self {
        let leading = Group { bodies: vec![(id, body.clone())], document: Document::default() };
        Self { key, body, leading, others: Vec::new(), merged: None, changes: Changes::default() }
    }

    /// Merges the records of one key. Tombstones count for nothing.
    pub(crate) fn merge(mut records: Vec<Record>) -> Result<Option<Self>> {
        records.sort_unstable_by_key(|record| record.id);
        let (mut first, mut groups) = (None, BTreeMap::<_, Group>::new());
        for record in records {
            let RecordState::Present(contents) = record.state else { continue };
            let Contents { key, body, document } = *contents;
            first.get_or_insert_with(|| (key, body.clone()));
            let rank = Reverse((document.has(LIVE), memory::generation(&document)));
            if let Some(group) = groups.get_mut(&rank) {
                group.bodies.push((record.id, body));
                group.document.merge(document)?;
            } else {
                groups.insert(rank, Group { bodies: vec![(record.id, body)], document });
            }
        }
        let mut groups = groups.into_values();
        let Some(((key, body), leading)) = first.zip(groups.next()) else { return Ok(None) };
        let (others, changes) = (groups.collect(), Changes::default());
        let mut twins = Self { key, body, leading, others, merged: None, changes };
        twins.merge_groups().map(|()| Some(twins))
    }

    pub(crate) fn key(&self) -> &Key {
        &self.key
    }

    /// The item without the edits that are not yet committed.
    pub(crate) fn item(&self) -> Item {
        read(&self.key, &self.body, self.document())
    }

    /// The records to which whatever links or quotes this memory is tied.
    pub(crate) fn leading_ids(&self) -> Vec<RecordId> {
        self.leading.bodies.iter().map(|(id, _)| *id).collect()
    }

    /// Those of the amendments that hold for this version.
    pub(crate) fn prevailing(&self, offered: Vec<Amendment>) -> Vec<Amendment> {
        memory::prevailing(offered, self.document())
    }

    pub(crate) fn edit_memory(&mut self, now: Time) -> MemoryEditor<'_> {
        let document = self.merged.as_ref().unwrap_or(&self.leading.document);
        MemoryEditor::new(document, &mut self.changes, now)
    }

    pub(crate) fn edit_link(&mut self, now: Time) -> LinkEditor<'_> {
        let document = self.merged.as_ref().unwrap_or(&self.leading.document);
        LinkEditor::new(document, &mut self.changes, now)
    }

    /// Keeps this new record apart from the `earlier` ones of its key, through every later edit.
    pub(crate) fn follow(&mut self, earlier: &Self, now: Time) {
        self.edit_memory(now).follow(earlier.document());
    }

    /// Has the leading records erased as soon as `other` is.
    pub(crate) fn tie_to_source(&mut self, other: RecordId) {
        tie(&self.leading.document, &mut self.changes, other, Tie::Source);
    }

    /// Whether the edits may be refused for want of room.
    pub(crate) fn adds_content(&self) -> bool {
        memory::adds_content(&self.changes)
    }

    /// Applies the edits, and returns the records that they changed.
    pub(crate) fn commit(&mut self, ambient: &Ambient) -> Result<Vec<Record>> {
        if self.changes.is_empty() {
            return Ok(Vec::new());
        }
        let mut records = Vec::new();
        for group in &mut self.others {
            let changes = self.changes.making_way_in(&group.document);
            records.extend(group.commit(&self.key, changes, ambient)?);
        }
        if let Some(merged) = &self.merged
            && memory::depends_on_past(&self.changes)
        {
            self.changes.note_as_seen(merged);
        }
        records.extend(self.leading.commit(
            &self.key,
            std::mem::take(&mut self.changes),
            ambient,
        )?);
        self.merge_groups().map(|()| records)
    }

    fn document(&self) -> &Document {
        self.merged.as_ref().unwrap_or(&self.leading.document)
    }

    fn merge_groups(&mut self) -> Result<()> {
        if !self.others.is_empty() {
            let merged = self.merged.insert(self.leading.document.clone());
            self.others.iter().try_for_each(|group| merged.merge(group.document.clone()))?;
        }
        Ok(())
    }
}

impl Group {
    fn commit(
        &mut self,
        key: &Key,
        mut changes: Changes,
        ambient: &Ambient,
    ) -> Result<Vec<Record>> {
        if changes.is_empty() {
            return Ok(Vec::new());
        }
        for (id, _) in self.bodies.iter().filter(|_| self.bodies.len() > 1) {
            tie(&self.document, &mut changes, *id, Tie::Twin);
        }
        self.document.apply(changes, ambient.random())?;
        let record = |(id, body): &(RecordId, Body)| {
            let (key, body, document) = (key.clone(), body.clone(), self.document.clone());
            let contents = Box::new(Contents { key, body, document });
            Record { id: *id, state: RecordState::Present(contents) }
        };
        Ok(self.bodies.iter().map(record).collect())
    }
}

fn tie(document: &Document, changes: &mut Changes, other: RecordId, tie: Tie) {
    let name = format!("{}{other}", TIE_PREFIXES[tie as usize].1);
    if !document.has(&name) {
        changes.set(name, (), Time::default());
    }
}

pub(super) fn read(key: &Key, body: &Body, document: &Document) -> Item {
    match body.clone() {
        Body::Memory { content } => {
            Item::Memory(memory::read(key.clone(), content, document).into())
        }
        Body::Link { from, to, link_type } => match forgetting::read(key, &from, document) {
            Some(forgotten) => Item::Mark(forgotten),
            None => Item::Link(link::read(key.clone(), from, to, link_type, document)),
        },
    }
}

pub(super) fn ties(document: &Document) -> Vec<(RecordId, Tie)> {
    let parse = |name: String| Some(RecordId(hex::decode(name).ok()?.try_into().ok()?));
    let of_kind = |(tie, prefix)| {
        document.names_after(prefix).into_iter().filter_map(parse).map(move |id| (id, tie))
    };
    TIE_PREFIXES.into_iter().flat_map(of_kind).collect()
}
