//! Ingested files as wholes.

use anyhow::{Result, ensure};
use schemars::JsonSchema;
use serde::Deserialize;
use waybook_core::{Error, Key, Memory};

use super::{Call, digest};

pub(crate) struct Document {
    pub(crate) chunks: Vec<Memory>,
    pub(crate) digest: String,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Contents {
    pub(crate) name: String,
    /// The hashes of chunks that it once had, in order. Without any, it is removed
    chunks: Vec<Key>,
    /// Refuse unless the document still has this digest
    if_digest: Option<String>,
}

impl Call {
    pub(crate) fn document(&self, name: &str) -> Result<Document> {
        let chunks = self.reader()?.document(name)?;
        Ok(Document { digest: digest(chunks.iter().map(|it| it.key.as_str())), chunks })
    }

    /// Returns what it was before.
    pub(crate) fn set_document(
        &self,
        Contents { name, chunks, if_digest }: &Contents,
    ) -> Result<Document> {
        let (replica, before) = (self.writer()?, self.document(name)?);
        ensure!(if_digest.iter().all(|it| *it == before.digest), Error::Changed("the document"));
        replica.set_document(name, chunks, &*self.progress)?;
        Ok(before)
    }
}
