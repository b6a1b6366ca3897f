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

pub(super) fn fit(
    ranked: &[Candidate],
    signals: &Signals<'_>,
    index: &Index,
    scope: &Scope,
) -> Fit {
    let is_document = |id| index.belongings.of(id).is_document;
    let (memories, written) = (scope.size(), scope.ids().filter(|&id| !is_document(id)).count());
    let chance_of = |it: &Candidate| {
        // Chunks give way to what was written as a memory, and so are no rivals of it.
        let rivals = if is_document(it.id) { memories } else { written };
        // About the highest of that many draws from a normal distribution.
        signals.probe.as_ref().map_or(0.0, |_| (2.0 * (rivals as f32).ln()).sqrt())
    };
    let chance = ranked.first().map_or(0.0, chance_of);
    let stands_out = |it: &Candidate| {
        it.parts.sum() - it.parts.kind >= chance_of(it)
            || it.parts.change > 0.0
            || signals.keywords.has_all_terms(it.id)
    };
    let best = ranked.first().map_or(0.0, |it| it.parts.sum());
    let least = best - (best / 2.0).clamp(MARGINS.0, MARGINS.1);
    let is_near = |it: &Candidate| it.parts.sum() >= least || it.parts.change > 0.0;
    if memories <= FEW {
        let last = ranked.iter().rposition(|it| is_near(it) || it.parts.project >= 0.0);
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
