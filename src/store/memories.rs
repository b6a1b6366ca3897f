//! Memories as users see them, kept ready to read.

use serde::{Deserialize, Serialize};
use waybook_sql::{Row, Value, params};

use super::{Flags, Label, MemoryId, Snapshot, Texts, Transaction, from_json, keywords, to_json};
use crate::model::{Amendment, Key, Memory, indexed_terms, length_in_terms};
use crate::record::Version;
use crate::{Error, Result};

/// A shorter prefix is more likely a slip than a key.
const MIN_PREFIX_BYTES: usize = 4;

const SELECT: &str = "SELECT id, fields, content FROM memories";
const SELECT_READING: &str = "SELECT id, fields, content, own FROM memories";

/// A version of a memory, and what it amounts to among the others.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Reading {
    pub(super) shown: Memory,
    pub(super) version: Version,
    /// The amendments that hold for it.
    pub(super) inherited: Vec<Amendment>,
    /// Whether it stands although its records have it give way: in a circle, or in some places.
    pub(super) prevails: bool,
}

/// The column `own`. The version's text is left out where that is the one shown.
#[derive(Serialize, Deserialize)]
struct Own(Version, Vec<Amendment>, bool);

impl Reading {
    fn plain(shown: Memory) -> Self {
        Self { version: Version::plain(shown.clone()), shown, inherited: vec![], prevails: false }
    }

    fn own(&self) -> Option<String> {
        (*self != Self::plain(self.shown.clone())).then(|| {
            let mut version = self.version.clone();
            if version.memory.content == self.shown.content {
                version.memory.content.clear();
            }
            to_json(&Own(version, self.inherited.clone(), self.prevails))
        })
    }
}

fn read(row: &Row) -> Result<(MemoryId, Memory)> {
    let fields: Memory = from_json(&row.get::<String>(1)?)?;
    Ok((row.get(0)?, Memory { content: row.get(2)?, ..fields }))
}

pub(super) fn read_whole(row: &Row) -> Result<(MemoryId, Reading)> {
    let (id, shown) = read(row)?;
    let Some(own) = row.get::<Option<String>>(3)? else { return Ok((id, Reading::plain(shown))) };
    let Own(mut version, inherited, prevails) = from_json(&own)?;
    if version.memory.content.is_empty() {
        version.memory.content.clone_from(&shown.content);
    }
    Ok((id, Reading { shown, version, inherited, prevails }))
}

