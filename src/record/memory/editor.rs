//! Turns edits of a memory into writes to its registers.

use std::collections::BTreeSet;

use serde_json::Value;

use super::*;
use crate::model::{Alias, Amendment};

/// Ratings are a short history, not a log.
const KEPT_RATINGS: usize = 20;

/// Collects edits to a memory. Each one is a fresh write, even if it repeats the current value.
pub(crate) struct MemoryEditor<'a> {
    pub(super) document: &'a Document,
    pub(super) changes: &'a mut Changes,
    now: Time,
    /// What the writes are stamped with.
    clock: Time,
}

impl<'a> MemoryEditor<'a> {
    pub(in crate::record) fn new(
        document: &'a Document,
        changes: &'a mut Changes,
        now: Time,
    ) -> Self {
        Self { document, changes, now, clock: now }
    }

    /// Has the edits win over these amendments and over those of which it holds a copy, whatever
    /// the clocks say.
    pub(crate) fn after(mut self, seen: &[Amendment]) -> Self {
        let copied = self.document.writers(COPIED).map(|(_, at)| at);
        let times = seen.iter().map(|it| it.at).chain(copied);
        self.clock = times.map(Time::next).fold(self.clock, Time::max);
        self
    }

    /// Says that an earlier version gets the same edits, which may reach another device later.
    pub(crate) fn mark_as_copy(&mut self) {
        self.set(COPIED, ());
    }

    /// Returns what its writes are stamped with.
    pub(crate) fn write_no_earlier_than(&mut self, time: Time) -> Time {
        self.clock = self.clock.max(time);
        self.clock
    }

    pub(crate) fn now(&self) -> Time {
        self.now
    }

    /// Writes all of a memory into a new record.
    pub(crate) fn initialize(&mut self, memory: &Memory) {
        self.set(BORN, memory.created_at.micros());
        self.set(GENERATION, 0);
        match memory.memory_type.as_deref() {
            // Nobody chose the default, so it loses to any type that a twin was given.
            Some(Memory::DEFAULT_TYPE) => self.changes.set(TYPE, Memory::DEFAULT_TYPE, Time::MIN),
            Some(chosen) => self.set_type(Some(chosen)),
            None => {}
        }
        self.set_trashed(memory.trashed_at);
        let mut blank = Memory::new(memory.key.clone(), memory.content.clone(), memory.created_at);
        (blank.memory_type, blank.trashed_at) = (memory.memory_type.clone(), memory.trashed_at);
        self.change_fields(&blank, memory);
        self.rank(&memory.places, memory.created_at);
        if !memory.superseded_by.is_empty() {
            self.cover(&memory.all_places());
        }
        if !memory.all_places().contains(&Place::named_in(&memory.metadata)) {
            self.set(GUEST, ());
        }
        self.set(UPDATED, memory.updated_at.micros());
    }

    /// Marks a new record as one that follows those which its key had.
    pub(in crate::record) fn follow(&mut self, earlier: &Document) {
        self.set(GENERATION, generation(earlier).saturating_add(1));
    }

    /// Writes the fields in which `after` differs from `before`. Ratings are only added.
    pub(crate) fn change(&mut self, before: &Memory, after: &Memory) {
        self.change_fields(before, after);
        let is_renamed =
            Place::KEYS.iter().any(|key| before.metadata.get(*key) != after.metadata.get(*key));
        let (before, after) = (before.all_places(), after.all_places());
        // The metadata takes care of a plain move.
        if (is_renamed || before != after)
            && !(before.len() + after.len() == 2 && self.has_one_home())
        {
            self.change_places(&before, &after);
        }
    }

    /// Gives it the spelling, tags, metadata, type and places of `wanted`.
    pub(crate) fn describe_as(&mut self, before: &Memory, wanted: &Memory) {
        let Memory { content, tags, metadata, memory_type, places, .. } = wanted.clone();
        let after = Memory { content, tags, metadata, memory_type, places, ..before.clone() };
        self.change(before, &after);
    }

    /// Keeps out the tags and keys that it would inherit and `wanted` lacks. Unlike their removal,
    /// this holds for no other version.
    pub(crate) fn decline_all_but(&mut self, before: &Memory, wanted: &Memory) {
        for tag in before.tags.iter().filter(|tag| !wanted.tags.contains(tag)) {
            self.set(format!("{TAG}{tag}"), ());
        }
        let keys = before.metadata.keys().filter(|key| !Place::KEYS.contains(&key.as_str()));
        for key in keys.filter(|key| !wanted.metadata.contains_key(*key)) {
            self.set(format!("{METADATA}{key}"), ());
        }
    }

