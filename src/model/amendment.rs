//! What passes from an outdated version of a memory to the current one.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Result;
use crate::model::{Alias, Key, Memory, Place, Rating, Time, limits};

/// One thing that a version gained or lost without its rewriter knowing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Change {
    AddTag(String),
    RemoveTag(String),
    SetKey(String, Value),
    RemoveKey(String),
    SetType(Option<String>),
    Rate(Rating),
}

impl Change {
    /// Whether both are about one tag, one key or the type, and differ.
    pub(crate) fn undoes(&self, other: &Self) -> bool {
        use Change::{AddTag, RemoveKey, RemoveTag, SetKey, SetType};
        self != other
            && match (self, other) {
                (AddTag(one) | RemoveTag(one), AddTag(other) | RemoveTag(other)) => one == other,
                (SetKey(one, _) | RemoveKey(one), SetKey(other, _) | RemoveKey(other)) => {
                    one == other
                }
                (SetType(_), SetType(_)) => true,
                _ => false,
            }
    }

    pub(crate) fn apply(&self, memory: &mut Memory) {
        if let Self::SetKey(key, _) | Self::RemoveKey(key) = self
            && Place::KEYS.contains(&key.as_str())
            && !memory.places.is_empty()
        {
            // Nothing says which of its places was moved.
            return;
        }
        match self.clone() {
            Self::AddTag(tag) => insert_sorted(&mut memory.tags, tag),
            Self::RemoveTag(tag) => memory.tags.retain(|it| *it != tag),
            Self::SetKey(key, value) => drop(memory.metadata.insert(key, value)),
            Self::RemoveKey(key) => drop(memory.metadata.remove(&key)),
            Self::SetType(memory_type) => memory.memory_type = memory_type,
            Self::Rate(rating) => insert_sorted(&mut memory.ratings, rating),
        }
    }
}

fn insert_sorted<T: Ord>(items: &mut Vec<T>, item: T) {
    if let Err(index) = items.binary_search(&item) {
        items.insert(index, item);
    }
}

/// A change with its writer's clock. It holds for later versions, until one has a later write.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Amendment {
    pub(crate) at: Time,
    pub(crate) change: Change,
}

/// What it takes, beside a memory as it is stored, to read it rightly. The export has these fields.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Notes {
    /// Changes to its earlier versions that hold for it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) inherited: Vec<Amendment>,
    /// The rivals in whose favour it was deleted.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) yielded_to: Vec<Key>,
    /// Whether a rival that had yielded to it was erased.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) outlived_rival: bool,
    /// Whether it was archived under a summary. Where nobody said, it was if a summary quotes it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) summarized: Option<bool>,
    /// Other names of projects. They ride on memories, which every release syncs.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) aliases: Vec<Alias>,
}

impl Notes {
    pub(crate) fn check_limits(&self, memory: &Memory) -> Result<()> {
        if *self == Self::default() {
            return Ok(());
        }
        let bytes = serde_json::to_vec(self).map_or(usize::MAX, |json| json.len());
        limits::check_bytes("what it inherits", bytes, 4 * limits::METADATA_BYTES)?;
        let mut amended = memory.clone();
        self.inherited.iter().for_each(|it| it.change.apply(&mut amended));
        amended.check_limits()
    }
}
