use anyhow::{Result, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use waybook_core::{Filter, Metadata, NewMemory, Replica, Stored, Work};

use super::{Call, Upkeep, invalid, own_project, project};

#[derive(Default, Deserialize, JsonSchema)]
pub(crate) struct Store {
    /// The text to remember
    pub(crate) content: String,
    /// A few topics. `pinned` keeps it from ever being archived
    pub(crate) tags: Vec<String>,
    #[serde(rename = "metadata.tags")]
    pub(crate) more_tags: Vec<String>,
    /// Such as note (default), decision, learning, error, session
    #[schemars(extend("aliases" = ["type", "metadata.memory_type", "metadata.type"]))]
    pub(crate) memory_type: Option<String>,
    /// Hash of an outdated memory that this one replaces
    pub(crate) supersedes: Option<String>,
    /// global holds for all projects, as a preference does
    pub(crate) scope: Option<Reach>,
    /// Any further keys
    pub(crate) metadata: Metadata,
    #[serde(flatten)]
    pub(crate) filing: Filing,
}

#[derive(PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Reach {
    Project,
    Global,
}

/// The metadata that has arguments of its own.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Filing {
    /// Defaults to the current git checkout
    pub(crate) project: Option<String>,
    pub(crate) store: Option<String>,
    pub(crate) agent_id: Option<String>,
    pub(crate) conversation_id: Option<String>,
    pub(crate) client_hostname: Option<String>,
}

impl Filing {
    /// Where neither names a project, it is the caller's if that `is_usual`.
    pub(super) fn add_to(
        mut self,
        mut metadata: Metadata,
        replica: &Replica,
        is_usual: bool,
    ) -> Result<Metadata> {
        self.project = project(replica, self.project)?;
        if replica.shared_name().is_some() {
            (self.conversation_id, self.client_hostname) = (None, None);
        }
        self.store.take_if(|store| store == Filter::DEFAULT_STORE);
        let named = json!(self).as_object().cloned().unwrap_or_default();
        metadata.extend(named.into_iter().filter(|(_, value)| !value.is_null()));
        if let Some(project) = own_project(replica).filter(|_| is_usual) {
            metadata.entry("project").or_insert_with(|| project.into());
        }
        Ok(metadata)
    }
}

impl Call {
    pub(crate) fn store(&self, request: Store) -> Result<Stored> {
        let replica = self.writer()?;
        let is_global = request.scope == Some(Reach::Global);
        // A successor inherits its project.
        let is_usual = !is_global && request.supersedes.is_none();
        let mut metadata = request.filing.add_to(request.metadata, &replica, is_usual)?;
        let clash = invalid("project", "a global memory has none");
        ensure!(!is_global || !metadata.contains_key("project"), clash);
        if is_global && request.supersedes.is_some() {
            metadata.insert("project".into(), "".into());
        }
        let tags = [request.tags, request.more_tags].concat();
        let mut new = NewMemory::new(request.content).with_tags(tags).with_metadata(metadata);
        (new.memory_type, new.supersedes) = (request.memory_type, request.supersedes);
        self.await_model(&replica);
        let stored = replica.store(new)?;
        // A project's first memory is the first on which its other names can be noted.
        Ok(self.embedded(&self.writer().unwrap_or(replica), stored))
    }

    pub(crate) fn note_work(&self, mut work: Work) -> Result<()> {
        let replica = self.writer()?;
        work.project = own_project(&replica).map(str::to_owned);
        Ok(replica.note_work(&work).map(drop)?)
    }

    /// The library leaves a long text's vectors for later, which a command cannot.
    pub(super) fn embedded(&self, replica: &Replica, mut stored: Stored) -> Stored {
        let is_command = matches!(self.shelf.upkeep, Upkeep::AtOnce { .. });
        if is_command && stored.keywords_only.is_some() {
            let failure = replica.embed_missing(&*self.progress).err();
            stored.keywords_only = failure.and(stored.keywords_only);
        }
        stored
    }
}
