//! BM25 over the keyword index, in units of one term that only one memory has.
//!
//! That unit keeps one shared common word from outweighing meaning, as it does when keyword scores
//! are standardised: most memories score 0, so any match looks like an outlier.

use super::index::Index;
use crate::Result;
use crate::store::{MemoryId, Snapshot};

/// How soon repeats of a term stop counting.
const SATURATION: f32 = 1.2;
/// How much a long text is held against its matches.
const LENGTH_PENALTY: f32 = 0.75;

/// A pasted page has hundreds of terms, and its longest are as good a guess at the rarest as any.
const MAX_TERMS: usize = 64;

/// Where each of a query's terms occurs, with its weight there.
#[derive(Default)]
pub(super) struct Matches(Vec<Vec<(u32, f32)>>);

impl Matches {
    pub(super) fn find(db: &Snapshot<'_>, index: &Index, terms: &[String]) -> Result<Self> {
        let mut terms: Vec<&String> = terms.iter().collect();
        terms.sort_by_key(|term| std::cmp::Reverse(term.len()));
        let (total, mean_length) = (index.timeline.len() as f32, index.mean_term_count());
        let unit = (2.0 + total).ln();
        let weigh = |term: &&String| {
            let occurrences = db.occurrences(term)?;
            let by_memory = || occurrences.chunk_by(|a, b| a == b);
            let holders = (by_memory().count() as f32).min(total);
            let rarity = (1.0 + (total - holders + 0.5) / (holders + 0.5)).ln() / unit;
            let weights = by_memory().filter_map(|repeats| {
                let length = index.entries.get(repeats[0])?.term_count as f32 / mean_length;
                let damping = SATURATION * (1.0 - LENGTH_PENALTY + LENGTH_PENALTY * length);
                let count = repeats.len() as f32;
                Some((repeats[0] as u32, rarity * count * (SATURATION + 1.0) / (count + damping)))
            });
            Ok(weights.collect())
        };
        terms.iter().take(MAX_TERMS).map(weigh).collect::<Result<_>>().map(Self)
    }

    pub(super) fn term_count(&self) -> usize {
        self.0.len()
    }

    /// Each memory's sum of weights, and how many of the terms it has.
    pub(super) fn totals(&self, memories: usize) -> Vec<(f32, u8)> {
        let mut totals = vec![(0.0, 0); memories];
        for &(id, weight) in self.0.iter().flatten() {
            let (sum, count) = &mut totals[id as usize];
            (*sum, *count) = (*sum + weight, *count + 1);
        }
        totals
    }

    /// The weight of each term in one memory.
    pub(super) fn weights(&self, id: MemoryId) -> impl Iterator<Item = f32> {
        self.0.iter().map(move |holders| {
            let found = holders.binary_search_by_key(&(id as u32), |(holder, _)| *holder);
            found.map_or(0.0, |at| holders[at].1)
        })
    }
}
