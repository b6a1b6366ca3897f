//! Ratings, which replicate, and use counts, which do not.

use serde::Serialize;

use super::Replica;
use crate::model::{Key, Memory, Rating, Time, Verdict, limits};
use crate::{Error, Result};

const HIGH_QUALITY: f64 = 0.7;
const MEDIUM_QUALITY: f64 = 0.5;
const LISTED: usize = 10;

/// What is known of how good and how useful a memory is.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Quality {
    /// The memory, with its ratings. [`Memory::quality`] gives its score.
    pub memory: Memory,
    /// How often a search on this device returned it.
    pub use_count: u64,
    /// When one last did, here or roughly on any device.
    pub last_used: Option<Time>,
}

/// How quality is spread over the memories outside the trash.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct QualityReport {
    /// The memories whose score is in the range asked for.
    pub total: usize,
    /// Those of them that were rated.
    pub rated: usize,
    /// Their mean score.
    pub average: f64,
    /// Scores of 0.7 and more.
    pub high: usize,
    /// Scores from 0.5 to 0.7.
    pub medium: usize,
    /// Scores below 0.5.
    pub low: usize,
    /// Up to ten of the high ones.
    pub best: Vec<Key>,
    /// Up to ten of the low ones.
    pub worst: Vec<Key>,
}

impl Replica {
    /// Rates a memory's current version. Ratings from all devices are kept, and the latest sets
    /// the score.
    pub fn rate(&self, key: &str, verdict: Verdict, feedback: Option<&str>) -> Result<Memory> {
        limits::check_bytes("feedback", feedback.map_or(0, str::len), limits::NOTE_BYTES)?;
        let feedback = feedback.filter(|text| !text.trim().is_empty()).map(str::to_owned);
        self.storage().write(|tx| {
            let rating = Rating { at: tx.now(), verdict, feedback };
            let rate = |key: &Key| {
                tx.edit_memory(key, |editor, before| {
                    editor.rate(rating.clone(), &before.ratings);
                    editor.touch();
                })
            };
            let named = tx.resolve_untrashed(key)?.key;
            let rated =
                tx.current_versions(&named)?.iter().map(rate).collect::<Result<Vec<_>>>()?;
            rated.into_iter().next().map_or_else(|| rate(&named), Ok)
        })
    }

    /// A memory's ratings and use.
    pub fn quality(&self, key: &str) -> Result<Quality> {
        self.0.save_uses()?;
        self.storage().read(|db| {
            let memory = db.resolve_untrashed(key)?;
            let usage = db.memory_id(&memory.key)?.map(|id| db.usage(id)).transpose()?.flatten();
            let last_used = usage.map(|usage| usage.last_at).max(memory.last_used);
            Ok(Quality { memory, use_count: usage.map_or(0, |usage| usage.count), last_used })
        })
    }

    /// Counts the memories whose score is from `min` to `max`.
    pub fn analyze_quality(&self, min: f64, max: f64) -> Result<QualityReport> {
        if !(0.0 <= min && min <= max && max <= 1.0) {
            let problem = "it must be from 0 to 1, and not above the maximum";
            return Err(Error::invalid("min_quality", problem));
        }
        let (mut report, mut sum) = (QualityReport::default(), 0.0);
        let count = |_, memory: Memory| {
            let score = memory.quality();
            if memory.trashed_at.is_none() && (min..=max).contains(&score) {
                let (tier, examples) = match score {
                    HIGH_QUALITY.. => (&mut report.high, Some(&mut report.best)),
                    MEDIUM_QUALITY.. => (&mut report.medium, None),
                    _ => (&mut report.low, Some(&mut report.worst)),
                };
                *tier += 1;
                report.total += 1;
                report.rated += usize::from(!memory.ratings.is_empty());
                sum += score;
                if let Some(examples) = examples.filter(|keys| keys.len() < LISTED) {
                    examples.push(memory.key);
                }
            }
            Ok(())
        };
        self.storage().read(|db| db.for_each_memory(count))?;
        report.average = sum / report.total.max(1) as f64;
        Ok(report)
    }
}
