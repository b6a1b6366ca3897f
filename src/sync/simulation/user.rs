//! Does what users do, on whichever device, and notes what they were told.

use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::expectations::{Expectations, Mark, all_memories};
use crate::testing::Device;
use crate::{
    Author, Error, Key, Memory, NewLink, NewMemory, Place, Replica, Retention, Unlink, Update,
};

/// Texts that several devices come to store apart.
const COMMON_TEXTS: [&str; 2] = ["common c1z", "common c2z"];
const PROJECTS: [Option<&str>; 3] = [None, Some("harbor"), Some("tide")];

pub(super) struct User {
    random: StdRng,
    /// Makes each word of a text, tag or link one that occurs nowhere else.
    last_name: usize,
    /// Each schedule dwells on a few kinds of action, so that those meet.
    habits: Vec<Action>,
    export: Option<(tempfile::NamedTempFile, Vec<Memory>)>,
    pub(super) expectations: Expectations,
    pub(super) deeds: Vec<String>,
}

type Action = (&'static str, fn(&mut User, &Device, &Memory));

const ACTIONS: [Action; 16] = [
    ("store_fact", User::store_fact),
    ("store_common", User::store_common),
    ("store_again", User::store_again),
    ("store_copy", User::store_copy),
    ("mark", User::mark),
    ("unmark", User::unmark),
    ("link", User::link),
    ("rewrite", User::rewrite),
    ("settle_conflict", User::settle_conflict),
    ("revert", User::revert),
    ("delete", User::delete),
    ("restore", User::restore),
    ("erase", User::erase),
    ("empty_trash", User::empty_trash),
    ("consolidate", User::consolidate),
    ("export_or_import", User::export_or_import),
];

impl User {
    pub(super) fn new(seed: u64) -> Self {
        let mut random = StdRng::seed_from_u64(seed);
        let mut habits = Vec::from_iter((0..6).map(|_| *ACTIONS.choose(&mut random).unwrap()));
        habits.extend(ACTIONS.iter().filter(|(name, _)| ["mark", "rewrite"].contains(name)));
        Self {
            random,
            last_name: 0,
            habits,
            export: None,
            expectations: <_>::default(),
            deeds: Vec::new(),
        }
    }

    pub(super) fn act(&mut self, device: &Device) {
        let known = all_memories(device);
        if known.len() < 2 {
            let text = format!("fact {}", self.name('f'));
            return self.store(device, &text);
        }
        let actions = if self.random.random_bool(0.8) { &self.habits[..] } else { &ACTIONS };
        let (name, action) = *actions.choose(&mut self.random).unwrap();
        // Devices agree on which are first, and so work on the same few.
        let among = if self.random.random() { &known[..2] } else { &known };
        let memory = among.choose(&mut self.random).unwrap();
        self.deeds.push(format!("{name} {:.14?}", memory.content));
        action(self, device, memory);
    }

    /// Each device rewrites the same memory, and from then on the user is keen to settle that.
    pub(super) fn disagree(&mut self, devices: &[Device]) {
        let memory = all_memories(&devices[0]).remove(0);
        devices.iter().for_each(|device| self.rewrite(device, &memory));
        self.habits.extend([("settle_conflict", Self::settle_conflict as _); 4]);
    }

    fn store_fact(&mut self, device: &Device, _: &Memory) {
        let text = format!("fact {}", self.name('f'));
        self.store(device, &text);
    }

    fn store_common(&mut self, device: &Device, _: &Memory) {
        self.store(device, COMMON_TEXTS[self.last_name % 2]);
    }

    fn store_again(&mut self, device: &Device, memory: &Memory) {
        let mut trash = device.trash().unwrap().into_iter().map(|key| device.memory(&key));
        let memory = trash.next().unwrap_or_else(|| memory.clone());
        if !is_summary(&memory) {
            self.store(device, &memory.content);
        }
    }

    fn store_copy(&mut self, device: &Device, memory: &Memory) {
        if !is_summary(memory) {
            self.store(device, &memory.content.replacen(' ', "  ", 1));
        }
        if self.random.random() {
            for merge in device.clean_up(false, &()).unwrap().merges {
                merge
                    .removed
                    .iter()
                    .for_each(|copy| self.expectations.merged(device, copy, &merge.kept));
            }
        }
    }

    fn store(&mut self, device: &Device, text: &str) {
        let (tag, project) = (self.name('t'), *PROJECTS.choose(&mut self.random).unwrap());
        let mut new = NewMemory { tags: [&*tag].into(), ..NewMemory::new(text) };
        new.memory_type = Some("decision".into());
        new.metadata.extend(project.map(|name| ("project".into(), name.into())));
        let before = self.expectations.before_storing(device, &Key::of_content(text));
        match device.store(new) {
            Err(Error::Duplicate(_)) => {}
            stored => {
                let memory = stored.unwrap().memory;
                self.expectations.stored(device, &memory, project, before);
                self.expectations.marked(&memory.key, Mark::Tag(tag));
            }
        }
    }

    fn mark(&mut self, device: &Device, memory: &Memory) {
        if is_editable(memory) {
            let (tag, key) = (self.name('t'), self.name('k'));
            let value = key.repeat(self.random.random_range(1..60));
            device.edit(&memory.key, |update| {
                update.add_tags = [&*tag].into();
                update.metadata.insert(key.clone(), value.into());
            });
            self.expectations.marked(&memory.key, Mark::Tag(tag));
            self.expectations.marked(&memory.key, Mark::Key(key));
        }
    }

    fn unmark(&mut self, device: &Device, memory: &Memory) {
        let Some(tag) = memory.tags.choose(&mut self.random).filter(|_| is_editable(memory)) else {
            return;
        };
        device.edit(&memory.key, |update| update.remove_tags = [&**tag].into());
        self.expectations.unmarked(&memory.key, Mark::Tag(tag.clone()));
    }

    fn link(&mut self, device: &Device, memory: &Memory) {
        let Ok(links) = device.relationship_history(memory.key.as_str()) else { return };
        let open = links.iter().find(|it| it.valid_until.is_none() && !it.is_from_a_run());
        if let Some(link) = open.filter(|_| self.random.random_bool(0.4)) {
            device.unlink(&Unlink::Id(link.id.to_string()), None).unwrap();
            return self.expectations.unlinked(&link.link_type);
        }
        let other = all_memories(device).choose(&mut self.random).unwrap().clone();
        let link_type = Some(self.name('l'));
        let new = NewLink { link_type, ..NewLink::new(memory.key.as_str(), other.key.as_str()) };
        if let (Ok(link), false) = (device.link(&new), is_summary(memory) || is_summary(&other)) {
            self.expectations.linked(&link);
        }
    }

    fn rewrite(&mut self, device: &Device, memory: &Memory) {
        if is_editable(memory) {
            let update =
                Update { content: Some(format!("fact {}", self.name('f'))), ..<_>::default() };
            match self.somewhere(device).update(memory.key.as_str(), &update) {
                // It has left that project.
                Err(Error::Invalid { .. }) => {}
                stored => self.expectations.rewritten(device, memory, &stored.unwrap().memory),
            }
        }
    }

    fn settle_conflict(&mut self, device: &Device, memory: &Memory) {
        match device.conflicts().unwrap().first() {
            Some(conflict) => {
                let loser = conflict.rivals.choose(&mut self.random).unwrap();
                self.delete(device, loser);
            }
            None => self.rewrite(device, memory),
        }
    }

    fn revert(&mut self, device: &Device, memory: &Memory) {
        let later = device.versions(memory.key.as_str()).unwrap().later;
        if !later.is_empty() {
            device.revert(memory.key.as_str()).unwrap();
            self.expectations.reverted(device, memory, &later);
        }
    }

    fn delete(&mut self, device: &Device, memory: &Memory) {
        let has_rival = !device.versions(memory.key.as_str()).unwrap().rivals.is_empty();
        if self.somewhere(device).delete(&[memory.key.as_str()]).is_ok() {
            self.expectations.deleted(device, &memory.key, has_rival);
        }
    }

    fn restore(&mut self, device: &Device, _: &Memory) {
        if let Some(key) = device.trash().unwrap().choose(&mut self.random) {
            let before = device.memory(key);
            // A summary of deleted memories stays in the trash.
            assert!(device.restore(&[key.as_str()]).is_ok() || is_summary(&before));
            self.expectations.restored(&before);
        }
    }

    fn erase(&mut self, device: &Device, memory: &Memory) {
        self.expectations.erasing(device, std::slice::from_ref(&memory.key));
        device.erase(&[memory.key.as_str()], false).unwrap();
    }

    fn empty_trash(&mut self, device: &Device, memory: &Memory) {
        let trash = device.trash().unwrap();
        if trash.is_empty() {
            return self.delete(device, memory);
        }
        self.expectations.erasing(device, &trash);
        device.erase(&Vec::from_iter(trash.iter().map(Key::as_str)), false).unwrap();
    }

    fn consolidate(&mut self, device: &Device, _: &Memory) {
        if self.random.random_bool(0.2) {
            let _there_may_be_no_run = device.undo_consolidation(None, false, &());
        } else {
            device
                .retain(Retention { decision_age_days: 0, ..<_>::default() }, false, &())
                .unwrap();
        }
    }

    fn export_or_import(&mut self, device: &Device, _: &Memory) {
        if let Some((file, memories)) = self.export.take() {
            self.expectations.importing(device, &memories);
            assert_eq!(device.import(file.path(), &()).unwrap().rejections, []);
        } else {
            let (file, memories) =
                self.export.insert((tempfile::NamedTempFile::new().unwrap(), all_memories(device)));
            device.export(file).unwrap();
            self.expectations.exported(memories);
        }
    }

    /// The device, as it is used from one of the projects, or from outside all.
    fn somewhere(&mut self, device: &Device) -> Replica {
        let project = PROJECTS.get(self.random.random_range(0..=PROJECTS.len()));
        device.used_by(Author { place: project.map(|it| Place::new(*it, None)), ..<_>::default() })
    }

    fn name(&mut self, kind: char) -> String {
        self.last_name += 1;
        format!("{kind}{}zz{kind}z", self.last_name)
    }
}

fn is_summary(memory: &Memory) -> bool {
    memory.has_type(&[Memory::SUMMARY_TYPE])
}

fn is_editable(memory: &Memory) -> bool {
    memory.trashed_at.is_none() && !is_summary(memory)
}
