//! The log through which Waybook replicas sync. It sees only sealed bytes.

mod error;
mod log;

pub use error::LogError;
pub use log::{
    Appended, Entry, EntryId, Log, MAX_BODY_BYTES, MAX_PAGE_BYTES, MAX_PAGE_ENTRIES, Mark, NewEntry,
    Page, RecordId,
};
