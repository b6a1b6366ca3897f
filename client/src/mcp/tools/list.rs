use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use waybook_core::Memory;

use crate::ops::{self, Call, Listed};
use crate::peer::PeerMemory;
use crate::reports::{REPLY_CHARS, fair_share};

/// However full the page, a text keeps enough to be recognised.
const MIN_CONTENT_CHARS: usize = 300;

/// Browse memories, newest first, or read one whole by its hash. To find something by topic, use
/// memory_search.
#[derive(Deserialize, JsonSchema)]
#[schemars(extend("unlisted" = [
    "store", "agent_id", "after", "before", "end_date", "time_expr", "include_archived",
    "include_superseded",
]))]
pub(super) struct Arguments {
    /// Return this memory or chat exchange, uncut
    content_hash: Option<String>,
    #[serde(flatten)]
    request: ops::List,
}

pub(super) fn run(call: &Call, Arguments { content_hash, request }: Arguments) -> Result<Value> {
    let (asked, place) =
        content_hash.as_ref().map(|key| call.get_hit(key, request.trash)).transpose()?.unzip();
    let listed = match asked {
        Some(memory) => Listed::new(vec![memory], 1, &request.pages()),
        None => call.list(request)?,
    };
    let share = content_hash.is_none().then(|| share(&listed.memories));
    let listed = listed.map(|memory| shown(memory, share));
    let mut reply = json!(listed);
    if let Some(place) = place.flatten() {
        reply["chat"] = json!(place);
        reply["notice"] = "To read on, pass the chat's previous or next as content_hash.".into();
    }
    if listed.memories.iter().any(|memory| memory.truncated) {
        reply["notice"] = "Long texts are truncated. Pass a content_hash to read one whole.".into();
    }
    Ok(reply)
}

/// An agent's replies have no room for origins.
fn shown(memory: &Memory, max_chars: Option<usize>) -> PeerMemory {
    let mut shown = PeerMemory::new(memory, max_chars, &(0..0));
    shown.origin = None;
    shown
}

/// The most characters that each text may keep.
fn share(memories: &[Memory]) -> usize {
    let lengths: Vec<_> = memories.iter().map(|memory| memory.content.chars().count()).collect();
    let size = |memory| json!(shown(memory, None)).to_string().chars().count() + 20;
    let frame = memories.iter().map(size).sum::<usize>() - lengths.iter().sum::<usize>() + 200;
    fair_share(lengths, REPLY_CHARS.saturating_sub(frame)).max(MIN_CONTENT_CHARS)
}
