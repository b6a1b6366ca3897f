//! A memory's registers, and what concurrent writes to each amount to.
//!
//! The first release knows those down to `RATING`. It keeps the others, and reads past them.

mod editor;
mod importing;
mod places;
mod succession;

use std::collections::{BTreeSet, HashSet};

pub(crate) use editor::MemoryEditor;
use serde::{Deserialize, Serialize};
use succession::Edge;
pub(super) use succession::prevailing;

use super::document::{Actor, Changes, Document, METADATA};
use crate::model::{Key, Memory, Notes, Origin, Place, Rating, Time};

/// Present while it is not in the trash. A delete clears the marks that it saw, and no others.
pub(super) const LIVE: &str = "live";
/// The latest.
const TRASHED: &str = "trashed";
/// When it was stored: the earliest. Its writers are the memory's births.
const BORN: &str = "born";
/// A creation time that someone set, which overrides `BORN`: the latest write.
const CREATED: &str = "created";
/// The latest time.
const UPDATED: &str = "updated";
/// The latest time.
const USED: &str = "used";
/// The latest write.
const TYPE: &str = "type";
/// The latest write.
const ARCHIVED: &str = "archived";
/// Successors' keys: all that were written after the last revival, which writes none. Of two
/// devices that supersede two memories with each other, one therefore wins.
const SUCCESSORS: &str = "next";
/// The latest write.
const SOURCES: &str = "sources";
/// True or false for each tag, or null if it was only declined. Adding wins over the others.
const TAG: &str = "tag/";
/// One register for each rating, named by its time.
const RATING: &str = "rating/";
/// The earliest write.
const ORIGIN: &str = "origin";
/// The text, where its case was corrected: the latest write.
const SPELLING: &str = "spelling";
/// Counts how often the text had been stored before this record: the highest. Every record has
/// it but the first release's.
const GENERATION: &str = "generation";
/// For each place, its rank or that it was left. Joining wins over a concurrent leaving.
const PLACE: &str = "place/";
/// Marks a birth that only adds a place, and says nothing in the metadata.
const GUEST: &str = "guest";
/// A time of archiving, and whether that was under a summary.
const SUMMARIZED: &str = "summarized";
/// The rivals that it was deleted in favour of. A concurrent plain delete writes none, and wins.
const YIELDED: &str = "yielded";
/// Present once a rival that had yielded to it was erased.
const OUTLIVED: &str = "outlived";
/// Amendments that were handed down, each under the name of the register that it amends.
const AMENDED: &str = "amended/";
/// Written with each edit that came by an outdated key. Only its clock counts: the latest.
const COPIED: &str = "copied";
/// The places in which it was replaced: all that were written.
const COVERS: &str = "covers";
/// For each successor, the changes that its writer had not seen, once `SUCCESSORS` is written anew.
const UNSEEN: &str = "unseen/";
/// Present for each successor that was erased.
const ERASED: &str = "erased/";
/// One register for each import that changed it, to tell an import's writes from the user's.
const IMPORTED: &str = "imported/";
/// One register for each other name of its project, named by a hash of both: the latest write.
const ALIAS: &str = "alias/";

/// One version of a memory, as its own records have it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Version {
    /// Its places are listed unless the metadata names the only one.
    pub(crate) memory: Memory,
    pub(crate) notes: Notes,
    /// One for each successor.
    pub(crate) edges: Vec<Edge>,
    /// Whether it had successors, which have all been erased.
    pub(crate) is_bereft: bool,
    /// Places that its rewriter did not know of, in which it is still current.
    pub(crate) stays_in: Vec<Place>,
    pub(crate) is_respelled: bool,
    /// Places that it was taken out of.
    pub(crate) left: Vec<Place>,
}

impl Version {
    pub(crate) fn plain(memory: Memory) -> Self {
        let (notes, edges, stays_in, left) = Default::default();
        Self { memory, notes, edges, is_bereft: false, stays_in, is_respelled: false, left }
    }
}

