//! What kind a failure is of, and what to do about it, in no front end's terms.

use std::io;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use waybook_protocol::LogError;

use super::Error;

/// The kinds of [`Error`] that a caller treats differently.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// An argument, or a file that one names, cannot be used.
    Invalid,
    /// Something is past a limit.
    TooLarge,
    /// The memory is not there, or is in the trash.
    NotFound,
    /// The call does not fit the state of the replica or of its sync.
    Conflict,
    /// The log failed.
    Remote,
    /// The model or another process is not ready. It may work later.
    Unavailable,
    /// The disk is full.
    NoRoom,
    /// A file or a database failed.
    Storage,
    /// The book may not be changed, or not in this way.
    Forbidden,
}

/// A remedy that a front end may have a command or a button for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum NextStep {
    /// Check the replica, and rebuild or restore it.
    Repair,
    /// Name another folder for the replica.
    ChooseFolder,
    /// Fetch the model.
    FetchModel,
    /// Set up sync, or join other devices.
    SetUpSync,
    /// Give the log's address and token anew.
    SetRemote,
    /// Allow plain HTTP.
    AllowHttp,
    /// Get an invite from a device that syncs, and join with it.
    Join,
    /// Join with another replica, or agree to merge this one.
    ChooseBook,
    /// Join again, and agree to merge.
    Merge,
    /// Erase what is in the trash.
    FreeRoom,
    /// Look at the status of sync.
    SeeSyncStatus,
    /// Compare a replica with the log, and sync.
    Verify,
}

impl Error {
    /// Its kind.
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::Invalid { .. } | Self::Ambiguous(_) | Self::Unreadable { .. } => {
                ErrorKind::Invalid
            }
            Self::TooLarge { .. } => ErrorKind::TooLarge,
            Self::NotFound(_) | Self::Exchange(_) | Self::ChatNotFound(_) | Self::Trashed(_) => {
                ErrorKind::NotFound
            }
            Self::Duplicate(_)
            | Self::Changed(_)
            | Self::NoRemote
            | Self::WrongKey
            | Self::OtherLog
            | Self::OutdatedKey
            | Self::Unfinished(_)
            | Self::Cancelled => ErrorKind::Conflict,
            Self::ReadOnly | Self::NotForSharing(_) => ErrorKind::Forbidden,
            Self::Remote(_) => ErrorKind::Remote,
            Self::Model(_) | Self::Busy { .. } => ErrorKind::Unavailable,
            Self::DiskFull => ErrorKind::NoRoom,
            _ => ErrorKind::Storage,
        }
    }

    /// What the user can do, where the message does not already imply it.
    pub fn remedy(&self) -> Option<&'static str> {
        Some(match self {
            Self::Invalid { argument: "invite", .. } => {
                "get a whole invite from a device that syncs"
            }
            Self::Exchange(_) => "it can be read or erased; to correct it, store a memory",
            Self::ChatNotFound(_) => "search or list the chats to find its id",
            Self::NotFound(_) => "search or list to find its key",
            Self::Ambiguous(_) => "give more of the key",
            Self::Duplicate(_) => "update that memory to change its tags or metadata",
            Self::Changed(_) => "look at it again",
            Self::Trashed(_) => "restore it to use it again",
            Self::NewerFormat { .. } => "upgrade Waybook on this device",
            Self::Damaged(_) => "find out what can be rebuilt or restored",
            Self::Unwritable(_) => {
                "no write is left half done; check that the disk has room and that you may write \
                 there, or choose another folder"
            }
            Self::Io { reason, .. } => match reason.kind() {
                io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem => {
                    "check its permissions, and that its disk is not read-only"
                }
                io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => "check the path",
                _ => return None,
            },
            Self::Moved(_) => {
                "start Waybook again and repeat the call, with the folder where it is now"
            }
            Self::Busy { .. } => {
                "if that process was stopped, as by Ctrl-Z, resume or end it; then try again"
            }
            Self::DiskFull => "free some space and try again; what was stored before is safe",
            Self::Model(_) => "fetch the model",
            Self::Remote(error) => error.remedy(),
            Self::NoRemote => "set it up, or join your other devices",
            Self::WrongKey => {
                "if the log was restored from before a rekey, sync the device that rekeyed; or else \
                 join again, with an invite from a device that syncs"
            }
            Self::OtherLog => {
                "keep the two apart in another book, or agree to share this one, as you must if \
                 your own log was emptied"
            }
            Self::OutdatedKey => {
                "sync the device that rekeyed; if that is gone, agree to merge, and rekey again"
            }
            Self::ReadOnly => "ask for an invite that may write, or keep to your own book",
            Self::Unfinished(_) => "see what waits, and why",
            _ => return None,
        })
    }

    /// The part of its [remedy](Self::remedy) that a front end can offer to do.
    pub fn next_step(&self) -> Option<NextStep> {
        Some(match self {
            Self::Damaged(_) => NextStep::Repair,
            Self::Unwritable(_) | Self::Moved(_) => NextStep::ChooseFolder,
            Self::Model(_) => NextStep::FetchModel,
            Self::NoRemote => NextStep::SetUpSync,
            // Only Turso's own commands can unblock or unarchive its database.
            Self::Remote(error) if error.remedy().contains("`turso ") => return None,
            Self::Remote(LogError::Address(reason)) if reason.contains("unencrypted") => {
                NextStep::AllowHttp
            }
            Self::Remote(
                LogError::Address(_) | LogError::NotFound(_) | LogError::Unauthorized(_),
            ) => NextStep::SetRemote,
            Self::Remote(LogError::QuotaExceeded(_)) => NextStep::FreeRoom,
            Self::WrongKey | Self::Invalid { argument: "invite", .. } => NextStep::Join,
            Self::OtherLog => NextStep::ChooseBook,
            Self::OutdatedKey => NextStep::Merge,
            Self::Unfinished(_) => NextStep::SeeSyncStatus,
            _ => return None,
        })
    }
}
