//! Plain types: what a memory and a link are, and how they are selected. Nothing here does I/O.

mod amendment;
mod author;
mod change;
mod chat;
mod credentials;
mod document;
mod embedding;
mod filter;
pub mod limits;
mod link;
mod memory;
mod origin;
mod place;
mod projects;
mod redaction;
mod review;
mod tags;
mod terms;
mod time;
mod wording;

pub(crate) use amendment::{Amendment, Change, Notes};
pub use author::Author;
pub(crate) use change::{names_subject_of, reports_change};
pub use chat::{Chat, Exchange, InChat};
pub(crate) use chat::{Script, Seat, Title};
pub(crate) use credentials::credential_in;
pub(crate) use document::Spot;
pub(crate) use embedding::{Embedding, ModelId, Passage, Scale, Space, Vector};
pub use filter::{Filter, Order, Source, TagMatch};
pub use link::{Link, NewLink};
pub use memory::{Memory, NewMemory, Rating, State, Update, Verdict};
pub use origin::Origin;
pub use place::Place;
pub use projects::ProjectOf;
pub(crate) use projects::{Alias, BY_FOLDER, Projects, is_address};
pub(crate) use redaction::without_credentials;
pub(crate) use review::Approval;
pub use review::{Doubt, DoubtKind};
pub use tags::Tags;
pub(crate) use terms::{
    Language, Word, has_more_than_stop_words, indexed_terms, is_foreign, length_in_terms,
    query_terms, query_words, subject_code, subject_of,
};
pub use time::{Calendar, Time, TimeWindow};
pub(crate) use wording::Wording;

pub use crate::key::Key;

/// Free-form JSON. Devices merge it by top-level key.
pub type Metadata = serde_json::Map<String, serde_json::Value>;
