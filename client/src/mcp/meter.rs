//! How often each tool was called, and how long it took.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use parking_lot::Mutex;

/// Latency is reported over this many of a tool's latest calls.
const TIMED_CALLS: usize = 1000;

#[derive(Default)]
pub(super) struct Meter(pub(super) Mutex<BTreeMap<&'static str, Timings>>);

#[derive(Default)]
pub(super) struct Timings {
    pub(super) count: u64,
    pub(super) failures: u64,
    pub(super) latest: VecDeque<Duration>,
}

impl Meter {
    pub(super) fn record(&self, tool: &'static str, took: Duration, has_failed: bool) {
        let mut tools = self.0.lock();
        let timings = tools.entry(tool).or_default();
        timings.count += 1;
        timings.failures += u64::from(has_failed);
        timings.latest.push_front(took);
        timings.latest.truncate(TIMED_CALLS);
    }
}
