//! Brings a replica to where each group has exactly one summary, which quotes all of the group.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;

use super::plan::{Plan, Step};
use super::wording::write;
use super::{Group, is_protected};
use crate::Result;
use crate::model::{Filter, Key, Link, Memory, Time};
use crate::store::{Label, Snapshot};

/// The metadata key with the time of the run that wrote a summary.
pub(super) const RUN_STAMP: &str = "consolidated_at";

/// A larger group is summarised in parts, each of which stays within the size of one memory.
const SOURCES_PER_PART: usize = 1000;
const REFLEXIONS_PER_PART: usize = 400;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    Decisions,
    Reflexions,
    Cluster,
}

impl Kind {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Decisions => "decisions",
            Self::Reflexions => "reflexions",
            Self::Cluster => Memory::CLUSTER,
        }
    }
}

/// What the sources of one summary have in common.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct GroupId {
    pub(super) kind: Kind,
    pub(super) month: Option<String>,
    pub(super) project: Option<String>,
    /// Stores are kept apart, as search keeps them.
    pub(super) store: Option<String>,
}

impl GroupId {
    pub(super) fn of_source(kind: Kind, source: &Memory) -> Self {
        let month = || Timestamp::from(source.created_at).strftime("%Y-%m").to_string();
        let store = source.metadata_text("store").filter(|&store| store != Filter::DEFAULT_STORE);
        Self {
            kind,
            month: (kind != Kind::Cluster).then(month),
            project: source.project().filter(|_| kind != Kind::Reflexions).map(str::to_owned),
            store: store.map(str::to_owned),
        }
    }

    /// The group of a summary that a run wrote. A user's rewrite of one has no sources, and no group.
    pub(super) fn of_summary(summary: &Memory) -> Option<Self> {
        let name =
            summary.metadata_text(Memory::SUMMARY_OF).filter(|_| !summary.sources.is_empty())?;
        let kind = [Kind::Decisions, Kind::Reflexions, Kind::Cluster]
            .into_iter()
            .find(|it| it.name() == name)?;
        Some(Self::of_source(kind, summary))
    }
}

/// The current summaries that runs wrote, by group.
pub(super) fn current_summaries(db: &Snapshot<'_>) -> Result<BTreeMap<GroupId, Vec<Memory>>> {
    let filter = Filter { memory_type: Some(Memory::SUMMARY_TYPE.into()), ..Filter::default() };
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for summary in db.memories_by_id(&db.select_all(&filter, false)?)? {
        if let Some(group) = GroupId::of_summary(&summary).filter(|_| summary.is_current()) {
            groups.entry(group).or_default().push(summary);
        }
    }
    Ok(groups)
}

/// Those of `keys` that are neither deleted nor superseded.
pub(super) fn current_sources<'a>(
    db: &Snapshot<'_>,
    keys: impl IntoIterator<Item = &'a Key>,
) -> Result<Vec<Memory>> {
    let keys: BTreeSet<_> = keys.into_iter().collect();
    let found = keys
        .into_iter()
        .filter_map(|key| db.memory(key).transpose())
        .collect::<Result<Vec<_>>>()?;
    Ok(found.into_iter().filter(Memory::is_current).collect())
}

pub(super) fn source_link(summary: Key, source: Key, since: Time) -> Link {
    Link::new(summary, source, "derived_from".into(), since).made_by_a_run(1.0)
}

/// Plans for the summaries that quote, or quoted, the memories `changed` to follow what became of
/// them. `lost` are summaries that were erased along with one. It archives nothing.
pub(crate) fn plan_repairs(db: &Snapshot<'_>, changed: &[Key], lost: Vec<Memory>) -> Result<Plan> {
    let mut touched: BTreeMap<Key, Memory> =
        lost.into_iter().map(|it| (it.key.clone(), it)).collect();
    let ids = changed
        .iter()
        .map(|key| db.labelled_ids(Label::Source, key.as_str()))
        .collect::<Result<Vec<_>>>()?;
    let ids = Vec::from_iter(ids.into_iter().flatten().collect::<BTreeSet<_>>());
    touched.extend(db.memories_by_id(&ids)?.into_iter().map(|it| (it.key.clone(), it)));

    let mut plan = Plan::default();
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for summary in touched.into_values() {
        match GroupId::of_summary(&summary) {
            Some(group) if group.kind != Kind::Cluster => {
                groups.entry(group).or_default().push(summary)
            }
            Some(group) if summary.is_current() => {
                let members = current_sources(db, &summary.sources)?;
                plan.repair(db, &group, members, std::slice::from_ref(&summary), &summary)?;
            }
            _ => {}
        }
    }
    let mut current = if groups.is_empty() { BTreeMap::new() } else { current_summaries(db)? };
    for (group, touched) in groups {
        let existing = current.remove(&group).unwrap_or_default();
        let mut members = current_sources(db, existing.iter().flat_map(|it| &it.sources))?;
        let known: BTreeSet<Key> = members.iter().map(|it| it.key.clone()).collect();
        let former = current_sources(
            db,
            touched.iter().flat_map(|it| &it.sources).filter(|it| !known.contains(it)),
        )?;
        members.extend(former.into_iter().filter(|it| it.archived_at.is_some()));
        plan.repair(db, &group, members, &existing, existing.first().unwrap_or(&touched[0]))?;
    }
    Ok(plan)
}

