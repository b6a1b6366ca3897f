//! Getting, listing and searching.

use derive_setters::Setters;
use serde::Serialize;

use super::Replica;
use crate::model::{Filter, Memory};
use crate::search::{Found, Search};
use crate::store::{Flags, Label};
use crate::{Error, Result};

/// Which memories to list.
#[derive(Clone, Debug, Setters)]
#[non_exhaustive]
#[setters(prefix = "with_", into, strip_option)]
pub struct Listing {
    /// Which memories may be listed.
    pub filter: Filter,
    /// Whether archived memories are listed, as they are by default.
    pub include_archived: bool,
    /// Whether memories with a successor are listed, as they are by default.
    pub include_superseded: bool,
    /// Lists the trash instead.
    pub trash: bool,
    /// Counting from 1.
    #[setters(into = false)]
    pub page: usize,
    /// 20 by default.
    #[setters(into = false)]
    pub page_size: usize,
}

impl Default for Listing {
    fn default() -> Self {
        Self {
            filter: Filter::default(),
            include_archived: true,
            include_superseded: true,
            trash: false,
            page: 1,
            page_size: 20,
        }
    }
}

impl Listing {
    pub(super) fn hidden(&self) -> Flags {
        Flags::empty()
            .with(Flags::ARCHIVED, !self.include_archived)
            .with(Flags::SUPERSEDED, !self.include_superseded)
    }
}

/// One page of a list.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Page {
    /// Newest first.
    pub memories: Vec<Memory>,
    /// How many there are on all pages.
    pub total: usize,
}

/// A memory's other versions.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Versions {
    /// Those that it replaced, nearest first.
    pub earlier: Vec<Memory>,
    /// Those that replaced it, nearest first.
    pub later: Vec<Memory>,
    /// Other current successors of the same text. Deleting or superseding one ends the conflict.
    pub rivals: Vec<Memory>,
}

impl Replica {
    /// The memory with this key, or whose hash alone starts with it. It may be in the trash.
    pub fn get(&self, key: &str) -> Result<Memory> {
        self.storage().read(|db| db.resolve(key))
    }

    /// A memory's other versions.
    pub fn versions(&self, key: &str) -> Result<Versions> {
        self.storage().read(|db| {
            let memory = db.resolve(key)?;
            let (earlier, later) = (db.earlier(&memory)?, db.later(&memory)?);
            Ok(Versions { earlier, later, rivals: db.rivals(&memory)? })
        })
    }

    /// Lists memories, newest first.
    pub fn list(&self, listing: &Listing) -> Result<Page> {
        let Some(pages_before) = listing.page.checked_sub(1) else {
            return Err(Error::invalid("page", "pages count from 1"));
        };
        self.0.save_uses_for(&listing.filter)?;
        let range = (pages_before.saturating_mul(listing.page_size), listing.page_size);
        self.storage().read(|db| {
            let (ids, total) =
                db.select_except(&listing.filter, listing.trash, listing.hidden(), range)?;
            Ok(Page { memories: db.memories_by_id(&ids)?, total })
        })
    }

    /// Every tag outside the trash with how many memories have it, commonest first.
    pub fn tags(&self) -> Result<Vec<(String, usize)>> {
        self.storage().read(|db| db.label_counts(Label::Tag))
    }

    /// Searches. Without a model it goes by keywords, and says so in [`Found::keywords_only`].
    pub fn search(&self, search: &Search) -> Result<Found> {
        self.alone().search(search)
    }
}

impl super::Inner {
    pub(super) fn save_uses_for(&self, filter: &Filter) -> Result<()> {
        if filter.unused_since.is_some() { self.save_uses() } else { Ok(()) }
    }
}
