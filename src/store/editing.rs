//! Makes and edits memories and links. Every local change to a record passes through here.

use super::Transaction;
use crate::model::{Key, Link, Memory, Time};
use crate::record::{Body, Item, Kind, LinkEditor, MemoryEditor, RecordId, Tie, Twins};
use crate::{Error, Result};

impl Transaction<'_> {
    /// Makes the first record of a key.
    pub(crate) fn create_memory(&self, memory: &Memory) -> Result<Memory> {
        memory.check_limits()?;
        let mut twins = self.fresh(&memory.key, Body::Memory { content: memory.content.clone() });
        twins.edit_memory(memory.updated_at.min(self.now)).initialize(memory);
        self.tie_to_memories(&mut twins, &memory.sources)?;
        self.save_memory(&mut twins)
    }

    /// Edits a memory, which `edit` sees as it was. Edits that pass a limit are refused.
    pub(crate) fn edit_memory(
        &self,
        key: &Key,
        edit: impl FnOnce(&mut MemoryEditor<'_>, &Memory),
    ) -> Result<Memory> {
        self.edit_memory_as_of(key, self.now, edit)
    }

    /// Like [`Self::edit_memory`], for an edit that was made elsewhere at the time `at`.
    pub(crate) fn edit_memory_as_of(
        &self,
        key: &Key,
        at: Time,
        edit: impl FnOnce(&mut MemoryEditor<'_>, &Memory),
    ) -> Result<Memory> {
        let not_found = || Error::NotFound(key.to_string());
        let mut twins = self.twins(Kind::Memory, key)?.ok_or_else(not_found)?;
        let Item::Memory(before) = twins.item() else { return Err(not_found()) };
        edit(&mut twins.edit_memory(at), &before);
        let after = self.save_memory(&mut twins)?;
        // Merging can carry a memory past a limit. It must then stay possible to edit or delete it.
        if before.check_limits().is_ok() {
            after.check_limits()?;
        }
        Ok(after)
    }

    /// Stores a summary. If its text is there already, as after an undo, that one is revived.
    pub(crate) fn put_summary(&self, summary: &Memory) -> Result<()> {
        let Some(mut twins) = self.twins(Kind::Memory, &summary.key)? else {
            return self.create_memory(summary).map(drop);
        };
        if let Item::Memory(before) = twins.item() {
            let after = Memory { superseded_by: before.superseded_by.clone(), ..summary.clone() };
            twins.edit_memory(self.now).change(&before, &after);
        }
        self.tie_to_memories(&mut twins, &summary.sources)?;
        self.save(&mut twins).map(drop)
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
        self.save(&mut twins)?.into_link().ok_or_else(|| Error::NotFound(link.id.to_string()))
    }

    /// Edits a link, if there is one, and returns it unless it was removed.
    pub(crate) fn edit_link(
        &self,
        id: &Key,
        edit: impl FnOnce(&mut LinkEditor<'_>),
    ) -> Result<Option<Link>> {
        let Some(mut twins) = self.twins(Kind::Link, id)? else { return Ok(None) };
        edit(&mut twins.edit_link(self.now));
        Ok(self.save(&mut twins)?.into_link())
    }

    fn fresh(&self, key: &Key, body: Body) -> Twins {
        Twins::new(RecordId(self.ambient.random()), key.clone(), body)
    }

    fn save_memory(&self, twins: &mut Twins) -> Result<Memory> {
        match self.save(twins)? {
            Item::Memory(memory) => Ok(memory),
            Item::Link(_) => Err(Error::NotFound(twins.key().to_string())),
        }
    }

    fn tie_to_memories<'k>(
        &self,
        twins: &mut Twins,
        keys: impl IntoIterator<Item = &'k Key>,
    ) -> Result<()> {
        for key in keys {
            for id in self.record_ids(Kind::Memory, key)? {
                twins.tie(id, Tie::Source);
            }
        }
        Ok(())
    }
}
