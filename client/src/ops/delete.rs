//! The trash, and erasure.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use waybook_core::{Checkout, Erased, Error, Key, Memory, Place, Replica, State};

use super::{Call, Selection, digest, own_project, project, time};

#[derive(Default, Deserialize, JsonSchema)]
pub(crate) struct Delete {
    #[serde(flatten)]
    pub(crate) selection: Selection,
    /// Only say what would go
    pub(crate) dry_run: bool,
}

#[derive(Default)]
pub(crate) struct Deleted {
    pub(crate) deleted: Vec<Key>,
    pub(crate) dry_run: bool,
    /// Unless it is a dry run, how many of them other projects or stores keep.
    pub(crate) still_shared: usize,
    /// The current versions of a single one that was outdated.
    pub(crate) still_current: Vec<Key>,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Erasure {
    #[serde(flatten)]
    pub(crate) erased: Erased,
    /// By shared book, the same texts there. They are not erased
    pub(crate) shared_copies: BTreeMap<String, Vec<Key>>,
    /// Names what goes
    pub(crate) digest: String,
}

impl Call {
    /// Deletes `keys` from the project and the store that are named, or else all that is selected.
    pub(crate) fn delete(&self, keys: &[String], request: Delete) -> Result<Deleted> {
        let Delete { selection, dry_run } = request;
        let replica = in_place_of(&selection, &self.writer_unless(dry_run)?)?;
        let deleted = match keys {
            [] => replica.delete_matching(&selection.filter(&replica)?, dry_run)?,
            _ if dry_run => replica.deletable(keys)?,
            _ => replica.delete(keys)?,
        };
        if dry_run {
            return Ok(Deleted { deleted, dry_run, ..Deleted::default() });
        }
        let stays = |memory: &Memory| memory.state() != State::Trashed;
        let memories = deleted.iter().filter_map(|key| replica.get(key.as_str()).ok());
        let still_shared = memories.filter(stays).count();
        let later = match &deleted[..] {
            [only] => replica.versions(only.as_str()).unwrap_or_default().later,
            _ => Vec::new(),
        };
        let current = later.into_iter().filter(|it| stays(it) && it.superseded_by.is_empty());
        let still_current = current.map(|it| it.key).collect();
        Ok(Deleted { deleted, dry_run, still_shared, still_current })
    }

    /// Restores all that was deleted since a time, or else `keys`.
    pub(crate) fn restore(&self, keys: &[String], since: &Option<String>) -> Result<Vec<Key>> {
        let replica = self.writer()?;
        let since = time(&replica, "since", since)?;
        Ok(since.map_or_else(|| replica.restore(keys), |since| replica.restore_since(since))?)
    }

    pub(crate) fn trash(&self) -> Result<Vec<String>> {
        Ok(self.reader()?.trash()?.iter().map(Key::to_string).collect())
    }

    pub(crate) fn erase(&self, keys: &[String], dry_run: bool) -> Result<Erasure> {
        let (replica, shared_copies) = (self.whole_book()?, self.shared_copies(keys)?);
        let is_trashed = |key: &&String| replica.get(key).is_ok_and(|it| it.trashed_at.is_some());
        let trashed = keys.iter().filter(is_trashed).count();
        let erased @ Erased { related, links, .. } = replica.erase(keys, dry_run)?;
        let extent = format!("{trashed} {related} {links}");
        let digest = digest(keys.iter().chain([&extent]).map(String::as_str));
        Ok(Erasure { erased, shared_copies, digest })
    }

    /// It is refused if a dry run would no longer have the digest that was `shown`.
    pub(crate) fn erase_as_shown(
        &self,
        keys: &[String],
        dry_run: bool,
        shown: Option<String>,
    ) -> Result<Erasure> {
        if let Some(shown) = shown {
            ensure!(
                self.erase(keys, true)?.digest == shown,
                Error::Changed("what would be erased")
            );
        }
        self.erase(keys, dry_run)
    }
}

fn in_place_of(selection: &Selection, replica: &Replica) -> Result<Replica> {
    let replica = match project(replica, selection.project.clone())? {
        Some(name) => replica.working_in(&Checkout::default().with_name(name))?,
        None => replica.clone(),
    };
    let (mut author, store) = (replica.author().clone(), selection.store.as_deref());
    let place = Place::new(own_project(&replica), store);
    let is_for_all = store == Some(Selection::ALL_STORES);
    author.place = author.place.and(Some(place)).filter(|_| !is_for_all);
    Ok(replica.used_by(author))
}
