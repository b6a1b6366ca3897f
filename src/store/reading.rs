//! Works out what users see of a memory from its own records and its neighbours', and keeps that
//! up to date as either changes.
//!
//! Nothing here writes a record. What is shown is a function of the records that a replica has, so
//! it does not matter in which order they came, or which release wrote them.

use std::collections::{BTreeSet, HashSet};

use super::memories::Reading;
use super::{Flags, Label, Snapshot, Transaction};
use crate::model::{Amendment, Key, Memory, Notes, Place, Time};
use crate::record::{Kind, Version};
use crate::{Result, summary};

impl Snapshot<'_> {
    pub(super) fn interpret(&self, version: Version) -> Result<Reading> {
        let mut shown = version.memory.clone();
        shown.set_places(version.memory.all_places());
        let closes_circle = version.stays_in.is_empty() && self.closes_circle(&version)?;
        let prevails = closes_circle || !version.stays_in.is_empty();
        shown.set_places(version.stays_in.clone());
        shown.superseded_by = if prevails { Vec::new() } else { self.known_successors(&version)? };
        shown.trashed_at.take_if(|_| closes_circle);
        if version.is_bereft {
            shown.trashed_at.get_or_insert(shown.updated_at);
        }
        let mut inherited = self.amendments_offered_to(&version, prevails)?;
        if !inherited.is_empty()
            && let Some(twins) = self.twins(Kind::Memory, &shown.key)?
        {
            inherited = twins.prevailing(inherited);
        }
        inherited.iter().for_each(|amendment| amendment.change.apply(&mut shown));
        self.leave_out_former_sources(&mut shown)?;
        let is_source = version.memory.sources.is_empty();
        if shown.archived_at.is_some() && is_source && self.has_lost_its_summary(&version)? {
            shown.archived_at = None;
        }
        Ok(Reading { shown, version, inherited, prevails })
    }

    /// Visits every memory as it is stored, in the order of their keys, with what it takes for
    /// another replica to read it alike. Nothing in that names a memory which was erased.
    pub(crate) fn for_each_stored(
        &self,
        mut visit: impl FnMut(Memory, Notes) -> Result<()>,
    ) -> Result<()> {
        self.for_each_reading(|Reading { shown, version, mut inherited, prevails }| {
            let superseded_by = self.known_successors(&version)?;
            let yielded_to = self.present(&version.notes.yielded_to)?;
            let Version { memory, notes, .. } = version;
            let is_plain = prevails && yielded_to.is_empty() || version.is_bereft;
            let trashed_at = if is_plain { shown.trashed_at } else { memory.trashed_at };
            let mut memory = Memory { superseded_by, trashed_at, ..memory };
            if !version.stays_in.is_empty() {
                memory.superseded_by.clear();
                memory.set_places(version.stays_in);
            }
            inherited.retain(|amendment| {
                let mut amended = memory.clone();
                amendment.change.apply(&mut amended);
                amended != memory
            });
            let summarized = match notes.summarized {
                Some(said) if said != self.was_quoted(&memory.key)? => Some(said),
                _ => None,
            };
            let outlived_rival = notes.outlived_rival && !yielded_to.is_empty();
            visit(memory, Notes { inherited, yielded_to, outlived_rival, summarized, ..notes })
        })
    }

    /// A successor counts once it is here. Until then, and if it is erased, this version stands.
    fn known_successors(&self, version: &Version) -> Result<Vec<Key>> {
        let mut keys = Vec::new();
        for edge in &version.edges {
            if edge.is_imported || self.memory_id(&edge.successor)?.is_some() {
                keys.push(edge.successor.clone());
            }
        }
        Ok(keys)
    }

    fn present(&self, keys: &[Key]) -> Result<Vec<Key>> {
        let found = keys.iter().map(|key| Ok(self.memory_id(key)?.map(|_| key.clone())));
        found.filter_map(Result::transpose).collect()
    }

    /// The versions that are to be current in place of this one. None, if it was simply deleted.
    fn gives_way_to(&self, version: &Version) -> Result<Vec<Key>> {
        let rivals = &version.notes.yielded_to;
        let is_deleted = version.memory.trashed_at.is_some() && rivals.is_empty();
        if is_deleted || !version.stays_in.is_empty() {
            return Ok(Vec::new());
        }
        let successors = self.present(&version.memory.superseded_by)?;
        if successors.is_empty() { self.present(rivals) } else { Ok(successors) }
    }

    /// Devices that settle a conflict in opposite ways leave a circle of versions that give way to
    /// one another. Nobody meant all of them to go, so the newest that was not rewritten stays.
    fn closes_circle(&self, version: &Version) -> Result<bool> {
        let mut waiting = self.gives_way_to(version)?;
        if waiting.is_empty() {
            return Ok(version.notes.outlived_rival && !version.notes.yielded_to.is_empty());
        }
        let (own, mut seen) = (&version.memory.key, HashSet::new());
        while let Some(key) = waiting.pop() {
            if seen.insert(key.clone()) && key != *own {
                let Some(other) = self.version(&key)? else { return Ok(false) };
                let next = self.gives_way_to(&other)?;
                if next.is_empty() || claim(&other.memory) > claim(&version.memory) {
                    return Ok(false);
                }
                waiting.extend(next);
            }
        }
        Ok(seen.contains(own))
    }

    pub(super) fn amendments_offered_to(
        &self,
        version: &Version,
        prevails: bool,
    ) -> Result<Vec<Amendment>> {
        let (memory, mut offered) = (&version.memory, version.notes.inherited.clone());
        for key in self.giving_way_to(&memory.key)? {
            let Some(before) = self.reading(&key)?.filter(|it| !it.prevails) else { continue };
            let edge = before.version.edges.iter().find(|edge| edge.successor == memory.key);
            let Some(edge) = edge else { continue };
            // Amendments must not depend on one another in a circle, which has a step back in time.
            let steps_back = !prevails && age(&before.version.memory) >= age(memory);
            let is_cut = steps_back && self.leading_on_from(version)?.contains(&key);
            let inherited = if is_cut { &[][..] } else { &before.inherited };
            let stands =
                |own: &&Amendment| inherited.iter().all(|it| !it.change.undoes(&own.change));
            offered.extend(edge.late.iter().filter(stands).chain(inherited).cloned());
        }
        Ok(offered)
    }

    /// Every version that this one gives way to, directly or not, as the records have it.
    pub(super) fn leading_on_from(&self, version: &Version) -> Result<BTreeSet<Key>> {
        let (mut found, mut waiting) =
            (BTreeSet::new(), Vec::from_iter(named_by(version).cloned()));
        while let Some(key) = waiting.pop() {
            if found.insert(key.clone()) {
                waiting.extend(self.version(&key)?.iter().flat_map(named_by).cloned());
            }
        }
        Ok(found)
    }

    fn leave_out_former_sources(&self, summary: &mut Memory) -> Result<()> {
        let (mut kept, mut gone, mut is_respelled) = (Vec::new(), Vec::new(), false);
        let place = Place::named_in(&summary.metadata);
        for key in &summary.sources {
            let Some(source) = self.reading(key)? else { continue };
            let is_kept = as_source(&source).is_current() && !source.version.left.contains(&place);
            is_respelled |= source.version.is_respelled;
            if is_kept { &mut kept } else { &mut gone }.push(as_source(&source).clone());
        }
        if is_respelled || !gone.is_empty() {
            summary::requote(summary, &kept, &gone);
        }
        Ok(())
    }

    /// Whether an archived memory was archived under a summary.
    pub(crate) fn is_summarized(&self, version: &Version) -> Result<bool> {
        version.notes.summarized.map_or_else(|| self.was_quoted(&version.memory.key), Ok)
    }

    fn was_quoted(&self, key: &Key) -> Result<bool> {
        if self
            .flags_of_summaries(Label::WrittenFrom, key)?
            .iter()
            .any(|it| it.intersects(Flags::SUMMARY))
        {
            return Ok(true);
        }
        // One that has lost all of its sources has lost the flag too.
        let mut summaries = self.labelled(Label::WrittenFrom, key.as_str())?.into_iter();
        Ok(summaries.any(|it| {
            it.sources.is_empty() && it.metadata_text(Memory::SUMMARY_OF) != Some(Memory::CLUSTER)
        }))
    }

    fn has_lost_its_summary(&self, version: &Version) -> Result<bool> {
        let summaries = self.flags_of_summaries(Label::Source, &version.memory.key)?;
        Ok(!summaries.into_iter().any(Flags::stand_for_sources) && self.is_summarized(version)?)
    }
}

