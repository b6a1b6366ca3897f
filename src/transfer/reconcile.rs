//! Merges one item with what a store has under its key. Nothing that either holds is lost, and
//! merging it again changes nothing.

use sha2::{Digest, Sha256};

use super::Item;
use crate::model::{Key, Link, Memory, Notes, Place, Time};
use crate::record::MemoryEditor;
use crate::store::{Taken, Transaction};
use crate::{Error, Result};

#[derive(PartialEq)]
pub(super) enum Outcome {
    Changed,
    Unchanged,
    Rejected(String),
}

impl Outcome {
    fn comparing<T: PartialEq>(before: &T, after: &T) -> Self {
        if before == after { Self::Unchanged } else { Self::Changed }
    }
}

pub(super) fn reconcile(
    tx: &Transaction<'_>,
    item: Item,
    notes: &Notes,
    is_undated: bool,
) -> Result<Outcome> {
    let (item, notes) = match item {
        Item::Memory(memory) if memory.has_type(&[Memory::WORK_NOTE_TYPE]) && tx.is_shared()? => {
            return Ok(Outcome::Rejected(Error::NotForSharing("notes on work").to_string()));
        }
        Item::Memory(mut memory) if tx.is_shared()? => {
            (memory.origin, memory.last_used) =
                (memory.origin.and_then(|it| it.public().kept()), None);
            (Item::Memory(memory), &Notes { aliases: Vec::new(), ..notes.clone() })
        }
        Item::Exchange(_) | Item::Forgotten(_) if tx.is_shared()? => {
            return Ok(Outcome::Rejected(Error::NotForSharing("chats").to_string()));
        }
        item => (item, notes),
    };
    let within_limits = match &item {
        Item::Memory(memory) => memory.check_limits().and_then(|()| notes.check_limits(memory)),
        Item::Link(link) => link.check_limits(),
        Item::Exchange(exchange) => exchange.check_limits(),
        Item::Forgotten(_) => Ok(()),
    };
    match (within_limits, item) {
        (Err(error), _) => Ok(Outcome::Rejected(error.to_string())),
        (Ok(()), Item::Memory(memory)) => merge_memory(tx, memory, notes, is_undated),
        (Ok(()), Item::Link(link)) if is_undated => merge_undated_link(tx, link),
        (Ok(()), Item::Link(link)) => merge_link(tx, link),
        (Ok(()), Item::Exchange(exchange)) => {
            let is_news = matches!(tx.take_exchange(exchange)?, Taken::New | Taken::Changed);
            Ok(Outcome::comparing(&is_news, &false))
        }
        (Ok(()), Item::Forgotten(keys)) => Ok(Outcome::comparing(&tx.forget(&keys)?, &false)),
    }
}

