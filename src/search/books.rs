//! Runs a search from its query to its hits, in one book or in several.

use std::sync::Arc;

use super::chats::{self, Chats};
use super::hits::{NEAREST, Question};
use super::keywords::Matches;
use super::memories::{self, View};
use super::{Found, Hit, Mode, Search, Searcher};
use crate::Result;
use crate::embed::Embedder;
use crate::model::{Calendar, Source, Space, Word, query_words};
use crate::store::{Store, Texts};
use crate::threads::beside;

#[derive(Clone, Copy)]
pub(crate) struct Book<'a> {
    /// Its place among those that were asked for.
    pub(crate) number: usize,
    /// Of a shared one.
    pub(crate) name: Option<&'a str>,
    pub(crate) searcher: &'a Searcher,
    pub(crate) store: &'a Store,
    /// The one that the caller works in, as this book calls it.
    pub(crate) project: Option<&'a str>,
}

pub(crate) struct Context<'a> {
    /// The caller's own is the first, and the only one with chats.
    pub(crate) books: &'a [Book<'a>],
    pub(crate) embedder: &'a Embedder,
    pub(crate) calendar: &'a Calendar,
}

/// What can be done before the query has its vector.
#[derive(Default)]
struct Prepared<'a> {
    books: Vec<Book<'a>>,
    /// By book.
    matches: Vec<Matches>,
    unread: Vec<String>,
}

impl<'a> Context<'a> {
    pub(crate) fn search(&self, search: &Search) -> Result<Found> {
        let (own, is_ranked) = (self.books[0], search.is_ranked());
        let words = if is_ranked { query_words(&search.query) } else { Vec::new() };
        let terms = Vec::from_iter(words.iter().map(|word| word.term.clone()));
        let is_of_chats = search.filter.source == Some(Source::Chats);
        let prepare = || if is_of_chats { Ok(Prepared::default()) } else { self.prepare(&words) };
        let embed = || is_ranked.then(|| own.searcher.query_vector(self.embedder, &search.query));
        // The keywords are looked up while the model runs, unless other searches need the cores.
        let running = Arc::clone(&own.searcher.running);
        let is_alone = is_ranked && Arc::strong_count(&running) == 2;
        let (vector, prepared) =
            if is_alone { beside(embed, prepare) } else { (embed(), prepare()) };
        let Prepared { books, matches, unread } = prepared?;
        let mut found = Found { unread_books: unread, ..Found::default() };
        let vector = vector
            .and_then(|it| it.map_err(|error| found.keywords_only = Some(error.to_string())).ok());

        let question =
            Question { search, terms: &terms, project: own.project, vector: vector.as_ref() };
        let space = vector.as_ref().map(|vector| vector.space);
        let find_chats = |wanted| {
            own.searcher.chats.with(own.store, space, |db, index| {
                Chats { db, index, question: &question }.find(&words, self.calendar, wanted)
            })
        };
        let (mut shown, mut fewest) = (search.limit, NEAREST);
        if !is_of_chats {
            (shown, fewest) = view(&books, space, &[], &mut |views| {
                let scale = self.embedder.scale();
                memories::find(views, &matches, question, (scale, self.calendar), &mut found)
            })?;
        } else if search.filter.admits_chats() {
            (found.hits, found.unembedded) = find_chats(question.candidates_wanted())?;
        }
        if is_ranked {
            question.refine(self.embedder, &mut found, fewest);
        }
        found.hits.truncate(shown);

        let may_have_chats = !is_of_chats
            && search.include_chats
            && search.filter.admits_chats()
            && search.mode == Mode::Hybrid;
        if is_ranked && may_have_chats && own.store.read(|db| db.has_exchanges())? {
            let embedding_of = |hit: &Hit| {
                let texts = if hit.chat.is_some() { Texts::Exchanges } else { Texts::Memories };
                let read = |space: Space| {
                    self.books[hit.book].store.read(|db| db.embedding(texts, hit.id, space.model))
                };
                space.map_or(Ok(None), read)
            };
            let (hits, _) = find_chats(chats::MOST_ALONE)?;
            chats::mix(&mut found, hits, self.embedder.scale(), embedding_of)?;
            found.hits.truncate(search.limit);
        }
        Ok(found)
    }

    /// A shared book that is damaged or gone must not keep anyone from their own.
    fn prepare(&self, words: &[Word]) -> Result<Prepared<'a>> {
        // A search without words has no need of vectors.
        let space = self.embedder.known_space().filter(|_| !words.is_empty());
        let (mut books, mut unread) = (vec![self.books[0]], Vec::new());
        for book in &self.books[1..] {
            match book.searcher.index.with(book.store, space, |_, _| Ok(())) {
                Ok(()) => books.push(*book),
                Err(error) => unread.push(format!("{}: {error}", book.name.unwrap_or_default())),
            }
        }
        let matches = view(&books, space, &[], &mut |views| {
            Matches::find_among(&Vec::from_iter(views.iter().map(|it| (it.db, it.index))), words)
        })?;
        Ok(Prepared { books, matches, unread })
    }
}

/// Has `work` see a snapshot and the index of each of `books`, after those that are `held`.
fn view<T>(
    books: &[Book<'_>],
    space: Option<Space>,
    held: &[View<'_>],
    work: &mut dyn FnMut(&[View<'_>]) -> Result<T>,
) -> Result<T> {
    let Some((book, others)) = books.split_first() else { return work(held) };
    book.searcher.index.with(book.store, space, |db, index| {
        let Book { number, name, project, .. } = *book;
        view(others, space, &[held, &[View { number, name, project, db, index }]].concat(), work)
    })
}