impl Plan {
    /// Like [`Self::summarize`], but the summary stays part of the run that wrote `original`.
    fn repair(
        &mut self,
        db: &Snapshot<'_>,
        group: &GroupId,
        members: Vec<Memory>,
        existing: &[Memory],
        original: &Memory,
    ) -> Result<()> {
        let first_step = self.steps.len();
        self.summarize(db, group, members, existing, false)?;
        for step in &mut self.steps[first_step..] {
            if let (Step::Summarize(summary), Some(stamp)) =
                (step, original.metadata.get(RUN_STAMP))
            {
                summary.metadata.insert(RUN_STAMP.into(), stamp.clone());
            }
        }
        Ok(())
    }

    /// Plans for the summary of `members` to stand in place of `existing`, and if `archives`, for
    /// the members to be archived under it. Returns how many of them that newly hides.
    pub(super) fn summarize(
        &mut self,
        db: &Snapshot<'_>,
        group: &GroupId,
        mut members: Vec<Memory>,
        existing: &[Memory],
        archives: bool,
    ) -> Result<usize> {
        members.sort_by(|a, b| (a.created_at, &a.key).cmp(&(b.created_at, &b.key)));
        if let [lone] = &members[..] {
            // With its summary gone, it has to be found for itself.
            let was_summarized =
                !archives || existing.iter().any(|it| it.sources.contains(&lone.key));
            if lone.archived_at.is_some() && group.kind != Kind::Cluster && was_summarized {
                self.steps.push(Step::Unarchive(lone.key.clone()));
            }
            members.clear();
        }
        let part_size =
            if group.kind == Kind::Reflexions { REFLEXIONS_PER_PART } else { SOURCES_PER_PART };
        let (mut wanted, mut archived) = (Vec::new(), 0);
        for (index, part) in members.chunks(part_size).enumerate() {
            let summary = write(group, part, (members.len() > part_size).then_some(index + 1));
            let (key, since) = (summary.key.clone(), summary.created_at);
            if !existing.iter().any(|it| it.key == key) {
                self.announce(group, &summary);
                self.steps.push(Step::Summarize(Box::new(summary)));
            }
            for source in part {
                if db.link(&source_link(key.clone(), source.key.clone(), since).id)?.is_none() {
                    self.steps.push(Step::Cite {
                        summary: key.clone(),
                        source: source.key.clone(),
                        since,
                    });
                }
                if archives && source.archived_at.is_none() && !is_protected(source) {
                    self.steps
                        .push(Step::Archive { key: source.key.clone(), under: Some(key.clone()) });
                    archived += 1;
                }
            }
            wanted.push(key);
        }
        for old in existing.iter().filter(|it| !wanted.contains(&it.key)) {
            self.steps
                .push(Step::Retire { key: old.key.clone(), replaced_by: wanted.last().cloned() });
            self.report.totals.replaced += 1;
        }
        Ok(archived)
    }

    fn announce(&mut self, group: &GroupId, summary: &Memory) {
        let (totals, sources) = (&mut self.report.totals, summary.sources.len());
        totals.summaries += 1;
        totals.clusters += usize::from(group.kind == Kind::Cluster);
        totals.summarized += sources;
        let GroupId { kind, month, project, .. } = group.clone();
        self.report.groups.push(Group {
            kind: kind.name(),
            month,
            project,
            sources,
            summary: summary.key.clone(),
        });
    }
}
