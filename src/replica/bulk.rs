//! One change to many memories.

use super::Replica;
use crate::model::{Filter, Key, Memory, Place, Tags, Update, limits};
use crate::store::{Flags, Snapshot, Transaction};
use crate::{Error, Progress, Result};

impl Replica {
    /// Edits the current version of all that `filter` selects, and returns their keys. A filter that
    /// selects everything is refused, and so is a new text.
    pub fn update_matching(
        &self,
        filter: &Filter,
        update: &Update,
        dry_run: bool,
        progress: &dyn Progress,
    ) -> Result<Vec<Key>> {
        if filter.is_unrestricted() {
            return Err(Error::invalid(
                "filter",
                "none was given; name a memory, or give a filter",
            ));
        }
        check_for_many(update)?;
        self.0.save_uses_for(filter)?;
        // A summary has the tags of all its sources, and its type is how runs know it.
        let spares_summaries = filter.memory_type.is_none()
            && (!filter.tags.is_empty() || update.memory_type.is_some());
        let keys = self.keys_where(filter, false, Flags::SUPERSEDED, |_, it| {
            Ok(it.sources.is_empty() || !spares_summaries)
        })?;
        let named = Place::new(filter.project.as_deref(), filter.store.as_deref());
        let here = self.storage().read(|db| self.placed_in(db, named))?;
        self.change_each(if dry_run { &[] } else { &keys }, progress, |tx, memory| {
            here.edit(tx, &memory.key, update).map(drop)
        })?;
        Ok(keys)
    }

    /// Edits these memories, and returns them as they were. It passes over any that is erased, or
    /// is in the trash, or is not while the update restores. Nor does it move one that several
    /// projects hold, since it could leave the wrong one.
    pub fn update_each(
        &self,
        keys: &[Key],
        update: &Update,
        progress: &dyn Progress,
    ) -> Result<Vec<Memory>> {
        check_for_many(update)?;
        let (mut edited, restores) = (Vec::new(), update.deleted == Some(false));
        let moves = update.metadata.contains_key("project");
        let is_meant = |it: &Memory| {
            it.trashed_at.is_some() == restores
                && update.applies_to(it)
                && (!moves || it.places.is_empty())
        };
        let edit = |tx: &Transaction<'_>, key| {
            let Some(before) = tx.memory(key)?.filter(is_meant) else { return Ok(()) };
            match self.edit(tx, key, update) {
                // A summary of deleted memories comes back with those, and not before.
                Err(Error::Trashed(_)) => Ok(()),
                outcome => outcome.map(|_| edited.push(before)),
            }
        };
        let step = |done| progress.step("Editing", done, Some(keys.len()));
        self.storage().write_each(keys, edit, step).map(|()| edited)
    }

    /// Replaces a tag on every memory outside the trash, and returns how many had it. Where the new
    /// one is in use, the two become one.
    pub fn rename_tag(&self, from: &str, to: &str, progress: &dyn Progress) -> Result<usize> {
        let (old, new) = (Tags::from([from]), Tags::from([to]));
        let ([_], [to]) = (old.as_slice(), new.as_slice()) else {
            return Err(Error::invalid("tag", "give one tag, without a comma, for each name"));
        };
        limits::check_tags(new.as_slice())?;
        let tagged = Filter::default().with_tags(old.clone());
        let keys = self.keys_where(&tagged, false, Flags::empty(), |_, _| Ok(true))?;
        if keys.is_empty() {
            return Err(Error::invalid("tag", format!("no memory has the tag {from}")));
        }
        self.change_each(&keys, progress, |tx, memory| {
            // What an outdated version gains holds for the current one, which may have dropped it.
            let mut is_kept = true;
            for key in tx.current_versions(&memory.key)?.into_iter().filter(|it| *it != memory.key)
            {
                is_kept &= tx.existing(&key)?.tags.iter().any(|it| old.contains(it) || it == to);
            }
            let edited = tx.edit_memory(&memory.key, |editor, before| {
                let renamed = before.tags.iter().filter(|it| old.contains(it) && *it != to);
                renamed.for_each(|tag| editor.set_tag(tag, false));
                if is_kept {
                    editor.set_tag(to, true);
                }
                editor.touch();
            });
            edited.map(drop)
        })?;
        Ok(keys.len())
    }

    /// Newest first, and none that has one of the `hidden` flags.
    pub(super) fn keys_where(
        &self,
        filter: &Filter,
        in_trash: bool,
        hidden: Flags,
        keep: impl Fn(&Snapshot<'_>, &Memory) -> Result<bool>,
    ) -> Result<Vec<Key>> {
        self.storage().read(|db| {
            let mut keys = Vec::new();
            for id in db.select_except(filter, in_trash, hidden, (0, usize::MAX))?.0 {
                if let Some(memory) = db.memory_by_id(id)?
                    && keep(db, &memory)?
                {
                    keys.push(memory.key);
                }
            }
            Ok(keys)
        })
    }

    /// Passes over what another process has deleted or erased since it was selected.
    pub(super) fn change_each(
        &self,
        keys: &[Key],
        progress: &dyn Progress,
        change: impl Fn(&Transaction<'_>, Memory) -> Result<()>,
    ) -> Result<()> {
        let work = |tx: &Transaction<'_>, key| match tx.memory(key)? {
            Some(memory) if memory.trashed_at.is_none() => change(tx, memory),
            _ => Ok(()),
        };
        self.storage()
            .write_each(keys, work, |done| progress.step("Editing", done, Some(keys.len())))
    }
}

fn check_for_many(update: &Update) -> Result<()> {
    match update.content {
        Some(_) => Err(Error::invalid("content", "only one memory can be given a text")),
        None => update.check(),
    }
}
