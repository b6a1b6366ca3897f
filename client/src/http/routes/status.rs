//! How the replica is doing, and what it holds.

use anyhow::Result;
use serde_json::{Value, json};

use super::{counted, sync};
use crate::http::route::Shape::{self, Fields, Integer, List, Number, OrNull, Text};
use crate::http::route::{Call, Route, Verb};
use crate::mcp::arguments::Arguments;
use crate::reports::health_problems;

const COUNTS: Shape = Fields(&[
    ("memories", Integer),
    ("archived", Integer),
    ("superseded", Integer),
    ("trashed", Integer),
    ("links", Integer),
]);
const NAMES: Shape = List(&Fields(&[("name", Text), ("count", Integer)]));

/// A menu of more is of no use, and `/api/tags` has them all.
const MOST_NAMES: usize = 200;

pub(super) const LIVENESS: Route = Route {
    verb: Verb::Get,
    path: "/api/health",
    summary: "Whether the server answers. It needs no key",
    parameters: &[],
    reply: Fields(&[("status", Text)]),
    run: |_, _| Ok(json!({"status": "healthy"})),
};

pub(super) const HEALTH: Route = Route {
    verb: Verb::Get,
    path: "/api/health/detailed",
    summary: "The state of the replica, its model and its sync",
    parameters: &[],
    reply: Fields(&[
        ("status", Text),
        ("problems", List(&Text)),
        ("version", Text),
        ("uptime_seconds", Number),
        ("storage", STORAGE),
        ("statistics", STORAGE),
        ("sync", sync::STATUS.reply),
    ]),
    run: health,
};

const STORAGE: Shape = Fields(&[
    ("backend", Text),
    ("status", Text),
    ("total_memories", Integer),
    ("unique_tags", Integer),
    ("database_size_mb", Number),
    ("embedding_model", OrNull(&Text)),
    ("pending_embeddings", Integer),
]);

fn health(call: &Call<'_>, _: Arguments) -> Result<Value> {
    let health = call.replica.health()?;
    let problems = health_problems(&health);
    let storage = json!({
        "backend": "libsql",
        "status": "connected",
        "total_memories": health.counts.memories,
        "unique_tags": call.replica.tags()?.len(),
        "database_size_mb": ((health.size_bytes * 100) >> 20) as f64 / 100.0,
        "embedding_model": health.model,
        "pending_embeddings": health.unembedded,
    });
    Ok(json!({
        "status": if problems.is_empty() { "healthy" } else { "degraded" },
        "problems": problems,
        "version": env!("CARGO_PKG_VERSION"),
        "uptime_seconds": call.app.started.elapsed().as_secs_f64(),
        "storage": storage,
        "statistics": storage,
        "sync": health.sync,
    }))
}

pub(super) const OVERVIEW: Route = Route {
    verb: Verb::Get,
    path: "/api/overview",
    summary: "Counts, the state of sync, and the commonest tags, types and projects",
    parameters: &[],
    reply: Fields(&[
        ("counts", COUNTS),
        ("conflicts", Integer),
        ("sync", sync::STATUS.reply),
        ("tags", NAMES),
        ("types", NAMES),
        ("projects", NAMES),
    ]),
    run: overview,
};

fn overview(Call { replica, .. }: &Call<'_>, _: Arguments) -> Result<Value> {
    let overview = replica.overview()?;
    let commonest = |all: &[_]| counted("name", &all[..all.len().min(MOST_NAMES)]);
    Ok(json!({
        "counts": overview.counts,
        "conflicts": replica.conflicts()?.len(),
        "sync": replica.sync_status()?,
        "tags": commonest(&replica.tags()?),
        "types": commonest(&overview.types),
        "projects": commonest(&overview.projects),
    }))
}

pub(super) const STAMP: Route = Route {
    verb: Verb::Get,
    path: "/api/stamp",
    summary: "A text that changes whenever any process or device has written. It is cheap to poll",
    parameters: &[],
    reply: Fields(&[("stamp", Text)]),
    run: |call, _| {
        Ok(json!({"stamp": format!("{:x}-{}", call.app.instance, call.replica.change_stamp()?)}))
    },
};

pub(super) const TAGS: Route = Route {
    verb: Verb::Get,
    path: "/api/tags",
    summary: "Every tag, commonest first",
    parameters: &[],
    reply: Fields(&[("tags", List(&Fields(&[("tag", Text), ("count", Integer)])))]),
    run: |call, _| Ok(json!({"tags": counted("tag", &call.replica.tags()?)})),
};
