use anyhow::{Result, ensure};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use waybook_core::{Error, Key, Memory, Metadata, Replica, Stored, Update};

use super::{Call, Selection, time};

#[derive(Default, Deserialize, JsonSchema)]
pub(crate) struct Edit {
    #[schemars(length(min = 1))]
    pub(crate) content: Option<String>,
    /// Why the content changed
    pub(crate) reason: Option<String>,
    /// Replaces all
    #[schemars(extend("aliases" = ["metadata.tags"]))]
    pub(crate) tags: Option<Vec<String>>,
    pub(crate) add_tags: Vec<String>,
    pub(crate) remove_tags: Vec<String>,
    #[schemars(extend("aliases" = ["type", "metadata.type", "metadata.memory_type"]))]
    pub(crate) memory_type: Option<String>,
    /// Merged by key
    pub(crate) metadata: Metadata,
    /// Keys to remove
    pub(crate) remove_metadata: Vec<String>,
    #[schemars(extend("aliases" = ["created_at_iso"]))]
    pub(crate) created_at: Option<String>,
    pub(crate) archived: Option<bool>,
    /// False restores it from the trash
    pub(crate) deleted: Option<bool>,
    #[serde(skip)]
    pub(crate) only_if_current: bool,
    #[serde(skip)]
    pub(crate) archived_at: Option<String>,
}

impl Edit {
    fn update(mut self, replica: &Replica) -> Result<Update> {
        if let Some(Value::String(name)) = self.metadata.get_mut("project") {
            *name = replica.project_named(name)?;
        }
        let mut update = Update::default()
            .with_only_if_current(self.only_if_current)
            .with_add_tags(self.add_tags)
            .with_remove_tags(self.remove_tags)
            .with_metadata(self.metadata)
            .with_remove_metadata(self.remove_metadata);
        (update.content, update.reason) = (self.content, self.reason);
        (update.tags, update.memory_type) = (self.tags.map(Into::into), self.memory_type);
        (update.archived, update.deleted) = (self.archived, self.deleted);
        update.created_at = time(replica, "created_at", &self.created_at)?;
        update.archived_at = time(replica, "archived_at", &self.archived_at)?;
        Ok(update)
    }
}

impl Call {
    pub(crate) fn update(&self, key: &str, edit: Edit) -> Result<Stored> {
        let replica = self.writer()?;
        let update = edit.update(&replica)?;
        if update.content.is_some() {
            self.await_model(&replica);
        }
        Ok(self.embedded(&replica, replica.update(key, &update)?))
    }

    pub(crate) fn update_all(&self, of: Selection, edit: Edit, dry_run: bool) -> Result<Vec<Key>> {
        let replica = self.writer_unless(dry_run)?;
        let (filter, update) = (of.filter(&replica)?, edit.update(&replica)?);
        Ok(replica.update_matching(&filter, &update, dry_run, &*self.progress)?)
    }

    /// Returns those that it has changed, as they were.
    pub(crate) fn update_each(&self, keys: &[Key], edit: Edit) -> Result<Vec<Memory>> {
        let replica = self.writer()?;
        Ok(replica.update_each(keys, &edit.update(&replica)?, &*self.progress)?)
    }

    /// It is refused if the versions that it is meant to replace are not the current ones.
    pub(crate) fn revert(&self, key: &str, instead_of: &[Key]) -> Result<Stored> {
        let replica = self.writer()?;
        let mut last =
            replica.versions(key)?.later.into_iter().filter(|it| it.superseded_by.is_empty());
        let is_as_shown = instead_of.is_empty() || last.all(|it| instead_of.contains(&it.key));
        ensure!(is_as_shown, Error::Changed("the memory"));
        Ok(self.embedded(&replica, replica.revert(key)?))
    }
}
