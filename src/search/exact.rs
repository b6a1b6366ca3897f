//! Substring search, in any case.

use std::ops::Range;

use super::index::Scope;
use crate::Result;
use crate::store::Snapshot;

/// Narrows `scope` to the memories that hold `query`.
pub(super) fn narrow(db: &Snapshot<'_>, scope: &mut Scope, query: &str) -> Result<()> {
    let wanted = lowercase(query);
    db.for_each_content(|id, content| {
        if let Some(allowed) = scope.allowed.get_mut(id) {
            *allowed = *allowed && lowercase(content).contains(&wanted);
        }
    })
}

/// Where `query` first is in `content`.
pub(super) fn locate(content: &str, query: &str) -> Option<Range<usize>> {
    let wanted = lowercase(query);
    let start = lowercase(content).find(&wanted)?;
    // Lowercasing changes some characters' lengths.
    let original = |offset: usize| {
        let mut passed = 0;
        let mut characters = content.char_indices();
        let found = characters.find(|(_, c)| {
            let is_there = passed >= offset;
            passed += c.to_lowercase().map(char::len_utf8).sum::<usize>();
            is_there
        });
        found.map_or(content.len(), |(at, _)| at)
    };
    Some(original(start)..original(start + wanted.len()))
}

/// The same in any context, unlike a word's last sigma.
fn lowercase(text: &str) -> String {
    text.to_lowercase().replace('ς', "σ")
}
