//! The replica at a glance, for a front end that shows it and follows its changes.

use std::collections::{BTreeSet, HashSet};

use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::Serialize;

use super::{Listing, Replica};
use crate::Result;
use crate::model::Memory;
use crate::store::{Counts, Label};

/// How much a replica holds, and what it can be filtered by.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Overview {
    /// How much it holds.
    pub counts: Counts,
    /// Every type with how many current memories have it, commonest first.
    pub types: Vec<(String, usize)>,
    /// Likewise, every project.
    pub projects: Vec<(String, usize)>,
    /// How many chats it holds.
    pub chats: usize,
}

/// A text that was rewritten in several ways, none of which has replaced the others.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Conflict {
    /// The text that they all grew from.
    pub original: Memory,
    /// Its current successors. Deleting or superseding all but one ends the conflict.
    pub rivals: Vec<Memory>,
}

impl Replica {
    /// A number that differs from this handle's last one if any process has written since: a
    /// memory, a link or the state of sync. It takes microseconds, so it can be polled.
    pub fn change_stamp(&self) -> Result<u64> {
        self.storage().stamp()
    }

    /// How much it holds.
    pub fn counts(&self) -> Result<Counts> {
        self.storage().read(|db| db.counts())
    }

    /// Counts the memories, their types and their projects.
    pub fn overview(&self) -> Result<Overview> {
        self.storage().read(|db| {
            let (types, projects) =
                (db.label_counts(Label::Type)?, db.label_counts(Label::Project)?);
            Ok(Overview { counts: db.counts()?, types, projects, chats: db.chat_ids()?.len() })
        })
    }

    /// How many memories on all pages of a listing were created in each month, such as `2025-03`
    /// in the user's zone. The newest comes first, and months without any are left out.
    pub fn timeline(&self, listing: &Listing) -> Result<Vec<(String, usize)>> {
        self.timeline_in(listing, &self.0.options.zone)
    }

    /// The same for someone in another zone.
    pub fn timeline_in(&self, listing: &Listing, zone: &TimeZone) -> Result<Vec<(String, usize)>> {
        self.0.save_uses_for(&listing.filter)?;
        let times = self
            .storage()
            .read(|db| db.creation_times(&listing.filter, listing.trash, listing.hidden()))?;
        let month_of = |time| {
            let local = zone.to_datetime(Timestamp::from(time));
            (local.year(), local.month())
        };
        let months: Vec<_> = times.into_iter().map(month_of).collect();
        let count = |run: &[(i16, i8)]| (format!("{:04}-{:02}", run[0].0, run[0].1), run.len());
        Ok(months.chunk_by(PartialEq::eq).map(count).collect())
    }

    /// Every open conflict.
    pub fn conflicts(&self) -> Result<Vec<Conflict>> {
        self.storage().read(|db| {
            let (mut conflicts, mut seen) = (Vec::new(), HashSet::new());
            for original in db.memories_by_id(&db.forks()?)? {
                let mut rivals = db.later(&original)?;
                rivals.retain(Memory::is_current);
                let keys: BTreeSet<_> = rivals.iter().map(|rival| rival.key.clone()).collect();
                if keys.len() > 1 && seen.insert(keys) {
                    conflicts.push(Conflict { original, rivals });
                }
            }
            Ok(conflicts)
        })
    }
}
