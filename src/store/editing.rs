//! Makes and edits memories and links. Every local change to a record passes through here.

use super::Transaction;
use super::memories::Reading;
use crate::model::{Key, Link, Memory, Notes, Time};
use crate::record::{Body, Kind, LinkEditor, MemoryEditor, RecordId, Twins};
use crate::{Error, Result};

impl Transaction<'_> {
    /// Makes the first record of a key.
    pub(crate) fn create_memory(&self, memory: &Memory) -> Result<Memory> {
        self.create_with_notes(memory, &Notes::default())
    }

    pub(crate) fn create_with_notes(&self, memory: &Memory, notes: &Notes) -> Result<Memory> {
        let mut twins = self.newborn(memory)?;
        twins.edit_memory(self.now).note(memory, notes);
        self.save(&mut twins)?;
        self.existing(&memory.key)
    }

    /// Stores a text that was deleted or replaced, as `memory` has it.
    ///
    /// It gets a record of its own, which outlives an erasure by a device that has not seen it.
    pub(crate) fn store_anew(&self, memory: &Memory) -> Result<Memory> {
        self.edit_stored(&memory.key, self.now, |editor, _| editor.start_over())?;
        self.add_record(memory, |editor| editor.set_successors([]))?;
        // An older record's spelling shows, and what earlier versions were given.
        self.edit_memory(&memory.key, |editor, before| {
            editor.describe_as(before, memory);
            editor.decline_all_but(before, memory);
        })
    }

    /// Gives a current text to the places of `memory` too, in a record of their own likewise.
    pub(crate) fn store_also(&self, memory: &Memory) -> Result<Memory> {
        self.add_record(memory, |_| {})?;
        let merged = self.existing(&memory.key)?;
        merged.check_limits().map(|()| merged)
    }

    /// Edits a memory, which `edit` sees as users did. Edits that pass a limit are refused.
    pub(crate) fn edit_memory(
        &self,
        key: &Key,
        edit: impl FnOnce(&mut MemoryEditor<'_>, &Memory),
    ) -> Result<Memory> {
        let (mut twins, before) = self.for_editing(key)?;
        let mut editor = self.editor(&mut twins, &before)?;
        if before.prevails {
            // The user goes by what is shown, which must not flip because of this edit.
            editor.confirm(&before.version.memory, &before.shown);
        }
        edit(&mut editor, &before.shown);
        self.save_within_limits(&mut twins, &before.shown)
    }

    /// Makes one edit to the version `named` and to its `later` ones. All get one clock, so whoever
    /// undoes it on one of them also wins over it on those that have not arrived.
    pub(crate) fn edit_versions(
        &self,
        named: &Key,
        later: &[Key],
        edit: impl Fn(&mut MemoryEditor<'_>, &Memory),
    ) -> Result<()> {
        let (keys, mut clock) = (later.iter().chain([named]), self.now);
        // The first tells its clock as it is edited.
        for key in keys.clone().skip(1) {
            let (mut twins, before) = self.for_editing(key)?;
            clock = self.editor(&mut twins, &before)?.write_no_earlier_than(clock);
        }
        for key in keys {
            self.edit_memory(key, |editor, before| {
                clock = editor.write_no_earlier_than(clock);
                if key != named {
                    editor.mark_as_copy();
                }
                edit(editor, before);
            })?;
        }
        Ok(())
    }

    /// Edits a memory as its records have it, for an edit that was made at the time `at`.
    pub(crate) fn edit_stored(
        &self,
        key: &Key,
        at: Time,
        edit: impl FnOnce(&mut MemoryEditor<'_>, &Memory),
    ) -> Result<Memory> {
        let (mut twins, before) = self.for_editing(key)?;
        edit(&mut twins.edit_memory(at), &before.version.memory);
        self.save_within_limits(&mut twins, &before.shown)
    }

    /// Stores a summary. If its text is there already, as after an undo, that one is revived.
    pub(crate) fn put_summary(&self, summary: &Memory) -> Result<()> {
        if self.memory_id(&summary.key)?.is_none() {
            return self.create_memory(summary).map(drop);
        }
        let (mut twins, before) = self.for_editing(&summary.key)?;
        let before = before.version.memory;
        let after = Memory { superseded_by: before.superseded_by.clone(), ..summary.clone() };
        twins.edit_memory(self.now).change(&before, &after);
        self.tie_to_memories(&mut twins, &summary.sources)?;
        self.save(&mut twins)
    }

    /// Makes a link, or brings the one with its id up to date. An end never moves later.
    pub(crate) fn put_link(&self, link: &Link) -> Result<Link> {
        link.check_limits()?;
        let (from, to, link_type) = (link.from.clone(), link.to.clone(), link.link_type.clone());
        let mut twins = match self.twins(Kind::Link, &link.id)? {
            Some(twins) => twins,
            None => self.fresh(&link.id, Body::Link { from, to, link_type }),
        };
        let before = twins.item().into_link();
        twins.edit_link(self.now).change(before.as_ref(), link);
        if before.is_none() {
            self.tie_to_memories(&mut twins, [&link.from, &link.to])?;
        }
        self.save(&mut twins)?;
        twins.item().into_link().ok_or_else(|| Error::NotFound(link.id.to_string()))
    }

    /// Edits a link, if there is one, and returns it unless it was removed.
    pub(crate) fn edit_link(
        &self,
        id: &Key,
        edit: impl FnOnce(&mut LinkEditor<'_>),
    ) -> Result<Option<Link>> {
        let Some(mut twins) = self.twins(Kind::Link, id)? else { return Ok(None) };
        edit(&mut twins.edit_link(self.now));
        self.save(&mut twins).map(|()| twins.item().into_link())
    }

    fn fresh(&self, key: &Key, body: Body) -> Twins {
        Twins::new(RecordId(self.ambient.random()), key.clone(), body)
    }

    fn newborn(&self, memory: &Memory) -> Result<Twins> {
        memory.check_limits()?;
        let mut twins = self.fresh(&memory.key, Body::Memory { content: memory.content.clone() });
        twins.edit_memory(memory.updated_at.min(self.now)).initialize(memory);
        self.tie_to_memories(&mut twins, &memory.sources)?;
        Ok(twins)
    }

    fn add_record(&self, memory: &Memory, edit: impl FnOnce(&mut MemoryEditor<'_>)) -> Result<()> {
        let (mut twins, (earlier, _)) = (self.newborn(memory)?, self.for_editing(&memory.key)?);
        twins.follow(&earlier, self.now);
        edit(&mut twins.edit_memory(self.now));
        self.put_edits(&mut twins)?;
        self.derive(Kind::Memory, &memory.key)
    }

    fn for_editing(&self, key: &Key) -> Result<(Twins, Reading)> {
        let found = self.twins(Kind::Memory, key)?.zip(self.reading(key)?);
        found.ok_or_else(|| Error::NotFound(key.to_string()))
    }

    /// An editor whose writes win over all that the user can have seen.
    fn editor<'t>(&self, twins: &'t mut Twins, before: &Reading) -> Result<MemoryEditor<'t>> {
        let mut seen = self.amendments_offered_to(&before.version, before.prevails)?;
        seen.extend(before.version.edges.iter().flat_map(|edge| edge.late.clone()));
        Ok(twins.edit_memory(self.now).after(&seen))
    }

    fn save_within_limits(&self, twins: &mut Twins, before: &Memory) -> Result<Memory> {
        self.save(twins)?;
        let after = self.existing(twins.key())?;
        // Merging can carry a memory past a limit. It must then stay possible to edit or delete it.
        if before.check_limits().is_ok() {
            after.check_limits()?;
        }
        Ok(after)
    }

    fn tie_to_memories<'k>(
        &self,
        twins: &mut Twins,
        keys: impl IntoIterator<Item = &'k Key>,
    ) -> Result<()> {
        for key in keys {
            let mut ids = self.record_ids(Kind::Memory, key)?;
            if ids.len() > 1 {
                ids = self.twins(Kind::Memory, key)?.map_or(ids, |it| it.leading_ids());
            }
            ids.into_iter().for_each(|id| twins.tie_to_source(id));
        }
        Ok(())
    }
}
