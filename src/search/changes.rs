//! Keeps a fact from standing alone where a later memory may have changed it.
//!
//! A change is seldom worded like the fact, and matches a question worse. Two facts on one subject
//! may also both be true. So the later one is shown too, and leads only if it says that it is one.

use super::hits::Candidate;
use super::index::Index;
use crate::Result;
use crate::model::{Scale, reports_change};
use crate::store::{MemoryId, Snapshot};

/// What is stored within a day is a part of the same piece of work.
const LATER_BY_DAYS: f64 = 1.0;
const MOST_FOLLOWERS: usize = 2;

/// These add to a later memory's kinship, in units of the least for one subject.
const SHARED_TAG: f32 = 0.5;
const WORDS_OF_CHANGE: f32 = 0.25;
/// Each point of score by which it is behind takes this away again.
const PER_POINT_BEHIND: f32 = 0.15;
/// With what is left, it is shown. With words of change too, it marks the best hit.
const SHOWN_FROM: f32 = 0.5;
const DOUBTED_FROM: f32 = 1.0;
/// With words of change, and this close, it leads however well the fact matches.
const LEADS_FROM: f32 = 2.0;

/// How far behind the best hit a follower is put, and how far before it one that leads.
const BEHIND: f32 = 2.0;
const AHEAD: f32 = 0.01;

/// Lifts what follows up on the best of `ranked`, and notes that on it.
pub(super) fn follow_up(
    db: &Snapshot<'_>,
    index: &Index,
    scale: Scale,
    ranked: &mut [Candidate],
) -> Result<()> {
    let is_note =
        |it: &Candidate| it.parts.context == 0.0 && !index.belongings.of(it.id).is_document;
    let Some((first, others)) = ranked.split_first_mut().filter(|it| is_note(it.0)) else {
        return Ok(());
    };
    let tags = db.memory_by_id(first.id)?.map(|it| it.tags).unwrap_or_default();
    let mut followers = Vec::new();
    for other in others.iter_mut().filter(|it| is_note(it)) {
        let kinship = kinship_if_later(index, first.id, other.id).map(|it| it / scale.akin);
        let Some(kinship) = kinship.filter(|it| it + SHARED_TAG + WORDS_OF_CHANGE >= 1.0) else {
            continue;
        };
        let Some(memory) = db.memory_by_id(other.id)? else { continue };
        let says_so = reports_change(&memory.content);
        let shares_tag = memory.tags.iter().any(|tag| tags.contains(tag));
        let closeness =
            kinship + SHARED_TAG * f32::from(shares_tag) + WORDS_OF_CHANGE * f32::from(says_so);
        let gap = first.parts.sum() - other.parts.sum();
        let merit = closeness - PER_POINT_BEHIND * gap;
        let lift = if says_so && closeness >= LEADS_FROM { gap + AHEAD } else { gap - BEHIND };
        if closeness >= 1.0 && merit >= SHOWN_FROM && other.parts.rating >= 0.0 {
            let doubt = (says_so && merit >= DOUBTED_FROM).then_some(memory.key);
            followers.push((merit, lift.max(0.0), doubt, other));
        }
    }
    followers.sort_by(|a, b| b.0.total_cmp(&a.0));
    for (_, lift, doubt, follower) in followers.into_iter().take(MOST_FOLLOWERS) {
        follower.lift(lift);
        first.later.extend(doubt);
    }
    ranked.sort_by(|a, b| b.score.total_cmp(&a.score));
    Ok(())
}

fn kinship_if_later(index: &Index, earlier: MemoryId, later: MemoryId) -> Option<f32> {
    let gap = index.entries[later].created_at.days_since(index.entries[earlier].created_at);
    let is_follower = gap >= LATER_BY_DAYS && index.belongings.share_a_project(earlier, later);
    is_follower.then(|| index.vectors.kinship(earlier, later))?
}
