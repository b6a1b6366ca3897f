//! Sync. Setting it up is left to the command line.

use serde_json::json;

use crate::http::route::Shape::{Boolean, Fields, Integer, OrNull, Text};
use crate::http::route::{Route, Verb};

pub(super) const STATUS: Route = Route {
    verb: Verb::Get,
    path: "/api/sync",
    summary: "What waits to be synced, and how the last attempt went",
    parameters: &[],
    reply: Fields(&[
        ("state", Text),
        ("remote", OrNull(&Text)),
        ("waiting", Integer),
        ("set_aside", Integer),
        ("set_aside_remedy", OrNull(&Text)),
        ("last_success", OrNull(&Text)),
        ("last_error", OrNull(&Fields(&[("at", Text), ("message", Text), ("remedy", Text)]))),
        ("process", OrNull(&Integer)),
        ("is_process_stopped", Boolean),
    ]),
    run: |call, _| Ok(json!(call.replica.sync_status()?)),
};

pub(super) const ROUND: Route = Route {
    verb: Verb::Post,
    path: "/api/sync",
    summary: "Sync once, now",
    parameters: &[],
    reply: Fields(&[("pulled", Integer), ("pushed", Integer)]),
    run: |call, _| Ok(json!(call.replica.sync(call.progress)?)),
};

/// A POST, so that nothing fetches it ahead or by following a link.
pub(super) const INVITE: Route = Route {
    verb: Verb::Post,
    path: "/api/sync/invite",
    summary: "The invite for another device. Whoever has it can read and change every memory",
    parameters: &[],
    reply: Fields(&[("invite", Text)]),
    run: |call, _| Ok(json!({"invite": call.replica.invite()?.reveal()})),
};
