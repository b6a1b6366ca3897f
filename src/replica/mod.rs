//! The one handle that every front end calls. Each file adds one family of operations.

mod background;
mod books;
mod brief;
mod bulk;
mod chats;
mod consolidation;
mod derived;
mod editing;
mod embedding;
mod erasure;
mod health;
mod ingest;
mod links;
mod live_sync;
mod migration;
mod overview;
mod placing;
mod projects;
mod quality;
mod reading;
mod recall;
mod review;
mod sharing;
mod syncing;
#[cfg(test)]
mod tests;
mod transfer;
mod trash;
mod work_note;
mod writing;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use background::Background;
pub use books::Books;
pub use brief::Brief;
pub use chats::{ChatSwitches, Forgotten};
pub use consolidation::{ConsolidationStatus, StandingRun};
use derive_setters::Setters;
pub use erasure::Erased;
pub use health::{Health, Statistics, Wait};
use jiff::tz::TimeZone;
pub use links::Unlink;
pub use overview::{Conflict, Overview};
use parking_lot::Mutex;
pub use projects::{Checkout, Project};
pub use quality::{Quality, QualityReport};
pub use reading::{Listing, Page, Versions};
pub use review::Review;
pub use writing::{Similar, Stored};

use crate::ambient::Ambient;
use crate::chats::FollowedChats;
use crate::consolidate::Schedule;
use crate::embed::{Embedder, Model, ModelOptions};
use crate::files::create_private_folder;
use crate::model::{Author, Calendar};
use crate::search::Searcher;
use crate::store::{MemoryId, Store, Usage};
use crate::{Error, Result};

const REPLICA_FILE: &str = "replica.db";
const BACKUPS_FOLDER: &str = "backups";

/// Where a replica lives, and what it works with.
#[derive(Clone, Setters)]
#[non_exhaustive]
#[setters(prefix = "with_", into, strip_option)]
pub struct Options {
    /// Holds the replica, its key and its backups. It is made if it is missing.
    pub folder: PathBuf,
    /// Without a model, search goes by keywords alone.
    pub model: Option<ModelOptions>,
    /// The zone in which dates and expressions such as `yesterday` are read.
    pub zone: TimeZone,
    /// A sync token to use instead of the saved one, unless the book is shared.
    pub token: Option<String>,
    /// What [`Replica::run_in_background`] consolidates.
    pub schedule: Schedule,
    /// What it imports, once [`Replica::follow_chats`] is on.
    #[setters(into = false)]
    pub chats: Option<FollowedChats>,
    #[setters(skip)]
    pub(crate) shared_model: Option<Model>,
}

impl Options {
    /// A replica in `folder`, without a model, in UTC.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self {
            folder: folder.into(),
            model: None,
            zone: TimeZone::UTC,
            token: None,
            schedule: Schedule::default(),
            chats: None,
            shared_model: None,
        }
    }

    /// Whether the folder holds a replica, so that opening it makes none.
    pub fn has_replica(&self) -> bool {
        self.folder.join(REPLICA_FILE).exists()
    }

    /// Uses a model that other replicas may use too, whatever [`Self::model`] says.
    pub fn sharing(self, model: &Model) -> Self {
        Self { shared_model: Some(model.clone()), ..self }
    }
}

/// A machine's full copy of the memory.
///
/// Clones share one handle. Any number of threads and processes may use a replica at once, and
/// each sees the others' writes at its next call. A write is on disk when it returns.
#[derive(Clone)]
pub struct Replica(Arc<Inner>, Arc<Author>);

struct Inner {
    options: Options,
    store: Store,
    /// Of a shared book.
    name: Option<String>,
    embedder: Arc<Embedder>,
    searcher: Searcher,
    /// Kept back, so that a search never waits for the disk.
    unsaved_uses: Mutex<HashMap<MemoryId, Usage>>,
}

impl Replica {
    /// Opens or creates a replica. It loads no model and touches no network.
    pub fn open(options: Options) -> Result<Self> {
        Self::open_with(options, Ambient::system())
    }

    pub(crate) fn open_with(options: Options, ambient: Ambient) -> Result<Self> {
        let folder = &options.folder;
        create_private_folder(folder)?;
        let store = Store::open(&folder.join(REPLICA_FILE), &folder.join(BACKUPS_FOLDER), ambient)?;
        let name = sharing::name_if_shared(&options, &store)?;
        let own_model = || Arc::new(Embedder::new(options.model.clone()));
        let embedder = options.shared_model.clone().map_or_else(own_model, |model| model.0);
        let (searcher, unsaved_uses) = Default::default();
        Ok(Self(
            Arc::new(Inner { options, store, name, embedder, searcher, unsaved_uses }),
            Arc::default(),
        ))
    }

    /// This replica, as it is used by `author`. It is as cheap as a clone. A shared book is told
    /// nothing of their origin but their name.
    pub fn used_by(&self, mut author: Author) -> Self {
        if self.shared_name().is_some() {
            author.origin = author.origin.public();
        }
        Self(Arc::clone(&self.0), Arc::new(author))
    }

    /// On whose behalf this handle writes.
    pub fn author(&self) -> &Author {
        &self.1
    }

    /// Reads users' dates and time expressions, as of now.
    pub fn calendar(&self) -> Calendar {
        Calendar::new(self.storage().ambient().now(), self.0.options.zone.clone())
    }

    /// The folder that holds the replica.
    pub fn folder(&self) -> &Path {
        &self.0.options.folder
    }

    /// Whether its file is still the one that was opened. If not, every call fails.
    pub fn is_in_place(&self) -> bool {
        self.storage().check_path().is_ok()
    }

    pub(crate) fn storage(&self) -> &Store {
        &self.0.store
    }
}

impl Inner {
    fn save_uses(&self) -> Result<()> {
        let uses = std::mem::take(&mut *self.unsaved_uses.lock());
        if uses.is_empty() {
            return Ok(());
        }
        match self.store.write_in_passing(|tx| tx.add_uses(&uses)) {
            Err(Error::Busy { .. }) => self.unsaved_uses.lock().extend(uses),
            outcome => outcome?,
        }
        Ok(())
    }
}

impl Drop for Inner {
    fn drop(&mut self) {
        if let Err(error) = self.save_uses() {
            tracing::warn!("use counts were not saved: {error}");
        }
    }
}
