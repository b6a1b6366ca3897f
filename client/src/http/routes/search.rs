//! The three searches, which share one reply.

use std::time::Instant;

use anyhow::{Result, ensure};
use schemars::JsonSchema;
use serde::Deserialize;
use waybook_core::{Hit, InChat, Key, ScoreParts, TagMatch, Tags};

use super::requests::Cut;
use crate::ops::{Call, Search, Selection, renamed};
use crate::peer::PeerMemory;
use crate::reports::{score_parts, search_notes};

const DEFAULT_WEIGHT: f64 = 0.3;
const MOST_BY_TAG: usize = 1000;

replies! {
    Answer {
        results: Vec<SearchResult>, total_found: usize, query: String, search_type: String,
        processing_time_ms: f64, is_weak: bool, notes: Vec<String>,
    }
    SearchResult {
        memory: PeerMemory, similarity_score: Option<f64>, relevance_reason: String, score: f32,
        parts: ScoreParts, rivals: Vec<Key>, later: Vec<Key>, other_project: Option<String>,
        chat: Option<InChat>,
    }
}

#[derive(Deserialize, JsonSchema)]
#[schemars(extend("unlisted" = ["limit", "end_date", "stale_days", "time_in_query"]))]
pub(super) struct ByQuery {
    #[serde(flatten)]
    search: Search,
    // This and `quality_boost` take the place of the search's own.
    query: String,
    /// 1-100, default 10
    #[schemars(range(min = 1, max = 100))]
    n_results: Option<usize>,
    /// Whether ratings count
    quality_boost: bool,
    /// 0-1: how much they then count, default 0.3
    #[schemars(range(min = 0, max = 1))]
    quality_weight: Option<f64>,
    /// End the hits where their scores fall away
    only_fitting: bool,
    #[serde(flatten)]
    showing: Showing,
}

#[derive(Default, Deserialize, JsonSchema)]
struct Showing {
    /// 0-1: the least `similarity_score`
    #[schemars(range(min = 0, max = 1))]
    similarity_threshold: Option<f64>,
    #[serde(flatten)]
    cut: Cut,
}

pub(super) fn by_query(call: &Call, request: ByQuery) -> Result<Answer> {
    let ByQuery { mut search, query, n_results, quality_boost, quality_weight, showing, .. } =
        request;
    search.only_fitting = request.only_fitting;
    (search.query, search.limit) = (Some(query.clone()), n_results.or(search.limit));
    search.quality_boost = quality_boost.then(|| quality_weight.unwrap_or(DEFAULT_WEIGHT));
    answer(call, search, (query, "semantic"), showing)
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct ByTag {
    #[schemars(extend("required" = true))]
    tags: Vec<String>,
    match_all: bool,
    /// Such as last week
    time_filter: Option<String>,
    /// 1-1000, default 1000
    #[schemars(range(min = 1, max = MOST_BY_TAG))]
    limit: Option<usize>,
}

pub(super) fn by_tag(call: &Call, request: ByTag) -> Result<Answer> {
    let ByTag { tags, match_all, time_filter, limit } = request;
    ensure!(!tags.is_empty(), "tags: give at least one");
    let query = format!("Tags: {}", Tags::from_iter(&tags).as_slice().join(", "));
    let tag_match = match_all.then_some(TagMatch::All);
    let selection = Selection { tags, tag_match, ..during(time_filter) };
    let search = Search { selection, limit: limit.or(Some(MOST_BY_TAG)), ..Search::default() };
    let outcome = answer(call, search, (query, "tag"), Showing::default());
    outcome.map_err(renamed("time_expr", "time_filter"))
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct ByTime {
    /// Such as yesterday or last-2-weeks
    query: String,
    /// 1-100, default 10
    #[schemars(range(min = 1, max = 100))]
    n_results: Option<usize>,
    semantic_query: Option<String>,
}

pub(super) fn by_time(call: &Call, request: ByTime) -> Result<Answer> {
    let ByTime { query, n_results, semantic_query } = request;
    let selection = during(Some(query.clone()));
    let search = Search { query: semantic_query, limit: n_results, selection, ..Search::default() };
    let outcome = answer(call, search, (query, "time"), Showing::default());
    outcome.map_err(renamed("time_expr", "query"))
}

fn during(time_expr: Option<String>) -> Selection {
    Selection { time_expr, store: Selection::default_store(), ..Selection::default() }
}

fn answer(call: &Call, search: Search, asked: (String, &str), showing: Showing) -> Result<Answer> {
    let ((query, kind), is_ranked, started) = (asked, search.query.is_some(), Instant::now());
    let mut found = call.search(search)?;
    found.hits.retain(|hit| Some(similarity_score(hit)) >= showing.similarity_threshold);
    let result = |hit: &Hit| SearchResult {
        memory: PeerMemory::new(&hit.memory, showing.cut.max_chars, &hit.passage),
        similarity_score: is_ranked.then(|| similarity_score(hit)),
        relevance_reason: if is_ranked { score_parts(&hit.parts) } else { query.clone() },
        score: hit.score,
        parts: hit.parts,
        rivals: hit.rivals.clone(),
        later: hit.later.clone(),
        other_project: hit.other_project.clone(),
        chat: hit.chat.clone(),
    };
    Ok(Answer {
        results: found.hits.iter().map(result).collect(),
        total_found: found.hits.len(),
        query,
        search_type: kind.into(),
        processing_time_ms: started.elapsed().as_secs_f64() * 1e3,
        is_weak: found.is_weak,
        notes: search_notes(&found),
    })
}

/// On mcp-memory-service's scale. A hit without vectors has only its own score to go by.
fn similarity_score(hit: &Hit) -> f64 {
    let score = hit.parts.similarity.map_or(hit.score, |cosine| (1.0 + cosine) / 2.0);
    f64::from(score).clamp(0.0, 1.0)
}
