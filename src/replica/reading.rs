//! Getting, listing and searching.

use derive_setters::Setters;
use serde::Serialize;

use super::Replica;
use crate::model::{Filter, Key, Memory, Order};
use crate::search::{Found, Search, holders_of};
use crate::store::{Flags, Label, MemoryId, Snapshot};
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
    /// A text that each must hold, in any case.
    pub containing: Option<String>,
    /// Newest first by default.
    pub order: Order,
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
            containing: None,
            order: Order::Newest,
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

    /// Those on its page, and how many there are on all.
    fn select(&self, db: &Snapshot<'_>) -> Result<(Vec<MemoryId>, usize)> {
        let pages_before = self.page.checked_sub(1);
        let pages_before = pages_before.ok_or(Error::invalid("page", "pages count from 1"))?;
        let (skip, take) = (pages_before.saturating_mul(self.page_size), self.page_size);
        let select =
            |range| db.select_in_order(&self.filter, self.trash, self.hidden(), self.order, range);
        let Some(text) = &self.containing else { return select((skip, take)) };
        let (holders, mut ids) = (holders_of(db, text)?, select((0, usize::MAX))?.0);
        ids.retain(|id| holders.contains(id));
        Ok((ids.iter().copied().skip(skip).take(take).collect(), ids.len()))
    }
}

/// One page of a list.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Page {
    /// In the listing's order.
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

    /// Lists memories.
    pub fn list(&self, listing: &Listing) -> Result<Page> {
        self.0.save_uses_for(&listing.filter)?;
        self.storage().read(|db| {
            let (ids, total) = listing.select(db)?;
            Ok(Page { memories: db.memories_by_id(&ids)?, total })
        })
    }

    /// Only the keys of what [`Self::list`] gives, which suits a long page.
    pub fn list_keys(&self, listing: &Listing) -> Result<Vec<Key>> {
        self.0.save_uses_for(&listing.filter)?;
        self.storage().read(|db| {
            listing.select(db)?.0.into_iter().filter_map(|id| db.key_of(id).transpose()).collect()
        })
    }

    /// Every tag of a current memory with how many have it, commonest first.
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
