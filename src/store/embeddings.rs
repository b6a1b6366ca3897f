//! The vectors of memories and exchanges, by model.

use waybook_sql::params;

use super::texts::Tables;
use super::{Flags, MemoryId, Revision, Snapshot, Texts, Transaction};
use crate::model::{Embedding, Key, ModelId};
use crate::{Error, Result};

pub(super) fn decode(bytes: &[u8]) -> Result<Embedding> {
    postcard::from_bytes(bytes).map_err(|error| Error::damaged("a stored vector", error))
}

impl Snapshot<'_> {
    pub(crate) fn embedding(
        &self,
        texts: Texts,
        id: usize,
        model: ModelId,
    ) -> Result<Option<Embedding>> {
        let Tables { embeddings, owner, .. } = texts.tables();
        let query = format!("SELECT embedding FROM {embeddings} WHERE {owner} = ? AND model = ?");
        let bytes = self.sql.column::<Vec<u8>>(&query, params![id, model.0])?.pop();
        bytes.as_deref().map(decode).transpose()
    }

    /// The vectors that a text got last, of whichever model.
    pub(crate) fn newest_embedding(&self, texts: Texts, key: &Key) -> Result<Option<Embedding>> {
        let Tables { rows, embeddings, owner, .. } = texts.tables();
        let query = format!(
            "SELECT embedding FROM {rows} JOIN {embeddings} ON {owner} = id
             WHERE key = ? ORDER BY {embeddings}.rowid DESC LIMIT 1"
        );
        let bytes = self.sql.column::<Vec<u8>>(&query, params![key.as_str()])?.pop();
        bytes.as_deref().map(decode).transpose()
    }

    /// Visits the vectors of the texts that changed after `since`.
    pub(crate) fn for_each_embedding(
        &self,
        texts: Texts,
        model: ModelId,
        since: Revision,
        mut visit: impl FnMut(usize, Embedding),
    ) -> Result<()> {
        let Tables { catalog, embeddings, owner, .. } = texts.tables();
        let source = match since {
            0 => format!("{embeddings} NOT INDEXED WHERE 0 = ?"),
            _ => format!("{catalog} CROSS JOIN {embeddings} ON {owner} = id WHERE revision > ?"),
        };
        let query = format!("SELECT {owner}, embedding FROM {source} AND model = ?");
        self.sql.for_each(&query, params![since, model.0], |row| {
            visit(row.get(0)?, decode(&row.get::<Vec<u8>>(1)?)?);
            Ok(())
        })
    }

    /// Fails if any stored vector cannot be read.
    pub(super) fn check_embeddings(&self) -> Result<()> {
        let query =
            "SELECT embedding FROM embeddings UNION ALL SELECT embedding FROM chat_embeddings";
        self.sql.for_each(query, params![], |row| decode(&row.get::<Vec<u8>>(0)?).map(drop))
    }

    /// The texts outside the trash that changed after `since` and lack vectors, newest first.
    pub(crate) fn unembedded(
        &self,
        texts: Texts,
        model: ModelId,
        since: Revision,
    ) -> Result<Vec<usize>> {
        let Tables { catalog, embeddings, owner, .. } = texts.tables();
        let query = format!(
            "SELECT id FROM {catalog} WHERE revision > ? AND flags & ? = 0
                 AND NOT EXISTS (SELECT 1 FROM {embeddings} WHERE {owner} = id AND model = ?)
             ORDER BY revision DESC"
        );
        Ok(self.sql.column(&query, params![since, Flags::DELETED, model.0])?)
    }
}

impl Transaction<'_> {
    /// Keeps vectors, unless the key has some of that model, or no longer has that text.
    pub(crate) fn put_embedding(
        &self,
        texts: Texts,
        key: &Key,
        embedding: &Embedding,
    ) -> Result<()> {
        let Tables { rows, embeddings, .. } = texts.tables();
        let query = format!("SELECT id FROM {rows} WHERE key = ? AND text_digest = ?");
        let found = self.sql.column(&query, params![key.as_str(), embedding.text_digest])?.pop();
        let Some(id) = found else { return Ok(()) };
        let bytes = postcard::to_stdvec(embedding).expect("writing to a vector cannot fail");
        let insert = format!("INSERT OR IGNORE INTO {embeddings} VALUES (?, ?, ?)");
        if self.sql.execute(&insert, params![id, embedding.model.0, bytes])? > 0 {
            self.revise_entry(texts, id)?;
        }
        Ok(())
    }

    /// Like [`Self::put_embedding`], in place of a memory's vectors of that model.
    pub(crate) fn replace_embedding(&self, key: &Key, embedding: &Embedding) -> Result<()> {
        let delete = "DELETE FROM embeddings WHERE model = ?
                      AND memory IN (SELECT id FROM memories WHERE key = ? AND text_digest = ?)";
        self.sql
            .execute(delete, params![embedding.model.0, key.as_str(), embedding.text_digest])?;
        self.put_embedding(Texts::Memories, key, embedding)
    }

    pub(super) fn remove_embeddings(&self, id: MemoryId) -> Result<()> {
        self.sql.execute("DELETE FROM embeddings WHERE memory = ?", params![id])?;
        Ok(())
    }
}
