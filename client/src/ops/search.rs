use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use waybook_core::{Found, Hit, Source};

use super::sharing::Readers;
use super::{Call, Selection};

#[derive(Default, Deserialize, JsonSchema)]
pub(crate) struct Search {
    /// A question or some words
    pub(crate) query: Option<String>,
    /// Default hybrid. exact finds a substring
    pub(crate) mode: Option<Mode>,
    /// 1-100. Without it, those that fit, up to 10
    #[schemars(range(min = 1, max = 100))]
    pub(crate) limit: Option<usize>,
    #[serde(flatten)]
    pub(crate) selection: Selection,
    pub(crate) source: Option<Source>,
    /// Whether the hits end where their scores fall away
    #[serde(skip)]
    pub(crate) only_fitting: bool,
    pub(crate) include_archived: bool,
    pub(crate) include_superseded: bool,
    /// 0-1: how much ratings count
    pub(crate) quality_boost: Option<f64>,
    /// Slower, with a better first hit
    pub(crate) rerank: bool,
    /// Take a time that the query names as a filter
    pub(crate) time_in_query: bool,
    /// False for a search that only browses
    pub(crate) counts_as_use: Option<bool>,
}

#[derive(
    Clone, Copy, Default, PartialEq, Deserialize, JsonSchema, clap::ValueEnum, strum::Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Mode {
    /// Meaning, keywords and context
    #[default]
    Hybrid,
    /// Meaning alone
    Semantic,
    /// A substring, in any case
    Exact,
    /// mcp-memory-service's word for hybrid
    #[value(hide = true)]
    Ranked,
}

impl Call {
    pub(crate) fn search(&self, request: Search) -> Result<Found> {
        let Readers { own: replica, books, unread } = self.readers()?;
        let mut search = waybook_core::Search::new(request.query.unwrap_or_default())
            .with_filter(request.selection.filter(&replica)?)
            .with_include_archived(request.include_archived)
            .with_include_superseded(request.include_superseded)
            .with_heeds_ratings(request.quality_boost != Some(0.0))
            .with_quality_boost(request.quality_boost.unwrap_or(0.0))
            .with_rerank(request.rerank)
            .with_counts_as_use(request.counts_as_use.unwrap_or(true));
        (search.only_fitting, search.filter.source) = (request.only_fitting, request.source);
        search.limit = request.limit.unwrap_or(search.limit);
        search.mode = match request.mode.unwrap_or_default() {
            Mode::Hybrid | Mode::Ranked => waybook_core::Mode::Hybrid,
            Mode::Semantic => waybook_core::Mode::Semantic,
            Mode::Exact => waybook_core::Mode::Exact,
        };
        if request.time_in_query
            && let Some((window, rest)) = replica.calendar().find_window(&search.query)
        {
            (search.filter.created, search.query) = (search.filter.created.intersect(window), rest);
        }
        if request.mode != Some(Mode::Exact) && !search.query.is_empty() {
            self.await_model(&replica);
        }
        let mut found = books.search(&search)?;
        let is_of_chats = request.source == Some(Source::Chats);
        let catch_up = if is_of_chats { Self::catch_up_on_all } else { Self::catch_up };
        if found.unembedded > 0 && catch_up(self, &replica)? {
            // A book that fails is named by the search.
            books.iter().skip(1).for_each(|shared| drop(self.catch_up(shared)));
            found = books.search(&search)?;
        }
        found.unread_books.extend(unread);
        Ok(found)
    }

    pub(crate) fn recall(&self, request: &str) -> Result<Vec<Hit>> {
        Ok(self.readers()?.books.recall(request)?)
    }
}
