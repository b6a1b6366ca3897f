//! Finds the memories whose signals, and the conversation around them, add up to the most.

use std::collections::HashMap;

use super::ScoreParts;
use super::best::best;
use super::context::Conversations;
use super::index::{Index, Scope};
use super::signals::Signals;
use crate::store::MemoryId;

/// How many of the best memories have their surroundings looked at, beyond those wanted.
const EXTRA_SEEDS: usize = 50;

/// The best memories in `scope`, best first.
pub(super) fn rank(
    index: &Index,
    scope: &Scope,
    signals: &Signals<'_>,
    wanted: usize,
) -> Vec<(MemoryId, ScoreParts)> {
    let probe = signals.probe.as_ref();
    let own_parts = |id: MemoryId| scope.allowed[id].then(|| signals.final_parts(id)).flatten();
    let conversations = Conversations::new(index, signals.keywords.matches);
    let mut seed_count = wanted.saturating_add(EXTRA_SEEDS);
    loop {
        let seeds = match probe {
            Some(probe) => probe
                .best(scope.ids(), seed_count, |it, id| Some(signals.parts(Some(it), id)?.sum())),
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
