//! What a process keeps in memory to search chats. It is loaded by the first search that needs it.

use std::collections::HashMap;

use crate::Result;
use crate::model::{Filter, Projects, Space};
use crate::search::cached::Follower;
use crate::search::keywords::Corpus;
use crate::search::vectors::Vectors;
use crate::store::{
    ExchangeEntry, ExchangeId, MESSAGES, REBUILT, Revision, Snapshot, Store, Texts,
};

#[derive(Default)]
pub(in crate::search) struct ChatIndex {
    revision: Revision,
    space: Option<Space>,
    /// By id.
    pub(super) entries: Vec<Option<ExchangeEntry>>,
    pub(super) vectors: Vectors,
    messages: usize,
    terms: u64,
}

impl Follower for ChatIndex {
    fn is_current(&self, db: &Snapshot<'_>, space: Option<Space>) -> Result<bool> {
        let revision = db.revision_of(Texts::Exchanges)?;
        Ok(revision == self.revision && (space.is_none() || space == self.space))
    }

    fn refresh(&mut self, _: &Store, db: &Snapshot<'_>, space: Option<Space>) -> Result<()> {
        let (revision, mut changes) = (db.revision_of(Texts::Exchanges)?, Vec::new());
        if (space.is_some() && space != self.space) || revision < self.revision {
            *self = Self::empty(space);
        }
        db.for_each_exchange_entry(self.revision, |id, entry| changes.push((id, entry)))?;
        if changes.iter().any(|&(id, _)| id == REBUILT) {
            *self = Self::empty(self.space);
        }
        let mut freed = HashMap::new();
        for (id, entry) in changes {
            self.entries.resize(self.entries.len().max(id + 1), None);
            self.entries[id] = entry;
            freed.insert(id, self.vectors.release(id));
        }
        if let Some(Space { model, .. }) = self.space {
            db.for_each_embedding(Texts::Exchanges, model, self.revision, |id, embedding| {
                self.vectors.put(id, &embedding, freed.remove(&id).unwrap_or(0..0));
            })?;
        }
        let count = self.entries.len();
        self.vectors.recentre_if_due(|size| spread(count, size).collect());
        let lengths = || self.entries.iter().flatten().flat_map(|entry| &entry.lengths);
        (self.messages, self.terms) = (lengths().count(), lengths().map(|&it| u64::from(it)).sum());
        self.revision = revision;
        Ok(())
    }
}

impl Corpus for ChatIndex {
    const TEXTS: Texts = Texts::Exchanges;

    fn size(&self) -> (usize, u64) {
        (self.messages, self.terms)
    }

    fn length(&self, row: usize) -> Option<u32> {
        self.entries.get(row / MESSAGES)?.as_ref()?.lengths.get(row % MESSAGES).copied()
    }
}

impl ChatIndex {
    fn empty(space: Option<Space>) -> Self {
        Self { space, vectors: Vectors::in_space(space), ..Self::default() }
    }

    /// The exchanges that a filter lets through.
    pub(super) fn passing(
        &self,
        filter: &Filter,
        projects: &Projects,
    ) -> Vec<(ExchangeId, &ExchangeEntry)> {
        let present =
            self.entries.iter().enumerate().filter_map(|(id, it)| Some((id, it.as_ref()?)));
        let mut passing =
            Vec::from_iter(present.filter(|(_, it)| filter.created.contains(it.started_at)));
        if let Some(wanted) = &filter.project {
            let mut verdicts = HashMap::new();
            passing.retain(|&(_, entry)| {
                let filed = entry.project.as_ref();
                filed.is_some_and(|it| {
                    *verdicts.entry(it).or_insert_with(|| projects.includes(wanted, it))
                })
            });
        }
        passing
    }
}

/// About `size` of the ids below `count`, from all over.
pub(super) fn spread(count: usize, size: usize) -> impl Iterator<Item = ExchangeId> {
    (0..count).step_by(count.div_ceil(size).max(1))
}
