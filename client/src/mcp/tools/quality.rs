use anyhow::{Context, Result};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use waybook_core::{Quality, Time};

use crate::ops::{Call, Rate};
use crate::reports::quality_distribution;

/// Rate a memory that helped or misled, get its score and use, or analyze all scores. A memory that
/// is rated up is never archived.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Arguments {
    action: Action,
    /// For rate and get
    content_hash: Option<String>,
    /// -1, 0 or 1
    rating: Option<i64>,
    /// The reason for the rating
    feedback: Option<String>,
    /// For analyze: 0-1
    min_quality: Option<f64>,
    /// For analyze: 0-1
    max_quality: Option<f64>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Action {
    Rate,
    Get,
    Analyze,
}

pub(super) fn run(call: &Call, arguments: Arguments) -> Result<String> {
    let Arguments { action, content_hash, rating, feedback, min_quality, max_quality } = arguments;
    let key = content_hash.context("content_hash: this action requires it");
    match action {
        Action::Rate => {
            let (key, rating) = (key?, rating.context("rating: it is required; give -1, 0 or 1")?);
            let before = call.get(&key, true)?.quality();
            let memory = call.rate(Rate { content_hash: key, rating, feedback })?;
            let (key, after) = (&memory.key, memory.quality());
            let rating = ["thumbs down", "neutral", "thumbs up"][(rating.signum() + 1) as usize];
            Ok(format!(
                "✅ Memory rated successfully: {rating}\nContent hash: {key}\n\
                 New quality score: {after:.3} (was {before:.3})"
            ))
        }
        Action::Get => describe(&call.quality(&key?)?),
        Action::Analyze => {
            let report =
                call.analyze_quality(min_quality.unwrap_or(0.0), max_quality.unwrap_or(1.0));
            Ok(format!("📊 {}", quality_distribution(&report?)))
        }
    }
}

fn describe(Quality { memory, use_count, last_used, .. }: &Quality) -> Result<String> {
    let (score, latest) = (memory.quality(), memory.ratings.last());
    let history: Vec<_> = (memory.ratings.iter())
        .map(|it| json!({"rating": it.verdict as i64, "feedback": it.feedback, "timestamp": it.at.seconds()}))
        .collect();
    let data = serde_json::to_string_pretty(&json!({
        "content_hash": memory.key,
        "quality_score": score,
        "quality_provider": if latest.is_some() { "user_rating" } else { "default" },
        "access_count": use_count,
        "last_accessed_at": last_used.map(Time::seconds),
        "user_rating": latest.map(|rating| rating.verdict as i64),
        "user_feedback": latest.and_then(|rating| rating.feedback.as_ref()),
        "rating_history": history,
    }))?;
    Ok(format!(
        "🔍 Quality Metrics for Memory: {}\n\nQuality Score: {score:.3} / 1.0\nAccess Count: {use_count}\n\n{data}",
        memory.key
    ))
}
