//! Who writes a memory, and where it belongs.

use serde::{Deserialize, Serialize};

use crate::model::{Filter, Memory, Metadata};

/// Where a memory came from, each part where it is known. It is what the writer says of itself.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Origin {
    /// The machine's name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub device: Option<String>,
    /// The program that stored it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub client: Option<String>,
    /// The person's name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub user: Option<String>,
    /// The git branch that was checked out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
}

impl Origin {
    const PART_CHARS: usize = 200;

    /// As it is stored. A name that is too long must not cost anyone a memory, so it is cut.
    pub(crate) fn kept(&self) -> Option<Self> {
        let cut = |part: &Option<String>| {
            let part = part.as_deref().map(str::trim).filter(|it| !it.is_empty())?;
            Some(part.chars().take(Self::PART_CHARS).collect())
        };
        let [device, client, user, branch] =
            [&self.device, &self.client, &self.user, &self.branch].map(cut);
        Some(Self { device, client, user, branch }).filter(|it| *it != Self::default())
    }
}

/// A project and a store that hold a memory. The default is global, in the default store.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Place {
    /// None for a memory that is for all projects.
    pub project: Option<String>,
    /// None for the default store.
    pub store: Option<String>,
}

impl Place {
    /// The metadata keys that name a memory's first place.
    pub(crate) const KEYS: [&str; 2] = ["project", "store"];

    /// An empty name counts as none, and so does the default store's.
    pub fn new(project: Option<&str>, store: Option<&str>) -> Self {
        let named = |name: Option<&str>| name.filter(|it| !it.is_empty()).map(str::to_owned);
        let store = named(store).filter(|store| store != Filter::DEFAULT_STORE);
        Self { project: named(project), store }
    }

    pub(crate) fn named_in(metadata: &Metadata) -> Self {
        let [project, store] = Self::KEYS.map(|key| metadata.get(key)?.as_str());
        Self::new(project, store)
    }

    pub(crate) fn name_in(&self, metadata: &mut Metadata) {
        let named = Self::named_in(metadata);
        let parts = [(named.project, &self.project), (named.store, &self.store)];
        for (key, (_, wanted)) in Self::KEYS.into_iter().zip(parts).filter(|(_, (a, b))| a != *b) {
            match wanted {
                Some(name) => metadata.insert(key.into(), name.as_str().into()),
                None => metadata.remove(key),
            };
        }
    }
}

/// On whose behalf a replica is written to.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Author {
    /// Noted on each memory that they store.
    pub origin: Origin,
    /// Where they work. Deleting or rewriting a text that this place shares with others leaves it
    /// in those. Without one, it applies to all.
    pub place: Option<Place>,
}

impl Author {
    /// Those of a memory's places that the author means: their own, or else those of their project
    /// or of their store, or else all.
    pub(crate) fn within(&self, places: Vec<Place>) -> Vec<Place> {
        let Some(own) = &self.place else { return places };
        let tests: [&dyn Fn(&Place) -> bool; 3] = [
            &|place| place == own,
            &|place| own.store.is_some() && place.store == own.store,
            &|place| own.project.is_some() && place.project == own.project,
        ];
        let mut matches =
            tests.iter().map(|test| Vec::from_iter(places.iter().filter(|it| test(it)).cloned()));
        matches.find(|found| !found.is_empty()).unwrap_or_else(|| places.clone())
    }

    /// Moves a memory from the author's place to where its metadata has been made to point since
    /// `before`. Naming one of its places changes nothing.
    pub(crate) fn follow_metadata(&self, memory: &mut Memory, before: &Memory) {
        let (mut places, named) = (before.all_places(), Place::named_in(&memory.metadata));
        if !places.contains(&named) {
            let own = self.within(places.clone());
            let index = places.iter().position(|it| own.contains(it)).unwrap_or(0);
            places[index] = named;
        }
        memory.set_places(places);
    }
}
