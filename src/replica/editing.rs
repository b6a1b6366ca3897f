//! Changing a memory, by any of its keys, and going back to an earlier version.

use super::Replica;
use super::placing::{archived_by_itself, take_over};
use super::writing::Stored;
use crate::model::{Author, Key, Memory, Place, Update, limits};
use crate::record::MemoryEditor;
use crate::store::{Flags, LastVersions, Snapshot, Transaction};
use crate::{Error, Result};

impl Replica {
    /// Edits a memory. By an outdated key, the changes hold for the current version too.
    ///
    /// A new text makes a successor, which has the tags, metadata and links. Beside another
    /// successor of the same version, that is a conflict.
    pub fn update(&self, key: &str, update: &Update) -> Result<Stored> {
        update.check()?;
        let named = self.storage().read(|db| match update.deleted {
            Some(false) => db.resolve(key),
            _ => self.resolve_own(db, key),
        })?;
        let check = |db: &Snapshot<'_>| match update.applies_to(&db.existing(&named.key)?) {
            true => Ok(()),
            false => Err(Error::Changed("the memory")),
        };
        let Some(content) = update.content.as_ref().filter(|&text| *text != named.content) else {
            let edit =
                |tx: &Transaction<'_>| check(tx).and_then(|()| self.edit(tx, &named.key, update));
            return self.storage().write(|tx| Stored::plain(tx, edit(tx)?));
        };
        limits::check_content(content)?;
        let new_title = update.metadata.get("title").and_then(|title| title.as_str());
        self.write_text(new_title.or(named.title()), content, named.project(), |tx| {
            let old = check(tx).and_then(|()| tx.resolve_untrashed(named.key.as_str()))?;
            let (new, superseded) = self.rewrite(tx, &old, content, update.reason.as_deref())?;
            Ok((self.edit(tx, &new.key, update)?, superseded))
        })
    }

    /// Makes an earlier version current, in place of all that replaced it. It keeps its date and
    /// its own tags, gains theirs, and has them as its earlier versions.
    pub fn revert(&self, key: &str) -> Result<Stored> {
        self.storage().write(|tx| {
            let earlier = tx.resolve(key)?;
            let mut last = tx.later(&earlier)?;
            last.retain(|it| it.superseded_by.is_empty());
            last.sort_by_key(|it| (it.trashed_at.is_none(), it.created_at));
            if earlier.superseded_by.is_empty() {
                let problem =
                    format!("nothing has replaced {}; name an earlier version", earlier.key);
                return Err(Error::invalid("key", problem));
            }
            let newest = last.last().unwrap_or(&earlier);
            if self.author().within(newest.all_places()).len() < newest.all_places().len() {
                let (memory, superseded) = self.rewrite(tx, newest, &earlier.content, None)?;
                return Ok(Stored { superseded, ..Stored::plain(tx, memory)? });
            }
            let mut wanted = Memory {
                content: earlier.content.clone(),
                archived_at: archived_by_itself(tx, newest)?,
                ..Memory::new(earlier.key.clone(), String::new(), tx.now())
            };
            let mut places = Vec::new();
            for version in &last {
                wanted.tags.extend(version.tags.iter().cloned());
                wanted.metadata.extend(version.metadata.clone());
                if version.is_current() || version.key == newest.key {
                    places.splice(..0, version.all_places());
                }
            }
            wanted.metadata.retain(|key, _| !Memory::OWN_KEYS.contains(&key.as_str()));
            wanted.memory_type.clone_from(&newest.memory_type);
            wanted.set_places(if places.is_empty() { earlier.all_places() } else { places });
            let olds = Vec::from_iter(last.iter().map(|it| &it.key));
            let memory = take_over(tx, &earlier, wanted, &olds, None)?;
            Ok(Stored { superseded: olds.last().copied().cloned(), ..Stored::plain(tx, memory)? })
        })
    }

    /// Applies all of an update but its text, and returns the current version.
    pub(super) fn edit(&self, tx: &Transaction<'_>, key: &Key, update: &Update) -> Result<Memory> {
        if update.deleted == Some(false) {
            self.bring_back(tx, key)?;
        }
        let named = tx.resolve_untrashed(key.as_str())?;
        // One in the trash may be restored.
        let last = LastVersions::new(tx, Flags::ERASED).of(key)?.into_iter();
        tx.edit_versions(key, &Vec::from_iter(last.filter(|it| it != key)), |editor, before| {
            edit_tags(update, editor, before, &named);
            edit_metadata(update, editor, before, &named, self.author());
            edit_fields(update, editor, before, &named);
        })?;
        if update.deleted == Some(true) {
            self.remove(tx, key, &|_| true)?;
            return tx.existing(key);
        }
        tx.existing(tx.current_versions(key)?.first().unwrap_or(key))
    }
}

/// Here and below, `named` is the version that the caller went by.
fn edit_metadata(
    update: &Update,
    editor: &mut MemoryEditor<'_>,
    before: &Memory,
    named: &Memory,
    author: &Author,
) {
    let mut given = update.metadata.clone();
    given.retain(|key, _| before.key == named.key || !Memory::OWN_KEYS.contains(&key.as_str()));
    // An outdated version that came to a new place would be current there.
    let may_change =
        |key: &String| before.superseded_by.is_empty() || !Place::KEYS.contains(&key.as_str());
    given.retain(|key, _| may_change(key));
    let mut after = before.clone();
    after.metadata.retain(|key, _| !(update.remove_metadata.contains(key) && may_change(key)));
    after.metadata.extend(given.clone());
    author.follow_metadata(&mut after, before);
    editor.change(before, &after);
    // Written even where nothing changes, to win over an earlier write that has not arrived yet.
    for key in
        given.keys().filter(|key| before.places.is_empty() || !Place::KEYS.contains(&key.as_str()))
    {
        editor.set_metadata(key, after.metadata.get(key));
    }
}

fn edit_fields(update: &Update, editor: &mut MemoryEditor<'_>, before: &Memory, named: &Memory) {
    if let Some(memory_type) = &update.memory_type {
        editor.set_type(Some(memory_type));
    }
    if let Some(time) = update.created_at.filter(|_| before.key == named.key) {
        editor.set_created(time);
    }
    if let Some(archived) = update.archived {
        let since = archived.then(|| before.archived_at.unwrap_or(editor.now()));
        editor.set_archived(since, Some(false));
    }
    if update.archived_at.is_some() {
        editor.set_archived(update.archived_at, None);
    }
    editor.touch();
}

/// A full list of tags is applied as its difference, so that other devices' changes hold too.
fn edit_tags(update: &Update, editor: &mut MemoryEditor<'_>, before: &Memory, named: &Memory) {
    let had = |tag: &str| named.tags.iter().any(|old| old.to_lowercase() == tag.to_lowercase());
    let listed = update.tags.iter().flat_map(|tags| tags.as_slice());
    for tag in listed.filter(|tag| !had(tag)).chain(update.add_tags.as_slice()) {
        let spelling = before.tags.iter().find(|old| old.to_lowercase() == *tag);
        editor.set_tag(spelling.unwrap_or(tag), true);
    }
    let is_unlisted =
        |tag: &str| had(tag) && update.tags.as_ref().is_some_and(|tags| !tags.contains(tag));
    let goes = |tag: &&String| {
        (is_unlisted(tag) || update.remove_tags.contains(tag)) && !update.add_tags.contains(tag)
    };
    before.tags.iter().filter(goes).for_each(|tag| editor.set_tag(tag, false));
}
