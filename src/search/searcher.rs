//! Runs a search from its query to its hits, and keeps what makes the next one quick.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::{Mutex, RwLock, RwLockWriteGuard};

use super::fitting::fit;
use super::hits::{Candidate, NEAREST, QueryVector, Question};
use super::index::{Index, Scope};
use super::keywords::Matches;
use super::ranking::rank;
use super::signals::Signals;
use super::similar::{Kin, NewText};
use super::vectors::Probe;
use super::{Found, Mode, ScoreParts, Search, beside, changes, exact, similar};
use crate::Result;
use crate::embed::{Embedder, Encoder};
use crate::model::{Calendar, Memory, Scale, Space, query_words};
use crate::store::{Snapshot, Store};

/// For a query that is asked again with another filter or limit. They are never written down.
const REMEMBERED_QUERIES: usize = 64;

/// Semantic search checks this many more hits against their exact vectors than it returns.
const RESCORED: usize = 10;

/// However few are wanted, a change to the best is looked for among this many.
const CONSIDERED: usize = 30;

pub(crate) struct Context<'a> {
    pub(crate) store: &'a Store,
    pub(crate) embedder: &'a Embedder,
    pub(crate) calendar: &'a Calendar,
    /// The one that the caller works in.
    pub(crate) project: Option<&'a str>,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct CacheCounts {
    pub(crate) hits: u64,
    pub(crate) misses: u64,
}

impl CacheCounts {
    fn count(&mut self, is_hit: bool) {
        *(if is_hit { &mut self.hits } else { &mut self.misses }) += 1;
    }
}

#[derive(Default)]
pub(crate) struct Searcher {
    index: RwLock<Index>,
    /// Each search holds a clone.
    running: Arc<()>,
    index_counts: Mutex<CacheCounts>,
    queries: Mutex<(VecDeque<(String, QueryVector)>, CacheCounts)>,
}

impl Searcher {
    pub(crate) fn search(&self, context: &Context<'_>, search: &Search) -> Result<Found> {
        let is_ranked = search.mode != Mode::Exact && !search.query.trim().is_empty();
        let words = query_words(&search.query);
        let terms = Vec::from_iter(words.iter().map(|word| word.term.clone()));
        let find_matches = || {
            let space = context.embedder.known_space();
            self.with_index(context.store, space, |db, index| Matches::find(db, index, &words))
        };
        // The keywords are looked up while the model runs, unless other searches need the cores.
        let embed = || self.query_vector(context.embedder, &search.query);
        let running = Arc::clone(&self.running);
        let is_alone = Arc::strong_count(&running) == 2;
        let embed_and_match =
            || if is_alone { beside(embed, find_matches) } else { (embed(), find_matches()) };
        let (vector, matches) = is_ranked.then(embed_and_match).unzip();
        let matches = matches.transpose()?.unwrap_or_default();
        let mut found = Found::default();
        let vector = vector
            .and_then(|it| it.map_err(|error| found.keywords_only = Some(error.to_string())).ok());

        let question =
            Question { search, terms: &terms, project: context.project, vector: vector.as_ref() };
        let wanted = question.candidates_wanted();
        let space = vector.as_ref().map(|vector| vector.space);
        let (mut shown, mut fewest) = (search.limit, NEAREST);
        found.hits = self.with_index(context.store, space, |db, index| {
            let mut scope = index.scope(db, search)?;
            if vector.is_some() {
                found.unembedded =
                    scope.ids().filter(|&id| index.vectors.rows(id).is_empty()).count();
            }
            let candidates = match (search.mode, &vector) {
                _ if !is_ranked => newest(db, index, scope, &search.query, wanted)?,
                (Mode::Semantic, Some(vector)) => nearest(db, index, scope, vector, wanted)?,
                _ => {
                    index.add_stand_ins(&mut scope);
                    let signals =
                        Signals::new(index, &scope, &question, &matches, context.calendar);
                    let ranked = rank(index, &scope, &signals, wanted.max(CONSIDERED));
                    let mut ranked = Vec::from_iter(ranked.into_iter().map(Candidate::fused));
                    changes::follow_up(db, index, context.embedder.scale(), &mut ranked)?;
                    if search.only_fitting {
                        let fit = fit(&ranked, &signals, index, &scope);
                        (shown, fewest) = (shown.min(fit.count), fit.fewest);
                        (found.is_weak, found.chance) = (fit.is_chance, fit.chance);
                    }
                    ranked.truncate(if wanted > search.limit { wanted } else { shown });
                    ranked
                }
            };
            question.hits(db, index, candidates)
        })?;
        if is_ranked {
            question.refine(context.embedder, &mut found, fewest);
        }
        found.hits.truncate(shown);
        Ok(found)
    }