impl Transaction<'_> {
    /// Shows what the records of a key now hold, and all that follows from it for other memories.
    pub(super) fn show_version(&self, key: &Key, version: Option<Version>) -> Result<()> {
        let mut waiting = self.reread(key, self.numbered_reading(key)?, version)?;
        while let Some(key) = waiting.pop_first() {
            if let Some(known) = self.numbered_reading(&key)? {
                let version = known.1.version.clone();
                waiting.extend(self.reread(&key, Some(known), Some(version))?);
            }
        }
        Ok(())
    }

    pub(super) fn reread_stale_summaries(&self) -> Result<()> {
        let next = || self.stale_summaries.borrow_mut().pop_first();
        while let Some(id) = next() {
            if let Some(key) = self.key_of(id)? {
                self.show_version(&key, self.version(&key)?)?;
            }
        }
        Ok(())
    }

    /// Writes one memory's rows, and returns the memories whose reading may depend on the change.
    fn reread(
        &self,
        key: &Key,
        known: Option<(super::MemoryId, Reading)>,
        version: Option<Version>,
    ) -> Result<BTreeSet<Key>> {
        let reading = version.map(|version| self.interpret(version)).transpose()?;
        let (before, after) = (known.as_ref().map(|(_, before)| before), reading.as_ref());
        match (&known, after) {
            _ if before == after => return Ok(BTreeSet::new()),
            (_, Some(after)) => self.put_memory_rows(known.as_ref(), after)?,
            (Some(known), None) => self.remove_memory_rows(known)?,
            (None, None) => {}
        }
        let (both, mut affected) = (|| before.into_iter().chain(after), BTreeSet::new());

        if before.map(quoted) != after.map(quoted) {
            let summaries = self.labelled_ids(Label::WrittenFrom, key.as_str())?;
            self.stale_summaries.borrow_mut().extend(summaries);
        }
        if before.map(as_summary) != after.map(as_summary) {
            affected.extend(both().flat_map(|it| it.version.memory.sources.clone()));
        }
        if before.map(bequest) != after.map(bequest) {
            affected.extend(both().flat_map(|it| it.version.memory.superseded_by.clone()));
        }
        if before.map(standing) != after.map(standing) {
            // Only a version that another gives way to can open or close a circle.
            for earlier in self.giving_way_to(key)? {
                for version in both().map(|it| &it.version).chain(&self.version(&earlier)?) {
                    affected.extend(self.leading_on_from(version)?);
                }
                affected.insert(earlier);
            }
        }
        Ok(affected)
    }
}

