//! Links, and walks along them.

use std::collections::BTreeSet;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use waybook_core::{Changes, Error, Link, NewLink, Replica, Subgraph, Time, Unlink, Viewpoint};

use super::{Call, time};

const DEFAULT_RADIUS: usize = 2;
const DEFAULT_DEPTH: usize = 5;
/// How many of a memory's neighbours add their own moments.
const NEIGHBOURS_CONSULTED: usize = 100;

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Linking {
    pub(crate) from: String,
    pub(crate) to: String,
    /// Any word; default related
    #[serde(rename = "type")]
    pub(crate) link_type: Option<String>,
    #[serde(flatten)]
    pub(crate) details: LinkDetails,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct LinkDetails {
    /// 0-1, default 0.5
    pub(crate) strength: Option<f64>,
    /// Why they are linked
    pub(crate) context: Option<String>,
    /// Since when the link is true; default now
    pub(crate) valid_from: Option<String>,
    /// When it stopped being true
    pub(crate) valid_until: Option<String>,
}

/// Which links a walk follows.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct View {
    /// Any word, such as related (default), fixes, causes, supports
    #[schemars(extend("aliases" = ["relationship_type", "type"]))]
    pub(crate) rel_type: Option<String>,
    /// Follow the links that were true at this time
    pub(crate) as_of: Option<String>,
    /// Follow them as we knew them at this time
    pub(crate) known_at: Option<String>,
}

impl View {
    fn viewpoint(self, replica: &Replica) -> Result<Viewpoint> {
        let mut viewpoint = Viewpoint::default();
        viewpoint.as_of = time(replica, "as_of", &self.as_of)?;
        viewpoint.known_at = time(replica, "known_at", &self.known_at)?;
        viewpoint.link_type = self.rel_type;
        Ok(viewpoint)
    }
}

impl Call {
    pub(crate) fn link(&self, request: Linking) -> Result<Link> {
        let Linking { from, to, link_type, details } = request;
        let (replica, mut new) = (self.writer()?, NewLink::new(from, to));
        (new.link_type, new.strength, new.context) = (link_type, details.strength, details.context);
        new.valid_from = time(&replica, "valid_from", &details.valid_from)?;
        new.valid_until = time(&replica, "valid_until", &details.valid_until)?;
        Ok(replica.link(&new)?)
    }

    pub(crate) fn unlink(&self, which: &Unlink, until: &Option<String>) -> Result<Vec<Link>> {
        let replica = self.writer()?;
        Ok(replica.unlink(which, time(&replica, "valid_until", until)?)?)
    }

    pub(crate) fn walk(&self, key: &str, radius: Option<usize>, view: View) -> Result<Subgraph> {
        let replica = self.reader()?;
        Ok(replica.subgraph(key, radius.unwrap_or(DEFAULT_RADIUS), &view.viewpoint(&replica)?)?)
    }

    pub(crate) fn path(
        &self,
        from: &str,
        to: &str,
        depth: Option<usize>,
        view: View,
    ) -> Result<Option<Subgraph>> {
        let replica = self.reader()?;
        Ok(replica.path(from, to, depth.unwrap_or(DEFAULT_DEPTH), &view.viewpoint(&replica)?)?)
    }

    pub(crate) fn links_at(&self, key: &str, at: &str, known: Option<String>) -> Result<Vec<Link>> {
        let replica = self.reader()?;
        let as_of = replica.calendar().instant("as_of", at)?;
        Ok(replica.query_as_of(key, as_of, time(&replica, "known_at", &known)?)?)
    }

    pub(crate) fn link_changes(&self, since: &str) -> Result<Changes> {
        let replica = self.reader()?;
        Ok(replica.what_changed(replica.calendar().instant("since", since)?)?)
    }

    /// When the links of a memory, and of those that it was ever linked to, began and ended.
    pub(crate) fn link_moments(&self, key: &str) -> Result<BTreeSet<Time>> {
        let replica = self.reader()?;
        let (mut links, key) = (replica.relationship_history(key)?, replica.get(key)?.key);
        let ends = links.iter().flat_map(|link| [link.from.clone(), link.to.clone()]);
        let neighbours: BTreeSet<_> = ends.filter(|end| *end != key).collect();
        for neighbour in neighbours.iter().take(NEIGHBOURS_CONSULTED) {
            match replica.relationship_history(neighbour.as_str()) {
                // A link can arrive before its memory.
                Err(
                    Error::NotFound(_)
                    | Error::Exchange(_)
                    | Error::Ambiguous(_)
                    | Error::Trashed(_),
                ) => {}
                history => links.extend(history?),
            }
        }
        Ok(links.iter().flat_map(|it| [Some(it.valid_from), it.valid_until]).flatten().collect())
    }
}
