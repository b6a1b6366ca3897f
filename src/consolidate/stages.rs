//! A run by horizon: decay, forgetting, associations and clusters.

use std::collections::HashSet;

use super::associations::KnownLinks;
use super::decay::{FADED, relevance};
use super::neighbourhood::Neighbourhood;
use super::plan::{Plan, Step};
use super::{Horizon, is_protected};
use crate::model::{ModelId, Scale, Time};
use crate::search::Reach;
use crate::store::Store;
use crate::{Progress, Result};

/// However faded, a younger memory is not forgotten.
const FORGET_AFTER_DAYS: u32 = 365;

/// A cluster is a memory and these neighbours. Associations take the closest of them.
const NEIGHBOURS: usize = 11;

/// What one run covers.
pub(crate) struct Scope {
    pub(crate) horizon: Horizon,
    /// Memories from this time on get associations and clusters.
    pub(crate) since: Time,
    pub(crate) may_archive: bool,
    /// Without one, the stages that compare memories are left out.
    pub(crate) model: Option<ModelId>,
    pub(crate) scale: Scale,
}

impl Scope {
    pub(crate) fn new(horizon: Horizon, model: Option<ModelId>, scale: Scale, now: Time) -> Self {
        let since =
            if horizon == Horizon::Yearly { Time::MIN } else { now.minus_days(horizon.days()) };
        Self { horizon, since, may_archive: true, model, scale }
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
            // A chunk stays as long as its file has it.
            let has_faded = !is_protected(&memory)
                && !memory.is_chunk()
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
    let reach = Reach { count: NEIGHBOURS, min_cosine: scope.scale.clustered };
    let survey = neighbourhood.survey(scope.since, reach, progress)?;
    plan.associate(&neighbourhood.residents, &survey, &links, scope.scale);
    if scope.horizon >= Horizon::Weekly {
        store.read(|db| {
            let clustered = plan.maintain_clusters(db, &forgotten)?;
            plan.cluster(db, &neighbourhood.residents, &survey, &clustered)
        })?;
    }
    Ok(plan)
}
