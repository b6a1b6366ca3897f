//! Retention, runs by horizon, their schedule, and clean-up.

use schemars::JsonSchema;
use serde::Serialize;

use super::Replica;
use crate::consolidate::{
    self, CleanupReport, Consolidation, Horizon, Job, Plan, Retention, RunRecord, Schedule, Scope,
    Timetable, Undone, plan_horizon, plan_retention,
};
use crate::lease::Lease;
use crate::model::{Filter, Memory, ModelId, Time};
use crate::store::Counts;
use crate::{Error, Progress, Result};

/// Where consolidation stands on this device.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ConsolidationStatus {
    /// How much the replica holds.
    pub counts: Counts,
    /// The summaries outside the trash.
    pub summaries: usize,
    /// What running processes do by themselves.
    pub schedule: Schedule,
    /// When they do it.
    pub jobs: Vec<Job>,
    /// This device's latest runs, newest first.
    pub runs: Vec<RunRecord>,
}

impl Replica {
    /// Turns old decisions and reflexions into monthly summaries, and archives them and old sessions.
    pub fn retain(
        &self,
        retention: Retention,
        dry_run: bool,
        progress: &dyn Progress,
    ) -> Result<Consolidation> {
        self.run(dry_run, progress, |now| {
            self.storage().read(|db| plan_retention(db, retention, now))
        })
    }

    /// Links related memories, summarises clusters, and from monthly on archives what has faded.
    pub fn consolidate(
        &self,
        horizon: Horizon,
        dry_run: bool,
        progress: &dyn Progress,
    ) -> Result<Consolidation> {
        let model = self.embedded_model(progress)?;
        let plan = |now| {
            plan_horizon(
                self.storage(),
                &Scope::new(horizon, model.as_ref().ok().copied(), self.0.embedder.scale(), now),
                now,
                progress,
            )
        };
        let report = self.run(dry_run, progress, plan)?;
        if !dry_run {
            Timetable::change(self.storage(), |it| it.cover(horizon, self.calendar().now()))?;
        }
        Ok(Consolidation { without_vectors: model.err(), ..report })
    }

    /// Reverses a run, or the latest, whichever device made it.
    pub fn undo_consolidation(
        &self,
        run: Option<Time>,
        dry_run: bool,
        progress: &dyn Progress,
    ) -> Result<Undone> {
        let _alone = self.take_run(progress)?;
        let store = self.storage();
        let own = store.read(Timetable::read)?.runs.into_iter().map(|record| record.run);
        let mut candidates: Vec<Time> = match run {
            Some(run) => vec![run],
            None => own.chain(store.read(consolidate::latest_run)?).collect(),
        };
        candidates.sort_unstable();
        // One of this device's runs may have been undone elsewhere already.
        for run in candidates.into_iter().rev() {
            let undone = consolidate::undo(store, run, dry_run, progress)?;
            if !dry_run {
                Timetable::change(store, |it| it.runs.retain(|record| record.run != run))?;
            }
            if !undone.is_empty() {
                return Ok(undone);
            }
        }
        Err(Error::invalid("run", "there is none to undo; the status lists this device's runs"))
    }

    /// The counts, the schedule and the latest runs.
    pub fn consolidation_status(&self) -> Result<ConsolidationStatus> {
        let summaries =
            Filter { memory_type: Some(Memory::SUMMARY_TYPE.into()), ..Filter::default() };
        self.storage().read(|db| {
            let (counts, timetable) = (db.counts()?, Timetable::read(db)?);
            let (summaries, schedule) = (db.select(&summaries, false, (0, 0))?.1, self.schedule());
            Ok(ConsolidationStatus {
                counts,
                summaries,
                schedule,
                jobs: timetable.jobs(self.calendar().now()),
                runs: timetable.runs,
            })
        })
    }

    /// Pauses or resumes the scheduled runs of one horizon, or of all.
    pub fn pause_consolidation(&self, horizon: Option<Horizon>, is_paused: bool) -> Result<()> {
        Timetable::change(self.storage(), |timetable| timetable.set_paused(horizon, is_paused))
    }

