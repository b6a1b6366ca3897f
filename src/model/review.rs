//! Memories that need a person's look, and how one that has had it is marked.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use super::{Key, Memory};

/// The metadata key with the marks.
const REVIEWED: &str = "reviewed";
const MARK_CHARS: usize = 12;

/// Something that only a person can settle.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Doubt {
    /// What seems to be the matter.
    pub kind: DoubtKind,
    /// One, or two with the earlier first.
    pub memories: Vec<Memory>,
}

/// What a [`Doubt`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum DoubtKind {
    /// The later one reports a change on the earlier one's subject.
    Outdated,
    /// The two say nearly the same.
    Duplicate,
    /// The text seems to hold a credential.
    Credential,
}

/// Says that some memories are right as they are. It names none of them, since one may be erased,
/// and does not hold for a rewrite.
pub(crate) struct Approval(Value);

impl Approval {
    pub(crate) fn of<'a>(memories: impl IntoIterator<Item = &'a Memory>) -> Self {
        let mut keys = Vec::from_iter(memories.into_iter().map(|it| it.key.as_str()));
        keys.sort_unstable();
        Self(Key::of_parts([&*keys.join(" ")]).as_str()[..MARK_CHARS].into())
    }

    pub(crate) fn is_given(memories: &[&Memory]) -> bool {
        let mut marks = memories.iter().flat_map(|it| marks(it)).peekable();
        marks.peek().is_some() && {
            let Self(wanted) = Self::of(memories.iter().copied());
            marks.any(|mark| *mark == wanted)
        }
    }

    pub(crate) fn set_on(&self, memory: &mut Memory, is_given: bool) {
        let others = marks(memory).iter().filter(|mark| **mark != self.0);
        let marks = Vec::from_iter(others.chain(is_given.then_some(&self.0)).cloned());
        match marks.is_empty() {
            true => memory.metadata.remove(REVIEWED),
            false => memory.metadata.insert(REVIEWED.into(), marks.into()),
        };
    }
}

fn marks(memory: &Memory) -> &[Value] {
    memory.metadata.get(REVIEWED).and_then(Value::as_array).map_or(&[], Vec::as_slice)
}
