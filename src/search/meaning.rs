//! How far a memory's similarity to the query stands out, in standard deviations.

use super::vectors::{Probe, Vectors};
use crate::store::MemoryId;

/// A long text's meaning is this much its best passage's, and otherwise that of the whole.
const BEST_PASSAGE_SHARE: f32 = 0.7;
/// A small store borrows this many memories with the usual deviation.
const PRIOR: (f32, f32) = (10.0, 0.1);

pub(super) struct Meaning {
    mean: f32,
    per_deviation: f32,
}

impl Meaning {
    /// A keyword hit that has no vectors yet is taken to be fairly close.
    pub(super) const UNKNOWN: f32 = 2.0;
    /// The spread of similarities is estimated from this many memories.
    pub(super) const SAMPLE: usize = 512;

    pub(super) fn new(
        vectors: &Vectors,
        probe: Option<&Probe>,
        sample: impl Iterator<Item = usize>,
    ) -> Self {
        Self::among(vectors.spread(), sample.filter_map(|id| similarity(vectors, probe?, id)))
    }

    pub(super) fn among(spread: f32, similarities: impl Iterator<Item = f32>) -> Self {
        let (prior_count, prior_deviation) = (PRIOR.0, PRIOR.1 * spread);
        let (mut count, mut sum, mut squares) =
            (prior_count, 0.0, prior_count * prior_deviation.powi(2));
        for similarity in similarities {
            (count, sum, squares) = (count + 1.0, sum + similarity, squares + similarity.powi(2));
        }
        let mean = sum / count;
        Self { mean, per_deviation: (squares / count - mean * mean).max(1e-6).sqrt().recip() }
    }

    #[inline(always)]
    pub(super) fn of(&self, vectors: &Vectors, probe: &Probe, id: MemoryId) -> Option<f32> {
        Some(self.standing(similarity(vectors, probe, id)?))
    }

    #[inline(always)]
    pub(super) fn standing(&self, similarity: f32) -> f32 {
        (similarity - self.mean) * self.per_deviation
    }
}

#[inline]
fn similarity(vectors: &Vectors, probe: &Probe, id: MemoryId) -> Option<f32> {
    of_text(vectors.rows(id).map(|row| vectors.centred(probe, row)))
}

/// From the similarity of the whole, and then those of its passages.
#[inline(always)]
pub(super) fn of_text(mut similarities: impl Iterator<Item = f32>) -> Option<f32> {
    let whole = similarities.next()?;
    let best_passage = similarities.reduce(f32::max).unwrap_or(whole);
    Some(whole + BEST_PASSAGE_SHARE * (best_passage - whole))
}
