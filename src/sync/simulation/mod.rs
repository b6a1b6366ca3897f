//! Drives the real engine and store on several devices through seeded schedules of edits and
//! faults, then checks the outcome against what the users were told.
//!
//! `WAYBOOK_SCHEDULES=0..10000` runs more than the quick set, or one that failed.

mod ledger;

use std::ops::Range;

use ledger::Ledger;
use parking_lot::Mutex;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use super::test_log::{Fault, Sabotage, TestLog};
use crate::testing::{Device, keys};

const QUICK_SET: Range<u64> = 0..60;
const STEPS: usize = 60;

#[test]
fn every_schedule_converges_and_loses_nothing() {
    let parse = |text: String| {
        let (start, end) = text.split_once("..").expect("write WAYBOOK_SCHEDULES as START..END");
        start.parse().unwrap()..end.parse().unwrap()
    };
    for seed in std::env::var("WAYBOOK_SCHEDULES").map_or(QUICK_SET, parse) {
        if let Err(violation) = World::new(seed, None).run() {
            panic!("schedule {seed}: {violation}");
        }
    }
}

#[test]
fn the_simulation_notices_a_log_that_breaks_a_rule() {
    for sabotage in [Sabotage::UnconditionalAppend, Sabotage::UncheckedHead, Sabotage::ForgottenIds]
    {
        assert!(
            QUICK_SET.into_iter().any(|seed| World::new(seed, Some(sabotage)).run().is_err()),
            "{sabotage:?}"
        );
    }
}

struct World {
    random: StdRng,
    devices: Vec<Device>,
    device_backup: Option<Device>,
    log: TestLog,
    log_backup: Vec<u8>,
    /// In some schedules it never is, and then no device may think so.
    log_may_be_replaced: bool,
    ledger: Mutex<Ledger>,
}

impl World {
    fn new(seed: u64, sabotage: Option<Sabotage>) -> Self {
        let mut random = StdRng::seed_from_u64(seed);
        let devices =
            (0..random.random_range(3..=5)).map(|_| Device::new(random.random())).collect();
        let mut log = TestLog::new();
        log.sabotage = sabotage;
        let (log_may_be_replaced, ledger) =
            (random.random_bool(0.7), Ledger::new(random.random()).into());
        Self {
            random,
            devices,
            device_backup: None,
            log,
            log_backup: Vec::new(),
            log_may_be_replaced,
            ledger,
        }
    }

    fn run(mut self) -> Result<(), String> {
        for _ in 0..STEPS {
            self.step()?;
        }
        self.settle()?;
        self.ledger.lock().check(&self.devices)
    }

    fn step(&mut self) -> Result<(), String> {
        let count = self.devices.len();
        let one = self.random.random_range(0..count);
        let other = (one + self.random.random_range(1..count)) % count;
        match self.random.random_range(0..100) {
            0..52 => self.ledger.lock().act(&self.devices[one]),
            52..88 => self.sync_with_faults(one, other),
            88..91 => self.devices[one].clock.shift(self.random.random_range(-100_000..100_000)),
            91..93 => self.log_backup = self.log.backup(),
            93..95 if self.log_may_be_replaced => self.log.restore(&self.log_backup),
            95 if self.log_may_be_replaced => self.log.restore(&[]),
            96..98 => self.device_backup = Some(self.devices[one].copy(self.random.random())),
            98..100 => {
                // What only the device that is overwritten held would be lost by the user's own hand.
                for device in [one, other] {
                    self.devices[device].try_sync(&self.log).map_err(|error| error.to_string())?;
                }
                let copy = self.device_backup.take();
                self.devices[one] =
                    copy.unwrap_or_else(|| self.devices[other].copy(self.random.random()));
            }
            _ => {}
        }
        Ok(())
    }

    fn sync_with_faults(&mut self, one: usize, other: usize) {
        let Self { devices, log, ledger, random, .. } = self;
        let (device, other, log, ledger) = (&devices[one], &devices[other], &*log, &*ledger);
        let faults = [(); 4].map(|()| match random.random_range(0..20) {
            0 => Fault::Unreachable,
            1..3 => Fault::LostAnswer,
            3..6 => Fault::ShortPage,
            6..8 => Fault::Meanwhile(Box::new(move || ledger.lock().act(device))),
            8..10 => Fault::Meanwhile(Box::new(move || drop(other.try_sync(log)))),
            _ => Fault::None,
        });
        let _may_fail = device.try_sync(&log.with_faults(faults));
    }

    /// Without faults, sync must come to rest within a few rounds, with the log equal to all.
    fn settle(&self) -> Result<(), String> {
        let is_quiet = || {
            let reports = self.devices.iter().map(|device| device.try_sync(&self.log));
            reports
                .filter(|report| !report.as_ref().is_ok_and(|it| it.pulled + it.pushed == 0))
                .count()
                == 0
        };
        if !(0..5).any(|_| is_quiet()) {
            return Err("sync never goes quiet".into());
        }
        if !self.log_may_be_replaced && *self.log.disagreements.lock() > 0 {
            return Err("a device read everything again, though the log was never replaced".into());
        }
        let (exported, bodies) = (self.devices[0].exported(), self.log.entries().len());
        if self.devices.iter().any(|device| device.exported() != exported) {
            return Err("the exports differ".into());
        }
        match self.devices[0].engine(&self.log, &keys()).verify() {
            Ok(found) if found.agrees() && found.equal + 1 == bodies => Ok(()),
            other => {
                Err(format!("the log's {bodies} bodies are not one for each record: {other:?}"))
            }
        }
    }
}
