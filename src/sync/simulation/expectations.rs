//! What users expect after all that they did. It knows the rules, and not how they are met.
//!
//! Where two devices did opposite things apart, either outcome is allowed here. The merge table
//! and its tests say which it is.

use std::collections::{BTreeMap, BTreeSet};

use crate::record::{Kind, RecordId};
use crate::testing::Device;
use crate::{Filter, Key, Link, Memory, Search, Time};

/// The records of a text that a device had: what its user can have known of.
type Seen = BTreeSet<RecordId>;
type Verdict = Result<(), String>;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Mark {
    Tag(String),
    Key(String),
}

/// All that was done to one text.
#[derive(Default)]
struct Fact {
    word: String,
    /// Each store, with its project and what its device had before.
    stores: Vec<(Option<&'static str>, Seen)>,
    records: Seen,
    /// Every delete and erasure that may have taken it.
    threats: Vec<Seen>,
    /// Every delete and rewrite that was meant to take it out of search.
    removals: Vec<Seen>,
    erasures: Vec<Seen>,
    successors: BTreeSet<Key>,
    is_rewritten: bool,
    may_be_erased: bool,
    /// Restored, reverted to, merged into, imported, or deleted only in favour of a rival.
    may_be_back: bool,
    /// Stored again from the trash, which gives it the tags and keys of that call alone.
    is_reset: bool,
    /// Deleted with no rival to keep, or taken out of a project.
    is_given_up: bool,
    marks: BTreeSet<Mark>,
}

#[derive(Default)]
pub(super) struct Expectations {
    facts: BTreeMap<Key, Fact>,
    /// Each mark is given once, so its removal is final unless an older copy brings it back.
    unmarks: Vec<(Key, Mark)>,
    may_be_back: BTreeSet<Mark>,
    links: Vec<Link>,
    ended_links: BTreeSet<String>,
}

impl Expectations {
    pub(super) fn before_storing(&mut self, device: &Device, key: &Key) -> Seen {
        if let Ok(known) = device.get(key.as_str()) {
            self.fact(key).is_reset |= known.trashed_at.is_some();
            self.fact(key).may_be_back |= !known.is_current();
            self.may_bring_back(&known);
        }
        seen(device, key)
    }

    pub(super) fn stored(
        &mut self,
        device: &Device,
        memory: &Memory,
        project: Option<&'static str>,
        before: Seen,
    ) {
        let fact = self.fact(&memory.key);
        fact.word = memory.content.rsplit(' ').next().unwrap().into();
        fact.stores.push((project, before));
        fact.records.extend(seen(device, &memory.key));
    }

    pub(super) fn marked(&mut self, key: &Key, mark: Mark) {
        self.fact(key).marks.insert(mark);
    }

    pub(super) fn unmarked(&mut self, key: &Key, mark: Mark) {
        self.unmarks.push((key.clone(), mark));
    }

    pub(super) fn linked(&mut self, link: &Link) {
        self.links.push(link.clone());
    }

    pub(super) fn unlinked(&mut self, link_type: &str) {
        self.ended_links.insert(link_type.into());
    }

    pub(super) fn rewritten(&mut self, device: &Device, old: &Memory, new: &Memory) {
        self.stored(device, new, None, Seen::new());
        self.fact(&new.key).marks.extend(marks(old));
        let fact = self.fact(&old.key);
        fact.is_rewritten = true;
        if device.memory(&old.key).superseded_by.contains(&new.key) {
            fact.successors.insert(new.key.clone());
            fact.removals.push(seen(device, &old.key));
        } else {
            fact.is_given_up = true;
        }
    }

    pub(super) fn merged(&mut self, device: &Device, copy: &Key, kept: &Key) {
        self.fact(copy).is_rewritten = true;
        self.fact(copy).successors.insert(kept.clone());
        self.fact(kept).may_be_back = true;
        self.may_bring_back(&device.memory(kept));
    }

    pub(super) fn reverted(&mut self, device: &Device, earlier: &Memory, later: &[Memory]) {
        self.restored(earlier);
        self.fact(&earlier.key).records.extend(seen(device, &earlier.key));
        self.fact(&earlier.key).is_reset |= earlier.trashed_at.is_some();
        for version in later.iter().chain([earlier]) {
            self.may_bring_back(version);
        }
        for version in later.iter().filter(|it| it.superseded_by.is_empty()) {
            self.fact(&version.key).is_rewritten = true;
            self.fact(&version.key).successors.insert(earlier.key.clone());
        }
    }

    pub(super) fn deleted(&mut self, device: &Device, key: &Key, has_rival: bool) {
        let fact = self.fact(key);
        fact.threats.push(seen(device, key));
        if device.memory(key).trashed_at.is_some() {
            fact.removals.push(seen(device, key));
        }
        fact.may_be_back |= has_rival;
        fact.is_given_up |= !has_rival || device.memory(key).trashed_at.is_none();
    }

    pub(super) fn restored(&mut self, memory: &Memory) {
        self.fact(&memory.key).may_be_back = true;
    }

