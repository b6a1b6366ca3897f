//! Ratings.

use serde_json::json;
use waybook_core::Verdict;

use crate::http::route::Shape::{Boolean, Fields, Number, Text};
use crate::http::route::{KEY, Route, Verb};
use crate::mcp::arguments;
use crate::mcp::schema::{Kind, optional, required};

pub(super) const RATE: Route = Route {
    verb: Verb::Post,
    path: "/api/quality/memories/{content_hash}/rate",
    summary: "Rate a memory",
    parameters: &[&[
        required("rating", Kind::Integer, "-1, 0 or 1"),
        optional("feedback", Kind::Text, ""),
    ]],
    reply: Fields(&[("success", Boolean), ("content_hash", Text), ("new_quality_score", Number)]),
    run: |call, given| {
        let verdict = given.integer("rating", -1..=1)?.and_then(Verdict::from_rating);
        let (verdict, feedback) =
            (arguments::required("rating", verdict)?, given.text("feedback")?);
        let memory = call.replica.rate(&given.required_text(KEY)?, verdict, feedback.as_deref())?;
        let (key, score) = (&memory.key, memory.quality());
        Ok(json!({"success": true, "content_hash": key, "new_quality_score": score}))
    },
};

pub(super) const EVALUATE: Route = Route {
    verb: Verb::Post,
    path: "/api/quality/memories/{content_hash}/evaluate",
    summary: "A memory's quality score. It comes from ratings alone: no model judges the text",
    parameters: &[],
    reply: Fields(&[
        ("success", Boolean),
        ("content_hash", Text),
        ("quality_score", Number),
        ("quality_provider", Text),
    ]),
    run: |call, arguments| {
        let memory = call.replica.quality(&arguments.required_text(KEY)?)?.memory;
        Ok(json!({
            "success": true,
            "content_hash": memory.key,
            "quality_score": memory.quality(),
            "quality_provider": if memory.ratings.is_empty() { "unrated" } else { "user_rating" },
        }))
    },
};
