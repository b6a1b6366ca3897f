//! Storing, listing, changing and removing memories.

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use waybook_core::{Error, Listing, State, Stored};

use super::{Cut, FILTER, MAX_CHARS, counted};
use crate::http::route::Shape::{Boolean, Fields, Integer, List, Memory, OrNull, Text};
use crate::http::route::{Call, KEY, Route, Verb};
use crate::mcp::arguments::Arguments;
use crate::mcp::schema::{Kind, Parameter, optional, required};
use crate::mcp::{read_new_memory, read_update};
use crate::peer::whole_memory_json;

const ONE: &str = "/api/memories/{content_hash}";

pub(super) const STORE: Route = Route {
    verb: Verb::Post,
    path: "/api/memories",
    summary: "Store a memory. For an exact duplicate, `success` is false",
    parameters: &[&[
        required("content", Kind::Text, ""),
        optional("tags", Kind::Texts, ""),
        optional("memory_type", Kind::Text, ""),
        optional("metadata", Kind::Object, ""),
        optional("project", Kind::Text, ""),
        optional("supersedes", Kind::Text, "The hash of a memory that this one replaces"),
        optional("store", Kind::Text, ""),
        optional("agent_id", Kind::Text, ""),
        optional("client_hostname", Kind::Text, ""),
        optional("conversation_id", Kind::Text, ""),
    ]],
    reply: Fields(&[
        ("success", Boolean),
        ("message", Text),
        ("content_hash", Text),
        ("memory", OrNull(&Memory)),
        ("near_duplicates", List(&Text)),
        ("conflicts_with", List(&Text)),
        ("credential", OrNull(&Text)),
    ]),
    run: store,
};

fn store(call: &Call<'_>, arguments: Arguments) -> Result<Value> {
    match call.replica.store(read_new_memory(&arguments)?) {
        Err(ref error @ Error::Duplicate(ref key)) => Ok(json!({
            "success": false,
            "message": error.to_string(),
            "content_hash": key,
            "memory": null,
            "near_duplicates": [],
            "conflicts_with": [],
            "credential": null,
        })),
        outcome => Ok(written(&outcome?, "Memory stored successfully")),
    }
}

fn written(stored: &Stored, message: &str) -> Value {
    json!({
        "success": true,
        "message": message,
        "content_hash": stored.memory.key,
        "memory": whole_memory_json(&stored.memory),
        "near_duplicates": Vec::from_iter(stored.similar.iter().map(|it| &it.memory.key)),
        "conflicts_with": stored.rivals,
        "credential": stored.credential,
    })
}

const SELECTION: &[Parameter] = &[
    optional("tag", Kind::Text, "One more of `tags`"),
    optional("trash", Kind::Boolean, "Look in the trash instead"),
];

pub(super) const LIST: Route = Route {
    verb: Verb::Get,
    path: "/api/memories",
    summary: "List memories, newest first",
    parameters: &[
        &[
            optional("page", Kind::Integer, "From 1"),
            optional("page_size", Kind::Integer, "1-100, default 20"),
        ],
        SELECTION,
        FILTER,
        MAX_CHARS,
    ],
    reply: Fields(&[
        ("memories", List(&Memory)),
        ("total", Integer),
        ("page", Integer),
        ("page_size", Integer),
        ("has_more", Boolean),
    ]),
    run: list,
};

fn list(call: &Call<'_>, arguments: Arguments) -> Result<Value> {
    let listing = read_listing(call, &arguments)?;
    let page = call.replica.list(&listing)?;
    Ok(json!({
        "memories": Cut::read(&arguments)?.all(&page.memories),
        "total": page.total,
        "page": listing.page,
        "page_size": listing.page_size,
        "has_more": listing.page < page.total.div_ceil(listing.page_size),
    }))
}

pub(super) const TIMELINE: Route = Route {
    verb: Verb::Get,
    path: "/api/timeline",
    summary: "How many memories were created in each month, newest first",
    parameters: &[SELECTION, FILTER],
    reply: Fields(&[("months", List(&Fields(&[("month", Text), ("count", Integer)])))]),
    run: |call, arguments| {
        let months = call.replica.timeline(&read_listing(call, &arguments)?)?;
        Ok(json!({"months": counted("month", &months)}))
    },
};

