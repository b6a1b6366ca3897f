//! Reverses a run by the time that marks its changes, which replicates with them.

use schemars::JsonSchema;
use serde::Serialize;

use super::plan::{Plan, RUN_STAMP, Step};
use super::summary::current_summaries;
use crate::model::{Author, Link, Memory, Time};
use crate::store::{Snapshot, Store};
use crate::{Progress, Result};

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
    pub(crate) fn is_empty(&self) -> bool {
        *self == Self { run: self.run, ..Self::default() }
    }
}

fn run_of(summary: &Memory) -> Option<Time> {
    let stamp = summary.metadata.get(RUN_STAMP).filter(|_| !summary.sources.is_empty())?;
    serde_json::from_value(stamp.clone()).ok()
}

fn is_association(link: &Link) -> bool {
    link.is_from_a_run() && link.link_type == Link::DEFAULT_TYPE
}

/// The latest run, of any device, that has left a summary or an association.
pub(crate) fn latest_run(db: &Snapshot<'_>) -> Result<Option<Time>> {
    let mut latest = current_summaries(db)?.values().flatten().filter_map(run_of).max();
    db.for_each_link(|link| {
        latest = latest.max(is_association(&link).then_some(link.recorded_at));
        Ok(())
    })?;
    Ok(latest)
}

pub(crate) fn undo(
    store: &Store,
    run: Time,
    dry_run: bool,
    progress: &dyn Progress,
) -> Result<Undone> {
    let (mut plan, mut undone) = (Plan::default(), Undone { run, ..Undone::default() });
    let mut summaries = Vec::new();
    store.read(|db| {
        // Sources come back before their summary goes, so that being cut off hides nothing.
        db.for_each_memory(|_, memory| {
            if memory.archived_at == Some(run) {
                plan.steps.push(Step::Unarchive(memory.key));
                undone.unarchived += 1;
            } else if memory.memory_type.as_deref() == Some(Memory::SUMMARY_TYPE)
                && run_of(&memory).is_some()
            {
                summaries.push(Memory { content: String::new(), ..memory });
            }
            Ok(())
        })?;
        db.for_each_link(|link| {
            if is_association(&link) && link.recorded_at == run {
                plan.steps.push(Step::Dissociate(link.id));
                undone.links_removed += 1;
            }
            Ok(())
        })
    })?;
    for summary in summaries.iter().filter(|it| it.trashed_at == Some(run)) {
        plan.steps.push(Step::Reinstate(summary.key.clone()));
        undone.summaries_restored += 1;
    }
    for summary in summaries.iter().filter(|it| it.trashed_at.is_none() && run_of(it) == Some(run))
    {
        plan.steps.push(Step::Retire { key: summary.key.clone(), replaced_by: None });
        undone.summaries_removed += 1;
    }
    if !dry_run {
        plan.apply(store, store.ambient().now(), &Author::default(), progress)?;
    }
    Ok(undone)
}
