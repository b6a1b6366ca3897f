//! Projects by any of their names, and how a name is added.

use std::collections::BTreeMap;

use derive_setters::Setters;
use serde::Serialize;

use super::Replica;
use crate::model::{Alias, Filter, Place, Projects, limits};
use crate::store::{Flags, Setting, Snapshot, Transaction};
use crate::{Error, Progress, Result};

/// The names that each repository on this device has had.
const CHECKOUTS: Setting<BTreeMap<String, Vec<String>>> = Setting::named("names of checkouts");

/// An alias is noted on this many memories of each name, so that it outlives an erasure.
const CARRIERS: usize = 3;

/// A project, with all of its names.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Project {
    /// The last that it was given.
    pub name: String,
    /// The others.
    pub aliases: Vec<String>,
    /// How many current memories it holds.
    pub memories: usize,
}

/// What a working copy shows of its project.
#[derive(Clone, Debug, Default, Setters)]
#[non_exhaustive]
#[setters(prefix = "with_", into, strip_option)]
pub struct Checkout {
    /// The project's name there.
    pub name: String,
    /// Others that it has there, such as that of a fork's upstream.
    pub other_names: Vec<String>,
    /// Tells its repository from every other on this device, whatever it is called later.
    pub identity: Option<String>,
}

impl Replica {
    /// Every project that has memories outside the trash, largest first.
    pub fn projects(&self) -> Result<Vec<Project>> {
        self.storage().read(|db| {
            let (all, mut listed) = (db.projects()?, Vec::<Project>::new());
            let titles = all.stored.iter().map(|name| all.title_of(name));
            let mut titles =
                Vec::from_iter(titles.chain(all.aliases.iter().map(|it| all.title_of(&it.to))));
            // A folder's name is listed by itself only if no repository claims it.
            titles.sort_by_key(|name| !all.aliases.iter().any(|it| it.to == *name));
            for name in titles {
                if !listed
                    .iter()
                    .any(|it| it.name == name || it.aliases.iter().any(|it| it == name))
                {
                    let filter = Filter::default().with_project(name);
                    let (_, memories) =
                        db.select_except(&filter, false, Flags::SUPERSEDED, (0, 0))?;
                    let aliases = all.names_of(name).into_iter().filter(|it| it != name).collect();
                    listed.push(Project { name: name.into(), aliases, memories });
                }
            }
            listed.retain(|project| project.memories > 0);
            listed.sort_by(|a, b| b.memories.cmp(&a.memories).then(a.name.cmp(&b.name)));
            Ok(listed)
        })
    }

    /// The project that `name` means, as an alias or as the end of a name, in any case. A name that
    /// means none is returned as it is, and one that may mean several is refused.
    pub fn project_named(&self, name: &str) -> Result<String> {
        self.storage().read(|db| db.projects()?.resolve(name, self.author().project()))
    }

    /// This replica for work in the project of `checkout`. It learns the names that this shows.
    pub fn working_in(&self, checkout: &Checkout) -> Result<Self> {
        let (mut projects, has_news) = self.storage().read(|db| {
            let projects = db.projects()?;
            let (names, is_new) = names_of(db, checkout)?;
            let has_news = is_new || unknown(&projects, &checkout.name, &names).next().is_some();
            Ok((projects, has_news))
        })?;
        if has_news {
            // The next call tries again, and this one must not fail for it.
            match self.storage().write_in_passing(|tx| learn(tx, checkout)) {
                Ok(learned) => projects = learned,
                Err(error) => tracing::debug!("the project's names were not noted: {error}"),
            }
        }
        let (mut author, name) = (self.author().clone(), projects.filing_name(&checkout.name));
        (author.place, author.aliases) =
            (Some(Place::new(Some(name), None)), projects.names_of(name));
        Ok(self.used_by(author))
    }

    /// Moves a project's memories to the name `to`, and keeps the old one as an alias. Where `to` is
    /// in use, the two become one. Returns how many it has moved.
    pub fn rename_project(&self, from: &str, to: &str, progress: &dyn Progress) -> Result<usize> {
        limits::check_bytes("the project's name", to.len(), limits::NAME_BYTES)?;
        let (from, to) = (self.project_named(from)?, to.trim());
        let filter = Filter::default().with_project(&from);
        let keys = self.keys_selected(&filter, Flags::SUPERSEDED)?;
        if keys.is_empty() {
            return Err(Error::invalid("project", format!("none is named {from}")));
        } else if to.is_empty() {
            return Err(Error::invalid("project", "its new name is blank"));
        }
        let names = self.storage().read(|db| db.project_names(&filter))?;
        let alias = Alias { at: self.calendar().now(), from, to: to.into(), is_chosen: true };
        self.change_each(&keys, progress, |tx, memory| {
            let edited = tx.edit_memory(&memory.key, |editor, before| {
                let (mut after, mut places) = (before.clone(), before.all_places());
                let named = places.iter_mut().filter_map(|place| place.project.as_mut());
                named.filter(|it| names.contains(*it)).for_each(|name| *name = to.into());
                after.set_places(places);
                editor.change(before, &after);
                editor.add_alias(&alias);
            });
            edited.map(drop)
        })?;
        Ok(keys.len())
    }
}

/// All that a checkout is and was called, and whether this device has yet to note its name.
fn names_of(db: &Snapshot<'_>, checkout: &Checkout) -> Result<(Vec<String>, bool)> {
    let mut noted = db.setting(CHECKOUTS)?.unwrap_or_default();
    let earlier = checkout.identity.as_ref().map(|it| noted.remove(it).unwrap_or_default());
    let is_new = earlier.as_ref().is_some_and(|names| !names.contains(&checkout.name));
    Ok(([earlier.unwrap_or_default(), checkout.other_names.clone()].concat(), is_new))
}

/// Those of `names` that are not yet known as names of `project`, if either has memories.
fn unknown<'a>(
    projects: &'a Projects,
    project: &str,
    names: &'a [String],
) -> impl Iterator<Item = &'a String> {
    let (known, project) = (projects.names_of(project), project.to_owned());
    let has_memories =
        |name: &str| projects.names_of(name).iter().any(|it| projects.stored.contains(it));
    let is_worth_noting =
        move |name: &str| has_memories(name) || name.contains('/') && has_memories(&project);
    names.iter().filter(move |name| {
        !known.iter().any(|it| Projects::are_alike(it, name)) && is_worth_noting(name)
    })
}

fn learn(tx: &Transaction<'_>, checkout: &Checkout) -> Result<Projects> {
    let (names, is_new) = names_of(tx, checkout)?;
    if let Some(identity) = checkout.identity.clone().filter(|_| is_new) {
        let mut noted = tx.setting(CHECKOUTS)?.unwrap_or_default();
        noted.entry(identity).or_default().push(checkout.name.clone());
        tx.set_setting(CHECKOUTS, &noted)?;
    }
    for from in unknown(&tx.projects()?, &checkout.name, &names) {
        let alias =
            Alias { at: tx.now(), from: from.clone(), to: checkout.name.clone(), is_chosen: false };
        for name in [&alias.from, &alias.to] {
            let filter = Filter::default().with_project(name);
            let mut ids = tx.select(&filter, false, (0, CARRIERS))?.0;
            ids.extend(tx.select(&filter, true, (0, CARRIERS - ids.len()))?.0);
            for memory in tx.memories_by_id(&ids)? {
                tx.edit_memory(&memory.key, |editor, _| editor.add_alias(&alias))?;
            }
        }
    }
    tx.projects()
}
