use std::time::Duration;

use anyhow::Result;
use serde_json::{Value, json};

use super::json_reply;
use crate::mcp::arguments::Arguments;
use crate::mcp::schema::{Effect, Profile, Tool};
use crate::mcp::session::{Call, Timings};
use crate::reports::health_problems;

pub(super) const HEALTH: Tool = Tool {
    name: "memory_health",
    profile: Profile::Extended,
    effect: Effect::Reads,
    description: "How many memories there are, whether search by meaning works, and what waits to \
        be synced and why.",
    parameters: &[],
    unlisted: &[],
    run: health,
};

pub(super) const STATS: Tool = Tool {
    name: "memory_stats",
    profile: Profile::Extended,
    effect: Effect::Reads,
    description: "This server's call counts, latencies and cache hit rates.",
    parameters: &[],
    unlisted: &[],
    run: stats,
};

const BACKEND: &str = "libsql";

fn health(call: &Call<'_>, _: &Arguments) -> Result<String> {
    let health = call.replica.health()?;
    let problems = health_problems(&health);
    let status = if problems.is_empty() { "healthy" } else { "degraded" };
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
            "database_size_mb": rounded(health.size_bytes as f64 / f64::from(1 << 20)),
        },
        "integrity": {"status": "not checked", "checked_by": "waybook doctor"},
        "performance": {"uptime_seconds": call.session.started.elapsed().as_secs()},
        "sync": health.sync,
        "waits": health.waits,
    }))?;
    Ok(format!("Database Health Check Results:\n{report}"))
}

fn stats(call: &Call<'_>, _: &Arguments) -> Result<String> {
    let caches = call.replica.statistics();
    let percent =
        |hits: u64, misses: u64| rounded(100.0 * hits as f64 / (hits + misses).max(1) as f64);
    let hit_rate =
        percent(caches.query_hits + caches.index_hits, caches.query_misses + caches.index_misses);
    let calls = call.session.calls.lock();
    let total_calls: u64 = calls.values().map(|timings| timings.count).sum();
    let performance =
        Value::from_iter(calls.iter().map(|(name, timings)| (*name, latency(timings))));
    json_reply(&json!({
        "total_calls": total_calls,
        "hit_rate": hit_rate,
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
        "backend_info": {"storage_backend": BACKEND, "profile": call.session.profile.to_string()},
    }))
}

fn latency(timings: &Timings) -> Value {
    let mut sorted: Vec<Duration> = timings.latest.iter().copied().collect();
    sorted.sort_unstable();
    let milliseconds = |percent: usize| {
        sorted.get(sorted.len() * percent / 100).map(|it| rounded(it.as_secs_f64() * 1e3))
    };
    json!({"calls": timings.count, "failures": timings.failures, "p50_ms": milliseconds(50), "p99_ms": milliseconds(99)})
}

fn rounded(number: f64) -> f64 {
    (number * 100.0).round() / 100.0
}
