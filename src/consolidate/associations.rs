//! Links memories that are close in meaning, a few for each.

use std::collections::{HashMap, HashSet};

use super::neighbourhood::{Resident, pairs};
use super::plan::{Plan, Step};
use crate::Result;
use crate::graph::Graph;
use crate::model::{Key, Link, Scale};
use crate::search::Neighbours;
use crate::store::Snapshot;

const MAX_PER_MEMORY: usize = 3;

/// The links that a replica has, as far as a run needs to know them.
#[derive(Default)]
pub(super) struct KnownLinks {
    /// Ended links too, so that a link that the user ended is not made again.
    pairs: HashSet<(Key, Key)>,
    associations: HashMap<Key, usize>,
    /// Those that a person or an agent made, and that have not ended.
    pub(super) deliberate: HashMap<Key, usize>,
}

impl KnownLinks {
    pub(super) fn read(db: &Snapshot<'_>) -> Result<Self> {
        let (mut known, mut graph, mut seen) =
            (Self::default(), Graph::with_trash(db), HashSet::new());
        db.for_each_link(|link| {
            let mut counts = match link.is_from_a_run() {
                true if link.link_type != Link::DEFAULT_TYPE => return Ok(()),
                true => Some(&mut known.associations),
                false => link.valid_until.is_none().then_some(&mut known.deliberate),
            };
            for (from, to) in graph.ends_of(&link)? {
                if let Some(counts) = &mut counts
                    && seen.insert((from.clone(), to.clone(), link.link_type.clone()))
                {
                    [&from, &to]
                        .into_iter()
                        .for_each(|end| *counts.entry(end.clone()).or_default() += 1);
                }
                known.pairs.insert(if from < to { (from, to) } else { (to, from) });
            }
            Ok(())
        })?;
        Ok(known)
    }
}

impl Plan {
    /// The closest pairs are served first. `residents` are in the order of their keys.
    pub(super) fn associate(
        &mut self,
        residents: &[Resident],
        survey: &[(usize, Neighbours)],
        known: &KnownLinks,
        scale: Scale,
    ) {
        let count = |it: &Resident| known.associations.get(&it.key).copied().unwrap_or(0);
        let mut counts: Vec<usize> = residents.iter().map(count).collect();
        for (one, other, cosine) in pairs(survey) {
            let (from, to) = (&residents[one], &residents[other]);
            let has_room = counts[one].max(counts[other]) < MAX_PER_MEMORY;
            if cosine < scale.associated || !has_room || from.group.store != to.group.store {
                continue;
            }
            if !known.pairs.contains(&(from.key.clone(), to.key.clone())) {
                let since = from.created_at.max(to.created_at);
                let link =
                    Link::new(from.key.clone(), to.key.clone(), Link::DEFAULT_TYPE.into(), since);
                let strength = (f64::from(cosine) * 100.0).round() / 100.0;
                self.steps.push(Step::Associate(Box::new(link.made_by_a_run(strength))));
                self.report.totals.associations += 1;
                counts[one] += 1;
                counts[other] += 1;
            }
        }
    }
}
