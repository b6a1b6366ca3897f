//! Ratings.

use anyhow::Result;
use waybook_core::Key;

use super::requests::One;
use crate::ops::{Call, Rate};

replies! {
    Rated { success: bool, content_hash: Key, new_quality_score: f64 }
    Score { success: bool, content_hash: Key, quality_score: f64, quality_provider: &'static str }
}

pub(super) fn rate(call: &Call, request: Rate) -> Result<Rated> {
    let memory = call.rate(request)?;
    Ok(Rated { success: true, new_quality_score: memory.quality(), content_hash: memory.key })
}

pub(super) fn evaluate(call: &Call, One { content_hash, .. }: One) -> Result<Score> {
    let memory = call.quality(&content_hash)?.memory;
    let quality_provider = if memory.ratings.is_empty() { "unrated" } else { "user_rating" };
    let (quality_score, content_hash) = (memory.quality(), memory.key);
    Ok(Score { success: true, content_hash, quality_score, quality_provider })
}
