//! The projects and stores that hold a memory.
//!
//! Each birth puts it in the place that its metadata names, so devices that store one text apart
//! need no register to agree. Registers add places to those, and take places away.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{Actor, BORN, Document, GENERATION, GUEST, LIVE, METADATA, PLACE, births, generation};
use crate::model::{Metadata, Place, Time};
use crate::record::document::Write;

pub(super) struct Places {
    /// In the order in which they came.
    pub(super) held: Vec<Place>,
    pub(super) left: Vec<Place>,
    /// When the last was left. Two devices may each have left one, thinking that the other stays.
    pub(super) emptied_at: Option<Time>,
}

/// A reason for which a place holds the memory.
struct Stay {
    place: Place,
    actor: Actor,
    rank: i64,
}

/// The rank of a place that the memory was moved to, which comes first.
pub(super) const MOVED: i64 = i64::MIN;

pub(super) fn register(place: &Place) -> String {
    format!("{PLACE}{}", serde_json::json!([place.project, place.store]))
}

fn named_by(register: &str) -> Option<Place> {
    let (project, store) = serde_json::from_str(register.strip_prefix(PLACE)?).ok()?;
    Some(Place { project, store })
}

pub(super) fn read(document: &Document) -> Places {
    let held = distinct(stays(document));
    let mut left = Vec::from_iter(registered(document).filter(|place| was_left(document, place)));
    left.retain(|place| !held.contains(place));
    let leavings = left.iter().flat_map(|place| document.writers(&register(place)));
    let emptied_at = leavings.map(|(_, at)| at).max().filter(|_| held.is_empty());
    Places { held, left, emptied_at }
}

/// The places in which someone stored it.
pub(super) fn unmoved(document: &Document) -> Vec<Place> {
    distinct(stays(document).into_iter().filter(|stay| stay.rank != MOVED))
}

fn distinct(stays: impl IntoIterator<Item = Stay>) -> Vec<Place> {
    let mut seen = BTreeSet::new();
    stays.into_iter().map(|stay| stay.place).filter(|place| seen.insert(place.clone())).collect()
}

/// In order. A birth that was deleted counts for nothing, unless a restore brought it back.
fn stays(document: &Document) -> Vec<Stay> {
    let births = births(document);
    let marks = Vec::from_iter(document.writers(LIVE).map(|(actor, _)| actor));
    let all_stand = marks.is_empty() || marks.iter().any(|actor| !births.contains(actor));
    let stands = |actor: &Actor| all_stand || marks.contains(actor) || !births.contains(actor);

    let mut stays = homes(document);
    // A register speaks for its place, but a leaving not for a birth that its writer had not seen.
    stays.retain(|stay| {
        let mut writes = document.writes::<Option<i64>>(&register(&stay.place));
        writes.retain(|it| stands(&it.actor));
        writes.iter().all(|it| it.value.is_none() && document.unseen_by(it).contains(&stay.actor))
    });
    for place in registered(document) {
        for write in document.writes::<Option<i64>>(&register(&place)) {
            stays.extend(write.value.map(|rank| Stay {
                place: place.clone(),
                actor: write.actor,
                rank,
            }));
        }
    }
    stays.retain(|stay| stands(&stay.actor));
    stays.sort_by(|a, b| (a.rank, &a.place).cmp(&(b.rank, &b.place)));
    stays
}

pub(super) fn was_left(document: &Document, place: &Place) -> bool {
    let ranks = document.values::<Option<i64>>(&register(place));
    !ranks.is_empty() && ranks.iter().all(Option::is_none)
}

fn registered(document: &Document) -> impl Iterator<Item = Place> {
    document.names_after(PLACE).into_iter().filter_map(|name| named_by(&format!("{PLACE}{name}")))
}

/// The places that the metadata gives: one for each birth, or the one that it was moved to.
fn homes(document: &Document) -> Vec<Stay> {
    let (births, guests) = (births(document), Vec::from_iter(document.writers(GUEST)));
    let mut hosts = document.writes::<i64>(BORN);
    hosts.retain(|birth| guests.iter().all(|(guest, _)| *guest != birth.actor));
    let writes = Place::KEYS.map(|key| document.writes::<Value>(&format!("{METADATA}{key}")));
    let moves = Vec::from_iter(writes.iter().flatten().filter(|it| !births.contains(&it.actor)));
    // The first release kept one place for twins, and an upgrade leaves what it showed.
    let is_released = !document.has(GENERATION);
    let has_twins = births.len() > 1 || generation(document) > 0;
    let stay = |birth: Write<i64>| {
        // A move is not of a twin that its writer had not seen.
        let is_apart = |it: &Write<Value>| {
            has_twins
                && document.unseen_by(it).contains(&birth.actor)
                && document.unseen_by(&birth).contains(&it.actor)
        };
        let movers = Vec::from_iter(moves.iter().filter(|it| !is_apart(it)).map(|it| &it.actor));
        Stay {
            place: written_by(document, &|it| {
                is_released || *it == birth.actor || movers.contains(&it)
            }),
            rank: if is_released || !movers.is_empty() { MOVED } else { birth.value },
            actor: birth.actor,
        }
    };
    hosts.into_iter().map(stay).collect()
}

/// The place that the metadata names, as far as some writers wrote it.
pub(super) fn written_by(document: &Document, is_meant: &dyn Fn(&Actor) -> bool) -> Place {
    let entries = Place::KEYS.into_iter().filter_map(|key| {
        let writes = document.writes::<Vec<_>>(&format!("{METADATA}{key}"));
        Some((key.to_owned(), writes.into_iter().rfind(|it| is_meant(&it.actor))?.value.pop()?))
    });
    Place::named_in(&Metadata::from_iter(entries))
}
