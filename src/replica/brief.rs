//! What an agent is told when its work starts.

use std::collections::HashSet;

use serde::Serialize;

use super::Replica;
use crate::model::{Filter, Memory, Verdict};
use crate::{Error, Result};

const PINNING_TAGS: [&str; 3] = ["pinned", "critical", "important"];
const SECTION_SIZE: usize = 20;

/// The memories to know before working on a project. Each list is newest first.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Brief {
    /// The project that it is for.
    pub project: Option<String>,
    /// Those tagged `pinned`, `critical` or `important`, of this project or of none.
    pub pinned: Vec<Memory>,
    /// The project's current decisions.
    pub decisions: Vec<Memory>,
    /// Whatever else was stored last.
    pub recent: Vec<Memory>,
}

impl Replica {
    /// The brief for a project, or for work outside any. It loads no model, and counts as no use.
    pub fn brief(&self, project: Option<&str>) -> Result<Brief> {
        // Before a checkout has a remote, its project is named by its folder alone.
        let folder = project.and_then(|name| name.rsplit_once('/')).map(|(_, last)| Some(last));
        let own: Vec<Option<&str>> = folder.into_iter().chain([project]).collect();
        let with_general = [&own[..], &[None]].concat();
        let pinned = Filter { tags: PINNING_TAGS.iter().collect(), ..Filter::default() };
        let decisions = Memory::DECISION_TYPES
            .map(|it| Filter { memory_type: Some(it.into()), ..Filter::default() });

        self.storage().read(|db| {
            let mut taken = HashSet::new();
            let mut section = |projects: &[Option<&str>], filters: &[Filter]| {
                let mut memories = Vec::new();
                for (project, filter) in
                    projects.iter().flat_map(|it| filters.iter().map(move |filter| (it, filter)))
                {
                    let (project, store) =
                        (project.map(Into::into), Some(Filter::DEFAULT_STORE.into()));
                    let filter = Filter { project, store, ..filter.clone() };
                    memories.extend(db.newest_written(&filter, taken.len() + SECTION_SIZE)?);
                }
                memories.sort_by_key(|it| std::cmp::Reverse(it.created_at));
                let wanted = memories.into_iter().filter(|it| it.verdict() != Some(Verdict::Down));
                let fresh = wanted.filter(|it| taken.insert(it.key.clone()));
                Ok::<_, Error>(fresh.take(SECTION_SIZE).collect())
            };
            Ok(Brief {
                project: project.map(Into::into),
                pinned: section(&with_general, &[pinned])?,
                decisions: section(&own, &decisions)?,
                recent: section(&own, &[Filter::default()])?,
            })
        })
    }
}
