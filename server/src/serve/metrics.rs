//! Counters in Prometheus's text format. Every label is ours, so none needs escaping.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::time::Duration;

use parking_lot::Mutex;

#[derive(Default)]
pub(super) struct Metrics {
    /// Answered requests, by operation and status.
    requests: Mutex<BTreeMap<(&'static str, u16), Tally>>,
    appended_entries: AtomicUsize,
    refused_appends: AtomicU64,
    head_lookups: AtomicU64,
    pub(super) connections: AtomicUsize,
}

#[derive(Default)]
struct Tally {
    count: u64,
    time: Duration,
}

impl Metrics {
    pub(super) fn count_request(&self, operation: &'static str, status: u16, took: Duration) {
        let mut requests = self.requests.lock();
        let tally = requests.entry((operation, status)).or_default();
        tally.count += 1;
        tally.time += took;
    }

    pub(super) fn count_appended(&self, entries: usize) {
        self.appended_entries.fetch_add(entries, Relaxed);
    }

    pub(super) fn count_refused_append(&self) {
        self.refused_appends.fetch_add(1, Relaxed);
    }

    pub(super) fn count_head_lookup(&self) {
        self.head_lookups.fetch_add(1, Relaxed);
    }

    pub(super) fn render(&self, waiting_devices: usize) -> String {
        let mut text = String::from("# TYPE waybook_request_seconds summary\n");
        for ((operation, status), Tally { count, time }) in self.requests.lock().iter() {
            let labels = format!(r#"{{operation="{operation}",status="{status}"}}"#);
            text += &format!("waybook_request_seconds_count{labels} {count}\n");
            text += &format!("waybook_request_seconds_sum{labels} {}\n", time.as_secs_f64());
        }
        let mut add = |name: &str, kind: &str, value: &dyn Display| {
            text += &format!("# TYPE waybook_{name} {kind}\nwaybook_{name} {value}\n");
        };
        add("appended_entries_total", "counter", &self.appended_entries.load(Relaxed));
        add("refused_appends_total", "counter", &self.refused_appends.load(Relaxed));
        add("head_lookups_total", "counter", &self.head_lookups.load(Relaxed));
        add("connections", "gauge", &self.connections.load(Relaxed));
        add("waiting_devices", "gauge", &waiting_devices);
        text
    }
}
