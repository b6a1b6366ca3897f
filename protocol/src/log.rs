use std::time::Duration;

use crate::{Appended, Known, LogError, MAX_PAGE_BYTES, Mark, NewEntry, Page};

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
    /// entries of these records and of [`KEY_CHECK`](crate::RecordId::KEY_CHECK) are known.
    ///
    /// A log that cannot tell takes them only if all of its entries are known.
    fn append_if_known(&self, known: &Known, entries: &[NewEntry]) -> Result<Appended, LogError> {
        if known.is_whole() { self.append(known.head, entries) } else { Ok(Appended::Behind) }
    }

    /// Whether the token may read, but not append. A log that cannot tell says no.
    fn is_read_only(&self) -> Result<bool, LogError> {
        Ok(false)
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
