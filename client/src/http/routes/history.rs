//! A memory's versions, and its links through time.

use std::collections::BTreeSet;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use waybook_core::{Key, Link, Node as Reached, Time, Unlink};

use super::memories::{Written, written};
use super::requests::{Cut, One};
use crate::ops::{Call, View};
use crate::peer::PeerMemory;

replies! {
    Versions { earlier: Vec<PeerMemory>, later: Vec<PeerMemory>, rivals: Vec<PeerMemory> }
    Graph { nodes: Vec<Node>, links: Vec<Link>, truncated: bool, moments: BTreeSet<Time> }
    Node { memory: PeerMemory, distance: usize }
    Ended { ended: Vec<Link> }
}

pub(super) fn versions(call: &Call, one: One<Cut>) -> Result<Versions> {
    let (all, cut) = (call.versions(&one.content_hash)?, one.request);
    let [earlier, later, rivals] = [all.earlier, all.later, all.rivals].map(|it| cut.all(&it));
    Ok(Versions { earlier, later, rivals })
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Revert {
    /// Refuse if any other version would be replaced
    instead_of: Vec<Key>,
}

pub(super) fn revert(call: &Call, one: One<Revert>) -> Result<Written> {
    Ok(written(call.revert(&one.content_hash, &one.request.instead_of)?, "Reverted"))
}

#[derive(Deserialize, JsonSchema)]
#[schemars(extend("refused" = ["rel_type"]))]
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

pub(super) fn graph(call: &Call, Walk { content_hash, radius, view, cut }: Walk) -> Result<Graph> {
    let graph = call.walk(&content_hash, radius, view)?;
    let node = |it: &Reached| Node { memory: cut.one(&it.memory), distance: it.distance };
    let (nodes, moments) = (graph.nodes.iter().map(node), call.link_moments(&content_hash)?);
    Ok(Graph { nodes: nodes.collect(), links: graph.links, truncated: graph.truncated, moments })
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Ending {
    id: String,
    /// When it stopped being true; default now
    valid_until: Option<String>,
}

pub(super) fn unlink(call: &Call, Ending { id, valid_until }: Ending) -> Result<Ended> {
    Ok(Ended { ended: call.unlink(&Unlink::Id(id), &valid_until)? })
}
