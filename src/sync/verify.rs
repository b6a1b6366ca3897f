//! Compares a replica with the log by hashes, trusting nothing that the replica remembers of it.

use std::collections::HashMap;
use std::ops::ControlFlow;

use serde::Serialize;

use super::Engine;
use super::entry::{self, Content};
use crate::store::Obstacle;
use crate::{Error, Result};

/// How a replica and its log compare, record by record.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Verification {
    /// Records that are the same in both.
    pub equal: usize,
    /// Records that both have, with different contents.
    pub different: usize,
    /// Records of which the log has no readable entry.
    pub only_here: usize,
    /// Records that this replica lacks.
    pub only_in_log: usize,
    /// Entries that cannot be read.
    pub unreadable: usize,
    /// Those of them that have another key, as a device has that was shut out.
    pub foreign: usize,
}

impl Verification {
    /// Whether the two hold exactly the same, apart from foreign entries.
    pub fn agrees(&self) -> bool {
        self.different + self.only_here + self.only_in_log == 0 && self.unreadable == self.foreign
    }
}

impl Engine<'_> {
    /// Compares. Where the two differ, the next round reads all again, and so repairs both.
    pub(crate) fn verify(&self) -> Result<Verification> {
        let mut logged = HashMap::new();
        let mut read = 0;
        let _ = self.scan(|entry| {
            match entry::open(self.keys, entry) {
                Err(Obstacle::OtherKey) if entry.record == entry::KEY_CHECK => {
                    return Err(Error::WrongKey);
                }
                Ok(Content::KeyCheck { .. }) => None,
                Ok(Content::Record(it, _)) => logged.insert(entry.record, Ok(it.record.digest())),
                Err(obstacle) => logged.insert(entry.record, Err(obstacle)),
            };
            read += 1;
            self.progress.step("Verifying", read, None).map(ControlFlow::Continue)
        })?;

        let unreadable = logged.values().filter(|digest| digest.is_err()).count();
        let foreign = logged.values().filter(|it| **it == Err(Obstacle::OtherKey)).count();
        let mut found = Verification { unreadable, foreign, ..Verification::default() };
        self.store.read(|db| {
            db.for_each_digest(|id, digest| match logged.remove(&id).and_then(Result::ok) {
                Some(theirs) if theirs == digest => found.equal += 1,
                Some(_) => found.different += 1,
                None => found.only_here += 1,
            })
        })?;
        found.only_in_log = logged.values().flatten().count();
        if !found.agrees() {
            super::start_over(self.store)?;
        }
        Ok(found)
    }
}
