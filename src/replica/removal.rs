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
        let keys = self.storage().write(|tx| {
            let keys = keys.iter().map(|key| Ok(tx.resolve_untrashed(key.as_ref())?.key));
            let keys = keys.collect::<Result<BTreeSet<_>>>()?;
            keys.into_iter().map(|key| set_trashed(tx, &key, true).map(|_| key)).collect()
        })?;
        self.with_summaries_repaired(keys)
    }

    /// Moves what `filter` selects to the trash. A filter that selects everything is refused.
    pub fn delete_matching(&self, filter: &Filter, dry_run: bool) -> Result<Vec<Key>> {
        if filter.is_unrestricted() {
            let problem = "none was given; name a memory, or give tags or a time";
            return Err(Error::invalid("filter", problem));
        }
        let keys = self.keys_where(filter, false, |_| true)?;
        if dry_run {
            return Ok(keys);
        }
        self.storage().write_each(&keys, |tx, key| set_trashed(tx, key, true), |_| Ok(()))?;
        self.with_summaries_repaired(keys)
    }

    /// Takes memories out of the trash: all of them, or none if one is not there.
    pub fn restore(&self, keys: &[impl AsRef<str>]) -> Result<Vec<Key>> {
        let keys = self.storage().write(|tx| {
            let trashed = |key: &str| match tx.resolve(key)? {
                Memory { trashed_at: Some(_), key, .. } => Ok(key),
                Memory { key, .. } => Err(Error::invalid("key", format!("{key} is not deleted"))),
            };
            let keys =
                keys.iter().map(|key| trashed(key.as_ref())).collect::<Result<BTreeSet<_>>>()?;
            keys.into_iter().map(|key| set_trashed(tx, &key, false).map(|_| key)).collect()
        })?;
        self.with_summaries_repaired(keys)
    }

    /// Restores all that was deleted at or after `since`.
    pub fn restore_since(&self, since: Time) -> Result<Vec<Key>> {
        let keys = self.keys_where(&Filter::default(), true, |it| it.trashed_at >= Some(since))?;
        self.storage().write_each(&keys, |tx, key| set_trashed(tx, key, false), |_| Ok(()))?;
        self.with_summaries_repaired(keys)
    }

    /// The keys of all that is in the trash.
    pub fn trash(&self) -> Result<Vec<Key>> {
        self.keys_where(&Filter::default(), true, |_| true)
    }

    /// Erases memories for good, with their earlier versions, their links and the summaries that
    /// quote them. They have left this replica's files when it returns, and leave the log and the
    /// other replicas through sync.
    pub fn erase(&self, keys: &[impl AsRef<str>], dry_run: bool) -> Result<Erased> {
        let (asked, Reach { memories, links, summaries }) = self.storage().read(|db| {
            let asked =
                keys.iter().map(|key| db.resolve(key.as_ref())).collect::<Result<Vec<_>>>()?;
            let reach = reach_of_erasure(db, &asked)?;
            Ok((asked.into_iter().map(|it| it.key).collect::<BTreeSet<_>>(), reach))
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
            self.repair_summaries(&[], summaries)?;
            crate::transfer::remove_abandoned_copies(self.folder());
            self.storage().scrub()?;
        }
        let related = memories.len() - asked.len();
        Ok(Erased { memories: asked.len(), related, links: links.len(), backups: self.backups()? })
    }

    fn with_summaries_repaired(&self, keys: Vec<Key>) -> Result<Vec<Key>> {
        self.repair_summaries(&keys, Vec::new()).map(|()| keys)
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

/// All that an erasure takes here. Records' ties reach what this replica has not seen.
#[derive(Default)]
struct Reach {
    memories: BTreeSet<Key>,
    links: BTreeSet<Key>,
    /// Those of the memories whose other sources need a new summary.
    summaries: Vec<Memory>,
}

fn reach_of_erasure(db: &Snapshot<'_>, asked: &[Memory]) -> Result<Reach> {
    let mut reach = Reach::default();
    let mut waiting = asked.to_vec();
    for memory in asked {
        waiting.extend(versions::earlier(db, memory)?);
    }
    let mut seen_summaries = BTreeSet::new();
    while let Some(Memory { key, .. }) = waiting.pop() {
        reach.links.extend(db.links_of(&key)?.into_iter().map(|link| link.id));
        let mut quoting = db.labelled_ids(Label::Source, key.as_str())?;
        quoting.retain(|&id| seen_summaries.insert(id));
        for summary in db.memories_by_id(&quoting)? {
            reach.summaries.push(summary.clone());
            waiting.push(summary);
        }
        reach.memories.insert(key);
    }
    Ok(reach)
}
