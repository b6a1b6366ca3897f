//! Acts as users do, and notes what each was told. It knows the merge table, not how it is met.

use std::collections::{BTreeMap, BTreeSet};

use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use crate::record::{Kind, RecordId};
use crate::testing::Device;
use crate::{Key, Link, Memory, NewLink, NewMemory, State, Tags, Unlink};

/// Texts that several devices come to store apart.
const COMMON_TEXTS: [&str; 2] = ["the gate code changed", "the ferry leaves at six"];

/// The first store of a text on a device that had not seen it.
struct Birth {
    key: Key,
    /// Given to no other.
    tag: String,
    was_seen_by_a_delete: bool,
    is_erased: bool,
}

pub(super) struct Ledger {
    random: StdRng,
    last_name: usize,
    births: BTreeMap<RecordId, Birth>,
    /// Each name is used once, as a tag and as a metadata key, so a removal is final.
    marks: BTreeMap<(Key, String), bool>,
    deleted: BTreeSet<Key>,
    restored: BTreeSet<Key>,
    erased: BTreeSet<Key>,
    successors: Vec<(Key, Key)>,
    links: BTreeMap<Key, Link>,
}

impl Ledger {
    pub(super) fn new(seed: u64) -> Self {
        let (births, marks, deleted, restored, erased, successors, links) = Default::default();
        let random = StdRng::seed_from_u64(seed);
        Self { random, last_name: 0, births, marks, deleted, restored, erased, successors, links }
    }

    pub(super) fn act(&mut self, device: &Device) {
        self.last_name += 1;
        let name = format!("n{}z", self.last_name);
        let mut known = Vec::from_iter(memories(device).into_values());
        // Twins are where the rules are subtle, so they get more than their share of attention.
        known.extend(known.clone().into_iter().filter(|it| COMMON_TEXTS.contains(&&*it.content)));
        let [one, other] = [(); 2].map(|()| known.choose(&mut self.random));
        let is_there = |memory: &Memory| memory.state() != State::Trashed;
        match (self.random.random_range(0..100), one, other) {
            (0..15, ..) | (_, None, _) | (_, _, None) => {
                self.store(device, &format!("fact {name}"), name)
            }
            (15..35, ..) => self.store(device, COMMON_TEXTS[self.last_name % 2], name),
            (_, Some(memory), _) if !is_there(memory) && self.random.random() => {
                self.restored.extend(device.restore(&[memory.key.as_str()]).unwrap());
            }
            (92.., Some(memory), _) => self.erase(device, memory),
            (_, Some(memory), Some(other)) if !is_there(memory) || !is_there(other) => {}
            (35..60, Some(memory), _) => self.mark(device, memory, name),
            (60..68, Some(memory), _) => self.delete(device, memory),
            (68..74, Some(memory), _) => {
                let successor =
                    device.edit(&memory.key, |it| it.content = Some(format!("fact {name}")));
                self.successors.push((memory.key.clone(), successor.key));
            }
            (_, Some(from), Some(to)) => self.link_or_unlink(device, &from.key, &to.key),
        }
    }

    fn store(&mut self, device: &Device, text: &str, tag: String) {
        let key = Key::of_content(text);
        if device.get(key.as_str()).is_err() {
            device.store(NewMemory { tags: [&*tag].into(), ..NewMemory::new(text) }).unwrap();
            let birth =
                Birth { key: key.clone(), tag, was_seen_by_a_delete: false, is_erased: false };
            self.births.insert(record_ids(device, &key)[0], birth);
        }
    }

    fn mark(&mut self, device: &Device, memory: &Memory, name: String) {
        let key = &memory.key;
        let removed =
            memory.tags.iter().find(|&tag| self.marks.contains_key(&(key.clone(), tag.clone())));
        let removed = removed.filter(|_| self.random.random_bool(0.3));
        device.edit(key, |update| {
            update.add_tags = [&*name].into();
            update.remove_tags = Tags::from_iter(removed);
            update
                .metadata
                .insert(name.clone(), name.repeat(self.random.random_range(1..60)).into());
        });
        self.marks.insert((key.clone(), name), true);
        self.marks.extend(removed.map(|tag| ((key.clone(), tag.clone()), false)));
    }

