use anyhow::{Context, Result};
use serde_json::json;
use waybook_core::{Quality, Time, Verdict};

use crate::mcp::arguments::Arguments;
use crate::mcp::schema::Kind::{Integer, Number, OneOf, Text};
use crate::mcp::schema::{Effect, Profile, Tool, optional, required};
use crate::mcp::session::Call;
use crate::reports::quality_distribution;

pub(super) const TOOL: Tool = Tool {
    name: "memory_quality",
    profile: Profile::Extended,
    effect: Effect::Adds,
    description: "Rate a memory that helped or misled, get its score and use, or analyze all \
        scores. A memory that is rated up is never archived.",
    parameters: &[
        required("action", OneOf(&ACTIONS), ""),
        optional("content_hash", Text, "For rate and get"),
        optional("rating", Integer, "-1, 0 or 1"),
        optional("feedback", Text, "The reason for the rating"),
        optional("min_quality", Number, "For analyze: 0-1"),
        optional("max_quality", Number, "For analyze: 0-1"),
    ],
    unlisted: &[],
    run,
};

const ACTIONS: [&str; 3] = ["rate", "get", "analyze"];

fn run(call: &Call<'_>, arguments: &Arguments) -> Result<String> {
    let replica = call.replica;
    match arguments.required_choice("action", &ACTIONS)? {
        "rate" => {
            let key = arguments.required_text("content_hash")?;
            let verdict = arguments.integer("rating", -1..=1)?.and_then(Verdict::from_rating);
            let verdict = verdict.context("rating: it is required; give -1, 0 or 1")?;
            let before = replica.get(&key)?.quality();
            let memory = replica.rate(&key, verdict, arguments.text("feedback")?.as_deref())?;
            let after = memory.quality();
            let rating = match verdict {
                Verdict::Up => "thumbs up",
                Verdict::Neutral => "neutral",
                Verdict::Down => "thumbs down",
            };
            Ok(format!(
                "✅ Memory rated successfully: {rating}\nContent hash: {}\n\
                 New quality score: {after:.3} (was {before:.3})",
                memory.key
            ))
        }
        "get" => describe(&replica.quality(&arguments.required_text("content_hash")?)?),
        _ => {
            let min = arguments.number("min_quality", 0.0..=1.0)?.unwrap_or(0.0);
            let max = arguments.number("max_quality", 0.0..=1.0)?.unwrap_or(1.0);
            Ok(format!("📊 {}", quality_distribution(&replica.analyze_quality(min, max)?)))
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
