//! The arguments that several routes share.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use waybook_core::{Listing, Memory};

use crate::ops::List;
use crate::peer::PeerMemory;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Nothing {}

/// The reply that has nothing to add.
#[derive(Default, Serialize, JsonSchema)]
pub(super) struct Done {}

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

#[derive(Clone, Copy, Deserialize, JsonSchema)]
pub(super) struct Paging {
    /// From 1
    #[schemars(range(min = 1))]
    page: Option<usize>,
    /// 1-100, default 20
    #[schemars(range(min = 1, max = 100))]
    page_size: Option<usize>,
}

impl Paging {
    pub(super) fn listing(self) -> Listing {
        List { page: self.page, page_size: self.page_size, ..List::default() }.pages()
    }

    /// How many there are up to the end of the page.
    pub(super) fn end(self) -> usize {
        self.listing().page * self.listing().page_size
    }

    pub(super) fn cut<T>(self, all: Vec<T>) -> Vec<T> {
        all.into_iter().take(self.end()).skip(self.end() - self.listing().page_size).collect()
    }
}
