//! What waits, and how the last attempt went. It is kept in the replica, so every process knows.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};

use super::Remote;
use crate::lease::Holder;
use crate::model::Time;
use crate::store::{Obstacle, Setting, Snapshot, Store};
use crate::{Error, NextStep, Result};

const LAST_SUCCESS: Setting<Time> = Setting::named("sync last success");
const LAST_FAILURE: Setting<SyncFailure> = Setting::named("sync last failure");

/// A device with nothing to do notes that all is well only this often, to spare its disk.
const QUIET_NOTE_EVERY: Duration = Duration::from_secs(300);

/// The state of sync, as far as it is known without asking the network.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct SyncStatus {
    /// `off`, `synced`, `waiting` or `failing`.
    pub state: &'static str,
    /// The remote's address, if sync is set up.
    pub remote: Option<String>,
    /// Whether this is a shared book whose token may not write.
    pub is_read_only: bool,
    /// Records with changes that the log does not have yet.
    pub waiting: usize,
    /// Entries in the log that could not be read.
    pub set_aside: usize,
    /// What to do about those entries.
    pub set_aside_remedy: Option<&'static str>,
    /// The part of that which a front end can offer to do.
    #[serde(skip)]
    pub set_aside_step: Option<NextStep>,
    /// When the replica last agreed with the log.
    pub last_success: Option<Time>,
    /// Why the last attempt failed, if it did.
    pub last_error: Option<SyncFailure>,
    /// The id of the process that syncs, if one does.
    pub process: Option<u32>,
    /// Whether that process has been stopped. The next one that wants to sync takes over.
    pub is_process_stopped: bool,
}

/// A failed attempt to sync.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct SyncFailure {
    /// When it failed.
    pub at: Time,
    /// What went wrong.
    pub message: String,
    /// What to do about it.
    pub remedy: String,
    /// The part of that which a front end can offer to do.
    #[serde(default, deserialize_with = "step_if_known")]
    pub next_step: Option<NextStep>,
}

/// A later release may have noted a step of its own.
fn step_if_known<'de, D: Deserializer<'de>>(step: D) -> Result<Option<NextStep>, D::Error> {
    Ok(serde_json::from_value(Deserialize::deserialize(step)?).ok())
}

pub(crate) fn status(
    db: &Snapshot<'_>,
    remote: Option<&Remote>,
    holder: Option<Holder>,
) -> Result<SyncStatus> {
    let Holder { process, is_stopped: is_process_stopped } = holder.unwrap_or_default();
    let waiting = if remote.is_some() { db.unpushed_count()? } else { 0 };
    let set_aside = db.entries_set_aside()?;
    let (last_success, last_error) = (db.setting(LAST_SUCCESS)?, db.setting(LAST_FAILURE)?);
    let is_read_only = db.is_read_only()?;
    let state = match () {
        () if remote.is_none() => "off",
        () if last_error.is_some() => "failing",
        () if is_process_stopped => "waiting",
        () if waiting > 0 && !is_read_only => "waiting",
        () if !set_aside.is_empty() || last_success.is_none() => "waiting",
        () => "synced",
    };
    let worst = set_aside.iter().map(|entry| entry.obstacle).max_by_key(|&it| it as u8);
    let set_aside_remedy = worst.map(|obstacle| match obstacle {
        Obstacle::NewerFormat => "a newer release wrote them; upgrade Waybook on this device",
        Obstacle::OtherKey => {
            "they have another key; sync the device that rekeyed, and have the others \
             join again. What is left then is a shut-out device's, and is never read"
        }
        Obstacle::Damaged => "they are damaged; verify and sync a device that has them",
    });
    let set_aside_step = (worst == Some(Obstacle::Damaged)).then_some(NextStep::Verify);
    let (remote, set_aside) = (remote.map(|remote| remote.url.clone()), set_aside.len());
    Ok(SyncStatus {
        state,
        remote,
        is_read_only,
        waiting,
        set_aside,
        set_aside_remedy,
        set_aside_step,
        last_success,
        last_error,
        process,
        is_process_stopped,
    })
}

/// Notes how an attempt went. `is_quiet` says that it only confirmed that there is no news.
pub(crate) fn note_outcome(store: &Store, failure: Option<&Error>, is_quiet: bool) -> Result<()> {
    let is_recent = |db: &Snapshot<'_>| {
        let covers_now =
            |at: Time| (at..at.plus(QUIET_NOTE_EVERY)).contains(&store.ambient().now());
        Ok(db.setting(LAST_FAILURE)?.is_none() && db.setting(LAST_SUCCESS)?.is_some_and(covers_now))
    };
    match failure {
        // Noting that it cannot write would be as long a wait again.
        Some(Error::Cancelled | Error::Busy { .. }) => Ok(()),
        Some(error) => store.write(|tx| {
            let remedy = error.remedy().unwrap_or("try again; changes are kept until then").into();
            let failure = SyncFailure {
                at: tx.now(),
                message: error.to_string(),
                remedy,
                next_step: error.next_step(),
            };
            tx.set_setting(LAST_FAILURE, &failure)
        }),
        None if is_quiet && store.read(is_recent)? => Ok(()),
        None => store.write(|tx| {
            tx.clear_setting(LAST_FAILURE)?;
            tx.set_setting(LAST_SUCCESS, &tx.now())
        }),
    }
}

pub(crate) fn forget_outcomes(store: &Store) -> Result<()> {
    store.write(|tx| tx.clear_setting(LAST_FAILURE).and_then(|()| tx.clear_setting(LAST_SUCCESS)))
}
