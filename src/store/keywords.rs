//! The FTS5 index. It is given finished terms, and is asked only where a term occurs.
//!
//! Ranking happens in `search`: FTS5's own `bm25` looks up each hit's length, which takes longer
//! than the rest of a search together. No user's text ever meets the `MATCH` syntax.

use std::ops::Range;

use waybook_sql::params;

use super::{Snapshot, Texts, Transaction};
use crate::Result;
use crate::model::{Language, Memory};

const SCANNED_OCCURRENCES: usize = 20_000;

pub(super) fn searchable_text(memory: &Memory) -> String {
    let (title, tags) = (memory.title().unwrap_or(""), memory.tags.join("\n"));
    format!("{title}\n{}\n{tags}{}", memory.content, memory.surroundings())
}

/// The terms of one kind of text.
pub(crate) struct Lexicon<'a> {
    db: &'a Snapshot<'a>,
    table: &'static str,
}

impl Snapshot<'_> {
    pub(crate) fn lexicon(&self, texts: Texts) -> Lexicon<'_> {
        Lexicon { db: self, table: texts.tables().occurrences }
    }
}

impl Lexicon<'_> {
    /// The rows that hold `term`, in order, each as often as it holds it.
    pub(crate) fn occurrences(&self, term: &str) -> Result<Vec<usize>> {
        let query = format!("SELECT group_concat(doc) FROM {} WHERE term = ?", self.table);
        self.db.id_list(&query, params![term])
    }

    /// The languages that it has stems of.
    pub(crate) fn languages(&self) -> Result<Vec<Language>> {
        let query = format!("SELECT term FROM {} WHERE term >= ? LIMIT 1", self.table);
        let (mut languages, mut from) = (Vec::new(), Language::MARK.to_string());
        while let Some(term) =
            self.db.sql.row(&query, params![from.as_str()], |row| row.get::<String>(0))?
            && let Some(language) = Language::all().find(|it| term.starts_with(&it.mark()))
        {
            from = format!("{}{}", language.mark(), char::MAX);
            languages.push(language);
        }
        Ok(Language::all().filter(|it| languages.contains(it)).collect())
    }

    /// The terms that begin with `start`. In a very large store, only the first of them.
    pub(crate) fn terms_starting(&self, start: &str) -> Result<Vec<String>> {
        let query = format!(
            "SELECT DISTINCT term FROM (
                 SELECT term FROM {} WHERE term >= ?1 AND term <= ?1 || '~' LIMIT ?2)",
            self.table
        );
        Ok(self.db.sql.column(&query, params![start, SCANNED_OCCURRENCES])?)
    }
}

impl Transaction<'_> {
    pub(super) fn add_keywords(&self, texts: Texts, row: usize, terms: &[String]) -> Result<()> {
        let insert =
            format!("INSERT INTO {} (rowid, terms) VALUES (?, ?)", texts.tables().keywords);
        self.sql.execute(&insert, params![row, terms.join(" ")])?;
        Ok(())
    }

    pub(crate) fn remove_keywords(&self, texts: Texts, rows: Range<usize>) -> Result<()> {
        let delete =
            format!("DELETE FROM {} WHERE rowid >= ? AND rowid < ?", texts.tables().keywords);
        self.sql.execute(&delete, params![rows.start, rows.end])?;
        Ok(())
    }

    /// Rewrites the indexes, which until then only mark removed terms as removed.
    pub(super) fn compact_keywords(&self) -> Result<()> {
        for table in Texts::ALL.map(|it| it.tables().keywords) {
            self.sql.execute(
                &format!("INSERT INTO {table} ({table}) VALUES ('optimize')"),
                params![],
            )?;
        }
        Ok(())
    }
}
