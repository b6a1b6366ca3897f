//! The three searches, which share one reply.

use std::time::Instant;

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use waybook_core::{Hit, Search, TagMatch};

use super::{Cut, FILTER, MAX_CHARS};
use crate::http::route::Shape::{self, Fields, List, OrNull};
use crate::http::route::{Call, Route, Verb};
use crate::mcp::arguments::Arguments;
use crate::mcp::read_search;
use crate::mcp::schema::Kind::{Boolean, Integer, Number, OneOf, Text, Texts};
use crate::mcp::schema::{Parameter, optional, required};
use crate::reports::{score_parts, search_notes};

const N_RESULTS: Parameter = optional("n_results", Integer, "1-100, default 10");
const DEFAULT_QUALITY_WEIGHT: f64 = 0.3;
const MOST_BY_TAG: usize = 1000;

const REPLY: Shape = Fields(&[
    (
        "results",
        List(&Fields(&[
            ("memory", Shape::Memory),
            ("similarity_score", OrNull(&Shape::Number)),
            ("relevance_reason", Shape::Text),
            ("score", Shape::Number),
            ("parts", Shape::Object),
            ("rivals", List(&Shape::Text)),
        ])),
    ),
    ("total_found", Shape::Integer),
    ("query", Shape::Text),
    ("search_type", Shape::Text),
    ("processing_time_ms", Shape::Number),
    ("is_weak", Shape::Boolean),
    ("notes", List(&Shape::Text)),
]);

pub(super) const BY_QUERY: Route = Route {
    verb: Verb::Post,
    path: "/api/search",
    summary: "Search by meaning and keywords. `similarity_score` is (1 + cosine) / 2",
    parameters: &[
        &[
            required("query", Text, ""),
            N_RESULTS,
            optional("similarity_threshold", Number, "0-1: the least `similarity_score`"),
            optional("quality_boost", Boolean, "Whether ratings count"),
            optional("quality_weight", Number, "0-1: how much they then count, default 0.3"),
            optional("mode", OneOf(&["hybrid", "semantic", "exact"]), "Default hybrid"),
            optional("rerank", Boolean, "Slower, with a better first hit"),
            optional("counts_as_use", Boolean, "False for a search that only browses"),
        ],
        FILTER,
        MAX_CHARS,
    ],
    reply: REPLY,
    run: by_query,
};

fn by_query(call: &Call<'_>, arguments: Arguments) -> Result<Value> {
    let query = arguments.required_text("query")?;
    let mut search = read_search(&arguments, &call.replica.calendar())?;
    search.counts_as_use = arguments.boolean("counts_as_use")?.unwrap_or(true);
    let weight = arguments.number("quality_weight", 0.0..=1.0)?;
    if arguments.flag("quality_boost")? {
        search.quality_boost = weight.unwrap_or(DEFAULT_QUALITY_WEIGHT);
    }
    answer(call, &arguments, search, (&query, "semantic"))
}

pub(super) const BY_TAG: Route = Route {
    verb: Verb::Post,
    path: "/api/search/by-tag",
    summary: "The newest memories with any or all of some tags",
    parameters: &[&[
        required("tags", Texts, ""),
        optional("match_all", Boolean, ""),
        optional("time_filter", Text, "Such as last week"),
        optional("limit", Integer, "1-1000, default 1000"),
    ]],
    reply: REPLY,
    run: by_tag,
};

fn by_tag(call: &Call<'_>, arguments: Arguments) -> Result<Value> {
    let calendar = call.replica.calendar();
    let mut search = Search::new("");
    search.filter = arguments.filter(&calendar)?;
    ensure!(!search.filter.tags.is_empty(), "tags: give at least one");
    if arguments.flag("match_all")? {
        search.filter.tag_match = TagMatch::All;
    }
    if let Some(text) = arguments.text("time_filter")? {
        search.filter.created = calendar.window("time_filter", &text)?;
    }
    search.limit = arguments.integer("limit", 1..=MOST_BY_TAG)?.unwrap_or(MOST_BY_TAG);
    let query = format!("Tags: {}", search.filter.tags.as_slice().join(", "));
    answer(call, &arguments, search, (&query, "tag"))
}

pub(super) const BY_TIME: Route = Route {
    verb: Verb::Post,
    path: "/api/search/by-time",
    summary: "The memories of a time: the newest, or the best for a second query",
    parameters: &[&[
        required("query", Text, "Such as yesterday or last-2-weeks"),
        N_RESULTS,
        optional("semantic_query", Text, ""),
    ]],
    reply: REPLY,
    run: by_time,
};

fn by_time(call: &Call<'_>, arguments: Arguments) -> Result<Value> {
    let (query, calendar) = (arguments.required_text("query")?, call.replica.calendar());
    let mut search = Search::new(arguments.text("semantic_query")?.unwrap_or_default());
    search.filter = arguments.filter(&calendar)?;
    search.filter.created = calendar.window("query", &query)?;
    answer(call, &arguments, search, (&query, "time"))
}

fn answer(
    call: &Call<'_>,
    arguments: &Arguments,
    mut search: Search,
    (query, search_type): (&str, &str),
) -> Result<Value> {
    search.limit = arguments.integer("n_results", 1..=100)?.unwrap_or(search.limit);
    let least = arguments.number("similarity_threshold", 0.0..=1.0)?;
    let (cut, started) = (Cut::read(arguments)?, Instant::now());
    let mut found = call.replica.search(&search)?;
    let is_ranked = !search.query.is_empty();
    found.hits.retain(|hit| least.is_none_or(|least| similarity_score(hit) >= least));

    let result = |hit: &Hit| {
        let reason = if is_ranked { score_parts(&hit.parts) } else { query.into() };
        json!({
            "memory": cut.around(&hit.memory, &hit.passage),
            "similarity_score": is_ranked.then(|| similarity_score(hit)),
            "relevance_reason": reason,
            "score": hit.score,
            "parts": hit.parts,
            "rivals": hit.rivals,
        })
    };
    Ok(json!({
        "results": Value::from_iter(found.hits.iter().map(result)),
        "total_found": found.hits.len(),
        "query": query,
        "search_type": search_type,
        "processing_time_ms": started.elapsed().as_secs_f64() * 1e3,
        "is_weak": found.is_weak,
        "notes": search_notes(&found),
    }))
}

/// On mcp-memory-service's scale. A hit without vectors has only its own score to go by.
fn similarity_score(hit: &Hit) -> f64 {
    let score = hit.parts.similarity.map_or(hit.score, |cosine| (1.0 + cosine) / 2.0);
    f64::from(score).clamp(0.0, 1.0)
}
