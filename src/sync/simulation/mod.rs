//! Drives the real engine and store on several devices through seeded schedules of edits and
//! faults, then checks the outcome against what the users were told.
//!
//! `WAYBOOK_SCHEDULES=0..10000` runs more than the quick set. A range of one tells its story.

mod expectations;
mod story;
mod user;

use std::ops::Range;

use parking_lot::Mutex;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use self::story::Story;
use self::user::User;
use super::entry::{self, Content};
use super::test_log::{Fault, Sabotage, TestLog};
use super::{Keyring, SealingKey};
use crate::SyncReport;
use crate::testing::{Device, keys};

const QUICK_SET: Range<u64> = 0..300;
/// Each has found a fault that the quick set misses.
const HARD: [u64; 6] = [8668, 16_096, 28_004, 40_441, 46_526, 49_622];
/// Most schedules are short, since what can go wrong takes few steps and the right ones.
const STEPS: [usize; 8] = [12, 14, 16, 18, 20, 24, 30, 60];
const DEVICES: [usize; 8] = [2, 2, 2, 2, 2, 3, 3, 4];
/// The bytes that a link carries at a time.
const PORTIONS: [usize; 4] = [0, 2000, usize::MAX, usize::MAX];
/// Chance alone too seldom makes a conflict and then has two devices settle it.
const ONE_CONFLICT_IN: u64 = 8;
const SHOWN_VIOLATIONS: usize = 10;

#[test]
fn every_schedule_converges_and_loses_nothing() {
    let parse = |text: String| {
        let (start, end) = text.split_once("..").expect("write WAYBOOK_SCHEDULES as START..END");
        start.parse().unwrap()..end.parse().unwrap()
    };
    let seeds = std::env::var("WAYBOOK_SCHEDULES").map_or(QUICK_SET, parse);
    let is_told = seeds.clone().count() == 1;
    let violation = |seed| {
        let world = World { story: is_told.then(Story::default), ..World::new(seed, None) };
        Some(format!("schedule {seed}: {}", world.run().err()?))
    };
    let hard = HARD.into_iter().filter(|_| seeds == QUICK_SET);
    let seeds = seeds.clone().chain(hard);
    let violations = Vec::from_iter(seeds.filter_map(violation).take(SHOWN_VIOLATIONS));
    assert!(violations.is_empty(), "{violations:#?}");
}

#[test]
fn the_simulation_notices_a_log_that_breaks_a_rule() {
    for sabotage in [
        Sabotage::UnconditionalAppend,
        Sabotage::UnwitnessedAppend,
        Sabotage::UncheckedHead,
        Sabotage::ForgottenIds,
    ] {
        assert!(
            QUICK_SET.into_iter().any(|seed| World::new(seed, Some(sabotage)).run().is_err()),
            "{sabotage:?}"
        );
    }
}

struct World {
    random: StdRng,
    devices: Vec<Device>,
    /// The first device makes every new key. The others have the last that they were invited with.
    keys: Vec<Keyring>,
    device_backup: Option<Device>,
    log: TestLog,
    log_backup: Vec<u8>,
    /// In some schedules it never is, and then no device may think so.
    log_may_be_replaced: bool,
    begins_in_conflict: bool,
    user: Mutex<User>,
    story: Option<Story>,
}

impl World {
    fn new(seed: u64, sabotage: Option<Sabotage>) -> Self {
        let mut random = StdRng::seed_from_u64(seed);
        let devices: Vec<_> = (0..*DEVICES.choose(&mut random).unwrap())
            .map(|_| with_own_clock(Device::new(random.random())))
            .collect();
        let mut log = TestLog::new();
        log.sabotage = sabotage;
        let (log_may_be_replaced, user) =
            (random.random_bool(0.7), User::new(random.random()).into());
        Self {
            random,
            keys: vec![keys(); devices.len()],
            devices,
            device_backup: None,
            log,
            log_backup: Vec::new(),
            log_may_be_replaced,
            begins_in_conflict: seed.is_multiple_of(ONE_CONFLICT_IN),
            user,
            story: None,
        }
    }

    fn run(mut self) -> Result<(), String> {
        // All begin with the same few memories, to have something to disagree about.
        (0..2).for_each(|_| self.user.lock().act(&self.devices[0]));
        self.sync_all();
        if self.begins_in_conflict {
            self.user.lock().disagree(&self.devices[..2]);
            (0..2).for_each(|_| self.sync_all());
        }
        for _ in 0..*STEPS.choose(&mut self.random).unwrap() {
            self.step()?;
            self.tell();
        }
        self.settle()?;
        self.check_replacements()?;
        self.tell();
        self.user.lock().expectations.check(&self.devices)
    }

    fn tell(&mut self) {
        if let Some(story) = &mut self.story {
            story.tell(std::mem::take(&mut self.user.get_mut().deeds), &self.devices);
        }
    }