    /// Has the scheduler of a running process take up `horizon` at its next look.
    pub fn schedule_consolidation(&self, horizon: Horizon) -> Result<()> {
        self.storage().read(|db| db.check_private("scheduled runs"))?;
        Timetable::change(self.storage(), |timetable| {
            timetable.make_due(horizon, self.calendar().now())
        })
    }

    /// Merges memories that differ only in spacing or Unicode form, and lists near duplicates.
    pub fn clean_up(&self, dry_run: bool, progress: &dyn Progress) -> Result<CleanupReport> {
        let model = self.embedded_model(progress)?.ok();
        consolidate::clean_up(self.storage(), model, self.0.embedder.scale(), dry_run, progress)
    }

    /// Makes the run that is due, if one is and no other process is at it.
    pub(crate) fn consolidate_if_due(&self, progress: &dyn Progress) -> Result<()> {
        let (store, now, schedule) = (self.storage(), self.calendar().now(), self.schedule());
        let timetable = store.read(Timetable::read)?;
        if schedule == Schedule::Off || (timetable.has_started() && timetable.due(now).is_none()) {
            return Ok(());
        }
        let Some(_alone) = Lease::try_take(&self.run_lock())? else { return Ok(()) };
        Timetable::change(store, |timetable| timetable.start(now))?;
        let Some((horizon, last_covered)) = store.read(Timetable::read)?.due(now) else {
            return Ok(());
        };

        let mut scope =
            Scope::new(horizon, self.0.embedder.known_id(), self.0.embedder.scale(), now);
        (scope.since, scope.may_archive) =
            (scope.since.min(last_covered), schedule == Schedule::All);
        self.share_uses(now)?;
        if scope.may_archive && horizon >= Horizon::Monthly {
            self.carry_out(
                store.read(|db| plan_retention(db, Retention::default(), now))?,
                progress,
            )?;
        }
        self.carry_out(plan_horizon(store, &scope, now, progress)?, progress)?;
        Timetable::change(store, |timetable| timetable.cover(horizon, now))
    }

    fn run(
        &self,
        dry_run: bool,
        progress: &dyn Progress,
        plan: impl FnOnce(Time) -> Result<Plan>,
    ) -> Result<Consolidation> {
        let _alone = (!dry_run).then(|| self.take_run(progress)).transpose()?;
        self.0.save_uses()?;
        let plan = plan(self.calendar().now())?;
        if dry_run {
            Ok(Consolidation { dry_run, ..plan.report })
        } else {
            self.carry_out(plan, progress)
        }
    }

    fn carry_out(&self, plan: Plan, progress: &dyn Progress) -> Result<Consolidation> {
        let run = self.calendar().now();
        if !plan.is_empty() {
            // Noted first, so that a run that is cut off can be undone too.
            Timetable::change(self.storage(), |timetable| timetable.remember(run, &plan.report))?;
        }
        plan.apply(self.storage(), run, self.author(), progress)
    }

    /// Every member's device would summarise a shared book, and archive what only others use.
    fn schedule(&self) -> Schedule {
        if self.shared_name().is_some() { Schedule::Off } else { self.0.options.schedule }
    }

    fn share_uses(&self, now: Time) -> Result<()> {
        self.0.save_uses()?;
        let ids = self.storage().read(|db| db.unshared_uses(now))?;
        self.storage().write_each(ids, |tx, id| tx.share_past_use(id), |_| Ok(()))
    }

    /// The model, once every memory has its vectors, or why there is none.
    fn embedded_model(&self, progress: &dyn Progress) -> Result<Result<ModelId, String>> {
        match self.embed_missing(progress) {
            Err(Error::Model(reason)) => Ok(Err(reason)),
            outcome => outcome
                .map(|_| self.0.embedder.known_id().ok_or_else(|| "the model is busy".into())),
        }
    }

    fn take_run(&self, progress: &dyn Progress) -> Result<Lease> {
        Lease::take(&self.run_lock(), "consolidation", progress)
    }

    pub(super) fn run_lock(&self) -> std::path::PathBuf {
        self.folder().join("consolidate.lock")
    }
}
