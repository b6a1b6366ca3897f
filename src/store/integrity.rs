//! Reads a whole replica, and compares all that is derived with the records.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use serde::Serialize;
use waybook_sql::{Row, params};

use super::{Snapshot, keywords, labels};
use crate::model::{Key, Memory, indexed_terms};
use crate::record::{Digest, Item, Kind, Record, RecordId};
use crate::{Error, Progress, Result};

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
        self.0 = self.0.wrapping_add(BuildHasherDefault::<DefaultHasher>::new().hash_one(item));
    }
}

/// What the records call for.
#[derive(Default)]
struct Expected {
    memories: usize,
    links: usize,
    labels: Tally,
    terms: Tally,
}

impl Snapshot<'_> {
    pub(crate) fn integrity(&self, progress: &dyn Progress) -> Result<Integrity> {
        let mut records = 0;
        let record_fault = fault_of(self.check_records(&mut records, progress))?;
        let index_fault = match record_fault {
            None => fault_of(self.check_derived(records, progress))?,
            Some(_) => None,
        };
        Ok(Integrity { records, record_fault, index_fault })
    }

    /// Fails unless all that users can still read could be derived again.
    pub(super) fn check_records(&self, count: &mut usize, progress: &dyn Progress) -> Result<()> {
        let mut keys = BTreeSet::new();
        self.for_each_record(|record, digest| {
            *count += 1;
            keys.extend(record.contents().map(|it| (it.kind() as i64, it.key.clone())));
            require(record.digest() == digest, "a record differs from its digest")?;
            progress.step("Reading records", *count, None)
        })?;
        for (kind, table) in [(Kind::Memory, "memories"), (Kind::Link, "links")] {
            let mut is_covered = true;
            let query = format!("SELECT key FROM {table} NOT INDEXED");
            let _damage_here_loses_nothing = self.sql.for_each(&query, params![], |row| {
                is_covered &= keys.contains(&(kind as i64, Key::new(row.get::<String>(0)?)));
                Ok::<_, Error>(())
            });
            require(is_covered, &format!("some {table} have lost their records"))?;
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
            let Some(contents) = record.contents() else { return Ok(()) };
            // One of a key's records speaks for them all.
            match self.record_ids(contents.kind(), &contents.key)?.first() {
                Some(&first) if first != record.id => Ok(()),
                _ => self.check_rows(contents.kind(), &contents.key, &mut expected),
            }
        })?;

        let counts = self.counts()?;
        let listed = (counts.memories + counts.trashed, counts.links);
        require(listed == (expected.memories, expected.links), "the catalog's counts are wrong")?;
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
        require(terms == expected.terms, "the keyword index is wrong")?;
        self.check_embeddings()
    }

    fn check_rows(&self, kind: Kind, key: &Key, expected: &mut Expected) -> Result<()> {
        let differs = format!("{key} is not shown as its records have it");
        match self.twins(kind, key)?.map(|twins| twins.item()) {
            Some(Item::Memory(memory)) => {
                let shown = self.numbered_memory(key)?.filter(|(_, shown)| *shown == memory);
                let (id, _) = shown.ok_or(Error::Damaged(differs))?;
                expected.add(id, &memory);
                Ok(())
            }
            Some(Item::Link(link)) => {
                expected.links += usize::from(link.is_some());
                require(self.link(key)? == link, &differs)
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
    fn add(&mut self, id: usize, memory: &Memory) {
        self.memories += 1;
        for (label, value) in labels::labels(memory) {
            self.labels.add((id, label as i64, value));
        }
        for term in indexed_terms(&keywords::searchable_text(memory)) {
            self.terms.add((id, term));
        }
    }
}

fn require(holds: bool, fault: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::Damaged(fault.into())) }
}

fn fault_of(outcome: Result<()>) -> Result<Option<String>> {
    match outcome {
        Err(Error::Damaged(fault) | Error::Database(fault)) => Ok(Some(fault)),
        outcome => outcome.map(|()| None),
    }
}
