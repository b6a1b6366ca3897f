//! Which rules made each derived table, so that a change of the rules has it made anew.
//!
//! Raise a version when its rules change. Memories are then derived again in the background, in the
//! order of their numbers, and search goes on meanwhile.

use serde::{Deserialize, Serialize};
use waybook_sql::params;

use super::{MemoryId, Setting, Snapshot, Texts, Transaction, keywords};
use crate::Result;
use crate::model::{indexed_terms, length_in_terms};

#[derive(Clone, Copy)]
pub(crate) struct Derived {
    setting: &'static str,
    pub(crate) version: u32,
}

/// Without one, a table is the first release's.
#[derive(Serialize, Deserialize)]
struct Stamp {
    version: u32,
    /// The last memory that has this version, unless all have.
    reached: Option<MemoryId>,
}

impl Derived {
    /// `model::terms`: the keyword index, and the catalog's term counts and subjects.
    pub(crate) const TERMS: Self = Self { setting: "version of terms", version: 2 };
    /// `embed::passages`: where a long text is cut for its vectors.
    pub(crate) const PASSAGES: Self = Self { setting: "version of passages", version: 1 };

    fn stamp(self) -> Setting<Stamp> {
        Setting::named(self.setting)
    }
}

impl Snapshot<'_> {
    /// The next memories to derive again, or `None` if the table is up to date.
    pub(crate) fn outdated(&self, table: Derived, limit: usize) -> Result<Option<Vec<MemoryId>>> {
        let after =
            match self.setting(table.stamp())?.unwrap_or(Stamp { version: 1, reached: None }) {
                Stamp { version, .. } if version < table.version => 0,
                Stamp { version, reached: Some(last) } if version == table.version => last,
                _ => return Ok(None),
            };
        let query = "SELECT id FROM memories WHERE id > ? ORDER BY id LIMIT ?";
        Ok(Some(self.sql.column(query, params![after, limit])?))
    }
}

impl Transaction<'_> {
    /// Notes that the memories up to `reached` have been derived again, or with `None` all.
    pub(crate) fn stamp(&self, table: Derived, reached: Option<MemoryId>) -> Result<()> {
        self.set_setting(table.stamp(), &Stamp { version: table.version, reached })
    }

    /// For a replica that is new, and so has nothing that earlier rules made.
    pub(super) fn stamp_if_empty(&self) -> Result<()> {
        let tables = [Derived::TERMS, Derived::PASSAGES];
        let is_empty = self.revision()? == 0;
        tables.into_iter().filter(|_| is_empty).try_for_each(|table| self.stamp(table, None))
    }

    /// Follows a rebuild, which has made all terms and numbered the memories anew.
    pub(super) fn stamp_as_rebuilt(&self) -> Result<()> {
        if self.outdated(Derived::PASSAGES, 0)?.is_some() {
            self.stamp(Derived::PASSAGES, Some(0))?;
        }
        self.stamp(Derived::TERMS, None)
    }

    pub(crate) fn derive_terms_again(&self, id: MemoryId) -> Result<()> {
        let Some(memory) = self.memory_by_id(id)? else { return Ok(()) };
        let terms = indexed_terms(&keywords::searchable_text(&memory));
        self.put_entry(Some(id), &memory, Some(length_in_terms(&terms)))?;
        self.remove_keywords(Texts::Memories, id..id + 1)?;
        self.add_keywords(Texts::Memories, id, &terms)
    }
}
