//! Keeps an index in memory, and up with the replica.

use parking_lot::{Mutex, RwLock, RwLockReadGuard, RwLockWriteGuard};

use crate::Result;
use crate::idle::LastUse;
use crate::model::Space;
use crate::store::{Snapshot, Store};

/// Without a space, whatever vectors it has will do.
pub(super) trait Follower: Default {
    fn is_current(&self, db: &Snapshot<'_>, space: Option<Space>) -> Result<bool>;

    /// Catches up with the replica.
    fn refresh(&mut self, store: &Store, db: &Snapshot<'_>, space: Option<Space>) -> Result<()>;
}

#[derive(Clone, Copy, Default)]
pub(crate) struct CacheCounts {
    pub(crate) hits: u64,
    pub(crate) misses: u64,
}

impl CacheCounts {
    pub(super) fn count(&mut self, is_hit: bool) {
        *(if is_hit { &mut self.hits } else { &mut self.misses }) += 1;
    }
}

#[derive(Default)]
pub(super) struct Cached<I> {
    index: RwLock<I>,
    last_use: LastUse,
    pub(super) counts: Mutex<CacheCounts>,
}

impl<I: Follower> Cached<I> {
    /// It may be behind the replica.
    pub(super) fn as_it_is(&self) -> RwLockReadGuard<'_, I> {
        self.index.read()
    }

    /// Lets go of it if it has not been used for a while, and returns whether that is so.
    pub(super) fn rest(&self) -> bool {
        let idle = self.last_use.is_long_ago().then(|| self.index.try_write()).flatten();
        idle.map(|mut index| *index = I::default()).is_some()
    }

    pub(super) fn with<T>(
        &self,
        store: &Store,
        space: Option<Space>,
        mut work: impl FnMut(&Snapshot<'_>, &I) -> Result<T>,
    ) -> Result<T> {
        self.last_use.note();
        // Locked before a snapshot begins, so that the index is never ahead of it.
        let index = self.index.read();
        let attempt =
            store.read(|db| index.is_current(db, space)?.then(|| work(db, &index)).transpose());
        drop(index);
        self.counts.lock().count(!matches!(attempt, Ok(None)));
        if let Some(outcome) = attempt? {
            return Ok(outcome);
        }
        let mut index = self.index.write();
        store.read(|db| {
            // Taken out, so that a failure halfway leaves an empty index rather than a wrong one.
            let mut fresh = std::mem::take(&mut *index);
            fresh.refresh(store, db, space)?;
            *index = fresh;
            work(db, &RwLockWriteGuard::downgrade(index))
        })
    }
}
