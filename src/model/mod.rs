//! Plain types: what a memory and a link are, and how they are selected. Nothing here does I/O.

mod amendment;
mod author;
mod credentials;
mod embedding;
mod filter;
mod key;
pub mod limits;
mod link;
mod memory;
mod redaction;
mod tags;
mod terms;
mod time;

pub(crate) use amendment::{Amendment, Change, Notes};
pub use author::{Author, Origin, Place};
pub(crate) use credentials::credential_in;
pub(crate) use embedding::{Embedding, ModelId, Passage, Vector};
pub use filter::{Filter, TagMatch};
pub use key::Key;
pub use link::{Link, NewLink};
pub use memory::{Memory, Metadata, NewMemory, Rating, State, Update, Verdict};
pub(crate) use redaction::without_credentials;
pub use tags::Tags;
pub(crate) use terms::{indexed_terms, query_terms, subject_code, subject_of};
pub use time::{Calendar, Time, TimeWindow};
