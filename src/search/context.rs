//! Scores a memory by the conversation around it, where there is one.
//!
//! An answer often shares no word with the question that it follows. But facts that were merely
//! stored in a row, or imported at once, say nothing about each other. So context counts only as
//! far as the memories thereabouts resemble their neighbours.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use super::ScoreParts;
use super::index::Index;
use super::keywords::Matches;
use crate::store::MemoryId;

/// Memories further apart than half an hour are in different conversations.
const MAX_GAP_DAYS: f64 = 0.5 / 24.0;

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
const COHERENCE: Range<f32> = 0.05..0.15;
/// Coherence is measured once for this many places, over them and half as many on each side.
const STRETCH: usize = 8;

#[derive(Clone, Copy)]
struct Stretch {
    /// From 0 to 1.
    coherence: f32,
    mean_log_length: f32,
}

pub(super) struct Conversations<'a> {
    index: &'a Index,
    matches: &'a Matches,
    stretches: HashMap<usize, Stretch>,
}

impl<'a> Conversations<'a> {
    pub(super) fn new(index: &'a Index, matches: &'a Matches) -> Self {
        Self { index, matches, stretches: HashMap::new() }
    }

    /// The full scores of `seeds` and of their neighbours.
    pub(super) fn score_around(
        &mut self,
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

    fn context(&mut self, place: usize, own_parts: impl Fn(MemoryId) -> Option<ScoreParts>) -> f32 {
        let Stretch { coherence, mean_log_length } = self.stretch(place);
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
        let length = (self.log_length(place) - mean_log_length).clamp(-2.0, 1.0);
        coherence
            * (shared + COVERAGE_WEIGHT * coverage.iter().sum::<f32>() + LENGTH_WEIGHT * length)
    }

    /// The places near `place` in time, each with its distance and the share that it gives.
    fn neighbours(&self, place: usize) -> impl Iterator<Item = (usize, i32, f32)> {
        SHARES.into_iter().filter_map(move |(offset, share)| {
            let other = place.checked_add_signed(offset)?;
            self.are_close(place, other).then_some((other, offset.abs() as i32, share))
        })
    }

    fn stretch(&mut self, place: usize) -> Stretch {
        let start = place - place % STRETCH;
        if let Some(known) = self.stretches.get(&start) {
            return *known;
        }
        let end = (start + STRETCH + STRETCH / 2).min(self.index.timeline.len());
        let places = start.saturating_sub(STRETCH / 2)..end;
        let pairs = places.clone().filter(|&place| self.are_close(place, place + 1));
        let kinships =
            pairs.filter_map(|it| self.index.vectors.kinship(self.id(it), self.id(it + 1)));
        // Two pairs of strangers are counted in, so that a chance pair makes no conversation.
        let (sum, count) = kinships.fold((0.0, 2.0), |(sum, count), it| (sum + it, count + 1.0));
        let coherence = (sum / count - COHERENCE.start) / (COHERENCE.end - COHERENCE.start);
        let log_lengths = places.clone().map(|place| self.log_length(place));
        let mean_log_length = log_lengths.sum::<f32>() / places.len() as f32;
        let stretch = Stretch { coherence: coherence.clamp(0.0, 1.0), mean_log_length };
        *self.stretches.entry(start).or_insert(stretch)
    }

    fn are_close(&self, place: usize, other: usize) -> bool {
        let time = |place| self.index.entries[self.id(place)].created_at;
        other < self.index.timeline.len()
            && time(place).days_since(time(other)).abs() <= MAX_GAP_DAYS
    }

    fn log_length(&self, place: usize) -> f32 {
        (self.index.entries[self.id(place)].term_count.max(1) as f32).ln()
    }

    fn id(&self, place: usize) -> MemoryId {
        self.index.timeline[place] as MemoryId
    }
}
