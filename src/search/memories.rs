//! Finds the best memories of each book, and makes one list of them.

use std::collections::HashSet;

use super::fitting::{Rivals, fit};
use super::hits::{Candidate, NEAREST, Question};
use super::index::{Index, Scope};
use super::keywords::Matches;
use super::ranking::rank;
use super::signals::Signals;
use super::vectors::{Probe, QueryVector};
use super::yardstick::Yardstick;
use super::{Found, Mode, ScoreParts, Search, changes, exact, similar};
use crate::Result;
use crate::model::{Calendar, Scale};
use crate::store::{Snapshot, Texts};

/// Semantic search checks this many more hits against their exact vectors than it returns.
const RESCORED: usize = 10;

/// However few are wanted, a change to the best is looked for among this many.
const CONSIDERED: usize = 30;

/// A book as one search sees it.
#[derive(Clone, Copy)]
pub(super) struct View<'a> {
    pub(super) number: usize,
    pub(super) name: Option<&'a str>,
    pub(super) project: Option<&'a str>,
    pub(super) db: &'a Snapshot<'a>,
    pub(super) index: &'a Index,
}

/// With the place of its book among the views.
type Placed = (usize, Candidate);

/// Returns the most hits that are worth showing, and the fewest.
pub(super) fn find(
    views: &[View<'_>],
    matches: &[Matches],
    asked: Question<'_>,
    (scale, calendar): (Scale, &Calendar),
    found: &mut Found,
) -> Result<(usize, usize)> {
    let (Question { search, vector, .. }, wanted) = (asked, asked.candidates_wanted());
    let searches = views.iter().map(|it| it.adapt(search)).collect::<Result<Vec<_>>>()?;
    let (mut questions, mut scopes) = (Vec::new(), Vec::new());
    for (View { db, index, project, .. }, search) in views.iter().zip(&searches) {
        let mut scope = index.scope(db, search)?;
        if vector.is_some() {
            found.unembedded += scope.ids().filter(|&id| index.vectors.rows(id).is_empty()).count();
        }
        if search.is_ranked() {
            index.add_stand_ins(&mut scope);
        }
        questions.push(Question { search, project: *project, ..asked });
        scopes.push(scope);
    }
    let (mut shown, mut fewest) = (search.limit, NEAREST);
    let best = match (search.mode, vector) {
        _ if !search.is_ranked() => {
            let lists = views
                .iter()
                .zip(&scopes)
                .map(|(it, scope)| it.newest(scope, &search.query, wanted));
            let time = |(at, it): &Placed| views[*at].index.entries[it.id].created_at;
            merged(views, lists.collect::<Result<_>>()?, wanted, |a, b| time(b).cmp(&time(a)))?
        }
        (Mode::Semantic, Some(vector)) => {
            let lists =
                views.iter().zip(&scopes).map(|(it, scope)| it.nearest(scope, vector, wanted));
            merged(views, lists.collect::<Result<_>>()?, wanted, by_score)?
        }
        _ => {
            let indexes = Vec::from_iter(views.iter().map(|it| it.index));
            let yardstick =
                vector.filter(|_| views.len() > 1).map(|it| Yardstick::new(&indexes, it));
            let signals = Vec::from_iter((0..views.len()).map(|at| {
                let signals =
                    Signals::new(indexes[at], &scopes[at], &questions[at], &matches[at], calendar);
                signals.measured_by(yardstick.as_ref())
            }));
            let considered = wanted.max(CONSIDERED);
            let lists = (0..views.len()).map(|at| {
                let ranked = rank(indexes[at], &scopes[at], &signals[at], considered);
                Vec::from_iter(ranked.into_iter().map(Candidate::fused))
            });
            let mut ranked = merged(views, lists.collect(), considered, by_score)?;
            follow_up(views, scale, &mut ranked)?;
            if search.only_fitting {
                let rivals =
                    (0..views.len()).map(|at| Rivals::new(indexes[at], &scopes[at], &signals[at]));
                let fit = fit(&ranked, &Vec::from_iter(rivals));
                (shown, fewest) = (shown.min(fit.count), fit.fewest);
                (found.is_weak, found.chance) = (fit.is_chance, fit.chance);
            }
            ranked.truncate(if wanted > search.limit { wanted } else { shown });
            ranked
        }
    };
    for (at, candidate) in best {
        let View { number, name, db, index, .. } = views[at];
        let Some(mut hit) = questions[at].hit(db, index, candidate)? else { continue };
        (hit.book, hit.memory.book) = (number, name.map(Into::into));
        found.hits.push(hit);
    }
    Ok((shown, fewest))
}

fn by_score((_, a): &Placed, (_, b): &Placed) -> std::cmp::Ordering {
    b.score.total_cmp(&a.score)
}

/// The first `wanted` of all lists. Of equals, that of the earlier book is first.
fn merged(
    views: &[View<'_>],
    lists: Vec<Vec<Candidate>>,
    wanted: usize,
    order: impl Fn(&Placed, &Placed) -> std::cmp::Ordering,
) -> Result<Vec<Placed>> {
    let placed =
        lists.into_iter().enumerate().flat_map(|(at, it)| it.into_iter().map(move |it| (at, it)));
    let mut all = Vec::from_iter(placed);
    if views.len() == 1 {
        return Ok(all);
    }
    all.sort_by(order);
    let (mut keys, mut distinct) = (HashSet::new(), Vec::new());
    for (at, candidate) in all {
        if distinct.len() < wanted && keys.insert(views[at].db.key_of(candidate.id)?) {
            distinct.push((at, candidate));
        }
    }
    Ok(distinct)
}

/// A fact is followed up within its own book.
fn follow_up(views: &[View<'_>], scale: Scale, ranked: &mut [Placed]) -> Result<()> {
    let Some(&(first, _)) = ranked.first() else { return Ok(()) };
    let of_its_book = ranked.iter_mut().filter(|it| it.0 == first).map(|it| &mut it.1);
    changes::follow_up(views[first].db, views[first].index, scale, of_its_book)?;
    ranked.sort_by(by_score);
    Ok(())
}

impl View<'_> {
    /// A shared book may have a longer name for the project that is asked for.
    fn adapt(&self, search: &Search) -> Result<Search> {
        let mut search = search.clone();
        if let Some(name) = search.filter.project.as_mut().filter(|_| self.number > 0)
            && let Ok(meant) = self.db.projects()?.resolve(name, self.project)
        {
            *name = meant;
        }
        Ok(search)
    }

    fn newest(&self, scope: &Scope, substring: &str, wanted: usize) -> Result<Vec<Candidate>> {
        let is_asked = !substring.trim().is_empty();
        let holders = is_asked.then(|| exact::holders_of(self.db, substring)).transpose()?;
        let holds = |id| holders.as_ref().is_none_or(|it| it.contains(&id));
        let ids = self.index.timeline.iter().rev().map(|&id| id as usize);
        let ids = ids.filter(|&id| scope.allowed[id] && holds(id)).take(wanted);
        Ok(ids.map(|id| Candidate::new(id, 1.0, ScoreParts::default())).collect())
    }

    fn nearest(&self, scope: &Scope, query: &QueryVector, wanted: usize) -> Result<Vec<Candidate>> {
        let vectors = &self.index.vectors;
        let probe = vectors.probe(&query.unit, scope.size());
        let cosine = |probe: &Probe, id| vectors.best_cosine(probe, id);
        let wanted = wanted.saturating_add(RESCORED);
        let mut candidates: Vec<Candidate> = Vec::new();
        for id in probe.best(scope.ids(), wanted.saturating_add(scope.stand_ins.len()), cosine) {
            let shown = scope.stand_ins.get(&id).copied().unwrap_or(id);
            if candidates.len() < wanted && candidates.iter().all(|it| it.id != shown) {
                let exact = similar::best_passage(self.db, Texts::Memories, id, query)?;
                let score = exact.map_or(0.0, |(cosine, _)| cosine);
                candidates.push(Candidate::new(shown, score, ScoreParts::default()));
            }
        }
        candidates.sort_by(|a, b| b.score.total_cmp(&a.score));
        candidates.truncate(wanted - RESCORED);
        Ok(candidates)
    }
}
