//! Finds the memories that say nearly the same as a new text, or that it may replace.

use super::belonging::Belonging;
use super::index::Index;
use super::vectors::{Probe, QueryVector};
use crate::Result;
use crate::model::{Embedding, Memory, Scale, query_terms};
use crate::store::{Flags, Snapshot, Texts};

/// A correction changes the very word that carries the meaning: "Ida lives in Porto". So texts
/// that are only related are alike too, if they share most of their terms.
const SHARED_TERMS: f32 = 0.6;

const CANDIDATES: usize = 8;
const NAMED: usize = 3;

pub(crate) struct NewText<'a> {
    pub(crate) content: &'a str,
    pub(crate) embedding: &'a Embedding,
    pub(crate) project: Option<&'a str>,
}

/// Current memories of a text's project or of none, closest first.
#[derive(Default)]
pub(crate) struct Kin {
    /// With their cosines.
    pub(crate) near_duplicates: Vec<(Memory, f32)>,
    /// Others on its subject.
    pub(crate) replaceable: Vec<Memory>,
}

pub(super) fn kin(
    db: &Snapshot<'_>,
    index: &Index,
    text: &NewText<'_>,
    scale: Scale,
) -> Result<Kin> {
    let (Index { vectors, belongings, .. }, unit) = (index, text.embedding.centroid());
    let probe = vectors.probe(&unit, index.timeline.len());
    let own = belongings.names_of(text.project);
    let is_near = |home: &Vec<String>| home.is_empty() || home.iter().any(|it| own.contains(it));
    let is_near = Vec::from_iter(belongings.homes.iter().map(is_near));
    let hidden = Flags::DELETED | Flags::SUPERSEDED | Flags::ARCHIVED;
    let current = (0..index.entries.len()).filter(|&id| {
        let Belonging { home, is_general, .. } = belongings.of(id);
        !index.entries[id].flags.intersects(hidden) && (is_general || is_near[home as usize])
    });
    let cosine = |probe: &Probe, id| Some(vectors.cosine(probe, vectors.rows(id).next()?));

    let mut kin = Kin::default();
    for id in probe.best(current, CANDIDATES, cosine) {
        let is_replaceable = vectors.kinship_with(&probe, id) >= Some(scale.replacing)
            && !belongings.of(id).is_document;
        let cosine = cosine(&probe, id).filter(|&it| it >= scale.related || is_replaceable);
        let Some(cosine) = cosine else { continue };
        let Some(memory) = db.memory_by_id(id)?.filter(|it| it.content != text.content) else {
            continue;
        };
        if are_alike(text.content, &memory.content, cosine, scale) {
            kin.near_duplicates.push((memory, cosine.min(1.0)));
        } else if is_replaceable {
            kin.replaceable.push(memory);
        }
    }
    kin.near_duplicates.truncate(NAMED);
    Ok(kin)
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

/// The exact cosine of a text's best passage, and where that is.
pub(super) fn best_passage(
    db: &Snapshot<'_>,
    texts: Texts,
    id: usize,
    query: &QueryVector,
) -> Result<Option<(f32, std::ops::Range<usize>)>> {
    let passages = db
        .embedding(texts, id, query.space.model)?
        .into_iter()
        .flat_map(|embedding| embedding.passages);
    Ok(passages.map(|it| (it.vector.dot(&query.unit), it.span)).max_by(|a, b| a.0.total_cmp(&b.0)))
}