pub(super) fn read(key: Key, body: String, document: &Document) -> Version {
    let times = |name| document.values(name).into_iter().map(Time::from_micros);
    let created_at = times(CREATED).next_back().or_else(|| times(BORN).min()).unwrap_or_default();
    let updated_at = times(UPDATED).max().unwrap_or(created_at);
    let (metadata, places) = (document.metadata(), places::read(document));
    let trashed_at = match &places {
        _ if !document.has(LIVE) => Some(times(TRASHED).max().unwrap_or(updated_at)),
        places => places.emptied_at,
    };
    let (edges, is_bereft) = succession::edges(document);
    let may_stay = !edges.is_empty() && trashed_at.is_none();
    let stays_in = if may_stay { succession::uncovered(document) } else { Vec::new() };
    let spelling = spelling(&body, document);
    let is_respelled = spelling.is_some();
    let is_at_home = places.held == [Place::named_in(&metadata)];
    let memory = Memory {
        book: None,
        key,
        content: spelling.unwrap_or(body),
        tags: tags(document),
        memory_type: document.latest(TYPE).flatten(),
        metadata,
        created_at,
        updated_at,
        superseded_by: edges.iter().map(|edge| edge.successor.clone()).collect(),
        archived_at: document.latest::<Option<i64>>(ARCHIVED).flatten().map(Time::from_micros),
        trashed_at,
        ratings: ratings(document),
        last_used: times(USED).max(),
        sources: document.latest(SOURCES).unwrap_or_default(),
        origin: document.values::<Origin>(ORIGIN).into_iter().next(),
        places: if is_at_home { Vec::new() } else { places.held },
    };
    let notes = Notes {
        inherited: succession::handed_down(document),
        yielded_to: succession::yielded_to(document),
        outlived_rival: document.has(OUTLIVED),
        summarized: summarized(&memory, document),
        aliases: (document.names_after(ALIAS).iter())
            .filter_map(|name| document.latest(&format!("{ALIAS}{name}")))
            .collect(),
    };
    Version { memory, notes, edges, is_bereft, stays_in, is_respelled, left: places.left }
}

pub(super) fn spelling(body: &str, document: &Document) -> Option<String> {
    let spelling = document.latest::<String>(SPELLING)?;
    (Key::of_content(&spelling) == Key::of_content(body)).then_some(spelling)
}

pub(super) fn generation(document: &Document) -> u64 {
    document.values(GENERATION).into_iter().max().unwrap_or(0)
}

/// Whether the changes add what users can pile up. All others must get through to a full record.
pub(super) fn adds_content(changes: &Changes) -> bool {
    changes.names().any(|name| match name.strip_prefix(METADATA) {
        Some(key) => key != Memory::REASON && !Place::KEYS.contains(&key),
        None => [TAG, RATING, TYPE, SPELLING].iter().any(|start| name.starts_with(start)),
    })
}

/// Whether it matters later on what the writer of these changes had seen.
pub(super) fn depends_on_past(changes: &Changes) -> bool {
    let is_move =
        |name: &str| name.strip_prefix(METADATA).is_some_and(|it| Place::KEYS.contains(&it));
    changes.names().any(|name| name == SUCCESSORS || name.starts_with(PLACE) || is_move(name))
}

fn births(document: &Document) -> HashSet<Actor> {
    document.writers(BORN).map(|(actor, _)| actor).collect()
}

fn has_tag(document: &Document, tag: &str) -> bool {
    document.values(&format!("{TAG}{tag}")).contains(&true)
}

fn tags(document: &Document) -> Vec<String> {
    let mut tags = document.names_after(TAG);
    tags.retain(|tag| has_tag(document, tag));
    tags.sort_unstable();
    tags
}

fn ratings(document: &Document) -> Vec<Rating> {
    let names = document.names_after(RATING).into_iter();
    let all = names.flat_map(|name| document.values::<Rating>(&format!("{RATING}{name}")));
    all.collect::<BTreeSet<_>>().into_iter().collect()
}

fn summarized(memory: &Memory, document: &Document) -> Option<bool> {
    let since = memory.archived_at?;
    let marks = document.values::<(i64, Option<bool>)>(SUMMARIZED);
    if let Some((_, said)) = marks.into_iter().rfind(|(time, _)| *time == since.micros()) {
        return said;
    }
    // The first release leaves no mark. But a user archives as of now, and a run as of its start.
    let write = document.writes::<Option<i64>>(ARCHIVED).pop()?;
    match () {
        () if births(document).contains(&write.actor) => None,
        () if write.at == since => Some(false),
        () => memory.is_summarized_when_old().then_some(true),
    }
}
