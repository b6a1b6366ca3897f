//! What the library's tests share.

use std::ops::Deref;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use jiff::tz::TimeZone;
use parking_lot::Mutex;
use proptest::test_runner::{Config, RngSeed};
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};
use tempfile::TempDir;
use waybook_protocol::Log;

use crate::ambient::Ambient;
use crate::sync::{Engine, Keyring, SealingKey};
use crate::{
    Key, Memory, ModelOptions, NewMemory, Options, Replica, Result, SyncReport, Time, Update,
};

pub(crate) fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

pub(crate) fn time(text: &str) -> Time {
    let timestamp = text.parse().or_else(|_| format!("{text}T00:00:00Z").parse());
    jiff::Timestamp::into(timestamp.unwrap())
}

/// The real model, fetched into the cache that `tests/run` names.
pub(crate) fn model() -> ModelOptions {
    let cache = std::env::var_os("WAYBOOK_CACHE").expect("run the tests through tests/run");
    let options = ModelOptions::new(PathBuf::from(cache));
    options.pull(&()).unwrap();
    options
}

pub(crate) fn keys() -> Keyring {
    Keyring::new(SealingKey::generate(&TestClock::new().ambient(u64::MAX)))
}

/// A clock that a test sets. Each reading moves it on by a millisecond.
#[derive(Clone)]
pub(crate) struct TestClock(Arc<AtomicI64>);

impl TestClock {
    pub(crate) fn new() -> Self {
        Self(Arc::new(time("2026-03-18T12:00:00Z").micros().into()))
    }

    pub(crate) fn set(&self, text: &str) {
        self.0.store(time(text).micros(), Ordering::Relaxed);
    }

    pub(crate) fn shift(&self, seconds: i64) {
        self.0.fetch_add(seconds * 1_000_000, Ordering::Relaxed);
    }

    pub(crate) fn ambient(&self, seed: u64) -> Ambient {
        let (clock, random) = (self.clone(), Mutex::new(StdRng::seed_from_u64(seed)));
        Ambient {
            clock: Arc::new(move || Time::from_micros(clock.0.fetch_add(1000, Ordering::Relaxed))),
            entropy: Arc::new(move |bytes| random.lock().fill_bytes(bytes)),
        }
    }
}

/// A real replica in a folder of its own, with a clock and randomness that repeat.
pub(crate) struct Device {
    replica: Replica,
    pub(crate) clock: TestClock,
    pub(crate) folder: TempDir,
}

impl Deref for Device {
    type Target = Replica;

    fn deref(&self) -> &Replica {
        &self.replica
    }
}

impl Device {
    /// Devices that meet need different seeds.
    pub(crate) fn new(seed: u64) -> Self {
        Self::open(tempfile::tempdir().unwrap(), seed, None)
    }

    pub(crate) fn with_model(seed: u64) -> Self {
        Self::open(tempfile::tempdir().unwrap(), seed, Some(model()))
    }

    pub(crate) fn open(folder: TempDir, seed: u64, model: Option<ModelOptions>) -> Self {
        let options = Options { model, zone: TimeZone::UTC, ..Options::new(folder.path()) };
        let clock = TestClock::new();
        Self { replica: Replica::open_with(options, clock.ambient(seed)).unwrap(), clock, folder }
    }

    /// With a shared book, as a member with this name.
    pub(crate) fn member(seed: u64, name: &str, model: Option<ModelOptions>) -> Self {
        let folder = tempfile::tempdir().unwrap();
        Replica::open_shared(Options::new(folder.path())).unwrap();
        let device = Self::open(folder, seed, model);
        let (user, machine) = (Some(name.into()), Some("a-private-laptop".into()));
        let origin = crate::Origin { user, device: machine, ..Default::default() };
        Self { replica: device.used_by(crate::Author::default().with_origin(origin)), ..device }
    }

    /// Another device, made by copying this one's data.
    pub(crate) fn copy(&self, seed: u64) -> Self {
        let folder = tempfile::tempdir().unwrap();
        self.backup(Some(&folder.path().join("replica.db"))).unwrap();
        Self::open(folder, seed, None)
    }

    pub(crate) fn add(&self, content: &str) -> Key {
        self.add_with(content, |_| {})
    }

    pub(crate) fn add_with(&self, content: &str, fill: impl FnOnce(&mut NewMemory)) -> Key {
        let mut new = NewMemory::new(content);
        fill(&mut new);
        self.store(new).unwrap().memory.key
    }

    pub(crate) fn edit(&self, key: &Key, fill: impl FnOnce(&mut Update)) -> Memory {
        let mut update = Update::default();
        fill(&mut update);
        self.update(key.as_str(), &update).unwrap().memory
    }

    pub(crate) fn memory(&self, key: &Key) -> Memory {
        self.get(key.as_str()).unwrap()
    }

    /// The texts that a default search finds, best first.
    pub(crate) fn find(&self, query: &str) -> Vec<String> {
        let hits = self.search(&crate::Search::new(query)).unwrap().hits;
        hits.into_iter().map(|hit| hit.memory.content).collect()
    }

    pub(crate) fn exported(&self) -> String {
        let mut bytes = Vec::new();
        self.export(&mut bytes).unwrap();
        String::from_utf8(bytes).unwrap()
    }

    pub(crate) fn engine<'a>(&'a self, log: &'a dyn Log, keys: &'a Keyring) -> Engine<'a> {
        Engine { store: self.replica.storage(), log, keys, progress: &() }
    }

    pub(crate) fn try_sync(&self, log: &dyn Log) -> Result<SyncReport> {
        self.engine(log, &keys()).round()
    }

    /// Whether any file in its folder holds these bytes.
    pub(crate) fn files_hold(&self, text: &str) -> bool {
        // Through a child, since closing a database's file here would drop our locks on it.
        let mut grep = std::process::Command::new("grep");
        grep.args(["-rqaF", text]).arg(self.folder.path()).status().unwrap().success()
    }
}

/// Syncs until all have everything, and checks that they then export the same.
pub(crate) fn converge(log: &dyn Log, devices: &[&Device]) {
    for device in devices.iter().cycle().take(3 * devices.len()) {
        device.try_sync(log).unwrap();
    }
    for device in &devices[1..] {
        assert_eq!(device.exported(), devices[0].exported());
    }
}
