//! Adds up a hybrid score. `docs/benchmarks.md` shows what each signal is worth.

use std::collections::HashMap;

use super::ScoreParts;
use super::best::best;
use super::context::Conversations;
use super::index::{Index, Scope};
use super::keywords::Matches;
use super::vectors::Probe;
use crate::model::TimeWindow;
use crate::store::MemoryId;

const KEYWORD_WEIGHT: f32 = 1.5;
/// For having every term, so that a name or an identifier finds the memory that holds it.
const ALL_TERMS_WEIGHT: f32 = 3.0;
const SUBJECT_BONUS: f32 = 2.0;
const DATE_BONUS: f32 = 3.0;
/// A long text's meaning is this much its best passage's, and otherwise that of the whole.
const BEST_PASSAGE_SHARE: f32 = 0.7;
/// A keyword hit that has no vectors yet is taken to be fairly close in meaning.
const UNKNOWN_MEANING: f32 = 2.0;

/// The spread of similarities is estimated from this many memories.
const SPREAD_SAMPLE: usize = 512;
/// A small store borrows this many memories with the usual spread.
const SPREAD_PRIOR: (f32, f32) = (10.0, 0.1);

/// How many of the best memories have their surroundings looked at, beyond those wanted.
const EXTRA_SEEDS: usize = 50;

/// What a query says, in the forms that the signals need.
pub(super) struct Signals<'a> {
    pub(super) probe: Option<Probe>,
    pub(super) matches: &'a Matches,
    pub(super) subjects: Vec<u32>,
    pub(super) named_time: Option<TimeWindow>,
}

struct Scorer<'a> {
    index: &'a Index,
    signals: &'a Signals<'a>,
    keyword_totals: Vec<(f32, u8)>,
    /// The mean similarity, and one over its standard deviation.
    spread: (f32, f32),
}

/// The best memories in `scope`, best first.
pub(super) fn rank(
    index: &Index,
    scope: &Scope,
    signals: &Signals<'_>,
    wanted: usize,
) -> Vec<(MemoryId, ScoreParts)> {
    let scorer = Scorer::new(index, signals);
    let probe = signals.probe.as_ref();
    let own_parts = |id: MemoryId| scope.allowed[id].then(|| scorer.parts(probe, id)).flatten();
    let conversations = Conversations::new(index, signals.matches);
    let mut seed_count = wanted.saturating_add(EXTRA_SEEDS);
    loop {
        let seeds = match probe {
            Some(probe) => probe
                .best(scope.ids(), seed_count, |it, id| Some(scorer.parts(Some(it), id)?.sum())),
            None => best(scope.ids().filter_map(|id| Some((own_parts(id)?.sum(), id))), seed_count),
        };
        let mut found: HashMap<MemoryId, ScoreParts> = HashMap::new();
        for (id, parts) in conversations.score_around(&seeds, own_parts) {
            let shown =
                found.entry(scope.stand_ins.get(&id).copied().unwrap_or(id)).or_insert(parts);
            if parts.sum() > shown.sum() {
                *shown = parts;
            }
        }
        // Many seeds can stand in for one summary.
        if found.len() >= wanted || seeds.len() < seed_count {
            let ranked = best(found.iter().map(|(&id, parts)| (parts.sum(), id)), wanted);
            return ranked.into_iter().map(|id| (id, found[&id])).collect();
        }
        seed_count *= 4;
    }
}

impl<'a> Scorer<'a> {
    fn new(index: &'a Index, signals: &'a Signals<'a>) -> Self {
        let keyword_totals = signals.matches.totals(index.entries.len());
        let mut scorer = Self { index, signals, keyword_totals, spread: (0.0, 1.0) };

        let step = index.timeline.len().div_ceil(SPREAD_SAMPLE).max(1);
        let sample = index.timeline.iter().step_by(step);
        let sample = sample.filter_map(|&id| scorer.similarity(signals.probe.as_ref()?, id as _));
        let (prior_count, prior_deviation) = SPREAD_PRIOR;
        let (mut count, mut sum, mut squares) =
            (prior_count, 0.0, prior_count * prior_deviation.powi(2));
        for similarity in sample {
            (count, sum, squares) = (count + 1.0, sum + similarity, squares + similarity.powi(2));
        }
        let mean = sum / count;
        scorer.spread = (mean, (squares / count - mean * mean).max(1e-6).sqrt().recip());
        scorer
    }

    /// A memory's score without its context. It has none if neither vectors nor terms reach it.
    #[inline(always)]
    fn parts(&self, probe: Option<&Probe>, id: MemoryId) -> Option<ScoreParts> {
        let (weight, terms) = self.keyword_totals[id];
        let meaning = match probe.and_then(|probe| self.similarity(probe, id)) {
            Some(similarity) => (similarity - self.spread.0) * self.spread.1,
            None if terms > 0 => UNKNOWN_MEANING,
            None => return None,
        };
        let (entry, signals) = (&self.index.entries[id], self.signals);
        let bonus = |applies: bool, size: f32| if applies { size } else { 0.0 };
        let has_all_terms = usize::from(terms) == signals.matches.term_count();
        Some(ScoreParts {
            meaning,
            keywords: KEYWORD_WEIGHT * signals.matches.evidence(weight)
                + bonus(has_all_terms, ALL_TERMS_WEIGHT * weight.min(1.0)),
            subject: bonus(
                entry.subject != 0 && signals.subjects.contains(&entry.subject),
                SUBJECT_BONUS,
            ),
            date: bonus(
                signals.named_time.is_some_and(|it| it.contains(entry.created_at)),
                DATE_BONUS,
            ),
            ..ScoreParts::default()
        })
    }

    #[inline]
    fn similarity(&self, probe: &Probe, id: MemoryId) -> Option<f32> {
        let vectors = &self.index.vectors;
        let mut similarities = vectors.rows(id).map(|row| vectors.centred(probe, row));
        let whole = similarities.next()?;
        let best_passage = similarities.reduce(f32::max).unwrap_or(whole);
        Some(whole + BEST_PASSAGE_SHARE * (best_passage - whole))
    }
}
