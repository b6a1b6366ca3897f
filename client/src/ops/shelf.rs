//! The open books, with one model between them.

use std::collections::BTreeMap;
use std::mem::replace;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tempfile::TempDir;
use waybook_core::{Background, Error, Model, Options, Replica, Result};

use crate::settings::Settings;

/// How long an exit waits to push. What is left goes with the next sync.
const COMMAND_PATIENCE: Duration = Duration::from_millis(1500);
const SERVER_PATIENCE: Duration = Duration::from_secs(1);
/// How often a server looks for shared books that were joined or removed meanwhile.
const LOOK_AROUND_EVERY: Duration = Duration::from_secs(2);

pub(crate) struct Shelf {
    pub(crate) settings: Settings,
    pub(super) upkeep: Upkeep,
    pub(super) started: Instant,
    model: Model,
    books: Mutex<BTreeMap<String, Book>>,
    /// An empty book, which answers for any that does not exist.
    stand_in: Mutex<Option<(Replica, TempDir)>>,
    is_closed: AtomicBool,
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

/// What to do about a book that does not exist.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum IfMissing {
    StandIn,
    Make,
}

struct Book {
    replica: Replica,
    background: Option<Background>,
    was_written: bool,
}

impl Shelf {
    pub(crate) fn new(settings: Settings, upkeep: Upkeep) -> Arc<Self> {
        let (model, started) = (Model::new(settings.model.clone()), Instant::now());
        let (books, stand_in, is_closed) = Default::default();
        Arc::new(Self { settings, upkeep, started, model, books, stand_in, is_closed })
    }

    /// Keeps the usual book and the shared ones open, and so in sync. That happens on another
    /// thread, so that a handshake waits for nothing.
    pub(crate) fn keep_open(self: &Arc<Self>) {
        let shelf = Arc::clone(self);
        std::thread::spawn(move || {
            if let Err(error) = shelf.open(&shelf.settings.book, IfMissing::StandIn) {
                tracing::error!("{error}");
            }
            while !shelf.is_closed.load(Ordering::Relaxed) {
                let _reported_by_each_search = shelf.open_shared();
                std::thread::sleep(LOOK_AROUND_EVERY);
            }
        });
    }

    /// A book that cannot be opened is tried again at each call, which reports why.
    pub(super) fn open(&self, name: &str, if_missing: IfMissing) -> Result<Replica> {
        let mut books = self.books.lock();
        // A shared book may have been removed, and joined again.
        if let Some(Book { replica, .. }) = books.get(name)
            && (name == self.settings.book || replica.is_in_place())
        {
            return Ok(replica.clone());
        }
        let is_new = !self.settings.has_book(name);
        if is_new && if_missing == IfMissing::StandIn {
            return self.stand_in_for(name);
        }
        let replica = Replica::open(self.with_model(self.settings.options_of(name)))?;
        if is_new {
            self.warn(format!("there was no book {name}, so it was made"));
        }
        let is_server = matches!(self.upkeep, Upkeep::InBackground);
        let background = is_server.then(|| replica.run_in_background());
        books
            .insert(name.into(), Book { replica: replica.clone(), background, was_written: false });
        Ok(replica)
    }

    /// Those that are read with the usual book.
    pub(super) fn shared_names(&self) -> Vec<String> {
        let is_alone = self.settings.is_shared(&self.settings.book);
        if is_alone { Vec::new() } else { self.settings.shared_books() }
    }

    pub(super) fn open_shared(&self) -> Vec<(String, Result<Replica>)> {
        let (own, names) = (&self.settings.book, self.shared_names());
        self.books.lock().retain(|name, book| name == own || book.replica.is_in_place());
        names.into_iter().map(|name| (name.clone(), self.open(&name, IfMissing::StandIn))).collect()
    }

    /// Lets go of a book's files.
    pub(super) fn put_away(&self, name: &str) {
        self.books.lock().remove(name);
    }

    fn stand_in_for(&self, name: &str) -> Result<Replica> {
        let mut stand_in = self.stand_in.lock();
        if let Some((replica, _)) = &*stand_in {
            return Ok(replica.clone());
        }
        self.warn(self.settings.lack_of(name));
        let folder =
            TempDir::new().map_err(|reason| Error::Io { path: std::env::temp_dir(), reason })?;
        let mut options = self.with_model(self.settings.options_of(name));
        options.folder = folder.path().into();
        Ok(stand_in.insert((Replica::open(options)?, folder)).0.clone())
    }

    fn with_model(&self, options: Options) -> Options {
        match self.upkeep {
            Upkeep::Never => options,
            _ => options.sharing(&self.model),
        }
    }

    fn warn(&self, message: String) {
        match self.upkeep {
            Upkeep::AtOnce { warn } => warn(message),
            _ => tracing::warn!("{message}"),
        }
    }

    pub(super) fn push_at_close(&self, name: &str) {
        let mut books = self.books.lock();
        let is_first = books.get_mut(name).is_some_and(|it| !replace(&mut it.was_written, true));
        let is_unasked = name == self.settings.book && !self.settings.is_book_flagged;
        if is_first && is_unasked && self.settings.is_shared(name) {
            self.warn(format!("the settings name the shared book {name}, so its members get this"));
        }
    }

    /// Stops the background work, and pushes what waits if that is quick.
    pub(crate) fn close(&self) {
        self.is_closed.store(true, Ordering::Relaxed);
        self.stand_in.lock().take();
        let books = std::mem::take(&mut *self.books.lock());
        let close = |Book { replica, background, was_written }| {
            if let Some(background) = background {
                drop(background);
                replica.push_within(SERVER_PATIENCE);
            } else if was_written {
                replica.push_within(COMMAND_PATIENCE);
            }
        };
        side_by_side(books.into_values(), close);
    }
}

/// So that the waits for several books' servers do not add up.
pub(super) fn side_by_side<T: Send>(items: impl IntoIterator<Item = T>, work: impl Fn(T) + Sync) {
    let (mut items, work) = (items.into_iter(), &work);
    let first = items.next();
    std::thread::scope(|scope| {
        items.for_each(|item| drop(scope.spawn(move || work(item))));
        first.into_iter().for_each(work);
    });
}
