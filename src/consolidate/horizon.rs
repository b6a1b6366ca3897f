//! A run by horizon: decay, forgetting, associations and clusters.

use std::collections::HashSet;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::associations::KnownLinks;
use super::decay::{FADED, relevance};
use super::is_protected;
use super::neighbourhood::Neighbourhood;
use super::plan::{Plan, Step};
use crate::model::{ModelId, Time};
use crate::search::Reach;
use crate::store::Store;
use crate::{Error, Progress, Result};

/// However faded, a younger memory is not forgotten.
const FORGET_AFTER_DAYS: u32 = 365;

/// A cluster is a memory and these neighbours. Associations take the closest of them.
const REACH: Reach = Reach { count: 11, min_cosine: 0.55 };

/// How far back a run looks, and how much it does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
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

impl fmt::Display for Horizon {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&format!("{self:?}").to_lowercase())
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

/// What one run covers.
pub(crate) struct Scope {
    pub(crate) horizon: Horizon,
    /// Memories from this time on get associations and clusters.
    pub(crate) since: Time,
    pub(crate) may_archive: bool,
    /// Without one, the stages that compare memories are left out.
    pub(crate) model: Option<ModelId>,
}

impl Scope {
    pub(crate) fn new(horizon: Horizon, model: Option<ModelId>, now: Time) -> Self {
        let since =
            if horizon == Horizon::Yearly { Time::MIN } else { now.minus_days(horizon.days()) };
        Self { horizon, since, may_archive: true, model }
    }
}

pub(crate) fn plan_horizon(
    store: &Store,
    scope: &Scope,
    now: Time,
    progress: &dyn Progress,
) -> Result<Plan> {
    let mut plan = Plan::default();
    plan.report.horizon = Some(scope.horizon);
    let forgets = scope.may_archive && scope.horizon >= Horizon::Monthly;
    let (mut neighbourhood, mut forgotten) = (Neighbourhood::default(), HashSet::new());

    let links = store.read(|db| {
        let links = KnownLinks::read(db)?;
        db.for_each_memory(|id, memory| {
            if !memory.is_current() || memory.archived_at.is_some() || !memory.sources.is_empty() {
                return Ok(());
            }
            let totals = &mut plan.report.totals;
            progress.step("Weighing", totals.processed, None)?;
            totals.processed += 1;
            let link_count = links.deliberate.get(&memory.key).copied().unwrap_or(0);
            let has_faded = !is_protected(&memory)
                && relevance(&memory, db.usage(id)?, link_count, now) < FADED;
            totals.faded += usize::from(has_faded);
            let is_old = memory.created_at < now.minus_days(FORGET_AFTER_DAYS);
            if forgets && has_faded && is_old && !memory.is_summarized_when_old() {
                totals.forgotten += 1;
                forgotten.insert(memory.key.clone());
                plan.steps.push(Step::Archive { key: memory.key, under: None });
                return Ok(());
            }
            scope.model.map_or(Ok(()), |model| neighbourhood.admit(db, id, &memory, model))
        })?;
        Ok(links)
    })?;

    // No snapshot is held meanwhile, since one would keep the write-ahead log from being emptied.
    let survey = neighbourhood.survey(scope.since, REACH, progress)?;
    plan.associate(&neighbourhood.residents, &survey, &links);
    if scope.horizon >= Horizon::Weekly {
        store.read(|db| {
            let clustered = plan.maintain_clusters(db, &forgotten)?;
            plan.cluster(db, &neighbourhood.residents, &survey, &clustered)
        })?;
    }
    Ok(plan)
}