    fn change_fields(&mut self, before: &Memory, after: &Memory) {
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
            self.set(format!("{RATING}{}", rating.at.micros()), rating);
        }
        self.respell(before, &after.content);
        if before.memory_type != after.memory_type {
            self.set_type(after.memory_type.as_deref());
        }
        if before.created_at != after.created_at {
            self.set_created(after.created_at);
        }
        if before.archived_at != after.archived_at {
            self.set_archived(after.archived_at, None);
        }
        if before.trashed_at != after.trashed_at {
            self.set_trashed(after.trashed_at);
        }
        if before.superseded_by != after.superseded_by {
            self.set_successors(&after.superseded_by);
        }
        if before.sources != after.sources {
            self.set(SOURCES, &after.sources);
        }
        if let (None, Some(origin)) = (&before.origin, &after.origin) {
            self.set(ORIGIN, origin);
        }
        if let Some(day) = after.last_used {
            self.advance(USED, day);
        }
        if before.updated_at != after.updated_at {
            self.advance(UPDATED, after.updated_at);
        }
    }

    /// Makes it current, in just the places in which it was shown.
    pub(crate) fn confirm(&mut self, stored: &Memory, shown: &Memory) {
        let mut after = stored.clone();
        after.set_places(shown.all_places());
        self.change(stored, &after);
        self.set_trashed(shown.trashed_at);
        self.set_successors([]);
    }

    /// Once the metadata is edited it names one place only, so the others need registers.
    fn change_places(&mut self, before: &[Place], after: &[Place]) {
        for place in before.iter().filter(|place| !after.contains(place)) {
            self.set(places::register(place), None::<i64>);
        }
        // A place that needs no write gets none, which would undo another device's leaving it.
        let is_safe = |index: usize, place: &Place| {
            let is_registered = self.document.has(&places::register(place));
            let was_held = before.contains(place) && !places::was_left(self.document, place);
            match index {
                0 if !is_registered => was_held,
                0 => was_held && before.iter().find(|it| after.contains(it)) == Some(place),
                _ => was_held && is_registered,
            }
        };
        let needed = after.iter().enumerate().filter(|&(index, place)| !is_safe(index, place));
        for (index, place) in Vec::from_iter(needed) {
            let rank = if index == 0 { places::MOVED } else { self.clock.micros() + index as i64 };
            self.set(places::register(place), rank);
        }
    }

    /// Whether its metadata alone says where it is.
    pub(crate) fn has_one_home(&self) -> bool {
        self.document.writers(BORN).count() == 1 && self.document.names_after(PLACE).is_empty()
    }

    /// Clears all that an earlier call gave it, before it is stored anew.
    pub(crate) fn start_over(&mut self) {
        let own = [BORN, CREATED, TYPE, ARCHIVED, ORIGIN, SPELLING, GUEST, YIELDED, OUTLIVED];
        let is_own = |name: &String| {
            own.contains(&name.as_str())
                || [TAG, METADATA, PLACE, AMENDED].iter().any(|start| name.starts_with(start))
        };
        for name in self.document.names_after("").into_iter().filter(is_own) {
            // A rewrite that has not arrived yet may still have what was taken back.
            if !succession::is_taken_back(&name, self.document) {
                self.changes.clear(name);
            }
        }
        self.set_successors([]);
    }

    /// `text` must have the same content hash.
    pub(crate) fn respell(&mut self, before: &Memory, text: &str) {
        if before.content != text {
            self.set(SPELLING, text);
        }
    }

    /// Takes over what an export has noted of `memory`.
    pub(crate) fn note(&mut self, memory: &Memory, notes: &Notes) {
        self.inherit(&notes.inherited);
        notes.aliases.iter().for_each(|alias| self.add_alias(alias));
        if !notes.yielded_to.is_empty() {
            self.yield_to(&notes.yielded_to);
        }
        if notes.outlived_rival {
            self.outlive_rival();
        }
        if let (Some(since), Some(_)) = (memory.archived_at, notes.summarized) {
            self.set_summarized(since, notes.summarized);
        }
    }

    pub(crate) fn add_alias(&mut self, alias: &Alias) {
        let name = format!("{ALIAS}{}", Key::of_content(&format!("{}\n{}", alias.from, alias.to)));
        if self.document.latest::<Alias>(&name).is_none_or(|known| known.at < alias.at) {
            self.set(name, alias);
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
        self.set(format!("{TAG}{tag}"), is_present);
    }

    pub(crate) fn set_metadata(&mut self, key: &str, value: Option<&Value>) {
        self.changes.set_metadata(key, value, self.clock);
    }

    pub(crate) fn set_type(&mut self, memory_type: Option<&str>) {
        self.set(TYPE, memory_type);
    }

    pub(crate) fn set_created(&mut self, time: Time) {
        self.set(CREATED, time.micros());
    }

    /// Notes that the text was stored at `time` too. A creation time that someone set stays.
    pub(crate) fn lower_birth(&mut self, time: Time) {
        if self.document.values::<i64>(BORN).into_iter().all(|seen| time.micros() < seen) {
            // The births that this replaces may each have given it a place.
            let held = places::read(self.document).held;
            if held.len() > 1 {
                self.rank(&held, time);
            }
            self.set(BORN, time.micros());
        }
    }

    pub(crate) fn set_archived(&mut self, since: Option<Time>, is_summarized: Option<bool>) {
        self.set(ARCHIVED, since.map(Time::micros));
        if let Some(since) = since {
            self.set_summarized(since, is_summarized);
        }
    }

    /// Says whether the archiving at `since` was under a summary.
    pub(crate) fn set_summarized(&mut self, since: Time, is_summarized: Option<bool>) {
        self.set(SUMMARIZED, (since.micros(), is_summarized));
    }

    pub(crate) fn set_trashed(&mut self, since: Option<Time>) {
        if self.document.has(YIELDED) {
            self.changes.clear(YIELDED);
        }
        if let Some(since) = since {
            self.changes.clear(LIVE);
            return self.set(TRASHED, since.micros());
        }
        self.set(LIVE, ());
        let places = places::read(self.document);
        if places.emptied_at.is_some() {
            self.rank(&places.left, self.clock);
        }
    }

    /// Follows [`Self::set_trashed`]. With no rivals, it says that the whole memory is to go.
    pub(crate) fn yield_to(&mut self, rivals: &[Key]) {
        self.set(YIELDED, rivals);
    }

    pub(crate) fn outlive_rival(&mut self) {
        self.set(OUTLIVED, ());
    }

    /// With none, it wins over an earlier rewrite that has not arrived yet.
    pub(crate) fn set_successors<'k>(&mut self, keys: impl IntoIterator<Item = &'k Key>) {
        let keys = BTreeSet::from_iter(keys);
        // This write has seen more than those that it replaces, and their successors have not.
        for (key, rewrite) in succession::rewrites(self.document).unwrap_or_default() {
            if keys.contains(&key) && !rewrite.unseen.is_empty() {
                self.set(format!("{UNSEEN}{key}"), rewrite.unseen);
            }
        }
        if keys.is_empty() {
            self.changes.clear(COVERS);
        } else {
            self.cover(&places::read(self.document).held);
        }
        self.set(SUCCESSORS, keys);
    }

    /// Says in which places its successors replace it, beside those in which they did before.
    pub(crate) fn cover(&mut self, places: &[Place]) {
        let before = self.document.values::<Vec<Place>>(COVERS).concat();
        self.set(COVERS, BTreeSet::from_iter(before.iter().chain(places)));
    }

    /// Keeps an erased successor from coming back with another device's list.
    pub(crate) fn forget_successor(&mut self, key: &Key) {
        self.set(format!("{ERASED}{key}"), ());
    }

    /// Keeps amendments with their own clocks, so that this changes nothing that users see.
    pub(crate) fn inherit(&mut self, amendments: &[Amendment]) {
        let known = succession::handed_down(self.document);
        for Amendment { at, change } in amendments.iter().filter(|it| !known.contains(it)) {
            self.changes.set(format!("{AMENDED}{}", succession::register(change)), change, *at);
        }
    }

    /// Adds a rating that counts as later than all those `seen`, whatever the clocks say.
    pub(crate) fn rate(&mut self, mut rating: Rating, seen: &[Rating]) {
        rating.at = seen.iter().map(|it| it.at.next()).fold(rating.at, Time::max);
        for old in ratings(self.document).iter().rev().skip(KEPT_RATINGS - 1) {
            self.changes.clear(format!("{RATING}{}", old.at.micros()));
        }
        self.set(format!("{RATING}{}", rating.at.micros()), rating);
    }

    /// Whether it ever had this tag, even if that has been removed since.
    pub(crate) fn knows_tag(&self, tag: &str) -> bool {
        self.document.has(&format!("{TAG}{tag}"))
    }

    fn rank(&mut self, places: &[Place], from: Time) {
        for (place, rank) in places.iter().zip(from.micros()..) {
            self.set(places::register(place), rank);
        }
    }

    fn advance(&mut self, name: &str, time: Time) {
        if self.document.values::<i64>(name).into_iter().all(|seen| seen < time.micros()) {
            self.set(name, time.micros());
        }
    }

    pub(super) fn set(&mut self, name: impl Into<String>, value: impl Serialize) {
        self.changes.set(name, value, self.clock);
    }
}
