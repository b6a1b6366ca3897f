//! An 8-bit copy of every memory's vectors, laid out for one pass over all of them.

mod rows;
mod saving;
mod scan;
mod sketch;

use std::ops::Range;

use rows::Rows;
use serde::{Deserialize, Serialize};
use sketch::Sketches;

use super::best::{best, best_in_any_order};
use crate::model::{Embedding, Space, Vector};
use crate::store::MemoryId;

/// The mean of this many vectors is as good as the mean of all.
const MEAN_SAMPLE: usize = 8192;
/// The mean of a few memories says more about them than about the store, so it is drawn toward 0.
const MEAN_PRIOR_COUNT: f32 = 20.0;

/// Rows lie in the order in which they were embedded. Going through all of them in that order is
/// several times quicker for each than picking them out by memory.
const SWEEP_ABOVE_ONE_IN: usize = 5;

/// From this many rows on, sketches choose the memories whose rows are read.
const SKETCH_FROM_ROWS: usize = 16_000;
/// They choose one in so many, but no fewer than this, and several for each that is wanted.
const SHORTLIST_ONE_IN: usize = 64;
const MIN_SHORTLIST: usize = 1500;
const SHORTLISTED_PER_WANTED: usize = 16;

#[derive(Clone)]
pub(super) struct QueryVector {
    pub(super) space: Space,
    pub(super) unit: Vec<f32>,
}

/// A unit vector, ready to be compared with rows.
pub(super) struct Probe {
    fixed: Vec<i16>,
    /// Its dot product with the store's mean.
    along_mean: f32,
    /// Its cosine with every row, if it was worth taking them all at once.
    swept: Vec<f32>,
    /// The same vector with estimates for those cosines, and how many memories they are for.
    rough: Option<(Box<Probe>, usize)>,
}

impl Probe {
    /// The `count` best of `ids` by `score`, best first.
    pub(super) fn best(
        &self,
        ids: impl Iterator<Item = MemoryId>,
        count: usize,
        score: impl Fn(&Self, MemoryId) -> Option<f32>,
    ) -> Vec<MemoryId> {
        let Some((rough, memories)) = &self.rough else {
            return best(ids.filter_map(|id| Some((score(self, id)?, id))), count);
        };
        let for_wanted = count.saturating_mul(SHORTLISTED_PER_WANTED);
        let length = (memories / SHORTLIST_ONE_IN).max(MIN_SHORTLIST).max(for_wanted);
        let shortlist =
            best_in_any_order(ids.filter_map(|id| Some((score(rough, id)?, id))), length);
        best(shortlist.into_iter().filter_map(|(_, id)| Some((score(self, id)?, id))), count)
    }
}

/// The mean of a store's vectors. Without taking it away, comparisons are dominated by what all of
/// its memories have in common.
#[derive(Default)]
pub(super) struct Centre {
    mean: Vec<f32>,
    fixed: Vec<i16>,
    squared: f32,
}

