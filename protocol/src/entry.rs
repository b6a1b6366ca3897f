//! What a log holds, and what it answers.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The largest body of one entry.
pub const MAX_BODY_BYTES: usize = 3 << 20;
/// The most that the bodies of one page, or of one append, add up to.
pub const MAX_PAGE_BYTES: usize = 3 << 20;
/// The most entries in one page, or in one append.
pub const MAX_PAGE_ENTRIES: usize = 1000;

/// The random id of a record, the same in all of its entries.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct RecordId(pub [u8; 16]);

/// The random id of one entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct EntryId(pub [u8; 16]);

impl RecordId {
    /// The record whose entry shows which key seals the log.
    pub const KEY_CHECK: Self = Self([0; 16]);
}

impl fmt::Display for RecordId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&hex::encode(self.0))
    }
}

impl fmt::Debug for RecordId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

/// Names one entry. A restored log reuses positions, but never ids.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mark {
    /// The entry's place, counting from 1 without gaps.
    pub position: u64,
    /// The entry's id.
    pub id: EntryId,
}

/// An entry to append.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct NewEntry {
    /// Chosen by the device.
    pub id: EntryId,
    /// The record that the body holds.
    pub record: RecordId,
    /// The sealed record.
    #[serde(with = "serde_bytes")]
    pub body: Vec<u8>,
}

/// An entry as it is read.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    /// The entry's place in the log.
    pub position: u64,
    /// The record that the body holds.
    pub record: RecordId,
    /// The sealed record.
    #[serde(with = "serde_bytes")]
    pub body: Vec<u8>,
}

/// The answer to a read.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Page {
    /// Entries by position. There is at least one if any is left to read, and the log agrees.
    pub entries: Vec<Entry>,
    /// The log's last entry, unless it is empty.
    pub head: Option<Mark>,
    /// False if the witness is no longer in the log, which was then restored, emptied or replaced.
    pub agrees: bool,
}

/// The answer to an append.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Appended {
    /// The entries are on disk, and this is the last of them.
    Accepted(Mark),
    /// The log has entries that must be read first. Read, merge and try again.
    Behind,
}
