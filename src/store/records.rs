//! Keeps records, and the derived tables in step with them.

use waybook_sql::params;

use super::{Snapshot, Transaction};
use crate::model::Key;
use crate::record::{Arrival, Digest, Erasure, Item, Kind, Record, RecordId, RecordState, Twins};
use crate::{Error, Result};

impl Snapshot<'_> {
    /// The records of a key, merged.
    pub(crate) fn twins(&self, kind: Kind, key: &Key) -> Result<Option<Twins>> {
        Twins::merge(self.records(&self.record_ids(kind, key)?)?)
    }

    pub(crate) fn record_ids(&self, kind: Kind, key: &Key) -> Result<Vec<RecordId>> {
        let query = "SELECT id FROM records WHERE key = ? AND kind = ?";
        Ok(self
            .sql
            .rows(query, params![key.as_str(), kind as i64], |row| row.get(0).map(RecordId))?)
    }

    pub(crate) fn record(&self, id: RecordId) -> Result<Option<Record>> {
        let query = "SELECT bytes FROM records WHERE id = ?";
        let bytes = self.sql.column::<Vec<u8>>(query, params![id.0])?.pop();
        bytes.map(|bytes| Record::decode(id, &bytes)).transpose()
    }

    pub(super) fn records(&self, ids: &[RecordId]) -> Result<Vec<Record>> {
        ids.iter().filter_map(|&id| self.record(id).transpose()).collect()
    }

    pub(crate) fn digest(&self, id: RecordId) -> Result<Option<Digest>> {
        Ok(self.sql.column("SELECT digest FROM records WHERE id = ?", params![id.0])?.pop())
    }

    fn erasure(&self, id: RecordId) -> Result<Option<Erasure>> {
        let query = "SELECT EXISTS (SELECT 1 FROM records WHERE id = ? AND kind IS NULL)";
        let tombstone = if self.sql.value(query, params![id.0])? { self.record(id)? } else { None };
        Ok(tombstone.and_then(|record| record.erasure()))
    }
}

impl Transaction<'_> {
    /// Commits the edits of `twins`, which are all the records of their key.
    pub(super) fn save(&self, twins: &mut Twins) -> Result<()> {
        if self.put_edits(twins)? { self.show(twins.key(), twins.item()) } else { Ok(()) }
    }

    /// Writes the records alone, and returns whether there were any edits.
    pub(super) fn put_edits(&self, twins: &mut Twins) -> Result<bool> {
        let may_be_refused = twins.adds_content();
        let records = twins.commit(self.ambient)?;
        for record in &records {
            self.check_may_edit()?;
            let bytes = record.encode();
            if may_be_refused && bytes.len() > Record::MAX_BYTES {
                let limit = format!("{} MiB; rewrite its text", Record::MAX_BYTES >> 20);
                return Err(Error::TooLarge { what: "the memory with its history", limit });
            }
            self.put(record, bytes)?;
            self.fresh.borrow_mut().push(record.id);
        }
        Ok(!records.is_empty())
    }

    /// Merges in a record from another device, and returns whether it held anything new.
    ///
    /// Returns `None`, having changed nothing, if it contradicts what is here and cannot merge.
    pub(crate) fn absorb(&self, arrival: Arrival) -> Result<Option<bool>> {
        self.follow_others();
        let Arrival { record: incoming, bytes, item } = arrival;
        let (id, known) = (incoming.id, self.digest(incoming.id)?);
        if known == Some(incoming.digest()) {
            return Ok(Some(false));
        }
        let merged = match known.map(|_| self.record(id)).transpose()?.flatten() {
            Some(ours) => ours.merge(incoming),
            None => Ok(incoming),
        };
        let Ok(merged) = merged else { return Ok(None) };
        if known == Some(merged.digest()) {
            return Ok(Some(false));
        }
        if let RecordState::Exchange(exchange) = &merged.state {
            if self.is_forgotten(exchange)? {
                self.follow_erasure(id, Erasure::Primary)?;
                self.forget(std::slice::from_ref(&exchange.key))?;
            } else {
                self.put(&merged, merged.encode())?;
                self.derive(Kind::Exchange, &exchange.key)?;
            }
            return Ok(Some(true));
        }
        let (false, Some(contents)) = (self.is_tied_to_erased(&merged)?, merged.contents()) else {
            self.follow_erasure(id, merged.erasure().unwrap_or(Erasure::Secondary))?;
            return Ok(Some(true));
        };
        let mut others = self.record_ids(contents.kind(), &contents.key)?;
        others.retain(|&other| other != id);
        let item = match item.filter(|_| known.is_none() && others.is_empty()) {
            Some(item) => self.put(&merged, bytes).map(|()| item)?,
            None => {
                let mut all = self.records(&others)?;
                all.push(merged.clone());
                let Ok(Some(twins)) = Twins::merge(all) else { return Ok(None) };
                self.put(&merged, merged.encode()).map(|()| twins.item())?
            }
        };
        let is_bereft = matches!(&item, Item::Memory(version) if version.is_bereft);
        if matches!(&item, Item::Memory(version) if !version.stays_in.is_empty())
            && let Some(outdated) = self.memory(&contents.key)?
        {
            // It is about to be current again elsewhere, and so to leave its line.
            self.hand_down(&outdated, &|_| false)?;
        }
        self.show(&contents.key, item)?;
        if is_bereft {
            self.erase_bereft(&contents.key)?;
        }
        Ok(Some(true))
    }

    /// Makes the derived tables show what the records of a key hold.
    pub(super) fn derive(&self, kind: Kind, key: &Key) -> Result<()> {
        if kind == Kind::Exchange {
            return self.show_exchange(key, self.exchange(key)?.as_ref());
        }
        match self.twins(kind, key)? {
            Some(twins) => self.show(key, twins.item()),
            None if kind == Kind::Memory => self.show_version(key, None),
            None => self.put_link_row(key, None),
        }
    }

    fn is_tied_to_erased(&self, record: &Record) -> Result<bool> {
        for (other, tie) in record.ties() {
            if self.erasure(other)?.is_some_and(|erasure| erasure.spreads_along(tie)) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub(super) fn put(&self, record: &Record, bytes: Vec<u8>) -> Result<()> {
        self.put_as(record, bytes, false)
    }

    /// `is_local` keeps a record from the log, and counts only for a new one.
    pub(super) fn put_as(&self, record: &Record, bytes: Vec<u8>, is_local: bool) -> Result<()> {
        let (kind, key) = record.name().map(|(kind, key)| (kind as i64, key.as_str())).unzip();
        self.sql.execute(
            "INSERT INTO records (id, kind, key, digest, bytes, is_local) VALUES (?1, ?2, ?3, ?4, ?5, ?6)
             ON CONFLICT (id) DO UPDATE SET kind = ?2, key = ?3, digest = ?4, bytes = ?5",
            params![record.id.0, kind, key, record.digest(), bytes, is_local],
        )?;
        for (target, tie) in record.ties() {
            let insert = "INSERT OR IGNORE INTO ties VALUES (?, ?, ?)";
            self.sql.execute(insert, params![target.0, record.id.0, tie as i64])?;
        }
        Ok(())
    }

    fn show(&self, key: &Key, item: Item) -> Result<()> {
        match item {
            Item::Memory(version) => self.show_version(key, Some(*version)),
            Item::Link(link) => self.put_link_row(key, link.as_ref()),
            Item::Mark(forgotten) => self.heed_mark(&forgotten),
        }
    }
}