    pub(super) fn erasing(&mut self, device: &Device, keys: &[Key]) {
        let mut waiting = Vec::from_iter(keys.iter().map(|key| device.memory(key)));
        let (known, mut reached) = (all_memories(device), BTreeSet::new());
        while let Some(memory) = waiting.pop() {
            if reached.insert(memory.key.clone()) {
                let fact = self.fact(&memory.key);
                fact.may_be_erased = true;
                fact.threats.push(seen(device, &memory.key));
                let is_copy =
                    |it: &&Memory| it.trashed_at.is_some() && it.content.ends_with(&fact.word);
                waiting.extend(
                    known.iter().filter(|_| !fact.word.is_empty()).filter(is_copy).cloned(),
                );
                waiting.extend(device.versions(memory.key.as_str()).unwrap().earlier);
            }
        }
        keys.iter().for_each(|key| self.fact(key).erasures.push(seen(device, key)));
    }

    /// An import stores what the export holds once more, as it was then.
    pub(super) fn exported(&mut self, memories: &[Memory]) {
        for memory in memories {
            self.fact(&memory.key).may_be_back = true;
            self.fact(&memory.key).records.insert(RecordId([0; 16]));
            self.may_bring_back(memory);
        }
    }

    /// It also brings the deletions that came after this device's last edit.
    pub(super) fn importing(&mut self, device: &Device, memories: &[Memory]) {
        for Memory { key, trashed_at, .. } in memories {
            if device.get(key.as_str()).is_ok_and(|it| *trashed_at > Some(it.updated_at)) {
                self.fact(key).threats.push(seen(device, key));
            }
        }
    }

    /// The devices have converged.
    pub(super) fn check(&self, devices: &[Device]) -> Verdict {
        let (device, shown) = (&devices[0], all_memories(&devices[0]));
        require(
            devices.iter().all(|it| all_memories(it) == shown),
            "the devices show different things",
        )?;
        let fault = device.check_integrity(&()).unwrap().index_fault;
        require(fault.is_none(), format!("{fault:?}"))?;
        for (key, fact) in self.facts.iter().filter(|(_, fact)| !fact.word.is_empty()) {
            let outcome =
                self.check_search(device, key, fact).and(self.check_marks(device, key, fact));
            outcome
                .and(self.check_line(device, key, fact))
                .map_err(|what| format!("{}: {what}", fact.word))?;
        }
        self.check_links(device)?;
        self.check_erasures(devices)
    }

    fn check_search(&self, device: &Device, key: &Key, fact: &Fact) -> Verdict {
        let found = |project: Option<&str>| {
            let filter = Filter { project: project.map(Into::into), ..Filter::default() };
            let hits = device
                .search(&Search { filter, limit: 100, ..Search::new(&fact.word) })
                .unwrap()
                .hits;
            hits.iter().any(|hit| hit.memory.key == *key || hit.memory.sources.contains(key))
        };
        for (project, before) in fact.stores.iter().filter(|_| !fact.is_rewritten) {
            if fact.threats.iter().all(|seen| seen.is_subset(before)) {
                require(found(*project), "a fact that nobody removed cannot be found")?;
            }
        }
        let is_undone = fact.successors.iter().any(|it| self.facts[it].may_be_erased);
        if !self.may_be_current(key) && !is_undone && fact.removals.contains(&fact.records) {
            let has_copy = self.facts.values().filter(|it| it.word == fact.word).count() > 1;
            let quotes = |it: &Memory| !it.sources.is_empty() && it.content.contains(&fact.word);
            require(!found(None), "a fact that was removed is found")?;
            require(
                has_copy || !all_memories(device).iter().any(quotes),
                "a summary shows what was removed",
            )?;
        }
        Ok(())
    }

    fn check_marks(&self, device: &Device, key: &Key, fact: &Fact) -> Verdict {
        let line = line_from(device, key);
        // Around a circle, only what each version was given itself is passed on.
        let has_circle = line.iter().any(|it| {
            line_from(device, &it.key).iter().any(|later| later.superseded_by.contains(&it.key))
        });
        if fact.may_be_erased || has_circle || line.iter().any(|it| self.is_unsettled(&it.key)) {
            return Ok(());
        }
        for current in line.iter().filter(|it| it.is_current()) {
            let has = marks(current);
            for mark in &fact.marks {
                let is_removed = self.unmarks.iter().any(|(_, removed)| removed == mark);
                require(is_removed || has.contains(mark), format!("{mark:?} was lost"))?;
            }
            for (_, mark) in self.unmarks.iter().filter(|(from, _)| from == key) {
                let is_gone = self.may_be_back.contains(mark) || !has.contains(mark);
                require(is_gone, format!("{mark:?} came back"))?;
            }
        }
        Ok(())
    }

    fn check_line(&self, device: &Device, key: &Key, fact: &Fact) -> Verdict {
        let line = self.whole_line(key);
        if line.iter().any(|key| self.facts[key].may_be_erased) {
            return Ok(());
        }
        let memory = device.get(key.as_str()).map_err(|_| "a version was lost")?;
        let has_successors = fact.successors.iter().all(|it| memory.superseded_by.contains(it));
        require(has_successors || self.may_be_current(key), "a rewrite was lost")?;
        let is_given_up = |key| self.facts[key].is_given_up;
        let has_current = line.iter().any(|key| device.memory(key).is_current());
        require(has_current || line.iter().any(is_given_up), "no version is current")
    }

