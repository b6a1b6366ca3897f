//! Erases chats, and keeps them out. Marks name what is forgotten, and only ever add up.

use std::collections::{BTreeSet, HashSet};

use waybook_sql::params;

use super::{Snapshot, Transaction};
use crate::Result;
use crate::model::{Chat, Exchange, Key};
use crate::record::{Kind, MARK_PREFIX, Record, RecordId};

/// The most keys in one mark, and in one line of an export.
const MARKED_AT_ONCE: usize = 1000;

/// Some chats with their sub-agents' chats, and the exchanges of all.
#[derive(Default)]
pub(crate) struct Forgetting {
    pub(crate) chats: BTreeSet<String>,
    pub(crate) exchanges: BTreeSet<Key>,
}

impl Forgetting {
    /// Chats come last. A device that hears of one first would write a mark of its own for the rest.
    pub(crate) fn keys(&self) -> Vec<Key> {
        self.exchanges.iter().cloned().chain(self.chats.iter().map(|id| Chat::key_of(id))).collect()
    }
}

impl Snapshot<'_> {
    pub(crate) fn reach_of_forgetting(&self, mut waiting: Vec<String>) -> Result<Forgetting> {
        let (mut reach, families) = (Forgetting::default(), self.families()?);
        while let Some(chat) = waiting.pop() {
            if reach.chats.insert(chat.clone()) {
                for id in self.seated(&chat)? {
                    reach.exchanges.extend(self.exchange_key(id)?);
                }
                let children = families.iter().filter(|(_, parent)| parent.as_ref() == Some(&chat));
                waiting.extend(children.map(|(child, _)| child.clone()));
            }
        }
        Ok(reach)
    }

    /// The other chats that hold any of its exchanges.
    pub(crate) fn touched_by(&self, reach: &Forgetting) -> Result<Vec<Chat>> {
        let mut others = BTreeSet::new();
        for key in &reach.exchanges {
            others.extend(self.exchange(key)?.into_iter().flat_map(|it| it.chats).map(|it| it.id));
        }
        others.difference(&reach.chats).filter_map(|id| self.chat(id).transpose()).collect()
    }

    pub(crate) fn is_forgotten(&self, exchange: &Exchange) -> Result<bool> {
        exchange.names().try_fold(false, |found, key| Ok(found || self.is_marked(&key)?))
    }

    pub(crate) fn is_marked(&self, key: &Key) -> Result<bool> {
        let query = "SELECT EXISTS (SELECT 1 FROM forgotten WHERE key = ?)";
        Ok(self.sql.value(query, params![key.as_str()])?)
    }

    /// All that is forgotten, in order, and in parts that each fit a mark.
    pub(crate) fn forgotten(&self) -> Result<Vec<Vec<Key>>> {
        let query = "SELECT key FROM forgotten ORDER BY key";
        let keys = self.sql.rows(query, params![], |row| row.get::<String>(0).map(Key::new))?;
        Ok(keys.chunks(MARKED_AT_ONCE).map(Vec::from).collect())
    }

    /// Each chat with its parent.
    fn families(&self) -> Result<Vec<(String, Option<String>)>> {
        let query = "SELECT DISTINCT chat, parent FROM seats";
        Ok(self.sql.rows(query, params![], |row| Ok((row.get(0)?, row.get(1)?)))?)
    }
}

impl Transaction<'_> {
    /// Forgets exchanges and chats on every device, and returns whether any of that is news.
    pub(crate) fn forget(&self, keys: &[Key]) -> Result<bool> {
        let mut news = Vec::new();
        for key in keys {
            news.extend((!self.is_marked(key)?).then(|| key.clone()));
        }
        for part in news.chunks(MARKED_AT_ONCE) {
            let mark = Record::mark(RecordId(self.ambient.random()), part);
            self.put(&mark, mark.encode())?;
            self.fresh.borrow_mut().push(mark.id);
        }
        if !news.is_empty() {
            self.heed_mark(&news)?;
        }
        Ok(!news.is_empty())
    }

    /// Erases what a mark names, and whatever more this replica has of those chats.
    pub(super) fn heed_mark(&self, keys: &[Key]) -> Result<()> {
        for key in keys {
            self.sql
                .execute("INSERT OR IGNORE INTO forgotten VALUES (?)", params![key.as_str()])?;
            self.erase(Kind::Exchange, key)?;
        }
        let keys = HashSet::<_>::from_iter(keys);
        let known = self
            .families()?
            .into_iter()
            .flat_map(|(chat, parent)| parent.into_iter().chain([chat]));
        let named = known.filter(|id| keys.contains(&Chat::key_of(id))).collect();
        self.forget(&self.reach_of_forgetting(named)?.keys()).map(drop)
    }

    /// For a replica that has received marks under a release that knew none.
    pub(super) fn derive_marks(&self) -> Result<()> {
        let query = "SELECT key FROM records WHERE key > ?1 AND key < ?1 || '~' AND kind = ?2";
        let keys = self.sql.column::<String>(query, params![MARK_PREFIX, Kind::Link as i64])?;
        keys.into_iter().try_for_each(|key| self.derive(Kind::Link, &Key::new(key)))
    }
}
