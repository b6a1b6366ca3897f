//! Ingested files, and the ingest of one that is sent along.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use waybook_core::{ChunkCounts, Key, Placed, State};

use super::requests::{Cut, Nothing, Paging};
use crate::ops::{self, Call, Contents, Filing, Listed};
use crate::peer::PeerMemory;

replies! {
    Documents { documents: Vec<Named> }
    Named { name: String, chunks: usize }
    Replaced { document: String, before: Vec<Key>, digest: String }
    Ingested {
        chunks: ChunkCounts, warnings: Vec<String>, keywords_only: Option<String>,
        placed: Option<Replaced>,
    }
}

pub(super) fn list(call: &Call, _: Nothing) -> Result<Documents> {
    let documents = call.documents()?.into_iter().map(|(name, chunks)| Named { name, chunks });
    Ok(Documents { documents: documents.collect() })
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Get {
    name: String,
    #[serde(flatten)]
    paging: Paging,
}

#[derive(serde::Serialize, JsonSchema)]
pub(super) struct Document {
    #[serde(flatten)]
    chunks: Listed<PeerMemory>,
    digest: String,
}

pub(super) fn get(call: &Call, Get { name, paging }: Get) -> Result<Document> {
    let ops::Document { mut chunks, digest } = call.document(&name)?;
    chunks.retain(|it| it.state() != State::Trashed);
    let (total, listing) = (chunks.len(), paging.listing());
    let chunks = Listed::new(paging.cut(chunks), total, &listing);
    Ok(Document { chunks: chunks.map(|it| Cut::default().one(it)), digest })
}

pub(super) fn set(call: &Call, contents: Contents) -> Result<Replaced> {
    let before = call.set_document(&contents)?.chunks.into_iter().map(|it| it.key).collect();
    replaced(call, contents.name, before)
}

fn replaced(call: &Call, document: String, before: Vec<Key>) -> Result<Replaced> {
    Ok(Replaced { digest: call.document(&document)?.digest, document, before })
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Upload {
    /// The file's name, whose extension gives its format
    name: String,
    /// For every chunk
    tags: Vec<String>,
    project: Option<String>,
    /// Replace instead whichever document has its name and half of its text, and no other
    by_text: bool,
}

pub(super) fn ingest(
    call: &Call,
    Upload { name, tags, project, by_text }: Upload,
) -> Result<Ingested> {
    let filing = Filing { project, ..Filing::default() };
    let report =
        call.ingest_upload(&name, by_text, ops::Ingest { tags, filing, ..Default::default() })?;
    let placed =
        report.placed.map(|Placed { document, before, .. }| replaced(call, document, before));
    Ok(Ingested {
        chunks: report.chunks,
        warnings: report.warnings.into_iter().map(|warning| warning.note).collect(),
        keywords_only: report.keywords_only,
        placed: placed.transpose()?,
    })
}
