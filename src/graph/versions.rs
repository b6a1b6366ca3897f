//! Follows a memory's rewrites, back to its first text and on to its current ones.

use std::collections::HashSet;

use crate::Result;
use crate::model::{Key, Memory};
use crate::store::{Label, Snapshot};

/// The memories that `memory` replaced, directly or not, nearest first.
pub(crate) fn earlier(db: &Snapshot<'_>, memory: &Memory) -> Result<Vec<Memory>> {
    follow(memory, |memory| db.labelled(Label::Successor, memory.key.as_str()))
}

/// The memories that replaced `memory`, directly or not, nearest first.
pub(crate) fn later(db: &Snapshot<'_>, memory: &Memory) -> Result<Vec<Memory>> {
    follow(memory, |memory| successors(db, memory))
}

/// The other current memories that grew from the same text as this current one.
pub(crate) fn rivals(db: &Snapshot<'_>, memory: &Memory) -> Result<Vec<Memory>> {
    let mut rivals = Vec::new();
    if memory.is_current() {
        for fork in earlier(db, memory)?.iter().filter(|it| it.superseded_by.len() > 1) {
            rivals.extend(later(db, fork)?.into_iter().filter(Memory::is_current));
        }
    }
    let mut seen = HashSet::from([memory.key.clone()]);
    rivals.retain(|rival| seen.insert(rival.key.clone()));
    Ok(rivals)
}

fn successors(db: &Snapshot<'_>, memory: &Memory) -> Result<Vec<Memory>> {
    memory.superseded_by.iter().filter_map(|key| db.memory(key).transpose()).collect()
}

fn follow(start: &Memory, step: impl Fn(&Memory) -> Result<Vec<Memory>>) -> Result<Vec<Memory>> {
    let mut seen: HashSet<Key> = HashSet::from([start.key.clone()]);
    let (mut found, mut expanded) = (Vec::new(), 0);
    let mut next = step(start)?;
    loop {
        found.extend(next.into_iter().filter(|memory| seen.insert(memory.key.clone())));
        let Some(memory) = found.get(expanded) else { return Ok(found) };
        next = step(memory)?;
        expanded += 1;
    }
}