impl Centre {
    /// Of several stores, each with its share of all their memories.
    pub(super) fn of<'a>(stores: impl Iterator<Item = (&'a Vectors, f32)>) -> Self {
        let mut mean = Vec::new();
        for (Vectors { centre, .. }, share) in stores {
            mean.resize(mean.len().max(centre.mean.len()), 0.0);
            mean.iter_mut().zip(&centre.mean).for_each(|(sum, part)| *sum += share * part);
        }
        Self::at(mean)
    }

    fn at(mean: Vec<f32>) -> Self {
        let squared = mean.iter().map(|part| part * part).sum();
        Self { fixed: Vector::from_unit(&mean).fixed().collect(), squared, mean }
    }

    pub(super) fn probe(&self, unit: &[f32]) -> Probe {
        let along_mean = unit.iter().zip(&self.mean).map(|(a, b)| a * b).sum();
        let fixed = Vector::from_unit(unit).fixed().collect();
        Probe { fixed, along_mean, swept: Vec::new(), rough: None }
    }

    /// What taking it from a vector and a row adds to their dot product.
    fn offset(&self, along_mean: f32, row: &RowInfo) -> f32 {
        self.squared - along_mean - row.along_mean
    }

    fn distance(&self, along_mean: f32) -> f32 {
        (1.0 - 2.0 * along_mean + self.squared).max(0.01).sqrt()
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct RowInfo {
    /// Turns a dot product in fixed point into a cosine.
    scale: f32,
    along_mean: f32,
    /// One over the row's distance from the mean.
    closeness: f32,
}

#[derive(Default)]
pub(super) struct Vectors {
    components: Rows,
    info: Vec<RowInfo>,
    /// Empty while the store is small.
    sketches: Sketches,
    /// Each memory's rows. The first stands for its whole text, and any others for its passages.
    rows: Vec<Range<u32>>,
    centre: Centre,
    rows_when_centred: usize,
    /// The cosine of texts that have nothing in common.
    unrelated: f32,
}

impl Vectors {
    pub(super) fn in_space(space: Option<Space>) -> Self {
        Self { unrelated: space.map_or(0.0, |space| space.scale.unrelated), ..Self::default() }
    }

    /// How far the model's vectors lie from their mean, at most 1.
    pub(super) fn spread(&self) -> f32 {
        (1.0 - self.unrelated).sqrt()
    }

    pub(super) fn row_count(&self) -> usize {
        self.info.len()
    }

    pub(super) fn size_in_bytes(&self) -> usize {
        self.components.size_in_bytes()
            + self.info.len() * size_of::<RowInfo>()
            + self.sketches.size_in_bytes()
    }

    pub(super) fn rows(&self, id: MemoryId) -> Range<usize> {
        self.rows.get(id).map_or(0..0, |rows| rows.start as usize..rows.end as usize)
    }

    /// Forgets a memory's rows, and returns them for [`Self::put`] to use again.
    pub(super) fn release(&mut self, id: MemoryId) -> Range<usize> {
        let rows = self.rows(id);
        if !rows.is_empty() {
            self.rows[id] = 0..0;
        }
        rows
    }

    pub(super) fn put(&mut self, id: MemoryId, embedding: &Embedding, free: Range<usize>) {
        let passages = embedding.passages.iter().map(|passage| &passage.vector);
        let whole = (passages.len() > 1).then(|| Vector::from_unit(&embedding.centroid()));
        let vectors: Vec<&Vector> = whole.iter().chain(passages).collect();
        if self.components.width == 0 {
            self.components.width = vectors.first().map_or(0, |vector| vector.fixed().len());
        }
        if self.components.width == 0
            || vectors.iter().any(|vector| vector.fixed().len() != self.components.width)
        {
            return;
        }
        let fits = free.len() == vectors.len() && self.components.may_change(free.start);
        let start = if fits { free.start } else { self.info.len() };
        let end = start + vectors.len();
        if end > self.info.len() {
            self.info.resize(end, RowInfo { scale: 0.0, along_mean: 0.0, closeness: 1.0 });
        }
        for (row, vector) in (start..end).zip(vectors) {
            self.quantize(row, vector);
        }
        if self.rows.len() <= id {
            self.rows.resize(id + 1, 0..0);
        }
        self.rows[id] = start as u32..end as u32;
    }

    pub(super) fn has_outgrown_centre(&self) -> bool {
        self.info.len() > self.rows_when_centred + self.rows_when_centred / 8
    }

    /// Takes the mean anew, if the store has grown by an eighth since, and says whether it did.
    pub(super) fn recentre_if_due(&mut self, sample: impl Fn(usize) -> Vec<MemoryId>) -> bool {
        if !self.has_outgrown_centre() {
            return false;
        }
        let (mut sum, mut count) = (vec![0.0; self.components.width], 0.0_f32);
        for rows in
            sample(MEAN_SAMPLE).into_iter().map(|id| self.rows(id)).filter(|it| !it.is_empty())
        {
            sum.iter_mut().zip(self.unit(rows.start)).for_each(|(sum, part)| *sum += part);
            count += 1.0;
        }
        // In a narrow cone, at least so much is taken away that unrelated texts come to 0.
        let squared_mean = self.unrelated + (1.0 - self.unrelated) / count.max(1.0);
        let of_the_cone = (1.0 - (1.0 - self.unrelated / squared_mean).sqrt()) / count.max(1.0);
        let weight = of_the_cone.max((count + MEAN_PRIOR_COUNT).recip());
        self.centre = Centre::at(sum.into_iter().map(|part| part * weight).collect());
        self.rows_when_centred = self.info.len();
        (0..self.info.len()).for_each(|row| self.measure(row));
        true
    }

    /// Prepares to compare `unit` with about this many memories.
    pub(super) fn probe(&self, unit: &[f32], memories: usize) -> Probe {
        let mut probe = self.centre.probe(unit);
        let along_mean = probe.along_mean;
        let is_worth_a_shortlist =
            memories > MIN_SHORTLIST.max(self.rows.len() / SHORTLIST_ONE_IN) * 2;
        if !self.sketches.is_empty() && is_worth_a_shortlist && unit.len() == self.components.width
        {
            let swept = self.estimates(unit, along_mean);
            let rough = Probe { fixed: Vec::new(), along_mean, swept, rough: None };
            probe.rough = Some((rough.into(), memories));
        } else if memories * SWEEP_ABOVE_ONE_IN > self.rows.len() {
            probe.swept = (0..self.info.len()).map(|row| self.cosine(&probe, row)).collect();
        }
        probe
    }

    /// The same for a memory's own text.
    pub(super) fn probe_like(&self, id: MemoryId, memories: usize) -> Probe {
        self.probe(&Vec::from_iter(self.rows(id).take(1).flat_map(|row| self.unit(row))), memories)
    }

    /// About the cosine of `unit` with each row. It undoes [`Self::centred`].
    fn estimates(&self, unit: &[f32], along_mean: f32) -> Vec<f32> {
        let offsets: Vec<f32> = unit.iter().zip(&self.centre.mean).map(|(a, b)| a - b).collect();
        let distance = offsets.iter().map(|it| it * it).sum::<f32>().sqrt();
        let mut cosines = self.sketches.cosines(&offsets);
        for (cosine, info) in cosines.iter_mut().zip(&self.info) {
            *cosine = *cosine * distance / info.closeness - self.centre.offset(along_mean, info);
        }
        cosines
    }

    pub(super) fn probe_of_row(&self, row: usize) -> Probe {
        let scale = self.info[row].scale * Vector::ONE * Vector::ONE;
        let fixed = self.converted(row, |part| (f32::from(part) * scale) as i16);
        Probe { fixed, along_mean: self.info[row].along_mean, swept: Vec::new(), rough: None }
    }

    #[inline]
    pub(super) fn cosine(&self, probe: &Probe, row: usize) -> f32 {
        let exact = || self.dot(&probe.fixed, row) * self.info[row].scale;
        probe.swept.get(row).copied().unwrap_or_else(exact)
    }

    /// The cosine of a text's best passage.
    pub(super) fn best_cosine(&self, probe: &Probe, id: MemoryId) -> Option<f32> {
        let rows = self.rows(id);
        let passages = rows.clone().skip(usize::from(rows.len() > 1));
        passages.map(|row| self.cosine(probe, row)).reduce(f32::max)
    }

    /// The cosine as seen from the mean, times the probe's own distance from it.
    #[inline]
    pub(super) fn centred(&self, probe: &Probe, row: usize) -> f32 {
        let info = &self.info[row];
        (self.cosine(probe, row) + self.centre.offset(probe.along_mean, info)) * info.closeness
    }

    /// The same from another centre than the store's own. It takes twice as long.
    pub(super) fn centred_on(&self, centre: &Centre, probe: &Probe, row: usize) -> f32 {
        let info = self.seen_from(centre, row);
        (self.cosine(probe, row) + centre.offset(probe.along_mean, &info)) * info.closeness
    }

    /// The cosine of two memories as seen from the mean: about 0 if they are unrelated.
    pub(super) fn kinship(&self, one: MemoryId, other: MemoryId) -> Option<f32> {
        let (one, other) = (self.rows(one).next()?, self.rows(other).next()?);
        let widened = self.converted(one, i16::from);
        let [first, second] = [one, other].map(|row| self.info[row]);
        let scale = first.scale * second.scale * Vector::ONE * Vector::ONE;
        let cosine = self.dot(&widened, other) * scale;
        let offset = self.centre.offset(first.along_mean, &second);
        Some((cosine + offset) * first.closeness * second.closeness)
    }

    /// The same for a probe and a memory.
    pub(super) fn kinship_with(&self, probe: &Probe, id: MemoryId) -> Option<f32> {
        Some(self.centred(probe, self.rows(id).next()?) / self.centre.distance(probe.along_mean))
    }

    fn seen_from(&self, centre: &Centre, row: usize) -> RowInfo {
        let scale = self.info[row].scale;
        let along_mean = self.dot(&centre.fixed, row) * scale;
        RowInfo { scale, along_mean, closeness: centre.distance(along_mean).recip() }
    }

    #[inline(always)]
    fn dot(&self, fixed: &[i16], row: usize) -> f32 {
        self.components.with(row, |parts| scan::dot(fixed, parts)) as f32
    }

    fn converted<T>(&self, row: usize, convert: impl Fn(i8) -> T) -> Vec<T> {
        self.components.with(row, |parts| parts.iter().copied().map(convert).collect())
    }

    fn unit(&self, row: usize) -> impl Iterator<Item = f32> {
        let scale = self.info[row].scale * Vector::ONE;
        self.converted(row, |part| f32::from(part) * scale).into_iter()
    }

    fn quantize(&mut self, row: usize, vector: &Vector) {
        let largest = vector.fixed().map(i16::unsigned_abs).max().unwrap_or(0).max(1);
        // Integer arithmetic, which the compiler vectorises: a first load does this for every row.
        let factor = (127 << 16) / i32::from(largest);
        let target = self.components.get_mut(row);
        for (target, part) in target.iter_mut().zip(vector.fixed()) {
            *target = ((i32::from(part) * factor + (1 << 15)) >> 16) as i8;
        }
        self.info[row].scale = 65536.0 / factor as f32 / Vector::ONE / Vector::ONE;
        self.measure(row);
    }

    fn measure(&mut self, row: usize) {
        self.info[row] = self.seen_from(&self.centre, row);
        if self.rows_when_centred >= SKETCH_FROM_ROWS {
            let offsets: Vec<f32> =
                self.unit(row).zip(&self.centre.mean).map(|(a, b)| a - b).collect();
            self.sketches.put(row, &offsets);
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::StdRng;
    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::model::{ModelId, Passage};

    #[test]
    fn a_shortlist_by_sketches_keeps_the_nearest_also_of_rows_that_came_later() {
        let mut chance = StdRng::seed_from_u64(1);
        // All lean one way, as a model's do, and each belongs to one of some topics.
        let mut near = |centre: &[f32]| {
            let parts: Vec<f32> =
                centre.iter().map(|it| it + chance.random_range(-0.1..0.1)).collect();
            let length = parts.iter().map(|it| it * it).sum::<f32>().sqrt();
            Vec::from_iter(parts.iter().map(|it| it / length))
        };
        let topics = Vec::from_iter((0..500).map(|_| near(&[0.03; 300])));
        let (mut vectors, count) = (Vectors::default(), SKETCH_FROM_ROWS + 1000);
        for id in 0..count {
            let passages =
                vec![Passage { span: 0..0, vector: Vector::from_unit(&near(&topics[id % 500])) }];
            vectors.put(
                id,
                &Embedding { model: ModelId([0; 8]), text_digest: [0; 8], passages },
                0..0,
            );
            assert!(id != SKETCH_FROM_ROWS || vectors.recentre_if_due(|_| (0..=id).collect()));
        }
        for topic in &topics[..10] {
            let probe = vectors.probe(&near(topic), count);
            let cosine = |probe: &Probe, row| Some(vectors.cosine(probe, row));
            let exact = best((0..count).map(|row| (vectors.cosine(&probe, row), row)), 10);
            assert!(probe.rough.is_some());
            assert_eq!(probe.best(0..count, 10, cosine), exact);
        }
    }
}
