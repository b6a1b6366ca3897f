//! Exchanges: their records, and the rows by which they are found.

use serde::{Deserialize, Serialize};
use waybook_sql::params;

use super::{Flags, REBUILT, Revision, Snapshot, Texts, Transaction, from_json, to_json};
use crate::Result;
use crate::model::{Exchange, Key, Time, Wording, indexed_terms, length_in_terms};
use crate::record::{Kind, Record, RecordId};

/// An exchange's number in this replica alone. Numbers are dense, and only a rebuild reuses them.
pub(crate) type ExchangeId = usize;

/// The keyword index has room for so many messages of each exchange.
pub(crate) const MESSAGES: usize = 256;

/// What a search keeps in memory of an exchange.
#[derive(Clone, Debug, Hash, PartialEq, Serialize, Deserialize)]
pub(crate) struct ExchangeEntry {
    pub(crate) chat: String,
    pub(crate) project: Option<String>,
    pub(crate) started_at: Time,
    /// Of each message, in terms.
    pub(crate) lengths: Vec<u32>,
}

/// All that is derived from an exchange's talk.
pub(super) struct Digested {
    pub(super) entry: ExchangeEntry,
    pub(super) text_digest: [u8; 8],
    /// Of each message.
    pub(super) terms: Vec<Vec<String>>,
}

impl Digested {
    pub(super) fn of(exchange: &Exchange) -> Self {
        let script = exchange.script();
        let messages = script.messages.iter().map(|span| &script.text[span.clone()]);
        let title = exchange.chats.iter().find_map(|seat| Some(&*seat.title.as_ref()?.text));
        let terms = Vec::from_iter(messages.chain(title).take(MESSAGES).map(indexed_terms));
        let entry = ExchangeEntry {
            chat: exchange.chats.first().map(|seat| seat.id.clone()).unwrap_or_default(),
            project: exchange.project.clone(),
            started_at: exchange.started_at,
            lengths: terms.iter().map(|it| length_in_terms(it) as u32).collect(),
        };
        Self { entry, text_digest: Wording::new(None, &script.text).digest(), terms }
    }
}

/// What became of an exchange that was given to the store.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Taken {
    New,
    /// It is longer now, or in one more chat.
    Changed,
    Unchanged,
    Forgotten,
}

impl Snapshot<'_> {
    /// The records of a key, merged.
    pub(crate) fn exchange(&self, key: &Key) -> Result<Option<Exchange>> {
        let records = self.records(&self.record_ids(Kind::Exchange, key)?)?;
        Ok(records.into_iter().filter_map(Record::into_exchange).reduce(Exchange::merge))
    }

    pub(crate) fn exchange_by_id(&self, id: ExchangeId) -> Result<Option<Exchange>> {
        self.exchange_key(id)?.map_or(Ok(None), |key| self.exchange(&key))
    }

    pub(super) fn exchange_key(&self, id: ExchangeId) -> Result<Option<Key>> {
        let query = "SELECT key FROM exchanges WHERE id = ? AND key IS NOT NULL";
        Ok(self.sql.column::<String>(query, params![id])?.pop().map(Key::new))
    }

    pub(super) fn exchange_id(&self, key: &Key) -> Result<Option<ExchangeId>> {
        let query = "SELECT id FROM exchanges WHERE key = ?";
        Ok(self.sql.column(query, params![key.as_str()])?.pop())
    }

    /// The key of the exchange whose hash is `given`, or alone starts with it.
    pub(crate) fn resolve_exchange(&self, given: &str) -> Result<Option<Key>> {
        Ok(self.starting_with("exchanges", "key", given.trim())?.map(Key::new))
    }

    /// Visits all of them, by key.
    pub(crate) fn for_each_exchange(
        &self,
        mut visit: impl FnMut(Exchange) -> Result<()>,
    ) -> Result<()> {
        let query = "SELECT key FROM exchanges WHERE key IS NOT NULL ORDER BY key";
        self.sql.for_each(query, params![], |row| {
            self.exchange(&Key::new(row.get::<String>(0)?))?.map_or(Ok(()), &mut visit)
        })
    }

    pub(crate) fn has_exchanges(&self) -> Result<bool> {
        let query = "SELECT EXISTS (SELECT 1 FROM exchanges WHERE key IS NOT NULL)";
        Ok(self.sql.value(query, params![])?)
    }

    /// Visits the entries that changed after `since`. An erased exchange has none.
    pub(crate) fn for_each_exchange_entry(
        &self,
        since: Revision,
        mut visit: impl FnMut(ExchangeId, Option<ExchangeEntry>),
    ) -> Result<()> {
        let query = "SELECT id, entry FROM exchanges WHERE revision > ?";
        self.sql.for_each(query, params![since], |row| {
            let entry = row.get::<Option<String>>(1)?;
            visit(row.get(0)?, entry.as_deref().map(from_json).transpose()?);
            Ok(())
        })
    }
}