fn merge_memory(
    tx: &Transaction<'_>,
    mut incoming: Memory,
    notes: &Notes,
    is_undated: bool,
) -> Result<Outcome> {
    let Some(existing) = tx.version(&incoming.key)?.map(|it| it.memory) else {
        return tx.create_with_notes(&incoming, notes).map(|_| Outcome::Changed);
    };
    if !existing.sources.is_empty() && !incoming.sources.is_empty() {
        // A summary's words follow from its sources, and the other may have been worded anew.
        (incoming.content, incoming.sources) = (existing.content.clone(), existing.sources.clone());
    }
    // A correction of case keeps its key, if that is its hash or a date shows which came last.
    let hash = Key::of_content(&existing.content);
    let is_respelled =
        hash == Key::of_content(&incoming.content) && (hash == existing.key || !is_undated);
    if existing.content != incoming.content && !is_respelled {
        return merge_other_text(tx, existing, incoming, is_undated);
    }
    if is_undated {
        (incoming.created_at, incoming.updated_at) = (existing.created_at, existing.updated_at);
    }
    if existing == incoming && *notes == Notes::default() {
        return Ok(Outcome::Unchanged);
    }
    let is_later_copy =
        incoming.created_at == existing.created_at && incoming.updated_at > existing.updated_at;
    let (shown, mut refusal) = (tx.existing(&incoming.key)?, None);
    let earlier = tx.earlier_keys(&incoming.key)?;
    let merged = tx.edit_stored(&incoming.key, incoming.updated_at, |editor, before| {
        let before = &mut before.clone();
        before.set_places(before.all_places());
        let mut after =
            if is_later_copy { incoming.clone() } else { filled(editor, before, &incoming) };
        after.set_places(places(editor, before, &incoming, is_later_copy));
        let successors = std::mem::replace(&mut after.superseded_by, before.superseded_by.clone());
        if let Err(error) = after.check_limits() {
            return refusal = Some(Outcome::Rejected(format!("once merged, {error}")));
        }
        editor.change(before, &after);
        if is_later_copy {
            editor.spare_edits_made_here();
            editor.note(&after, notes);
        }
        editor.import_successors(&before.superseded_by, &successors, &earlier, is_later_copy);
        if !successors.is_empty() && !incoming.superseded_by.is_empty() && editor.has_changes() {
            // The source's rewrite is for its own places, unless it names none.
            let is_unplaced = incoming.all_places() == [Place::default()];
            editor.cover(&if is_unplaced { &after } else { &incoming }.all_places());
        }
        editor.inherit(&notes.inherited);
        notes.aliases.iter().for_each(|alias| editor.add_alias(alias));
        editor.lower_birth(incoming.created_at);
        editor.mark_as_imported();
    })?;
    Ok(refusal.unwrap_or_else(|| Outcome::comparing(&shown, &merged)))
}

/// A later copy can move a memory that has only ever had one place. Otherwise, places are added.
fn places(
    editor: &MemoryEditor<'_>,
    ours: &Memory,
    theirs: &Memory,
    is_later_copy: bool,
) -> Vec<Place> {
    if is_later_copy && theirs.places.is_empty() && editor.has_one_home() {
        return theirs.all_places();
    }
    // Many sources name no project at all, which does not make a memory global.
    let is_named = |place: &Place| !theirs.places.is_empty() || *place != Place::default();
    let added =
        theirs.all_places().into_iter().filter(|it| is_named(it) && !editor.knows_place(it));
    ours.all_places().into_iter().chain(added).collect()
}

/// Adds what the memory never had. What the user removed or changed here stays that way.
fn filled(editor: &MemoryEditor<'_>, ours: &Memory, theirs: &Memory) -> Memory {
    let mut filled = ours.clone();
    filled.tags.extend(theirs.tags.iter().filter(|tag| !editor.knows_tag(tag)).cloned());
    let new_keys = theirs.metadata.iter().filter(|(key, _)| !editor.knows_metadata(key));
    filled.metadata.extend(new_keys.map(|(key, value)| (key.clone(), value.clone())));
    filled.origin = filled.origin.or_else(|| theirs.origin.clone());
    let last_rated = ours.ratings.last().map(|rating| rating.at);
    filled.ratings.extend(theirs.ratings.iter().filter(|it| Some(it.at) > last_rated).cloned());
    filled.memory_type = filled.memory_type.or_else(|| theirs.memory_type.clone());
    filled.updated_at = ours.updated_at.max(theirs.updated_at);
    filled.last_used = ours.last_used.max(theirs.last_used);
    // A source may delete, archive or supersede without calling it an edit.
    let after_our_last_edit = |time: Option<Time>| time.filter(|&time| time > ours.updated_at);
    filled.trashed_at = ours.trashed_at.or(after_our_last_edit(theirs.trashed_at));
    filled.archived_at = ours.archived_at.or(after_our_last_edit(theirs.archived_at));
    // Or it has stored the text again since.
    filled.trashed_at.take_if(|since| theirs.trashed_at.is_none() && theirs.created_at > *since);
    if theirs.created_at == ours.created_at || theirs.updated_at >= ours.updated_at {
        filled.superseded_by.clone_from(&theirs.superseded_by);
    }
    filled
}

