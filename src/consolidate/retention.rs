//! Old decisions and reflexions become monthly summaries, and old sessions are archived.

use std::collections::{BTreeMap, HashSet};

use derive_setters::Setters;

use super::is_protected;
use super::plan::{Plan, Step};
use super::summary::{current_sources, current_summaries};
use crate::Result;
use crate::model::{Filter, Memory, Time, TimeWindow};
use crate::store::Snapshot;
use crate::summary::{GroupId, Kind};

/// How old a memory must be for retention to take it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Setters)]
#[non_exhaustive]
#[setters(prefix = "with_", into, strip_option)]
pub struct Retention {
    /// For decisions and reflexions, 90 by default.
    #[setters(into = false)]
    pub decision_age_days: u32,
    /// For sessions, 180 by default.
    #[setters(into = false)]
    pub session_age_days: u32,
}

impl Default for Retention {
    fn default() -> Self {
        Self { decision_age_days: 90, session_age_days: 180 }
    }
}

pub(crate) fn plan_retention(db: &Snapshot<'_>, retention: Retention, now: Time) -> Result<Plan> {
    let mut plan = Plan::default();
    let cutoff = now.minus_days(retention.decision_age_days);
    let mut existing = current_summaries(db)?;
    existing.retain(|group, _| group.kind != Kind::Cluster);

    let mut groups: BTreeMap<GroupId, Vec<Memory>> =
        existing.keys().map(|it| (it.clone(), vec![])).collect();
    let mut grouped = HashSet::new();
    for (kind, types) in [
        (Kind::Decisions, &Memory::DECISION_TYPES[..]),
        (Kind::Reflexions, &Memory::REFLEXION_TYPES),
    ] {
        for memory in takeable(db, types, cutoff)? {
            grouped.insert(memory.key.clone());
            groups.entry(GroupId::of_source(kind, &memory)).or_default().push(memory);
        }
    }
    for (group, mut members) in groups {
        // What an earlier run archived stays quoted, even if this run's ages would not take it.
        let summaries = existing.remove(&group).unwrap_or_default();
        let quoted = summaries.iter().flat_map(|it| &it.sources).filter(|it| !grouped.contains(it));
        members
            .extend(current_sources(db, quoted)?.into_iter().filter(|it| it.archived_at.is_some()));
        plan.report.totals.processed += members.len();
        let archived = plan.summarize(db, &group, members, &summaries, true)?;
        let totals = &mut plan.report.totals;
        *(if group.kind == Kind::Decisions {
            &mut totals.decisions
        } else {
            &mut totals.reflexions
        }) += archived;
    }
    let cutoff = now.minus_days(retention.session_age_days);
    for session in takeable(db, &Memory::SESSION_TYPES, cutoff)? {
        plan.report.totals.processed += 1;
        if session.archived_at.is_none() {
            plan.report.totals.sessions += 1;
            plan.steps.push(Step::Archive { key: session.key, under: None });
        }
    }
    Ok(plan)
}

/// The current, unprotected memories of these types from before `cutoff`, archived or not.
fn takeable(db: &Snapshot<'_>, types: &[&str], cutoff: Time) -> Result<Vec<Memory>> {
    let created = TimeWindow { after: None, before: Some(cutoff) };
    let mut memories = Vec::new();
    for &memory_type in types {
        let filter = Filter { memory_type: Some(memory_type.into()), created, ..Filter::default() };
        memories.extend(db.memories_by_id(&db.select_all(&filter, false)?)?);
    }
    memories.retain(|memory| memory.is_current() && !is_protected(memory));
    Ok(memories)
}