impl Transaction<'_> {
    /// Merges an exchange with what is here under its key.
    pub(crate) fn take_exchange(&self, incoming: Exchange) -> Result<Taken> {
        if self.is_forgotten(&incoming)? {
            return Ok(Taken::Forgotten);
        }
        let known = self.exchange(&incoming.key)?;
        let merged = known.iter().cloned().fold(incoming, Exchange::merge);
        if known.as_ref() == Some(&merged) {
            return Ok(Taken::Unchanged);
        }
        // Without leave to upload, a record that the log holds is left as it is.
        let is_local = !self.uploads_chats()?;
        let own = "SELECT id FROM records WHERE key = ? AND kind = ? AND is_local >= ? ORDER BY id";
        let values = params![merged.key.as_str(), Kind::Exchange as i64, is_local];
        let id = self.sql.column(own, values)?.into_iter().next();
        let record = Record::of_exchange(
            RecordId(id.unwrap_or_else(|| self.ambient.random())),
            merged.clone(),
        );
        self.put_as(&record, record.encode(), is_local)?;
        self.show_exchange(&merged.key, Some(&merged))?;
        Ok(if known.is_some() { Taken::Changed } else { Taken::New })
    }

    /// Makes the derived tables show an exchange, or with `None` nothing of it.
    pub(super) fn show_exchange(&self, key: &Key, exchange: Option<&Exchange>) -> Result<()> {
        let texts = Texts::Exchanges;
        let known = self.exchange_id(key)?;
        let next = "SELECT coalesce(max(id), 0) + 1 FROM exchanges";
        let id = known.map_or_else(|| self.sql.value(next, params![]), Ok)?;
        let digested = exchange.map(Digested::of);
        if known.is_some() {
            self.sql.execute("DELETE FROM seats WHERE exchange = ?", params![id])?;
            self.remove_keywords(texts, id * MESSAGES..(id + 1) * MESSAGES)?;
            let stale = "DELETE FROM chat_embeddings WHERE exchange = ?1
                         AND ?2 IS NOT (SELECT text_digest FROM exchanges WHERE id = ?1)";
            self.sql.execute(stale, params![id, digested.as_ref().map(|it| it.text_digest)])?;
        }
        let (put, revision) =
            ("REPLACE INTO exchanges VALUES (?, ?, ?, ?, ?, ?)", self.revision_of(texts)? + 1);
        let Some((exchange, Digested { entry, text_digest, terms })) = exchange.zip(digested)
        else {
            let none = None::<String>;
            self.sql.execute(
                put,
                params![id, revision, Flags::ERASED, none.clone(), none.clone(), none],
            )?;
            // Unless it was forgotten, reading its file again brings it back.
            return self.forget_chat_files();
        };
        let entry = to_json(&entry);
        self.sql.execute(
            put,
            params![id, revision, Flags::empty(), key.as_str(), text_digest, entry],
        )?;
        for (number, terms) in terms.iter().enumerate() {
            self.add_keywords(texts, id * MESSAGES + number, terms)?;
        }
        for seat in &exchange.chats {
            let (ended_at, title) =
                (exchange.ended_at.micros(), seat.title.as_ref().map(|it| &*it.text));
            let values =
                params![&*seat.id, seat.position, id, ended_at, seat.parent.as_deref(), title];
            self.sql.execute("REPLACE INTO seats VALUES (?, ?, ?, ?, ?, ?)", values)?;
        }
        Ok(())
    }

    /// Tells processes that every exchange has a new number.
    pub(super) fn mark_exchanges_rebuilt(&self, revision: Revision) -> Result<()> {
        let put = "REPLACE INTO exchanges (id, revision, flags) VALUES (?, ?, ?)";
        Ok(self.sql.execute(put, params![REBUILT, revision, Flags::ERASED]).map(drop)?)
    }
}
