//! Reads a whole replica, and compares all that is derived with the records.

use std::collections::{BTreeSet, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use serde::Serialize;
use waybook_sql::{Row, params};

use super::exchanges::Digested;
use super::memories::{Reading, read_whole};
use super::{CatalogEntry, Derived, Flags, MESSAGES, Snapshot, from_json, keywords, labels};
use crate::model::{Key, Link, indexed_terms};
use crate::record::{Body, Digest, Item, Kind, Record, RecordId};
use crate::{Error, Progress, Result};

const MEMORY_ROWS: &str = "SELECT id, fields, content, own, key, text_digest FROM memories";

/// What reading a whole replica showed.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Integrity {
    /// How many records were read.
    pub records: usize,
    /// What is wrong with the records themselves. Only a backup or another device can mend that.
    pub record_fault: Option<String>,
    /// What is wrong with the rest of the file. A rebuild mends that.
    pub index_fault: Option<String>,
}

/// Equal for the same items in any order, so that no index has to be held in memory.
#[derive(Default, PartialEq)]
struct Tally(u64);

impl Tally {
    fn add(&mut self, item: impl Hash) {
        self.0 = self.0.wrapping_add(hash(item));
    }
}

/// What the records call for.
#[derive(Default)]
struct Expected {
    entries: Tally,
    links: usize,
    labels: Tally,
    terms: Tally,
    exchanges: Tally,
    seats: Tally,
    chat_terms: Tally,
    forgotten: HashSet<Key>,
}

impl Snapshot<'_> {
    pub(crate) fn integrity(&self, progress: &dyn Progress) -> Result<Integrity> {
        let mut records = 0;
        let record_fault = fault_of(self.check_records(&mut records, progress))?;
        let index_fault = match record_fault {
            // A table that is missing or misshapen is no more than an SQL error.
            None => fault_of(self.check_derived(records, progress).map_err(|error| match error {
                Error::Database(fault) => Error::Damaged(fault),
                other => other,
            }))?,
            Some(_) => None,
        };
        Ok(Integrity { records, record_fault, index_fault })
    }

    /// Fails unless all that users can still read could be derived again.
    pub(super) fn check_records(&self, count: &mut usize, progress: &dyn Progress) -> Result<()> {
        let mut bodies = HashSet::new();
        self.for_each_record(|record, digest| {
            *count += 1;
            if let Some(contents) = record.contents() {
                bodies.extend(contents.bodies().map(|body| hash((contents.key.as_str(), body))));
            }
            require(record.digest() == digest, "a record differs from its digest")?;
            progress.step("Reading records", *count, None)
        })?;
        // A digest does not cover a record's key and body, so their copies bear witness.
        for (query, sound_body) in [
            (MEMORY_ROWS, memory_body as fn(&_) -> _),
            ("SELECT key, fields FROM links", link_body),
        ] {
            let mut is_covered = true;
            let _damage_here_loses_nothing = self.sql.for_each(query, params![], |row| {
                is_covered &= sound_body(row).is_none_or(|it| bodies.contains(&it));
                Ok::<_, Error>(())
            });
            require(is_covered, "the record of a memory or a link is altered or missing")?;
        }
        Ok(())
    }

    /// Goes by the table alone, since an index may be what is damaged.
    pub(crate) fn for_each_record(
        &self,
        mut visit: impl FnMut(Record, Digest) -> Result<()>,
    ) -> Result<()> {
        self.sql.for_each("SELECT id, bytes, digest FROM records NOT INDEXED", params![], |row| {
            visit(Record::decode(RecordId(row.get(0)?), &row.get::<Vec<u8>>(1)?)?, row.get(2)?)
        })
    }

    fn check_derived(&self, total: usize, progress: &dyn Progress) -> Result<()> {
        let verdict: String = self.sql.value("PRAGMA integrity_check(1)", params![])?;
        require(verdict == "ok", verdict.lines().last().unwrap_or_default())?;

        let (mut expected, mut ties, mut done) = (Expected::default(), Tally::default(), 0);
        self.for_each_record(|record, _| {
            done += 1;
            progress.step("Checking indexes", done, Some(total))?;
            let distinct: BTreeSet<_> =
                record.ties().into_iter().map(|(target, tie)| (target.0, tie as i64)).collect();
            distinct.into_iter().for_each(|tie| ties.add((record.id.0, tie)));
            let Some((kind, key)) = record.name() else { return Ok(()) };
            // One of a key's records speaks for them all.
            match self.record_ids(kind, key)?.first() {
                Some(&first) if first != record.id => Ok(()),
                _ if kind == Kind::Exchange => self.expect_exchange(key, &mut expected),
                _ => self.check_rows(kind, key, &mut expected),
            }
        })?;

        let mut entries = Tally::default();
        self.for_each_entry(0, |id, CatalogEntry { flags, created_at, .. }| {
            if !flags.intersects(Flags::ERASED) {
                entries.add((id, flags, created_at.micros()));
            }
        })?;
        let is_listed = entries == expected.entries && self.counts()?.links == expected.links;
        require(is_listed, "the catalog is wrong")?;
        let tie = |row: &Row| {
            Ok((RecordId(row.get(0)?).0, (RecordId(row.get(1)?).0, row.get::<i64>(2)?)))
        };
        let has_ties = self.tally("SELECT record, target, tie FROM ties", tie)? == ties;
        require(has_ties, "the ties between records are wrong")?;
        let label =
            |row: &Row| Ok((row.get::<usize>(0)?, row.get::<i64>(1)?, row.get::<String>(2)?));
        let labels = self.tally("SELECT memory, label, value FROM labels", label)?;
        require(labels == expected.labels, "the index of tags, types and projects is wrong")?;
        let term = |row: &Row| Ok((row.get::<usize>(0)?, row.get::<String>(1)?));
        let terms = self.tally("SELECT doc, term FROM occurrences", term)?;
        let are_due = self.outdated(Derived::TERMS, 0)?.is_some();
        require(are_due || terms == expected.terms, "the keyword index is wrong")?;

        let mut exchanges = Tally::default();
        self.for_each_exchange_entry(0, |id, entry| {
            entry.into_iter().for_each(|it| exchanges.add((id, it)))
        })?;
        let seats = self.tally("SELECT exchange, chat FROM seats", term)?;
        let terms = self.tally("SELECT doc, term FROM chat_occurrences", term)?;
        let are_chats_listed = (exchanges, seats, terms)
            == (expected.exchanges, expected.seats, expected.chat_terms)
            && expected.forgotten == self.forgotten()?.into_iter().flatten().collect();
        require(are_chats_listed, "the index of chats is wrong")?;
        self.check_embeddings()
    }

    fn expect_exchange(&self, key: &Key, expected: &mut Expected) -> Result<()> {
        let found = self.exchange_id(key)?.zip(self.exchange(key)?);
        let (id, exchange) = found.ok_or_else(|| Error::Damaged(format!("{key} is not listed")))?;
        let Digested { entry, terms, .. } = Digested::of(&exchange);
        expected.exchanges.add((id, entry));
        exchange.chats.iter().for_each(|seat| expected.seats.add((id, &seat.id)));
        for (row, terms) in (id * MESSAGES..).zip(terms) {
            terms.into_iter().for_each(|term| expected.chat_terms.add((row, term)));
        }
        Ok(())
    }

    fn check_rows(&self, kind: Kind, key: &Key, expected: &mut Expected) -> Result<()> {
        let differs = format!("{key} is not shown as its records have it");
        match self.twins(kind, key)?.map(|twins| twins.item()) {
            Some(Item::Memory(version)) => {
                let reading = self.interpret(*version)?;
                let shown = self.numbered_reading(key)?.filter(|(_, shown)| *shown == reading);
                let (id, _) = shown.ok_or(Error::Damaged(differs))?;
                expected.add(id, &reading);
                Ok(())
            }
            Some(Item::Link(link)) => {
                expected.links += usize::from(link.is_some());
                require(self.link(key)? == link, &differs)
            }
            Some(Item::Mark(forgotten)) => {
                expected.forgotten.extend(forgotten);
                Ok(())
            }
            None => Err(Error::Damaged(differs)),
        }
    }

    fn tally<T: Hash>(
        &self,
        query: &str,
        read: impl Fn(&Row) -> waybook_sql::Result<T>,
    ) -> Result<Tally> {
        let mut tally = Tally::default();
        self.sql.for_each(query, params![], |row| read(row).map(|item| tally.add(item)))?;
        Ok(tally)
    }
}

