//! Making, hashing and reading tokens.

use std::env::{self, VarError};

use anyhow::{Result, bail};
use sha2::{Digest, Sha256};
use waybook_protocol::TokenHash;

pub(crate) const SERVER_TOKEN: &str = "WAYBOOK_SERVER_TOKEN";
pub(crate) const DATABASE_TOKEN: &str = "WAYBOOK_DATABASE_TOKEN";
pub(crate) const METRICS_TOKEN: &str = "WAYBOOK_METRICS_TOKEN";

/// Makes a token and its id. The token starts with the id, so its holder can tell which to revoke.
pub(crate) fn generate() -> (String, String) {
    let id = hex::encode(rand::random::<[u8; 6]>());
    let token = format!("wb_{id}_{}", hex::encode(rand::random::<[u8; 32]>()));
    (token, id)
}

/// A plain hash is enough for 256 random bits. Tokens are only ever compared by their hashes, so
/// the time that a comparison takes tells nothing about them.
pub(crate) fn hash(token: &[u8]) -> TokenHash {
    TokenHash(Sha256::digest(token).into())
}

/// The token in a variable. An empty one counts as none.
pub(crate) fn from_env(variable: &str) -> Result<Option<String>> {
    match env::var(variable) {
        Ok(value) => Ok(Some(value.trim().to_owned()).filter(|token| !token.is_empty())),
        Err(VarError::NotPresent) => Ok(None),
        Err(VarError::NotUnicode(_)) => bail!("{variable} is not valid UTF-8"),
    }
}
