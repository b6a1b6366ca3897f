//! Finds many memories' nearest neighbours at once, for consolidation and clean-up.

use std::sync::atomic::{AtomicUsize, Ordering};

use hnsw_rs::prelude::{Distance, Hnsw};

use super::best::best;
use super::vectors::{Probe, Vectors};
use crate::model::Embedding;
use crate::threads::beside;
use crate::{Progress, Result};

/// Comparing all pairs still won at 30,000, but its time grows with the square, and a graph's does not.
const GRAPH_WINS_FROM: usize = 40_000;

const GRAPH_DEGREE: usize = 12;
const GRAPH_LAYERS: usize = 16;
const BUILD_BREADTH: usize = 48;
const SEARCH_BREADTH: usize = 48;

/// So many probes stay in the processor's first cache while every row passes by once.
const BLOCK: usize = 32;

const TASK: &str = "Finding neighbours";

/// Points with their cosines, nearest first.
pub(crate) type Neighbours = Vec<(usize, f32)>;

/// One vector for each of some memories, numbered in the order in which they were added.
/// The same points in the same order always give the same neighbours.
#[derive(Default)]
pub(crate) struct Points(Vectors);

/// Which neighbours are wanted.
#[derive(Clone, Copy)]
pub(crate) struct Reach {
    pub(crate) count: usize,
    pub(crate) min_cosine: f32,
}

impl Points {
    /// Returns false, and adds nothing, if the vectors do not fit the others.
    pub(crate) fn push(&mut self, embedding: &Embedding) -> bool {
        let point = self.0.row_count();
        self.0.put(point, &embedding.as_one_passage(), 0..0);
        self.0.row_count() > point
    }

    /// The neighbours of each of the points `of`.
    pub(crate) fn neighbours(
        &self,
        of: &[usize],
        reach: Reach,
        progress: &dyn Progress,
    ) -> Result<Vec<Neighbours>> {
        // Scanning costs a pass for each point asked about, and the graph about the same however few are.
        if of.len() < GRAPH_WINS_FROM {
            self.scan(of, reach, progress)
        } else {
            self.walk(of, reach, progress)
        }
    }

    fn scan(&self, of: &[usize], reach: Reach, progress: &dyn Progress) -> Result<Vec<Neighbours>> {
        let mut found = Vec::with_capacity(of.len());
        for block in of.chunks(BLOCK) {
            progress.step(TASK, found.len(), Some(of.len()))?;
            let mut lists: Vec<(Probe, Vec<(f32, usize)>)> =
                block.iter().map(|&point| (self.0.probe_of_row(point), Vec::new())).collect();
            for other in 0..self.0.row_count() {
                for (probe, near) in &mut lists {
                    let cosine = self.0.cosine(probe, other);
                    if cosine >= reach.min_cosine {
                        near.push((cosine, other));
                    }
                }
            }
            let keep = |(&point, (probe, near)): (&usize, (Probe, Vec<_>))| {
                self.keep_nearest(point, &probe, best(near.into_iter(), reach.count + 1), reach)
            };
            found.extend(block.iter().zip(lists).map(keep));
        }
        Ok(found)
    }

    fn walk(&self, of: &[usize], reach: Reach, progress: &dyn Progress) -> Result<Vec<Neighbours>> {
        let count = self.0.row_count();
        let probes: Vec<Probe> = (0..count).map(|point| self.0.probe_of_row(point)).collect();
        let distance = CosineDistance { vectors: &self.0, probes: &probes };
        // The graph holds only each point's number. Inserting on one thread keeps it repeatable.
        let graph = Hnsw::new(GRAPH_DEGREE, count, GRAPH_LAYERS, BUILD_BREADTH, distance);
        let steps = Some(count + of.len());
        for point in 0..count {
            progress.step(TASK, point, steps)?;
            graph.insert((&[point], point));
        }
        let done = AtomicUsize::new(count);
        let search = |&point: &usize| {
            progress.step(TASK, done.fetch_add(1, Ordering::Relaxed), steps)?;
            let near = graph.search(&[point], reach.count + 1, SEARCH_BREADTH);
            let near = near.iter().map(|it| it.d_id).collect();
            Ok(self.keep_nearest(point, &probes[point], near, reach))
        };
        let (first, second) = of.split_at(of.len() / 2);
        let search_all = |points: &[usize]| points.iter().map(search).collect::<Result<Vec<_>>>();
        let (first, second) = beside(|| search_all(first), || search_all(second));
        Ok(first?.into_iter().chain(second?).collect())
    }

    fn keep_nearest(
        &self,
        point: usize,
        probe: &Probe,
        nearest: Vec<usize>,
        reach: Reach,
    ) -> Neighbours {
        let others = nearest.into_iter().filter(|&other| other != point);
        let measured = others.map(|other| (other, self.0.cosine(probe, other).min(1.0)));
        measured.filter(|(_, cosine)| *cosine >= reach.min_cosine).take(reach.count).collect()
    }
}

struct CosineDistance<'a> {
    vectors: &'a Vectors,
    probes: &'a [Probe],
}

impl Distance<usize> for CosineDistance<'_> {
    /// The graph panics on a negative distance, which rounding could give.
    fn eval(&self, one: &[usize], other: &[usize]) -> f32 {
        (1.0 - self.vectors.cosine(&self.probes[one[0]], other[0])).max(0.0)
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::StdRng;
    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::model::{ModelId, Passage, Vector};

    const REACH: Reach = Reach { count: 5, min_cosine: 0.3 };

    /// Groups of about twenty points around random directions.
    fn clustered(count: usize) -> Points {
        let mut random = StdRng::seed_from_u64(1);
        let mut noise = || (0..384).map(|_| random.random_range(-1.0..1.0)).collect::<Vec<f32>>();
        let centres: Vec<_> = (0..count / 20).map(|_| noise()).collect();
        let mut points = Points::default();
        for centre in centres.iter().cycle().take(count) {
            let sum: Vec<f32> = centre.iter().zip(noise()).map(|(a, b)| (a + b) / 16.0).collect();
            let passages = vec![Passage { span: 0..0, vector: Vector::from_unit(&sum) }];
            assert!(points.push(&Embedding {
                model: ModelId([0; 8]),
                text_digest: [0; 8],
                passages
            }));
        }
        points
    }

    #[test]
    fn the_graph_finds_what_the_exact_scan_does_and_repeats_itself() {
        let (points, all) = (clustered(400), Vec::from_iter(0..400));
        let (exact, walked) =
            (points.scan(&all, REACH, &()).unwrap(), points.walk(&all, REACH, &()).unwrap());
        assert!(exact.iter().all(|neighbours| neighbours.len() == REACH.count));
        let shared = |(exact, walked): (&Neighbours, &Neighbours)| {
            exact.iter().filter(|it| walked.contains(it)).count()
        };
        let recalled: usize = exact.iter().zip(&walked).map(shared).sum();
        assert!(recalled >= all.len() * REACH.count * 95 / 100, "{recalled}");
        assert_eq!(points.walk(&all, REACH, &()).unwrap(), walked);
    }
}
