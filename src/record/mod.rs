//! The unit that replicates: a random id, a key, a fixed body and a document of what can change.
//!
//! Merging is commutative, associative and idempotent, so records may arrive in any order, and
//! any number of times.

mod document;
mod encoding;
mod forgetting;
mod link;
mod memory;
#[cfg(test)]
mod tests;
mod twins;

use document::Document;
pub(crate) use forgetting::MARK_PREFIX;
pub(crate) use link::LinkEditor;
pub(crate) use memory::{MemoryEditor, Version};
use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};
pub(crate) use twins::{Item, Twins};
pub(crate) use waybook_protocol::RecordId;

use crate::model::{Exchange, Key};
use crate::{Error, Result};

/// Equal for two copies of a record exactly when they hold the same.
pub(crate) type Digest = [u8; 16];

#[derive(Clone)]
pub(crate) struct Record {
    pub(crate) id: RecordId,
    pub(crate) state: RecordState,
}

#[derive(Clone)]
pub(crate) enum RecordState {
    Present(Box<Contents>),
    /// It needs no document: its copies merge by their own rule.
    Exchange(Box<Exchange>),
    /// A tombstone, which is kept forever.
    Erased(Erasure),
}

#[derive(Clone)]
pub(crate) struct Contents {
    pub(crate) key: Key,
    body: Body,
    document: Document,
}

/// What never changes. The order of variants and fields is part of the record format.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Body {
    Memory { content: String },
    Link { from: Key, to: Key, link_type: String },
}

/// Each kind has its own keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Memory = 0,
    Link = 1,
    Exchange = 2,
}

/// Why a record was erased. The order of variants is part of the record format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Erasure {
    /// It held something of another erased record.
    Secondary,
    /// The user asked.
    Primary,
}

/// Makes a record's fate depend on another's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tie {
    /// The other's document was merged into this one.
    Twin = 0,
    /// This one links or quotes the other.
    Source = 1,
}

impl Erasure {
    /// A secondary tombstone spares further twins, which never held what the user erased.
    pub(crate) fn spreads_along(self, tie: Tie) -> bool {
        self == Self::Primary || tie == Tie::Source
    }
}

/// A record from another device, with all that can be worked out before the write lock is taken.
pub(crate) struct Arrival {
    pub(crate) record: Record,
    pub(crate) bytes: Vec<u8>,
    /// What it holds, if it turns out to be the only record of its key.
    pub(crate) item: Option<Item>,
}

impl Arrival {
    pub(crate) fn decode(id: RecordId, bytes: Vec<u8>) -> Result<Self> {
        let record = Record::decode(id, &bytes)?;
        let item = record.contents().map(|it| twins::read(&it.key, &it.body, &it.document));
        Ok(Self { record, bytes, item })
    }
}

impl Contents {
    /// Its body, and that body as it was respelled.
    pub(crate) fn bodies(&self) -> impl Iterator<Item = Body> {
        let spelling = match &self.body {
            Body::Memory { content } => memory::spelling(content, &self.document),
            Body::Link { .. } => None,
        };
        spelling.map(|content| Body::Memory { content }).into_iter().chain([self.body.clone()])
    }

    pub(crate) fn kind(&self) -> Kind {
        match self.body {
            Body::Memory { .. } => Kind::Memory,
            Body::Link { .. } => Kind::Link,
        }
    }
}

impl Record {
    pub(crate) fn tombstone(id: RecordId, erasure: Erasure) -> Self {
        Self { id, state: RecordState::Erased(erasure) }
    }

    pub(crate) fn of_exchange(id: RecordId, exchange: Exchange) -> Self {
        Self { id, state: RecordState::Exchange(exchange.into()) }
    }

    /// Merges two copies of one record. Erasure wins over everything.
    pub(crate) fn merge(self, other: Self) -> Result<Self> {
        use RecordState::{Erased, Exchange, Present};
        let state = match (self.state, other.state) {
            (Erased(ours), Erased(theirs)) => Erased(ours.max(theirs)),
            (Erased(erasure), _) | (_, Erased(erasure)) => Erased(erasure),
            (Present(mut ours), Present(theirs))
                if (&ours.key, &ours.body) == (&theirs.key, &theirs.body) =>
            {
                ours.document.merge(theirs.document)?;
                Present(ours)
            }
            (Exchange(ours), Exchange(theirs)) if ours.key == theirs.key => {
                Exchange(ours.merge(*theirs).into())
            }
            _ => return Err(Error::damaged("a record", "its copies have different bodies")),
        };
        Ok(Self { id: self.id, state })
    }

    pub(crate) fn digest(&self) -> Digest {
        match &self.state {
            RecordState::Present(contents) => contents.document.digest(),
            RecordState::Exchange(_) => {
                let hash = Sha256::digest(self.encode());
                std::array::from_fn(|index| hash[index])
            }
            RecordState::Erased(erasure) => [*erasure as u8; 16],
        }
    }

    /// A tombstone has none.
    pub(crate) fn name(&self) -> Option<(Kind, &Key)> {
        match &self.state {
            RecordState::Present(contents) => Some((contents.kind(), &contents.key)),
            RecordState::Exchange(exchange) => Some((Kind::Exchange, &exchange.key)),
            RecordState::Erased(_) => None,
        }
    }

    pub(crate) fn into_exchange(self) -> Option<Exchange> {
        match self.state {
            RecordState::Exchange(exchange) => Some(*exchange),
            _ => None,
        }
    }

    /// Those of a memory or a link.
    pub(crate) fn contents(&self) -> Option<&Contents> {
        match &self.state {
            RecordState::Present(contents) => Some(contents),
            _ => None,
        }
    }

    pub(crate) fn erasure(&self) -> Option<Erasure> {
        match self.state {
            RecordState::Erased(erasure) => Some(erasure),
            _ => None,
        }
    }

    /// The other records with which this one is erased.
    pub(crate) fn ties(&self) -> Vec<(RecordId, Tie)> {
        let mut ties = self.contents().map_or_else(Vec::new, |it| twins::ties(&it.document));
        ties.retain(|(other, _)| *other != self.id);
        ties
    }
}
