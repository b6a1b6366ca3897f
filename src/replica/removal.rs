//! The trash, and erasure.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde::Serialize;

use super::Replica;
use crate::graph::versions;
use crate::model::{Filter, Key, Memory, Time};
use crate::record::{Erasure, Kind};
use crate::store::{Label, Snapshot, Transaction};
use crate::{Error, Result};

/// What an erasure takes, or would take.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Erased {
    /// The memories that were asked for.
    pub memories: usize,
    /// Their earlier versions, and the summaries that quote either.
    pub related: usize,
    /// Links of any of those.
    pub links: usize,
    /// Known backups, which may still hold them. They are the user's to remove.
    pub backups: Vec<PathBuf>,
}

impl Replica {
    /// Moves memories to the trash: all of them, or none if one is unknown or there already.
    pub fn delete(&self, keys: &[impl AsRef<str>]) -> Result<Vec<Key>> {
        self.storage().write(|tx| {
            let keys = keys.iter().map(|key| Ok(tx.resolve_untrashed(key.as_ref())?.key));
            let keys = keys.collect::<Result<BTreeSet<_>>>()?;
            keys.into_iter().map(|key| set_trashed(tx, &key, true).map(|_| key)).collect()
        })
    }

    /// Moves what `filter` selects to the trash. A filter that selects everything is refused.
    pub fn delete_matching(&self, filter: &Filter, dry_run: bool) -> Result<Vec<Key>> {
        if filter.is_unrestricted() {
            let problem = "none was given; name a memory, or give tags or a time";
            return Err(Error::invalid("filter", problem));
        }
        let keys = self.keys_where(filter, false, |_| true)?;
        if !dry_run {
            self.storage().write_each(&keys, |tx, key| set_trashed(tx, key, true), |_| Ok(()))?;
        }
        Ok(keys)
    }

    /// Takes memories out of the trash: all of them, or none if one is not there.
    pub fn restore(&self, keys: &[impl AsRef<str>]) -> Result<Vec<Key>> {
        self.storage().write(|tx| {
            let trashed = |key: &str| match tx.resolve(key)? {
                Memory { trashed_at: Some(_), key, .. } => Ok(key),
                Memory { key, .. } => Err(Error::invalid("key", format!("{key} is not deleted"))),
            };
            let keys =
                keys.iter().map(|key| trashed(key.as_ref())).collect::<Result<BTreeSet<_>>>()?;
            keys.into_iter().map(|key| set_trashed(tx, &key, false).map(|_| key)).collect()
        })
    }

    /// Restores all that was deleted at or after `since`.
    pub fn restore_since(&self, since: Time) -> Result<Vec<Key>> {
        let keys = self.keys_where(&Filter::default(), true, |it| it.trashed_at >= Some(since))?;
        self.storage().write_each(&keys, |tx, key| set_trashed(tx, key, false), |_| Ok(()))?;
        Ok(keys)
    }

    /// The keys of all that is in the trash.
    pub fn trash(&self) -> Result<Vec<Key>> {
        self.keys_where(&Filter::default(), true, |_| true)
    }

    /// Erases memories for good, with their earlier versions, their links and the summaries that
    /// quote them. They have left this replica's files when it returns, and leave the log and the
    /// other replicas through sync.
    pub fn erase(&self, keys: &[impl AsRef<str>], dry_run: bool) -> Result<Erased> {
        let (asked, memories, links) = self.storage().read(|db| {
            let asked =
                keys.iter().map(|key| db.resolve(key.as_ref())).collect::<Result<Vec<_>>>()?;
            let (memories, links) = reach_of_erasure(db, &asked)?;
            Ok((asked.into_iter().map(|it| it.key).collect::<BTreeSet<_>>(), memories, links))
        })?;
        if !dry_run {
            // What was asked for goes last, so that an interrupted erasure can be asked for again.
            let related = memories.difference(&asked).chain(&asked).map(|key| (Kind::Memory, key));
            let erase = |tx: &Transaction<'_>, (kind, key)| {
                let ids = tx.record_ids(kind, key)?;
                ids.into_iter().try_for_each(|id| tx.erase(id, Erasure::Primary).map(drop))
            };
            let all = links.iter().map(|id| (Kind::Link, id)).chain(related);
            self.storage().write_each(all, erase, |_| Ok(()))?;
            self.storage().scrub()?;
        }
        let related = memories.len() - asked.len();
        Ok(Erased { memories: asked.len(), related, links: links.len(), backups: self.backups()? })
    }

    fn keys_where(
        &self,
        filter: &Filter,
        in_trash: bool,
        keep: impl Fn(&Memory) -> bool,
    ) -> Result<Vec<Key>> {
        self.storage().read(|db| {
            let mut keys = Vec::new();
            for id in db.select_all(filter, in_trash)? {
                keys.extend(db.memory_by_id(id)?.filter(&keep).map(|memory| memory.key));
            }
            Ok(keys)
        })
    }
}

fn set_trashed(tx: &Transaction<'_>, key: &Key, is_trashed: bool) -> Result<()> {
    let outcome = tx.edit_memory(key, |editor, _| {
        editor.set_trashed(is_trashed.then_some(tx.now()));
        editor.touch();
    });
    match outcome {
        // Erased by another process since it was selected.
        Err(Error::NotFound(_)) => Ok(()),
        outcome => outcome.map(drop),
    }
}

/// The keys of the memories and links that go. Records' ties reach what this replica has not seen.
fn reach_of_erasure(db: &Snapshot<'_>, asked: &[Memory]) -> Result<(BTreeSet<Key>, BTreeSet<Key>)> {
    let (mut memories, mut links) = (BTreeSet::new(), BTreeSet::new());
    let mut waiting = asked.to_vec();
    for memory in asked {
        waiting.extend(versions::earlier(db, memory)?);
    }
    while let Some(Memory { key, .. }) = waiting.pop() {
        if !memories.contains(&key) {
            waiting.extend(db.labelled(Label::Source, key.as_str())?);
            links.extend(db.links_of(&key)?.into_iter().map(|link| link.id));
            memories.insert(key);
        }
    }
    Ok((memories, links))
}
