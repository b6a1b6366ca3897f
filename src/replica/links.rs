//! Links, and what they were at any time. An outdated key stands for its current version.

use super::Replica;
use crate::graph::{self, Changes, Graph, Subgraph, Viewpoint};
use crate::model::{Key, Link, Memory, NewLink, Time};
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
            let ended = match which {
                Unlink::Id(id) => graph::end_link(tx, &Key::new(id.trim()), until)?,
                Unlink::Between { from, to, link_type } => {
                    let (from, to) = (tx.resolve(from)?.key, tx.resolve(to)?.key);
                    let end =
                        |ends| graph::end_links_between(tx, ends, link_type.as_deref(), until);
                    let forward = end((&from, &to))?;
                    if forward.is_empty() { end((&to, &from))? } else { forward }
                }
            };
            if ended.is_empty() {
                return Err(Error::invalid(
                    "link",
                    "there is no such link, or it has ended already",
                ));
            }
            Ok(ended)
        })
    }

    /// The memories within `radius` links of one, and the links among them.
    pub fn subgraph(&self, key: &str, radius: usize, viewpoint: &Viewpoint) -> Result<Subgraph> {
        let now = self.storage().ambient().now();
        self.walk_from(key, |graph, start| graph.neighbourhood(start, radius, viewpoint, now))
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
        self.walk_from(from, |graph, start| {
            let goal = graph.start(to)?;
            graph.shortest_path((&start.key, &goal.key), max_depth, viewpoint, now)
        })
    }

    /// A memory's direct links that were true at `as_of`, as we believed at `known_at` or do now.
    pub fn query_as_of(&self, key: &str, as_of: Time, known_at: Option<Time>) -> Result<Vec<Link>> {
        let viewpoint = Viewpoint { as_of: Some(as_of), known_at, link_type: None };
        self.walk_from(key, |graph, start| graph.links_seen(&start.key, &viewpoint, as_of))
    }

    /// Every link that a memory ever had, in both directions, by `valid_from`.
    pub fn relationship_history(&self, key: &str) -> Result<Vec<Link>> {
        self.walk_from(key, |graph, start| graph.history(&start.key))
    }

    /// The links that were recorded or ended at or after `since`.
    pub fn what_changed(&self, since: Time) -> Result<Changes> {
        self.storage().read(|db| Graph::new(db).changes(since))
    }

    fn walk_from<T>(
        &self,
        key: &str,
        walk: impl FnOnce(&mut Graph<'_>, Memory) -> Result<T>,
    ) -> Result<T> {
        self.storage().read(|db| {
            let mut graph = Graph::new(db);
            let start = graph.start(key)?;
            walk(&mut graph, start)
        })
    }
}