    fn delete(&mut self, device: &Device, memory: &Memory) {
        self.deleted.extend(device.delete(&[memory.key.as_str()]).unwrap());
        for birth in self.births.values_mut().filter(|it| it.key == memory.key) {
            birth.was_seen_by_a_delete |= memory.tags.contains(&birth.tag);
        }
    }

    fn erase(&mut self, device: &Device, memory: &Memory) {
        let earlier = device.versions(memory.key.as_str()).unwrap().earlier;
        for key in earlier.iter().chain([memory]).map(|it| &it.key) {
            for id in record_ids(device, key) {
                self.births.entry(id).and_modify(|birth| birth.is_erased = true);
            }
            self.erased.insert(key.clone());
        }
        device.erase(&[memory.key.as_str()], false).unwrap();
    }

    fn link_or_unlink(&mut self, device: &Device, from: &Key, to: &Key) {
        let between =
            Unlink::Between { from: from.to_string(), to: to.to_string(), link_type: None };
        let made = || device.link(&NewLink::new(from.as_str(), to.as_str())).map(|link| vec![link]);
        for link in device.unlink(&between, None).or_else(|_| made()).unwrap_or_default() {
            let end = |link: &Link| link.valid_until.unwrap_or(crate::Time::MAX);
            if self.links.get(&link.id).is_none_or(|known| end(&link) < end(known)) {
                self.links.insert(link.id.clone(), link);
            }
        }
    }

    /// The devices have converged.
    pub(super) fn check(&self, devices: &[Device]) -> Result<(), String> {
        let held = memories(&devices[0]);
        let links =
            devices[0].storage().read(|db| db.links_changed_since(crate::Time::MIN)).unwrap();
        let require = |holds: bool, what: &str| if holds { Ok(()) } else { Err(what.to_owned()) };
        let kept = |key: &Key| match self.erased.contains(key) {
            true => Ok(None),
            false => held.get(key).map(Some).ok_or("a memory was lost"),
        };
        for Birth { key, tag, was_seen_by_a_delete, is_erased } in self.births.values() {
            require(
                !is_erased || held.get(key).is_none_or(|it| !it.tags.contains(tag)),
                "an erased memory came back",
            )?;
            if let Some(memory) = kept(key)? {
                require(memory.tags.contains(tag), "a twin's tag was lost")?;
                require(
                    *was_seen_by_a_delete || memory.trashed_at.is_none(),
                    "a delete took what it never saw",
                )?;
            }
        }
        for ((key, name), &is_present) in &self.marks {
            if let Some(memory) = kept(key)? {
                require(memory.tags.contains(name) == is_present, "a change of tags was lost")?;
                require(memory.metadata.contains_key(name), "a metadata key was lost")?;
            }
        }
        for key in self.deleted.difference(&self.restored) {
            let all_seen = self.births.values().all(|it| it.key != *key || it.was_seen_by_a_delete);
            require(
                !all_seen || kept(key)?.is_none_or(|it| it.trashed_at.is_some()),
                "a delete was lost",
            )?;
        }
        for (old, new) in &self.successors {
            kept(new)?;
            require(
                kept(old)?.is_none_or(|it| it.superseded_by.contains(new)),
                "a rewrite was lost",
            )?;
        }
        for link in self
            .links
            .values()
            .filter(|it| ![&it.from, &it.to].iter().any(|end| self.erased.contains(end)))
        {
            let found = links.iter().find(|it| it.id == link.id).ok_or("a link was lost")?;
            require(
                found.valid_until == link.valid_until || link.valid_until.is_none(),
                "a link's earliest end was lost",
            )?;
        }
        let has_ends = |link: &Link| held.contains_key(&link.from) && held.contains_key(&link.to);
        require(links.iter().all(has_ends), "a link outlived its erased end")?;

        let is_common = |key: &&Key| COMMON_TEXTS.iter().any(|text| Key::of_content(text) == **key);
        require(
            self.erased.iter().all(|key| is_common(&key) || !held.contains_key(key)),
            "an erased memory came back",
        )
    }
}

fn memories(device: &Device) -> BTreeMap<Key, Memory> {
    let mut all = BTreeMap::new();
    let add = |_, memory: Memory| {
        all.insert(memory.key.clone(), memory);
        Ok(())
    };
    device.storage().read(|db| db.for_each_memory(add)).unwrap();
    all
}

fn record_ids(device: &Device, key: &Key) -> Vec<RecordId> {
    device.storage().read(|db| db.record_ids(Kind::Memory, key)).unwrap()
}
