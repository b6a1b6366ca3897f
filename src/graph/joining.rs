//! Reads stored links as links between lines of versions.
//!
//! A stored link names the versions that were current when it was made. Users see it between those
//! that are current now, and as one with every equal link that it overlaps in time.

use std::collections::BTreeMap;

use crate::Result;
use crate::model::{Key, Link, Time};
use crate::store::{Flags, LastVersions, Snapshot};

pub(crate) struct Graph<'a> {
    pub(super) db: &'a Snapshot<'a>,
    pub(super) last: LastVersions<'a>,
}

/// A link as users see it, and the stored links that it stands for.
pub(super) struct Joined {
    pub(super) link: Link,
    pub(super) parts: Vec<Link>,
}

impl<'a> Graph<'a> {
    /// A link leaves this graph while either line is in the trash, and comes back with it.
    pub(crate) fn new(db: &'a Snapshot<'a>) -> Self {
        Self { db, last: LastVersions::new(db, Flags::TRASHED) }
    }

    pub(crate) fn with_trash(db: &'a Snapshot<'a>) -> Self {
        Self { db, last: LastVersions::new(db, Flags::empty()) }
    }

    /// The ends at which a stored link is shown: one pair, unless a line is forked or deleted.
    pub(crate) fn ends_of(&mut self, link: &Link) -> Result<Vec<(Key, Key)>> {
        let (from, to) = (self.last.of(&link.from)?, self.last.of(&link.to)?);
        let own = (link.from.clone(), link.to.clone());
        if from.iter().any(|end| to.contains(end)) {
            // Someone has said how two versions of one memory relate.
            let is_shown =
                link.passes_on() && !self.last.hides(&link.from)? && !self.last.hides(&link.to)?;
            return Ok(Vec::from_iter(is_shown.then_some(own)));
        }
        let pairs = from.iter().flat_map(|from| to.iter().map(|to| (from.clone(), to.clone())));
        Ok(pairs.filter(|pair| link.passes_on() || *pair == own).collect())
    }

    /// Every link from and to a version, by `valid_from`, as we believed at `known_at` or do now.
    pub(super) fn links_of(&mut self, key: &Key, known_at: Option<Time>) -> Result<Vec<Joined>> {
        let mut stored = BTreeMap::new();
        for version in self.line_to(key)? {
            stored.extend(self.db.links_of(&version)?.into_iter().map(|it| (it.id.clone(), it)));
        }
        let known = stored.into_values().filter_map(|link| match known_at {
            Some(time) => link.known_at(time),
            None => Some(link),
        });
        self.joined(known, |from, to| from == key || to == key)
    }

    /// Every link from one version to another, without reading all others of a hub.
    pub(super) fn links_between(&mut self, from: &Key, to: &Key) -> Result<Vec<Joined>> {
        let (targets, mut stored) = (self.line_to(to)?, Vec::new());
        for source in self.line_to(from)? {
            stored.extend(self.db.links_between(&source, &targets)?);
        }
        self.joined(stored, |start, end| (start, end) == (from, to))
    }

    fn line_to(&self, key: &Key) -> Result<Vec<Key>> {
        Ok([key.clone()].into_iter().chain(self.db.earlier_keys(key)?).collect())
    }

    fn joined(
        &mut self,
        stored: impl IntoIterator<Item = Link>,
        is_wanted: impl Fn(&Key, &Key) -> bool,
    ) -> Result<Vec<Joined>> {
        let mut equal = BTreeMap::<_, Vec<Link>>::new();
        for link in stored {
            for (from, to) in self.ends_of(&link)? {
                if is_wanted(&from, &to) {
                    equal.entry((from, to, link.link_type.clone())).or_default().push(link.clone());
                }
            }
        }
        let joined = equal.into_iter().flat_map(|((from, to, _), links)| join(&from, &to, links));
        let mut joined = Vec::from_iter(joined);
        joined
            .sort_by(|a, b| (a.link.valid_from, &a.link.id).cmp(&(b.link.valid_from, &b.link.id)));
        Ok(joined)
    }
}

fn join(from: &Key, to: &Key, mut links: Vec<Link>) -> Vec<Joined> {
    let end = |link: &Link| (link.valid_until.unwrap_or(Time::MAX), link.invalidated_at);
    links.sort_by_key(|link| (link.valid_from, end(link)));
    let mut joined: Vec<Joined> = Vec::new();
    // Those with one start are copies of one link, which has ended if any of them has.
    for copies in links.chunk_by(|a, b| a.valid_from == b.valid_from) {
        let next = &copies[0];
        match joined.last_mut().filter(|it| next.valid_from < end(&it.link).0.min(end(next).0)) {
            Some(Joined { link, parts }) => {
                if end(next) > end(link) {
                    (link.valid_until, link.invalidated_at) =
                        (next.valid_until, next.invalidated_at);
                }
                parts.extend_from_slice(copies);
            }
            None => joined.push(Joined { link: next.clone(), parts: copies.to_vec() }),
        }
    }
    for Joined { link, parts } in &mut joined {
        // The one that was made last, for the latest versions, has the last word.
        let rank =
            |it: &Link| (it.recorded_at, u8::from(it.from == *from) + u8::from(it.to == *to));
        parts.sort_by_key(rank);
        for part in parts.iter() {
            (link.id, link.strength) = (part.id.clone(), part.strength);
            link.context = part.context.clone().or(link.context.take());
            link.metadata.extend(part.metadata.clone());
            link.recorded_at = link.recorded_at.min(part.recorded_at);
        }
        (link.from, link.to) = (from.clone(), to.clone());
    }
    joined
}
