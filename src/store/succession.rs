//! Lengthens and cuts lines of versions, so that no version loses what it read from another.

use super::{Flags, LastVersions, Transaction};
use crate::Result;
use crate::model::{Key, Link, Memory};
use crate::record::MemoryEditor;

impl Transaction<'_> {
    /// Has `successor` replace `old`, beside whatever replaces that already.
    pub(crate) fn add_successor(
        &self,
        old: &Key,
        successor: &Key,
        edit: impl FnOnce(&mut MemoryEditor<'_>),
    ) -> Result<()> {
        self.change_successors(old, |keys| keys.push(successor.clone()), edit)
    }

    /// Comes before `key` is made current. A rival that is shown as current only because both
    /// gave way would otherwise vanish.
    pub(crate) fn keep_rivals_current(&self, key: &Key) -> Result<()> {
        let Some(version) = self.version(key)? else { return Ok(()) };
        for rival in self.leading_on_from(&version)? {
            if self.reading(&rival)?.is_some_and(|it| it.prevails) {
                self.edit_memory(&rival, |_, _| {})?;
            }
        }
        Ok(())
    }

    pub(super) fn change_successors(
        &self,
        key: &Key,
        change: impl FnOnce(&mut Vec<Key>),
        edit: impl FnOnce(&mut MemoryEditor<'_>),
    ) -> Result<()> {
        let reading = self.reading(key)?.filter(|it| !it.prevails);
        let mut keys = reading.map(|it| it.version.memory.superseded_by).unwrap_or_default();
        change(&mut keys);
        let edited = self.edit_memory(key, |editor, _| {
            editor.set_successors(&keys);
            edit(editor);
        });
        edited.map(drop)
    }

    /// Writes to the later versions of `memory` what they read from it and from its earlier ones,
    /// before it leaves their line. Those that `needs_nothing` are passed over.
    pub(crate) fn hand_down(
        &self,
        memory: &Memory,
        needs_nothing: &dyn Fn(&Key) -> bool,
    ) -> Result<()> {
        let mut last = LastVersions::new(self, Flags::ERASED);
        let heirs =
            Vec::from_iter(last.of(&memory.key)?.into_iter().filter(|it| !needs_nothing(it)));
        if memory.superseded_by.is_empty() || heirs.is_empty() {
            return Ok(());
        }
        memory.superseded_by.iter().try_for_each(|successor| self.keep_amendments(successor))?;
        for version in [memory].into_iter().chain(&self.earlier(memory)?) {
            for link in self.links_of(&version.key)? {
                let mut ends =
                    |end: &Key| if *end == version.key { Ok(heirs.clone()) } else { last.of(end) };
                self.copy_link(&link, &ends(&link.from)?, &ends(&link.to)?)?;
            }
        }
        Ok(())
    }

    /// Makes sure of a link like this one from each of `from` to each of `to`.
    pub(super) fn copy_link(&self, link: &Link, from: &[Key], to: &[Key]) -> Result<()> {
        if !link.passes_on() || from.iter().any(|end| to.contains(end)) {
            return Ok(());
        }
        for (from, to) in from.iter().flat_map(|from| to.iter().map(move |to| (from, to))) {
            let copy = link.between(from, to);
            let known = self.link(&copy.id)?.unwrap_or_else(|| copy.clone());
            let Link { valid_until, invalidated_at, .. } = copy;
            self.put_link(&Link { valid_until, invalidated_at, ..known })?;
        }
        Ok(())
    }

    fn keep_amendments(&self, key: &Key) -> Result<()> {
        if let Some(reading) = self.reading(key)?.filter(|it| !it.inherited.is_empty()) {
            self.edit_stored(key, self.now, |editor, _| editor.inherit(&reading.inherited))?;
        }
        Ok(())
    }
}
