use derive_setters::Setters;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::model::{Place, Tags, Time, TimeWindow};

/// Selects memories. All of its parts must hold, and the default selects everything.
#[derive(Clone, Debug, Default, PartialEq, Eq, Setters)]
#[non_exhaustive]
#[setters(prefix = "with_", into, strip_option)]
pub struct Filter {
    /// Tags to have. `untagged` also selects memories with none.
    pub tags: Tags,
    /// Whether one of the tags is enough.
    pub tag_match: TagMatch,
    /// The type to have.
    pub memory_type: Option<String>,
    /// A project that holds them.
    pub project: Option<String>,
    /// A store that holds them. Memories that name none are in the store `default`.
    pub store: Option<String>,
    /// The `agent_id` in the metadata.
    pub agent_id: Option<String>,
    /// When they were created.
    pub created: TimeWindow,
    /// Selects those that have been neither created nor found since this time.
    pub unused_since: Option<Time>,
}

/// How many of a filter's tags a memory needs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum TagMatch {
    /// At least one.
    #[default]
    Any,
    /// Every one.
    All,
}

impl Filter {
    /// The store of memories that name none.
    pub const DEFAULT_STORE: &str = Place::DEFAULT_STORE;

    /// Whether its project and its store, where it names them, are those of `place`.
    pub(crate) fn admits(&self, place: &Place) -> bool {
        let store = place.store.as_deref().unwrap_or(Self::DEFAULT_STORE);
        (self.project.is_none() || self.project == place.project)
            && self.store.as_deref().is_none_or(|wanted| wanted == store)
    }

    /// Whether it says nothing that would keep a delete from taking everything.
    pub(crate) fn is_unrestricted(&self) -> bool {
        let store = self.store.clone().filter(|store| store != Self::DEFAULT_STORE);
        Self { tag_match: TagMatch::Any, store, ..self.clone() } == Self::default()
    }
}
