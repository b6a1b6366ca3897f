//! Reading a private book and the shared ones as one.

use super::Replica;
use crate::model::limits;
use crate::search::{Book, Context, Found, Search};
use crate::store::Usage;
use crate::{Error, Result};

/// A person's own book, with the shared ones that they have joined. They should have one model.
#[derive(Clone)]
pub struct Books {
    pub(super) own: Replica,
    pub(super) shared: Vec<Replica>,
}

impl Books {
    /// Private books never see each other, so any among `others` are left out. If `own` is a shared
    /// one, it is read alone.
    pub fn new(own: Replica, others: impl IntoIterator<Item = Replica>) -> Self {
        let is_read = |it: &Replica| it.shared_name().is_some() && own.shared_name().is_none();
        let mut shared = Vec::from_iter(others.into_iter().filter(is_read));
        // Every search then takes their locks in the same order.
        shared.sort_by(|a, b| a.folder().cmp(b.folder()));
        shared.dedup_by(|a, b| a.folder() == b.folder());
        Self { own, shared }
    }

    /// The own one first.
    pub fn iter(&self) -> impl Iterator<Item = &Replica> {
        [&self.own].into_iter().chain(&self.shared)
    }

    /// Ranks the memories of all together. A text that several hold is shown once.
    pub fn search(&self, search: &Search) -> Result<Found> {
        limits::check_bytes("query", search.query.len(), limits::QUERY_BYTES)?;
        if !(0.0..=1.0).contains(&search.quality_boost) {
            return Err(Error::invalid("quality_boost", "it must be from 0 to 1"));
        }
        self.iter().try_for_each(|it| it.0.save_uses_for(&search.filter))?;
        let books = Vec::from_iter(self.iter().enumerate().map(|(number, it)| Book {
            number,
            name: it.shared_name(),
            searcher: &it.0.searcher,
            store: it.storage(),
            project: it.author().project(),
        }));
        let calendar = self.own.calendar();
        let found = Context { books: &books, embedder: &self.own.0.embedder, calendar: &calendar }
            .search(search)?;

        for hit in found.hits.iter().filter(|hit| search.counts_as_use && hit.chat.is_none()) {
            let Some(book) = self.iter().nth(hit.book) else { continue };
            let mut uses = book.0.unsaved_uses.lock();
            let count = uses.get(&hit.id).map_or(0, |usage| usage.count) + 1;
            uses.insert(hit.id, Usage { count, last_at: calendar.now() });
        }
        Ok(found)
    }
}

impl Replica {
    pub(super) fn alone(&self) -> Books {
        Books::new(self.clone(), [])
    }
}
