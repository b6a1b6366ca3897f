//! How a book is doing, what it holds, and its sync.

use std::time::Duration;

use anyhow::Result;
use waybook_core::{Health, Invite, Statistics, SyncReport, SyncStatus};

use super::{Call, IfMissing, Scope};

impl Call {
    pub(crate) fn health(&self) -> Result<Health> {
        let mut health = self.reader()?.health()?;
        health.sync = self.with_hints(health.sync);
        Ok(health)
    }

    pub(crate) fn uptime(&self) -> Duration {
        self.shelf.started.elapsed()
    }

    pub(crate) fn statistics(&self) -> Result<Statistics> {
        Ok(self.reader()?.statistics())
    }

    pub(crate) fn sync_status(&self) -> Result<SyncStatus> {
        Ok(self.with_hints(self.reader()?.sync_status()?))
    }

    pub(crate) fn sync(&self) -> Result<SyncReport> {
        Ok(self.book(Scope::Write, IfMissing::StandIn)?.sync(&*self.progress)?)
    }

    pub(crate) fn invite(&self) -> Result<Invite> {
        Ok(self.whole_book()?.invite()?)
    }

    fn with_hints(&self, mut status: SyncStatus) -> SyncStatus {
        if let Some(failure) = &mut status.last_error {
            failure.remedy = self.hints().with_step(&failure.remedy, failure.next_step);
        }
        status
    }
}
