use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use waybook_core::{Memory, Quality, QualityReport, Verdict};

use super::{Call, invalid};

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Rate {
    pub(crate) content_hash: String,
    /// -1, 0 or 1
    #[schemars(range(min = -1, max = 1))]
    pub(crate) rating: i64,
    pub(crate) feedback: Option<String>,
}

impl Call {
    pub(crate) fn rate(&self, Rate { content_hash, rating, feedback }: Rate) -> Result<Memory> {
        let verdict = Verdict::from_rating(rating).ok_or(invalid("rating", "give -1, 0 or 1"))?;
        Ok(self.writer()?.rate(&content_hash, verdict, feedback.as_deref())?)
    }

    pub(crate) fn quality(&self, key: &str) -> Result<Quality> {
        Ok(self.reader()?.quality(key)?)
    }

    pub(crate) fn analyze_quality(&self, min: f64, max: f64) -> Result<QualityReport> {
        Ok(self.reader()?.analyze_quality(min, max)?)
    }
}
