//! What needs a person's look.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use waybook_core::{Key, Review};

use super::Call;

const DEFAULT_DEPTH: usize = 2000;

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Ruling {
    /// All the memories of a doubt, or the rivals of a conflict
    #[schemars(extend("required" = true))]
    content_hashes: Vec<Key>,
    /// The one that takes the others' place. Without it, all are right as they are
    keep: Option<Key>,
    /// Take this ruling back
    undo: bool,
}

impl Call {
    pub(crate) fn review(&self, depth: Option<usize>) -> Result<Review> {
        Ok(self.reader()?.review(depth.unwrap_or(DEFAULT_DEPTH), &*self.progress)?)
    }

    pub(crate) fn settle(&self, Ruling { content_hashes, keep, undo }: Ruling) -> Result<()> {
        let (replica, keep) = (self.writer()?, keep.as_ref());
        Ok(if undo {
            replica.reopen(&content_hashes, keep)
        } else {
            replica.settle(&content_hashes, keep)
        }?)
    }
}
