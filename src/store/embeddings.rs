//! Each memory's vectors, by model.

use waybook_sql::params;

use super::{Flags, MemoryId, Revision, Snapshot, Transaction};
use crate::model::{Embedding, Key, Memory, ModelId};
use crate::{Error, Result};

pub(super) fn decode(bytes: &[u8]) -> Result<Embedding> {
    postcard::from_bytes(bytes).map_err(|error| Error::damaged("a stored vector", error))
}

impl Snapshot<'_> {
    pub(crate) fn embedding(&self, id: MemoryId, model: ModelId) -> Result<Option<Embedding>> {
        let query = "SELECT embedding FROM embeddings WHERE memory = ? AND model = ?";
        let bytes = self.sql.column::<Vec<u8>>(query, params![id, model.0])?.pop();
        bytes.as_deref().map(decode).transpose()
    }

    /// The vectors that a memory got last, of whichever model.
    pub(crate) fn newest_embedding(&self, key: &Key) -> Result<Option<Embedding>> {
        let query = "SELECT embedding FROM memories JOIN embeddings ON memory = id
                     WHERE key = ? ORDER BY embeddings.rowid DESC LIMIT 1";
        let bytes = self.sql.column::<Vec<u8>>(query, params![key.as_str()])?.pop();
        bytes.as_deref().map(decode).transpose()
    }

    /// Visits the vectors of the memories that changed after `since`.
    pub(crate) fn for_each_embedding(
        &self,
        model: ModelId,
        since: Revision,
        mut visit: impl FnMut(MemoryId, Embedding),
    ) -> Result<()> {
        let query = match since {
            0 => "SELECT memory, embedding FROM embeddings NOT INDEXED WHERE model = ? AND 0 = ?",
            _ => {
                "SELECT memory, embedding FROM catalog CROSS JOIN embeddings ON memory = id
                 WHERE model = ? AND revision > ?"
            }
        };
        self.sql.for_each(query, params![model.0, since], |row| {
            visit(row.get(0)?, decode(&row.get::<Vec<u8>>(1)?)?);
            Ok(())
        })
    }

    pub(crate) fn still_unembedded(&self, ids: &[MemoryId], model: ModelId) -> Result<Vec<Memory>> {
        let mut memories = Vec::new();
        for &id in ids {
            if self.embedding(id, model)?.is_none() {
                memories.extend(self.memory_by_id(id)?);
            }
        }
        Ok(memories)
    }

    /// Fails if any stored vector cannot be read.
    pub(super) fn check_embeddings(&self) -> Result<()> {
        self.sql.for_each("SELECT embedding FROM embeddings", params![], |row| {
            decode(&row.get::<Vec<u8>>(0)?).map(drop)
        })
    }

    /// The memories outside the trash that changed after `since` and lack vectors, newest first.
    pub(crate) fn unembedded(&self, model: ModelId, since: Revision) -> Result<Vec<MemoryId>> {
        Ok(self.sql.column(
            "SELECT id FROM catalog WHERE revision > ? AND flags & ? = 0
                 AND NOT EXISTS (SELECT 1 FROM embeddings WHERE memory = id AND model = ?)
             ORDER BY revision DESC",
            params![since, Flags::DELETED, model.0],
        )?)
    }
}

impl Transaction<'_> {
    /// Keeps vectors, unless the memory has some of that model, or no longer has that text.
    pub(crate) fn put_embedding(&self, key: &Key, embedding: &Embedding) -> Result<()> {
        let query = "SELECT id FROM memories WHERE key = ? AND text_digest = ?";
        let found = self.sql.column(query, params![key.as_str(), embedding.text_digest])?.pop();
        let Some(id) = found else { return Ok(()) };
        let bytes = postcard::to_stdvec(embedding).expect("writing to a vector cannot fail");
        let insert = "INSERT OR IGNORE INTO embeddings VALUES (?, ?, ?)";
        if self.sql.execute(insert, params![id, embedding.model.0, bytes])? > 0 {
            self.revise_entry(id)?;
        }
        Ok(())
    }

    /// Like [`Self::put_embedding`], in place of that model's vectors.
    pub(crate) fn replace_embedding(&self, key: &Key, embedding: &Embedding) -> Result<()> {
        let delete = "DELETE FROM embeddings WHERE model = ?
                      AND memory IN (SELECT id FROM memories WHERE key = ? AND text_digest = ?)";
        self.sql
            .execute(delete, params![embedding.model.0, key.as_str(), embedding.text_digest])?;
        self.put_embedding(key, embedding)
    }

    pub(super) fn remove_embeddings(&self, id: MemoryId) -> Result<()> {
        self.sql.execute("DELETE FROM embeddings WHERE memory = ?", params![id])?;
        Ok(())
    }
}
