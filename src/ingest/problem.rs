use serde::{Deserialize, Serialize};

use crate::limits;
use crate::text::NotText;

/// Why one file cannot be ingested. It never stops the others.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
pub(super) enum Problem {
    #[error("it is too large: the limit is {} MiB, also once unpacked", limits::INGEST_BYTES >> 20)]
    TooLarge,
    #[error("it is encrypted; save a copy without a password")]
    Encrypted,
    #[error("no text was found in it; if it is a scan, run it through OCR first")]
    NoText,
    #[error("it is not a regular file")]
    NotRegular,
    #[error("it holds keys or credentials")]
    Key,
    #[error("it is not valid {format}: {reason}")]
    Malformed { format: String, reason: String },
    #[error("{0}")]
    Unreadable(String),
    #[error("cancelled")]
    Cancelled,
}

impl Problem {
    pub(super) fn malformed(format: &str, reason: impl ToString) -> Self {
        Self::Malformed { format: format.into(), reason: reason.to_string() }
    }

    pub(super) fn check_size(bytes: usize) -> Result<(), Self> {
        if bytes > limits::INGEST_BYTES { Err(Self::TooLarge) } else { Ok(()) }
    }
}

impl From<std::io::Error> for Problem {
    fn from(error: std::io::Error) -> Self {
        Self::Unreadable(error.to_string())
    }
}

impl From<NotText> for Problem {
    fn from(error: NotText) -> Self {
        Self::Unreadable(error.to_string())
    }
}
