//! Where a reply ends if nobody said how long it should be.

use super::hits::{Candidate, NEAREST};
use super::index::{Index, Scope};
use super::signals::Signals;

/// A hit with less than half the best score is seldom the answer. That margin stays within these.
const MARGINS: (f32, f32) = (1.5, 3.0);
/// In a smaller store, the right memory cannot stand out far enough to tell.
const TELLING_STORE: usize = 100;
/// Among no more than these, it cannot be told where the scores fall away.
const FEW: usize = 3;

pub(super) struct Fit {
    /// How many hits are worth showing.
    pub(super) count: usize,
    /// How many of those are shown even if their meaning is far from the query's.
    pub(super) fewest: usize,
    /// Whether not even the best stands out.
    pub(super) is_chance: bool,
    /// The score that the best could have by chance.
    pub(super) chance: f32,
}

/// What was searched in one book.
pub(super) struct Rivals<'a> {
    index: &'a Index,
    signals: &'a Signals<'a>,
    memories: usize,
    /// Those that are no chunks.
    written: usize,
}

impl<'a> Rivals<'a> {
    pub(super) fn new(index: &'a Index, scope: &Scope, signals: &'a Signals<'a>) -> Self {
        let written = scope.ids().filter(|&id| !index.belongings.of(id).is_document).count();
        Self { index, signals, memories: scope.size(), written }
    }
}

/// Each of `ranked` comes with its place among `books`.
pub(super) fn fit(ranked: &[(usize, Candidate)], books: &[Rivals<'_>]) -> Fit {
    let memories: usize = books.iter().map(|it| it.memories).sum();
    let written: usize = books.iter().map(|it| it.written).sum();
    let chance_of = |(at, it): &(usize, Candidate)| {
        // Chunks give way to what was written as a memory, and so are no rivals of it.
        let is_document = books[*at].index.belongings.of(it.id).is_document;
        let rivals = if is_document { memories } else { written };
        // About the highest of that many draws from a normal distribution.
        books[*at].signals.probe.as_ref().map_or(0.0, |_| (2.0 * (rivals as f32).ln()).sqrt())
    };
    let chance = ranked.first().map_or(0.0, chance_of);
    let stands_out = |placed @ (at, it): &(usize, Candidate)| {
        it.parts.sum() - it.parts.kind >= chance_of(placed)
            || it.parts.change > 0.0
            || books[*at].signals.keywords.has_all_terms(it.id)
    };
    let best = ranked.first().map_or(0.0, |(_, it)| it.parts.sum());
    let least = best - (best / 2.0).clamp(MARGINS.0, MARGINS.1);
    let is_near = |(_, it): &(usize, Candidate)| it.parts.sum() >= least || it.parts.change > 0.0;
    if memories <= FEW {
        let last = ranked.iter().rposition(|it| is_near(it) || it.1.parts.project >= 0.0);
        return Fit {
            count: last.map_or(0, |last| last + 1),
            fewest: FEW,
            is_chance: false,
            chance,
        };
    }
    let near = &ranked[..ranked.iter().rposition(is_near).map_or(0, |last| last + 1)];
    let last = near.iter().rposition(stands_out);
    let count = last.map_or(0, |last| last + 1).max(NEAREST).min(near.len());
    let is_chance = last.is_none() && !near.is_empty() && memories >= TELLING_STORE;
    Fit { count, fewest: NEAREST, is_chance, chance }
}
