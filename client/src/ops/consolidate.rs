//! Consolidation, retention and clean-up.

use anyhow::{Result, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use waybook_core::{CleanupReport, Consolidation, ConsolidationStatus, Horizon, Retention, Undone};

use super::{Call, invalid, time};

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
pub(crate) struct Consolidate {
    /// Default weekly
    pub(crate) time_horizon: Option<Horizon>,
    /// Only say what would change
    pub(crate) dry_run: bool,
    /// For retain; default 90
    pub(crate) decision_age_days: Option<u32>,
    /// For retain; default 180
    pub(crate) session_age_days: Option<u32>,
}

/// What a run, and retention, would do now.
#[derive(Serialize)]
pub(crate) struct Advice {
    pub(crate) run: Consolidation,
    pub(crate) retention: Consolidation,
}

impl Consolidate {
    pub(crate) fn horizon(self) -> Horizon {
        self.time_horizon.unwrap_or(Horizon::Weekly)
    }
}

impl Call {
    pub(crate) fn consolidate(&self, request: Consolidate) -> Result<Consolidation> {
        let replica = self.writer_unless(request.dry_run)?;
        self.await_model(&replica);
        let report = replica.consolidate(request.horizon(), request.dry_run, &*self.progress)?;
        self.with_vectors(report)
    }

    pub(crate) fn retain(&self, request: Consolidate) -> Result<Consolidation> {
        let (replica, mut ages) = (self.writer_unless(request.dry_run)?, Retention::default());
        ages.decision_age_days = request.decision_age_days.unwrap_or(ages.decision_age_days);
        ages.session_age_days = request.session_age_days.unwrap_or(ages.session_age_days);
        self.with_vectors(replica.retain(ages, request.dry_run, &*self.progress)?)
    }

    /// No horizon means retention.
    pub(crate) fn run_as_previewed(
        &self,
        horizon: Option<Horizon>,
        digest: &str,
    ) -> Result<Consolidation> {
        self.with_vectors(self.writer()?.run_as_previewed(horizon, digest, &*self.progress)?)
    }

    fn with_vectors(&self, report: Consolidation) -> Result<Consolidation> {
        if report.totals.summaries > 0 && !report.dry_run {
            self.catch_up(&self.reader()?)?;
        }
        Ok(report)
    }

    pub(crate) fn recommend(&self, request: Consolidate) -> Result<Advice> {
        let preview = Consolidate { dry_run: true, ..request };
        Ok(Advice { run: self.consolidate(preview)?, retention: self.retain(preview)? })
    }

    pub(crate) fn undo(&self, run: &Option<String>, dry_run: bool) -> Result<Undone> {
        let replica = self.writer_unless(dry_run)?;
        Ok(replica.undo_consolidation(time(&replica, "run", run)?, dry_run, &*self.progress)?)
    }

    pub(crate) fn schedule(&self, request: Consolidate) -> Result<ConsolidationStatus> {
        self.writer()?.schedule_consolidation(request.horizon())?;
        self.consolidation_status()
    }

    pub(crate) fn pause(&self, request: Consolidate, pauses: bool) -> Result<ConsolidationStatus> {
        ensure!(!request.dry_run, invalid("dry_run", "pausing and resuming have none"));
        self.writer()?.pause_consolidation(request.time_horizon, pauses)?;
        self.consolidation_status()
    }

    pub(crate) fn clean_up(&self, dry_run: bool) -> Result<CleanupReport> {
        Ok(self.writer_unless(dry_run)?.clean_up(dry_run, &*self.progress)?)
    }
}
