//! Walks the links between memories, at a chosen time.

mod joining;
mod linking;
#[cfg(test)]
mod tests;
mod walk;

use std::collections::BTreeSet;

use derive_setters::Setters;
pub(crate) use joining::Graph;
pub(crate) use linking::{end_link, end_links_between, make_link};
use serde::Serialize;

use crate::Result;
use crate::model::{Key, Link, Memory, Time};

/// Which links count. The default is all that are true now.
#[derive(Clone, Debug, Default, PartialEq, Eq, Setters)]
#[non_exhaustive]
#[setters(prefix = "with_", into, strip_option)]
pub struct Viewpoint {
    /// What was true at this time. Without it, at `known_at`, or else now.
    pub as_of: Option<Time>,
    /// What we believed at this time, leaving out what we learned later.
    pub known_at: Option<Time>,
    /// Only links of this type, in any case.
    pub link_type: Option<String>,
}

/// Memories, and the links between them.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Subgraph {
    /// Nearest first, beginning with the start.
    pub nodes: Vec<Node>,
    /// The links among the nodes.
    pub links: Vec<Link>,
    /// Whether more memories were in reach than a walk returns.
    pub truncated: bool,
}

/// A memory that a walk reached.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Node {
    /// The memory.
    pub memory: Memory,
    /// How many links it is from the start.
    pub distance: usize,
}

/// What we learned about links since some time. A link can be in both lists.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Changes {
    /// By `recorded_at`, newest first.
    pub created: Vec<Link>,
    /// By `invalidated_at`, newest first.
    pub invalidated: Vec<Link>,
}

impl Graph<'_> {
    /// The version whose links a user means by a key: the current one.
    pub(crate) fn start(&mut self, key: &str) -> Result<Memory> {
        let named = self.db.resolve_untrashed(key)?;
        let current = self.db.current_versions(&named.key)?.into_iter().next();
        current.map_or(Ok(named), |key| self.db.existing(&key))
    }

    /// Every link that a memory ever had, in both directions, by `valid_from`.
    pub(crate) fn history(&mut self, key: &Key) -> Result<Vec<Link>> {
        Ok(self.links_of(key, None)?.into_iter().map(|it| it.link).collect())
    }

    /// A memory's direct links that count from `viewpoint`, by `valid_from`.
    pub(crate) fn links_seen(
        &mut self,
        key: &Key,
        viewpoint: &Viewpoint,
        now: Time,
    ) -> Result<Vec<Link>> {
        let Viewpoint { as_of, known_at, link_type } = viewpoint;
        let counts = |link: &Link| {
            link_type.as_ref().is_none_or(|it| it.eq_ignore_ascii_case(&link.link_type))
                && link.is_valid_at(as_of.or(*known_at).unwrap_or(now))
        };
        Ok(self.links_of(key, *known_at)?.into_iter().map(|it| it.link).filter(counts).collect())
    }

    pub(crate) fn changes(&mut self, since: Time) -> Result<Changes> {
        let (mut starts, mut links) = (BTreeSet::new(), Vec::new());
        for link in self.db.links_changed_since(since)? {
            starts.extend(self.ends_of(&link)?.into_iter().map(|(from, _)| from));
        }
        for start in starts {
            links.extend(self.history(&start)?.into_iter().filter(|link| link.from == start));
        }
        links.sort_by(|a, b| (a.valid_from, &a.id).cmp(&(b.valid_from, &b.id)));
        let newest_first = |time: fn(&Link) -> Option<Time>| {
            let mut links: Vec<_> =
                links.iter().filter(|it| time(it) >= Some(since)).cloned().collect();
            links.sort_by_key(|link| std::cmp::Reverse(time(link)));
            links
        };
        let created = newest_first(|link| Some(link.recorded_at));
        Ok(Changes { created, invalidated: newest_first(|link| link.invalidated_at) })
    }
}
