//! Keeps a fact from standing alone where a later memory may have changed it.
//!
//! A change is seldom worded like the fact, and matches a question worse. Two facts on one subject
//! may also both be true. So the later one is shown too, and leads only if it says that it is one.

use super::hits::Candidate;
use super::index::Index;
use crate::Result;
use crate::model::{Approval, Memory, Scale, Verdict, names_subject_of, reports_change};
use crate::store::{Flags, MemoryId, Snapshot};

/// What is stored within a day is a part of the same piece of work or import, unless it tells of a
/// change under the same tag, or without tags names the same subject.
const LATER_BY_DAYS: f64 = 1.0;
const MOST_FOLLOWERS: usize = 2;
/// A longer text holds many facts. Two of them on one subject are alike, and both true.
const FACT_BYTES: usize = 500;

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
/// One that is tagged as another subject needs this much more to lead, and otherwise marks nothing.
const OTHER_TAGS: f32 = 1.0;

/// How far behind the best hit a follower is put, and how far before it one that leads.
const BEHIND: f32 = 2.0;
const AHEAD: f32 = 0.05;

struct Follower<'a> {
    candidate: &'a mut Candidate,
    memory: Memory,
    merit: f32,
    leads: bool,
    casts_doubt: bool,
}

/// Lifts what follows up on the first of `ranked`, and notes that on it.
pub(super) fn follow_up<'a>(
    db: &Snapshot<'_>,
    index: &Index,
    scale: Scale,
    mut ranked: impl Iterator<Item = &'a mut Candidate>,
) -> Result<()> {
    let is_note =
        |it: &Candidate| it.parts.context == 0.0 && !index.belongings.of(it.id).is_document;
    let Some(first) = ranked.next().filter(|it| is_note(it)) else { return Ok(()) };
    let Some(fact) = statement(db, first.id)? else { return Ok(()) };
    let mut followers = Vec::new();
    for candidate in ranked.filter(|it| is_note(it) && it.parts.rating >= 0.0) {
        let Some(sequel) = Sequel::of(db, index, scale, (first.id, &fact), candidate.id)? else {
            continue;
        };
        let merit =
            sequel.closeness - PER_POINT_BEHIND * (first.parts.sum() - candidate.parts.sum());
        if merit >= SHOWN_FROM {
            let leads = sequel.leads();
            let casts_doubt =
                leads || sequel.says_so && !sequel.has_other_tags && merit >= DOUBTED_FROM;
            followers.push(Follower {
                candidate,
                memory: sequel.memory,
                merit,
                leads,
                casts_doubt,
            });
        }
    }
    followers.sort_by(|a, b| b.merit.total_cmp(&a.merit));
    followers.truncate(MOST_FOLLOWERS);
    // Of two that lead, the later one is the last word.
    followers.sort_by_key(|it| it.memory.created_at);
    let (best, mut lead) = (first.parts.sum(), 0.0);
    for Follower { candidate, memory, leads, casts_doubt, .. } in followers {
        lead += AHEAD;
        let wanted = if leads { best + lead } else { best - BEHIND };
        candidate.lift((wanted - candidate.parts.sum()).max(0.0));
        first.later.extend(casts_doubt.then_some(memory.key));
    }
    Ok(())
}

