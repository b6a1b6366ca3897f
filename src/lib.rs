//! One memory for all of a person's AI agents, on all of their machines.
//!
//! [`Replica`] is the one handle that every front end calls. The library never prints, reads no
//! settings from the environment, and blocks: async code calls it on a thread that may.
//!
//! ```
//! use waybook_core::{NewMemory, Options, Replica, Search};
//!
//! # let folder = tempfile::tempdir().unwrap();
//! let replica = Replica::open(Options::new(folder.path()))?;
//! replica.store(NewMemory::new("The ferry leaves at six").with_tags(["travel"]))?;
//!
//! let found = replica.search(&Search::new("when do ferries leave?").with_limit(1))?;
//! assert_eq!(found.hits[0].memory.content, "The ferry leaves at six");
//! # Ok::<(), waybook_core::Error>(())
//! ```

// Without its feature, a part's types are still there, and say so when they are used.
#![cfg_attr(not(all(feature = "bolt", feature = "pdf")), allow(dead_code, unused_imports))]

mod ambient;
mod chats;
mod consolidate;
mod embed;
mod error;
mod files;
#[cfg(test)]
mod fuzzing;
mod graph;
mod heap;
mod idle;
mod ingest;
mod json;
mod key;
mod lease;
mod model;
mod progress;
mod record;
mod replica;
mod search;
mod store;
mod summary;
mod sync;
#[cfg(test)]
mod testing;
mod text;
mod threads;
mod transfer;

pub use chats::{ChatImport, ChatReport, FollowedChats};
pub use consolidate::{
    CleanupReport, Consolidation, Group, Horizon, Job, Merge, NearDuplicate, Retention, RunRecord,
    Schedule, Totals, Undone, Work,
};
pub use embed::{KnownModel, Model, ModelOptions, ModelTrial};
pub use error::{Error, ErrorKind, NextStep, Result};
pub use graph::{Changes, Node, Subgraph, Viewpoint};
pub use ingest::{
    ChunkCounts, FileNote, Guard, Ingest, IngestReport, PdfWorker, Placed, Repository,
};
pub use model::{
    Author, Calendar, Chat, Doubt, DoubtKind, Exchange, Filter, InChat, Key, Link, Memory,
    Metadata, NewLink, NewMemory, Order, Origin, Place, ProjectOf, Rating, Source, State, TagMatch,
    Tags, Time, TimeWindow, Update, Verdict, limits,
};
pub use progress::Progress;
pub use replica::{
    Background, Books, Brief, ChatSwitches, Checkout, Conflict, ConsolidationStatus, Erased,
    Forgotten, Health, Listing, Options, Overview, Page, Project, Quality, QualityReport, Replica,
    Review, Similar, StandingRun, Statistics, Stored, Unlink, Versions, Wait,
};
pub use search::{Found, Hit, Mode, ScoreParts, Search};
pub use store::{Counts, Integrity};
pub use sync::{Invite, SyncFailure, SyncReport, SyncStatus, Verification};
pub use transfer::{
    Backend, BoltLogin, ExportFormat, ImportOptions, ImportReport, MigrationOptions,
    MigrationReport, Rejection, Validation, ValidationDetails,
};
pub use waybook_protocol::LogError;
