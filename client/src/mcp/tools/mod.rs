//! The tools. Each translates its arguments for an operation, and the outcome into the reply that
//! mcp-memory-service's users know. The doc comment of its arguments is what agents read.

mod consolidate;
mod delete;
mod graph;
mod health;
mod ingest;
mod list;
mod migration;
mod quality;
mod search;
mod store;
mod time_queries;
mod update;

use std::sync::Arc;

use super::meter::Meter;
use super::tool::Effect::{Adds, Changes, Reads};
use super::tool::Tool;
use crate::ops::Scope;
use crate::settings::Profile::{self, Admin, Core, Extended};

pub(super) fn all(meter: &Arc<Meter>, profile: Profile) -> Vec<Tool> {
    vec![
        Tool::new("memory_store", Core, Adds, store::run).offered_from(Scope::Write),
        Tool::new("memory_search", Core, Reads, search::run),
        Tool::new("memory_list", Core, Reads, list::run),
        Tool::new("memory_update", Core, Changes, update::run).offered_from(Scope::Write),
        Tool::new("memory_delete", Core, Changes, delete::run).offered_from(Scope::Write),
        Tool::new("memory_graph", Core, Adds, graph::run),
        Tool::new("memory_health", Extended, Reads, health::health),
        Tool::new("memory_stats", Extended, Reads, health::stats(Arc::clone(meter), profile)),
        Tool::new("memory_consolidate", Extended, Changes, consolidate::run),
        Tool::new("memory_cleanup", Extended, Changes, consolidate::clean_up)
            .offered_from(Scope::Write),
        Tool::new("memory_ingest", Extended, Changes, ingest::run).offered_from(Scope::Admin),
        Tool::new("memory_quality", Extended, Adds, quality::run),
        Tool::new("migrate_database", Admin, Changes, migration::migrate)
            .offered_from(Scope::Admin),
        Tool::new("validate_migration", Admin, Reads, migration::validate)
            .offered_from(Scope::Admin),
        Tool::new("query_as_of", Admin, Reads, time_queries::as_of),
        Tool::new("get_relationship_history", Admin, Reads, time_queries::history),
        Tool::new("what_changed", Admin, Reads, time_queries::what_changed),
    ]
}
