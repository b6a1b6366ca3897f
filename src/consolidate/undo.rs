//! Reverses a run by the time that marks its changes, which replicates with them.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use super::plan::{Plan, RUN_STAMP, Step};
use super::summary::summaries;
use crate::Result;
use crate::model::{Link, Memory, Time};
use crate::store::{Flags, Snapshot};

/// What undoing a run changed, or would.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Undone {
    /// The run.
    pub run: Time,
    /// Memories that are back in search.
    pub unarchived: usize,
    /// The run's summaries, which went to the trash.
    pub summaries_removed: usize,
    /// Summaries that the run had replaced, which are back.
    pub summaries_restored: usize,
    /// Associations that were taken back.
    pub links_removed: usize,
}

impl Undone {
    /// Only a run leaves summaries and associations.
    pub(crate) fn is_surely_of_a_run(&self) -> bool {
        self.summaries_removed + self.links_removed > 0
    }
}

fn run_of(summary: &Memory) -> Option<Time> {
    let stamp = summary.metadata.get(RUN_STAMP).filter(|_| !summary.sources.is_empty())?;
    serde_json::from_value(stamp.clone()).ok()
}

fn is_association(link: &Link) -> bool {
    link.is_from_a_run() && link.link_type == Link::DEFAULT_TYPE
}

/// The steps that would undo what each run has left, and what they come to. Any time at which
/// memories were archived, or summaries deleted, counts as one.
pub(crate) fn reversals(db: &Snapshot<'_>) -> Result<BTreeMap<Time, (Plan, Undone)>> {
    let mut runs = BTreeMap::new();
    let mut note = |run: Time, step: Step| {
        let new = || (Plan::default(), Undone { run, ..Undone::default() });
        let (plan, undone) = runs.entry(run).or_insert_with(new);
        *match step {
            Step::Unarchive(_) => &mut undone.unarchived,
            Step::Dissociate(_) => &mut undone.links_removed,
            Step::Reinstate(_) => &mut undone.summaries_restored,
            _ => &mut undone.summaries_removed,
        } += 1;
        plan.steps.push(step);
    };
    // Sources come back before their summary goes, so that being cut off hides nothing.
    for id in db.flagged(Flags::ARCHIVED)? {
        if let Some(Memory { key, archived_at: Some(run), .. }) = db.memory_by_id(id)? {
            note(run, Step::Unarchive(key));
        }
    }
    db.for_each_link(|link| {
        if is_association(&link) {
            note(link.recorded_at, Step::Dissociate(link.id));
        }
        Ok(())
    })?;
    for summary in [summaries(db, true)?, summaries(db, false)?].concat() {
        match (run_of(&summary), summary.trashed_at) {
            (Some(_), Some(run)) => note(run, Step::Reinstate(summary.key)),
            (Some(run), None) => note(run, Step::Retire { key: summary.key, replaced_by: None }),
            (None, _) => {}
        }
    }
    Ok(runs)
}
