//! Turns files into memories, and keeps those in step when the files change.
//!
//! `walk` finds the files that `guard` allows, `tree` and `recognise` name them, `read` makes
//! sections of each, `chunk` cuts those, and `reconcile` writes the difference between the chunks
//! and what the replica holds. `run` leads through these steps, and `refresh` repeats it for
//! what is `followed`.

mod chunk;
mod documents;
mod earlier;
mod followed;
mod format;
mod guard;
mod job;
mod name;
mod problem;
mod read;
mod recognise;
mod reconcile;
mod refresh;
mod report;
mod run;
mod spots;
#[cfg(test)]
mod tests;
mod tree;
mod walk;

pub(crate) use documents::{contents, set_contents};
pub(crate) use earlier::earlier_chunks;
pub use guard::Guard;
pub use job::Ingest;
pub use name::Repository;
pub use read::pdf::PdfWorker;
pub use report::{ChunkCounts, FileNote, IngestReport, Placed};
pub(crate) use run::{Context, Run};