    pub(crate) fn kin(&self, store: &Store, text: &NewText<'_>, scale: Scale) -> Result<Kin> {
        self.with_index(store, Some(Space { model: text.embedding.model, scale }), |db, index| {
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
        self.with_index(store, Some(space), |db, index| {
            facts.iter().map(|fact| changes::change_to(db, index, space.scale, fact)).collect()
        })
    }

    /// Loads the model, and meanwhile the index, which whoever needs the one soon needs too.
    pub(crate) fn warm_encoder(&self, store: &Store, embedder: &Embedder) -> Result<Arc<Encoder>> {
        if let Some(encoder) = embedder.if_loaded() {
            return Ok(encoder);
        }
        beside(
            || embedder.encoder(),
            || self.with_index(store, embedder.known_space(), |_, _| Ok(())),
        )
        .0
    }

    /// Of the query vectors, and of the index.
    pub(crate) fn cache_counts(&self) -> (CacheCounts, CacheCounts) {
        let queries = self.queries.lock().1;
        (queries, *self.index_counts.lock())
    }

    /// In vectors, and in bytes.
    pub(crate) fn index_size(&self) -> (usize, usize) {
        let vectors = &self.index.read().vectors;
        (vectors.row_count(), vectors.size_in_bytes())
    }

    fn with_index<T>(
        &self,
        store: &Store,
        space: Option<Space>,
        mut work: impl FnMut(&Snapshot<'_>, &Index) -> Result<T>,
    ) -> Result<T> {
        // Locked before a snapshot begins, so that the index is never ahead of it.
        let index = self.index.read();
        let attempt =
            store.read(|db| index.is_current(db, space)?.then(|| work(db, &index)).transpose());
        drop(index);
        self.index_counts.lock().count(!matches!(attempt, Ok(None)));
        if let Some(outcome) = attempt? {
            return Ok(outcome);
        }
        let mut index = self.index.write();
        store.read(|db| {
            // Taken out, so that a failure halfway leaves an empty index rather than a wrong one.
            let mut fresh = std::mem::take(&mut *index);
            fresh.refresh(db, space)?;
            *index = fresh;
            work(db, &RwLockWriteGuard::downgrade(index))
        })
    }

    fn query_vector(&self, embedder: &Embedder, query: &str) -> Result<QueryVector> {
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

fn newest(
    db: &Snapshot<'_>,
    index: &Index,
    mut scope: Scope,
    substring: &str,
    wanted: usize,
) -> Result<Vec<Candidate>> {
    if !substring.trim().is_empty() {
        exact::narrow(db, &mut scope, substring)?;
    }
    let ids = index.timeline.iter().rev().map(|&id| id as usize).filter(|&id| scope.allowed[id]);
    Ok(ids.take(wanted).map(|id| Candidate::new(id, 1.0, ScoreParts::default())).collect())
}

fn nearest(
    db: &Snapshot<'_>,
    index: &Index,
    mut scope: Scope,
    query: &QueryVector,
    wanted: usize,
) -> Result<Vec<Candidate>> {
    index.add_stand_ins(&mut scope);
    let (vectors, probe) = (&index.vectors, index.vectors.probe(&query.unit, scope.size()));
    let cosine = |probe: &Probe, id| {
        let rows = vectors.rows(id);
        let passages = rows.clone().skip(usize::from(rows.len() > 1));
        passages.map(|row| vectors.cosine(probe, row)).reduce(f32::max)
    };
    let wanted = wanted.saturating_add(RESCORED);
    let mut candidates: Vec<Candidate> = Vec::new();
    for id in probe.best(scope.ids(), wanted.saturating_add(scope.stand_ins.len()), cosine) {
        let shown = scope.stand_ins.get(&id).copied().unwrap_or(id);
        if candidates.len() < wanted && candidates.iter().all(|it| it.id != shown) {
            let exact = similar::best_passage(db, id, (query.space.model, &query.unit))?;
            let score = exact.map_or(0.0, |(cosine, _)| cosine);
            candidates.push(Candidate::new(shown, score, ScoreParts::default()));
        }
    }
    candidates.sort_by(|a, b| b.score.total_cmp(&a.score));
    candidates.truncate(wanted - RESCORED);
    Ok(candidates)
}
