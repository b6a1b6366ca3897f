//! Exchanges whole records, sealed, through a log.
//!
//! A device reads the log, merges, and appends what the log lacks. The append is refused if one of
//! its records has an entry that the device has not read, so every entry holds all that its
//! record's older entries held.

mod credentials;
mod cursor;
mod engine;
pub(crate) mod entry;
mod invite;
pub(crate) mod outdated;
mod pull;
mod push;
pub(crate) mod rights;
mod round;
mod seal;
#[cfg(test)]
mod simulation;
mod status;
#[cfg(test)]
pub(crate) mod test_log;
#[cfg(test)]
mod tests;
mod verify;

pub(crate) use credentials::{Credentials, Remote};
pub(crate) use cursor::{known_of_log, start_over};
pub(crate) use engine::Engine;
pub use invite::Invite;
pub use round::SyncReport;
pub(crate) use seal::{Keyring, SealingKey};
pub use status::{SyncFailure, SyncStatus};
pub(crate) use status::{forget_outcomes, note_outcome, status};
pub use verify::Verification;
