//! Substring search, in any case.

use std::collections::HashSet;
use std::ops::Range;

use crate::Result;
use crate::store::{MemoryId, Snapshot};

/// The memories that hold `query`, trashed ones too.
pub(crate) fn holders_of(db: &Snapshot<'_>, query: &str) -> Result<HashSet<MemoryId>> {
    let (wanted, mut holders) = (lowercase(query), HashSet::new());
    db.for_each_content(|id, text| {
        holders.extend(lowercase(text).contains(&wanted).then_some(id))
    })?;
    Ok(holders)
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
