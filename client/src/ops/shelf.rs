//! The open books, with one model between them.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use waybook_core::{Background, Model, Replica, Result};

use crate::settings::Settings;

/// How long an exit waits to push. What is left goes with the next sync.
const COMMAND_PATIENCE: Duration = Duration::from_millis(1500);
const SERVER_PATIENCE: Duration = Duration::from_secs(1);

pub(crate) struct Shelf {
    pub(crate) settings: Settings,
    pub(super) upkeep: Upkeep,
    pub(super) started: Instant,
    model: Model,
    books: Mutex<BTreeMap<String, Book>>,
}

/// When the model is fetched, and missing vectors are made.
#[derive(Clone, Copy)]
pub(crate) enum Upkeep {
    /// A server does that between calls, and syncs.
    InBackground,
    /// A command has no later.
    AtOnce { warn: fn(String) },
    /// A hook uses the model and the vectors that are there.
    AsItIs,
    /// Or has no time even for those.
    Never,
}

struct Book {
    replica: Replica,
    background: Option<Background>,
    was_written: bool,
}

impl Shelf {
    pub(crate) fn new(settings: Settings, upkeep: Upkeep) -> Arc<Self> {
        let (model, books) = (Model::new(settings.model.clone()), Mutex::default());
        Arc::new(Self { settings, upkeep, started: Instant::now(), model, books })
    }

    /// Opens the usual book on another thread, so that a handshake waits for nothing.
    pub(crate) fn open_ahead(self: &Arc<Self>) {
        let shelf = Arc::clone(self);
        let open = move || shelf.open(&shelf.settings.book);
        std::thread::spawn(move || open().map_err(|error| tracing::error!("{error}")));
    }

    /// A book that cannot be opened is tried again at each call, which reports why.
    pub(super) fn open(&self, name: &str) -> Result<Replica> {
        let mut books = self.books.lock();
        if let Some(book) = books.get(name) {
            return Ok(book.replica.clone());
        }
        let options = self.settings.options_of(name);
        let replica = Replica::open(match self.upkeep {
            Upkeep::Never => options,
            _ => options.sharing(&self.model),
        })?;
        let is_server = matches!(self.upkeep, Upkeep::InBackground);
        let background = is_server.then(|| replica.run_in_background());
        let book = Book { replica, background, was_written: false };
        Ok(books.entry(name.into()).or_insert(book).replica.clone())
    }

    pub(super) fn push_at_close(&self, name: &str) {
        self.books.lock().entry(name.into()).and_modify(|book| book.was_written = true);
    }

    /// Stops the background work, and pushes what waits if that is quick.
    pub(crate) fn close(&self) {
        let books = std::mem::take(&mut *self.books.lock());
        for Book { replica, background, was_written } in books.into_values() {
            if let Some(background) = background {
                drop(background);
                replica.push_within(SERVER_PATIENCE);
            } else if was_written {
                replica.push_within(COMMAND_PATIENCE);
            }
        }
    }
}
