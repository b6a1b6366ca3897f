//! Gives each tight group of memories a summary. Its members stay in search.
//!
//! A cluster is one memory with its close neighbours. Growing it through neighbours of neighbours
//! would chain unrelated subjects into one.

use std::collections::HashSet;

use super::neighbourhood::Resident;
use super::plan::Plan;
use super::summary::{current_sources, current_summaries, is_dismissed, summaries};
use crate::Result;
use crate::model::Key;
use crate::search::Neighbours;
use crate::store::Snapshot;
use crate::summary::{GroupId, Kind};

const MIN_MEMBERS: usize = 5;

impl Plan {
    /// Keeps the clusters that there are up to date, and returns their members. Where two devices
    /// made overlapping ones, the larger stays. One that the user dismissed is not made again.
    pub(super) fn maintain_clusters(
        &mut self,
        db: &Snapshot<'_>,
        leaving: &HashSet<Key>,
    ) -> Result<HashSet<Key>> {
        let mut clustered = HashSet::new();
        for (group, mut summaries) in
            current_summaries(db)?.into_iter().filter(|(it, _)| it.kind == Kind::Cluster)
        {
            summaries.sort_by_key(|it| (std::cmp::Reverse(it.sources.len()), it.key.clone()));
            for summary in summaries {
                let mut members = current_sources(db, &summary.sources)?;
                members.retain(|it| it.archived_at.is_none() && !leaving.contains(&it.key));
                if members.len() < 2 || members.iter().any(|it| clustered.contains(&it.key)) {
                    members.clear();
                }
                clustered.extend(members.iter().map(|it| it.key.clone()));
                self.summarize(db, &group, members, &[summary], false)?;
            }
        }
        for summary in [summaries(db, false)?, summaries(db, true)?].concat() {
            let group = GroupId::of_summary(&summary);
            if group.is_some_and(|it| it.kind == Kind::Cluster) && is_dismissed(&summary) {
                clustered.extend(summary.sources);
            }
        }
        Ok(clustered)
    }

    /// Makes clusters of memories that are in none yet, around the most central first.
    pub(super) fn cluster(
        &mut self,
        db: &Snapshot<'_>,
        residents: &[Resident],
        survey: &[(usize, Neighbours)],
        clustered: &HashSet<Key>,
    ) -> Result<()> {
        let mut is_free: Vec<bool> =
            residents.iter().map(|it| !clustered.contains(&it.key)).collect();
        let centrality = |near: &Neighbours| near.iter().map(|(_, cosine)| cosine).sum::<f32>();
        let mut centres: Vec<_> = survey.iter().collect();
        centres.sort_by(|a, b| centrality(&b.1).total_cmp(&centrality(&a.1)));
        for (centre, near) in centres {
            let group = &residents[*centre].group;
            let around = near.iter().map(|&(other, _)| other).chain([*centre]);
            let members: Vec<_> =
                around.filter(|&it| is_free[it] && residents[it].group == *group).collect();
            if is_free[*centre] && members.len() >= MIN_MEMBERS {
                members.iter().for_each(|&member| is_free[member] = false);
                let members = current_sources(db, members.iter().map(|&it| &residents[it].key))?;
                self.summarize(db, group, members, &[], false)?;
            }
        }
        Ok(())
    }
}
