//! Writes the difference between a file's chunks and what the replica holds of that file.

use std::collections::HashSet;

use super::followed::Following;
use super::name::Name;
use super::report::ChunkCounts;
use super::spots;
use crate::model::{Key, Memory, Spot, limits};
use crate::store::{Label, Store, Transaction};
use crate::{Progress, Result};

/// Says that an ingest put a chunk in the trash. Another device may meanwhile have renumbered it,
/// so that it seems to be in its file.
const DROPPED: &str = "dropped_by_ingest";

pub(super) struct Chunk<'a> {
    pub(super) text: &'a str,
    pub(super) spot: Spot,
}

pub(super) struct Reconciler<'a> {
    pub(super) store: &'a Store,
    /// The tags, type and metadata of new chunks.
    pub(super) template: &'a Memory,
    pub(super) following: &'a Following,
    pub(super) restore_deleted: bool,
}

impl Reconciler<'_> {
    /// Writes a document's chunks, and returns those that it no longer has. `step` may stop it.
    pub(super) fn add(
        &self,
        name: &str,
        chunks: &[Chunk<'_>],
        counts: &mut ChunkCounts,
        step: impl Fn() -> Result<()>,
    ) -> Result<Vec<Key>> {
        counts.processed += chunks.len();
        let (mut changed, mut kept) = (Vec::new(), HashSet::new());
        // Looking first spares an unchanged file the write lock.
        let known = self.store.read(|db| {
            for chunk in chunks {
                match db.memory_with_content(chunk.text)? {
                    Some(old) if self.updated(&old, &chunk.spot) == old => {
                        count(&old, &old, counts)
                    }
                    _ => changed.push(chunk),
                }
                kept.insert(Key::of_content(chunk.text));
            }
            db.labelled(Label::Document, name)
        })?;
        self.store.write_each(changed, |tx, chunk| self.put(tx, chunk, counts), |_| step())?;

        let dropped =
            known.into_iter().filter(|it| !kept.contains(&it.key) && spots::is_in(it, name));
        Ok(dropped.map(|it| it.key).collect())
    }

    fn put(&self, tx: &Transaction<'_>, chunk: &Chunk<'_>, counts: &mut ChunkCounts) -> Result<()> {
        let Some(old) = tx.memory_with_content(chunk.text)? else {
            let (key, content) = (Key::of_content(chunk.text), chunk.text.into());
            let (created_at, updated_at) = (tx.now(), tx.now());
            let mut new = Memory { key, content, created_at, updated_at, ..self.template.clone() };
            new.mark_as_chunk();
            spots::add(&mut new, &chunk.spot, |_| false);
            counts.stored += 1;
            return tx.create_memory(&new).map(drop);
        };
        let new = tx.edit_memory(&old.key, |editor, before| {
            let mut after = self.updated(before, &chunk.spot);
            // A tag that the user took off stays off, unless the document has just been given it.
            let is_given = |tag: &String| {
                chunk.spot.document_tags.contains(tag)
                    && !before.spots().iter().any(|spot| spot.document_tags.contains(tag))
            };
            after
                .tags
                .retain(|it| before.tags.contains(it) || !editor.knows_tag(it) || is_given(it));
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

    /// What a memory should be, now that a file has its text at `spot`.
    fn updated(&self, old: &Memory, spot: &Spot) -> Memory {
        let mut new = old.clone();
        let is_chunk = old.is_chunk();
        let was_dropped =
            is_chunk && (new.metadata.remove(DROPPED).is_some() || !spots::is_in_a_file(old));
        // Any other chunk in the trash was put there by the user.
        if self.restore_deleted || was_dropped {
            new.trashed_at = None;
        }
        if is_chunk {
            spots::add(&mut new, spot, |file| self.following.has_left(file));
        }
        if is_chunk && new.is_current() {
            let missing = self.template.tags.iter().filter(|tag| !new.tags.contains(tag));
            let room = limits::TAGS.saturating_sub(new.tags.len());
            new.tags.extend(Vec::from_iter(missing.take(room).cloned()));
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

/// Moves a document's chunks to another name. Those that it dropped go too, for erasure to find.
pub(super) fn rename(store: &Store, from: &str, to: &Name, progress: &dyn Progress) -> Result<()> {
    let mut chunks = store.read(|db| db.labelled(Label::Document, from))?;
    chunks.retain(Memory::is_chunk);
    let rename = |tx: &Transaction<'_>, chunk: Memory| {
        let Some(chunk) = tx.memory(&chunk.key)? else { return Ok(()) };
        let renamed = tx.edit_memory(&chunk.key, |editor, before| {
            let mut after = before.clone();
            spots::rename(&mut after, from, to);
            editor.change(before, &after);
        });
        renamed.map(drop)
    };
    store.write_each(chunks, rename, |_| progress.step("Naming documents", 0, None))
}

/// Takes each chunk out of a document, and into the trash if no other has it.
pub(super) fn release(
    store: &Store,
    dropped: &[(Key, String)],
    counts: &mut ChunkCounts,
    progress: &dyn Progress,
) -> Result<()> {
    let step = |done| progress.step("Removing chunks", done, Some(dropped.len()));
    store.write_each(dropped, |tx, (key, name)| release_one(tx, key, name, counts), step)
}

fn release_one(
    tx: &Transaction<'_>,
    key: &Key,
    name: &str,
    counts: &mut ChunkCounts,
) -> Result<()> {
    // Someone else may have erased it, or made it their own, since it was looked at.
    if !tx.memory(key)?.is_some_and(|memory| spots::is_in(&memory, name)) {
        return Ok(());
    }
    tx.edit_memory(key, |editor, before| {
        let mut after = before.clone();
        spots::remove(&mut after, name);
        // A chunk that the user rewrote stays, as the history of their version.
        if before.is_current() && !spots::is_in_a_file(&after) {
            after.trashed_at = Some(tx.now());
            after.metadata.insert(DROPPED.into(), true.into());
            counts.removed += 1;
            editor.touch();
        }
        editor.change(before, &after);
    })
    .map(drop)
}
