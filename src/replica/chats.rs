//! Past chats with agents: taking them in, reading them, and forgetting them.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Serialize;

use super::Replica;
use super::erasure::as_texts;
use crate::chats::{self, ChatImport, ChatReport};
use crate::lease::Lease;
use crate::model::{Chat, Exchange, InChat};
use crate::store::{Setting, Texts};
use crate::{Error, Progress, Result};

const FOLLOWS: Setting<bool> = Setting::named("follows chats");

/// What this device does with chats unasked. Both are off until they are turned on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ChatSwitches {
    /// Whether [`Replica::run_in_background`] imports [`Options::chats`](crate::Options::chats).
    pub follow: bool,
    /// Whether the chats that it imports are uploaded. It receives others' either way.
    pub sync: bool,
}

/// What forgetting takes, or would take.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Forgotten {
    /// Those that were asked for, and their sub-agents'.
    pub chats: usize,
    /// Their exchanges.
    pub exchanges: usize,
    /// The other chats that lose some of those, since one was resumed or forked from the other.
    pub also_in: Vec<Chat>,
    /// Known backups, which may still hold them. They are the user's to remove.
    #[serde(serialize_with = "as_texts")]
    pub backups: Vec<PathBuf>,
    /// Whether a long read, such as a paused export, keeps them in the files until it ends.
    pub awaits_reader: bool,
}

impl Replica {
    /// Takes in what is new in clients' histories, and changes none of their files. Each chat is
    /// found by keywords once it is read, and [`Self::embed_chats`] adds its meaning.
    pub fn import_chats(&self, import: &ChatImport, progress: &dyn Progress) -> Result<ChatReport> {
        self.storage().read(|db| db.check_private("chats"))?;
        self.storage().in_bulk(|| chats::import(self.storage(), import, progress))
    }

    /// Like [`Self::embed_missing`], for chats.
    pub fn embed_chats(&self, progress: &dyn Progress) -> Result<usize> {
        let has_any = self.storage().read(|db| db.has_exchanges())?;
        if has_any { self.embed_all(Texts::Exchanges, progress) } else { Ok(0) }
    }

    /// At most `limit` chats, the one that was answered last first, and how many there are.
    pub fn chats(&self, project: Option<&str>, limit: usize) -> Result<(Vec<Chat>, usize)> {
        self.storage().read(|db| {
            let (ids, projects) = (db.chat_ids()?, db.projects()?);
            let read =
                |ids: &[String]| ids.iter().filter_map(|id| db.chat(id).transpose()).collect();
            let Some(project) = project else {
                return Result::map(read(&ids[..limit.min(ids.len())]), |chats| (chats, ids.len()));
            };
            let mut chats: Vec<Chat> = read(&ids)?;
            chats.retain(|chat| {
                chat.project.as_ref().is_some_and(|it| projects.includes(project, it))
            });
            let total = chats.len();
            chats.truncate(limit);
            Ok((chats, total))
        })
    }

    /// The chat whose id is this, or alone starts with it, and its exchanges in order.
    pub fn chat(&self, id: &str) -> Result<(Chat, Vec<Exchange>)> {
        self.storage().read(|db| {
            let chat = db.resolve_chat(id)?;
            let seated = db.seated(&chat.id)?.into_iter();
            let exchanges = seated.filter_map(|id| db.exchange_by_id(id).transpose());
            Ok((chat, exchanges.collect::<Result<_>>()?))
        })
    }

    /// The exchange whose hash is this, or alone starts with it, and where it stands.
    pub fn exchange(&self, key: &str) -> Result<(Exchange, InChat)> {
        self.storage().read(|db| {
            let missing = || Error::NotFound(key.into());
            let key = db.resolve_exchange(key)?.ok_or_else(missing)?;
            let exchange = db.exchange(&key)?.ok_or_else(missing)?;
            let place = db.in_chat(&exchange)?.ok_or_else(missing)?;
            Ok((exchange, place))
        })
    }

    /// Erases chats as [`Self::erase`] does memories. No device takes them in again.
    pub fn forget_chats(&self, ids: &[impl AsRef<str>], dry_run: bool) -> Result<Forgotten> {
        let (also_in, reach) = self.storage().read(|db| {
            let ids = ids.iter().map(|id| Ok(db.resolve_chat(id.as_ref())?.id));
            let reach = db.reach_of_forgetting(ids.collect::<Result<_>>()?)?;
            Ok((db.touched_by(&reach)?, reach))
        })?;
        if !dry_run {
            self.storage().write(|tx| tx.forget(&reach.keys()))?;
        }
        let (backups, awaits_reader) = self.finish_erasure(dry_run)?;
        let (chats, exchanges) = (reach.chats.len(), reach.exchanges.len());
        Ok(Forgotten { chats, exchanges, also_in, backups, awaits_reader })
    }

    /// What this device does with chats unasked.
    pub fn chat_switches(&self) -> Result<ChatSwitches> {
        self.storage().read(|db| {
            Ok(ChatSwitches {
                follow: db.setting(FOLLOWS)?.unwrap_or(false),
                sync: db.uploads_chats()?,
            })
        })
    }

    /// Sets [`ChatSwitches::follow`].
    pub fn follow_chats(&self, is_on: bool) -> Result<()> {
        self.storage()
            .write(|tx| tx.check_private("chats").and_then(|()| tx.set_setting(FOLLOWS, &is_on)))
    }

    /// Sets [`ChatSwitches::sync`]. A device of the first release cannot read chats, and cannot
    /// rekey while the log has any.
    pub fn sync_chats(&self, is_on: bool) -> Result<()> {
        self.storage()
            .write(|tx| tx.check_private("chats").and_then(|()| tx.set_uploads_chats(is_on)))
    }

    pub(super) fn import_followed_chats(&self, progress: &dyn Progress) -> Result<()> {
        let Some(followed) = &self.0.options.chats else { return Ok(()) };
        if self.chat_switches()?.follow
            && let Some(_alone) = Lease::try_take(&self.folder().join("chats.lock"))?
            && let Some(import) = followed()
        {
            chats::import(self.storage(), &import, progress)?;
        }
        Ok(())
    }
}
