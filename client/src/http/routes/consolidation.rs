//! Consolidation: its preview, its runs, and undoing them.

use anyhow::Result;
use serde_json::{Value, json};
use waybook_core::Retention;

use crate::http::route::Shape::{Boolean, Fields, Integer, List, Object, OrNull, Text};
use crate::http::route::{Call, Route, Verb};
use crate::mcp::arguments::Arguments;
use crate::mcp::schema::{Kind, optional, required};

const PLANS: [&str; 6] = ["daily", "weekly", "monthly", "quarterly", "yearly", "retain"];

pub(super) const RUNS: Route = Route {
    verb: Verb::Get,
    path: "/api/consolidation",
    summary: "The schedule of consolidation, and this device's latest runs",
    parameters: &[],
    reply: Fields(&[
        ("summaries", Integer),
        ("schedule", Text),
        ("runs", List(&Fields(&[("run", Text), ("horizon", OrNull(&Text)), ("totals", Object)]))),
    ]),
    run: |call, _| Ok(json!(call.replica.consolidation_status()?)),
};

pub(super) const CONSOLIDATE: Route = Route {
    verb: Verb::Post,
    path: "/api/consolidation",
    summary: "Link, summarise and archive, or preview that",
    parameters: &[&[
        required("plan", Kind::OneOf(&PLANS), "A horizon, or retention of old decisions"),
        optional("dry_run", Kind::Boolean, "Only say what would change"),
    ]],
    reply: Fields(&[
        ("run", OrNull(&Text)),
        ("dry_run", Boolean),
        ("groups", List(&Object)),
        ("totals", Object),
        ("without_vectors", OrNull(&Text)),
    ]),
    run: consolidate,
};

fn consolidate(call: &Call<'_>, arguments: Arguments) -> Result<Value> {
    let dry_run = arguments.flag("dry_run")?;
    Ok(json!(match arguments.required_choice("plan", &PLANS)? {
        "retain" => call.replica.retain(Retention::default(), dry_run, call.progress)?,
        horizon => call.replica.consolidate(horizon.parse()?, dry_run, call.progress)?,
    }))
}

pub(super) const UNDO: Route = Route {
    verb: Verb::Post,
    path: "/api/consolidation/undo",
    summary: "Reverse a run",
    parameters: &[&[optional("run", Kind::Text, "Default the latest")]],
    reply: Fields(&[
        ("run", Text),
        ("unarchived", Integer),
        ("summaries_removed", Integer),
        ("summaries_restored", Integer),
        ("links_removed", Integer),
    ]),
    run: |call, arguments| {
        let run = arguments.time("run", &call.replica.calendar())?;
        Ok(json!(call.replica.undo_consolidation(run, false, call.progress)?))
    },
};
