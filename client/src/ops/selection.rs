//! The filters that searching, listing and deleting share.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use waybook_core::{Filter, Replica, TagMatch, TimeWindow};

use super::{project, time};

/// The default selects everything, in every store.
#[derive(Default, PartialEq, Deserialize, JsonSchema)]
pub(crate) struct Selection {
    /// Only memories with these tags
    pub(crate) tags: Vec<String>,
    pub(crate) tag_match: Option<TagMatch>,
    pub(crate) memory_type: Option<String>,
    pub(crate) project: Option<String>,
    /// `all`, or the store to keep to; `default` by default
    #[serde(default = "Selection::default_store")]
    pub(crate) store: Option<String>,
    pub(crate) agent_id: Option<String>,
    /// When it was stored: yesterday, last week, March 2024
    pub(crate) time_expr: Option<String>,
    /// Created at or after this ISO date or time
    pub(crate) after: Option<String>,
    /// Created before this ISO date or time
    pub(crate) before: Option<String>,
    /// Created by the end of this day
    pub(crate) end_date: Option<String>,
    /// Only memories unused for this many days
    pub(crate) stale_days: Option<u32>,
}

impl Selection {
    pub(super) const ALL_STORES: &str = "all";

    pub(crate) fn default_store() -> Option<String> {
        Some(Filter::DEFAULT_STORE.into())
    }

    pub(super) fn filter(self, replica: &Replica) -> Result<Filter> {
        let (calendar, mut filter) = (replica.calendar(), Filter::default().with_tags(self.tags));
        filter.tag_match = self.tag_match.unwrap_or_default();
        (filter.memory_type, filter.project) = (self.memory_type, project(replica, self.project)?);
        filter.store = self.store.filter(|store| store != Self::ALL_STORES);
        filter.agent_id = self.agent_id;
        filter.unused_since = self.stale_days.map(|days| calendar.now().minus_days(days));

        let after = time(replica, "after", &self.after)?;
        let between = TimeWindow { after, before: time(replica, "before", &self.before)? };
        let before = self.end_date.map(|text| calendar.end_of("end_date", &text)).transpose()?;
        let named = self.time_expr.map(|text| calendar.window("time_expr", &text)).transpose()?;
        let until = TimeWindow { after: None, before };
        Ok(filter.with_created(between.intersect(until).intersect(named.unwrap_or_default())))
    }
}
