//! The names from before mcp-memory-service merged its tools. They work, but are never listed.

use anyhow::{Result, ensure};
use waybook_core::Metadata;

use crate::form::is_blank;

enum Step {
    /// Gives an argument its new name, if it is there.
    Rename(&'static str, &'static str),
    /// Likewise, but a call without it is refused: it would select more than its caller meant.
    Require(&'static str, &'static str),
    /// Says what the old name implies.
    Set(&'static str, &'static str),
    /// Keeps the old name's default.
    Default(&'static str, &'static str),
}

use Step::{Default, Rename, Require, Set};

const LIMIT: Step = Rename("n_results", "limit");
const FIVE: Step = Default("limit", "5");
const TAG: Step = Rename("tag", "tags");

/// Each old name, its tool, and what becomes of its arguments. Others are passed on as they are.
#[rustfmt::skip]
const OLD_NAMES: &[(&str, &str, &[Step])] = &[
    ("store_memory", "memory_store", &[]),
    ("update_memory_metadata", "memory_update", &[]),
    ("check_database_health", "memory_health", &[]),
    ("get_cache_stats", "memory_stats", &[]),
    ("cleanup_duplicates", "memory_cleanup", &[]),
    ("list_memories", "memory_list", &[TAG]),
    ("search_by_tag", "memory_list", &[TAG, Require("tags", "tags")]),

    ("delete_memory", "memory_delete", &[Require("content_hash", "content_hash")]),
    ("delete_by_tag", "memory_delete", &[TAG, Require("tags", "tags")]),
    ("delete_by_tags", "memory_delete", &[Require("tags", "tags")]),
    ("delete_by_all_tags", "memory_delete", &[Require("tags", "tags"), Set("tag_match", "all")]),
    ("delete_by_timeframe", "memory_delete", &[Require("start_date", "after"), TAG]),
    ("delete_before_date", "memory_delete", &[Require("before_date", "before"), TAG]),

    ("retrieve_memory", "memory_search", &[LIMIT, FIVE]),
    ("recall_memory", "memory_search", &[LIMIT, FIVE, Set("time_in_query", "true")]),
    ("recall_by_timeframe", "memory_search", &[Rename("start_date", "after"), LIMIT, FIVE]),
    ("retrieve_with_quality_boost", "memory_search",
        &[LIMIT, Rename("quality_weight", "quality_boost"), Default("quality_boost", "0.3")]),
    ("debug_retrieve", "memory_search", &[LIMIT, FIVE, Set("include_debug", "true")]),
    ("exact_match_retrieve", "memory_search", &[Require("content", "query"), Set("mode", "exact")]),

    ("consolidate_memories", "memory_consolidate", &[Set("action", "run")]),
    ("trigger_consolidation", "memory_consolidate", &[Set("action", "run")]),
    ("consolidation_status", "memory_consolidate", &[Set("action", "status")]),
    ("scheduler_status", "memory_consolidate", &[Set("action", "scheduler")]),
    ("consolidation_recommendations", "memory_consolidate", &[Set("action", "recommend")]),
    ("pause_consolidation", "memory_consolidate", &[Set("action", "pause")]),
    ("resume_consolidation", "memory_consolidate", &[Set("action", "resume")]),
    ("consolidate_old_memories", "memory_consolidate", &[Set("action", "retain")]),

    ("ingest_document", "memory_ingest", &[Require("file_path", "file_path")]),
    ("ingest_directory", "memory_ingest", &[Require("directory_path", "directory_path")]),

    ("rate_memory", "memory_quality", &[Set("action", "rate")]),
    ("get_memory_quality", "memory_quality", &[Set("action", "get")]),
    ("analyze_quality_distribution", "memory_quality", &[Set("action", "analyze")]),

    ("find_connected_memories", "memory_graph", &[Set("action", "connected")]),
    ("find_shortest_path", "memory_graph", &[Set("action", "path")]),
    ("get_memory_subgraph", "memory_graph", &[Set("action", "subgraph")]),
];

/// If `name` is an old one, warns, rewrites the arguments, and returns the tool's name.
pub(super) fn translate(name: &str, arguments: &mut Metadata) -> Result<Option<&'static str>> {
    let Some((_, tool, steps)) = OLD_NAMES.iter().find(|(old, ..)| *old == name) else {
        return Ok(None);
    };
    // The very line that mcp-memory-service logs, whatever the log filter, since people grep for it.
    crate::reports::note(format_args!(
        "WARNING: Tool '{name}' is deprecated and will be removed in a future version. \
         Use '{tool}' instead."
    ));
    arguments.retain(|_, value| !value.is_null() && !is_blank(value));
    for step in *steps {
        match *step {
            Rename(old, new) | Require(old, new) => {
                if let Some(value) = arguments.remove(old) {
                    ensure!(!arguments.contains_key(new), "{old}: give it or {new}, not both");
                    arguments.insert(new.into(), value);
                }
                let is_missing = matches!(step, Require(..)) && !arguments.contains_key(new);
                ensure!(!is_missing, "{old}: {name} requires it");
            }
            Default(argument, _) if arguments.contains_key(argument) => {}
            Set(argument, value) | Default(argument, value) => {
                _ = arguments.insert(argument.into(), value.into())
            }
        }
    }
    Ok(Some(tool))
}
