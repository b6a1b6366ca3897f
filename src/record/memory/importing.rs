//! Edits that come from a copy of a memory, which may know nothing of what was done here.

use std::collections::{BTreeSet, HashSet};

use super::{Actor, MemoryEditor, births, generation, places};
use super::{IMPORTED, LIVE, METADATA, SUCCESSORS, TRASHED, UNSEEN, UPDATED, USED};
use crate::model::{Key, Place};

impl MemoryEditor<'_> {
    pub(crate) fn knows_metadata(&self, key: &str) -> bool {
        self.document.knows_metadata(key)
    }

    /// Whether it is in this place, or was before the user took it elsewhere.
    pub(crate) fn knows_place(&self, place: &Place) -> bool {
        let is_moved = |key| self.is_edited_here(&format!("{METADATA}{key}"));
        Place::KEYS.iter().any(is_moved) || self.document.has(&places::register(place))
    }

    /// Drops the edits so far that would undo what the user did. The copy has news only where it
    /// holds a value that this memory never had.
    pub(crate) fn spare_edits_made_here(&mut self) {
        let (mut changes, brought) = (std::mem::take(self.changes), self.brought());
        let is_edited = |name: &str| self.document.writers(name).any(|it| !brought.contains(&it.0));
        changes.retain(|name, json| match (name, json) {
            (LIVE, Some(_)) => !is_edited(TRASHED),
            (UPDATED | USED, _) => true,
            _ if !is_edited(name) => true,
            (_, None | Some(b"false" | b"[]" | b"null")) => false,
            (_, Some(json)) => !self.document.ever_held(name, json),
        });
        // The copy only lacks these keys, which must not beat another device's setting them.
        changes.backdate(|name, json| name.starts_with(METADATA) && json == b"[]");
        *self.changes = changes;
    }

    /// Follows the copy's successors, which get what was added here. Unless it is a later copy of
    /// a memory that the user has neither rewritten nor revived, only new ones count: none of the
    /// `earlier` versions, which the user has gone back from.
    pub(crate) fn import_successors(
        &mut self,
        ours: &[Key],
        theirs: &[Key],
        earlier: &[Key],
        is_later: bool,
    ) {
        let mut keys = BTreeSet::from_iter(theirs);
        if !is_later || self.is_edited_here(SUCCESSORS) {
            let json = serde_json::json!(keys).to_string();
            keys.retain(|key| !ours.contains(key) && !earlier.contains(key));
            if keys.is_empty() || self.document.ever_held(SUCCESSORS, json.as_bytes()) {
                return;
            }
            keys.extend(ours);
        }
        if keys.iter().copied().eq(ours) {
            return;
        }
        let (brought, names) = (self.brought(), self.document.names_after(""));
        let writers = names.iter().flat_map(|name| self.document.writers(name));
        let here = BTreeSet::from_iter(writers.map(|it| it.0).filter(|it| !brought.contains(it)));
        for key in keys.iter().filter(|key| !ours.contains(key) && !here.is_empty()) {
            self.set(format!("{UNSEEN}{key}"), &here);
        }
        self.set_successors(keys);
    }

    pub(crate) fn has_changes(&self) -> bool {
        !self.changes.is_empty()
    }

    /// Marks the edits so far, if there are any, as an import's.
    pub(crate) fn mark_as_imported(&mut self) {
        if self.has_changes() {
            self.set(format!("{IMPORTED}{}", self.document.names_after(IMPORTED).len()), ());
        }
    }

    fn is_edited_here(&self, name: &str) -> bool {
        let brought = self.brought();
        self.document.writers(name).any(|(actor, _)| !brought.contains(&actor))
    }

    /// The changes that a copy can be taken to know: imports, and the birth if there was only one.
    fn brought(&self) -> HashSet<Actor> {
        let imports = self.document.names_after(IMPORTED).into_iter();
        let imports = imports.flat_map(|it| self.document.writers(&format!("{IMPORTED}{it}")));
        let mut brought = Some(births(self.document))
            .filter(|it| it.len() == 1 && generation(self.document) == 0)
            .unwrap_or_default();
        brought.extend(imports.map(|(actor, _)| actor));
        brought
    }
}
