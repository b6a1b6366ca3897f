use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Where a memory came from, each part where it is known. It is what the writer says of itself.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct Origin {
    /// The machine's name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub device: Option<String>,
    /// The program that stored it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub client: Option<String>,
    /// The person's name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub user: Option<String>,
    /// The git branch that was checked out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
}

impl Origin {
    const PART_CHARS: usize = 200;

    /// As a shared book has it.
    pub(crate) fn public(&self) -> Self {
        Self { user: self.user.clone(), ..Self::default() }
    }

    /// As it is stored. A name that is too long must not cost anyone a memory, so it is cut.
    pub(crate) fn kept(&self) -> Option<Self> {
        let cut = |part: &Option<String>| {
            let part = part.as_deref().map(str::trim).filter(|it| !it.is_empty())?;
            Some(part.chars().take(Self::PART_CHARS).collect())
        };
        let [device, client, user, branch] =
            [&self.device, &self.client, &self.user, &self.branch].map(cut);
        Some(Self { device, client, user, branch }).filter(|it| *it != Self::default())
    }
}
