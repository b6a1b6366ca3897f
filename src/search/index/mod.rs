//! What a process keeps in memory to search: the catalog and the vectors. It follows the replica
//! by revision, so another process's write costs only the rows that it changed.

mod saving;
#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::Search;
use super::belonging::{Belonging, Belongings};
use super::cached::Follower;
use super::keywords::Corpus;
use super::vectors::Vectors;
use crate::model::{Filter, Space, Time};
use crate::store::{CatalogEntry, Flags, MemoryId, REBUILT, Revision, Snapshot, Store, Texts};
use crate::{Error, Result};

/// Past this many changes, and one in so many memories, reading all anew is quicker than each.
const FEW_CHANGES: (usize, usize) = (64, 50);

/// From so many vectors on, an index is saved. That is done again once one in so many has changed.
const SAVED_FROM_ROWS: usize = 20_000;
const SAVED_AGAIN_AT_ONE_IN: usize = 200;
/// From so many on, their components stay in the file.
const LEFT_IN_FILE_FROM_ROWS: usize = 200_000;

/// Memories further apart than half an hour are in different conversations.
const MAX_GAP_DAYS: f64 = 0.5 / 24.0;

/// How far along the timeline a turn is looked for, past what is no turn.
const MAX_STEPS: isize = 16;

#[derive(Default)]
pub(super) struct Index {
    revision: Revision,
    space: Option<Space>,
    /// By id.
    pub(super) entries: Vec<CatalogEntry>,
    pub(super) vectors: Vectors,
    /// The memories outside the trash, oldest first.
    pub(super) timeline: Vec<u32>,
    /// By id: how much it resembles the memory before it, if that is close in time.
    pub(super) bonds: Vec<Option<f32>>,
    pub(super) belongings: Belongings,
    /// The sum of the term counts on the timeline.
    total_terms: u64,
    /// Archived memories, each with a summary that quotes it.
    summaries: Vec<(MemoryId, MemoryId)>,
}

/// The memories that one search may find.
pub(super) struct Scope {
    /// By id.
    pub(super) allowed: Vec<bool>,
    /// Archived memories that are allowed only so that their summary can be found in their place.
    pub(super) stand_ins: HashMap<MemoryId, MemoryId>,
}

impl Scope {
    pub(super) fn size(&self) -> usize {
        self.allowed.iter().filter(|&&allowed| allowed).count()
    }

    pub(super) fn ids(&self) -> impl Iterator<Item = MemoryId> {
        self.allowed.iter().enumerate().filter_map(|(id, &allowed)| allowed.then_some(id))
    }
}

impl Follower for Index {
    fn is_current(&self, db: &Snapshot<'_>, space: Option<Space>) -> Result<bool> {
        let has_vectors = (space.is_none() || space == self.space) && !self.vectors.is_damaged();
        Ok(db.revision()? == self.revision && has_vectors)
    }

    fn refresh(&mut self, store: &Store, db: &Snapshot<'_>, space: Option<Space>) -> Result<()> {
        let is_stale = (space.is_some() && space != self.space) || db.revision()? < self.revision;
        let is_kept = self.revision > 0 && !is_stale;
        if !is_kept {
            let saved = Self::resumed(store, db, space, LEFT_IN_FILE_FROM_ROWS);
            *self = saved.unwrap_or_else(|| Self::empty(space));
        }
        let mut saved_at = self.revision;
        let caught_up = self.catch_up(db);
        if self.vectors.is_damaged() {
            tracing::warn!("the saved search index is damaged, and is made anew");
            (*self, saved_at) = (Self::empty(self.space), 0);
            self.catch_up(db)?;
        } else if caught_up.is_err() || is_kept {
            return caught_up;
        }
        let (rows, changes) = (self.vectors.row_count(), self.revision - saved_at);
        if rows >= SAVED_FROM_ROWS && changes > (rows / SAVED_AGAIN_AT_ONE_IN) as u64 {
            let outcome = store.save_index(self.revision, |file| self.write(file));
            outcome
                .unwrap_or_else(|error| tracing::warn!("the search index was not saved: {error}"));
        }
        Ok(())
    }
}

impl Index {
    fn resumed(
        store: &Store,
        db: &Snapshot<'_>,
        space: Option<Space>,
        left_in_file_from: usize,
    ) -> Option<Self> {
        let mut index = Self::read(store.saved_index(db)?, space).ok()?;
        if index.vectors.row_count() < left_in_file_from {
            index.vectors.read_in().ok()?;
        }
        index.belongings.projects = db.projects().ok()?;
        (index.revision <= db.revision().ok()?).then_some(index)
    }

