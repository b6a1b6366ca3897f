use std::io::ErrorKind;
use std::path::{Path, PathBuf};

/// The result of a database call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a database call failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The database, or the lock file beside it, cannot be used.
    #[error("cannot open {}: {reason}", path.display())]
    Open {
        /// The file.
        path: PathBuf,
        /// What the system said.
        reason: String,
    },
    /// Another writer has held the database for too long.
    #[error("the database is locked by {}", process.map_or("another process".into(), |id| format!("process {id}")))]
    Busy {
        /// That writer's process, where the system tells.
        process: Option<u32>,
    },
    /// There is no room for the write, which was rolled back.
    #[error("the disk is full")]
    DiskFull,
    /// The system refused a write, which was rolled back.
    #[error("{0}")]
    Unwritable(String),
    /// The file is damaged, or is no database.
    #[error("the database is damaged: {0}")]
    Damaged(String),
    /// Any other failure.
    #[error("database error: {0}")]
    Other(String),
}

impl Error {
    pub(crate) fn from_io(path: &Path, error: std::io::Error) -> Self {
        match error.kind() {
            ErrorKind::StorageFull | ErrorKind::QuotaExceeded => Self::DiskFull,
            ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem => {
                Self::Unwritable(format!("cannot write {}: {error}", path.display()))
            }
            _ => Self::Open { path: path.into(), reason: error.to_string() },
        }
    }

    pub(crate) fn from_libsql(error: libsql::Error) -> Self {
        const READ_ONLY: i32 = 8;
        const IO: i32 = 10;
        const CORRUPT: i32 = 11;
        const FULL: i32 = 13;
        const NOT_A_DATABASE: i32 = 26;
        match error {
            // The low byte of an extended code is the primary code.
            libsql::Error::SqliteFailure(code, message) => match code & 0xff {
                FULL => Self::DiskFull,
                READ_ONLY => Self::Unwritable(format!("cannot write the database: {message}")),
                // Mostly a quota, or no room for shared memory. libsql does not tell which.
                IO => Self::Unwritable("the disk refused to write or read the database".into()),
                CORRUPT | NOT_A_DATABASE => Self::Damaged(message),
                _ => Self::Other(message),
            },
            other => Self::Other(other.to_string()),
        }
    }
}
