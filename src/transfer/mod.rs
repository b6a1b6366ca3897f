//! Moves memories in and out, as a stream of items.

mod export;
mod fields;
mod json;
mod memory_service;
mod merge;
#[cfg(test)]
mod tests;
mod waybook;

use std::path::Path;

pub(crate) use export::export;
use merge::Merger;
pub use merge::{ImportReport, Rejection};

use crate::model::{Link, Memory};
use crate::store::Store;
use crate::{Progress, Result};

enum Item {
    Memory(Memory),
    Link(Link),
}

/// One row of a source, as an item or as the reason why it is none.
struct Row {
    /// Where in the source it is, such as "line 7".
    place: String,
    item: Result<Item, String>,
    /// Whether something odd about it was put right.
    is_repaired: bool,
}

pub(crate) fn import(store: &Store, path: &Path, progress: &dyn Progress) -> Result<ImportReport> {
    let mut merger = Merger::new(store, progress);
    let outcome = json::read(path, store.ambient().now(), &mut |row| merger.take(row));
    // What came before a fault in the file is kept, and importing the mended file adds the rest.
    let report = merger.finish()?;
    outcome.map(|format| ImportReport { format, ..report })
}
