//! Storing, listing, changing and removing memories.

use anyhow::{Result, ensure};
use jiff::tz::TimeZone;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use waybook_core::{Error, InChat, Key, Memory, Order, Stored, Time};

use super::requests::{Cut, One};
use crate::ops::{self, Call, Listed};
use crate::peer::PeerMemory;

replies! {
    Timeline { months: Vec<Month> }
    Month { month: String, count: usize }
    Keys { content_hashes: Vec<Key> }
    Edited { before: Vec<Filing> }
    Filing {
        content_hash: Key, tags: Vec<String>, memory_type: Option<String>, project: Option<String>,
        archived_at: Option<Time>,
    }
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

pub(super) fn written(stored: Stored, message: &str) -> Written {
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

#[derive(Deserialize, JsonSchema)]
pub(super) struct Edit {
    #[serde(flatten)]
    edit: ops::Edit,
    /// Do not change a version that has been replaced
    only_if_current: bool,
    /// Archive it again as of the time that it had
    archived_at: Option<String>,
}

impl Edit {
    fn request(self) -> ops::Edit {
        let Self { edit, only_if_current, archived_at } = self;
        ops::Edit { only_if_current, archived_at, ..edit }
    }
}

pub(super) fn update(call: &Call, one: One<Edit>) -> Result<Written> {
    let stored = call.update(&one.content_hash, one.request.request())?;
    Ok(written(stored, "Memory updated successfully"))
}

#[derive(Deserialize, JsonSchema)]
#[schemars(extend("refused" = ["content"]))]
pub(super) struct EditOfMany {
    #[schemars(extend("required" = true))]
    content_hashes: Vec<Key>,
    #[serde(flatten)]
    edit: Edit,
}

pub(super) fn update_each(call: &Call, many: EditOfMany) -> Result<Edited> {
    let filing = |memory: Memory| Filing {
        project: memory.project().map(Into::into),
        archived_at: memory.archived_at,
        content_hash: memory.key,
        tags: memory.tags,
        memory_type: memory.memory_type,
    };
    let before = call.update_each(&many.content_hashes, many.edit.request())?;
    Ok(Edited { before: before.into_iter().map(filing).collect() })
}

#[derive(Deserialize, JsonSchema)]
#[schemars(extend("unlisted" = ["end_date", "stale_days"]))]
pub(super) struct List {
    #[serde(flatten)]
    request: ops::List,
    /// One more of `tags`
    #[schemars(extend("listed_as" = "string"))]
    tag: Vec<String>,
    /// A text that each must hold, in any case
    containing: Option<String>,
    order: Option<Order>,
    #[serde(flatten)]
    cut: Cut,
}

impl List {
    fn request(mut self) -> ops::List {
        self.request.selection.tags.extend(self.tag);
        ops::List {
            containing: self.containing,
            order: self.order.unwrap_or_default(),
            ..self.request
        }
    }
}

pub(super) fn list(call: &Call, list: List) -> Result<Listed<PeerMemory>> {
    let cut = list.cut;
    Ok(call.list(list.request())?.map(|memory| cut.one(memory)))
}

#[derive(Deserialize, JsonSchema)]
#[schemars(extend("refused" = ["page", "page_size", "max_chars"]))]
pub(super) struct Unpaged(List);

pub(super) fn keys(call: &Call, Unpaged(list): Unpaged) -> Result<Keys> {
    Ok(Keys { content_hashes: call.list_keys(list.request())? })
}

#[derive(Deserialize, JsonSchema)]
#[schemars(extend("refused" = ["page", "page_size", "max_chars", "containing", "order"]))]
pub(super) struct ByMonth {
    #[serde(flatten)]
    list: List,
    /// Such as Europe/Oslo. For one that the server does not know, its own
    zone: Option<String>,
}

pub(super) fn timeline(call: &Call, ByMonth { list, zone }: ByMonth) -> Result<Timeline> {
    let zone = zone.and_then(|name| TimeZone::get(&name).ok()).unwrap_or_else(TimeZone::system);
    let months = call.timeline(list.request(), &zone)?.into_iter();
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
    /// The kind that its text seems to hold
    #[serde(skip_serializing_if = "Option::is_none")]
    credential: Option<&'static str>,
}

pub(super) fn get(call: &Call, Get { content_hash, include_trashed }: Get) -> Result<Got> {
    let (memory, chat) = call.get_hit(&content_hash, include_trashed)?;
    Ok(Got { memory: Cut::default().one(&memory), chat, credential: memory.credential() })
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
    /// Refuse unless what goes is what a dry run with this digest has shown
    if_digest: Option<String>,
}

pub(super) fn erase(call: &Call, request: Erase) -> Result<ops::Erasure> {
    let Erase { content_hashes, trash, dry_run, if_digest } = request;
    ensure!(trash || !content_hashes.is_empty(), "content_hashes: give some, or set trash");
    let keys = [content_hashes, if trash { call.trash()? } else { Vec::new() }].concat();
    call.erase_as_shown(&keys, dry_run, if_digest)
}
