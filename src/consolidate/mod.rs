//! Keeps recall sharp as a store ages, without a language model.
//!
//! A run first makes a plan, which is a function of the memories alone, so a dry run knows the
//! same numbers and devices that run apart write the same summaries. Nothing is destroyed, and
//! every change carries the run's time, by which any device can undo it.

mod associations;
mod cleanup;
mod clusters;
mod decay;
mod horizon;
mod neighbourhood;
mod plan;
mod report;
mod retention;
mod schedule;
mod stages;
mod summary;
#[cfg(test)]
mod tests;
mod undo;
mod work;

pub use cleanup::{CleanupReport, Merge, NearDuplicate};
pub(crate) use cleanup::{are_copies, clean_up, without_spacing};
pub use horizon::Horizon;
pub(crate) use plan::Plan;
pub use report::{Consolidation, Group, Totals};
pub use retention::Retention;
pub(crate) use retention::plan_retention;
pub(crate) use schedule::Timetable;
pub use schedule::{Job, RunRecord, Schedule};
pub(crate) use stages::{Scope, plan_horizon};
pub(crate) use summary::plan_replacements;
pub use undo::Undone;
pub(crate) use undo::reversals;
pub use work::Work;

use crate::model::{Memory, Verdict};

const PROTECTING_TAGS: [&str; 5] = ["critical", "important", "reference", "permanent", "pinned"];

/// Such a memory is never archived.
fn is_protected(memory: &Memory) -> bool {
    let protects = |tag: &String| PROTECTING_TAGS.iter().any(|it| it.eq_ignore_ascii_case(tag));
    memory.verdict() == Some(Verdict::Up) || memory.tags.iter().any(protects)
}
