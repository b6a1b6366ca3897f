//! Retention, runs by horizon, their schedule, and clean-up.

use schemars::JsonSchema;
use serde::Serialize;

use super::Replica;
use crate::consolidate::{
    self, CleanupReport, Consolidation, Horizon, Job, Plan, Retention, RunRecord, Schedule, Scope,
    Timetable, Undone, plan_horizon, plan_retention,
};
use crate::lease::Lease;
use crate::model::{Author, Filter, Memory, ModelId, Time};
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

/// A run of any device that has not been undone.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct StandingRun {
    /// What is left of it, which is what undoing it would change.
    pub left: Undone,
    /// What this device remembers of it, if it is one of its latest.
    pub record: Option<RunRecord>,
}

/// What becomes of a plan.
#[derive(Clone, Copy)]
enum Intent<'a> {
    Preview,
    /// If a preview's digest is given, only if it still has that.
    Run(Option<&'a str>),
}

impl Intent<'_> {
    fn of(dry_run: bool) -> Self {
        if dry_run { Self::Preview } else { Self::Run(None) }
    }
}

impl Replica {
    /// Turns old decisions and reflexions into monthly summaries, and archives them and old sessions.
    pub fn retain(
        &self,
        retention: Retention,
        dry_run: bool,
        progress: &dyn Progress,
    ) -> Result<Consolidation> {
        self.retain_with(retention, Intent::of(dry_run), progress)
    }

    /// Links related memories, summarises clusters, and from monthly on archives what has faded.
    pub fn consolidate(
        &self,
        horizon: Horizon,
        dry_run: bool,
        progress: &dyn Progress,
    ) -> Result<Consolidation> {
        self.consolidate_with(horizon, Intent::of(dry_run), progress)
    }

    /// Makes the run whose preview had this [`digest`](Consolidation::digest), or fails with
    /// [`Error::Changed`] if it would now do anything else. No horizon means the default retention.
    pub fn run_as_previewed(
        &self,
        horizon: Option<Horizon>,
        digest: &str,
        progress: &dyn Progress,
    ) -> Result<Consolidation> {
        match horizon {
            Some(horizon) => self.consolidate_with(horizon, Intent::Run(Some(digest)), progress),
            None => self.retain_with(Retention::default(), Intent::Run(Some(digest)), progress),
        }
    }

    /// Reverses a run, or the latest, whichever device made it.
    pub fn undo_consolidation(
        &self,
        run: Option<Time>,
        dry_run: bool,
        progress: &dyn Progress,
    ) -> Result<Undone> {
        let (_alone, store) = (self.take_run(progress)?, self.storage());
        let latest = || Result::<_>::Ok(self.standing_runs()?.first().map(|it| it.left.run));
        let run = run.map_or_else(latest, |run| Ok(Some(run)))?;
        let reversal = store.read(consolidate::reversals)?.into_iter().find(|it| Some(it.0) == run);
        let outcome = reversal.map(|(_, (plan, undone))| {
            let apply = || plan.apply(store, self.calendar().now(), &Author::default(), progress);
            (!dry_run).then(apply).transpose().map(|_| undone)
        });
        let undone = outcome.transpose()?;
        if !dry_run {
            // It may also have been undone elsewhere already.
            let is_kept = |it: &RunRecord| Some(it.run) != run;
            Timetable::change(store, |it| it.runs.retain(is_kept))?;
        }
        undone.ok_or(Error::invalid("run", "there is none to undo; it may be undone already"))
    }

    /// The runs that can be undone, newest first. Of another device's that only archived, nothing
    /// tells that it was one.
    pub fn standing_runs(&self) -> Result<Vec<StandingRun>> {
        self.storage().read(|db| {
            let (own, all) = (Timetable::read(db)?.runs, consolidate::reversals(db)?);
            let standing = all.into_values().rev().map(|(_, left)| StandingRun {
                left,
                record: own.iter().find(|it| it.run == left.run).cloned(),
            });
            Ok(standing.filter(|it| it.record.is_some() || it.left.is_surely_of_a_run()).collect())
        })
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

    fn retain_with(
        &self,
        retention: Retention,
        intent: Intent<'_>,
        progress: &dyn Progress,
    ) -> Result<Consolidation> {
        self.run(intent, progress, |now| {
            self.storage().read(|db| plan_retention(db, retention, now))
        })
    }

    fn consolidate_with(
        &self,
        horizon: Horizon,
        intent: Intent<'_>,
        progress: &dyn Progress,
    ) -> Result<Consolidation> {
        let model = self.embedded_model(progress)?;
        let report = self.run(intent, progress, |now| {
            let scope =
                Scope::new(horizon, model.as_ref().ok().copied(), self.0.embedder.scale(), now);
            plan_horizon(self.storage(), &scope, now, progress)
        })?;
        if !report.dry_run {
            Timetable::change(self.storage(), |it| it.cover(horizon, self.calendar().now()))?;
        }
        Ok(Consolidation { without_vectors: model.err(), ..report })
    }

    fn run(
        &self,
        intent: Intent<'_>,
        progress: &dyn Progress,
        plan: impl FnOnce(Time) -> Result<Plan>,
    ) -> Result<Consolidation> {
        let _alone =
            matches!(intent, Intent::Run(_)).then(|| self.take_run(progress)).transpose()?;
        self.0.save_uses()?;
        let plan = plan(self.calendar().now())?;
        match intent {
            Intent::Preview => {
                Ok(Consolidation { dry_run: true, digest: Some(plan.digest()), ..plan.report })
            }
            Intent::Run(Some(digest)) if digest != plan.digest() => Err(Error::Changed("the plan")),
            Intent::Run(_) => self.carry_out(plan, progress),
        }
    }

    fn carry_out(&self, plan: Plan, progress: &dyn Progress) -> Result<Consolidation> {
        let (store, run) = (self.storage(), self.calendar().now());
        if plan.is_empty() {
            return Ok(plan.report);
        }
        // Noted first, so that a run that is cut off can be undone too.
        Timetable::change(store, |timetable| timetable.remember(run, &plan.report))?;
        let report = plan.apply(store, run, self.author(), progress)?;
        Timetable::change(store, |timetable| timetable.finish(run)).map(|()| report)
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
