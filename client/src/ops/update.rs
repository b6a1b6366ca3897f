use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use waybook_core::{Metadata, Stored, Update};

use super::{Call, time};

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
}

impl Call {
    pub(crate) fn update(&self, key: &str, edit: Edit) -> Result<Stored> {
        let replica = self.writer()?;
        let mut update = Update::default()
            .with_add_tags(edit.add_tags)
            .with_remove_tags(edit.remove_tags)
            .with_metadata(edit.metadata)
            .with_remove_metadata(edit.remove_metadata);
        (update.content, update.reason) = (edit.content, edit.reason);
        (update.tags, update.memory_type) = (edit.tags.map(Into::into), edit.memory_type);
        (update.archived, update.deleted) = (edit.archived, edit.deleted);
        update.created_at = time(&replica, "created_at", &edit.created_at)?;
        if update.content.is_some() {
            self.await_model(&replica);
        }
        Ok(self.embedded(&replica, replica.update(key, &update)?))
    }

    pub(crate) fn revert(&self, key: &str) -> Result<Stored> {
        let replica = self.writer()?;
        Ok(self.embedded(&replica, replica.revert(key)?))
    }
}
