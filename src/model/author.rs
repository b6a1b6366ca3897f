//! Who writes a memory, and where it belongs.

use std::collections::BTreeSet;

use derive_setters::Setters;

use crate::model::{Memory, Origin, Place, Projects};

/// On whose behalf a replica is written to.
#[derive(Clone, Debug, Default, PartialEq, Eq, Setters)]
#[non_exhaustive]
#[setters(prefix = "with_", into, strip_option)]
pub struct Author {
    /// Noted on each memory that they store.
    pub origin: Origin,
    /// Where they work. Deleting or rewriting a text that this place shares with others leaves it
    /// in those. Without one, it applies to all.
    pub place: Option<Place>,
    /// The other names of that place's project.
    #[setters(skip)]
    pub(crate) aliases: BTreeSet<String>,
}

impl Author {
    pub(crate) fn project(&self) -> Option<&str> {
        self.place.as_ref()?.project.as_deref()
    }

    /// The same author, at work in `place`.
    pub(crate) fn at(&self, place: Place, projects: &Projects) -> Self {
        let aliases = place.project.as_ref().map(|it| projects.names_of(it)).unwrap_or_default();
        Self { origin: self.origin.clone(), place: Some(place), aliases }
    }

    /// Whether `place` is theirs, by any name of its project.
    pub(crate) fn is_at(&self, place: &Place) -> bool {
        self.place.as_ref().is_some_and(|own| own.store == place.store)
            && self.has_project_of(place)
    }

    fn has_project_of(&self, place: &Place) -> bool {
        place.project.as_deref() == self.project()
            || place.project.as_ref().is_some_and(|it| self.aliases.contains(it))
    }

    /// Those of a memory's places that the author means: their own, or else those of their project
    /// or of their store, or else all.
    pub(crate) fn within(&self, places: Vec<Place>) -> Vec<Place> {
        let Some(own) = &self.place else { return places };
        let tests: [&dyn Fn(&Place) -> bool; 3] = [
            &|place| self.is_at(place),
            &|place| own.store.is_some() && place.store == own.store,
            &|place| own.project.is_some() && self.has_project_of(place),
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
