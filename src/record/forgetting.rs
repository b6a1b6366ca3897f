//! The mark that a forgotten chat leaves.
//!
//! It has the form of a link that was never made. The first release carries such a record along and
//! shows nothing of it, whereas one of a new format would keep it from a rekey.

use super::memory::LIVE;
use super::{Body, Contents, Document, Record, RecordId, RecordState};
use crate::model::Key;

/// The key of every mark starts so.
pub(crate) const MARK_PREFIX: &str = "forgotten:";

impl Record {
    /// Names exchanges and chats that must not be kept. It never changes.
    pub(crate) fn mark(id: RecordId, forgotten: &[Key]) -> Self {
        let from = Key::new(Vec::from_iter(forgotten.iter().map(Key::as_str)).join("\n"));
        let body = Body::Link { from, to: Key::new(""), link_type: String::new() };
        let key = Key::new(format!("{MARK_PREFIX}{id}"));
        let contents = Contents { key, body, document: Document::default() };
        Self { id, state: RecordState::Present(contents.into()) }
    }
}

/// What a link's record names, if it is a mark.
pub(super) fn read(key: &Key, from: &Key, document: &Document) -> Option<Vec<Key>> {
    let is_mark = key.as_str().starts_with(MARK_PREFIX) && !document.has(LIVE);
    is_mark.then(|| from.as_str().lines().map(Key::new).collect())
}
