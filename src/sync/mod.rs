//! Exchanges whole records, sealed, through a log.
//!
//! A device reads the log to its end, merges, and appends what the log lacks. The append is refused
//! if the log has moved on, so every entry holds all that its record's older entries held.

mod credentials;
mod engine;
pub(crate) mod entry;
#[cfg(test)]
mod faults;
mod invite;
mod seal;
#[cfg(test)]
mod simulation;
mod status;
#[cfg(test)]
pub(crate) mod test_log;
mod verify;

pub(crate) use credentials::{Credentials, Remote};
pub use engine::SyncReport;
pub(crate) use engine::{Engine, head_seen};
pub use invite::Invite;
pub(crate) use seal::{Keyring, SealingKey};
pub use status::{SyncFailure, SyncStatus};
pub(crate) use status::{forget_outcomes, note_outcome, status};
pub use verify::Verification;
