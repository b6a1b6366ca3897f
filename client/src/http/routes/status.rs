//! How the replica is doing, and what it holds.

use anyhow::Result;
use waybook_core::{Counts, SyncStatus};

use super::requests::Nothing;
use crate::ops::Call;
use crate::reports::{BACKEND, health_problems, megabytes, verdict};

/// A menu of more is of no use, and `/api/tags` has them all.
const MOST_NAMES: usize = 2000;

replies! {
    Liveness { status: &'static str }
    Health {
        status: &'static str, problems: Vec<String>, version: &'static str, uptime_seconds: f64,
        storage: Storage, statistics: Storage, sync: SyncStatus,
    }
    Storage {
        backend: &'static str, status: &'static str, total_memories: usize, unique_tags: usize,
        database_size_mb: f64, embedding_model: Option<String>, pending_embeddings: usize,
    }
    Overview {
        counts: Counts, chats: usize, conflicts: usize, sync: SyncStatus, tags: Vec<Name>, types: Vec<Name>,
        projects: Vec<Name>,
    }
    Name { name: String, count: usize }
    Stamp { stamp: String }
}

pub(super) fn liveness(_: &Call, _: Nothing) -> Result<Liveness> {
    Ok(Liveness { status: "healthy" })
}

pub(super) fn health(call: &Call, _: Nothing) -> Result<Health> {
    let health = call.health()?;
    let problems = health_problems(&health, call);
    let unique_tags = call.tags()?.len();
    let storage = || Storage {
        backend: BACKEND,
        status: "connected",
        total_memories: health.counts.memories,
        unique_tags,
        database_size_mb: megabytes(health.size_bytes),
        embedding_model: health.model.clone(),
        pending_embeddings: health.unembedded,
    };
    Ok(Health {
        status: verdict(&problems),
        problems,
        version: env!("CARGO_PKG_VERSION"),
        uptime_seconds: call.uptime().as_secs_f64(),
        statistics: storage(),
        storage: storage(),
        sync: health.sync,
    })
}

pub(super) fn overview(call: &Call, _: Nothing) -> Result<Overview> {
    let (all, conflicts, sync) = (call.overview()?, call.conflicts()?.len(), call.sync_status()?);
    let [tags, types, projects] = [call.tags()?, all.types, all.projects].map(|names| {
        names.into_iter().take(MOST_NAMES).map(|(name, count)| Name { name, count }).collect()
    });
    Ok(Overview { counts: all.counts, chats: all.chats, conflicts, sync, tags, types, projects })
}

/// `instance` tells this process's stamps from those of the one before.
pub(super) fn stamp(instance: u32) -> impl Fn(&Call, Nothing) -> Result<Stamp> {
    move |call, _| Ok(Stamp { stamp: format!("{instance:x}-{}", call.change_stamp()?) })
}