    fn step(&mut self) -> Result<(), String> {
        let count = self.devices.len();
        let one = self.random.random_range(0..count);
        let other = (one + self.random.random_range(1..count)) % count;
        match self.random.random_range(0..100) {
            0..64 => self.user.lock().act(&self.devices[one]),
            64..84 => self.sync_with_faults(one, other),
            84 => self.rekey(),
            85..88 => self.join(one),
            88..91 => self.devices[one].clock.shift(self.random.random_range(-100_000..100_000)),
            91..93 => self.log_backup = self.log.backup(),
            93..95 if self.log_may_be_replaced => self.log.restore(&self.log_backup),
            95 if self.log_may_be_replaced => self.log.restore(&[]),
            96..98 => self.device_backup = Some(self.devices[one].copy(self.random.random())),
            98..100 => {
                // What only the device that is overwritten held would be lost by the user's own hand.
                for device in [0, one, other] {
                    self.join(device);
                    self.sync(device).map_err(|error| error.to_string())?;
                }
                let copy = self.device_backup.take();
                let copy = copy.unwrap_or_else(|| self.devices[other].copy(self.random.random()));
                self.devices[one] = with_own_clock(copy);
            }
            _ => {}
        }
        Ok(())
    }

    fn sync(&self, device: usize) -> crate::Result<SyncReport> {
        let engine = self.devices[device].engine(&self.log, &self.keys[device]);
        engine.retry_set_aside().and_then(|()| engine.round())
    }

    fn sync_all(&self) {
        (0..self.devices.len()).for_each(|device| drop(self.sync(device)));
    }

    /// As the command does it, but that the round under the new key may be cut off.
    fn rekey(&mut self) {
        if self.sync(0).is_ok() {
            self.keys[0].rotate(SealingKey::generate(self.devices[0].storage().ambient()));
            self.sync_with_faults(0, 1);
        }
    }

    fn join(&mut self, device: usize) {
        let invited = Keyring::new(self.keys[0].key.clone());
        if invited.key != self.keys[device].key
            && self.devices[device].engine(&self.log, &invited).check_key().is_ok()
        {
            self.keys[device] = invited;
        }
    }

    fn sync_with_faults(&mut self, one: usize, other: usize) {
        let Self { devices, keys, log, user, random, .. } = self;
        let backup = self.log_may_be_replaced.then_some(&self.log_backup[..]);
        let (keys, others_keys) = (&keys[one], &keys[other]);
        let (device, other, log, user) = (&devices[one], &devices[other], &*log, &*user);
        // A slow device takes many requests, and so meets more of what the others do.
        let portion = *PORTIONS.choose(random).unwrap();
        let requests = if portion == usize::MAX { 4 } else { 10 };
        let faults = Vec::from_iter((0..requests).map(|_| {
            let event: Box<dyn FnOnce() + Send> = match random.random_range(0..9) {
                0..3 => Box::new(move || user.lock().act(device)),
                3..5 => Box::new(move || drop(other.engine(log, others_keys).round())),
                5..7 => Box::new(move || {
                    user.lock().act(other);
                    drop(other.engine(log, others_keys).round());
                }),
                // Its process is stopped, and another on the same replica takes over.
                7 => Box::new(move || {
                    user.lock().act(device);
                    drop(device.engine(log, keys).round());
                }),
                _ => Box::new(move || backup.into_iter().for_each(|it| log.restore(it))),
            };
            match random.random_range(0..5 * requests) {
                0 => Fault::Unreachable,
                1..3 => Fault::LostAnswer,
                3..7 => Fault::Meanwhile(event),
                7..10 => Fault::Afterwards(event),
                _ => Fault::None,
            }
        }));
        let mut link = log.with_faults(faults);
        (link.portion, link.has_only_version_1) = (portion, random.random_bool(0.1));
        let _may_fail = device.engine(&link, keys).round();
    }

    /// Its writer would mend a loss, and so hide it, unless that device were lost too.
    fn check_replacements(&self) -> Result<(), String> {
        for (id, bodies) in self.log.replacements.lock().iter() {
            let opened = |body: &Vec<u8>| {
                let plain = self.keys[0].open(*id, body).ok()?.plain;
                let Ok(Content::Record(arrival, _)) = entry::decode(*id, &plain) else {
                    return None;
                };
                // A new key starts afresh, and the header names the key.
                (body[..9] == bodies[1][..9]).then_some(arrival.record)
            };
            if let [Some(old), Some(new)] = bodies.each_ref().map(opened)
                && new.digest() != old.merge(new).unwrap().digest()
            {
                return Err("an entry lacks what the one that it replaced held".into());
            }
        }
        Ok(())
    }

    /// Without faults, sync must come to rest within a few rounds, with the log equal to all.
    fn settle(&mut self) -> Result<(), String> {
        let count = self.devices.len();
        let mut is_quiet = || {
            let is_busy = |&device: &usize| {
                self.join(device);
                !self.sync(device).is_ok_and(|it| it.pulled + it.pushed == 0)
            };
            (0..count).filter(is_busy).count() == 0
        };
        if !(0..8).any(|_| is_quiet()) {
            return Err("sync never goes quiet".into());
        }
        if !self.log_may_be_replaced && *self.log.disagreements.lock() > 0 {
            return Err("a device read everything again, though the log was never replaced".into());
        }
        let (exported, bodies) = (self.devices[0].exported(), self.log.entries().len());
        if self.devices.iter().any(|device| device.exported() != exported) {
            return Err("the exports differ".into());
        }
        match self.devices[0].engine(&self.log, &self.keys[0]).verify() {
            Ok(found) if found.agrees() && found.equal + 1 == bodies => Ok(()),
            other => {
                Err(format!("the log's {bodies} bodies are not one for each record: {other:?}"))
            }
        }
    }
}

/// Real clocks never agree to the microsecond.
fn with_own_clock(device: Device) -> Device {
    let micros = u16::from_le_bytes(device.storage().ambient().random()) % 1000;
    device.clock.set(&format!("2026-03-18T12:00:00.000{micros:03}Z"));
    device
}
