//! Puts a text into the store, where it may be already: current, outdated or in the trash.

use crate::model::{Author, Key, Memory, Place, Time};
use crate::store::Transaction;
use crate::{Error, Result};

/// Stores `wanted` beside whatever else there is.
pub(super) fn put(tx: &Transaction<'_>, mut wanted: Memory) -> Result<Memory> {
    let chosen_type = wanted.memory_type.clone();
    wanted.memory_type.get_or_insert_with(|| Memory::DEFAULT_TYPE.into());
    let Some(existing) = tx.memory_with_content(&wanted.content)? else {
        return tx.create_memory(&wanted);
    };
    wanted.key = existing.key.clone();
    if existing.is_current() {
        return add_places(tx, &existing, wanted);
    }
    tx.keep_rivals_current(&existing.key)?;
    tx.hand_down(&existing, &|_| false)?;
    if existing.trashed_at.is_none() {
        // It is part of a memory's history, which stays as it was.
        wanted.memory_type = chosen_type.or(existing.memory_type.clone());
        wanted = on_top_of(&existing, wanted);
    }
    tx.store_anew(&wanted)
}

fn add_places(tx: &Transaction<'_>, existing: &Memory, wanted: Memory) -> Result<Memory> {
    let (held, mut places) = (existing.all_places(), wanted.all_places());
    let projects = tx.projects()?;
    places.retain(|place| {
        let there = Author::default().at(place.clone(), &projects);
        !held.iter().any(|it| there.is_at(it))
    });
    if places.is_empty() {
        return Err(Error::Duplicate(existing.key.clone()));
    }
    let memory = tx.store_also(&as_guest(existing, wanted, places))?;
    match memory.archived_at {
        None => Ok(memory),
        Some(_) => tx.edit_memory(&memory.key, |editor, _| editor.set_archived(None, None)),
    }
}

/// What `wanted` adds to a current memory in `places`. What that has stays as it is.
fn as_guest(host: &Memory, mut wanted: Memory, places: Vec<Place>) -> Memory {
    wanted
        .metadata
        .retain(|key, _| !Place::KEYS.contains(&&**key) && !host.metadata.contains_key(key));
    // It comes after the places that hold it, whatever this device's clock says.
    let created_at = wanted.created_at.max(host.created_at.next());
    let (key, content) = (host.key.clone(), host.content.clone());
    Memory { key, content, places, created_at, memory_type: None, archived_at: None, ..wanted }
}

/// Makes a version that is there already the successor of `olds`, with what `wanted` brings.
pub(super) fn take_over(
    tx: &Transaction<'_>,
    existing: &Memory,
    wanted: Memory,
    olds: &[&Key],
    reason: Option<&str>,
) -> Result<Memory> {
    let key = &existing.key;
    let mut after = on_top_of(existing, wanted.clone());
    if existing.is_current() {
        // Two memories become one, and what this one says goes first.
        after.metadata.extend(existing.metadata.clone());
        after.set_places([existing.all_places(), wanted.all_places()].concat());
        after.memory_type.clone_from(&existing.memory_type);
        after.archived_at = existing.archived_at.min(wanted.archived_at);
    }
    tx.hand_down(existing, &|key| olds.contains(&key))?;
    let is_news = |old: &&Key| tx.existing(old).is_ok_and(|it| !it.superseded_by.contains(key));
    if !existing.is_current() {
        tx.store_anew(&after)?;
    } else if olds.iter().any(is_news) {
        tx.store_also(&as_guest(existing, wanted.clone(), wanted.all_places()))?;
    }
    // Written afresh, so that they win over a delete or rewrite that has not arrived yet.
    tx.edit_memory(key, |editor, _| {
        editor.set_trashed(None);
        editor.set_successors([]);
    })?;
    olds.iter().try_for_each(|old| supersede(tx, old, key, reason))?;
    tx.edit_memory(key, |editor, before| {
        editor.describe_as(before, &after);
        if before.archived_at != after.archived_at {
            editor.set_archived(after.archived_at, Some(false));
        }
        editor.touch();
    })
}

/// `wanted`, with the date and origin of `earlier`, and the tags and keys that only that has.
fn on_top_of(earlier: &Memory, mut wanted: Memory) -> Memory {
    wanted.gain_from(earlier);
    let (key, origin) = (earlier.key.clone(), earlier.origin.clone().or(wanted.origin));
    Memory { key, origin, created_at: earlier.created_at, ..wanted }
}

pub(super) fn supersede(
    tx: &Transaction<'_>,
    old: &Key,
    successor: &Key,
    reason: Option<&str>,
) -> Result<()> {
    tx.add_successor(old, successor, |editor| {
        if let Some(reason) = reason {
            editor.set_metadata(Memory::REASON, Some(&reason.into()));
        }
        editor.touch();
    })
}

/// Since when it is archived, unless that is under a summary, which stands for no other version.
pub(super) fn archived_by_itself(tx: &Transaction<'_>, memory: &Memory) -> Result<Option<Time>> {
    let version = memory.archived_at.map(|_| tx.version(&memory.key)).transpose()?.flatten();
    let is_summarized = version.map(|it| tx.is_summarized(&it)).transpose()?;
    Ok(memory.archived_at.filter(|_| is_summarized == Some(false)))
}
