//! Scores a memory by the conversation around it, where there is one.
//!
//! An answer often shares no word with the question that it follows. But facts that were merely
//! stored in a row, or imported at once, say nothing about each other. So context counts only as
//! far as the memories thereabouts resemble their neighbours.

use std::collections::BTreeMap;
use std::ops::Range;

use super::ScoreParts;
use super::index::Index;
use super::keywords::Matches;
use crate::store::MemoryId;

/// The share of its score that a memory gets from the two before it, and from the two after.
const SHARES: [(isize, f32); 4] = [(-2, 0.2), (-1, 0.4), (1, 0.15), (2, 0.15)];
/// Only the part of a neighbour's score above this is shared.
const SHARED_ABOVE: f32 = 1.0;
/// For the query's terms in a memory or its neighbours, each counted once.
const COVERAGE_WEIGHT: f32 = 1.5;
const COVERAGE_PER_STEP: f32 = 0.85;
/// For each factor of e by which a turn is longer than those around it, and so says more.
const LENGTH_WEIGHT: f32 = 1.0;

/// The mean kinship of neighbours at which context starts to count, and at which it counts fully.
const COHERENCE: Range<f32> = 0.07..0.12;
/// It is measured over this many memories on each side.
const REACH: usize = 32;
/// So many pairs of strangers are counted in, so that a chance pair makes no conversation.
const STRANGERS: f32 = 4.0;
/// Texts that are longer than this on average stand by themselves.
const MAX_MEAN_TERMS: f32 = 100.0;

/// The part of a conversation that lies around one memory.
struct Stretch {
    /// From 0 to 1.
    coherence: f32,
    mean_terms: f32,
}

pub(super) struct Conversations<'a> {
    index: &'a Index,
    matches: &'a Matches,
}

impl<'a> Conversations<'a> {
    pub(super) fn new(index: &'a Index, matches: &'a Matches) -> Self {
        Self { index, matches }
    }

    /// The full scores of `seeds` and of their neighbours.
    pub(super) fn score_around(
        &self,
        seeds: &[MemoryId],
        own_parts: impl Fn(MemoryId) -> Option<ScoreParts>,
    ) -> Vec<(MemoryId, ScoreParts)> {
        let mut places = BTreeMap::new();
        for place in seeds.iter().map(|&seed| self.index.position(seed)) {
            let is_conversation = self.stretch(place).coherence > 0.0;
            let around =
                self.neighbours(place).filter(|_| is_conversation).map(|(other, ..)| other);
            places.extend(around.chain([place]).map(|place| (place, self.id(place))));
        }
        let score = |(place, id)| {
            let own = own_parts(id)?;
            Some((id, ScoreParts { context: self.context(place, &own_parts), ..own }))
        };
        places.into_iter().filter_map(score).collect()
    }

    fn context(&self, place: usize, own_parts: impl Fn(MemoryId) -> Option<ScoreParts>) -> f32 {
        let Stretch { coherence, mean_terms } = self.stretch(place);
        if coherence == 0.0 {
            return 0.0;
        }
        let mut coverage: Vec<f32> = self.matches.weights(self.id(place)).collect();
        let mut shared = 0.0;
        for (other, steps, share) in self.neighbours(place) {
            let Some(parts) = own_parts(self.id(other)) else { continue };
            shared += share * (parts.meaning + parts.keywords - SHARED_ABOVE).max(0.0);
            for (best, weight) in coverage.iter_mut().zip(self.matches.weights(self.id(other))) {
                *best = best.max(weight * COVERAGE_PER_STEP.powi(steps));
            }
        }
        let terms = self.index.entries[self.id(place)].term_count as f32;
        let length = ((1.0 + terms) / (1.0 + mean_terms)).ln().clamp(-2.0, 1.0);
        coherence
            * (shared + COVERAGE_WEIGHT * coverage.iter().sum::<f32>() + LENGTH_WEIGHT * length)
    }

    /// The places near `place` in time, each with its distance and the share that it gives.
    fn neighbours(&self, place: usize) -> impl Iterator<Item = (usize, i32, f32)> {
        SHARES.into_iter().filter_map(move |(offset, share)| {
            Some((self.index.turn_near(place, offset)?, offset.abs() as i32, share))
        })
    }

    fn stretch(&self, place: usize) -> Stretch {
        let Index { timeline, entries, bonds, .. } = self.index;
        let around =
            &timeline[place.saturating_sub(REACH)..(place + REACH + 1).min(timeline.len())];
        let (mut kinship, mut pairs, mut terms, mut turns) = (0.0, STRANGERS, 0.0, 0.0_f32);
        for id in around.iter().map(|&id| id as MemoryId).filter(|&id| self.index.may_be_turn(id)) {
            (terms, turns) = (terms + entries[id].term_count as f32, turns + 1.0);
            if let Some(bond) = bonds[id] {
                (kinship, pairs) = (kinship + bond, pairs + 1.0);
            }
        }
        let mean_terms = terms / turns.max(1.0);
        let coherence = (kinship / pairs - COHERENCE.start) / (COHERENCE.end - COHERENCE.start);
        let is_talk = mean_terms <= MAX_MEAN_TERMS && self.neighbours(place).next().is_some();
        Stretch { coherence: if is_talk { coherence.clamp(0.0, 1.0) } else { 0.0 }, mean_terms }
    }

    fn id(&self, place: usize) -> MemoryId {
        self.index.timeline[place] as MemoryId
    }
}
