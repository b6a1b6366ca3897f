//! Past chats with agents.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use waybook_core::{Chat, ChatReport, ChatSwitches, Error, Exchange, Forgotten, InChat, Memory};

use super::{Call, Files, Forbidden, project};
use crate::settings::chat_import;

impl Call {
    /// Without paths, every client's history. A command returns once all is searchable by meaning.
    pub(crate) fn import_chats(&self, paths: Vec<PathBuf>) -> Result<ChatReport> {
        ensure!(matches!(self.caller.files, Files::Any), Forbidden::Files);
        let (replica, import) = (self.writer()?, chat_import(&self.shelf.settings.home, paths)?);
        let report = replica.import_chats(&import, &*self.progress)?;
        if replica.chats(None, 0)?.1 > 0 {
            self.catch_up_on_all(&replica)?;
        }
        Ok(report)
    }

    /// Also returns how many there are in all.
    pub(crate) fn chats(&self, named: Option<String>, limit: usize) -> Result<(Vec<Chat>, usize)> {
        let replica = self.reader()?;
        Ok(replica.chats(project(&replica, named)?.as_deref(), limit)?)
    }

    pub(crate) fn chat(&self, id: &str) -> Result<(Chat, Vec<Exchange>)> {
        Ok(self.reader()?.chat(id)?)
    }

    /// What a hit's hash stands for: a memory, or else an exchange with its place, or else a
    /// memory of a shared book.
    pub(crate) fn get_hit(
        &self,
        key: &str,
        include_trashed: bool,
    ) -> Result<(Memory, Option<InChat>)> {
        self.get(key, include_trashed).map(|it| (it, None)).or_else(|error| {
            match error.downcast_ref() {
                Some(Error::Exchange(_)) => {
                    let (exchange, place) = self.reader()?.exchange(key)?;
                    Ok((exchange.as_memory(), Some(place)))
                }
                Some(Error::NotFound(_)) => Ok((self.in_shared_books(key).ok_or(error)?, None)),
                _ => Err(error),
            }
        })
    }

    pub(crate) fn forget_chats(&self, ids: &[String], dry_run: bool) -> Result<Forgotten> {
        Ok(self.whole_book()?.forget_chats(ids, dry_run)?)
    }

    /// Sets those that are given, and returns both.
    pub(crate) fn switch_chats(
        &self,
        follow: Option<bool>,
        sync: Option<bool>,
    ) -> Result<ChatSwitches> {
        let is_change = follow.or(sync).is_some();
        let replica = if is_change { self.whole_book_to_change() } else { self.whole_book() }?;
        follow.map(|is_on| replica.follow_chats(is_on)).transpose()?;
        sync.map(|is_on| replica.sync_chats(is_on)).transpose()?;
        Ok(replica.chat_switches()?)
    }
}