    fn catch_up(&mut self, db: &Snapshot<'_>) -> Result<()> {
        let revision = db.revision()?;
        if revision == self.revision {
            return Ok(());
        }
        let mut changes = Vec::new();
        db.for_each_entry(self.revision, |id, entry| changes.push((id, entry)))?;
        if self.revision > 0 && changes.iter().any(|&(id, _)| id == REBUILT) {
            *self = Self::empty(self.space);
        }
        let is_few = changes.len() <= FEW_CHANGES.0.max(self.entries.len() / FEW_CHANGES.1);
        if is_few {
            self.belongings.read_some(db, &Vec::from_iter(changes.iter().map(|&(id, _)| id)))?;
        } else {
            self.belongings = Belongings::read_all(db)?;
        }
        let (mut freed, mut to_bond) = (HashMap::new(), Vec::new());
        let mut touches_summaries = false;
        for (id, entry) in changes {
            if is_few {
                to_bond.extend(self.follower(id).into_iter().chain([id]));
            }
            let before = self.replace(id, entry, is_few);
            let summarised = Flags::ARCHIVED | Flags::SUMMARY;
            touches_summaries |= [before, entry].iter().any(|it| it.flags.intersects(summarised));
            let rows = self.vectors.release(id);
            freed.extend((!rows.is_empty()).then_some((id, rows)));
        }
        if !is_few {
            self.sort_timeline();
        }
        if let Some(Space { model, .. }) = self.space {
            db.for_each_embedding(Texts::Memories, model, self.revision, |id, embedding| {
                self.vectors.put(id, &embedding, freed.remove(&id).unwrap_or(0..0));
            })?;
        }
        if !is_few || self.vectors.has_outgrown_centre() {
            self.vectors
                .read_in()
                .map_err(|error| Error::damaged("the saved search index", error))?;
        }
        if self.vectors.recentre_if_due(|size| self.belongings.typical(&self.timeline, size))
            || !is_few
        {
            self.bond(0..self.timeline.len());
        } else {
            for id in to_bond {
                let place = self.position(id);
                self.bond(place..(place + 2).min(self.timeline.len()));
            }
        }
        if touches_summaries {
            self.summaries = db.summaries_of_archived()?;
            self.summaries.retain(|&(_, it)| self.entries[it].flags.stand_for_sources());
        }
        self.revision = revision;
        Ok(())
    }
}

impl Corpus for Index {
    const TEXTS: Texts = Texts::Memories;

    fn size(&self) -> (usize, u64) {
        (self.timeline.len(), self.total_terms)
    }

    fn length(&self, id: MemoryId) -> Option<u32> {
        Some(self.entries.get(id)?.term_count)
    }
}

impl Index {
    fn empty(space: Option<Space>) -> Self {
        Self { space, vectors: Vectors::in_space(space), ..Self::default() }
    }

    pub(super) fn scope(&self, db: &Snapshot<'_>, search: &Search) -> Result<Scope> {
        let hidden = Flags::DELETED
            .with(Flags::ARCHIVED, !search.include_archived)
            .with(Flags::SUPERSEDED, !search.include_superseded);
        let window = search.filter.created;
        let passes =
            |it: &CatalogEntry| !it.flags.intersects(hidden) && window.contains(it.created_at);
        let mut allowed: Vec<bool> = self.entries.iter().map(passes).collect();
        for source in self.without_summary_in(db, &search.filter)? {
            let mut entry = self.entries[source];
            entry.flags.remove(Flags::ARCHIVED);
            allowed[source] = passes(&entry);
        }
        db.mask_by_labels(&search.filter, &mut allowed)?;
        Ok(Scope { allowed, stand_ins: HashMap::new() })
    }

    /// The archived memories whose summaries are all outside a filter's project or store. There,
    /// they have to be found for themselves.
    fn without_summary_in(&self, db: &Snapshot<'_>, filter: &Filter) -> Result<HashSet<MemoryId>> {
        let (project, store) = (filter.project.clone(), filter.store.clone());
        let place = Filter { project, store, ..Filter::default() };
        if self.summaries.is_empty() || place == Filter::default() {
            return Ok(HashSet::new());
        }
        let mut is_inside = vec![true; self.entries.len()];
        db.mask_by_labels(&place, &mut is_inside)?;
        let inside = self.summaries.iter().filter(|&&(source, _)| is_inside[source]);
        let (covered, uncovered): (Vec<_>, Vec<_>) = inside.partition(|it| is_inside[it.1]);
        let mut sources = HashSet::from_iter(uncovered.into_iter().map(|(source, _)| source));
        for (source, _) in covered {
            sources.remove(&source);
        }
        Ok(sources)
    }