/// Orders versions, oldest first.
fn age(memory: &Memory) -> (Time, &Key) {
    (memory.created_at, &memory.key)
}

fn claim(memory: &Memory) -> impl Ord {
    (memory.superseded_by.is_empty(), age(memory))
}

fn named_by(version: &Version) -> impl Iterator<Item = &Key> {
    version.memory.superseded_by.iter().chain(&version.notes.yielded_to)
}

/// Only an import has summaries of summaries, which could reword one another for ever.
fn as_source(reading: &Reading) -> &Memory {
    if reading.version.memory.sources.is_empty() { &reading.shown } else { &reading.version.memory }
}

/// What a summary that is worded anew takes from a source.
fn quoted(reading: &Reading) -> impl PartialEq {
    let source = as_source(reading);
    let may_be_gone = !source.is_current() || !reading.version.left.is_empty();
    let gone_at = may_be_gone.then(|| source.trashed_at.unwrap_or(source.updated_at));
    (
        &source.content,
        source.title(),
        &source.tags,
        source.created_at,
        gone_at,
        source.is_current(),
        &reading.version.left,
    )
}

/// What a source's being archived depends on.
fn as_summary(reading: &Reading) -> impl PartialEq {
    (&reading.version.memory.sources, &reading.shown.sources, Flags::of(&reading.shown))
}

/// What a successor's amendments depend on.
fn bequest(reading: &Reading) -> impl PartialEq {
    (&reading.version.edges, &reading.inherited, reading.prevails, reading.shown.created_at)
}

/// What a circle depends on.
fn standing(Reading { version, .. }: &Reading) -> impl PartialEq {
    let Memory { superseded_by, trashed_at, created_at, .. } = &version.memory;
    (superseded_by, trashed_at.is_some(), created_at, &version.notes.yielded_to, &version.stays_in)
}
