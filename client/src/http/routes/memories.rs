//! Storing, listing, changing and removing memories.

use anyhow::{Result, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use waybook_core::{Error, InChat, Key, Stored};

use super::requests::{Cut, One};
use crate::ops::{self, Call, Listed};
use crate::peer::PeerMemory;

replies! {
    Timeline { months: Vec<Month> }
    Month { month: String, count: usize }
    Trashed { success: bool, message: &'static str, content_hash: Key }
}

#[derive(Default, Serialize, JsonSchema)]
pub(super) struct Written {
    success: bool,
    message: String,
    content_hash: String,
    memory: Option<PeerMemory>,
    near_duplicates: Vec<Key>,
    conflicts_with: Vec<Key>,
    credential: Option<&'static str>,
}

fn written(stored: Stored, message: &str) -> Written {
    Written {
        success: true,
        message: message.into(),
        content_hash: stored.memory.key.to_string(),
        memory: Some(Cut::default().one(&stored.memory)),
        near_duplicates: stored.similar.into_iter().map(|it| it.memory.key).collect(),
        conflicts_with: stored.rivals,
        credential: stored.credential,
    }
}

pub(super) fn store(call: &Call, request: ops::Store) -> Result<Written> {
    let stored = call.store(request).map(|it| written(it, "Memory stored successfully"));
    stored.or_else(|error| {
        let Some(Error::Duplicate(key)) = error.downcast_ref() else { return Err(error) };
        let (message, content_hash) = (error.to_string(), key.to_string());
        Ok(Written { message, content_hash, ..Written::default() })
    })
}

pub(super) fn update(call: &Call, one: One<ops::Edit>) -> Result<Written> {
    Ok(written(call.update(&one.content_hash, one.request)?, "Memory updated successfully"))
}

#[derive(Deserialize, JsonSchema)]
#[schemars(extend("unlisted" = ["end_date", "stale_days"]))]
pub(super) struct List {
    #[serde(flatten)]
    request: ops::List,
    /// One more of `tags`
    #[schemars(extend("listed_as" = "string"))]
    tag: Vec<String>,
    #[serde(flatten)]
    cut: Cut,
}

impl List {
    fn request(mut self) -> ops::List {
        self.request.selection.tags.extend(self.tag);
        self.request
    }
}

pub(super) fn list(call: &Call, list: List) -> Result<Listed<PeerMemory>> {
    let cut = list.cut;
    Ok(call.list(list.request())?.map(|memory| cut.one(memory)))
}

#[derive(Deserialize, JsonSchema)]
#[schemars(extend("refused" = ["page", "page_size", "max_chars"]))]
pub(super) struct Unpaged(List);

pub(super) fn timeline(call: &Call, Unpaged(list): Unpaged) -> Result<Timeline> {
    let months = call.timeline(list.request())?.into_iter();
    Ok(Timeline { months: months.map(|(month, count)| Month { month, count }).collect() })
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Get {
    content_hash: String,
    include_trashed: bool,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Got {
    #[serde(flatten)]
    memory: PeerMemory,
    /// Only for an exchange of a chat
    #[serde(skip_serializing_if = "Option::is_none")]
    chat: Option<InChat>,
}

pub(super) fn get(call: &Call, Get { content_hash, include_trashed }: Get) -> Result<Got> {
    let (memory, chat) = call.get_hit(&content_hash, include_trashed)?;
    Ok(Got { memory: Cut::default().one(&memory), chat })
}

pub(super) fn delete(call: &Call, One { content_hash, .. }: One) -> Result<Trashed> {
    let content_hash = call.delete(&[content_hash], ops::Delete::default())?.deleted.remove(0);
    Ok(Trashed { success: true, message: "Moved to the trash", content_hash })
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Erase {
    content_hashes: Vec<String>,
    /// All that is in the trash
    trash: bool,
    /// Only count what would go
    dry_run: bool,
}

pub(super) fn erase(call: &Call, request: Erase) -> Result<ops::Erasure> {
    let Erase { content_hashes, trash, dry_run } = request;
    ensure!(trash || !content_hashes.is_empty(), "content_hashes: give some, or set trash");
    let in_trash = if trash { call.trash()? } else { Vec::new() };
    call.erase(&[content_hashes, in_trash].concat(), dry_run)
}
