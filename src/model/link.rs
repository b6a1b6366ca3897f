use derive_setters::Setters;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::Result;
use crate::model::{Key, Metadata, Time, limits};

/// A typed connection from one memory to another, with when it was true and when we learned so.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Link {
    /// Derived from its ends, type and start, or the id that it was imported with.
    pub id: Key,
    /// Where it starts.
    pub from: Key,
    /// Where it points.
    pub to: Key,
    /// Any word.
    #[serde(rename = "type")]
    pub link_type: String,
    /// The first instant at which it was true.
    pub valid_from: Time,
    /// The first instant at which it was no longer true.
    pub valid_until: Option<Time>,
    /// When we learned of it.
    pub recorded_at: Time,
    /// When we learned of its end.
    pub invalidated_at: Option<Time>,
    /// From 0 to 1.
    pub strength: f64,
    /// Why it was made.
    pub context: Option<String>,
    /// Whatever else an import brought along.
    pub metadata: Metadata,
}

impl Key {
    /// Devices that make the same link apart agree on its key, and an ended link can be made anew.
    pub(crate) fn of_link(from: &Key, to: &Key, link_type: &str, valid_from: Time) -> Self {
        let mut hash = Sha256::new();
        for part in [from.as_str(), to.as_str(), link_type] {
            hash.update((part.len() as u64).to_be_bytes());
            hash.update(part);
        }
        hash.update(valid_from.micros().to_be_bytes());
        Self::new(hex::encode(&hash.finalize()[..16]))
    }
}

impl Link {
    pub(crate) const DEFAULT_TYPE: &str = "related";
    pub(crate) const DEFAULT_STRENGTH: f64 = 0.5;
    /// The metadata key and value that mark a link as made by consolidation.
    const RUN_MARK: (&str, &str) = ("origin", "consolidation");

    pub(crate) fn new(from: Key, to: Key, link_type: String, valid_from: Time) -> Self {
        Self {
            id: Key::of_link(&from, &to, &link_type, valid_from),
            from,
            to,
            link_type,
            valid_from,
            valid_until: None,
            recorded_at: valid_from,
            invalidated_at: None,
            strength: Self::DEFAULT_STRENGTH,
            context: None,
            metadata: Metadata::new(),
        }
    }

    /// A copy with other ends.
    pub(crate) fn between(&self, from: &Key, to: &Key) -> Self {
        let id = Key::of_link(from, to, &self.link_type, self.valid_from);
        Self { id, from: from.clone(), to: to.clone(), ..self.clone() }
    }

    pub(crate) fn made_by_a_run(mut self, strength: f64) -> Self {
        self.metadata.insert(Self::RUN_MARK.0.into(), Self::RUN_MARK.1.into());
        Self { strength, ..self }
    }

    pub(crate) fn is_from_a_run(&self) -> bool {
        self.metadata.get(Self::RUN_MARK.0).is_some_and(|origin| origin == Self::RUN_MARK.1)
    }

    /// Whether it holds for later versions of its ends. What a run made follows from the text, and
    /// is for the next run to make of the new one.
    pub(crate) fn passes_on(&self) -> bool {
        !self.is_from_a_run()
    }

    pub(crate) fn is_valid_at(&self, time: Time) -> bool {
        self.valid_from <= time && self.valid_until.is_none_or(|end| time < end)
    }

    /// The link as we believed it to be at `time`, if we knew of it.
    pub(crate) fn known_at(mut self, time: Time) -> Option<Self> {
        if self.invalidated_at.is_some_and(|learned| learned > time) {
            (self.valid_until, self.invalidated_at) = (None, None);
        }
        (self.recorded_at <= time).then_some(self)
    }

    pub(crate) fn other_end(&self, key: &Key) -> &Key {
        if self.from == *key { &self.to } else { &self.from }
    }

    pub(crate) fn check_limits(&self) -> Result<()> {
        for key in [&self.id, &self.from, &self.to] {
            limits::check_bytes("a link's key", key.as_str().len(), limits::NAME_BYTES)?;
        }
        limits::check_bytes("a link's type", self.link_type.len(), limits::NAME_BYTES)?;
        let context_bytes = self.context.as_ref().map_or(0, String::len);
        limits::check_bytes("context", context_bytes, limits::NOTE_BYTES)?;
        limits::check_metadata(&self.metadata)
    }
}

/// A link to make.
#[derive(Clone, Debug, Default, Setters)]
#[non_exhaustive]
#[setters(prefix = "with_", into, strip_option)]
pub struct NewLink {
    /// The key, or the start of the key, of the memory where it starts.
    pub from: String,
    /// Likewise, of the memory that it points to.
    pub to: String,
    /// Any word, `related` by default.
    pub link_type: Option<String>,
    /// From 0 to 1, 0.5 by default.
    #[setters(into = false)]
    pub strength: Option<f64>,
    /// Why it is made.
    pub context: Option<String>,
    /// Since when it is true, now by default.
    pub valid_from: Option<Time>,
    /// When it stopped being true, or will.
    pub valid_until: Option<Time>,
}

impl NewLink {
    /// A `related` link that is true from now on.
    pub fn new(from: impl Into<String>, to: impl Into<String>) -> Self {
        Self { from: from.into(), to: to.into(), ..Self::default() }
    }
}
