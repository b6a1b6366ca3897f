//! Conflicts and doubts, and settling them.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use waybook_core::DoubtKind;

use super::requests::{Cut, Done};
use crate::ops::{Call, Ruling};
use crate::peer::PeerMemory;

replies! {
    Conflicts { conflicts: Vec<Conflict> }
    Conflict { original: PeerMemory, rivals: Vec<PeerMemory> }
    Review { doubts: Vec<Doubt>, examined: usize, total: usize }
    Doubt { kind: DoubtKind, memories: Vec<PeerMemory>, credential: Option<&'static str> }
}

pub(super) fn conflicts(call: &Call, cut: Cut) -> Result<Conflicts> {
    let all = call.conflicts()?.into_iter();
    let shown =
        all.map(|it| Conflict { original: cut.one(&it.original), rivals: cut.all(&it.rivals) });
    Ok(Conflicts { conflicts: shown.collect() })
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Reach {
    /// How many of the newest memories to compare with all; default 2000
    #[schemars(range(min = 1))]
    depth: Option<usize>,
    #[serde(flatten)]
    cut: Cut,
}

pub(super) fn doubts(call: &Call, Reach { depth, cut }: Reach) -> Result<Review> {
    let review = call.review(depth)?;
    let doubts = review.doubts.iter().map(|it| Doubt {
        kind: it.kind,
        memories: cut.all(&it.memories),
        credential: it.memories.iter().find_map(|memory| memory.credential()),
    });
    Ok(Review { doubts: doubts.collect(), examined: review.examined, total: review.total })
}

pub(super) fn settle(call: &Call, ruling: Ruling) -> Result<Done> {
    call.settle(ruling).map(|()| Done::default())
}
