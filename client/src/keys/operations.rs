//! Making, listing and revoking the keys of a caller's book.

use anyhow::{Result, ensure};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Key, KeyFile};
use crate::ops::{Call, Scope, invalid};

const NAME_CHARS: usize = 64;

#[derive(Deserialize, JsonSchema)]
pub(crate) struct NewKey {
    pub(crate) name: String,
    pub(crate) scope: Scope,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct MadeKey {
    name: String,
    scope: Scope,
    /// It is shown only this once
    pub(crate) key: String,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct ListedKey {
    pub(crate) name: String,
    pub(crate) scope: Scope,
    #[schemars(with = "String")]
    pub(crate) created_at: Timestamp,
    /// For a grant, the name that its OAuth client gave itself
    pub(crate) client: Option<String>,
}

impl Call {
    pub(crate) fn create_key(&self, NewKey { name, scope }: NewKey) -> Result<MadeKey> {
        let is_usable =
            (1..=NAME_CHARS).contains(&name.chars().count()) && !name.contains(char::is_control);
        let problem =
            format!("give 1 to {NAME_CHARS} characters, none of them a control character");
        ensure!(is_usable, invalid("name", &problem));
        let file = KeyFile::in_folder(self.whole_book_to_change()?.folder());
        Ok(MadeKey { key: file.change(|ring| ring.create(&name, scope))??, name, scope })
    }

    pub(crate) fn keys(&self) -> Result<Vec<ListedKey>> {
        let mut ring = KeyFile::in_folder(self.whole_book()?.folder()).read()?;
        ring.drop_expired();
        let listed = |Key { name, scope, created_at, grant, .. }: &Key| ListedKey {
            name: name.clone(),
            scope: *scope,
            created_at: *created_at,
            client: grant.as_ref().and_then(|it| Some(ring.client(&it.client)?.name.clone())),
        };
        Ok(ring.keys.iter().map(listed).collect())
    }

    pub(crate) fn revoke_key(&self, name: &str) -> Result<()> {
        KeyFile::in_folder(self.whole_book()?.folder()).change(|ring| ring.revoke(name))?.map(drop)
    }
}
