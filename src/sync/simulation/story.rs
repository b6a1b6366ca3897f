//! Prints what each step of a schedule did, and what changed on each device.

use std::collections::{BTreeMap, BTreeSet};

use super::expectations::all_memories;
use crate::testing::Device;
use crate::{Key, Time};

#[derive(Default)]
pub(super) struct Story(BTreeMap<usize, BTreeSet<String>>);

impl Story {
    pub(super) fn tell(&mut self, deeds: Vec<String>, devices: &[Device]) {
        println!("-- {}", deeds.join(", "));
        for (number, device) in devices.iter().enumerate() {
            let (before, after) = (self.0.entry(number).or_default(), describe(device));
            before.difference(&after).for_each(|line| println!("{number} - {line}"));
            after.difference(before).for_each(|line| println!("{number} + {line}"));
            *before = after;
        }
    }
}

fn describe(device: &Device) -> BTreeSet<String> {
    let name = |key: &Key| {
        device.get(key.as_str()).map_or("?".into(), |it| format!("{:.14?}", it.content))
    };
    let memories = all_memories(device).into_iter().map(|memory| {
        let places = Vec::from_iter(memory.all_places().into_iter().map(|it| it.project));
        let later = Vec::from_iter(memory.superseded_by.iter().map(name)).join(" ");
        format!("{} {:?} {:?} {places:?} {later}", name(&memory.key), memory.state(), memory.tags)
    });
    let links = device.storage().read(|db| db.links_changed_since(Time::MIN)).unwrap().into_iter();
    let links = links.filter(|link| !link.is_from_a_run()).map(|link| {
        format!("{} {} {} {:?}", name(&link.from), link.link_type, name(&link.to), link.valid_until)
    });
    memories.chain(links).collect()
}
