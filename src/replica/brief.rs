//! What an agent is told when its work starts.

use std::collections::HashSet;

use serde::Serialize;

use super::{Books, Replica};
use crate::model::{Filter, Memory, Verdict};
use crate::{Error, Result};

const PINNING_TAGS: [&str; 3] = ["pinned", "critical", "important"];
const SECTION_SIZE: usize = 20;
/// A larger book takes longer to look through than a hook has.
const SMALL_BOOK: usize = 100_000;

/// The memories to know before working on a project. Each list is newest first, but for a change,
/// which stands in the place of the fact that it outdates.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Brief {
    /// The project that it is for.
    pub project: Option<String>,
    /// Those tagged `pinned`, `critical` or `important`, of this project or of none.
    pub pinned: Vec<Memory>,
    /// The user's, from any project, with this one's and the general ones first.
    pub preferences: Vec<Memory>,
    /// The project's current decisions.
    pub decisions: Vec<Memory>,
    /// Whatever else was stored last.
    pub recent: Vec<Memory>,
}

impl Brief {
    fn sections(&mut self) -> [&mut Vec<Memory>; 4] {
        [&mut self.pinned, &mut self.preferences, &mut self.decisions, &mut self.recent]
    }
}

impl Books {
    /// Like [`Replica::brief`], from all of them. Without a `project`, it is for the one that each
    /// book's author works in. The user's own preferences stay before the team's.
    pub fn brief(&self, project: Option<&str>) -> Result<Brief> {
        let of = |book: &Replica| {
            let named = project.map(|name| book.project_named(name)).transpose()?;
            book.brief(named.as_deref().or(book.author().project()))
        };
        let mut brief = of(&self.own)?;
        let keys = brief.sections().into_iter().flatten().map(|it| it.key.clone());
        let mut taken = HashSet::<_>::from_iter(keys);
        for book in &self.shared {
            let Ok(mut more) = of(book).inspect_err(|error| tracing::warn!("{error}")) else {
                continue;
            };
            for (section, more) in brief.sections().into_iter().zip(more.sections()) {
                section.extend(more.drain(..).filter(|it| taken.insert(it.key.clone())));
            }
        }
        for section in [&mut brief.pinned, &mut brief.decisions, &mut brief.recent] {
            if section.iter().any(|it| it.book.is_some()) {
                section.sort_by_key(|it| std::cmp::Reverse(it.created_at));
            }
        }
        Ok(brief)
    }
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

        let preferences =
            Filter { memory_type: Some(Memory::PREFERENCE_TYPE.into()), ..Filter::default() };
        let tagged_so = Filter { tags: ["preference", "preferences"].into(), ..Filter::default() };

        let (mut brief, size) = self.storage().read(|db| {
            let size = db.counts()?.memories;
            // A team's preferences for another project are not the user's.
            let has_others = size <= SMALL_BOOK && self.shared_name().is_none();
            let others = if has_others { db.projects()?.stored } else { Vec::new() };
            let others = Vec::from_iter(others.iter().map(|name| Some(name.as_str())));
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
                Ok::<Vec<_>, Error>(fresh.take(SECTION_SIZE).collect())
            };
            let brief = Brief {
                project: project.map(Into::into),
                pinned: section(&with_general, &[pinned])?,
                preferences: [
                    section(&with_general, &[preferences.clone(), tagged_so])?,
                    section(&others, &[preferences])?,
                ]
                .concat(),
                decisions: section(&own, &decisions)?,
                recent: section(&own, &[Filter::default()])?,
            };
            Ok((brief, size))
        })?;
        if size <= SMALL_BOOK {
            self.bring_up_to_date(&mut brief)?;
        }
        brief.sections().into_iter().flatten().for_each(|it| it.book.clone_from(&self.0.name));
        Ok(brief)
    }

    /// Puts a reported change in the place of its fact, where nobody has marked that as replaced.
    fn bring_up_to_date(&self, brief: &mut Brief) -> Result<()> {
        let Some(space) = self.0.embedder.known_space() else { return Ok(()) };
        let mut taken = HashSet::new();
        for section in brief.sections() {
            let changes =
                self.0.searcher.changes_to(self.storage(), space, &Vec::from_iter(&*section))?;
            let current =
                section.drain(..).zip(changes).map(|(fact, change)| change.unwrap_or(fact));
            *section = Vec::from_iter(current.filter(|memory| taken.insert(memory.key.clone())));
        }
        Ok(())
    }
}
