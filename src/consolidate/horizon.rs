use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::Display;

use crate::{Error, Result};

/// How far back a run looks, and how much it does.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema, Display,
)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
pub enum Horizon {
    /// Associations for the last day's memories.
    Daily,
    /// Associations and clusters for the last 7 days'.
    Weekly,
    /// Those for the last 30 days', and forgetting.
    Monthly,
    /// Those for the last 90 days', and forgetting.
    Quarterly,
    /// Those for all memories, and forgetting.
    Yearly,
}

impl Horizon {
    /// Shortest first.
    pub const ALL: [Self; 5] =
        [Self::Daily, Self::Weekly, Self::Monthly, Self::Quarterly, Self::Yearly];

    pub(super) fn days(self) -> u32 {
        [1, 7, 30, 90, 365][self as usize]
    }
}

impl FromStr for Horizon {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let found =
            Self::ALL.into_iter().find(|it| it.to_string().eq_ignore_ascii_case(text.trim()));
        found.ok_or_else(|| {
            Error::invalid("time_horizon", "give daily, weekly, monthly, quarterly or yearly")
        })
    }
}
