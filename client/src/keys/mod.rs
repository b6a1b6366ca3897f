//! Scoped keys for the HTTP server. A grant is a key that an OAuth client holds, and renews.

mod file;
mod grants;
mod operations;
mod permit;
mod secret;

use anyhow::{Context, Result, ensure};
pub(crate) use file::KeyFile;
pub(crate) use grants::{Client, Grant, Tokens};
use jiff::Timestamp;
pub(crate) use operations::{ListedKey, NewKey};
pub(crate) use permit::Permit;
pub(crate) use secret::{Hash, secret};
use serde::{Deserialize, Serialize};

use crate::ops::Scope;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Ring {
    /// Oldest first, as are the clients.
    pub(crate) keys: Vec<Key>,
    clients: Vec<Client>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Key {
    pub(crate) name: String,
    pub(crate) scope: Scope,
    pub(crate) created_at: Timestamp,
    hash: Hash,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) grant: Option<Grant>,
}

impl Ring {
    /// Returns the key, which is not kept.
    pub(crate) fn create(&mut self, name: &str, scope: Scope) -> Result<String> {
        let is_free = self.keys.iter().all(|key| key.name != name);
        ensure!(is_free, "a key named {name} exists; revoke it, or choose another name");
        let (text, hash) = secret('k');
        self.keys.push(Key {
            name: name.into(),
            scope,
            created_at: Timestamp::now(),
            hash,
            grant: None,
        });
        Ok(text)
    }

    /// The error does not repeat the name, in case that was a key.
    pub(crate) fn revoke(&mut self, name: &str) -> Result<Key> {
        let at = self.keys.iter().position(|key| key.name == name);
        Ok(self.keys.remove(at.context("no key has that name")?))
    }

    /// What a key or an access token may do. The latter counts only at its own `resource`.
    pub(crate) fn scope_of(&self, shown: &[u8], resource: Option<&str>) -> Option<Scope> {
        let hash = Hash::of(shown);
        let key = self.keys.iter().find(|key| key.hash == hash)?;
        key.grant.as_ref().is_none_or(|grant| grant.opens(resource)).then_some(key.scope)
    }
}