fn read_listing(call: &Call<'_>, arguments: &Arguments) -> Result<Listing> {
    let mut listing = Listing::default();
    listing.page = arguments.integer("page", 1..=1_000_000_000)?.unwrap_or(listing.page);
    listing.page_size = arguments.integer("page_size", 1..=100)?.unwrap_or(listing.page_size);
    listing.filter = arguments.filter(&call.replica.calendar())?;
    let tags = [arguments.list("tags")?, arguments.list("tag")?];
    listing.filter.tags = tags.into_iter().flatten().flatten().collect();
    listing.trash = arguments.flag("trash")?;
    listing.include_archived = arguments.boolean("include_archived")?.unwrap_or(true);
    listing.include_superseded = arguments.boolean("include_superseded")?.unwrap_or(true);
    Ok(listing)
}

pub(super) const GET: Route = Route {
    verb: Verb::Get,
    path: ONE,
    summary: "One memory, by its hash or the start of it",
    parameters: &[&[optional("include_trashed", Kind::Boolean, "")]],
    reply: Memory,
    run: |call, arguments| {
        let memory = call.replica.get(&arguments.required_text(KEY)?)?;
        let is_shown = arguments.flag("include_trashed")? || memory.state() != State::Trashed;
        ensure!(is_shown, Error::Trashed(memory.key));
        Ok(whole_memory_json(&memory))
    },
};

pub(super) const UPDATE: Route = Route {
    verb: Verb::Put,
    path: ONE,
    summary: "Change a memory. New content makes a successor, with a new hash",
    parameters: &[&[
        optional("content", Kind::Text, ""),
        optional("reason", Kind::Text, "Why the content changed"),
        optional("tags", Kind::Texts, "Replaces all"),
        optional("add_tags", Kind::Texts, ""),
        optional("remove_tags", Kind::Texts, ""),
        optional("memory_type", Kind::Text, ""),
        optional("metadata", Kind::Object, "Merged by key"),
        optional("remove_metadata", Kind::Texts, "Keys to remove"),
        optional("created_at", Kind::Text, ""),
        optional("archived", Kind::Boolean, ""),
        optional("deleted", Kind::Boolean, "False restores it from the trash"),
    ]],
    reply: STORE.reply,
    run: update,
};

fn update(call: &Call<'_>, mut arguments: Arguments) -> Result<Value> {
    let (key, removed) = (arguments.required_text(KEY)?, arguments.list("remove_metadata")?);
    arguments.remove(KEY);
    arguments.remove("remove_metadata");
    let (mut update, _) = read_update(arguments, &call.replica.calendar())?;
    update.remove_metadata = removed.unwrap_or_default();
    Ok(written(&call.replica.update(&key, &update)?, "Memory updated successfully"))
}

pub(super) const DELETE: Route = Route {
    verb: Verb::Delete,
    path: ONE,
    summary: "Move a memory to the trash",
    parameters: &[],
    reply: Fields(&[("success", Boolean), ("message", Text), ("content_hash", Text)]),
    run: |call, arguments| {
        let keys = call.replica.delete(&[arguments.required_text(KEY)?])?;
        Ok(json!({"success": true, "message": "Moved to the trash", "content_hash": keys.first()}))
    },
};

pub(super) const ERASE: Route = Route {
    verb: Verb::Post,
    path: "/api/erase",
    summary: "Erase memories for good on all devices, with their earlier versions and links",
    parameters: &[&[
        optional("content_hashes", Kind::Texts, ""),
        optional("trash", Kind::Boolean, "All that is in the trash"),
        optional("dry_run", Kind::Boolean, "Only count what would go"),
    ]],
    reply: Fields(&[
        ("memories", Integer),
        ("related", Integer),
        ("links", Integer),
        ("backups", List(&Text)),
        ("awaits_reader", Boolean),
    ]),
    run: erase,
};

fn erase(call: &Call<'_>, arguments: Arguments) -> Result<Value> {
    let mut keys = arguments.list("content_hashes")?.unwrap_or_default();
    if arguments.flag("trash")? {
        keys.extend(call.replica.trash()?.iter().map(ToString::to_string));
    } else {
        ensure!(!keys.is_empty(), "content_hashes: give some, or set trash");
    }
    let erased = call.replica.erase(&keys, arguments.flag("dry_run")?)?;
    Ok(json!({
        "memories": erased.memories,
        "related": erased.related,
        "links": erased.links,
        "awaits_reader": erased.awaits_reader,
        "backups": Vec::from_iter(erased.backups.iter().map(|path| path.to_string_lossy())),
    }))
}
