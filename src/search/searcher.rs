//! What a process keeps of one book, to make the next search quick.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;

use super::cached::{CacheCounts, Cached};
use super::chats::ChatIndex;
use super::index::Index;
use super::similar::{Kin, NewText};
use super::vectors::QueryVector;
use super::{changes, doubts, similar};
use crate::Result;
use crate::embed::{Embedder, Encoder};
use crate::model::{Doubt, Memory, Scale, Space};
use crate::store::Store;
use crate::threads::beside;

/// For a query that is asked again with another filter or limit. They are never written down.
const REMEMBERED_QUERIES: usize = 64;

#[derive(Default)]
pub(crate) struct Searcher {
    pub(super) index: Cached<Index>,
    pub(super) chats: Cached<ChatIndex>,
    /// Each search holds a clone.
    pub(super) running: Arc<()>,
    queries: Mutex<(VecDeque<(String, QueryVector)>, CacheCounts)>,
}

impl Searcher {
    pub(crate) fn kin(&self, store: &Store, text: &NewText<'_>, scale: Scale) -> Result<Kin> {
        self.index.with(store, Some(Space { model: text.embedding.model, scale }), |db, index| {
            similar::kin(db, index, text, scale)
        })
    }

    /// For each of `facts`, a later memory that clearly reports a change to it. No model is run.
    pub(crate) fn changes_to(
        &self,
        store: &Store,
        space: Space,
        facts: &[&Memory],
    ) -> Result<Vec<Option<Memory>>> {
        self.index.with(store, Some(space), |db, index| {
            facts.iter().map(|fact| changes::change_to(db, index, space.scale, fact)).collect()
        })
    }

    pub(crate) fn doubts(
        &self,
        store: &Store,
        space: Space,
        among: Range<usize>,
    ) -> Result<(Vec<Doubt>, usize)> {
        self.index.with(store, Some(space), |db, index| {
            doubts::find(db, index, space.scale, among.clone())
        })
    }

    /// Loads the model, and meanwhile the index, which whoever needs the one soon needs too.
    pub(crate) fn warm_encoder(&self, store: &Store, embedder: &Embedder) -> Result<Arc<Encoder>> {
        if let Some(encoder) = embedder.if_loaded() {
            return Ok(encoder);
        }
        beside(
            || embedder.encoder(),
            || self.index.with(store, embedder.known_space(), |_, _| Ok(())),
        )
        .0
    }

    /// Lets go of what has not been used for a while, and returns whether that was all.
    pub(crate) fn rest(&self) -> bool {
        self.index.rest() & self.chats.rest()
    }

    /// Of the query vectors, and of the index.
    pub(crate) fn cache_counts(&self) -> (CacheCounts, CacheCounts) {
        let queries = self.queries.lock().1;
        (queries, *self.index.counts.lock())
    }

    /// In vectors, and in bytes.
    pub(crate) fn index_size(&self) -> (usize, usize) {
        let vectors = &self.index.as_it_is().vectors;
        (vectors.row_count(), vectors.size_in_bytes())
    }

    pub(super) fn query_vector(&self, embedder: &Embedder, query: &str) -> Result<QueryVector> {
        let mut queries = self.queries.lock();
        let known = queries.0.iter().find(|(text, _)| text == query).map(|(_, it)| it.clone());
        drop(queries);
        let is_hit = known.is_some();
        let vector = match known {
            Some(vector) => vector,
            None => {
                let encoder = embedder.encoder()?;
                QueryVector { space: encoder.space(), unit: encoder.query_vector(query)? }
            }
        };
        queries = self.queries.lock();
        queries.1.count(is_hit);
        if !is_hit {
            queries.0.push_front((query.into(), vector.clone()));
            queries.0.truncate(REMEMBERED_QUERIES);
        }
        Ok(vector)
    }
}
