use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{Known, LogError};

/// The largest body of one entry.
pub const MAX_BODY_BYTES: usize = 3 << 20;
/// The most that the bodies of one page, or of one append, add up to.
pub const MAX_PAGE_BYTES: usize = 3 << 20;
/// The most entries in one page, or in one append.
pub const MAX_PAGE_ENTRIES: usize = 1000;

/// An append-only list of sealed records, which keeps the newest body of each.
///
/// Every call blocks, and gives up by itself after a while.
pub trait Log: Send + Sync {
    /// Returns, from one snapshot, the entries past `after` that still have a body.
    ///
    /// `witness` is the head that the caller saw last; see [`Page::agrees`].
    fn read(&self, after: u64, witness: Option<Mark>) -> Result<Page, LogError>;

    /// Appends all of `entries` or none, provided that `head` is still the last entry.
    ///
    /// The same transaction drops the bodies of those records' older entries, whose positions and
    /// ids stay. The entries are of different records, and within the limits of a page. An error
    /// does not mean that nothing was appended.
    fn append(&self, head: Option<Mark>, entries: &[NewEntry]) -> Result<Appended, LogError>;

    /// Returns true as soon as the last entry is not `head`, or false after about `patience`.
    fn wait(&self, head: Option<Mark>, patience: Duration) -> Result<bool, LogError>;

    /// Like [`Self::read`], but it may leave out what is `known`, and end the page at `max_bytes`.
    fn read_unknown(&self, known: &Known, _max_bytes: usize) -> Result<Page, LogError> {
        self.read(known.after, known.head)
    }

    /// Like [`Self::append`], provided that the log still has the `known` head, and that the newest
    /// entries of these records and of [`RecordId::KEY_CHECK`] are known.
    ///
    /// A log that cannot tell takes them only if all of its entries are known.
    fn append_if_known(&self, known: &Known, entries: &[NewEntry]) -> Result<Appended, LogError> {
        if known.is_whole() { self.append(known.head, entries) } else { Ok(Appended::Behind) }
    }

    /// What the way to this log carries in a few seconds, as far as that has been seen.
    fn portions(&self) -> Portions {
        Portions::LARGEST
    }
}

/// How many bytes of bodies to move at a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Portions {
    /// In a page.
    pub read: usize,
    /// In an append.
    pub append: usize,
}

impl Portions {
    pub(crate) const LARGEST: Self = Self { read: MAX_PAGE_BYTES, append: MAX_PAGE_BYTES };
}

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

/// The answer to [`Log::read`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Page {
    /// Entries by position. There is at least one if any is left to read, and the log agrees.
    pub entries: Vec<Entry>,
    /// The log's last entry, unless it is empty.
    pub head: Option<Mark>,
    /// False if the witness is no longer in the log, which was then restored, emptied or replaced.
    pub agrees: bool,
}

/// The answer to [`Log::append`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Appended {
    /// The entries are on disk, and this is the last of them.
    Accepted(Mark),
    /// The log has entries that must be read first. Read, merge and try again.
    Behind,
}
