//! Chats, which are what their exchanges say of them, and what this device knows of their files.

use waybook_sql::params;

use super::{ExchangeId, Setting, Snapshot, Transaction};
use crate::model::{Chat, Exchange, InChat, Key};
use crate::record::Kind;
use crate::{Error, Result};

const UPLOADS: Setting<bool> = Setting::named("uploads chats");

/// As for a hash of git's.
const SHORTEST_START: usize = 6;
const TITLE_CHARS: usize = 80;

impl Snapshot<'_> {
    /// The ids of all chats, the one that was answered last first.
    pub(crate) fn chat_ids(&self) -> Result<Vec<String>> {
        let query = "SELECT chat FROM seats GROUP BY chat ORDER BY max(ended_at) DESC, chat";
        Ok(self.sql.column(query, params![])?)
    }

    /// The chat whose id is `given`, or alone starts with it.
    pub(crate) fn resolve_chat(&self, given: &str) -> Result<Chat> {
        let id = self.starting_with("seats", "chat", given.trim())?;
        let chat = id.map(|id| self.chat(&id)).transpose()?;
        chat.flatten().ok_or_else(|| Error::ChatNotFound(given.into()))
    }

    pub(crate) fn chat(&self, id: &str) -> Result<Option<Chat>> {
        let seated = self.seated(id)?;
        let end = |id: Option<&ExchangeId>| id.map_or(Ok(None), |&id| self.exchange_by_id(id));
        let Some((first, last)) = end(seated.first())?.zip(end(seated.last())?) else {
            return Ok(None);
        };
        let seat = last.chats.iter().find(|seat| seat.id == id);
        Ok(Some(Chat {
            id: id.into(),
            title: self.chat_title(id)?.unwrap_or_else(|| opening(&first)),
            started_at: first.started_at,
            ended_at: last.ended_at,
            exchanges: seated.len(),
            is_subagent: seat.is_some_and(|it| it.is_subagent),
            parent: seat.and_then(|it| it.parent.clone()),
            project: last.project.or(first.project),
            branch: last.branch.or(first.branch),
            client: last.client,
        }))
    }

    /// The client's own, if it gave one.
    pub(crate) fn chat_title(&self, id: &str) -> Result<Option<String>> {
        let query =
            "SELECT title FROM seats WHERE chat = ? AND title IS NOT NULL ORDER BY position";
        Ok(self.sql.column(query, params![id])?.pop())
    }

    /// A chat's exchanges, in order.
    pub(crate) fn seated(&self, chat: &str) -> Result<Vec<ExchangeId>> {
        let query = "SELECT exchange FROM seats WHERE chat = ? ORDER BY position, ended_at";
        Ok(self.sql.column(query, params![chat])?)
    }

    /// Where an exchange stands in the longest of its chats, which has the most to read on in.
    pub(crate) fn in_chat(&self, exchange: &Exchange) -> Result<Option<InChat>> {
        let mut longest: Option<(&str, Vec<ExchangeId>)> = None;
        for seat in &exchange.chats {
            let seated = self.seated(&seat.id)?;
            if longest.as_ref().is_none_or(|(_, other)| other.len() < seated.len()) {
                longest = Some((&seat.id, seated));
            }
        }
        let Some((chat, seated)) = longest else { return Ok(None) };
        let own = self.exchange_id(&exchange.key)?;
        let at = seated.iter().position(|&id| Some(id) == own).unwrap_or(0);
        let key = |at: usize| seated.get(at).map_or(Ok(None), |&id| self.exchange_key(id));
        let (previous, next) = (key(at.wrapping_sub(1))?, key(at + 1)?);
        Ok(self.chat(chat)?.map(|chat| InChat { chat, number: at + 1, previous, next }))
    }

    pub(crate) fn uploads_chats(&self) -> Result<bool> {
        Ok(self.setting(UPLOADS)?.unwrap_or(false))
    }

    pub(crate) fn chat_file_state(&self, name: &Key) -> Result<Option<Key>> {
        let query = "SELECT state FROM chat_files WHERE name = ?";
        Ok(self.sql.column::<String>(query, params![name.as_str()])?.pop().map(Key::new))
    }

    /// The value of a column that is `given`, or else the only one that starts with it.
    pub(super) fn starting_with(
        &self,
        table: &str,
        column: &str,
        given: &str,
    ) -> Result<Option<String>> {
        let query =
            format!("SELECT DISTINCT {column} FROM {table} WHERE {column} >= ? ORDER BY 1 LIMIT 2");
        let mut found: Vec<String> = self.sql.column(&query, params![given])?;
        found.retain(|it| it == given || (given.len() >= SHORTEST_START && it.starts_with(given)));
        match &found[..] {
            [first, _] if first != given => {
                let problem = format!("{given} is the start of several; give more of it");
                Err(Error::invalid("id", problem))
            }
            _ => Ok(found.into_iter().next()),
        }
    }
}

impl Transaction<'_> {
    /// What has reached the log stays there either way.
    pub(crate) fn set_uploads_chats(&self, is_on: bool) -> Result<()> {
        let update = "UPDATE records SET is_local = NOT ?1
                      WHERE kind = ?2 AND is_local = ?1 AND (?1 OR logged IS NULL)";
        self.sql.execute(update, params![is_on, Kind::Exchange as i64])?;
        self.set_setting(UPLOADS, &is_on)
    }

    pub(crate) fn set_chat_file_state(&self, name: &Key, state: &Key) -> Result<()> {
        let values = params![name.as_str(), state.as_str()];
        Ok(self.sql.execute("REPLACE INTO chat_files VALUES (?, ?)", values).map(drop)?)
    }

    pub(super) fn forget_chat_files(&self) -> Result<()> {
        Ok(self.sql.execute("DELETE FROM chat_files", params![]).map(drop)?)
    }
}

fn opening(first: &Exchange) -> String {
    let words =
        [&first.request].into_iter().chain(&first.answers).flat_map(|it| it.split_whitespace());
    let mut chars = words.flat_map(|word| " ".chars().chain(word.chars())).skip(1);
    let start = String::from_iter(chars.by_ref().take(TITLE_CHARS));
    start + if chars.next().is_some() { "…" } else { "" }
}
