//! A memory's versions, and its links through time.

use std::collections::BTreeSet;

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use waybook_core::{Link, Time, Unlink};

use super::requests::{Cut, One};
use crate::ops::{Call, Ended, View};
use crate::peer::PeerMemory;

#[derive(Serialize, JsonSchema)]
pub(super) struct Versions {
    earlier: Vec<PeerMemory>,
    later: Vec<PeerMemory>,
    rivals: Vec<PeerMemory>,
}

pub(super) fn versions(
    call: &Call,
    One { content_hash, request: cut }: One<Cut>,
) -> Result<Versions> {
    let all = call.versions(&content_hash)?;
    let [earlier, later, rivals] = [all.earlier, all.later, all.rivals].map(|it| cut.all(&it));
    Ok(Versions { earlier, later, rivals })
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Conflicts {
    conflicts: Vec<Conflict>,
}

#[derive(Serialize, JsonSchema)]
struct Conflict {
    original: PeerMemory,
    rivals: Vec<PeerMemory>,
}

pub(super) fn conflicts(call: &Call, cut: Cut) -> Result<Conflicts> {
    let all = call.conflicts()?.into_iter();
    let shown =
        all.map(|it| Conflict { original: cut.one(&it.original), rivals: cut.all(&it.rivals) });
    Ok(Conflicts { conflicts: shown.collect() })
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Walk {
    content_hash: String,
    /// 1-5, default 2
    #[schemars(range(min = 1, max = 5))]
    radius: Option<usize>,
    #[serde(flatten)]
    view: View,
    #[serde(flatten)]
    cut: Cut,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Graph {
    nodes: Vec<Node>,
    links: Vec<Link>,
    truncated: bool,
    moments: BTreeSet<Time>,
}

#[derive(Serialize, JsonSchema)]
struct Node {
    memory: PeerMemory,
    distance: usize,
}

pub(super) fn graph(call: &Call, Walk { content_hash, radius, view, cut }: Walk) -> Result<Graph> {
    let (graph, moments) =
        (call.walk(&content_hash, radius, view)?, call.link_moments(&content_hash)?);
    let nodes =
        graph.nodes.iter().map(|it| Node { memory: cut.one(&it.memory), distance: it.distance });
    Ok(Graph { nodes: nodes.collect(), links: graph.links, truncated: graph.truncated, moments })
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Ending {
    id: String,
    /// When it stopped being true; default now
    valid_until: Option<String>,
}

pub(super) fn unlink(call: &Call, Ending { id, valid_until }: Ending) -> Result<Ended> {
    call.unlink(&Unlink::Id(id), &valid_until)
}
