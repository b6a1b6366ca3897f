//! When runs are due, and which have been. It is kept in the replica, and so survives a restart.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Consolidation, Horizon, Totals};
use crate::Result;
use crate::model::Time;
use crate::store::{Setting, Snapshot, Store};

const TIMETABLE: Setting<Timetable> = Setting::named("consolidation");
const REMEMBERED_RUNS: usize = 20;

/// What a running process consolidates by itself.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Schedule {
    /// Nothing.
    Off,
    /// The stages that hide nothing: associations and clusters.
    #[default]
    Safe,
    /// Those, and from monthly on forgetting and retention too.
    All,
}

/// One horizon's place in the schedule.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Job {
    /// The horizon.
    pub horizon: Horizon,
    /// Whether it is paused.
    pub paused: bool,
    /// When it is next due. It has no time until a long-running process has seen the replica.
    pub next_run: Option<Time>,
}

/// A run on this device that changed something, and has not been undone.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct RunRecord {
    /// Its time, which names it.
    pub run: Time,
    /// Its horizon, unless it was retention.
    pub horizon: Option<Horizon>,
    /// What it set out to do.
    pub totals: Totals,
    /// Whether it was stopped, or is still running, and so has done less than that.
    #[serde(default)]
    pub is_unfinished: bool,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Timetable {
    paused: BTreeSet<Horizon>,
    /// When each horizon was last covered, or first seen.
    covered: BTreeMap<Horizon, Time>,
    /// Newest first.
    pub(crate) runs: Vec<RunRecord>,
}

impl Timetable {
    pub(crate) fn read(db: &Snapshot<'_>) -> Result<Self> {
        Ok(db.setting(TIMETABLE)?.unwrap_or_default())
    }

    pub(crate) fn change(store: &Store, change: impl FnOnce(&mut Self)) -> Result<()> {
        store.write(|tx| {
            let mut timetable = Self::read(tx)?;
            change(&mut timetable);
            tx.set_setting(TIMETABLE, &timetable)
        })
    }

    pub(crate) fn jobs(&self, now: Time) -> Vec<Job> {
        let job = |horizon: Horizon| {
            let period = Duration::from_secs(u64::from(horizon.days()) * 24 * 3600);
            let next_run = self.last_covered(horizon, now).map(|last| last.plus(period));
            Job { horizon, paused: self.paused.contains(&horizon), next_run }
        };
        Horizon::ALL.map(job).into()
    }

    /// The longest horizon that is due, and when it was last covered. However many were missed in
    /// sleep, this one run catches up on them.
    pub(crate) fn due(&self, now: Time) -> Option<(Horizon, Time)> {
        let is_due = |job: &Job| !job.paused && job.next_run.is_some_and(|due| due <= now);
        let horizon = self.jobs(now).into_iter().rfind(is_due)?.horizon;
        Some((horizon, self.last_covered(horizon, now)?))
    }

    /// A run by a clock that was far ahead counts as one that is due again.
    fn last_covered(&self, horizon: Horizon, now: Time) -> Option<Time> {
        let last = *self.covered.get(&horizon)?;
        Some(if last.minus_days(1) > now { now.minus_days(horizon.days()) } else { last })
    }

    pub(crate) fn has_started(&self) -> bool {
        self.covered.len() == Horizon::ALL.len()
    }

    /// The first runs come a period from now, so that starting a server changes nothing at once.
    pub(crate) fn start(&mut self, now: Time) {
        for horizon in Horizon::ALL {
            self.covered.entry(horizon).or_insert(now);
        }
    }

    /// A run covers the shorter horizons too.
    pub(crate) fn cover(&mut self, horizon: Horizon, now: Time) {
        self.covered
            .extend(Horizon::ALL.into_iter().filter(|&it| it <= horizon).map(|it| (it, now)));
    }

    pub(crate) fn make_due(&mut self, horizon: Horizon, now: Time) {
        let last = self.covered.entry(horizon).or_insert(now);
        *last = now.minus_days(horizon.days()).min(*last);
    }

    pub(crate) fn set_paused(&mut self, horizon: Option<Horizon>, is_paused: bool) {
        for it in Horizon::ALL.into_iter().filter(|&it| horizon.is_none_or(|named| named == it)) {
            let _ = if is_paused { self.paused.insert(it) } else { self.paused.remove(&it) };
        }
    }

    pub(crate) fn remember(&mut self, run: Time, report: &Consolidation) {
        let Consolidation { horizon, totals, .. } = *report;
        self.runs.insert(0, RunRecord { run, horizon, totals, is_unfinished: true });
        self.runs.truncate(REMEMBERED_RUNS);
    }

    pub(crate) fn finish(&mut self, run: Time) {
        self.runs.iter_mut().filter(|it| it.run == run).for_each(|it| it.is_unfinished = false);
    }
}
