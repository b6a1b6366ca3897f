//! What needs a person's look, and what they decide.

use serde::Serialize;

use super::Replica;
use super::placing::supersede;
use crate::model::{Approval, Author, Doubt, DoubtKind, Key, Memory, Projects, credential_in};
use crate::store::{Snapshot, Transaction};
use crate::{Error, Progress, Result};

/// Of pairs, and of credentials. More come into view as these are settled.
const MOST_DOUBTS: usize = 100;
/// In between, a search may bring the index up to date.
const COMPARED_AT_ONCE: usize = 25;

/// The open doubts, apart from [conflicts](Replica::conflicts).
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Review {
    /// Up to 100 credentials and then about as many pairs, newest first.
    pub doubts: Vec<Doubt>,
    /// How many memories were compared with all before them.
    pub examined: usize,
    /// How many could be: the current ones that have vectors, and are of no document.
    pub total: usize,
}

impl Replica {
    /// Looks for credentials in all texts, and for pairs among the newest `depth`. No model is run.
    pub fn review(&self, depth: usize, progress: &dyn Progress) -> Result<Review> {
        let (store, space) = (self.storage(), self.0.embedder.known_space());
        let (mut pairs, mut examined, mut total) = (Vec::new(), 0, space.map_or(0, |_| depth));
        while let Some(space) =
            space.filter(|_| examined < depth.min(total) && pairs.len() < MOST_DOUBTS)
        {
            progress.step("Comparing", examined, Some(depth.min(total)))?;
            let end = depth.min(examined + COMPARED_AT_ONCE);
            let (found, all) = self.0.searcher.doubts(store, space, examined..end)?;
            (examined, total) = (end.min(all), all);
            let projects = store.read(|db| db.projects())?;
            pairs.extend(found.into_iter().filter(|it| are_placed_alike(&it.memories, &projects)));
        }
        Ok(Review { doubts: [store.read(credentials)?, pairs].concat(), examined, total })
    }

    /// Settles a doubt or a conflict, unless one of its memories has changed since it was shown.
    ///
    /// The one that is `kept` replaces the others, or has its rivals in a conflict moved to the
    /// trash. Without one, all are right as they are, and are not doubted again on any device.
    pub fn settle(&self, keys: &[Key], kept: Option<&Key>) -> Result<()> {
        self.storage().write(|tx| {
            let memories = as_shown(tx, keys, |it| it.trashed_at.is_none())?;
            let Some(kept) = kept else { return approve(tx, &memories, true) };
            let (kept, others) = apart(&memories, kept)?;
            let rivals = tx.rivals(kept)?;
            let is_conflict = others.iter().any(|it| rivals.contains(it));
            let is_whole = !is_conflict || rivals.iter().all(|it| others.contains(&it));
            if !is_whole || !memories.iter().all(Memory::is_current) {
                return Err(CHANGED);
            } else if !is_conflict && !are_placed_alike(&memories, &tx.projects()?) {
                return Err(Error::invalid("keep", "they are in different projects or stores"));
            }
            others.iter().try_for_each(|other| match rivals.contains(other) {
                true => self.remove(tx, &other.key, &|_| true),
                false => supersede(tx, &other.key, &kept.key, None),
            })
        })
    }

    /// Undoes [`Self::settle`] with the same arguments.
    pub fn reopen(&self, keys: &[Key], kept: Option<&Key>) -> Result<()> {
        self.storage().write(|tx| {
            let memories = as_shown(tx, keys, |_| true)?;
            let Some(kept) = kept else { return approve(tx, &memories, false) };
            apart(&memories, kept)?.1.into_iter().try_for_each(|other| match other {
                Memory { superseded_by, .. } if superseded_by[..] == [kept.clone()] => {
                    let edited = tx.edit_memory(&other.key, |editor, _| {
                        editor.set_successors([]);
                        editor.touch();
                    });
                    edited.map(drop)
                }
                _ => self.bring_back(tx, &other.key)?.then_some(()).ok_or(CHANGED),
            })
        })
    }
}

const CHANGED: Error = Error::Changed("one of these memories");

fn as_shown(db: &Snapshot<'_>, keys: &[Key], is_so: fn(&Memory) -> bool) -> Result<Vec<Memory>> {
    keys.iter().map(|key| db.memory(key)?.filter(is_so).ok_or(CHANGED)).collect()
}

/// Otherwise, to keep one would take the fact from a project that only another is in.
fn are_placed_alike(memories: &[Memory], projects: &Projects) -> bool {
    let mut places = memories.iter().flat_map(Memory::all_places);
    places.all(|place| {
        let there = Author::default().at(place, projects);
        memories.iter().all(|it| it.all_places().iter().any(|place| there.is_at(place)))
    })
}

fn apart<'a>(memories: &'a [Memory], kept: &Key) -> Result<(&'a Memory, Vec<&'a Memory>)> {
    let (own, others): (Vec<_>, _) = memories.iter().partition(|it| it.key == *kept);
    Ok((own.first().ok_or(Error::invalid("keep", "it is none of the memories"))?, others))
}

fn approve(tx: &Transaction<'_>, memories: &[Memory], is_given: bool) -> Result<()> {
    let approval = Approval::of(memories);
    let Some(newest) = memories.iter().max_by_key(|it| (it.created_at, &it.key)) else {
        return Err(Error::invalid("content_hashes", "give at least one"));
    };
    let edited = tx.edit_memory(&newest.key, |editor, before| {
        let mut after = before.clone();
        approval.set_on(&mut after, is_given);
        editor.change(before, &after);
    });
    edited.map(drop)
}

/// Earlier versions count, since they are still stored. A summary follows its sources.
fn credentials(db: &Snapshot<'_>) -> Result<Vec<Doubt>> {
    let (mut ids, mut doubts) = (Vec::new(), Vec::new());
    db.for_each_content(|id, text| ids.extend(credential_in(text).map(|_| id)))?;
    let is_open = |it: &Memory| {
        it.trashed_at.is_none() && it.sources.is_empty() && !Approval::is_given(&[it])
    };
    while let Some(id) = ids.pop().filter(|_| doubts.len() < MOST_DOUBTS) {
        let memory = db.memory_by_id(id)?.filter(is_open);
        doubts.extend(memory.map(|it| Doubt { kind: DoubtKind::Credential, memories: vec![it] }));
    }
    Ok(doubts)
}