    /// Lets a summary be found by whatever its archived sources would have been found by.
    pub(super) fn add_stand_ins(&self, scope: &mut Scope) {
        let gone = Flags::DELETED | Flags::SUPERSEDED;
        for &(source, summary) in &self.summaries {
            if scope.allowed[summary]
                && !scope.allowed[source]
                && !self.entries[source].flags.intersects(gone)
            {
                scope.stand_ins.insert(source, summary);
            }
        }
        scope.stand_ins.keys().for_each(|&source| scope.allowed[source] = true);
    }

    /// Where a memory is on the timeline, or would be.
    pub(super) fn position(&self, id: MemoryId) -> usize {
        self.timeline.partition_point(|&other| self.order(other as usize) < self.order(id))
    }

    /// The place of the memory so many turns away, if the two could be in one conversation.
    pub(super) fn turn_near(&self, place: usize, turns: isize) -> Option<usize> {
        let id = |place: usize| self.timeline.get(place).map(|&id| id as MemoryId);
        let own = id(place).filter(|&own| self.may_be_turn(own))?;
        let places = (1..=MAX_STEPS).map(|steps| place.checked_add_signed(steps * turns.signum()));
        let (other, other_id) = (places.map_while(|place| Some((place?, id(place?)?))))
            .filter(|&(_, id)| self.may_be_turn(id))
            .nth(turns.unsigned_abs() - 1)?;
        let gap = self.entries[own].created_at.days_since(self.entries[other_id].created_at);
        (gap.abs() <= MAX_GAP_DAYS).then_some(other)
    }

    /// A project's notes resemble each other, and are stored in a row, without being talk. So there
    /// a turn must start with its speaker.
    pub(super) fn may_be_turn(&self, id: MemoryId) -> bool {
        let Belonging { home, is_document, is_summary, .. } = self.belongings.of(id);
        !is_summary && !is_document && (home == 0 || self.entries[id].subject != 0)
    }

    fn bond(&mut self, places: Range<usize>) {
        for place in places {
            let id = self.timeline[place] as MemoryId;
            let before = self.turn_near(place, -1);
            self.bonds[id] =
                before.and_then(|it| self.vectors.kinship(self.timeline[it] as MemoryId, id));
        }
    }

    /// The memory after this one on the timeline.
    fn follower(&self, id: MemoryId) -> Option<MemoryId> {
        self.entries.get(id).filter(|entry| !entry.flags.intersects(Flags::DELETED))?;
        self.timeline.get(self.position(id) + 1).map(|&next| next as MemoryId)
    }

    fn order(&self, id: MemoryId) -> (Time, MemoryId) {
        (self.entries[id].created_at, id)
    }

    fn replace(&mut self, id: MemoryId, entry: CatalogEntry, keep_order: bool) -> CatalogEntry {
        if self.entries.len() <= id {
            self.entries.resize(id + 1, CatalogEntry::ABSENT);
            self.bonds.resize(id + 1, None);
        }
        let before = self.entries[id];
        let place = |it: CatalogEntry| (it.created_at, it.flags.intersects(Flags::DELETED));
        let keep_order = keep_order && place(before) != place(entry);
        if !before.flags.intersects(Flags::DELETED) {
            self.total_terms -= u64::from(before.term_count);
            if keep_order {
                self.timeline.remove(self.position(id));
            }
        }
        self.entries[id] = entry;
        if !entry.flags.intersects(Flags::DELETED) {
            self.total_terms += u64::from(entry.term_count);
            if keep_order {
                self.timeline.insert(self.position(id), id as u32);
            }
        }
        before
    }

    fn sort_timeline(&mut self) {
        let present =
            self.entries.iter().zip(0..).filter(|(it, _)| !it.flags.intersects(Flags::DELETED));
        let mut dated: Vec<(Time, u32)> =
            present.map(|(entry, id)| (entry.created_at, id)).collect();
        dated.sort_unstable();
        self.timeline = dated.into_iter().map(|(_, id)| id).collect();
    }
}
