//! Makes and ends links.

use super::Graph;
use super::joining::Joined;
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

    let (mut graph, named) = (Graph::new(tx), Link::new(from, to, link_type.into(), valid_from));
    // By the key of a version that has been rewritten in two ways, both get the link.
    let made = graph.ends_of(&named)?.into_iter().map(|(from, to)| {
        put_link(
            tx,
            new,
            Link { recorded_at: tx.now(), ..Link::new(from, to, link_type.into(), valid_from) },
        )
    });
    match made.collect::<Result<Vec<_>>>()?.into_iter().next() {
        Some(link) => Ok(link),
        None if graph.last.of(&named.from)?.is_empty() => Err(Error::Trashed(named.from)),
        None => Err(Error::Trashed(named.to)),
    }
}

fn put_link(tx: &Transaction<'_>, new: &NewLink, fresh: Link) -> Result<Link> {
    let is_meant = |Joined { link, parts }: &Joined| {
        link.link_type == fresh.link_type
            && match new.valid_from {
                Some(start) => parts.iter().any(|part| part.valid_from == start),
                None => link.is_valid_at(tx.now()),
            }
    };
    let known = Graph::new(tx).links_between(&fresh.from, &fresh.to)?.into_iter().find(is_meant);
    let Joined { link, parts } =
        known.unwrap_or_else(|| Joined { parts: vec![fresh.clone()], link: fresh });
    if let Some(end) = link.valid_until
        && new.valid_from.is_some()
        && new.valid_until.is_none_or(|until| until > end)
    {
        let problem = format!("the link from that time ended at {end}; give another start");
        return Err(Error::invalid("valid_from", problem));
    }
    for mut part in parts {
        part.strength = new.strength.unwrap_or(part.strength);
        part.context = new.context.clone().or(part.context);
        if let Some(until) = new.valid_until {
            (part.valid_until, part.invalidated_at) =
                (Some(until.max(part.valid_from)), Some(tx.now()));
        }
        tx.put_link(&part)?;
    }
    as_it_is_now(tx, link)
}

/// Ends the link with this id at `until`, which is now by default, and returns it.
pub(crate) fn end_link(tx: &Transaction<'_>, id: &Key, until: Option<Time>) -> Result<Vec<Link>> {
    let (mut graph, Some(stored)) = (Graph::with_trash(tx), tx.link(id)?) else {
        return Ok(vec![]);
    };
    let Some((from, to)) = graph.ends_of(&stored)?.into_iter().next() else { return Ok(vec![]) };
    let found = graph.links_between(&from, &to)?.into_iter().find(|it| it.parts.contains(&stored));
    end_links(tx, found, until)
}

/// Likewise, the links from one memory to another, of any type or of one.
pub(crate) fn end_links_between(
    tx: &Transaction<'_>,
    (from, to): (&Key, &Key),
    link_type: Option<&str>,
    until: Option<Time>,
) -> Result<Vec<Link>> {
    let mut graph = Graph::with_trash(tx);
    let named = Link::new(from.clone(), to.clone(), String::new(), Time::MIN);
    let mut ended = Vec::new();
    for (from, to) in graph.ends_of(&named)? {
        let mut links = graph.links_between(&from, &to)?;
        links.retain(|it| {
            link_type.is_none_or(|wanted| wanted.eq_ignore_ascii_case(&it.link.link_type))
        });
        ended.extend(end_links(tx, links, until)?);
    }
    Ok(ended)
}

fn end_links(
    tx: &Transaction<'_>,
    links: impl IntoIterator<Item = Joined>,
    until: Option<Time>,
) -> Result<Vec<Link>> {
    let mut ended = Vec::new();
    for Joined { link, parts } in links {
        // A link that has not begun yet ends where it starts, and so is never true.
        let end = until.unwrap_or(tx.now().max(link.valid_from));
        if link.valid_until.is_some_and(|earlier| earlier <= end) {
            continue;
        }
        if end < link.valid_from {
            let problem = format!("the link only starts at {}", link.valid_from);
            return Err(Error::invalid("valid_until", problem));
        }
        for part in parts {
            tx.edit_link(&part.id, |editor| editor.end(end.max(part.valid_from), tx.now()))?;
        }
        ended.push(Link { valid_until: Some(end), invalidated_at: Some(tx.now()), ..link });
    }
    Ok(ended)
}

fn as_it_is_now(tx: &Transaction<'_>, link: Link) -> Result<Link> {
    let is_it = |it: &Joined| it.parts.iter().any(|part| part.id == link.id);
    let found = Graph::new(tx).links_between(&link.from, &link.to)?.into_iter().find(is_it);
    Ok(found.map_or(link, |it| it.link))
}
