use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::mcp::meter::{Meter, Timings};
use crate::ops::Call;
use crate::reports::{BACKEND, health_problems, megabytes, rounded, verdict};
use crate::settings::Profile;

/// How many memories there are, whether search by meaning works, and what waits to be synced and
/// why.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Health {}

pub(super) fn health(call: &Call, _: Health) -> Result<String> {
    let health = call.health()?;
    let problems = health_problems(&health, call);
    let status = verdict(&problems);
    let message = if problems.is_empty() { "All is well.".into() } else { problems.join(" ") };
    let counts = health.counts;
    let report = serde_json::to_string_pretty(&json!({
        "version": env!("CARGO_PKG_VERSION"),
        "validation": {"status": status, "message": message},
        "statistics": {
            "status": status,
            "backend": BACKEND,
            "total_memories": counts.memories,
            "archived_memories": counts.archived,
            "superseded_memories": counts.superseded,
            "trashed_memories": counts.trashed,
            "links": counts.links,
            "embedding_model": health.model,
            "semantic_search": health.keywords_only.is_none(),
            "pending_embeddings": health.unembedded,
            "database_size_bytes": health.size_bytes,
            "database_size_mb": megabytes(health.size_bytes),
        },
        "integrity": {"status": "not checked", "checked_by": "waybook doctor"},
        "performance": {"uptime_seconds": call.uptime().as_secs()},
        "sync": health.sync,
        "waits": health.waits,
    }))?;
    Ok(format!("Database Health Check Results:\n{report}"))
}

/// This server's call counts, latencies and cache hit rates.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Stats {}

pub(super) fn stats(meter: Arc<Meter>, profile: Profile) -> impl Fn(&Call, Stats) -> Result<Value> {
    move |call, _| Ok(figures(call.statistics()?, &meter, profile))
}

fn figures(caches: waybook_core::Statistics, meter: &Meter, profile: Profile) -> Value {
    let hits = caches.query_hits + caches.index_hits;
    let misses = caches.query_misses + caches.index_misses;
    let percent =
        |hits: u64, misses: u64| rounded(100.0 * hits as f64 / (hits + misses).max(1) as f64);
    let calls = meter.0.lock();
    let total_calls: u64 = calls.values().map(|timings| timings.count).sum();
    let performance =
        Value::from_iter(calls.iter().map(|(name, timings)| (*name, latency(timings))));
    json!({
        "total_calls": total_calls,
        "hit_rate": percent(hits, misses),
        "storage_cache": {
            "hits": caches.index_hits,
            "misses": caches.index_misses,
            "hit_rate": percent(caches.index_hits, caches.index_misses),
            "size": caches.index_vectors,
            "bytes": caches.index_bytes,
        },
        "service_cache": {
            "hits": caches.query_hits,
            "misses": caches.query_misses,
            "hit_rate": percent(caches.query_hits, caches.query_misses),
        },
        "performance": performance,
        "message": "Since this server started. storage_cache is the search index, and \
                    service_cache holds the vectors of recent queries. Rates are percentages.",
        "backend_info": {"storage_backend": BACKEND, "profile": profile.to_string()},
    })
}

fn latency(timings: &Timings) -> Value {
    let mut sorted: Vec<Duration> = timings.latest.iter().copied().collect();
    sorted.sort_unstable();
    let milliseconds = |percent: usize| {
        sorted.get(sorted.len() * percent / 100).map(|it| rounded(it.as_secs_f64() * 1e3))
    };
    json!({"calls": timings.count, "failures": timings.failures, "p50_ms": milliseconds(50), "p99_ms": milliseconds(99)})
}
