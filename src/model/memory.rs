use std::collections::BTreeSet;

use derive_setters::Setters;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::{Key, Metadata, Origin, Place, Tags, Time, limits};
use crate::{Error, Result};

/// One remembered text, with all that is known about it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Memory {
    /// Its content hash, or the id that it was imported with.
    #[serde(rename = "content_hash")]
    pub key: Key,
    /// The text. A rewrite makes a successor, unless it only corrects case or outer spaces.
    pub content: String,
    /// Sorted.
    pub tags: Vec<String>,
    /// Any word. Only imported memories lack one.
    pub memory_type: Option<String>,
    /// Holds `project`, among whatever else the caller gave.
    pub metadata: Metadata,
    /// When it was first stored on any device.
    pub created_at: Time,
    /// When it was last edited.
    pub updated_at: Time,
    /// The memories that replace it. More than one is a conflict.
    pub superseded_by: Vec<Key>,
    /// Since when it has been hidden from default search.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub archived_at: Option<Time>,
    /// Since when it has been in the trash.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trashed_at: Option<Time>,
    /// Ratings from all devices, oldest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ratings: Vec<Rating>,
    /// Roughly the last day on which a search on any device returned it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub last_used: Option<Time>,
    /// For a summary, the memories that it quotes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sources: Vec<Key>,
    /// Where it came from, if that is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub origin: Option<Origin>,
    /// The projects and stores that hold it, if there are several. The metadata names the first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub places: Vec<Place>,
    /// The shared book in which a search or a brief has found it.
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    pub book: Option<String>,
}

/// Where a memory can be seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum State {
    /// Everywhere.
    Live,
    /// Everywhere but in default search.
    Archived,
    /// Only in the trash.
    Trashed,
}

/// Someone's opinion of a memory.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Rating {
    /// When it was given.
    pub at: Time,
    /// The opinion.
    pub verdict: Verdict,
    /// The reason, if one was given.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub feedback: Option<String>,
}

/// Thumbs down, neither, or thumbs up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// Rating -1.
    Down = -1,
    /// Rating 0.
    Neutral = 0,
    /// Rating 1.
    Up = 1,
}

impl Verdict {
    /// The verdict of a rating of -1, 0 or 1.
    pub fn from_rating(rating: i64) -> Option<Self> {
        [Self::Down, Self::Neutral, Self::Up].into_iter().find(|&verdict| verdict as i64 == rating)
    }
}

impl Memory {
    pub(crate) const DEFAULT_TYPE: &str = "note";
    pub(crate) const SUMMARY_TYPE: &str = "summary";
    pub(crate) const WORK_NOTE_TYPE: &str = "session_summary";
    pub(crate) const SESSION_TYPES: [&str; 2] = ["session", Self::WORK_NOTE_TYPE];
    /// Such a memory holds in every project, wherever it was stored.
    pub(crate) const PREFERENCE_TYPE: &str = "preference";
    /// The metadata key that says what kind of group a summary is of.
    pub(crate) const SUMMARY_OF: &str = "summary_of";
    /// The kind whose sources stay in search themselves.
    pub(crate) const CLUSTER: &str = "cluster";
    /// The metadata key, as in mcp-memory-service, that says why a memory was rewritten.
    pub(crate) const REASON: &str = "evolution_reason";
    /// Metadata about one version, which no successor inherits.
    pub(crate) const OWN_KEYS: [&str; 2] = [Self::REASON, "superseded_by"];
    pub(crate) const DECISION_TYPES: [&str; 5] =
        ["decision", "architecture", "tool_choice", "approach", "configuration"];
    pub(crate) const REFLEXION_TYPES: [&str; 2] = ["reflexion", "reflection"];
    pub(crate) const UNRATED_QUALITY: f64 = 0.5;

