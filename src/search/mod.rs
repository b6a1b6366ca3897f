//! Finds memories by meaning, by keywords, or by both. Filters apply before any cut.

mod best;
mod context;
mod exact;
mod hits;
mod index;
mod keywords;
mod neighbours;
mod query;
mod ranking;
mod scan;
mod searcher;
mod signals;
mod similar;
mod sketch;
#[cfg(test)]
mod tests;
mod vectors;

pub(crate) use neighbours::{Neighbours, Points, Reach};
pub use query::{Found, Hit, Mode, ScoreParts, Search};
pub(crate) use searcher::{Context, Searcher};
pub(crate) use similar::are_alike;

/// Runs `other` on a second thread while `work` runs on this one.
fn beside<T, U: Send>(work: impl FnOnce() -> T, other: impl FnOnce() -> U + Send) -> (T, U) {
    std::thread::scope(|scope| {
        let other = scope.spawn(other);
        (work(), other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}
