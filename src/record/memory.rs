//! A memory's registers, and what concurrent writes to each amount to.

use std::collections::BTreeSet;

use serde_json::Value;

use super::document::{Changes, Document};
use crate::model::{Key, Memory, Rating, Time};

/// Present while it is not in the trash. A delete clears the marks that it saw, and no others.
const LIVE: &str = "live";
/// The latest.
const TRASHED: &str = "trashed";
/// When it was stored: the earliest.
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
/// True or false for each tag. Adding wins over a concurrent removal.
const TAG: &str = "tag/";
/// One register for each rating, named by its time.
const RATING: &str = "rating/";

/// Ratings are a short history, not a log.
const KEPT_RATINGS: usize = 20;

pub(super) fn read(key: Key, content: String, document: &Document) -> Memory {
    let times = |name| document.values(name).into_iter().map(Time::from_micros);
    let created_at = times(CREATED).next_back().or_else(|| times(BORN).min()).unwrap_or_default();
    let updated_at = times(UPDATED).max().unwrap_or(created_at);
    let trashed_at = || times(TRASHED).max().unwrap_or(updated_at);
    Memory {
        key,
        content,
        tags: tags(document),
        memory_type: document.latest(TYPE).flatten(),
        metadata: document.metadata(),
        created_at,
        updated_at,
        superseded_by: successors(document).into_iter().collect(),
        archived_at: document.latest::<Option<i64>>(ARCHIVED).flatten().map(Time::from_micros),
        trashed_at: (!document.has(LIVE)).then(trashed_at),
        ratings: ratings(document),
        last_used: times(USED).max(),
        sources: document.latest(SOURCES).unwrap_or_default(),
    }
}

fn tags(document: &Document) -> Vec<String> {
    let mut tags = document.names_after(TAG);
    tags.retain(|tag| document.values(&format!("{TAG}{tag}")).contains(&true));
    tags.sort_unstable();
    tags
}

fn successors(document: &Document) -> BTreeSet<Key> {
    let newest_first = document.values::<Vec<Key>>(SUCCESSORS).into_iter().rev();
    newest_first.take_while(|keys| !keys.is_empty()).flatten().collect()
}

fn ratings(document: &Document) -> Vec<Rating> {
    let names = document.names_after(RATING).into_iter();
    let all = names.flat_map(|name| document.values::<Rating>(&format!("{RATING}{name}")));
    all.collect::<BTreeSet<_>>().into_iter().collect()
}

/// Collects edits to a memory. Each one is a fresh write, even if it repeats the current value.
pub(crate) struct MemoryEditor<'a> {
    document: &'a Document,
    changes: &'a mut Changes,
    now: Time,
}

impl<'a> MemoryEditor<'a> {
    pub(super) fn new(document: &'a Document, changes: &'a mut Changes, now: Time) -> Self {
        Self { document, changes, now }
    }

    /// Writes all of a memory into a new record.
    pub(crate) fn initialize(&mut self, memory: &Memory) {
        self.changes.set(BORN, memory.created_at.micros(), self.now);
        match memory.memory_type.as_deref() {
            // Nobody chose the default, so it loses to any type that a twin was given.
            Some(Memory::DEFAULT_TYPE) => self.changes.set(TYPE, Memory::DEFAULT_TYPE, Time::MIN),
            Some(chosen) => self.set_type(Some(chosen)),
            None => {}
        }
        self.set_trashed(memory.trashed_at);
        let mut blank = Memory::new(memory.key.clone(), String::new(), memory.created_at);
        (blank.memory_type, blank.trashed_at) = (memory.memory_type.clone(), memory.trashed_at);
        self.change(&blank, memory);
        self.changes.set(UPDATED, memory.updated_at.micros(), self.now);
    }

