//! Finds the pairs of memories of which one may be too many.

use std::ops::Range;

use super::changes::{may_outdate, statement};
use super::index::Index;
use super::similar::are_alike;
use crate::Result;
use crate::model::{Approval, Doubt, DoubtKind, Scale};
use crate::store::{Flags, MemoryId, Snapshot};

const NEIGHBOURS: usize = 4;

/// Compares some memories, counted from the newest, with all before them. Also returns how many
/// there are to compare.
pub(super) fn find(
    db: &Snapshot<'_>,
    index: &Index,
    scale: Scale,
    among: Range<usize>,
) -> Result<(Vec<Doubt>, usize)> {
    let (Index { vectors, belongings, entries, .. }, mut doubts) = (index, Vec::new());
    let mut written = Vec::from_iter(index.timeline.iter().map(|&id| id as MemoryId));
    written.retain(|&id| {
        let is_hidden = entries[id].flags.intersects(Flags::SUPERSEDED | Flags::ARCHIVED);
        !is_hidden && !belongings.of(id).is_document && !vectors.rows(id).is_empty()
    });
    for (place, &later) in written.iter().enumerate().rev().skip(among.start).take(among.len()) {
        let (probe, is_near) =
            (vectors.probe_like(later, place), belongings.homes_shared_with(later));
        let before = written[..place].iter().copied();
        let before = before.filter(|&id| is_near[belongings.of(id).home as usize]);
        let mut nearest =
            probe.best(before, NEIGHBOURS, |probe, id| vectors.kinship_with(probe, id));
        let cosine = |id| vectors.cosine(&probe, vectors.rows(id).start);
        nearest.retain(|&id| {
            cosine(id) >= scale.related || vectors.kinship(id, later) >= Some(scale.akin / 2.0)
        });
        let nearest = Vec::from_iter(nearest.into_iter().map(|id| (id, cosine(id))));
        doubts.extend(around(db, index, scale, later, &nearest)?);
    }
    Ok((doubts, written.len()))
}

/// `nearest` are earlier memories with their cosines. Only the first of them that may be on its
/// subject is taken for what `id` changes: the others are seldom more than related.
fn around(
    db: &Snapshot<'_>,
    index: &Index,
    scale: Scale,
    id: MemoryId,
    nearest: &[(MemoryId, f32)],
) -> Result<Vec<Doubt>> {
    let (mut doubts, mut has_guessed) = (Vec::new(), false);
    let Some(later) = statement(db, id)? else { return Ok(doubts) };
    // A conflict is settled as one.
    let rivals = db.rivals(&later)?;
    for &(other, cosine) in nearest {
        let Some(earlier) = statement(db, other)?.filter(|it| !rivals.contains(it)) else {
            continue;
        };
        let is_guess = !has_guessed && earlier.shares_a_tag_with(&later) != Some(false);
        has_guessed |= is_guess;
        let kind = match () {
            () if Approval::is_given(&[&earlier, &later]) => continue,
            () if may_outdate(db, index, scale, (other, &earlier), id, is_guess)? => {
                DoubtKind::Outdated
            }
            () if are_alike(&earlier.content, &later.content, cosine, scale) => {
                DoubtKind::Duplicate
            }
            () => continue,
        };
        doubts.push(Doubt { kind, memories: vec![earlier, later.clone()] });
    }
    Ok(doubts)
}
