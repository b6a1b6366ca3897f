use std::collections::BTreeSet;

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
    /// A project that holds them, under this name or another of its own.
    pub project: Option<String>,
    /// A store that holds them. Memories that name none are in the store `default`.
    pub store: Option<String>,
    /// The `agent_id` in the metadata.
    pub agent_id: Option<String>,
    /// When they were created.
    pub created: TimeWindow,
    /// Selects those that have been neither created nor found since this time.
    pub unused_since: Option<Time>,
    /// Where they are from.
    pub source: Option<Source>,
}

/// Where a text is from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema, strum::EnumString)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Source {
    /// It was stored by itself.
    Memories,
    /// It is a chunk of an ingested file.
    Documents,
    /// It is an exchange of an imported chat.
    Chats,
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

/// Which of a list's memories comes first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Order {
    /// The one that was created last.
    #[default]
    Newest,
    /// The one that was created first.
    Oldest,
    /// The one that went to the trash last.
    LastDeleted,
}

impl Filter {
    /// The store of memories that name none.
    pub const DEFAULT_STORE: &str = Place::DEFAULT_STORE;

    /// Whether its store, and its project by any of its `names`, are those of `place`.
    pub(crate) fn admits(&self, place: &Place, names: &BTreeSet<String>) -> bool {
        let store = place.store.as_deref().unwrap_or(Self::DEFAULT_STORE);
        (self.project.is_none() || place.project.as_ref().is_some_and(|it| names.contains(it)))
            && self.store.as_deref().is_none_or(|wanted| wanted == store)
    }

    /// Whether it asks for nothing that only memories have.
    pub(crate) fn admits_chats(&self) -> bool {
        self.source.is_none_or(|it| it == Source::Chats)
            && self.store.as_deref().is_none_or(|it| it == Self::DEFAULT_STORE)
            && self.tags.is_empty()
            && (&self.memory_type, &self.agent_id, self.unused_since) == (&None, &None, None)
    }

    /// Whether it says nothing that would keep a delete from taking everything.
    pub(crate) fn is_unrestricted(&self) -> bool {
        let store = self.store.clone().filter(|store| store != Self::DEFAULT_STORE);
        Self { tag_match: TagMatch::Any, store, source: None, ..self.clone() } == Self::default()
    }
}
