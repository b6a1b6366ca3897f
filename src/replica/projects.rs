//! Projects by any of their names, and how a name is added.

use std::collections::BTreeMap;

use derive_setters::Setters;
use schemars::JsonSchema;
use serde::Serialize;

use super::Replica;
use crate::model::{Alias, Filter, Place, Projects, is_address, limits};
use crate::store::{Flags, Setting, Snapshot, Transaction};
use crate::{Error, Progress, Result};

/// The names that each repository on this device has had.
const CHECKOUTS: Setting<BTreeMap<String, Vec<String>>> = Setting::named("names of checkouts");

/// A project, with all of its names.
#[derive(Clone, Debug, Serialize, JsonSchema)]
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
        let look = |db: &Snapshot<'_>| Ok((db.projects()?, Sighting::of(db, checkout)?));
        let (mut projects, seen) = self.storage().read(look)?;
        if self.shared_name().is_none() && (seen.is_new || !seen.news(&projects).is_empty()) {
            // The next call tries again, and this one must not fail for it.
            match self.storage().write_in_passing(|tx| learn(tx, checkout)) {
                Ok(learned) => projects = learned,
                Err(error) => tracing::debug!("the project's names were not noted: {error}"),
            }
        }
        let place = Place::new(Some(projects.filing_name(&seen.name)), None);
        Ok(self.used_by(self.author().at(place, &projects)))
    }

    /// Moves a project's memories to the name `to`, and keeps the old one as an alias. Where `to` is
    /// in use, the two become one. Returns how many it has moved.
    pub fn rename_project(&self, from: &str, to: &str, progress: &dyn Progress) -> Result<usize> {
        limits::check_bytes("the project's name", to.len(), limits::NAME_BYTES)?;
        let (from, to) = (self.project_named(from)?, to.trim());
        let filter = Filter::default().with_project(&from);
        let keys = self.keys_where(&filter, false, Flags::SUPERSEDED, |_, _| Ok(true))?;
        if keys.is_empty() {
            return Err(Error::invalid("project", format!("none is named {from}")));
        } else if to.is_empty() {
            return Err(Error::invalid("project", "its new name is blank"));
        }
        let names = self.storage().read(|db| db.project_names(&filter))?;
        let alias = Alias { at: self.calendar().now(), from, to: to.into(), is_chosen: true };
        self.storage().write(|tx| tx.note_alias(&alias, &|_| false))?;
        self.change_each(&keys, progress, |tx, memory| {
            let edited = tx.edit_memory(&memory.key, |editor, before| {
                let (mut after, mut places) = (before.clone(), before.all_places());
                let named = places.iter_mut().filter_map(|place| place.project.as_mut());
                named.filter(|it| names.contains(*it)).for_each(|name| *name = to.into());
                after.set_places(places);
                editor.change(before, &after);
                editor.touch();
            });
            edited.map(drop)
        })?;
        Ok(keys.len())
    }
}

/// What a checkout shows of its project's names, with what this device remembers of it.
struct Sighting {
    name: String,
    other_names: Vec<String>,
    /// The end of its address, unless another repository here has gone by that.
    short_name: Option<String>,
    /// Whether this device has yet to note its name.
    is_new: bool,
}

impl Sighting {
    fn of(db: &Snapshot<'_>, checkout: &Checkout) -> Result<Self> {
        let Checkout { mut name, mut other_names, identity } = checkout.clone();
        let Some(identity) = identity else {
            return Ok(Self { name, other_names, short_name: None, is_new: false });
        };
        let mut noted = db.setting(CHECKOUTS)?.unwrap_or_default();
        let earlier = noted.remove(&identity).unwrap_or_default();
        // Its remote was removed, or a server has been running since before it had one.
        if let Some(address) = earlier.iter().rfind(|it| is_address(it) && !is_address(&name)) {
            name.clone_from(address);
        }
        let is_new = !earlier.contains(&name);
        // What is stored under a folder's name after it was given up is another repository's.
        other_names.extend(earlier.into_iter().filter(|it| is_new || is_address(it)));
        let is_taken =
            |short: &str| noted.values().flatten().any(|it| Projects::are_alike(it, short));
        let short_name = name.rsplit_once('/').map(|it| it.1).filter(|it| !is_taken(it));
        Ok(Self { short_name: short_name.map(Into::into), name, other_names, is_new })
    }

    /// The names that are not yet known as its project's, if there are memories to note them on.
    fn news(&self, projects: &Projects) -> Vec<String> {
        let known = projects.names_of(&self.name);
        let has_memories =
            |name: &str| projects.names_of(name).iter().any(|it| projects.stored.contains(it));
        let short_name = self.short_name.iter().filter(|it| !projects.is_chosen(it));
        let names = self.other_names.iter().chain(short_name);
        let is_worth_noting =
            |name: &str| has_memories(name) || is_address(name) && has_memories(&self.name);
        let is_known = |name: &str| known.iter().any(|it| Projects::are_alike(it, name));
        names.filter(|it| !is_known(it) && is_worth_noting(it)).cloned().collect()
    }
}

fn learn(tx: &Transaction<'_>, checkout: &Checkout) -> Result<Projects> {
    let seen = Sighting::of(tx, checkout)?;
    if let Some(identity) = checkout.identity.clone().filter(|_| seen.is_new) {
        let mut noted = tx.setting(CHECKOUTS)?.unwrap_or_default();
        noted.entry(identity).or_default().push(seen.name.clone());
        tx.set_setting(CHECKOUTS, &noted)?;
    }
    for from in seen.news(&tx.projects()?) {
        let alias = Alias { at: tx.now(), from, to: seen.name.clone(), is_chosen: false };
        tx.note_alias(&alias, &|_| false)?;
    }
    tx.projects()
}
