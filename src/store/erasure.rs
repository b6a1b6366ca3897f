//! Decides what an erasure takes, saves what others read from that, and turns it into tombstones.

use std::collections::{BTreeSet, HashSet};

use waybook_sql::params;

use super::lines::follow;
use super::{Flags, Label, LastVersions, Snapshot, Transaction};
use crate::Result;
use crate::model::{Key, Memory};
use crate::record::{Erasure, Kind, Record, RecordId, Tie};

/// All that an erasure takes here. Records' ties reach what this replica has not seen.
#[derive(Default)]
pub(crate) struct Reach {
    /// What was asked for comes last, so that an interrupted erasure can be asked for again.
    pub(crate) memories: Vec<Memory>,
    keys: HashSet<Key>,
    pub(crate) links: BTreeSet<Key>,
    /// How many of the links no later version keeps.
    pub(crate) lost_links: usize,
    /// Those of the memories that go only because they quote another.
    pub(crate) summaries: Vec<Memory>,
}

impl Reach {
    pub(crate) fn takes(&self, key: &Key) -> bool {
        self.keys.contains(key)
    }

    fn add(&mut self, memory: Memory) {
        if self.keys.insert(memory.key.clone()) {
            self.memories.push(memory);
        }
    }
}

impl Snapshot<'_> {
    /// The memories, the earlier versions that no other branch shares, and what quotes or links any.
    pub(crate) fn reach_of_erasure(&self, asked: &[Memory]) -> Result<Reach> {
        let mut reach = Reach::default();
        asked.iter().cloned().for_each(|memory| reach.add(memory));
        let earlier = follow(asked, |memory| self.predecessors(&memory.key))?;
        let in_line = HashSet::<_>::from_iter(asked.iter().chain(&earlier).map(|it| &it.key));
        let mut shared = Vec::new();
        for memory in &earlier {
            if self.successors(memory)?.iter().any(|it| !in_line.contains(&it.key)) {
                shared.push(memory.clone());
            }
        }
        shared.extend(follow(&shared, |memory| {
            let mut before = self.predecessors(&memory.key)?;
            before.retain(|it| !reach.takes(&it.key));
            Ok(before)
        })?);
        let shared = HashSet::<_>::from_iter(shared.into_iter().map(|it| it.key));
        earlier.iter().filter(|it| !shared.contains(&it.key)).for_each(|it| reach.add(it.clone()));

        let (mut quoting, mut next) = (HashSet::new(), 0);
        while let Some(Memory { key, .. }) = reach.memories.get(next) {
            let mut summaries = self.labelled_ids(Label::WrittenFrom, key.as_str())?;
            summaries.retain(|&id| quoting.insert(id));
            for summary in self.memories_by_id(&summaries)? {
                reach.summaries.extend((!reach.takes(&summary.key)).then(|| summary.clone()));
                reach.add(summary);
            }
            next += 1;
        }
        reach.memories.reverse();

        let mut last = LastVersions::new(self, Flags::ERASED);
        let mut is_lost =
            |end| last.of(end).map(|last| last.iter().all(|it| reach.keys.contains(it)));
        let links = reach.memories.iter().map(|it| self.links_of(&it.key));
        for link in &links.collect::<Result<Vec<_>>>()?.concat() {
            if reach.links.insert(link.id.clone())
                && (link.is_from_a_run() || is_lost(&link.from)? || is_lost(&link.to)?)
            {
                reach.lost_links += 1;
            }
        }
        Ok(reach)
    }
}

