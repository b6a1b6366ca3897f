//! Deleting, and undoing that.

use std::collections::BTreeSet;

use super::Replica;
use crate::model::{Filter, Key, Memory, Place, Time};
use crate::store::{Flags, Snapshot, Transaction};
use crate::{Error, Result};

impl Replica {
    /// Moves memories to the trash: all of them, or none if one is unknown or there already. One
    /// that the author's place shares with others only leaves that place.
    pub fn delete(&self, keys: &[impl AsRef<str>]) -> Result<Vec<Key>> {
        self.storage().write(|tx| {
            let remove = |key| self.remove(tx, &key, &|_| true).map(|()| key);
            self.own_keys(tx, keys)?.into_iter().map(remove).collect()
        })
    }

    /// What [`Self::delete`] would return. It changes nothing.
    pub fn deletable(&self, keys: &[impl AsRef<str>]) -> Result<Vec<Key>> {
        self.storage().read(|db| self.own_keys(db, keys).map(Vec::from_iter))
    }

    fn own_keys(&self, db: &Snapshot<'_>, keys: &[impl AsRef<str>]) -> Result<BTreeSet<Key>> {
        keys.iter().map(|key| Ok(self.resolve_own(db, key.as_ref())?.key)).collect()
    }

    /// Deletes what `filter` selects, from the project and the store that it names. A filter that
    /// selects everything is refused.
    pub fn delete_matching(&self, filter: &Filter, dry_run: bool) -> Result<Vec<Key>> {
        if filter.is_unrestricted() {
            let problem = "none was given; name a memory, or give tags or a time";
            return Err(Error::invalid("filter", problem));
        }
        let names = self.storage().read(|db| db.project_names(filter))?;
        let admits = |place: &Place| filter.admits(place, &names);
        let keys = self.keys_where(filter, false, Flags::empty(), |db, memory| {
            let is_admitted = memory.all_places().iter().any(admits);
            Ok(is_admitted && (filter.project.is_some() || !self.has_given_up(db, &memory.key)?))
        })?;
        if !dry_run {
            self.storage().write_each(
                &keys,
                |tx, key| self.remove(tx, key, &admits),
                |_| Ok(()),
            )?;
        }
        Ok(keys)
    }

    /// Takes memories out of the trash, or back into the author's place: all of them, or none if
    /// one was not deleted.
    pub fn restore(&self, keys: &[impl AsRef<str>]) -> Result<Vec<Key>> {
        let keys = self.storage().write(|tx| {
            let keys = keys.iter().map(|key| Ok(tx.resolve(key.as_ref())?.key));
            let keys = keys.collect::<Result<BTreeSet<_>>>()?;
            for key in &keys {
                if !self.bring_back(tx, key)? {
                    return Err(Error::invalid("key", format!("{key} is not deleted")));
                }
            }
            Ok(Vec::from_iter(keys))
        })?;
        match keys.iter().find(|key| self.get(key.as_str()).is_ok_and(|it| it.trashed_at.is_some()))
        {
            Some(key) => {
                let problem = format!("{key} is a summary of deleted memories; restore those");
                Err(Error::invalid("key", problem))
            }
            None => Ok(keys),
        }
    }

    /// Restores all that went to the trash at or after `since`.
    pub fn restore_since(&self, since: Time) -> Result<Vec<Key>> {
        let keys = self.keys_where(&Filter::default(), true, Flags::empty(), |_, it| {
            Ok(it.trashed_at >= Some(since))
        })?;
        self.storage().write_each(&keys, untrash, |_| Ok(()))?;
        Ok(keys)
    }

    /// The keys of all that is in the trash.
    pub fn trash(&self) -> Result<Vec<Key>> {
        self.keys_where(&Filter::default(), true, Flags::empty(), |_, _| Ok(true))
    }

