mod advice;

use std::io;
use std::path::{Path, PathBuf};

pub use advice::{ErrorKind, NextStep};
use waybook_protocol::LogError;

use crate::model::Key;

/// The result of a library call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. No variant holds a token or a key.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An argument cannot be used.
    #[error("{argument}: {problem}")]
    Invalid {
        /// The argument's name.
        argument: &'static str,
        /// What is wrong with it.
        problem: String,
    },
    /// Something is past one of the [`limits`](crate::limits).
    #[error("{what} is too large: the limit is {limit}")]
    TooLarge {
        /// What is too large.
        what: &'static str,
        /// The limit, with its unit.
        limit: String,
    },
    /// No memory has this key, or a key that starts with it.
    #[error("memory not found: {0}")]
    NotFound(String),
    /// The key is that of an exchange, and the call is for memories.
    #[error("{0} is an exchange of a chat, not a memory")]
    Exchange(Key),
    /// No chat has this id, or an id that starts with it.
    #[error("chat not found: {0}")]
    ChatNotFound(String),
    /// Several keys start with this text.
    #[error("several memories have a key that starts with {0}")]
    Ambiguous(String),
    /// The text is already stored.
    #[error("Duplicate content detected (exact match): it is stored as {0}")]
    Duplicate(Key),
    /// The memory is in the trash.
    #[error("memory {0} is already deleted")]
    Trashed(Key),
    /// A call was meant for something as it was shown, and that is no longer so.
    #[error("{0} has changed meanwhile, so nothing was done")]
    Changed(&'static str),
    /// A later release wrote this, so it was left untouched.
    #[error("{what} has format {found}, which is newer than this release")]
    NewerFormat {
        /// What was being read.
        what: &'static str,
        /// Its format version.
        found: u64,
    },
    /// Stored data cannot be understood.
    #[error("{0}")]
    Damaged(String),
    /// A file is not what it was taken for.
    #[error("{}: {problem}", path.display())]
    Unreadable {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        problem: String,
    },
    /// A file or folder cannot be read or written.
    #[error("{}: {reason}", path.display())]
    Io {
        /// The file or folder.
        path: PathBuf,
        /// What the system said.
        reason: io::Error,
    },
    /// The replica's file is no longer where it was opened.
    #[error("{} was moved, deleted or replaced while it was open", .0.display())]
    Moved(PathBuf),
    /// Another process has been in the way for too long.
    #[error("{what} is held by {}", process.map_or("another process".into(), |id| format!("process {id}")))]
    Busy {
        /// What it holds.
        what: &'static str,
        /// Its id, where the system tells.
        process: Option<u32>,
    },
    /// The disk is full. The write was rolled back.
    #[error("the disk is full")]
    DiskFull,
    /// The system refused a write to a database. The write was rolled back.
    #[error("{0}")]
    Unwritable(String),
    /// A database failed.
    #[error("{0}")]
    Database(String),
    /// The model or its runtime cannot be had, loaded or run.
    #[error("{0}")]
    Model(String),
    /// The remote log failed.
    #[error(transparent)]
    Remote(#[from] LogError),
    /// Sync has not been set up.
    #[error("sync is not set up")]
    NoRemote,
    /// The log is sealed with a key that this device lacks.
    #[error(
        "the log is sealed with another key: it was rekeyed, or another device set it up. \
         Nothing was uploaded"
    )]
    WrongKey,
    /// An invite is to another log than the one that this replica has synced with.
    #[error(
        "the invite is to another log than the one that this book has synced with. Joining would \
         give all of its memories to whoever shares that log, so nothing was changed"
    )]
    OtherLog,
    /// An invite has a key that a rekey has replaced.
    #[error(
        "the invite has a key that a rekey has replaced, and the log may have been restored from \
         before that. Joining would let the device that was shut out back in, so nothing was changed"
    )]
    OutdatedKey,
    /// The token of this shared book may not write.
    #[error("this book is read-only for you, since its token may not write. Nothing was changed")]
    ReadOnly,
    /// These are kept in private books alone.
    #[error("{0} are never written to a shared book")]
    NotForSharing(&'static str),
    /// A round of sync ended with work left.
    #[error("sync did not finish: {0}")]
    Unfinished(String),
    /// One end of a migration failed.
    #[error("{name}: {problem}")]
    Backend {
        /// Its address.
        name: String,
        /// What went wrong.
        problem: String,
    },
    /// The caller stopped the job. What it had finished is kept.
    #[error("cancelled")]
    Cancelled,
}

impl Error {
    pub(crate) fn invalid(argument: &'static str, problem: impl Into<String>) -> Self {
        Self::Invalid { argument, problem: problem.into() }
    }

    pub(crate) fn unreadable(path: &Path, problem: impl ToString) -> Self {
        Self::Unreadable { path: path.into(), problem: problem.to_string() }
    }

    pub(crate) fn backend(name: impl ToString, problem: impl ToString) -> Self {
        Self::Backend { name: name.to_string(), problem: problem.to_string() }
    }

    pub(crate) fn damaged(what: &str, reason: impl std::fmt::Display) -> Self {
        Self::Damaged(format!("{what} is damaged: {reason}"))
    }
}

impl From<waybook_sql::Error> for Error {
    fn from(error: waybook_sql::Error) -> Self {
        match error {
            waybook_sql::Error::Busy { process } => Self::Busy { what: "the replica", process },
            waybook_sql::Error::DiskFull => Self::DiskFull,
            waybook_sql::Error::Unwritable(message) => Self::Unwritable(message),
            waybook_sql::Error::Damaged(_) => Self::Damaged(error.to_string()),
            _ => Self::Database(error.to_string()),
        }
    }
}

/// Names the file in an I/O error.
pub(crate) trait AtPath<T> {
    fn at(self, path: &Path) -> Result<T>;
}

impl<T> AtPath<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|reason| match reason.kind() {
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => Error::DiskFull,
            _ => Error::Io { path: path.into(), reason },
        })
    }
}