/// The newest memory that would lead a search for `fact`, and names its subject. It takes the
/// fact's place, so it must be surer than one that is only shown first.
pub(super) fn change_to(
    db: &Snapshot<'_>,
    index: &Index,
    scale: Scale,
    fact: &Memory,
) -> Result<Option<Memory>> {
    let id = db.memory_id(&fact.key)?.filter(|_| !is_retelling(fact));
    let Some((id, row)) = id.and_then(|id| Some((id, index.vectors.rows(id).next()?))) else {
        return Ok(None);
    };
    let probe = index.vectors.probe_of_row(row);
    let least = Some(scale.akin * (LEADS_FROM - SHARED_TAG - WORDS_OF_CHANGE));
    for later in index.timeline[index.position(id)..].iter().rev().map(|&it| it as MemoryId) {
        let belonging = index.belongings.of(later);
        if index.vectors.kinship_with(&probe, later) >= least
            && !index.entries[later].flags.intersects(Flags::SUPERSEDED)
            && !belonging.is_document
            && belonging.verdict != Some(Verdict::Down)
            && let Some(sequel) =
                Sequel::of(db, index, scale, (id, fact), later)?.filter(Sequel::leads)
            && names_subject_of(&sequel.memory.content, &fact.content)
        {
            return Ok(Some(sequel.memory));
        }
    }
    Ok(None)
}

/// Whether `later` reports a change, and names the subject of `fact` or has none that is nearer.
pub(super) fn may_outdate(
    db: &Snapshot<'_>,
    index: &Index,
    scale: Scale,
    fact: (MemoryId, &Memory),
    later: MemoryId,
    is_nearest: bool,
) -> Result<bool> {
    let names_subject = |it: &Sequel| names_subject_of(&it.memory.content, &fact.1.content);
    let sequel = Sequel::of(db, index, scale, fact, later)?;
    Ok(sequel.is_some_and(|it| it.says_so && is_nearest || it.leads() && names_subject(&it)))
}

/// A later memory on the subject of a fact.
struct Sequel {
    memory: Memory,
    closeness: f32,
    says_so: bool,
    has_other_tags: bool,
}

impl Sequel {
    fn of(
        db: &Snapshot<'_>,
        index: &Index,
        scale: Scale,
        (id, fact): (MemoryId, &Memory),
        later: MemoryId,
    ) -> Result<Option<Self>> {
        let kinship = kinship_if_later(index, id, later).map(|it| it / scale.akin);
        let Some(kinship) = kinship.filter(|it| it + SHARED_TAG + WORDS_OF_CHANGE >= 1.0) else {
            return Ok(None);
        };
        let is_short = |it: &Memory| fact.content.len().min(it.content.len()) <= FACT_BYTES;
        let is_open = |it: &Memory| is_short(it) && !Approval::is_given(&[fact, it]);
        let Some(memory) = statement(db, later)?.filter(is_open) else { return Ok(None) };
        let (says_so, shares_tag) =
            (reports_change(&memory.content), memory.shares_a_tag_with(fact));
        let is_apart = memory.created_at.days_since(fact.created_at) >= LATER_BY_DAYS
            || says_so
                && shares_tag.unwrap_or_else(|| names_subject_of(&memory.content, &fact.content));
        let closeness = kinship
            + SHARED_TAG * f32::from(shares_tag == Some(true))
            + WORDS_OF_CHANGE * f32::from(says_so);
        let has_other_tags = shares_tag == Some(false);
        Ok((is_apart && closeness >= 1.0).then_some(Self {
            memory,
            closeness,
            says_so,
            has_other_tags,
        }))
    }

    fn leads(&self) -> bool {
        self.says_so && self.closeness >= LEADS_FROM + OTHER_TAGS * f32::from(self.has_other_tags)
    }
}

pub(super) fn statement(db: &Snapshot<'_>, id: MemoryId) -> Result<Option<Memory>> {
    Ok(db.memory_by_id(id)?.filter(|it| !is_retelling(it)))
}

/// What retells neither changes a fact nor goes out of date.
fn is_retelling(memory: &Memory) -> bool {
    memory.has_type(&[Memory::SUMMARY_TYPE]) || memory.has_type(&Memory::SESSION_TYPES)
}

fn kinship_if_later(index: &Index, earlier: MemoryId, later: MemoryId) -> Option<f32> {
    let is_later = index.entries[later].created_at > index.entries[earlier].created_at;
    let is_follower = is_later && index.belongings.share_a_project(earlier, later);
    is_follower.then(|| index.vectors.kinship(earlier, later))?
}
