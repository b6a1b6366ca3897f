//! The memories that a run compares, with their vectors.

use crate::model::{Key, Memory, ModelId, Time};
use crate::search::{Neighbours, Points, Reach};
use crate::store::{MemoryId, Snapshot, Texts};
use crate::summary::{GroupId, Kind};
use crate::{Progress, Result};

/// As much of a memory as comparing needs, so that a large store fits in little room.
pub(super) struct Resident {
    pub(super) key: Key,
    pub(super) created_at: Time,
    /// Only memories of one project and store are clustered.
    pub(super) group: GroupId,
}

#[derive(Default)]
pub(super) struct Neighbourhood {
    pub(super) residents: Vec<Resident>,
    points: Points,
}

impl Neighbourhood {
    /// Adds a memory, if it has vectors and is a current, unarchived one that no run wrote.
    pub(super) fn admit(
        &mut self,
        db: &Snapshot<'_>,
        id: MemoryId,
        memory: &Memory,
        model: ModelId,
    ) -> Result<()> {
        if memory.is_current()
            && memory.archived_at.is_none()
            && memory.sources.is_empty()
            && db
                .embedding(Texts::Memories, id, model)?
                .is_some_and(|embedding| self.points.push(&embedding))
        {
            let group = GroupId::of_source(Kind::Cluster, memory);
            self.residents.push(Resident {
                key: memory.key.clone(),
                created_at: memory.created_at,
                group,
            });
        }
        Ok(())
    }

    /// Each resident that was created at or after `since`, with its neighbours among all.
    pub(super) fn survey(
        &self,
        since: Time,
        reach: Reach,
        progress: &dyn Progress,
    ) -> Result<Vec<(usize, Neighbours)>> {
        let recent: Vec<_> = (0..self.residents.len())
            .filter(|&it| self.residents[it].created_at >= since)
            .collect();
        let neighbours = self.points.neighbours(&recent, reach, progress)?;
        Ok(recent.into_iter().zip(neighbours).collect())
    }
}

/// Each pair of neighbours once, closest first.
pub(super) fn pairs(survey: &[(usize, Neighbours)]) -> Vec<(usize, usize, f32)> {
    let ordered =
        |one: usize, &(other, cosine): &(usize, f32)| (one.min(other), one.max(other), cosine);
    let mut pairs: Vec<_> = survey
        .iter()
        .flat_map(|(one, near)| near.iter().map(move |it| ordered(*one, it)))
        .collect();
    pairs.sort_by_key(|&(one, other, _)| (one, other));
    pairs.dedup_by_key(|&mut (one, other, _)| (one, other));
    pairs.sort_by(|a, b| b.2.total_cmp(&a.2));
    pairs
}