    /// The memory that the author means to change. Once it has left their place, its key is stale
    /// there, and a call that is repeated must not land on what the others kept.
    pub(super) fn resolve_own(&self, db: &Snapshot<'_>, key: &str) -> Result<Memory> {
        let memory = db.resolve_untrashed(key)?;
        if !self.has_given_up(db, &memory.key)? {
            return Ok(memory);
        }
        let problem = "it was deleted or rewritten here, and only other projects or stores hold it; \
                       restore it, or name the new version";
        Err(Error::invalid("key", problem))
    }

    fn has_given_up(&self, db: &Snapshot<'_>, key: &Key) -> Result<bool> {
        // Whoever is in no project is also outside all of them.
        let is_placed = self.author().place.as_ref().is_some_and(|it| *it != Place::default());
        Ok(is_placed && self.has_left(db, key)?)
    }

    /// Whether a memory was taken out of the author's place, and is there under no other name.
    fn has_left(&self, db: &Snapshot<'_>, key: &Key) -> Result<bool> {
        let has_own = |places: &[Place]| places.iter().any(|it| self.author().is_at(it));
        Ok(db
            .version(key)?
            .is_some_and(|it| has_own(&it.left) && !has_own(&it.memory.all_places())))
    }

    /// Takes a memory out of the places that the author means among those that `admits` passes, or
    /// into the trash if those are all.
    pub(super) fn remove(
        &self,
        tx: &Transaction<'_>,
        key: &Key,
        admits: &dyn Fn(&Place) -> bool,
    ) -> Result<()> {
        // Another process may have deleted or erased it since it was selected.
        let Some(memory) = tx.memory(key)?.filter(|it| it.trashed_at.is_none()) else {
            return Ok(());
        };
        let meant = self.author().within(memory.all_places().into_iter().filter(admits).collect());
        if meant.len() < memory.all_places().len() {
            return leave(tx, key, &meant);
        }
        let rivals = Vec::from_iter(tx.rivals(&memory)?.into_iter().map(|it| it.key));
        let has_past = !tx.earlier_keys(key)?.is_empty();
        let edited = tx.edit_memory(key, |editor, _| {
            editor.set_trashed(Some(tx.now()));
            if has_past {
                editor.yield_to(&rivals);
            }
            editor.touch();
        });
        edited.map(drop)
    }

    /// Returns whether there was anything to undo.
    pub(super) fn bring_back(&self, tx: &Transaction<'_>, key: &Key) -> Result<bool> {
        if tx.existing(key)?.trashed_at.is_some() {
            return untrash(tx, key).map(|()| true);
        }
        let has_left = self.has_left(tx, key)?;
        let Some(place) = self.author().place.as_ref().filter(|_| has_left) else {
            return Ok(false);
        };
        set_places(tx, key, |places| places.push(place.clone())).map(|()| true)
    }
}

/// Takes a memory out of some of its places, which are not all.
pub(super) fn leave(tx: &Transaction<'_>, key: &Key, left: &[Place]) -> Result<()> {
    set_places(tx, key, |places| places.retain(|place| !left.contains(place)))
}

fn set_places(tx: &Transaction<'_>, key: &Key, change: impl FnOnce(&mut Vec<Place>)) -> Result<()> {
    let edited = tx.edit_memory(key, |editor, before| {
        let (mut after, mut places) = (before.clone(), before.all_places());
        change(&mut places);
        after.set_places(places);
        editor.change(before, &after);
        editor.touch();
    });
    edited.map(drop)
}

fn untrash(tx: &Transaction<'_>, key: &Key) -> Result<()> {
    // Another process may have erased it since it was selected.
    let Some(memory) = tx.memory(key)? else { return Ok(()) };
    tx.keep_rivals_current(key)?;
    if let [kept] = &memory.superseded_by[..]
        && tx.memory(kept)?.is_some_and(|kept| crate::consolidate::are_copies(&kept, &memory))
    {
        // This undoes a clean-up, so it is a memory of its own again.
        tx.hand_down(&memory, &|_| false)?;
        tx.edit_memory(key, |editor, _| editor.set_successors([]))?;
    }
    let edited = tx.edit_memory(key, |editor, _| {
        editor.set_trashed(None);
        editor.touch();
    });
    edited.map(drop)
}
