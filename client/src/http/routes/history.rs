//! A memory's versions, and its links through time.

use std::collections::BTreeSet;

use anyhow::Result;
use serde_json::{Value, json};
use waybook_core::{Conflict, Error, Key, Link, Node, Replica, Time, Viewpoint};

use super::{Cut, MAX_CHARS};
use crate::http::route::Shape::{self, Boolean, Fields, Integer, List, Memory, OrNull, Text};
use crate::http::route::{Call, KEY, Route, Verb};
use crate::mcp::arguments::Arguments;
use crate::mcp::schema::{Kind, optional};

/// How many of a memory's neighbours add their own moments.
const NEIGHBOURS_CONSULTED: usize = 100;

pub(super) const VERSIONS: Route = Route {
    verb: Verb::Get,
    path: "/api/memories/{content_hash}/versions",
    summary: "A memory's other versions, nearest first",
    parameters: &[MAX_CHARS],
    reply: Fields(&[
        ("earlier", List(&Memory)),
        ("later", List(&Memory)),
        ("rivals", List(&Memory)),
    ]),
    run: |call, arguments| {
        let versions = call.replica.versions(&arguments.required_text(KEY)?)?;
        let cut = Cut::read(&arguments)?;
        Ok(json!({
            "earlier": cut.all(&versions.earlier),
            "later": cut.all(&versions.later),
            "rivals": cut.all(&versions.rivals),
        }))
    },
};

pub(super) const CONFLICTS: Route = Route {
    verb: Verb::Get,
    path: "/api/conflicts",
    summary: "The texts that were rewritten in several ways. Deleting all rivals but one ends that",
    parameters: &[MAX_CHARS],
    reply: Fields(&[(
        "conflicts",
        List(&Fields(&[("original", Memory), ("rivals", List(&Memory))])),
    )]),
    run: |call, arguments| {
        let cut = Cut::read(&arguments)?;
        let shown = |it: &Conflict| json!({"original": cut.one(&it.original), "rivals": cut.all(&it.rivals)});
        Ok(json!({"conflicts": Value::from_iter(call.replica.conflicts()?.iter().map(shown))}))
    },
};

const LINK: Shape = Fields(&[
    ("id", Text),
    ("from", Text),
    ("to", Text),
    ("type", Text),
    ("valid_from", Text),
    ("valid_until", OrNull(&Text)),
    ("recorded_at", Text),
    ("invalidated_at", OrNull(&Text)),
]);

pub(super) const GRAPH: Route = Route {
    verb: Verb::Get,
    path: "/api/memories/{content_hash}/graph",
    summary: "The graph around a memory, and the `moments` at which links near it began or ended",
    parameters: &[
        &[
            optional("radius", Kind::Integer, "1-5, default 2"),
            optional("as_of", Kind::Text, "What was true then; default now"),
            optional("known_at", Kind::Text, "Leave out what was learned after this time"),
        ],
        MAX_CHARS,
    ],
    reply: Fields(&[
        ("nodes", List(&Fields(&[("memory", Memory), ("distance", Integer)]))),
        ("links", List(&LINK)),
        ("truncated", Boolean),
        ("moments", List(&Text)),
    ]),
    run: graph,
};

fn graph(Call { replica, .. }: &Call<'_>, arguments: Arguments) -> Result<Value> {
    let (calendar, cut) = (replica.calendar(), Cut::read(&arguments)?);
    let key = replica.get(&arguments.required_text(KEY)?)?.key;
    let mut viewpoint = Viewpoint::default();
    viewpoint.as_of = arguments.time("as_of", &calendar)?;
    viewpoint.known_at = arguments.time("known_at", &calendar)?;
    let radius = arguments.integer("radius", 1..=5)?.unwrap_or(2);
    let graph = replica.subgraph(key.as_str(), radius, &viewpoint)?;
    let node = |it: &Node| json!({"memory": cut.one(&it.memory), "distance": it.distance});
    Ok(json!({
        "nodes": Value::from_iter(graph.nodes.iter().map(node)),
        "links": graph.links,
        "truncated": graph.truncated,
        "moments": moments(replica, &key)?,
    }))
}

/// When the links of a memory, and of those that it was ever linked to, began and ended.
fn moments(replica: &Replica, key: &Key) -> Result<BTreeSet<Time>> {
    let mut links = replica.relationship_history(key.as_str())?;
    let ends = links.iter().flat_map(|link| [link.from.clone(), link.to.clone()]);
    let neighbours: BTreeSet<_> = ends.filter(|end| end != key).collect();
    for neighbour in neighbours.iter().take(NEIGHBOURS_CONSULTED) {
        match replica.relationship_history(neighbour.as_str()) {
            // A link can arrive before its memory.
            Err(Error::NotFound(_) | Error::Ambiguous(_) | Error::Trashed(_)) => {}
            history => links.extend(history?),
        }
    }
    let times = |link: Link| [Some(link.valid_from), link.valid_until];
    Ok(links.into_iter().flat_map(times).flatten().collect())
}
