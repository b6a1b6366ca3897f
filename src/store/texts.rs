//! Memories and exchanges each have their own keyword index and vectors, laid out alike. So chats
//! change nothing about how rare a word is among memories, or how long those take to load.

use crate::record::Kind;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Texts {
    Memories,
    Exchanges,
}

pub(super) struct Tables {
    /// Has `id`, `revision` and `flags`.
    pub(super) catalog: &'static str,
    /// Has `id`, `key` and `text_digest`.
    pub(super) rows: &'static str,
    pub(super) embeddings: &'static str,
    /// The column of `embeddings` that holds the id.
    pub(super) owner: &'static str,
    pub(super) keywords: &'static str,
    pub(super) occurrences: &'static str,
}

impl Texts {
    pub(crate) const ALL: [Self; 2] = [Self::Memories, Self::Exchanges];

    pub(crate) fn kind(self) -> Kind {
        match self {
            Self::Memories => Kind::Memory,
            Self::Exchanges => Kind::Exchange,
        }
    }

    pub(super) fn tables(self) -> Tables {
        match self {
            Self::Memories => Tables {
                catalog: "catalog",
                rows: "memories",
                embeddings: "embeddings",
                owner: "memory",
                keywords: "keywords",
                occurrences: "occurrences",
            },
            Self::Exchanges => Tables {
                catalog: "exchanges",
                rows: "exchanges",
                embeddings: "chat_embeddings",
                owner: "exchange",
                keywords: "chat_keywords",
                occurrences: "chat_occurrences",
            },
        }
    }
}
