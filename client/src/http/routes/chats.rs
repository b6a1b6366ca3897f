//! Past chats.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use waybook_core::{Chat, Forgotten, Key, Time};

use super::requests::Paging;
use crate::ops::Call;

replies! {
    Chats { chats: Vec<Chat>, total: usize }
    Conversation { chat: Chat, exchanges: Vec<Exchange> }
    Exchange {
        content_hash: Key, started_at: Time, request: String, answers: Vec<String>, files: Vec<String>,
    }
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct List {
    project: Option<String>,
    #[serde(flatten)]
    paging: Paging,
}

pub(super) fn list(call: &Call, List { project, paging }: List) -> Result<Chats> {
    let (chats, total) = call.chats(project, paging.end())?;
    Ok(Chats { chats: paging.cut(chats), total })
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Get {
    id: String,
    #[serde(flatten)]
    paging: Paging,
}

pub(super) fn get(call: &Call, Get { id, paging }: Get) -> Result<Conversation> {
    let (chat, exchanges) = call.chat(&id)?;
    let exchanges = paging.cut(exchanges).into_iter().map(|it| Exchange {
        content_hash: it.key,
        started_at: it.started_at,
        request: it.request,
        answers: it.answers,
        files: it.files,
    });
    Ok(Conversation { chat, exchanges: exchanges.collect() })
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Forget {
    id: String,
    /// Only count what would go
    dry_run: bool,
}

pub(super) fn forget(call: &Call, Forget { id, dry_run }: Forget) -> Result<Forgotten> {
    call.forget_chats(&[id], dry_run)
}
