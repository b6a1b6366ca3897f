//! How much a memory still matters. It is worked out when needed and never stored, so time passing
//! causes no write.

use crate::model::{Memory, Time};
use crate::store::Usage;

/// Below this, a memory has faded.
pub(super) const FADED: f64 = 0.1;

/// The idle days in which relevance falls by a factor of e.
const USUAL_DAYS: f64 = 90.0;
const LASTING_DAYS: f64 = 180.0;
const LASTING_TYPES: [&str; 8] = [
    "decision",
    "learning",
    "insight",
    "best_practice",
    "anti_pattern",
    "gotcha",
    "reference",
    "preference",
];

const PER_LINK: f64 = 0.5;
const MAX_LINKS: usize = 10;

/// 1 for a new, unrated memory. `links` counts those that a person or an agent made.
pub(super) fn relevance(memory: &Memory, usage: Option<Usage>, links: usize, now: Time) -> f64 {
    let last_use = usage.map(|usage| usage.last_at).max(memory.last_used).unwrap_or(Time::MIN);
    let idle_days = now.days_since(memory.created_at.max(last_use)).max(0.0);
    let days = if memory.has_type(&LASTING_TYPES) { LASTING_DAYS } else { USUAL_DAYS };
    let used = 1.0 + (usage.map_or(0, |usage| usage.count) as f64).ln_1p();
    let linked = 1.0 + PER_LINK * links.min(MAX_LINKS) as f64;
    (-idle_days / days).exp() * used * linked * memory.quality() / Memory::UNRATED_QUALITY
}
