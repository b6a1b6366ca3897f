//! Links, and what they were at any time.

use super::Replica;
use crate::graph::{self, Changes, Subgraph, Viewpoint};
use crate::model::{Key, Link, NewLink, Time};
use crate::{Error, Result};

/// Which links to end.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Unlink {
    /// The link with this id.
    Id(String),
    /// Those from one memory to another, or else the other way round.
    Between {
        /// A key, or the start of one.
        from: String,
        /// Likewise.
        to: String,
        /// Only links of this type, in any case.
        link_type: Option<String>,
    },
}

impl Replica {
    /// Links two memories. If that link holds already, its strength and context are updated.
    pub fn link(&self, new: &NewLink) -> Result<Link> {
        self.storage().write(|tx| graph::make_link(tx, new))
    }

    /// Ends links at `until`, or now, and returns them. They stay in the history.
    pub fn unlink(&self, which: &Unlink, until: Option<Time>) -> Result<Vec<Link>> {
        self.storage().write(|tx| {
            let candidates = match which {
                Unlink::Id(id) => vec![Vec::from_iter(tx.link(&Key::new(id.trim()))?)],
                Unlink::Between { from, to, link_type } => {
                    let (from, to) = (tx.resolve(from)?.key, tx.resolve(to)?.key);
                    let mut both =
                        vec![tx.links_between(&from, &to)?, tx.links_between(&to, &from)?];
                    if let Some(wanted) = link_type {
                        let has_type = |link: &Link| link.link_type.eq_ignore_ascii_case(wanted);
                        both.iter_mut().for_each(|links| links.retain(has_type));
                    }
                    both
                }
            };
            for links in candidates {
                let ended = graph::end_links(tx, links, until)?;
                if !ended.is_empty() {
                    return Ok(ended);
                }
            }
            Err(Error::invalid("link", "there is no such link, or it has ended already"))
        })
    }

    /// The memories within `radius` links of one, and the links among them.
    pub fn subgraph(&self, key: &str, radius: usize, viewpoint: &Viewpoint) -> Result<Subgraph> {
        let now = self.storage().ambient().now();
        self.storage()
            .read(|db| graph::neighbourhood(db, db.resolve_untrashed(key)?, radius, viewpoint, now))
    }

    /// A shortest way between two memories, with its nodes and links in order, if there is one.
    pub fn path(
        &self,
        from: &str,
        to: &str,
        max_depth: usize,
        viewpoint: &Viewpoint,
    ) -> Result<Option<Subgraph>> {
        let now = self.storage().ambient().now();
        self.storage().read(|db| {
            let ends = (&db.resolve_untrashed(from)?.key, &db.resolve_untrashed(to)?.key);
            graph::shortest_path(db, ends, max_depth, viewpoint, now)
        })
    }

    /// A memory's direct links that were true at `as_of`, as we believed at `known_at` or do now.
    pub fn query_as_of(&self, key: &str, as_of: Time, known_at: Option<Time>) -> Result<Vec<Link>> {
        let viewpoint = Viewpoint { as_of: Some(as_of), known_at, link_type: None };
        self.storage()
            .read(|db| graph::links_seen(db, &db.resolve_untrashed(key)?.key, &viewpoint, as_of))
    }

    /// Every link that a memory ever had, in both directions, by `valid_from`.
    pub fn relationship_history(&self, key: &str) -> Result<Vec<Link>> {
        self.storage().read(|db| graph::history(db, &db.resolve_untrashed(key)?.key))
    }

    /// The links that were recorded or ended at or after `since`.
    pub fn what_changed(&self, since: Time) -> Result<Changes> {
        self.storage().read(|db| graph::changes(db, since))
    }
}
