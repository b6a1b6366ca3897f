//! What this device knows of the log. It commits with what it describes.

use serde::{Deserialize, Serialize};
use waybook_protocol::{Known, Mark};

use super::Keyring;
use crate::store::{Setting, Snapshot, Store, Transaction};
use crate::{Error, Result};

const CURSOR: Setting<Cursor> = Setting::named("sync cursor");
/// The first and the last head of each earlier cursor, and the first of this one.
const LANDMARKS: Setting<Vec<Mark>> = Setting::named("sync landmarks");
const KEPT_LANDMARKS: usize = 16;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Cursor {
    /// The key under which all of this holds.
    key_id: [u8; 8],
    #[serde(flatten)]
    pub(super) known: Known,
    pub(super) is_key_checked: bool,
}

impl Cursor {
    pub(super) fn load(store: &Store, keys: &Keyring) -> Result<Self> {
        let key_id = keys.key.id();
        if let Some(cursor) = store.read(|db| db.setting(CURSOR))?.filter(|it| it.key_id == key_id)
        {
            return Ok(cursor);
        }
        store.write(|tx| {
            let is_rekeyed = |it: &Self| keys.retired_keys.iter().any(|key| key.id() == it.key_id);
            let known = match tx.setting(CURSOR)?.filter(is_rekeyed) {
                Some(before) => tx.retire_logged().map(|()| before.known)?,
                None => forget(tx).map(|()| Known::default())?,
            };
            let cursor = Self { key_id, known, is_key_checked: false };
            tx.set_setting(CURSOR, &cursor).map(|()| cursor)
        })
    }

    /// Fails if another process has moved it, as after this one was stopped for a while.
    pub(super) fn change(
        &mut self,
        tx: &Transaction<'_>,
        change: impl FnOnce(&mut Self),
    ) -> Result<()> {
        if tx.setting(CURSOR)?.as_ref() != Some(self) {
            return Err(Error::Unfinished("another process has taken over".into()));
        }
        let was_key_checked = self.is_key_checked;
        change(self);
        if !was_key_checked {
            self.leave_landmark(tx)?;
        }
        tx.set_setting(CURSOR, self)
    }

    pub(super) fn start_over(&mut self, tx: &Transaction<'_>) -> Result<()> {
        self.leave_landmark(tx)?;
        self.change(tx, |it| *it = Self { key_id: it.key_id, ..Self::default() })?;
        tx.forget_log()
    }

    /// The head, once the log has turned out to be ours.
    fn landmark(&self) -> Option<Mark> {
        self.known.head.filter(|_| self.is_key_checked)
    }

    fn leave_landmark(&self, tx: &Transaction<'_>) -> Result<()> {
        let Some(mark) = self.landmark() else { return Ok(()) };
        let mut marks = tx.setting(LANDMARKS)?.unwrap_or_default();
        marks.retain(|it| *it != mark);
        marks.insert(0, mark);
        marks.truncate(KEPT_LANDMARKS);
        tx.set_setting(LANDMARKS, &marks)
    }
}

pub(crate) fn known_of_log(db: &Snapshot<'_>) -> Result<Known> {
    Ok(db.setting(CURSOR)?.unwrap_or_default().known)
}

/// Entries by which to know a log that this replica has synced with, the latest first.
pub(super) fn landmarks(db: &Snapshot<'_>) -> Result<Vec<Mark>> {
    let head = db.setting(CURSOR)?.and_then(|cursor| cursor.landmark());
    Ok(head.into_iter().chain(db.setting(LANDMARKS)?.unwrap_or_default()).collect())
}

/// Has the next round read the whole log, and push whatever that lacks.
pub(crate) fn start_over(store: &Store) -> Result<()> {
    store.write(forget)
}

fn forget(tx: &Transaction<'_>) -> Result<()> {
    tx.setting(CURSOR)?.unwrap_or_default().leave_landmark(tx)?;
    tx.forget_log().and_then(|()| tx.clear_setting(CURSOR))
}