    /// Writes the fields in which `after` differs from `before`. Ratings are only added.
    pub(crate) fn change(&mut self, before: &Memory, after: &Memory) {
        for tag in before.tags.iter().filter(|tag| !after.tags.contains(tag)) {
            self.set_tag(tag, false);
        }
        for tag in after.tags.iter().filter(|tag| !before.tags.contains(tag)) {
            self.set_tag(tag, true);
        }
        for key in before.metadata.keys().chain(after.metadata.keys()) {
            if before.metadata.get(key) != after.metadata.get(key) {
                self.set_metadata(key, after.metadata.get(key));
            }
        }
        for rating in after.ratings.iter().filter(|rating| !before.ratings.contains(rating)) {
            self.changes.set(format!("{RATING}{}", rating.at.micros()), rating, self.now);
        }
        if before.memory_type != after.memory_type {
            self.set_type(after.memory_type.as_deref());
        }
        if before.created_at != after.created_at {
            self.set_created(after.created_at);
        }
        if before.archived_at != after.archived_at {
            self.set_archived(after.archived_at);
        }
        if before.trashed_at != after.trashed_at {
            self.set_trashed(after.trashed_at);
        }
        if before.superseded_by != after.superseded_by {
            self.changes.set(SUCCESSORS, &after.superseded_by, self.now);
        }
        if before.sources != after.sources {
            self.changes.set(SOURCES, &after.sources, self.now);
        }
        if let Some(day) = after.last_used {
            self.advance(USED, day);
        }
        if before.updated_at != after.updated_at {
            self.advance(UPDATED, after.updated_at);
        }
    }

    /// Marks it as edited now.
    pub(crate) fn touch(&mut self) {
        self.advance(UPDATED, self.now);
    }

    pub(crate) fn set_used(&mut self, day: Time) {
        self.advance(USED, day);
    }

    pub(crate) fn set_tag(&mut self, tag: &str, is_present: bool) {
        self.changes.set(format!("{TAG}{tag}"), is_present, self.now);
    }

    pub(crate) fn set_metadata(&mut self, key: &str, value: Option<&Value>) {
        self.changes.set_metadata(key, value, self.now);
    }

    pub(crate) fn set_type(&mut self, memory_type: Option<&str>) {
        self.changes.set(TYPE, memory_type, self.now);
    }

    pub(crate) fn set_created(&mut self, time: Time) {
        self.changes.set(CREATED, time.micros(), self.now);
    }

    /// Notes that the text was stored at `time` too. A creation time that someone set stays.
    pub(crate) fn lower_birth(&mut self, time: Time) {
        if self.document.values::<i64>(BORN).into_iter().all(|seen| time.micros() < seen) {
            self.changes.set(BORN, time.micros(), self.now);
        }
    }

    pub(crate) fn set_archived(&mut self, since: Option<Time>) {
        self.changes.set(ARCHIVED, since.map(Time::micros), self.now);
    }

    pub(crate) fn set_trashed(&mut self, since: Option<Time>) {
        match since {
            Some(since) => {
                self.changes.clear(LIVE);
                self.changes.set(TRASHED, since.micros(), self.now);
            }
            None => self.changes.set(LIVE, (), self.now),
        }
    }

    pub(crate) fn add_successor(&mut self, key: &Key) {
        let mut keys = successors(self.document);
        keys.insert(key.clone());
        self.changes.set(SUCCESSORS, keys, self.now);
    }

    pub(crate) fn clear_successors(&mut self) {
        self.changes.set(SUCCESSORS, [(); 0], self.now);
    }

    /// Adds a rating that counts as later than all those seen, whatever the clocks say.
    pub(crate) fn rate(&mut self, mut rating: Rating) {
        let seen = ratings(self.document);
        if let Some(last) = seen.last() {
            rating.at = rating.at.max(Time::from_micros(last.at.micros() + 1));
        }
        for old in seen.iter().rev().skip(KEPT_RATINGS - 1) {
            self.changes.clear(format!("{RATING}{}", old.at.micros()));
        }
        self.changes.set(format!("{RATING}{}", rating.at.micros()), rating, self.now);
    }

    /// Whether it ever had this tag, even if that has been removed since.
    pub(crate) fn knows_tag(&self, tag: &str) -> bool {
        self.document.has(&format!("{TAG}{tag}"))
    }

    pub(crate) fn knows_metadata(&self, key: &str) -> bool {
        self.document.knows_metadata(key)
    }

    fn advance(&mut self, name: &str, time: Time) {
        if self.document.values::<i64>(name).into_iter().all(|seen| seen < time.micros()) {
            self.changes.set(name, time.micros(), self.now);
        }
    }
}
