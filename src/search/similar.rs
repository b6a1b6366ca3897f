//! Finds the memories that say nearly the same as a text.

use super::index::Index;
use super::vectors::Probe;
use crate::Result;
use crate::model::{Embedding, Memory, ModelId, Scale, query_terms};
use crate::store::{Flags, MemoryId, Snapshot};

/// A correction changes the very word that carries the meaning: "Ida lives in Porto". So texts
/// that are only related are alike too, if they share most of their terms.
const SHARED_TERMS: f32 = 0.6;

const CANDIDATES: usize = 8;
const NAMED: usize = 3;

/// Current memories that are near duplicates of a text, with their cosines, closest first.
pub(super) fn near_duplicates(
    db: &Snapshot<'_>,
    index: &Index,
    content: &str,
    embedding: &Embedding,
    scale: Scale,
) -> Result<Vec<(Memory, f32)>> {
    let (vectors, unit) = (&index.vectors, embedding.centroid());
    let probe = vectors.probe(&unit, index.timeline.len());
    let hidden = Flags::DELETED | Flags::SUPERSEDED | Flags::ARCHIVED;
    let current = index.entries.iter().enumerate().filter(|(_, it)| !it.flags.intersects(hidden));
    let cosine = |probe: &Probe, id| Some(vectors.cosine(probe, vectors.rows(id).next()?));

    let mut found = Vec::new();
    for id in probe.best(current.map(|(id, _)| id), CANDIDATES, cosine) {
        if let Some(cosine) = cosine(&probe, id).filter(|&it| it >= scale.related)
            && let Some(memory) = db.memory_by_id(id)?
            && memory.content != content
            && are_alike(content, &memory.content, cosine, scale)
        {
            found.push((memory, cosine.min(1.0)));
        }
    }
    found.truncate(NAMED);
    Ok(found)
}

pub(crate) fn are_alike(one: &str, other: &str, cosine: f32, scale: Scale) -> bool {
    cosine >= scale.same || (cosine >= scale.related && term_overlap(one, other) >= SHARED_TERMS)
}

/// From 0 to 1: twice the shared terms, over the terms of both.
fn term_overlap(one: &str, other: &str) -> f32 {
    let (one, other) = (query_terms(one), query_terms(other));
    let shared = one.iter().filter(|term| other.binary_search(term).is_ok()).count();
    2.0 * shared as f32 / (one.len() + other.len()).max(1) as f32
}

/// The exact cosine of a memory's best passage, and where that is.
pub(super) fn best_passage(
    db: &Snapshot<'_>,
    id: MemoryId,
    (model, query): (ModelId, &[f32]),
) -> Result<Option<(f32, std::ops::Range<usize>)>> {
    let passages = db.embedding(id, model)?.into_iter().flat_map(|embedding| embedding.passages);
    Ok(passages.map(|it| (it.vector.dot(query), it.span)).max_by(|a, b| a.0.total_cmp(&b.0)))
}
