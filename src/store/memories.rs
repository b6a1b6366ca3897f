//! Memories as users see them: the merge of each key's records, kept ready to read.

use waybook_sql::{Row, Value, params};

use super::{Label, MemoryId, Snapshot, Transaction, from_json, keywords, to_json};
use crate::model::{Embedding, Key, Memory};
use crate::{Error, Result};

/// A shorter prefix is more likely a slip than a key.
const MIN_PREFIX_BYTES: usize = 4;

const SELECT: &str = "SELECT id, fields, content FROM memories";

fn read(row: &Row) -> Result<(MemoryId, Memory)> {
    let fields: Memory = from_json(&row.get::<String>(1)?)?;
    Ok((row.get(0)?, Memory { content: row.get(2)?, ..fields }))
}

impl Snapshot<'_> {
    pub(crate) fn memory(&self, key: &Key) -> Result<Option<Memory>> {
        Ok(self.numbered_memory(key)?.map(|(_, memory)| memory))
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

    /// The memory that a user means by a key, or by the start of one. It may be in the trash.
    pub(crate) fn resolve(&self, text: &str) -> Result<Memory> {
        if let Some(memory) = self.memory(&Key::new(text))? {
            return Ok(memory);
        }
        let prefix = text.trim();
        let query = "SELECT id FROM memories WHERE key >= ?1 AND key < ?1 || char(1114111) LIMIT 2";
        let is_long_enough = prefix.len() >= MIN_PREFIX_BYTES;
        let ids = if is_long_enough { self.sql.column(query, params![prefix])? } else { vec![] };
        let shown = || prefix.chars().take(80).collect();
        match ids[..] {
            [id] => self.memory_by_id(id)?.ok_or_else(|| Error::NotFound(shown())),
            [] => Err(Error::NotFound(shown())),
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

    fn memory_where(&self, column: &str, value: Value) -> Result<Option<(MemoryId, Memory)>> {
        let query = format!("{SELECT} WHERE {column} = ?");
        self.sql.row(&query, vec![value], |row| Ok(read(row)))?.transpose()
    }
}

impl Transaction<'_> {
    pub(super) fn put_memory_rows(&self, memory: &Memory) -> Result<()> {
        let (id, before) = self.numbered_memory(&memory.key)?.unzip();
        if before.as_ref() == Some(memory) {
            return Ok(());
        }
        let text = keywords::searchable_text(memory);
        let text_changed = before.as_ref().is_none_or(|it| keywords::searchable_text(it) != text);
        let terms = text_changed.then(|| crate::model::indexed_terms(&text));

        let id = self.put_entry(id, memory, terms.as_ref().map(Vec::len))?;
        let digest = Embedding::digest_of(memory.title(), &memory.content);
        let fields = to_json(&Memory { content: String::new(), ..memory.clone() });
        self.sql.execute(
            "INSERT INTO memories VALUES (?1, ?2, ?3, ?4, ?5)
             ON CONFLICT (id) DO UPDATE SET text_digest = ?3, fields = ?4, content = ?5",
            params![id, memory.key.as_str(), digest, fields, memory.content.as_str()],
        )?;
        self.relabel(id, before.as_ref(), Some(memory))?;
        if let Some(before) = &before {
            if text_changed {
                self.remove_keywords(id)?;
            }
            if (before.title(), &before.content) != (memory.title(), &memory.content) {
                self.remove_embeddings(id)?;
            }
        }
        terms.map_or(Ok(()), |terms| self.add_keywords(id, &terms))
    }

    pub(super) fn remove_memory_rows(&self, key: &Key) -> Result<()> {
        let Some((id, memory)) = self.numbered_memory(key)? else { return Ok(()) };
        self.sql.execute("DELETE FROM memories WHERE id = ?", params![id])?;
        self.sql.execute("DELETE FROM usage WHERE memory = ?", params![id])?;
        self.relabel(id, Some(&memory), None)?;
        self.remove_keywords(id)?;
        self.remove_embeddings(id)?;
        self.erase_entry(id)
    }
}
