//! The FTS5 index. It is given finished terms, and is asked only where a term occurs.
//!
//! Ranking happens in `search`: FTS5's own `bm25` looks up each hit's length, which takes longer
//! than the rest of a search together. No user's text ever meets the `MATCH` syntax.

use waybook_sql::params;

use super::{MemoryId, Snapshot, Transaction};
use crate::Result;
use crate::model::Memory;

const SCANNED_OCCURRENCES: usize = 20_000;

pub(super) fn searchable_text(memory: &Memory) -> String {
    let (title, tags) = (memory.title().unwrap_or(""), memory.tags.join("\n"));
    format!("{title}\n{}\n{tags}{}", memory.content, memory.surroundings())
}

impl Snapshot<'_> {
    /// The memories that hold `term`, in order, each as often as it holds it.
    pub(crate) fn occurrences(&self, term: &str) -> Result<Vec<MemoryId>> {
        self.id_list("SELECT group_concat(doc) FROM occurrences WHERE term = ?", params![term])
    }

    pub(crate) fn has_term_starting(&self, start: &str) -> Result<bool> {
        let query = "SELECT term FROM occurrences WHERE term >= ? LIMIT 1";
        let next: Vec<String> = self.sql.column(query, params![start])?;
        Ok(next.iter().any(|term| term.starts_with(start)))
    }

    /// The terms that begin with `start`. In a very large store, only the first of them.
    pub(crate) fn terms_starting(&self, start: &str) -> Result<Vec<String>> {
        let query = "SELECT DISTINCT term FROM (
                         SELECT term FROM occurrences WHERE term >= ?1 AND term <= ?1 || '~' LIMIT ?2)";
        Ok(self.sql.column(query, params![start, SCANNED_OCCURRENCES])?)
    }
}

impl Transaction<'_> {
    pub(super) fn add_keywords(&self, id: MemoryId, terms: &[String]) -> Result<()> {
        let insert = "INSERT INTO keywords (rowid, terms) VALUES (?, ?)";
        self.sql.execute(insert, params![id, terms.join(" ")])?;
        Ok(())
    }

    pub(crate) fn remove_keywords(&self, id: MemoryId) -> Result<()> {
        self.sql.execute("DELETE FROM keywords WHERE rowid = ?", params![id])?;
        Ok(())
    }

    /// Rewrites the index, which until then only marks removed terms as removed.
    pub(super) fn compact_keywords(&self) -> Result<()> {
        self.sql.execute("INSERT INTO keywords (keywords) VALUES ('optimize')", params![])?;
        Ok(())
    }
}