impl Transaction<'_> {
    /// Has the memories that stay do without one of those that go. This comes first for all.
    pub(crate) fn prepare_erasure(&self, key: &Key, reach: &Reach) -> Result<()> {
        let Some(reading) = self.reading(key)? else { return Ok(()) };
        let goes = |key: &Key| reach.takes(key);
        if !reading.shown.superseded_by.iter().all(goes) {
            self.hand_down(&reading.shown, &goes)?;
        }
        self.keep_summarized(&reading.version.memory, &goes)?;
        reading.version.notes.aliases.iter().try_for_each(|it| self.note_alias(it, &goes))?;
        for rival in reading.version.notes.yielded_to.iter().filter(|it| !goes(it)) {
            if self.memory_id(rival)?.is_some() {
                self.edit_memory(rival, |editor, _| editor.outlive_rival())?;
            }
        }
        for earlier in self.giving_way_to(key)?.iter().filter(|it| !goes(it)) {
            if !self.existing(earlier)?.superseded_by.contains(key) {
                // If it is shown as current, an edit makes it so.
                self.edit_memory(earlier, |_, _| {})?;
                continue;
            }
            let step = |it: &Memory| if goes(&it.key) { self.successors(it) } else { Ok(vec![]) };
            let later = follow(std::slice::from_ref(&reading.shown), step)?;
            let close_the_gap = |keys: &mut Vec<Key>| {
                keys.retain(|it| it != key);
                keys.extend(
                    later.into_iter().map(|it| it.key).filter(|it| !goes(it) && it != earlier),
                );
            };
            self.change_successors(earlier, close_the_gap, |editor| editor.forget_successor(key))?;
        }
        Ok(())
    }

    /// Erases every record of a key, as the user asked.
    pub(crate) fn erase(&self, kind: Kind, key: &Key) -> Result<()> {
        self.check_may_edit()?;
        let ids = self.record_ids(kind, key)?.into_iter();
        self.spread(ids.map(|id| (id, Erasure::Primary)).collect(), false)
    }

    /// Follows an erasure by another device, which may not have known of later versions.
    pub(super) fn follow_erasure(&self, id: RecordId, erasure: Erasure) -> Result<()> {
        let record = self.record(id)?;
        // A link goes only with one of its ends. If that is a last version, the copy goes too.
        if let Some(contents) = record.as_ref().and_then(Record::contents)
            && contents.kind() == Kind::Link
            && let Some(link) = self.link(&contents.key)?
        {
            let mut last = LastVersions::new(self, Flags::ERASED);
            let (from, to) = (last.of(&link.from)?, last.of(&link.to)?);
            if !(from.contains(&link.from) && to.contains(&link.to)) {
                self.copy_link(&link, &from, &to)?;
            }
        }
        self.spread(vec![(id, erasure)], true)
    }

    /// Two devices have each erased one of its successors, and kept it for the other.
    pub(super) fn erase_bereft(&self, key: &Key) -> Result<()> {
        let reach = self.reach_of_erasure(&[self.existing(key)?])?;
        reach.memories.iter().try_for_each(|it| self.prepare_erasure(&it.key, &reach))?;
        reach.links.iter().try_for_each(|id| self.erase(Kind::Link, id))?;
        reach.memories.iter().try_for_each(|it| self.erase(Kind::Memory, &it.key))
    }

    /// Turns records into tombstones, and so all that is tied to them.
    fn spread(&self, mut waiting: Vec<(RecordId, Erasure)>, is_from_afar: bool) -> Result<()> {
        while let Some((id, erasure)) = waiting.pop() {
            let before = self.record(id)?;
            if before.as_ref().and_then(Record::erasure) >= Some(erasure) {
                continue;
            }
            let contents = before.as_ref().and_then(Record::contents);
            let memory = contents.filter(|it| is_from_afar && it.kind() == Kind::Memory);
            if let Some(reading) = memory.map(|it| self.reading(&it.key)).transpose()?.flatten() {
                self.hand_down(&reading.shown, &|_| false)?;
                self.keep_summarized(&reading.version.memory, &|_| false)?;
                for alias in &reading.version.notes.aliases {
                    self.note_alias(alias, &|key| *key == reading.shown.key)?;
                }
            }
            let tombstone = Record::tombstone(id, erasure);
            self.put(&tombstone, tombstone.encode())?;
            if let Some((kind, key)) = before.as_ref().and_then(Record::name) {
                for (target, _) in before.iter().flat_map(Record::ties) {
                    let untie = "DELETE FROM ties WHERE target = ? AND record = ?";
                    self.sql.execute(untie, params![target.0, id.0])?;
                }
                self.derive(kind, key)?;
                self.ask_for_scrub()?;
            }
            let mut reached = self.tied_to(id, erasure)?;
            if let Some(memory) = memory {
                reached.extend(self.left_dangling_by(&memory.key)?);
            }
            waiting.extend(reached.into_iter().map(|other| (other, Erasure::Secondary)));
        }
        Ok(())
    }

    fn tied_to(&self, id: RecordId, erasure: Erasure) -> Result<Vec<RecordId>> {
        let tied = self.sql.rows(
            "SELECT record, tie FROM ties WHERE target = ?",
            params![id.0],
            |row| Ok((RecordId(row.get(0)?), if row.get(1)? { Tie::Source } else { Tie::Twin })),
        )?;
        Ok(tied.into_iter().filter(|(_, tie)| erasure.spreads_along(*tie)).map(|it| it.0).collect())
    }

    /// What quotes or links a memory that is gone. An import can bring these before it, untied.
    fn left_dangling_by(&self, key: &Key) -> Result<Vec<RecordId>> {
        let mut ids = Vec::new();
        if self.memory_id(key)?.is_none() {
            for summary in self.labelled(Label::WrittenFrom, key.as_str())? {
                ids.extend(self.record_ids(Kind::Memory, &summary.key)?);
            }
            for link in self.links_of(key)? {
                ids.extend(self.record_ids(Kind::Link, &link.id)?);
            }
        }
        let mut dangling = Vec::new();
        for id in ids {
            // One that is tied to a record on its way may mean the same text, stored anew.
            let ties = self.record(id)?.map(|it| it.ties()).unwrap_or_default();
            let known = ties.into_iter().map(|(other, _)| self.digest(other));
            dangling.extend(known.collect::<Result<Option<Vec<_>>>>()?.map(|_| id));
        }
        Ok(dangling)
    }

    /// Once a summary is erased, only its sources can say that they were archived under one.
    fn keep_summarized(&self, summary: &Memory, goes: &dyn Fn(&Key) -> bool) -> Result<()> {
        for key in summary.sources.iter().filter(|it| summary.stands_for_sources() && !goes(it)) {
            let unmarked = self.version(key)?.filter(|it| it.notes.summarized.is_none());
            if let Some(since) = unmarked.and_then(|it| it.memory.archived_at) {
                self.edit_stored(key, self.now, |it, _| it.set_summarized(since, Some(true)))?;
            }
        }
        Ok(())
    }
}
