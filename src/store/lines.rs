//! Follows a memory's line of versions, back to its first text and on to its current ones.

use std::collections::HashSet;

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

    /// Where the line of `key` ends: at itself, unless it was replaced. Several are a conflict, or
    /// were one before some went to the trash.
    pub(crate) fn last_versions(&self, key: &Key) -> Result<Vec<(Key, Flags)>> {
        let flags = self.flags(key)?.unwrap_or(Flags::ERASED);
        let mut last = Vec::new();
        if flags.intersects(Flags::SUPERSEDED) {
            let later = self.later(&self.existing(key)?)?;
            // An import can name a successor that is not here.
            let is_here = HashSet::<_>::from_iter(later.iter().map(|it| &it.key).chain([key]));
            let ends =
                later.iter().filter(|it| !it.superseded_by.iter().any(|it| is_here.contains(it)));
            last.extend(ends.map(|it| (it.key.clone(), Flags::of(it))));
        }
        Ok(if last.is_empty() { vec![(key.clone(), flags)] } else { last })
    }

    /// Those of the last versions that are not in the trash.
    pub(crate) fn current_versions(&self, key: &Key) -> Result<Vec<Key>> {
        let last = self.last_versions(key)?.into_iter();
        Ok(last.filter(|(_, it)| !it.intersects(Flags::DELETED)).map(|(key, _)| key).collect())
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