impl Snapshot<'_> {
    pub(crate) fn memory(&self, key: &Key) -> Result<Option<Memory>> {
        Ok(self.numbered_memory(key)?.map(|(_, memory)| memory))
    }

    pub(crate) fn existing(&self, key: &Key) -> Result<Memory> {
        self.memory(key)?.ok_or_else(|| Error::NotFound(key.to_string()))
    }

    /// A memory as its own records have it.
    pub(crate) fn version(&self, key: &Key) -> Result<Option<Version>> {
        Ok(self.reading(key)?.map(|reading| reading.version))
    }

    pub(super) fn reading(&self, key: &Key) -> Result<Option<Reading>> {
        Ok(self.numbered_reading(key)?.map(|(_, reading)| reading))
    }

    pub(super) fn numbered_reading(&self, key: &Key) -> Result<Option<(MemoryId, Reading)>> {
        let query = format!("{SELECT_READING} WHERE key = ?");
        self.sql.row(&query, params![key.as_str()], |row| Ok(read_whole(row)))?.transpose()
    }

    pub(super) fn for_each_reading(
        &self,
        mut visit: impl FnMut(Reading) -> Result<()>,
    ) -> Result<()> {
        let query = format!("{SELECT_READING} ORDER BY key");
        self.sql.for_each(&query, params![], |row| visit(read_whole(row)?.1))
    }

    pub(crate) fn key_of(&self, id: MemoryId) -> Result<Option<Key>> {
        let keys = self.sql.column::<String>("SELECT key FROM memories WHERE id = ?", params![id]);
        Ok(keys?.pop().map(Key::new))
    }

    pub(crate) fn numbered_memory(&self, key: &Key) -> Result<Option<(MemoryId, Memory)>> {
        self.memory_where("key", key.as_str().into())
    }

    pub(crate) fn memory_by_id(&self, id: MemoryId) -> Result<Option<Memory>> {
        Ok(self.memory_where("id", id.into())?.map(|(_, memory)| memory))
    }

    pub(crate) fn memories_by_id(&self, ids: &[MemoryId]) -> Result<Vec<Memory>> {
        ids.iter().filter_map(|&id| self.memory_by_id(id).transpose()).collect()
    }

    pub(crate) fn memory_id(&self, key: &Key) -> Result<Option<MemoryId>> {
        let query = "SELECT id FROM memories WHERE key = ?";
        Ok(self.sql.column(query, params![key.as_str()])?.pop())
    }

    /// The memory with this text, even if it was imported under another key.
    pub(crate) fn memory_with_content(&self, content: &str) -> Result<Option<Memory>> {
        let hash = Key::of_content(content);
        match self.memory(&hash)? {
            Some(memory) => Ok(Some(memory)),
            None => {
                let imported = self.labelled(Label::ContentHash, hash.as_str())?;
                Ok(imported.into_iter().min_by_key(|it| (!it.is_current(), it.key.clone())))
            }
        }
    }

    /// The memory that a user means by a key, or by the start of a hash. It may be in the trash.
    pub(crate) fn resolve(&self, text: &str) -> Result<Memory> {
        let prefix = text.trim();
        for whole in [text, prefix] {
            if let Some(memory) = self.memory(&Key::new(whole))? {
                return Ok(memory);
            }
        }
        let query = "SELECT key FROM memories WHERE key >= ?1 AND key < ?1 || char(1114111)";
        let may_start_a_hash = prefix.len() >= MIN_PREFIX_BYTES
            && prefix.chars().all(|c| c.is_ascii_hexdigit() || c == '-');
        let keys = if may_start_a_hash { self.sql.column(query, params![prefix])? } else { vec![] };
        let mut keys =
            keys.into_iter().map(|key: String| Key::new(key)).filter(Key::may_be_shortened);
        let shown = || prefix.chars().take(80).collect();
        match (keys.next(), keys.next()) {
            (Some(key), None) => self.existing(&key),
            (None, _) => Err(self
                .resolve_exchange(prefix)?
                .map_or_else(|| Error::NotFound(shown()), Error::Exchange)),
            _ => Err(Error::Ambiguous(shown())),
        }
    }

    /// Like [`Self::resolve`], for a call that cannot work on a memory in the trash.
    pub(crate) fn resolve_untrashed(&self, text: &str) -> Result<Memory> {
        let memory = self.resolve(text)?;
        if memory.trashed_at.is_some() { Err(Error::Trashed(memory.key)) } else { Ok(memory) }
    }

    /// Visits every memory, trashed ones too, in the order of their keys.
    pub(crate) fn for_each_memory(
        &self,
        mut visit: impl FnMut(MemoryId, Memory) -> Result<()>,
    ) -> Result<()> {
        self.sql.for_each(&format!("{SELECT} ORDER BY key"), params![], |row| {
            read(row).and_then(|(id, memory)| visit(id, memory))
        })
    }

    /// Visits the text of every memory, which is much quicker than reading them whole.
    pub(crate) fn for_each_content(&self, mut visit: impl FnMut(MemoryId, &str)) -> Result<()> {
        self.sql.for_each("SELECT id, content FROM memories", params![], |row| {
            visit(row.get(0)?, &row.get::<String>(1)?);
            Ok(())
        })
    }

    /// At most `size` memories outside the trash, spread evenly over all.
    pub(crate) fn sample(&self, size: usize) -> Result<Vec<Memory>> {
        let query = "SELECT id FROM catalog WHERE flags & ? = 0";
        let ids: Vec<MemoryId> = self.sql.column(query, params![Flags::DELETED])?;
        let step = ids.len().div_ceil(size).max(1);
        self.memories_by_id(&Vec::from_iter(ids.into_iter().step_by(step)))
    }

    fn memory_where(&self, column: &str, value: Value) -> Result<Option<(MemoryId, Memory)>> {
        let query = format!("{SELECT} WHERE {column} = ?");
        self.sql.row(&query, vec![value], |row| Ok(read(row)))?.transpose()
    }
}

impl Transaction<'_> {
    pub(super) fn put_memory_rows(
        &self,
        known: Option<&(MemoryId, Reading)>,
        reading: &Reading,
    ) -> Result<()> {
        let (id, before) = known.map(|(id, before)| (*id, &before.shown)).unzip();
        let memory = &reading.shown;
        let text = keywords::searchable_text(memory);
        let text_changed = before.is_none_or(|it| keywords::searchable_text(it) != text);
        let terms = text_changed.then(|| indexed_terms(&text));

        let id = self.put_entry(id, memory, terms.as_deref().map(length_in_terms))?;
        let digest = memory.wording().digest();
        let fields = to_json(&Memory { content: String::new(), ..memory.clone() });
        self.sql.execute(
            "INSERT INTO memories VALUES (?1, ?2, ?3, ?4, ?5, ?6)
             ON CONFLICT (id) DO UPDATE SET text_digest = ?3, fields = ?4, content = ?5, own = ?6",
            params![id, memory.key.as_str(), digest, fields, &*memory.content, reading.own()],
        )?;
        self.relabel(id, known.map(|(_, before)| before), Some(reading))?;
        if let Some(before) = before {
            if text_changed {
                self.remove_keywords(Texts::Memories, id..id + 1)?;
            }
            if before.wording() != memory.wording() {
                self.remove_embeddings(id)?;
            }
        }
        terms.map_or(Ok(()), |terms| self.add_keywords(Texts::Memories, id, &terms))
    }

    pub(super) fn remove_memory_rows(
        &self,
        &(id, ref reading): &(MemoryId, Reading),
    ) -> Result<()> {
        self.sql.execute("DELETE FROM memories WHERE id = ?", params![id])?;
        self.sql.execute("DELETE FROM usage WHERE memory = ?", params![id])?;
        self.relabel(id, Some(reading), None)?;
        self.remove_keywords(Texts::Memories, id..id + 1)?;
        self.remove_embeddings(id)?;
        self.erase_entry(id)
    }
}
