//! A link's registers, and what concurrent writes to each amount to.

use super::document::{Changes, Document};
use crate::model::{Key, Link, Time};

/// Present unless the link was taken back as if it had never been made. Ending keeps it.
const LIVE: &str = "live";
/// The earliest.
const VALID_FROM: &str = "from";
/// The earliest.
const RECORDED: &str = "recorded";
/// `valid_until` with its `invalidated_at`: the earliest end.
const END: &str = "end";
/// The latest write.
const STRENGTH: &str = "strength";
/// The latest write.
const CONTEXT: &str = "context";

pub(super) fn read(
    id: Key,
    from: Key,
    to: Key,
    link_type: String,
    document: &Document,
) -> Option<Link> {
    let earliest = |name| document.values(name).into_iter().min().map(Time::from_micros);
    let end = document.values::<(i64, i64)>(END).into_iter().min();
    document.has(LIVE).then(|| Link {
        id,
        from,
        to,
        link_type,
        valid_from: earliest(VALID_FROM).unwrap_or_default(),
        valid_until: end.map(|(until, _)| Time::from_micros(until)),
        recorded_at: earliest(RECORDED).unwrap_or_default(),
        invalidated_at: end.map(|(_, learned)| Time::from_micros(learned)),
        strength: document.latest(STRENGTH).unwrap_or(Link::DEFAULT_STRENGTH),
        context: document.latest(CONTEXT).flatten(),
        metadata: document.metadata(),
    })
}

/// Collects edits to a link.
pub(crate) struct LinkEditor<'a> {
    document: &'a Document,
    changes: &'a mut Changes,
    now: Time,
}

impl<'a> LinkEditor<'a> {
    pub(super) fn new(document: &'a Document, changes: &'a mut Changes, now: Time) -> Self {
        Self { document, changes, now }
    }

    /// Writes the fields in which `after` differs from `before`, or all of them without one.
    pub(crate) fn change(&mut self, before: Option<&Link>, after: &Link) {
        let differs = |field: fn(&Link) -> Time| before.map(field) != Some(field(after));
        if before.is_none() {
            self.changes.set(LIVE, (), self.now);
        }
        if differs(|link| link.valid_from) {
            self.changes.set(VALID_FROM, after.valid_from.micros(), self.now);
        }
        if differs(|link| link.recorded_at) {
            self.changes.set(RECORDED, after.recorded_at.micros(), self.now);
        }
        if before.map_or(Link::DEFAULT_STRENGTH, |link| link.strength) != after.strength {
            self.changes.set(STRENGTH, after.strength, self.now);
        }
        if before.and_then(|link| link.context.as_ref()) != after.context.as_ref() {
            self.changes.set(CONTEXT, &after.context, self.now);
        }
        for (key, value) in &after.metadata {
            if before.and_then(|link| link.metadata.get(key)) != Some(value) {
                self.changes.set_metadata(key, Some(value), self.now);
            }
        }
        if let Some(until) = after.valid_until {
            self.end(until, after.invalidated_at.unwrap_or(until));
        }
    }

    /// Ends the link, unless it ends at that time or earlier already.
    pub(crate) fn end(&mut self, until: Time, learned: Time) {
        let ends = self.document.values::<(i64, i64)>(END);
        if ends.into_iter().all(|(seen, _)| until.micros() < seen) {
            self.changes.set(END, (until.micros(), learned.micros()), self.now);
        }
    }

    /// Takes the link back, history and all.
    pub(crate) fn remove(&mut self) {
        self.changes.clear(LIVE);
    }
}