    fn check_links(&self, device: &Device) -> Verdict {
        let shown = device.what_changed(Time::MIN).unwrap().created;
        for link in &self.links {
            let lines = [&link.from, &link.to].map(|end| line_from(device, end));
            let is_one_line = lines[0].iter().any(|it| lines[1].contains(it));
            let may_be_gone = |it: &Memory| self.facts[&it.key].may_be_erased;
            if is_one_line || lines.iter().flatten().any(may_be_gone) {
                continue;
            }
            let [from, to] = lines.each_ref().map(|line| line.iter().filter(|it| it.is_current()));
            for (from, to) in from.flat_map(|from| to.clone().map(move |to| (&from.key, &to.key))) {
                let is_it =
                    |it: &&Link| (&it.from, &it.to, &it.link_type) == (from, to, &link.link_type);
                let found = Vec::from_iter(shown.iter().filter(is_it));
                require(
                    found.len() == 1,
                    format!("{} is shown {} times", link.link_type, found.len()),
                )?;
                let is_open = found[0].valid_until.is_none();
                require(
                    is_open || self.ended_links.contains(&link.link_type),
                    "a link has ended by itself",
                )?;
            }
        }
        let has_ends =
            |link: &Link| [&link.from, &link.to].iter().all(|it| device.get(it.as_str()).is_ok());
        require(shown.iter().all(has_ends), "a link outlived its erased end")
    }

    fn check_erasures(&self, devices: &[Device]) -> Verdict {
        let is_erased = |fact: &Fact| fact.erasures.contains(&fact.records);
        let (export, mut words) = (devices[0].exported(), Vec::new());
        for (key, fact) in self.facts.iter().filter(|(_, it)| !it.word.is_empty() && is_erased(it))
        {
            let naming = export.lines().find(|line| line.contains(key.as_str()));
            require(
                naming.is_none(),
                format!(
                    "{} is erased, but {:.120} names it",
                    fact.word,
                    naming.unwrap_or_default()
                ),
            )?;
            if self.facts.values().all(|other| other.word != fact.word || is_erased(other)) {
                words.push(&*fact.word);
            }
        }
        let is_held = |device: &Device| !words.is_empty() && device.files_hold(&words.join("\n"));
        require(!devices.iter().any(is_held), "erased text is in a file")
    }

    /// Where rewrites that were made apart lead in a circle, any one of its versions may stay.
    /// So may one that was stored in a project of which its rewriter did not know.
    fn may_be_current(&self, key: &Key) -> bool {
        let (mut later, mut waiting) =
            (BTreeSet::new(), Vec::from_iter(&self.facts[key].successors));
        while let Some(next) = waiting.pop() {
            if later.insert(next) {
                waiting.extend(&self.facts[next].successors);
            }
        }
        self.facts[key].may_be_back || self.facts[key].stores.len() > 1 || later.contains(key)
    }

    fn is_unsettled(&self, key: &Key) -> bool {
        self.facts.get(key).is_none_or(|fact| fact.is_reset || fact.may_be_erased)
    }

    /// Every version that rewrites connect with this one.
    fn whole_line(&self, key: &Key) -> BTreeSet<Key> {
        let (mut line, mut waiting) = (BTreeSet::new(), vec![key]);
        while let Some(key) = waiting.pop() {
            if line.insert(key.clone()) {
                waiting.extend(&self.facts[key].successors);
                waiting.extend(
                    self.facts.keys().filter(|it| self.facts[*it].successors.contains(key)),
                );
            }
        }
        line
    }

    fn may_bring_back(&mut self, memory: &Memory) {
        self.may_be_back.extend(marks(memory));
    }

    fn fact(&mut self, key: &Key) -> &mut Fact {
        self.facts.entry(key.clone()).or_default()
    }
}

fn require(holds: bool, what: impl Into<String>) -> Verdict {
    if holds { Ok(()) } else { Err(what.into()) }
}

fn marks(memory: &Memory) -> BTreeSet<Mark> {
    let keys = memory.metadata.keys().filter(|key| key.ends_with('z')).cloned().map(Mark::Key);
    memory.tags.iter().cloned().map(Mark::Tag).chain(keys).collect()
}

/// A version and those that have replaced it.
fn line_from(device: &Device, key: &Key) -> Vec<Memory> {
    let later = device.versions(key.as_str()).map(|it| it.later).unwrap_or_default();
    device.get(key.as_str()).into_iter().chain(later).collect()
}

/// In the order of their keys, trashed ones too.
pub(super) fn all_memories(device: &Device) -> Vec<Memory> {
    let mut all = Vec::new();
    let add = |_, memory| {
        all.push(memory);
        Ok(())
    };
    device.storage().read(|db| db.for_each_memory(add)).unwrap();
    all
}

fn seen(device: &Device, key: &Key) -> Seen {
    device.storage().read(|db| db.record_ids(Kind::Memory, key)).unwrap().into_iter().collect()
}
