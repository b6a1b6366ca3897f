//! The arguments that several routes share.

use schemars::JsonSchema;
use serde::Deserialize;
use waybook_core::Memory;

use crate::peer::PeerMemory;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Nothing {}

/// A request about one memory.
#[derive(Deserialize, JsonSchema)]
pub(super) struct One<T = Nothing> {
    pub(super) content_hash: String,
    #[serde(flatten)]
    pub(super) request: T,
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
pub(super) struct Cut {
    /// Cut longer texts to this, and mark them `truncated`
    #[schemars(range(min = 1))]
    pub(super) max_chars: Option<usize>,
}

impl Cut {
    pub(super) fn one(self, memory: &Memory) -> PeerMemory {
        PeerMemory::new(memory, self.max_chars, &(0..0))
    }

    pub(super) fn all(self, memories: &[Memory]) -> Vec<PeerMemory> {
        memories.iter().map(|memory| self.one(memory)).collect()
    }
}
