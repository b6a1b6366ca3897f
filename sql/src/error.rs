use std::path::PathBuf;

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
    /// There is no room for the write, which was rolled back.
    #[error("the disk is full")]
    DiskFull,
    /// The file is damaged, or is no database.
    #[error("the database is damaged: {0}")]
    Damaged(String),
    /// Any other failure.
    #[error("database error: {0}")]
    Other(String),
}

impl Error {
    pub(crate) fn from_libsql(error: libsql::Error) -> Self {
        const CORRUPT: i32 = 11;
        const FULL: i32 = 13;
        const NOT_A_DATABASE: i32 = 26;
        match error {
            // The low byte of an extended code is the primary code.
            libsql::Error::SqliteFailure(code, message) => match code & 0xff {
                FULL => Self::DiskFull,
                CORRUPT | NOT_A_DATABASE => Self::Damaged(message),
                _ => Self::Other(message),
            },
            other => Self::Other(other.to_string()),
        }
    }
}
