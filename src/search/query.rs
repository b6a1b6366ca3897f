//! What a search asks for, and what it answers.

use std::ops::Range;

use derive_setters::Setters;
use schemars::JsonSchema;
use serde::Serialize;

use crate::model::{Filter, InChat, Key, Memory};
use crate::store::MemoryId;

/// What to look for.
#[derive(Clone, Debug, Setters)]
#[non_exhaustive]
#[setters(prefix = "with_", into, strip_option)]
pub struct Search {
    /// Without one, the memories that pass the filter come newest first.
    pub query: String,
    /// How the query is matched.
    pub mode: Mode,
    /// Which memories may be found.
    pub filter: Filter,
    /// The most hits to return, 10 by default.
    #[setters(into = false)]
    pub limit: usize,
    /// Whether the hits end where their scores fall away, though the limit allows more.
    pub only_fitting: bool,
    /// Whether archived memories may be found. Otherwise their summaries stand in for them.
    pub include_archived: bool,
    /// Whether memories with a successor may be found.
    pub include_superseded: bool,
    /// Whether a rating moves a memory up or down a little. True by default.
    pub heeds_ratings: bool,
    /// Beyond that, the share of the score, from 0 to 1, that comes from ratings.
    #[setters(into = false)]
    pub quality_boost: f64,
    /// Has a cross-encoder read the best hits: better and slower. It is fetched at first use.
    pub rerank: bool,
    /// Whether the hits count as used, which keeps them from being forgotten. True by default.
    pub counts_as_use: bool,
    /// Whether a chat is found where it is clearly the best answer. True by default.
    pub include_chats: bool,
}

impl Search {
    /// A default search.
    pub fn new(query: impl Into<String>) -> Self {
        Self {
            query: query.into(),
            mode: Mode::default(),
            filter: Filter::default(),
            limit: 10,
            only_fitting: false,
            include_archived: false,
            include_superseded: false,
            heeds_ratings: true,
            quality_boost: 0.0,
            rerank: false,
            counts_as_use: true,
            include_chats: true,
        }
    }

    pub(super) fn is_ranked(&self) -> bool {
        self.mode != Mode::Exact && !self.query.trim().is_empty()
    }
}

/// How a query is matched.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Mode {
    /// Meaning, keywords and context together.
    #[default]
    Hybrid,
    /// The cosine of the best passage alone.
    Semantic,
    /// The query as a substring, in any case.
    Exact,
}

/// The answer to a search.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Found {
    /// Best first.
    pub hits: Vec<Hit>,
    /// Why only keywords were used, if that is so.
    pub keywords_only: Option<String>,
    /// How many of the memories that were searched have no vectors yet.
    pub unembedded: usize,
    /// Why the hits were not reranked, though that was asked for.
    pub not_reranked: Option<String>,
    /// The shared books that could not be read, each with the reason.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unread_books: Vec<String>,
    /// Whether even the best hit seems unrelated to the query.
    pub is_weak: bool,
    /// The score that the best hit could have by chance, where only fitting ones were asked for.
    #[serde(skip)]
    pub(crate) chance: f32,
}

/// A memory that was found.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Hit {
    /// The memory.
    pub memory: Memory,
    /// Higher is better, up to 1. Scores compare within one search only.
    pub score: f32,
    /// Why it matched.
    pub parts: ScoreParts,
    /// The bytes of its content that match best.
    pub passage: Range<usize>,
    /// Other current successors of the same text, with which it is in conflict.
    pub rivals: Vec<Key>,
    /// Later memories on its subject, which may have outdated it.
    pub later: Vec<Key>,
    /// Its project, unless that is the caller's.
    pub other_project: Option<String>,
    /// Set if it is no memory, but an exchange of this chat in the shape of one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub chat: Option<InChat>,
    /// Among those that were searched.
    #[serde(skip)]
    pub(crate) book: usize,
    /// Among that one's memories, or among exchanges.
    #[serde(skip)]
    pub(crate) id: MemoryId,
}

/// The parts of a hybrid score, in standard deviations of the query's similarity to all memories.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ScoreParts {
    /// How close its meaning is.
    pub meaning: f32,
    /// The query's words in it.
    pub keywords: f32,
    /// What the conversation around it adds.
    pub context: f32,
    /// It starts with a label, such as `auth:`, that the query names.
    pub subject: f32,
    /// It was stored at a time that the query names.
    pub date: f32,
    /// It is of the caller's project, or of another.
    pub project: f32,
    /// It is from a document or a chat, which must be clearly better than a memory.
    pub kind: f32,
    /// It was rated up or down.
    pub rating: f32,
    /// It follows up on a better hit, which it may have outdated.
    pub change: f32,
    /// The plain cosine of its best passage, if it has vectors. Not part of the sum.
    pub similarity: Option<f32>,
    /// The cross-encoder's logit, if it was reranked.
    pub rerank: Option<f32>,
}

impl ScoreParts {
    pub(crate) fn sum(&self) -> f32 {
        let of_query = self.meaning + self.keywords + self.context + self.subject + self.date;
        of_query + self.project + self.kind + self.rating + self.change
    }
}
