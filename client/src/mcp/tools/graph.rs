use anyhow::{Context, Result};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use waybook_core::{Link, Node, Subgraph, Unlink};

use crate::ops::{self, Call};
use crate::reports::preview;

/// A walk's reply lists only this many of the nearest memories, and links among those.
const SHOWN_NODES: usize = 50;
const SHOWN_EDGES: usize = 100;

/// Link memories (a fix to its bug, a decision to its reason) and follow the links, now or as they
/// were. connected and subgraph take hash; path, link and unlink take hash1 and hash2. unlink ends
/// a link and keeps its history.
#[derive(Deserialize, JsonSchema)]
#[schemars(extend("unlisted" = ["link_id"]))]
pub(super) struct Arguments {
    action: Action,
    hash: Option<String>,
    /// From
    #[schemars(extend("aliases" = ["from"]))]
    hash1: Option<String>,
    /// To
    #[schemars(extend("aliases" = ["to"]))]
    hash2: Option<String>,
    link_id: Option<String>,
    /// For connected; default 2
    max_hops: Option<usize>,
    /// For path; default 5
    max_depth: Option<usize>,
    /// For subgraph; default 2
    radius: Option<usize>,
    #[serde(flatten)]
    details: ops::LinkDetails,
    #[serde(flatten)]
    view: ops::View,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Action {
    Connected,
    Path,
    Subgraph,
    Link,
    Unlink,
}

pub(super) fn run(call: &Call, arguments: Arguments) -> Result<Value> {
    let Arguments { hash, hash1, hash2, mut details, view, .. } = arguments;
    let from = hash1.or(hash.clone()).context("hash1: this action requires it");
    let to = hash2.context("hash2: this action requires it");
    let hash = hash.context("hash: this action requires it");
    let mut reply = match arguments.action {
        Action::Connected => connected(&call.walk(&hash?, arguments.max_hops, view)?),
        Action::Subgraph => subgraph(&call.walk(&hash?, arguments.radius, view)?),
        Action::Path => path(call.path(&from?, &to?, arguments.max_depth, view)?.as_ref()),
        Action::Link => {
            details.valid_from = details.valid_from.or(view.as_of);
            let link = ops::Linking { from: from?, to: to?, link_type: view.rel_type, details };
            json!({"link": call.link(link)?})
        }
        Action::Unlink => {
            let which = match arguments.link_id {
                Some(id) => Unlink::Id(id),
                None => Unlink::Between { from: from?, to: to?, link_type: view.rel_type },
            };
            let ended = call.unlink(&which, &details.valid_until.or(view.as_of))?;
            json!({"count": ended.len(), "ended": ended})
        }
    };
    reply["success"] = true.into();
    Ok(reply)
}

fn connected(graph: &Subgraph) -> Value {
    let others = &graph.nodes[1..];
    let shown: Vec<_> = others.iter().take(SHOWN_NODES).map(node).collect();
    let truncated = graph.truncated || shown.len() < others.len();
    json!({"count": shown.len(), "connected": shown, "truncated": truncated})
}

fn subgraph(graph: &Subgraph) -> Value {
    let nodes: Vec<_> =
        graph.nodes.iter().take(SHOWN_NODES + 1).map(|node| &node.memory.key).collect();
    let among =
        graph.links.iter().filter(|link| nodes.contains(&&link.from) && nodes.contains(&&link.to));
    let edges: Vec<_> = among.take(SHOWN_EDGES).map(edge).collect();
    let truncated =
        graph.truncated || nodes.len() < graph.nodes.len() || edges.len() < graph.links.len();
    json!({
        "node_count": nodes.len(),
        "edge_count": edges.len(),
        "nodes": nodes,
        "edges": edges,
        "truncated": truncated,
    })
}

/// As in mcp-memory-service, the length counts the memories on the way.
fn path(path: Option<&Subgraph>) -> Value {
    let Some(path) = path else { return json!({"path": null, "length": 0}) };
    let hashes: Vec<_> = path.nodes.iter().map(|node| &node.memory.key).collect();
    let edges: Vec<_> = path.links.iter().map(edge).collect();
    json!({"length": hashes.len(), "path": hashes, "edges": edges})
}

fn node(Node { memory, distance, .. }: &Node) -> Value {
    let mut node =
        json!({"hash": memory.key, "distance": distance, "content": preview(&memory.content, 160)});
    if !memory.superseded_by.is_empty() {
        node["superseded_by"] = json!(memory.superseded_by);
    }
    node
}

fn edge(link: &Link) -> Value {
    let mut edge = json!({
        "source": link.from,
        "target": link.to,
        "relationship_type": link.link_type,
        "similarity": link.strength,
    });
    if let Some(context) = &link.context {
        edge["context"] = preview(context, 200).into();
    }
    edge
}
