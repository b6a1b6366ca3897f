use anyhow::Result;
use serde_json::{Value, json};
use waybook_core::{Error, Listing, Memory, State};

use super::{MEMORY_TYPE, PROJECT, TAG_MATCH, TAGS, json_reply};
use crate::mcp::arguments::Arguments;
use crate::mcp::excerpt::{REPLY_CHARS, excerpt, fair_share};
use crate::mcp::schema::Kind::{Integer, Text};
use crate::mcp::schema::{Effect, Profile, Tool, optional};
use crate::mcp::session::Call;
use crate::peer::memory_json;

pub(super) const TOOL: Tool = Tool {
    name: "memory_list",
    profile: Profile::Core,
    effect: Effect::Reads,
    description: "Browse memories, newest first, or read one whole by its hash. To find something \
        by topic, use memory_search.",
    parameters: &[
        optional("content_hash", Text, "Return this memory, uncut"),
        optional("page", Integer, "From 1"),
        optional("page_size", Integer, "1-100, default 20"),
        TAGS,
        TAG_MATCH,
        MEMORY_TYPE,
        PROJECT,
        optional("stale_days", Integer, "Only memories unused for this many days"),
    ],
    unlisted: &["store", "agent_id", "after", "before", "time_expr"],
    run,
};

/// However full the page, a text keeps enough to be recognised.
const MIN_CONTENT_CHARS: usize = 300;

fn run(call: &Call<'_>, arguments: &Arguments) -> Result<String> {
    let mut listing = Listing::default();
    listing.page = arguments.integer("page", 1..=1_000_000_000)?.unwrap_or(listing.page);
    listing.page_size = arguments.integer("page_size", 1..=100)?.unwrap_or(listing.page_size);
    listing.filter = arguments.filter(&call.replica.calendar())?;

    let (memories, total) = match arguments.text("content_hash")? {
        Some(key) => match call.replica.get(&key)? {
            memory if memory.state() == State::Trashed => {
                return Err(Error::Trashed(memory.key).into());
            }
            memory => (vec![memory_json(&memory)], 1),
        },
        None => {
            let page = call.replica.list(&listing)?;
            (shortened(&page.memories), page.total)
        }
    };
    let is_cut = memories.iter().any(|memory| memory["truncated"] == true);
    let total_pages = total.div_ceil(listing.page_size);
    let mut reply = json!({
        "memories": memories,
        "page": listing.page,
        "page_size": listing.page_size,
        "total": total,
        "total_pages": total_pages,
        "has_more": listing.page < total_pages,
    });
    if is_cut {
        reply["notice"] = "Long texts are truncated. Pass a content_hash to read one whole.".into();
    }
    json_reply(&reply)
}

fn shortened(memories: &[Memory]) -> Vec<Value> {
    let mut shown: Vec<Value> = memories.iter().map(memory_json).collect();
    let lengths: Vec<_> = memories.iter().map(|memory| memory.content.chars().count()).collect();
    let whole: usize = shown.iter().map(|json| json.to_string().chars().count() + 20).sum();
    let frame = whole - lengths.iter().sum::<usize>() + 200;
    let share =
        fair_share(lengths.clone(), REPLY_CHARS.saturating_sub(frame)).max(MIN_CONTENT_CHARS);
    for ((json, memory), length) in shown.iter_mut().zip(memories).zip(lengths) {
        if length > share {
            json["content"] = excerpt(&memory.content, &(0..0), share).into();
            json["truncated"] = true.into();
        }
    }
    shown
}
