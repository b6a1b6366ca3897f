use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use waybook_core::{Memory, Verdict};

use super::{Call, invalid};

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Rate {
    pub(crate) content_hash: String,
    /// -1, 0 or 1
    pub(crate) rating: i64,
    pub(crate) feedback: Option<String>,
}

impl Call {
    pub(crate) fn rate(&self, Rate { content_hash, rating, feedback }: Rate) -> Result<Memory> {
        let verdict = Verdict::from_rating(rating).ok_or(invalid("rating", "give -1, 0 or 1"))?;
        Ok(self.writer()?.rate(&content_hash, verdict, feedback.as_deref())?)
    }
}
