//! The REST routes: those of mcp-memory-service, in its shapes, and those that the page needs.

/// Declares the shapes of replies, which the OpenAPI document then describes.
macro_rules! replies {
    ($($name:ident { $($field:ident: $shape:ty),* $(,)? })*) => {$(
        #[derive(serde::Serialize, schemars::JsonSchema)]
        pub(super) struct $name { $($field: $shape),* }
    )*};
}

mod chats;
mod consolidation;
mod documents;
mod history;
mod memories;
mod names;
mod quality;
mod requests;
mod review;
mod search;
mod sharing;
mod status;

use axum::http::Method;

use self::requests::Nothing;
use super::route::Route;
use crate::ops::Call;

pub(super) const LIVENESS_PATH: &str = "/api/health";

#[rustfmt::skip]
pub(super) fn all() -> Vec<Route> {
    vec![
        Route::new(Method::GET, LIVENESS_PATH, "getLiveness", status::liveness,
            "Whether the server answers. It needs no key"),
        Route::new(Method::GET, "/api/health/detailed", "getHealth", status::health,
            "The state of the replica, its model and its sync"),
        Route::new(Method::GET, "/api/overview", "getOverview", status::overview,
            "Counts, the state of sync, and the commonest tags, types and projects"),
        Route::new(Method::GET, "/api/stamp", "getStamp", status::stamp(rand::random()),
            "A text that changes whenever any process or device has written. It is cheap to poll"),
        Route::new(Method::GET, "/api/tags", "listTags", names::tags,
            "Every tag, commonest first"),
        Route::new(Method::POST, "/api/tags/rename", "renameTag", names::rename(Call::rename_tags),
            "Rename a tag on every memory"),
        Route::new(Method::GET, "/api/projects", "listProjects", names::projects,
            "Every project with its aliases, largest first"),
        Route::new(Method::POST, "/api/projects/rename", "renameProject",
            names::rename(Call::rename_projects), "Rename a project. The old name stays an alias"),

        Route::new(Method::POST, "/api/memories", "storeMemory", memories::store,
            "Store a memory. For an exact duplicate, `success` is false"),
        Route::new(Method::GET, "/api/memories", "listMemories", memories::list,
            "List memories, newest first"),
        Route::new(Method::GET, "/api/selection", "listHashes", memories::keys,
            "The hashes of the memories on all pages of a list, up to 50,000"),
        Route::new(Method::PUT, "/api/selection", "updateMemories", memories::update_each,
            "Make one change to many memories. The reply has those that it applied to, as they were"),
        Route::new(Method::GET, "/api/timeline", "getTimeline", memories::timeline,
            "How many memories were created in each month, newest first"),
        Route::new(Method::GET, "/api/memories/{content_hash}", "getMemory", memories::get,
            "One memory, by its hash or the start of it"),
        Route::new(Method::PUT, "/api/memories/{content_hash}", "updateMemory", memories::update,
            "Change a memory. New content makes a successor, with a new hash"),
        Route::new(Method::DELETE, "/api/memories/{content_hash}", "deleteMemory", memories::delete,
            "Move a memory to the trash"),
        Route::new(Method::POST, "/api/erase", "eraseMemories", memories::erase,
            "Erase memories for good on all devices, with their earlier versions and links"),

        Route::new(Method::POST, "/api/search", "search", search::by_query,
            "Search by meaning and keywords. `similarity_score` is (1 + cosine) / 2"),
        Route::new(Method::POST, "/api/search/by-tag", "searchByTag", search::by_tag,
            "The newest memories with any or all of some tags"),
        Route::new(Method::POST, "/api/search/by-time", "searchByTime", search::by_time,
            "The memories of a time: the newest, or the best for a second query"),
        Route::new(Method::POST, "/api/quality/memories/{content_hash}/rate", "rateMemory",
            quality::rate, "Rate a memory"),
        Route::new(Method::POST, "/api/quality/memories/{content_hash}/evaluate", "getQuality",
            quality::evaluate,
            "A memory's quality score. It comes from ratings alone: no model judges the text"),

        Route::new(Method::GET, "/api/memories/{content_hash}/versions", "listVersions",
            history::versions, "A memory's other versions, nearest first"),
        Route::new(Method::POST, "/api/memories/{content_hash}/revert", "revertMemory",
            history::revert, "Make this earlier version the current one"),
        Route::new(Method::GET, "/api/conflicts", "listConflicts", review::conflicts,
            "The texts that were rewritten in several ways. Deleting all rivals but one ends that"),
        Route::new(Method::GET, "/api/review", "listDoubts", review::doubts,
            "Facts that a later one may have replaced, near duplicates, and likely credentials"),
        Route::new(Method::POST, "/api/review", "settle", review::settle,
            "Settle a doubt or a conflict, unless one of its memories has changed"),
        Route::new(Method::GET, "/api/memories/{content_hash}/graph", "getGraph", history::graph,
            "The graph around a memory, and the `moments` at which links near it began or ended"),
        Route::new(Method::POST, "/api/links", "createLink", Call::link,
            "Link one memory to another"),
        Route::new(Method::DELETE, "/api/links/{id}", "endLink", history::unlink,
            "End a link. It stays in the history"),

        Route::new(Method::GET, "/api/sync", "getSyncStatus", |call, Nothing {}| call.sync_status(),
            "What waits to be synced, and how the last attempt went"),
        Route::new(Method::POST, "/api/sync", "sync", |call, Nothing {}| call.sync_all(),
            "Sync once, now"),
        // A POST, so that nothing fetches it ahead or by following a link.
        Route::new(Method::POST, "/api/sync/invite", "getInvite", sharing::invite,
            "The invite for another device. Whoever has it can read and change every memory"),
        Route::new(Method::GET, "/api/books", "listBooks", sharing::books,
            "The server's own book and the shared ones, and the scope of the caller's key"),
        Route::new(Method::POST, "/api/books/join", "joinBook", sharing::join,
            "Join a shared book"),
        Route::new(Method::POST, "/api/share", "share", sharing::share,
            "Copy memories to a shared book"),
        Route::new(Method::GET, "/api/keys", "listKeys", sharing::keys,
            "The scoped keys, and the grants of OAuth clients"),
        Route::new(Method::POST, "/api/keys", "createKey", Call::create_key,
            "Make a key with a scope"),
        Route::new(Method::POST, "/api/keys/revoke", "revokeKey", sharing::revoke,
            "Refuse a key or a grant from its next request on"),

        Route::new(Method::GET, "/api/consolidation", "getConsolidationStatus",
            |call, Nothing {}| call.consolidation_status(),
            "The schedule of consolidation, and this device's latest runs"),
        Route::new(Method::POST, "/api/consolidation", "consolidate", consolidation::run,
            "Link, summarise and archive, or preview that"),
        Route::new(Method::GET, "/api/consolidation/runs", "listRuns", consolidation::runs,
            "The runs of all devices that can be undone, with what is left of each"),
        Route::new(Method::POST, "/api/consolidation/undo", "undoConsolidation", consolidation::undo,
            "Reverse a run"),

        Route::new(Method::GET, "/api/chats", "listChats", chats::list,
            "Chats, the one that was answered last first"),
        Route::new(Method::GET, "/api/chats/{id}", "getChat", chats::get,
            "A chat, with a page of its exchanges"),
        Route::new(Method::DELETE, "/api/chats/{id}", "forgetChat", chats::forget,
            "Erase a chat on all devices, and never take it in again"),
        Route::new(Method::GET, "/api/documents", "listDocuments", documents::list,
            "The name of every ingested file"),
        Route::new(Method::GET, "/api/document", "getDocument", documents::get,
            "A page of a document's chunks, in order"),
        Route::new(Method::PUT, "/api/document", "setDocument", documents::set,
            "Remove a document, or give it back the chunks that it had"),
        Route::new(Method::POST, "/api/ingest", "ingestFile", documents::ingest,
            "Store a file in chunks. It replaces an earlier upload with its name and project")
            .for_upload(),
    ]
}
