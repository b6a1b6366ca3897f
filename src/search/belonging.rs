//! Where each memory belongs, and of what kind it is, as far as ranking needs to know.

use std::collections::BTreeSet;
use std::io::{Read, Write};

use serde::{Deserialize, Serialize};

use super::frames::{read_list, write_list};
use crate::Result;
use crate::model::{Memory, Projects, Verdict};
use crate::store::{Label, MemoryId, Snapshot};

/// So many memories are enough to say what is usual for them.
const ENOUGH_MEMORIES: usize = 30;

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Belonging {
    /// Its place among the [`Belongings::homes`]. The first stands for no project.
    pub(super) home: u32,
    /// Whether it holds outside its projects too.
    pub(super) is_general: bool,
    pub(super) is_document: bool,
    /// Whether its date is only that of its ingest.
    pub(super) is_undated: bool,
    /// A summary is dated among its sources, but is no part of their conversation.
    pub(super) is_summary: bool,
    pub(super) verdict: Option<Verdict>,
}

pub(super) struct Belongings {
    by_id: Vec<Belonging>,
    /// Each set of projects that holds a memory, sorted.
    pub(super) homes: Vec<Vec<String>>,
    pub(super) projects: Projects,
}

impl Default for Belongings {
    fn default() -> Self {
        Self { by_id: Vec::new(), homes: vec![Vec::new()], projects: Projects::default() }
    }
}

impl Belongings {
    #[inline]
    pub(super) fn of(&self, id: MemoryId) -> Belonging {
        self.by_id.get(id).copied().unwrap_or_default()
    }

    /// At most `size` of `ids`, by which to judge what stands out. Documents are left out if they
    /// can be: thousands of chunks on other subjects would make all memories seem alike.
    pub(super) fn typical(&self, ids: &[u32], size: usize) -> Vec<MemoryId> {
        let spread =
            |size| ids.iter().map(|&id| id as MemoryId).step_by(ids.len().div_ceil(size).max(1));
        let written = Vec::from_iter(spread(size * 8).filter(|&id| !self.of(id).is_document));
        if written.len() < ENOUGH_MEMORIES {
            return spread(size).collect();
        }
        written.iter().copied().step_by(written.len().div_ceil(size)).collect()
    }

    /// Having none counts as one too.
    pub(super) fn share_a_project(&self, one: MemoryId, other: MemoryId) -> bool {
        let [ours, theirs] = [one, other].map(|id| &self.homes[self.of(id).home as usize]);
        let is_shared =
            |name: &String| theirs.iter().any(|it| self.projects.names_of(name).contains(it));
        ours == theirs || ours.iter().any(is_shared)
    }

    /// The same for a memory and each of the homes.
    pub(super) fn homes_shared_with(&self, id: MemoryId) -> Vec<bool> {
        let own = &self.homes[self.of(id).home as usize];
        let names = BTreeSet::from_iter(own.iter().flat_map(|it| self.projects.names_of(it)));
        self.homes
            .iter()
            .map(|home| home == own || home.iter().any(|it| names.contains(it)))
            .collect()
    }

    /// Every name of a project, or none for none.
    pub(super) fn names_of(&self, project: Option<&str>) -> BTreeSet<String> {
        project.map(|name| self.projects.names_of(name)).unwrap_or_default()
    }

    /// The name of a memory's project, unless it is of the project `own`.
    pub(super) fn other_project(&self, id: MemoryId, own: &BTreeSet<String>) -> Option<String> {
        let home = &self.homes[self.of(id).home as usize];
        let name = home.first().filter(|_| !home.iter().any(|name| own.contains(name)))?;
        Some(self.projects.title_of(name).into())
    }

    pub(super) fn read_some(&mut self, db: &Snapshot<'_>, ids: &[MemoryId]) -> Result<()> {
        for &id in ids {
            let Some(memory) = db.memory_by_id(id)? else { continue };
            let places = memory.all_places();
            let is_global = places.iter().any(|place| place.project.is_none());
            *self.at(id) = Belonging {
                home: self.home_of(places.into_iter().filter_map(|it| it.project).collect()),
                is_general: is_global || memory.has_type(&[Memory::PREFERENCE_TYPE]),
                is_document: memory.is_document(),
                is_undated: memory.is_document() && !memory.is_dated_document(),
                is_summary: memory.has_type(&[Memory::SUMMARY_TYPE]),
                verdict: memory.verdict(),
            };
        }
        self.projects = db.projects()?;
        Ok(())
    }

    pub(super) fn read_all(db: &Snapshot<'_>) -> Result<Self> {
        let mut all = Self { projects: db.projects()?, ..Self::default() };
        for (project, ids) in db.labelled_by_value(Label::Project)? {
            let alone = all.home_of(vec![project]);
            for id in ids {
                all.at(id).home = match all.of(id).home as usize {
                    0 => alone,
                    home => {
                        all.home_of([&all.homes[home][..], &all.homes[alone as usize]].concat())
                    }
                };
            }
        }
        let general = [(Label::Global, ""), (Label::Type, Memory::PREFERENCE_TYPE)];
        for (label, value) in general {
            db.labelled_ids(label, value)?.into_iter().for_each(|id| all.at(id).is_general = true);
        }
        for id in db.labelled_ids(Label::Type, Memory::SUMMARY_TYPE)? {
            all.at(id).is_summary = true;
        }
        for id in db.labelled_by_value(Label::Document)?.into_iter().flat_map(|(_, ids)| ids) {
            *all.at(id) = Belonging { is_document: true, is_undated: true, ..all.of(id) };
        }
        db.labelled_ids(Label::Dated, "")?.into_iter().for_each(|id| all.at(id).is_undated = false);
        for (rating, ids) in db.labelled_by_value(Label::Rating)? {
            let verdict = rating.parse().ok().and_then(Verdict::from_rating);
            ids.into_iter().for_each(|id| all.at(id).verdict = verdict);
        }
        Ok(all)
    }

    /// Without the names that only erased memories had.
    pub(super) fn write(&self, to: &mut impl Write) -> std::io::Result<()> {
        let known = |home: &Vec<String>| {
            Vec::from_iter(home.iter().filter(|it| self.projects.stored.contains(it)).cloned())
        };
        write_list(to, self.by_id.iter())
            .and_then(|()| write_list(to, self.homes.iter().map(known)))
    }

    /// The projects are read from the replica afterwards.
    pub(super) fn read(from: &mut impl Read) -> std::io::Result<Self> {
        Ok(Self {
            by_id: read_list(from, |it| it)?,
            homes: read_list(from, |it| it)?,
            ..Self::default()
        })
    }

    fn at(&mut self, id: MemoryId) -> &mut Belonging {
        if self.by_id.len() <= id {
            self.by_id.resize(id + 1, Belonging::default());
        }
        &mut self.by_id[id]
    }

    fn home_of(&mut self, mut projects: Vec<String>) -> u32 {
        projects.sort_unstable();
        projects.dedup();
        let known = self.homes.iter().position(|home| *home == projects);
        self.homes.extend(known.is_none().then_some(projects));
        known.unwrap_or(self.homes.len() - 1) as u32
    }
}
