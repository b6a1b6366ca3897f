//! Writes the difference between a file's chunks and what the replica holds of that file.

use std::collections::HashSet;

use super::place::{self, Place};
use super::report::ChunkCounts;
use crate::Result;
use crate::model::{Key, Memory, limits};
use crate::store::{Label, Store, Transaction};

pub(super) struct Chunk<'a> {
    pub(super) text: &'a str,
    pub(super) place: Place,
}

pub(super) struct Reconciler<'a> {
    pub(super) store: &'a Store,
    /// The tags, type and metadata of new chunks.
    pub(super) template: Memory,
    pub(super) restore_deleted: bool,
}

impl Reconciler<'_> {
    /// Adds before it removes, so that an interruption loses nothing. `step` may stop it.
    pub(super) fn apply(
        &self,
        file: &str,
        chunks: &[Chunk<'_>],
        counts: &mut ChunkCounts,
        step: impl Fn() -> Result<()>,
    ) -> Result<()> {
        counts.processed += chunks.len();
        let (mut changed, mut kept) = (Vec::new(), HashSet::new());
        // Looking first spares an unchanged file the write lock.
        let known = self.store.read(|db| {
            for chunk in chunks {
                match db.memory_with_content(chunk.text)? {
                    Some(old) if self.updated(&old, &chunk.place) == old => {
                        count(&old, &old, counts)
                    }
                    _ => changed.push(chunk),
                }
                kept.insert(Key::of_content(chunk.text));
            }
            db.labelled(Label::SourceFile, file)
        })?;
        self.store.write_each(changed, |tx, chunk| self.put(tx, chunk, counts), |_| step())?;

        let dropped = known.iter().filter(|it| !kept.contains(&it.key) && is_held_by(it, file));
        self.store.write_each(dropped, |tx, old| release(tx, &old.key, file, counts), |_| step())
    }

    fn put(&self, tx: &Transaction<'_>, chunk: &Chunk<'_>, counts: &mut ChunkCounts) -> Result<()> {
        let Some(old) = tx.memory_with_content(chunk.text)? else {
            let (key, content) = (Key::of_content(chunk.text), chunk.text.into());
            let (created_at, updated_at) = (tx.now(), tx.now());
            let mut new = Memory { key, content, created_at, updated_at, ..self.template.clone() };
            place::mark_as_chunk(&mut new);
            place::add(&mut new, &chunk.place);
            counts.stored += 1;
            return tx.create_memory(&new).map(drop);
        };
        let new = tx.edit_memory(&old.key, |editor, before| {
            let mut after = self.updated(before, &chunk.place);
            // A tag that the user took off stays off.
            after.tags.retain(|tag| before.tags.contains(tag) || !editor.knows_tag(tag));
            // So does a project that they took it out of.
            let (held, mut places) = (before.all_places(), after.all_places());
            places
                .retain(|it| held.contains(it) || self.restore_deleted || !editor.knows_place(it));
            after.set_places(places);
            editor.change(before, &after);
            if (&before.tags, before.trashed_at) != (&after.tags, after.trashed_at) {
                editor.touch();
            }
        })?;
        count(&old, &new, counts);
        Ok(())
    }

    /// What a memory should be, now that a file has its text at `place`.
    fn updated(&self, old: &Memory, place: &Place) -> Memory {
        let mut new = old.clone();
        let is_chunk = place::is_chunk(old);
        // A chunk in the trash that a file still had was put there by the user.
        if self.restore_deleted || (is_chunk && !place::is_in_a_file(old)) {
            new.trashed_at = None;
        }
        if is_chunk {
            place::add(&mut new, place);
        }
        if is_chunk && new.is_current() {
            let missing = self.template.tags.iter().filter(|tag| !old.tags.contains(tag));
            new.tags.extend(missing.take(limits::TAGS.saturating_sub(old.tags.len())).cloned());
        }
        if new.is_current() && new.places.len() < limits::PLACES {
            new.set_places([new.all_places(), self.template.all_places()].concat());
        }
        new
    }
}

fn count(before: &Memory, after: &Memory, counts: &mut ChunkCounts) {
    match (before.trashed_at, after.trashed_at) {
        (_, Some(_)) => counts.left_deleted += 1,
        (Some(_), None) => counts.stored += 1,
        (None, None) => counts.unchanged += 1,
    }
}

fn is_held_by(memory: &Memory, file: &str) -> bool {
    place::is_chunk(memory) && place::is_in(memory, file)
}

/// Takes a chunk out of a file, and into the trash if no other file has it.
fn release(tx: &Transaction<'_>, key: &Key, file: &str, counts: &mut ChunkCounts) -> Result<()> {
    // Someone else may have erased it, or made it their own, since it was looked at.
    if !tx.memory(key)?.is_some_and(|memory| is_held_by(&memory, file)) {
        return Ok(());
    }
    tx.edit_memory(key, |editor, before| {
        let mut after = before.clone();
        place::remove(&mut after, file);
        // A chunk that the user rewrote stays, as the history of their version.
        if before.is_current() && !place::is_in_a_file(&after) {
            after.trashed_at = Some(tx.now());
            counts.removed += 1;
            editor.touch();
        }
        editor.change(before, &after);
    })
    .map(drop)
}
