//! Erasure.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;
use std::slice::from_ref;

use schemars::JsonSchema;
use serde::{Serialize, Serializer};

use super::Replica;
use crate::consolidate::{are_copies, plan_replacements, without_spacing};
use crate::ingest::earlier_chunks;
use crate::model::{Filter, Memory};
use crate::record::Kind;
use crate::store::{Reach, Snapshot};
use crate::{Error, Result};

/// What an erasure takes, or would take.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Erased {
    /// The memories that were asked for.
    pub memories: usize,
    /// Their copies in the trash, their earlier versions, and the summaries that quote any.
    pub related: usize,
    /// Links of any of those, but for the ones that a later version keeps.
    pub links: usize,
    /// Known backups, which may still hold them. They are the user's to remove.
    #[serde(serialize_with = "as_texts")]
    pub backups: Vec<PathBuf>,
    /// Whether a long read, such as a paused export, keeps them in the files until it ends.
    pub awaits_reader: bool,
}

/// A path that is not Unicode must not make a finished erasure look failed.
pub(super) fn as_texts<S: Serializer>(paths: &[PathBuf], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(paths.iter().map(|path| path.to_string_lossy()))
}

impl Replica {
    /// Erases memories for good, from every project and store. With them go their copies in the
    /// trash, the earlier versions that no other memory grew from, their links and the summaries
    /// that quote them. They have left this replica's files when it returns, unless it
    /// [awaits a reader](Erased::awaits_reader), and leave the log and the other replicas through
    /// sync. An exchange's hash has that exchange forgotten.
    pub fn erase(&self, keys: &[impl AsRef<str>], dry_run: bool) -> Result<Erased> {
        let store = self.storage();
        let mut exchanges = BTreeSet::new();
        let (asked, reach) = store.read(|db| {
            let mut asked = BTreeMap::new();
            for key in keys.iter().map(AsRef::as_ref) {
                match db.resolve(key) {
                    Ok(memory) => asked.extend([(memory.key.clone(), memory)]),
                    Err(Error::Exchange(key)) => exchanges.extend([key]),
                    Err(error) => return Err(error),
                }
            }
            Ok((asked.len(), reach_with_copies(db, asked.into_values().collect())?))
        })?;
        if !dry_run {
            let plan = store.read(|db| plan_replacements(db, &reach))?;
            let memories = reach.memories.iter().map(|memory| &memory.key);
            store.write_each(
                memories.clone(),
                |tx, key| tx.prepare_erasure(key, &reach),
                |_| Ok(()),
            )?;
            let links = reach.links.iter().map(|id| (Kind::Link, id));
            let all = links.chain(memories.map(|key| (Kind::Memory, key)));
            store.write_each(all, |tx, (kind, key)| tx.erase(kind, key), |_| Ok(()))?;
            plan.apply(store, self.calendar().now(), self.author(), &())?;
            store.write_each(
                &exchanges,
                |tx, key| tx.forget(from_ref(key)).map(drop),
                |_| Ok(()),
            )?;
        }
        let related = reach.memories.len() - asked;
        let (backups, awaits_reader) = self.finish_erasure(dry_run)?;
        let memories = asked + exchanges.len();
        Ok(Erased { memories, related, links: reach.lost_links, backups, awaits_reader })
    }

    /// Rewrites the files. Returns the known backups, and whether a reader keeps the old pages.
    pub(super) fn finish_erasure(&self, dry_run: bool) -> Result<(Vec<PathBuf>, bool)> {
        if !dry_run {
            crate::transfer::remove_abandoned_copies(self.folder());
            self.storage().scrub()?;
        }
        Ok((self.backups()?, !dry_run && !self.storage().flush()?))
    }
}

/// Copies are known by their text, which also finds those that nothing marks as copies.
fn reach_with_copies(db: &Snapshot<'_>, mut taken: Vec<Memory>) -> Result<Reach> {
    let reach = db.reach_of_erasure(&taken)?;
    let by_text = reach.memories.iter().map(|it| (without_spacing(&it.content), it));
    let by_text = HashMap::<_, _>::from_iter(by_text);
    let is_copy = |it: &Memory| {
        // The first release, whose memories have no origin, merged whatever the spacing meant.
        let original = by_text.get(&without_spacing(&it.content));
        original.is_some_and(|original| it.origin.is_none() || are_copies(original, it))
    };
    let mut copies = earlier_chunks(db, &reach.memories)?;
    for id in db.select_all(&Filter::default(), true)? {
        copies.extend(db.memory_by_id(id)?.filter(is_copy));
    }
    copies.retain(|copy| !reach.takes(&copy.key));
    if copies.is_empty() {
        return Ok(reach);
    }
    taken.extend(copies);
    db.reach_of_erasure(&taken)
}