impl Expected {
    fn add(&mut self, id: usize, reading: &Reading) {
        let memory = &reading.shown;
        self.entries.add((id, Flags::of(memory), memory.created_at.micros()));
        for (label, value) in labels::labels(reading) {
            self.labels.add((id, label as i64, value));
        }
        for term in indexed_terms(&keywords::searchable_text(memory)) {
            self.terms.add((id, term));
        }
    }
}

fn hash(item: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(item)
}

/// The hash of a row's key and body, unless the row is at odds with itself.
fn memory_body(row: &Row) -> Option<u64> {
    let (_, Reading { shown, version, .. }) = read_whole(row).ok()?;
    let is_sound = row.get::<String>(4).ok()? == shown.key.as_str()
        && row.get(5).ok() == Some(shown.wording().digest());
    is_sound.then(|| hash((shown.key.as_str(), Body::Memory { content: version.memory.content })))
}

fn link_body(row: &Row) -> Option<u64> {
    let Link { id, from, to, link_type, .. } = from_json(&row.get::<String>(1).ok()?).ok()?;
    let is_sound = id.as_str() == row.get::<String>(0).ok()?;
    is_sound.then(|| hash((id.as_str(), Body::Link { from, to, link_type })))
}

fn require(holds: bool, fault: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::Damaged(fault.into())) }
}

fn fault_of(outcome: Result<()>) -> Result<Option<String>> {
    match outcome {
        Err(Error::Damaged(fault)) => Ok(Some(fault)),
        outcome => outcome.map(|()| None),
    }
}
