//! Walks the links between memories, at a chosen time.

mod linking;
#[cfg(test)]
mod tests;
pub(crate) mod versions;
mod walk;

pub(crate) use linking::{copy_links, end_links, make_link};
use serde::Serialize;
pub(crate) use walk::{neighbourhood, shortest_path};

use crate::Result;
use crate::model::{Key, Link, Memory, Time};
use crate::store::Snapshot;

/// Which links count. The default is all that are true now.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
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

/// Every link that a memory ever had, in both directions, by `valid_from`.
pub(crate) fn history(db: &Snapshot<'_>, key: &Key) -> Result<Vec<Link>> {
    without_trash(db, db.links_of(key)?)
}

/// A memory's direct links that count from `viewpoint`, by `valid_from`.
pub(crate) fn links_seen(
    db: &Snapshot<'_>,
    key: &Key,
    viewpoint: &Viewpoint,
    now: Time,
) -> Result<Vec<Link>> {
    let Viewpoint { as_of, known_at, link_type } = viewpoint;
    let seen = |link: Link| {
        let link = match known_at {
            Some(time) => link.known_at(*time)?,
            None => link,
        };
        let has_type = link_type.as_ref().is_none_or(|it| it.eq_ignore_ascii_case(&link.link_type));
        (has_type && link.is_valid_at(as_of.or(*known_at).unwrap_or(now))).then_some(link)
    };
    without_trash(db, db.links_of(key)?.into_iter().filter_map(seen).collect())
}

pub(crate) fn changes(db: &Snapshot<'_>, since: Time) -> Result<Changes> {
    let links = without_trash(db, db.links_changed_since(since)?)?;
    let newest_first = |time: fn(&Link) -> Option<Time>| {
        let mut links: Vec<_> =
            links.iter().filter(|it| time(it) >= Some(since)).cloned().collect();
        links.sort_by_key(|link| std::cmp::Reverse(time(link)));
        links
    };
    let created = newest_first(|link| Some(link.recorded_at));
    Ok(Changes { created, invalidated: newest_first(|link| link.invalidated_at) })
}

/// A link leaves the graph while either end is in the trash, and comes back with it.
fn without_trash(db: &Snapshot<'_>, links: Vec<Link>) -> Result<Vec<Link>> {
    let mut kept = Vec::with_capacity(links.len());
    for link in links {
        if db.is_trashed(&link.from)? != Some(true) && db.is_trashed(&link.to)? != Some(true) {
            kept.push(link);
        }
    }
    Ok(kept)
}
