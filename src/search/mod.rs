//! Finds memories by meaning, by keywords, or by both. Filters apply before any cut.

mod belonging;
mod best;
mod books;
mod cached;
mod changes;
mod chats;
mod context;
mod doubts;
mod exact;
mod fitting;
mod frames;
mod hits;
mod index;
mod keywords;
mod meaning;
mod memories;
mod neighbours;
mod query;
mod ranking;
mod searcher;
mod signals;
mod similar;
mod spelling;
#[cfg(test)]
mod tests;
mod vectors;
mod yardstick;

pub(crate) use books::{Book, Context};
pub(crate) use exact::holders_of;
pub(crate) use neighbours::{Neighbours, Points, Reach};
pub use query::{Found, Hit, Mode, ScoreParts, Search};
pub(crate) use searcher::Searcher;
pub(crate) use similar::{Kin, NewText, are_alike};
