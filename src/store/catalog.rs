//! The narrow table by which memories are listed, counted, and followed by search.

use bitflags::bitflags;
use schemars::JsonSchema;
use serde::Serialize;
use waybook_sql::{Row, Value, params};

use super::{Snapshot, Texts, Transaction};
use crate::Result;
use crate::model::{Key, Memory, Time, subject_of};

/// A memory's number in this replica alone. Numbers are dense, and only a rebuild reuses them.
pub(crate) type MemoryId = usize;

/// No memory has this number. A change of its entry says that all the numbers have changed.
pub(crate) const REBUILT: MemoryId = 0;

/// Grows with every change to a memory or its vectors.
pub(crate) type Revision = u64;

bitflags! {
    /// The reasons for which a memory may be left out.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub(crate) struct Flags: u32 {
        const ARCHIVED = 1;
        const SUPERSEDED = 2;
        const TRASHED = 4;
        const ERASED = 8;
        const SUMMARY = 16;
        const DELETED = Self::TRASHED.bits() | Self::ERASED.bits();
    }
}

impl Flags {
    pub(crate) fn with(self, other: Self, condition: bool) -> Self {
        if condition { self | other } else { self }
    }

    /// Whether these are the flags of a summary that default search shows for its sources.
    pub(crate) fn stand_for_sources(self) -> bool {
        self == Self::SUMMARY
    }

    pub(super) fn read(row: &Row) -> waybook_sql::Result<Self> {
        row.get(0).map(Self::from_bits_retain)
    }

    pub(super) fn of(memory: &Memory) -> Self {
        Self::empty()
            .with(Self::ARCHIVED, memory.archived_at.is_some())
            .with(Self::SUPERSEDED, !memory.superseded_by.is_empty())
            .with(Self::TRASHED, memory.trashed_at.is_some())
            .with(Self::SUMMARY, memory.stands_for_sources())
    }
}

impl From<Flags> for Value {
    fn from(flags: Flags) -> Self {
        flags.bits().into()
    }
}

#[derive(Clone, Copy)]
pub(crate) struct CatalogEntry {
    pub(crate) created_at: Time,
    pub(crate) term_count: u32,
    pub(crate) flags: Flags,
    /// The code of the label that its text starts with, or 0.
    pub(crate) subject: u32,
}

impl CatalogEntry {
    pub(crate) const ABSENT: Self =
        Self { created_at: Time::MIN, term_count: 0, flags: Flags::ERASED, subject: 0 };
}

/// How much a replica holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Counts {
    /// Memories outside the trash.
    pub memories: usize,
    /// Those of them that are archived.
    pub archived: usize,
    /// Those of them that have a successor.
    pub superseded: usize,
    /// Memories in the trash.
    pub trashed: usize,
    /// Links, ended ones included.
    pub links: usize,
}

impl Snapshot<'_> {
    pub(crate) fn revision(&self) -> Result<Revision> {
        self.revision_of(Texts::Memories)
    }

    pub(crate) fn revision_of(&self, texts: Texts) -> Result<Revision> {
        let query = format!("SELECT coalesce(max(revision), 0) FROM {}", texts.tables().catalog);
        Ok(self.sql.value(&query, params![])?)
    }

    /// `None` if no memory has this key.
    pub(crate) fn flags(&self, key: &Key) -> Result<Option<Flags>> {
        let query = "SELECT flags FROM memories JOIN catalog USING (id) WHERE key = ?";
        Ok(self.sql.row(query, params![key.as_str()], Flags::read)?)
    }

    /// Visits the entries that changed after `since`.
    pub(crate) fn for_each_entry(
        &self,
        since: Revision,
        mut visit: impl FnMut(MemoryId, CatalogEntry),
    ) -> Result<()> {
        // Going by the index would jump about the whole table on a first load.
        let source = if since == 0 { "catalog NOT INDEXED" } else { "catalog" };
        let query = format!(
            "SELECT id, created_at, term_count, flags, subject FROM {source} WHERE revision > ?"
        );
        self.sql.for_each(&query, params![since], |row| {
            let (created_at, flags) =
                (Time::from_micros(row.get(1)?), Flags::from_bits_retain(row.get(3)?));
            let (term_count, subject) = (row.get(2)?, row.get(4)?);
            visit(row.get(0)?, CatalogEntry { created_at, term_count, flags, subject });
            Ok(())
        })
    }

    pub(crate) fn counts(&self) -> Result<Counts> {
        let links = self.sql.value("SELECT count(*) FROM links", params![])?;
        let mut counts = Counts { links, ..Counts::default() };
        let query = "SELECT flags, count(*) FROM catalog GROUP BY flags";
        for (flags, count) in self.sql.rows(query, params![], |row| {
            Ok((Flags::from_bits_retain(row.get(0)?), row.get::<usize>(1)?))
        })? {
            let with = |flag| if flags.intersects(flag) { count } else { 0 };
            counts.trashed += with(Flags::TRASHED);
            if !flags.intersects(Flags::DELETED) {
                counts.memories += count;
                counts.archived += with(Flags::ARCHIVED);
                counts.superseded += with(Flags::SUPERSEDED);
            }
        }
        Ok(counts)
    }
}

impl Transaction<'_> {
    /// Writes a memory's entry, and numbers it if it is new. `term_count` is given if it changed.
    pub(super) fn put_entry(
        &self,
        id: Option<MemoryId>,
        memory: &Memory,
        term_count: Option<usize>,
    ) -> Result<MemoryId> {
        let next = "SELECT coalesce(max(id), 0) + 1 FROM catalog";
        let id = id.map_or_else(|| self.sql.value(next, params![]), Ok)?;
        let used_at = memory.last_used.unwrap_or(Time::MIN).max(memory.created_at);
        self.sql.execute(
            "INSERT INTO catalog VALUES (?1, ?2, ?3, ?4, ?5, coalesce(?6, 0), ?7)
             ON CONFLICT (id) DO UPDATE SET revision = ?2, flags = ?3, created_at = ?4,
                 used_at = ?5, term_count = coalesce(?6, term_count), subject = ?7",
            params![
                id,
                self.revision()? + 1,
                Flags::of(memory),
                memory.created_at.micros(),
                used_at.micros(),
                term_count,
                subject_of(&memory.content),
            ],
        )?;
        Ok(id)
    }

    /// Tells other processes that something about this text changed.
    pub(super) fn revise_entry(&self, texts: Texts, id: usize) -> Result<()> {
        let update = format!("UPDATE {} SET revision = ? WHERE id = ?", texts.tables().catalog);
        self.sql.execute(&update, params![self.revision_of(texts)? + 1, id])?;
        Ok(())
    }

    pub(super) fn erase_entry(&self, id: MemoryId) -> Result<()> {
        self.put_empty_entry(id, self.revision()? + 1)
    }

    /// The clock gives a revision above the old ones, which may be unreadable.
    pub(super) fn mark_rebuilt(&self) -> Result<()> {
        let revision = self.now.micros().unsigned_abs();
        self.mark_exchanges_rebuilt(revision)?;
        self.put_empty_entry(REBUILT, revision)
    }

    fn put_empty_entry(&self, id: MemoryId, revision: Revision) -> Result<()> {
        let values = params![id, revision, Flags::ERASED];
        self.sql.execute("REPLACE INTO catalog VALUES (?, ?, ?, 0, 0, 0, 0)", values)?;
        Ok(())
    }
}
