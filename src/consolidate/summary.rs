//! Brings a replica to where each group has exactly one summary, which quotes all of the group.

use std::collections::{BTreeMap, BTreeSet};

use super::plan::{Plan, RUN_STAMP, Step, source_link};
use super::{Group, is_protected};
use crate::Result;
use crate::model::{Filter, Key, Memory, limits};
use crate::store::{Reach, Snapshot};
use crate::summary::{GroupId, Kind, write};

/// A larger group is summarised in parts, each of which stays within the size of one memory.
const SOURCES_PER_PART: usize = 1000;
const REFLEXIONS_PER_PART: usize = 400;

/// The current summaries that runs wrote, by group.
pub(super) fn current_summaries(db: &Snapshot<'_>) -> Result<BTreeMap<GroupId, Vec<Memory>>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for summary in summaries(db, false)?.into_iter().filter(Memory::is_current) {
        if let Some(group) = GroupId::of_summary(&summary) {
            groups.entry(group).or_default().push(summary);
        }
    }
    Ok(groups)
}

pub(super) fn summaries(db: &Snapshot<'_>, in_trash: bool) -> Result<Vec<Memory>> {
    let filter = Filter { memory_type: Some(Memory::SUMMARY_TYPE.into()), ..Filter::default() };
    db.memories_by_id(&db.select_all(&filter, in_trash)?)
}

/// Whether the user has deleted, rewritten or archived a summary, so that no run brings it back.
/// A user deletes as of the edit, and a run as of its start.
pub(super) fn is_dismissed(summary: &Memory) -> bool {
    let is_deleted = summary.trashed_at.is_some_and(|since| since >= summary.updated_at);
    !summary.sources.is_empty()
        && (is_deleted || summary.archived_at.is_some() || !summary.superseded_by.is_empty())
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

/// Plans a summary of what will be left of each that an erasure takes along with a source. It
/// archives nothing. Each stays part of the run that wrote the original, and keeps what the user
/// gave that.
pub(crate) fn plan_replacements(db: &Snapshot<'_>, reach: &Reach) -> Result<Plan> {
    let mut plan = Plan::default();
    for original in reach.summaries.iter().filter(|it| it.is_current() && !is_dismissed(it)) {
        let Some(group) = GroupId::of_summary(original) else { continue };
        let (first_step, mut sources) = (plan.steps.len(), current_sources(db, &original.sources)?);
        let mut own_tags = original.tags.clone();
        own_tags.retain(|tag| sources.iter().all(|source| !source.tags.contains(tag)));
        sources.retain(|source| !reach.takes(&source.key));
        plan.summarize(db, &group, sources, &[], false)?;

        let Some(Step::Summarize(summary)) = plan.steps.get_mut(first_step) else { continue };
        let stamp = original.metadata.get_key_value(RUN_STAMP);
        summary.metadata.extend(stamp.map(|(key, run)| (key.clone(), run.clone())));
        summary.tags.splice(..0, own_tags);
        summary.tags.truncate(limits::TAGS);
        let key = summary.key.clone();
        for link in db.links_of(&original.key)?.into_iter().filter(|it| !it.is_from_a_run()) {
            let [from, to] =
                [&link.from, &link.to].map(|it| if *it == original.key { &key } else { it });
            plan.steps.push(Step::Associate(Box::new(link.between(from, to))));
        }
    }
    Ok(plan)
}

impl Plan {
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
        if members.len() == 1 {
            members.clear();
        }
        let part_size =
            if group.kind == Kind::Reflexions { REFLEXIONS_PER_PART } else { SOURCES_PER_PART };
        let (mut wanted, mut archived) = (Vec::new(), 0);
        for (index, part) in members.chunks(part_size).enumerate() {
            let summary = write(group, part, (members.len() > part_size).then_some(index + 1));
            // One that has been worded anew keeps the key of its first text.
            let standing = existing.iter().filter(|it| it.content == summary.content);
            let standing = standing.min_by_key(|it| (it.key != summary.key, &it.key));
            let same = standing
                .cloned()
                .map_or_else(|| db.memory_with_content(&summary.content), |it| Ok(Some(it)))?;
            if let Some(dismissed) = same.filter(is_dismissed) {
                wanted.extend(dismissed.is_current().then_some(dismissed.key));
                continue;
            }
            let shown = standing.unwrap_or(&summary);
            let (key, since) = (shown.key.clone(), shown.created_at);
            if standing.is_none() {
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
            kind: kind.into(),
            month,
            project,
            sources,
            summary: summary.key.clone(),
        });
    }
}