/// A text keeps its words here, so one that was edited in the source gets a key of its own. It
/// replaces the versions that are older, and stands beside those that may not be.
fn merge_other_text(
    tx: &Transaction<'_>,
    first: Memory,
    incoming: Memory,
    is_undated: bool,
) -> Result<Outcome> {
    let text_digest = hex::encode(Sha256::digest(&incoming.content));
    let key = Key::of_content(&format!("{} {text_digest}", first.key));
    let edited = Memory { key, ..incoming };
    if tx.memory(&edited.key)?.is_some() {
        return merge_memory(tx, edited, &Notes::default(), is_undated);
    }
    tx.create_memory(&edited)?;
    let first = tx.existing(&first.key)?;
    let versions = [tx.later(&first)?, vec![first]].concat();
    for old in versions.iter().filter(|it| it.is_current() && it.updated_at < edited.updated_at) {
        tx.edit_stored(&old.key, tx.now(), |editor, before| {
            editor.import_successors(
                &before.superseded_by,
                std::slice::from_ref(&edited.key),
                &[],
                false,
            );
            editor.mark_as_imported();
        })?;
    }
    Ok(Outcome::Changed)
}

fn merge_link(tx: &Transaction<'_>, incoming: Link) -> Result<Outcome> {
    let Some(existing) = tx.link(&incoming.id)? else {
        return tx.put_link(&incoming).map(|_| Outcome::Changed);
    };
    let ends = |link: &Link| (link.from.clone(), link.to.clone(), link.link_type.clone());
    if ends(&existing) != ends(&incoming) {
        let renamed = incoming.between(&incoming.from, &incoming.to);
        return if renamed.id == existing.id {
            Ok(Outcome::Rejected(format!("another link has the id {}", existing.id)))
        } else {
            merge_link(tx, renamed)
        };
    }
    // Links have no time of last edit, so only an end and what was missing are news for certain.
    let mut filled = Link {
        valid_until: incoming.valid_until,
        invalidated_at: incoming.invalidated_at,
        context: existing.context.clone().or(incoming.context),
        metadata: incoming.metadata,
        ..existing.clone()
    };
    filled.metadata.extend(existing.metadata.clone());
    match filled.check_limits() {
        Ok(()) if filled == existing => Ok(Outcome::Unchanged),
        Ok(()) => Ok(Outcome::comparing(&existing, &tx.put_link(&filled)?)),
        Err(error) => Ok(Outcome::Rejected(format!("once merged, {error}"))),
    }
}

/// A link without dates starts once both of its memories exist, unless it is known already.
fn merge_undated_link(tx: &Transaction<'_>, mut link: Link) -> Result<Outcome> {
    let created_at = |key| tx.memory(key).map(|memory| memory.map(|it| it.created_at));
    if let Some(start) = created_at(&link.from)?.max(created_at(&link.to)?) {
        (link.valid_from, link.recorded_at) = (start, start);
    }
    // An export that drops ids and dates may repeat what the database behind it gave earlier.
    let is_same = |it: &Link| it.link_type == link.link_type && it.context == link.context;
    let has_own_id = link.id != undated_id(&link);
    if !has_own_id
        && tx.links_between(&link.from, std::slice::from_ref(&link.to))?.iter().any(is_same)
    {
        return Ok(Outcome::Unchanged);
    }
    merge_link(tx, link)
}

/// An id for a link that came without one, the same whenever and wherever it is read.
pub(super) fn undated_id(link: &Link) -> Key {
    let meaning = format!("{}\n{}", link.link_type, link.context.as_deref().unwrap_or_default());
    Key::of_link(&link.from, &link.to, &meaning, Time::default())
}
