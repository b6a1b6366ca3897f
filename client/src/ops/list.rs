//! Reading memories without a query.

use anyhow::{Result, ensure};
use jiff::tz::TimeZone;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use waybook_core::{Brief, Error, Key, Listing, Memory, Order, Replica, State};

use super::{Call, Selection};

/// They must fit in the request that changes them.
const MOST_KEYS: usize = 50_000;

#[derive(Default, Deserialize, JsonSchema)]
pub(crate) struct List {
    /// From 1
    #[schemars(range(min = 1))]
    pub(crate) page: Option<usize>,
    /// 1-100, default 20
    #[schemars(range(min = 1, max = 100))]
    pub(crate) page_size: Option<usize>,
    #[serde(flatten)]
    pub(crate) selection: Selection,
    /// Look in the trash instead
    pub(crate) trash: bool,
    /// Default true
    pub(crate) include_archived: Option<bool>,
    /// Default true
    pub(crate) include_superseded: Option<bool>,
    #[serde(skip)]
    pub(crate) containing: Option<String>,
    #[serde(skip)]
    pub(crate) order: Order,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Listed<M = Memory> {
    pub(crate) memories: Vec<M>,
    pub(crate) total: usize,
    pub(crate) page: usize,
    pub(crate) page_size: usize,
    pub(crate) total_pages: usize,
    pub(crate) has_more: bool,
}

impl Listed {
    pub(crate) fn new(memories: Vec<Memory>, total: usize, listing: &Listing) -> Self {
        let Listing { page, page_size, .. } = *listing;
        let total_pages = total.div_ceil(page_size);
        Self { memories, total, page, page_size, total_pages, has_more: page < total_pages }
    }

    pub(crate) fn map<M>(self, show: impl FnMut(&Memory) -> M) -> Listed<M> {
        let Self { memories, total, page, page_size, total_pages, has_more } = self;
        let memories = memories.iter().map(show).collect();
        Listed { memories, total, page, page_size, total_pages, has_more }
    }
}

impl List {
    pub(crate) fn pages(&self) -> Listing {
        let mut listing = Listing::default().with_order(self.order);
        listing.containing.clone_from(&self.containing);
        listing.page = self.page.unwrap_or(listing.page);
        listing.page_size = self.page_size.unwrap_or(listing.page_size);
        listing
    }

    fn listing(self, replica: &Replica) -> Result<Listing> {
        Ok((self.pages().with_trash(self.trash))
            .with_include_archived(self.include_archived.unwrap_or(true))
            .with_include_superseded(self.include_superseded.unwrap_or(true))
            .with_filter(self.selection.filter(replica)?))
    }
}

impl Call {
    pub(crate) fn list(&self, request: List) -> Result<Listed> {
        let replica = self.reader()?;
        let listing = request.listing(&replica)?;
        let mut page = replica.list(&listing)?;
        page.memories.iter_mut().for_each(|it| it.book = replica.shared_name().map(Into::into));
        Ok(Listed::new(page.memories, page.total, &listing))
    }

    /// The keys of those on all pages.
    pub(crate) fn list_keys(&self, request: List) -> Result<Vec<Key>> {
        let replica = self.reader()?;
        let keys = replica.list_keys(&request.listing(&replica)?.with_page_size(MOST_KEYS + 1))?;
        let limit = format!("{MOST_KEYS} memories");
        ensure!(keys.len() <= MOST_KEYS, Error::TooLarge { what: "the selection", limit });
        Ok(keys)
    }

    /// How many of the memories are of each month.
    pub(crate) fn timeline(&self, request: List, zone: &TimeZone) -> Result<Vec<(String, usize)>> {
        let replica = self.reader()?;
        Ok(replica.timeline_in(&request.listing(&replica)?, zone)?)
    }

    pub(crate) fn get(&self, key: &str, include_trashed: bool) -> Result<Memory> {
        let replica = self.reader()?;
        let mut memory = replica.get(key)?;
        memory.book = replica.shared_name().map(Into::into);
        ensure!(include_trashed || memory.state() != State::Trashed, Error::Trashed(memory.key));
        Ok(memory)
    }

    pub(crate) fn brief(&self, project: Option<String>) -> Result<Brief> {
        Ok(self.readers()?.books.brief(project.as_deref())?)
    }
}