    /// The kind of credential that its text seems to hold.
    pub fn credential(&self) -> Option<&'static str> {
        super::credentials::credential_in(&self.content)
    }

    pub(crate) fn new(key: Key, content: String, created_at: Time) -> Self {
        Self {
            key,
            content,
            tags: Vec::new(),
            memory_type: None,
            metadata: Metadata::new(),
            created_at,
            updated_at: created_at,
            superseded_by: Vec::new(),
            archived_at: None,
            trashed_at: None,
            ratings: Vec::new(),
            book: None,
            last_used: None,
            sources: Vec::new(),
            origin: None,
            places: Vec::new(),
        }
    }

    /// Where it can be seen.
    pub fn state(&self) -> State {
        match (self.trashed_at, self.archived_at) {
            (Some(_), _) => State::Trashed,
            (None, Some(_)) => State::Archived,
            (None, None) => State::Live,
        }
    }

    /// The project that it belongs to, or the first of several.
    pub fn project(&self) -> Option<&str> {
        self.metadata_text("project")
    }

    /// Its title, which is searched like its text.
    pub fn title(&self) -> Option<&str> {
        self.metadata_text("title")
    }

    /// Its quality from 0 to 1, by the latest rating.
    pub fn quality(&self) -> f64 {
        match self.verdict() {
            Some(Verdict::Up) => 0.9,
            Some(Verdict::Down) => 0.25,
            Some(Verdict::Neutral) | None => Self::UNRATED_QUALITY,
        }
    }

    pub(crate) fn verdict(&self) -> Option<Verdict> {
        self.ratings.last().map(|rating| rating.verdict)
    }

    /// Neither deleted nor replaced, though perhaps archived.
    pub(crate) fn is_current(&self) -> bool {
        self.trashed_at.is_none() && self.superseded_by.is_empty()
    }

    /// Whether it is a summary that search shows in place of its archived sources.
    pub(crate) fn stands_for_sources(&self) -> bool {
        !self.sources.is_empty() && self.metadata_text(Self::SUMMARY_OF) != Some(Self::CLUSTER)
    }

    /// Such memories leave search only under a summary, so plain forgetting passes them by.
    pub(crate) fn is_summarized_when_old(&self) -> bool {
        self.has_type(&Self::DECISION_TYPES) || self.has_type(&Self::REFLEXION_TYPES)
    }

    /// Whether the two share a tag. It says nothing if either has none.
    pub(crate) fn shares_a_tag_with(&self, other: &Self) -> Option<bool> {
        let are_tagged = !self.tags.is_empty() && !other.tags.is_empty();
        are_tagged.then(|| self.tags.iter().any(|tag| other.tags.contains(tag)))
    }

    pub(crate) fn has_type(&self, types: &[&str]) -> bool {
        let actual = self.memory_type.as_deref().unwrap_or("");
        types.iter().any(|it| it.eq_ignore_ascii_case(actual))
    }

    /// Adds the tags and keys that only `other` has, and stays where it is.
    pub(crate) fn gain_from(&mut self, other: &Self) {
        let places = self.all_places();
        self.tags.extend(other.tags.iter().cloned());
        self.tags.sort_unstable();
        self.tags.dedup();
        let own = std::mem::take(&mut self.metadata);
        self.metadata = other.metadata.clone().into_iter().chain(own).collect();
        self.set_places(places);
    }

    /// Never empty.
    pub(crate) fn all_places(&self) -> Vec<Place> {
        if self.places.is_empty() {
            vec![Place::named_in(&self.metadata)]
        } else {
            self.places.clone()
        }
    }

    /// Without any, it stays where it is.
    pub(crate) fn set_places(&mut self, mut places: Vec<Place>) {
        let Some(first) = places.first() else { return };
        first.name_in(&mut self.metadata);
        let mut seen = BTreeSet::new();
        places.retain(|place| seen.insert(place.clone()));
        self.places = if places.len() > 1 { places } else { Vec::new() };
    }

    pub(crate) fn metadata_text(&self, name: &str) -> Option<&str> {
        self.metadata.get(name)?.as_str().filter(|text| !text.is_empty())
    }

    pub(crate) fn check_limits(&self) -> Result<()> {
        let type_bytes = self.memory_type.as_ref().map_or(0, String::len);
        limits::check_bytes("the key", self.key.as_str().len(), limits::NAME_BYTES)?;
        limits::check_bytes("content", self.content.len(), limits::CONTENT_BYTES)?;
        limits::check_bytes("memory_type", type_bytes, limits::NAME_BYTES)?;
        limits::check_tags(&self.tags)?;
        limits::check_places(&self.places)?;
        limits::check_metadata(&self.metadata)
    }
}

/// A text to store.
#[derive(Clone, Debug, Default, Setters)]
#[non_exhaustive]
#[setters(prefix = "with_", into, strip_option)]
pub struct NewMemory {
    /// The text.
    pub content: String,
    /// Its tags.
    pub tags: Tags,
    /// Its type, `note` by default.
    pub memory_type: Option<String>,
    /// Anything else, such as `project`.
    pub metadata: Metadata,
    /// The key, or the start of the key, of a memory that this one replaces.
    pub supersedes: Option<String>,
}

impl NewMemory {
    /// A plain note.
    pub fn new(content: impl Into<String>) -> Self {
        Self { content: content.into(), ..Self::default() }
    }
}

/// Changes to a memory. What is left at its default stays as it is.
#[derive(Clone, Debug, Default, PartialEq, Setters)]
#[non_exhaustive]
#[setters(prefix = "with_", into, strip_option)]
pub struct Update {
    /// A new text. It makes a successor, which gets the other changes.
    pub content: Option<String>,
    /// Why the text changed, noted on the old version.
    pub reason: Option<String>,
    /// All the tags that it should have.
    pub tags: Option<Tags>,
    /// Tags to add.
    pub add_tags: Tags,
    /// Tags to remove.
    pub remove_tags: Tags,
    /// A new type.
    pub memory_type: Option<String>,
    /// Keys to set. The others stay.
    pub metadata: Metadata,
    /// Metadata keys to remove.
    pub remove_metadata: Vec<String>,
    /// A new creation time.
    pub created_at: Option<Time>,
    /// Whether to hide it from default search.
    pub archived: Option<bool>,
    /// Archives it as of this time. With its earlier time, it belongs to its run or summary again.
    pub archived_at: Option<Time>,
    /// Whether it is in the trash.
    pub deleted: Option<bool>,
    /// Refuses to change a version that has been replaced.
    pub only_if_current: bool,
}

impl Update {
    pub(crate) fn check(&self) -> Result<()> {
        if *self == Self::default().with_only_if_current(self.only_if_current) {
            return Err(Error::invalid("updates", "nothing to change was given"));
        }
        limits::check_metadata(&self.metadata)
    }

    pub(crate) fn applies_to(&self, memory: &Memory) -> bool {
        !self.only_if_current || memory.superseded_by.is_empty()
    }
}
