//! Moves memories in and out.
//!
//! Every source is a stream of [`Row`]s, and [`merge::merge`] is the one sink: it puts them into a
//! store. An import merges a file into the replica. A migration fetches both of its ends as
//! stores, merges one into the other, and publishes the outcome.

mod export;
mod formats;
mod markdown;
mod merge;
mod migrate;
mod reconcile;
mod scratch;
#[cfg(test)]
mod tests;

use std::path::Path;

pub use export::ExportFormat;
pub(crate) use export::export;
use formats::SourceFile;
pub use merge::{ImportOptions, ImportReport, Rejection};
pub use migrate::{
    Backend, BoltLogin, MigrationOptions, MigrationReport, Validation, ValidationDetails,
};
pub(crate) use migrate::{Home, migrate, validate};
use scratch::Draft;
pub(crate) use scratch::remove_abandoned_copies;

use crate::model::{BY_FOLDER, Exchange, Key, Link, Memory, Notes};
use crate::store::Store;
use crate::{Progress, Result};

/// What a transfer works with.
#[derive(Clone, Copy)]
pub(crate) struct Job<'a> {
    /// This replica.
    pub(crate) store: &'a Store,
    /// Its folder, which also takes the working copies.
    pub(crate) folder: &'a Path,
    pub(crate) progress: &'a dyn Progress,
}

#[derive(Clone, Debug, PartialEq)]
enum Item {
    Memory(Memory),
    Link(Link),
    Exchange(Exchange),
    /// The keys of exchanges and chats that must not be kept.
    Forgotten(Vec<Key>),
}

/// One row of a source, as an item or as the reason why it is none.
struct Row {
    /// Where in the source it is, such as "line 7".
    place: String,
    item: Result<Item, String>,
    /// What a Waybook source says of a memory beside that.
    notes: Notes,
    /// Whether something odd about it was put right.
    is_repaired: bool,
    /// Whether its times are stand-ins, since the source has none.
    is_undated: bool,
}

impl Row {
    fn new(place: String, item: Result<Item, String>) -> Self {
        Self { place, item, notes: Notes::default(), is_repaired: false, is_undated: false }
    }
}

type Sink<'a> = &'a mut dyn FnMut(Row) -> Result<()>;

pub(crate) fn import(job: Job<'_>, path: &Path, options: &ImportOptions) -> Result<ImportReport> {
    let file = SourceFile::open(job, path)?;
    let rehearsal = options.dry_run.then(|| Draft::copy_of(job, job.store)).transpose()?;
    let store = rehearsal.as_ref().map_or(job.store, |draft| &draft.store);
    let report = merge::merge(job, store, options, |sink| {
        file.read(options.project_of.unwrap_or(BY_FOLDER), sink)
    });
    // The file may name chats as forgotten that were here.
    job.store.scrub().and(report)
}

/// Streams all that a store holds, from one snapshot.
fn read_store(store: &Store, sink: Sink<'_>) -> Result<&'static str> {
    store.read(|db| {
        db.for_each_stored(|it, notes| {
            sink(Row { notes, ..Row::new(format!("memory {}", it.key), Ok(Item::Memory(it))) })
        })?;
        db.for_each_link(|it| sink(Row::new(format!("link {}", it.id), Ok(Item::Link(it)))))?;
        for keys in db.forgotten()? {
            sink(Row::new("what was forgotten".into(), Ok(Item::Forgotten(keys))))?;
        }
        db.for_each_exchange(|it| {
            sink(Row::new(format!("exchange {}", it.key), Ok(Item::Exchange(it))))
        })
    })?;
    Ok(formats::waybook::FORMAT_NAME)
}
