use anyhow::{Result, anyhow};
use serde_json::{Value, json};
use waybook_core::{Link, NewLink, Node, Subgraph, Unlink, Viewpoint};

use super::json_reply;
use crate::mcp::arguments::Arguments;
use crate::mcp::excerpt::preview;
use crate::mcp::schema::Kind::{Integer, Number, OneOf, Text};
use crate::mcp::schema::{Effect, Profile, Tool, optional, required};
use crate::mcp::session::Call;

pub(super) const TOOL: Tool = Tool {
    name: "memory_graph",
    profile: Profile::Core,
    effect: Effect::Adds,
    description: "Link memories (a fix to its bug, a decision to its reason) and follow the links, \
        now or as they were. connected and subgraph take hash; path, link and unlink take hash1 \
        and hash2. unlink ends a link and keeps its history.",
    parameters: &[
        required("action", OneOf(&ACTIONS), ""),
        optional("hash", Text, ""),
        optional("hash1", Text, "From"),
        optional("hash2", Text, "To"),
        optional("rel_type", Text, "Any word, such as related (default), fixes, causes, supports"),
        optional("strength", Number, "0-1, default 0.5"),
        optional("context", Text, "Why they are linked"),
        optional("valid_from", Text, "Since when the link is true; default now"),
        optional("valid_until", Text, "When it stopped being true"),
        optional("max_hops", Integer, "For connected; default 2"),
        optional("max_depth", Integer, "For path; default 5"),
        optional("radius", Integer, "For subgraph; default 2"),
        optional("as_of", Text, "Follow the links that were true at this time"),
        optional("known_at", Text, "Follow them as we knew them at this time"),
    ],
    unlisted: &["link_id", "relationship_type", "type", "from", "to"],
    run,
};

const ACTIONS: [&str; 5] = ["connected", "path", "subgraph", "link", "unlink"];

/// A walk's reply lists only this many of the nearest memories, and links among those.
const SHOWN_NODES: usize = 50;
const SHOWN_EDGES: usize = 100;

fn run(call: &Call<'_>, arguments: &Arguments) -> Result<String> {
    let (replica, calendar) = (call.replica, call.replica.calendar());
    let any_of =
        |names: &[&str]| names.iter().find_map(|name| arguments.text(name).transpose()).transpose();
    let end = |names: &[&str]| {
        any_of(names)?.ok_or_else(|| anyhow!("{}: this action requires it", names[0]))
    };
    let ends = || anyhow::Ok((end(&["hash1", "from", "hash"])?, end(&["hash2", "to"])?));
    let reach = |name, default| anyhow::Ok(arguments.integer(name, 0..=1000)?.unwrap_or(default));
    let valid_until = arguments.time("valid_until", &calendar)?;

    let mut viewpoint = Viewpoint::default();
    viewpoint.as_of = arguments.time("as_of", &calendar)?;
    viewpoint.known_at = arguments.time("known_at", &calendar)?;
    viewpoint.link_type = any_of(&["rel_type", "relationship_type", "type"])?;

    let mut reply = match arguments.required_choice("action", &ACTIONS)? {
        "connected" => {
            connected(&replica.subgraph(&end(&["hash"])?, reach("max_hops", 2)?, &viewpoint)?)
        }
        "subgraph" => {
            subgraph(&replica.subgraph(&end(&["hash"])?, reach("radius", 2)?, &viewpoint)?)
        }
        "path" => {
            let (from, to) = ends()?;
            path(replica.path(&from, &to, reach("max_depth", 5)?, &viewpoint)?.as_ref())
        }
        "link" => {
            let (from, to) = ends()?;
            let mut new = NewLink::new(from, to);
            (new.link_type, new.context) = (viewpoint.link_type, arguments.text("context")?);
            new.strength = arguments.number("strength", 0.0..=1.0)?;
            new.valid_from = arguments.time("valid_from", &calendar)?.or(viewpoint.as_of);
            new.valid_until = valid_until;
            json!({"link": replica.link(&new)?})
        }
        _ => {
            let which = match arguments.text("link_id")? {
                Some(id) => Unlink::Id(id),
                None => ends().map(|(from, to)| Unlink::Between {
                    from,
                    to,
                    link_type: viewpoint.link_type,
                })?,
            };
            let ended = replica.unlink(&which, valid_until.or(viewpoint.as_of))?;
            json!({"count": ended.len(), "ended": ended})
        }
    };
    reply["success"] = true.into();
    json_reply(&reply)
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
