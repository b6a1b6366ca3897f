use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use waybook_core::{Filter, Metadata, NewMemory, Replica, Stored, Work};

use super::{Call, Upkeep};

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
    /// Any further keys
    pub(crate) metadata: Metadata,
    #[serde(flatten)]
    pub(crate) filing: Filing,
}

/// The metadata that has arguments of its own.
#[derive(Default, Deserialize, JsonSchema)]
pub(crate) struct Filing {
    /// Defaults to the current git checkout
    pub(crate) project: Option<String>,
    pub(crate) store: Option<String>,
    pub(crate) agent_id: Option<String>,
    pub(crate) conversation_id: Option<String>,
    pub(crate) client_hostname: Option<String>,
}

impl Filing {
    pub(super) fn add_to(self, mut metadata: Metadata, default_project: Option<&str>) -> Metadata {
        let named = [
            ("project", self.project),
            ("store", self.store.filter(|store| store != Filter::DEFAULT_STORE)),
            ("agent_id", self.agent_id),
            ("conversation_id", self.conversation_id),
            ("client_hostname", self.client_hostname),
        ];
        metadata.extend(named.into_iter().filter_map(|(key, it)| Some((key.into(), it?.into()))));
        if let Some(project) = default_project {
            metadata.entry("project").or_insert_with(|| project.into());
        }
        metadata
    }
}

impl Call {
    pub(crate) fn store(&self, request: Store) -> Result<Stored> {
        let replica = self.writer()?;
        // A successor inherits its project.
        let project = self.caller.project().filter(|_| request.supersedes.is_none());
        let mut new = NewMemory::new(request.content)
            .with_tags([request.tags, request.more_tags].concat())
            .with_metadata(request.filing.add_to(request.metadata, project));
        (new.memory_type, new.supersedes) = (request.memory_type, request.supersedes);
        self.await_model(&replica);
        Ok(self.embedded(&replica, replica.store(new)?))
    }

    pub(crate) fn note_work(&self, mut work: Work) -> Result<()> {
        work.project = self.caller.project().map(str::to_owned);
        Ok(self.writer()?.note_work(&work).map(drop)?)
    }

    /// The library leaves a long text's vectors for later, which a command cannot.
    pub(super) fn embedded(&self, replica: &Replica, mut stored: Stored) -> Stored {
        let is_command = matches!(self.shelf.upkeep, Upkeep::AtOnce { .. });
        let catch_up = || is_command && replica.embed_missing(&*self.progress).is_ok();
        stored.keywords_only.take_if(|_| catch_up());
        stored
    }
}
