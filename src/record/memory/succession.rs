//! What a version's registers say about its successors.
//!
//! A successor starts as a copy of what its writer saw. Automerge knows which writes that writer
//! did not see, so those can be passed on when reading, whichever release made the rewrite.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    AMENDED, COVERS, ERASED, LIVE, METADATA, PLACE, RATING, SUCCESSORS, TAG, TYPE, UNSEEN, YIELDED,
};
use super::{Actor, Document, births, has_tag, places};
use crate::model::{Amendment, Change, Key, Memory, Place, Time};

/// The way from a version to one of its successors.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Edge {
    pub(crate) successor: Key,
    /// Whether it came with the memory. Only an import can name a successor that never existed.
    pub(crate) is_imported: bool,
    /// What the version gained or lost without the rewriter knowing.
    pub(crate) late: Vec<Amendment>,
}

/// The edges by their successors' keys, and whether there were some, which were all erased.
pub(super) fn edges(document: &Document) -> (Vec<Edge>, bool) {
    let Some(rewrites) = rewrites(document) else { return (Vec::new(), false) };
    let is_bereft = rewrites.is_empty();
    let edge = |(successor, Rewrite { is_imported, unseen, .. })| Edge {
        successor,
        is_imported,
        late: written_by(&unseen, document),
    };
    (rewrites.into_iter().map(edge).collect(), is_bereft)
}

#[derive(Default)]
pub(super) struct Rewrite {
    is_imported: bool,
    writers: BTreeSet<Actor>,
    pub(super) unseen: BTreeSet<Actor>,
}

/// By successor, without the erased ones. `None` if nothing has replaced it.
pub(super) fn rewrites(document: &Document) -> Option<BTreeMap<Key, Rewrite>> {
    let newest_first = document.writes::<Vec<Key>>(SUCCESSORS).into_iter().rev();
    let mut found: Option<BTreeMap<Key, Rewrite>> = None;
    for write in newest_first.take_while(|write| !write.value.is_empty()) {
        let (found, unseen) = (found.get_or_insert_default(), document.unseen_by(&write));
        for key in &write.value {
            // A writer that knew of the erasure means a text that was stored again.
            if document.writers(&format!("{ERASED}{key}")).any(|(it, _)| unseen.contains(&it)) {
                continue;
            }
            let rewrite = found.entry(key.clone()).or_default();
            rewrite.is_imported |= births(document).contains(&write.actor);
            let carried = document.writes::<Vec<Actor>>(&format!("{UNSEEN}{key}")).into_iter();
            let carried = carried.filter(|it| it.actor == write.actor).flat_map(|it| it.value);
            rewrite.unseen.extend(carried.chain(unseen.iter().cloned()));
            // A twin that was imported with this successor brings nothing that the successor lacks.
            rewrite.writers.insert(write.actor.clone());
            rewrite.unseen.retain(|actor| !rewrite.writers.contains(actor));
        }
    }
    found
}

/// What these changes wrote that still stands, and that a successor would have inherited.
fn written_by(actors: &BTreeSet<Actor>, document: &Document) -> Vec<Amendment> {
    if actors.is_empty() {
        return Vec::new();
    }
    let (births, mut found) = (births(document), Vec::new());
    for name in document.names_after("") {
        let Some(change) = standing_change(&name, document) else { continue };
        // Neither a birth nor leaving one of several places is a move, and nobody chose the default type.
        let is_place = name.strip_prefix(METADATA).is_some_and(|key| Place::KEYS.contains(&key));
        let is_move =
            |actor: &Actor| !births.contains(actor) && document.names_after(PLACE).is_empty();
        let counts = |(actor, at): &(Actor, Time)| {
            actors.contains(actor) && *at > Time::MIN && (!is_place || is_move(actor))
        };
        if document.writers(&name).any(|write| counts(&write)) {
            let at = document.writers(&name).map(|(_, at)| at).max().unwrap_or_default();
            found.push(Amendment { at, change });
        }
    }
    found
}

/// The places that hold it, and in which no rewrite has replaced it.
pub(super) fn uncovered(document: &Document) -> Vec<Place> {
    let covers = document.writes::<Vec<Place>>(COVERS);
    let mut covered = Vec::from_iter(covers.iter().flat_map(|it| it.value.clone()));
    for write in document.writes::<Vec<Key>>(SUCCESSORS) {
        // The first release rewrites in the one place that the metadata names.
        if !write.value.is_empty() && covers.iter().all(|it| it.actor != write.actor) {
            let unseen = document.unseen_by(&write);
            covered.push(places::written_by(document, &|actor| !unseen.contains(actor)));
        }
    }
    let mut uncovered = places::unmoved(document);
    uncovered.retain(|place| !covered.contains(place));
    uncovered
}

/// Whether the register says that a tag or a key was removed.
pub(super) fn is_taken_back(name: &str, document: &Document) -> bool {
    match standing_change(name, document) {
        Some(Change::RemoveKey(key)) => !Place::KEYS.contains(&&*key),
        change => matches!(change, Some(Change::RemoveTag(_))),
    }
}

fn standing_change(name: &str, document: &Document) -> Option<Change> {
    let (kind, rest) = name.split_at(name.find('/').map_or(name.len(), |at| at + 1));
    match kind {
        TAG if has_tag(document, rest) => Some(Change::AddTag(rest.into())),
        TAG => document.latest::<bool>(name).map(|_| Change::RemoveTag(rest.into())),
        METADATA if Memory::OWN_KEYS.contains(&rest) => None,
        METADATA => Some(match document.latest::<Vec<Value>>(name)?.pop() {
            Some(value) => Change::SetKey(rest.into(), value),
            None => Change::RemoveKey(rest.into()),
        }),
        TYPE => document.latest(name).map(Change::SetType),
        RATING => document.latest(name).map(Change::Rate),
        _ => None,
    }
}

/// The register that a change is about.
pub(super) fn register(change: &Change) -> String {
    match change {
        Change::AddTag(tag) | Change::RemoveTag(tag) => format!("{TAG}{tag}"),
        Change::SetKey(key, _) | Change::RemoveKey(key) => format!("{METADATA}{key}"),
        Change::SetType(_) => TYPE.into(),
        Change::Rate(rating) => format!("{RATING}{}", rating.at.micros()),
    }
}

/// The latest amendment of each register, unless the version has a later write of its own there.
/// What it was born with is only a copy, and gives way.
pub(in crate::record) fn prevailing(
    mut offered: Vec<Amendment>,
    document: &Document,
) -> Vec<Amendment> {
    offered.sort_by_cached_key(|it| (it.at, serde_json::json!(it.change).to_string()));
    let latest = BTreeMap::from_iter(offered.into_iter().map(|it| (register(&it.change), it)));
    let births = births(document);
    let prevails = |(name, amendment): &(String, Amendment)| {
        document.writers(name).all(|(actor, at)| at < amendment.at || births.contains(&actor))
    };
    latest.into_iter().filter(prevails).map(|(_, amendment)| amendment).collect()
}

pub(super) fn handed_down(document: &Document) -> Vec<Amendment> {
    let names = document.names_after(AMENDED).into_iter();
    let writes = names.flat_map(|name| document.writes(&format!("{AMENDED}{name}")));
    writes.map(|write| Amendment { at: write.at, change: write.value }).collect()
}

pub(super) fn yielded_to(document: &Document) -> Vec<Key> {
    let lists = document.values::<Vec<Key>>(YIELDED);
    if document.has(LIVE) || lists.iter().any(Vec::is_empty) {
        return Vec::new();
    }
    let mut keys = lists.concat();
    keys.sort_unstable();
    keys.dedup();
    keys
}
