//! Makes, ends and hands on links.

use crate::model::{Key, Link, NewLink, Time};
use crate::store::Transaction;
use crate::{Error, Result};

/// Making a link that already holds only updates its strength and context.
pub(crate) fn make_link(tx: &Transaction<'_>, new: &NewLink) -> Result<Link> {
    let (from, to) = (tx.resolve_untrashed(&new.from)?.key, tx.resolve_untrashed(&new.to)?.key);
    if from == to {
        return Err(Error::invalid("to", "a memory cannot be linked to itself"));
    }
    if new.strength.is_some_and(|strength| !(0.0..=1.0).contains(&strength)) {
        return Err(Error::invalid("strength", "it must be from 0 to 1"));
    }
    let valid_from = new.valid_from.unwrap_or(tx.now());
    if new.valid_until.is_some_and(|until| until <= valid_from) {
        return Err(Error::invalid("valid_until", "it must be later than valid_from"));
    }
    let link_type = new.link_type.as_deref().map(str::trim).filter(|it| !it.is_empty());
    let link_type = link_type.unwrap_or(Link::DEFAULT_TYPE);

    let is_meant = |link: &Link| match new.valid_from {
        Some(start) => link.valid_from == start,
        None => link.is_valid_at(tx.now()),
    };
    let mut between = tx.links_between(&from, &to)?.into_iter();
    let existing = between.find(|link| link.link_type == link_type && is_meant(link));
    let mut link = existing.unwrap_or_else(|| Link {
        recorded_at: tx.now(),
        ..Link::new(from, to, link_type.into(), valid_from)
    });
    if let Some(end) = link.valid_until
        && new.valid_from.is_some()
        && new.valid_until.is_none_or(|until| until > end)
    {
        let problem = format!("the link from that time ended at {end}; give another start");
        return Err(Error::invalid("valid_from", problem));
    }
    link.strength = new.strength.unwrap_or(link.strength);
    link.context = new.context.clone().or(link.context);
    if new.valid_until.is_some() {
        (link.valid_until, link.invalidated_at) = (new.valid_until, Some(tx.now()));
    }
    tx.put_link(&link)
}

/// Ends those of `links` that last beyond `until`, which is now by default, and returns them.
pub(crate) fn end_links(
    tx: &Transaction<'_>,
    links: Vec<Link>,
    until: Option<Time>,
) -> Result<Vec<Link>> {
    let mut ended = Vec::new();
    for link in links {
        // A link that has not begun yet ends where it starts, and so is never true.
        let end = until.unwrap_or(tx.now().max(link.valid_from));
        if link.valid_until.is_some_and(|earlier| earlier <= end) {
            continue;
        }
        if end < link.valid_from {
            let problem = format!("the link only starts at {}", link.valid_from);
            return Err(Error::invalid("valid_until", problem));
        }
        ended.extend(tx.edit_link(&link.id, |editor| editor.end(end, tx.now()))?);
    }
    Ok(ended)
}

/// Gives `heir` a copy of each of `owner`'s links, ended ones too.
pub(crate) fn copy_links(tx: &Transaction<'_>, owner: &Key, heir: &Key) -> Result<()> {
    for link in tx.links_of(owner)? {
        let [from, to] = [&link.from, &link.to].map(|end| if end == owner { heir } else { end });
        // What a run made follows from the text, and is for the next run to make of the new one.
        if from != to && !link.is_from_a_run() {
            let id = Key::of_link(from, to, &link.link_type, link.valid_from);
            tx.put_link(&Link { id, from: from.clone(), to: to.clone(), ..link.clone() })?;
        }
    }
    Ok(())
}
