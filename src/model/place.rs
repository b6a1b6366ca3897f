use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::Metadata;

/// A project and a store that hold a memory. The default is global, in the default store.
#[derive(
    Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(default)]
#[non_exhaustive]
pub struct Place {
    /// None for a memory that is for all projects.
    pub project: Option<String>,
    /// None for the default store.
    pub store: Option<String>,
}

impl Place {
    pub(super) const DEFAULT_STORE: &str = "default";
    /// The metadata keys that name a memory's first place.
    pub(crate) const KEYS: [&str; 2] = ["project", "store"];

    /// An empty name counts as none, and so does the default store's.
    pub fn new(project: Option<&str>, store: Option<&str>) -> Self {
        let named = |name: Option<&str>| name.filter(|it| !it.is_empty()).map(str::to_owned);
        let store = named(store).filter(|store| store != Self::DEFAULT_STORE);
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
