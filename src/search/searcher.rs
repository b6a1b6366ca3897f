//! Runs a search from its query to its hits, and keeps what makes the next one quick.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;

use super::cached::{CacheCounts, Cached};
use super::chats::{self, ChatIndex, Chats};
use super::fitting::fit;
use super::hits::{Candidate, NEAREST, Question};
use super::index::{Index, Scope};
use super::keywords::Matches;
use super::ranking::rank;
use super::signals::Signals;
use super::similar::{Kin, NewText};
use super::vectors::{Probe, QueryVector};
use super::{Found, Mode, ScoreParts, Search, beside, changes, exact, similar};
use crate::Result;
use crate::embed::{Embedder, Encoder};
use crate::model::{Calendar, Memory, Scale, Source, Space, query_words};
use crate::store::{Snapshot, Store, Texts};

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

#[derive(Default)]
pub(crate) struct Searcher {
    index: Cached<Index>,
    chats: Cached<ChatIndex>,
    /// Each search holds a clone.
    running: Arc<()>,
    queries: Mutex<(VecDeque<(String, QueryVector)>, CacheCounts)>,
}

impl Searcher {
    pub(crate) fn search(&self, context: &Context<'_>, search: &Search) -> Result<Found> {
        let is_ranked = search.is_ranked();
        let words = query_words(&search.query);
        let terms = Vec::from_iter(words.iter().map(|word| word.term.clone()));
        let find_matches = || {
            let space = context.embedder.known_space();
            self.index.with(context.store, space, |db, index| Matches::find(db, index, &words))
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
        let space = vector.as_ref().map(|vector| vector.space);
        let find_chats = |wanted| {
            self.chats.with(context.store, space, |db, index| {
                Chats { db, index, question: &question }.find(&words, context.calendar, wanted)
            })
        };
        if search.filter.source == Some(Source::Chats) {
            if search.filter.admits_chats() {
                (found.hits, found.unembedded) = find_chats(question.candidates_wanted())?;
            }
            if is_ranked {
                question.refine(context.embedder, &mut found, NEAREST);
            }
            found.hits.truncate(search.limit);
            return Ok(found);
        }
        self.find_memories(context, &question, &matches, &mut found)?;
        let may_have_chats =
            search.include_chats && search.filter.admits_chats() && search.mode == Mode::Hybrid;
        if is_ranked && may_have_chats && context.store.read(|db| db.has_exchanges())? {
            let (hits, _) = find_chats(chats::MOST_ALONE)?;
            context.store.read(|db| chats::mix(db, &mut found, hits, vector.as_ref()))?;
            found.hits.truncate(search.limit);
        }
        Ok(found)
    }

    fn find_memories(
        &self,
        context: &Context<'_>,
        question: &Question<'_>,
        matches: &Matches,
        found: &mut Found,
    ) -> Result<()> {
        let (Question { search, vector, .. }, wanted) = (*question, question.candidates_wanted());
        let (is_ranked, space) = (search.is_ranked(), vector.map(|vector| vector.space));
        let (mut shown, mut fewest) = (search.limit, NEAREST);
        found.hits = self.index.with(context.store, space, |db, index| {
            let mut scope = index.scope(db, search)?;
            if vector.is_some() {
                found.unembedded =
                    scope.ids().filter(|&id| index.vectors.rows(id).is_empty()).count();
            }
            let candidates = match (search.mode, vector) {
                _ if !is_ranked => newest(db, index, scope, &search.query, wanted)?,
                (Mode::Semantic, Some(vector)) => nearest(db, index, scope, vector, wanted)?,
                _ => {
                    index.add_stand_ins(&mut scope);
                    let signals = Signals::new(index, &scope, question, matches, context.calendar);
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
            question.refine(context.embedder, found, fewest);
        }
        found.hits.truncate(shown);
        Ok(())
    }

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
    let cosine = |probe: &Probe, id| vectors.best_cosine(probe, id);
    let wanted = wanted.saturating_add(RESCORED);
    let mut candidates: Vec<Candidate> = Vec::new();
    for id in probe.best(scope.ids(), wanted.saturating_add(scope.stand_ins.len()), cosine) {
        let shown = scope.stand_ins.get(&id).copied().unwrap_or(id);
        if candidates.len() < wanted && candidates.iter().all(|it| it.id != shown) {
            let exact = similar::best_passage(db, Texts::Memories, id, query)?;
            let score = exact.map_or(0.0, |(cosine, _)| cosine);
            candidates.push(Candidate::new(shown, score, ScoreParts::default()));
        }
    }
    candidates.sort_by(|a, b| b.score.total_cmp(&a.score));
    candidates.truncate(wanted - RESCORED);
    Ok(candidates)
}
