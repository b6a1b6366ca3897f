//! Follows a memory's line of versions, back to its first text and on to its current ones.

use std::collections::{HashMap, HashSet};

use super::{Flags, Label, Snapshot};
use crate::Result;
use crate::model::{Key, Memory};

impl Snapshot<'_> {
    /// The memories that `memory` replaced, directly or not, nearest first.
    pub(crate) fn earlier(&self, memory: &Memory) -> Result<Vec<Memory>> {
        follow(std::slice::from_ref(memory), |memory| self.predecessors(&memory.key))
    }

    pub(crate) fn earlier_keys(&self, key: &Key) -> Result<Vec<Key>> {
        // Most memories have none, and need not be read for that.
        if self.labelled_ids(Label::Successor, key.as_str())?.is_empty() {
            return Ok(Vec::new());
        }
        let earlier = follow(&Vec::from_iter(self.memory(key)?), |it| self.predecessors(&it.key));
        Ok(earlier?.into_iter().map(|it| it.key).collect())
    }

    /// The memories that replaced `memory`, directly or not, nearest first.
    pub(crate) fn later(&self, memory: &Memory) -> Result<Vec<Memory>> {
        follow(std::slice::from_ref(memory), |memory| self.successors(memory))
    }

    /// The last versions of `key` that are not in the trash.
    pub(crate) fn current_versions(&self, key: &Key) -> Result<Vec<Key>> {
        LastVersions::new(self, Flags::DELETED).of(key)
    }

    /// The other current memories that grew from the same text as this current one.
    pub(crate) fn rivals(&self, memory: &Memory) -> Result<Vec<Memory>> {
        if !memory.is_current() {
            return Ok(Vec::new());
        }
        let mut forks = self.earlier(memory)?;
        forks.retain(|it| it.superseded_by.len() > 1);
        let mut rivals = follow(&forks, |memory| self.successors(memory))?;
        rivals.retain(|it| it.is_current() && it.key != memory.key);
        Ok(rivals)
    }

    pub(super) fn predecessors(&self, key: &Key) -> Result<Vec<Memory>> {
        let mut found = self.labelled(Label::Successor, key.as_str())?;
        found.retain(|it| it.superseded_by.contains(key));
        Ok(found)
    }

    pub(super) fn successors(&self, memory: &Memory) -> Result<Vec<Memory>> {
        memory.superseded_by.iter().filter_map(|key| self.memory(key).transpose()).collect()
    }
}

/// Finds where lines end, and walks each only once. It is good until the next write.
pub(crate) struct LastVersions<'a> {
    db: &'a Snapshot<'a>,
    hidden: Flags,
    known: HashMap<Key, Vec<Key>>,
}

impl<'a> LastVersions<'a> {
    /// It leaves out versions with a `hidden` flag. A key that no memory has counts as erased.
    pub(crate) fn new(db: &'a Snapshot<'a>, hidden: Flags) -> Self {
        Self { db, hidden, known: HashMap::new() }
    }

    /// `key` itself, unless it was replaced. Several are a conflict, or were one.
    pub(crate) fn of(&mut self, key: &Key) -> Result<Vec<Key>> {
        if let Some(last) = self.known.get(key) {
            return Ok(last.clone());
        }
        let flags = self.db.flags(key)?.unwrap_or(Flags::ERASED);
        let start =
            flags.intersects(Flags::SUPERSEDED).then(|| self.db.existing(key)).transpose()?;
        let later = follow(start.as_slice(), |memory| self.db.successors(memory))?;
        // An import can name a successor that is not here.
        let here = HashSet::<_>::from_iter(later.iter().map(|it| &it.key).chain([key]));
        let ends = later.iter().filter(|it| !it.superseded_by.iter().any(|it| here.contains(it)));
        let mut ends = Vec::from_iter(ends.map(|it| (&it.key, Flags::of(it))));
        let is_shared = ends.len() == 1;
        ends.extend(ends.is_empty().then_some((key, flags)));
        ends.retain(|(_, flags)| !flags.intersects(self.hidden));
        let last = Vec::from_iter(ends.into_iter().map(|(key, _)| key.clone()));
        for version in later.iter().map(|it| &it.key).filter(|_| is_shared).chain([key]) {
            self.known.insert(version.clone(), last.clone());
        }
        Ok(last)
    }

    pub(crate) fn hides(&self, key: &Key) -> Result<bool> {
        Ok(self.db.flags(key)?.unwrap_or(Flags::ERASED).intersects(self.hidden))
    }
}

/// All that `step` leads to from `starts`, without those, nearest first.
pub(super) fn follow(
    starts: &[Memory],
    step: impl Fn(&Memory) -> Result<Vec<Memory>>,
) -> Result<Vec<Memory>> {
    let mut seen: HashSet<Key> = starts.iter().map(|it| it.key.clone()).collect();
    let (mut found, mut expanded) = (Vec::new(), 0_usize);
    while let Some(memory) = starts.get(expanded).or_else(|| found.get(expanded - starts.len())) {
        let next = step(memory)?;
        found.extend(next.into_iter().filter(|memory| seen.insert(memory.key.clone())));
        expanded += 1;
    }
    Ok(found)
}
