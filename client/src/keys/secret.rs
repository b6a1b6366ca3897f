//! Makes keys and tokens, of which only hashes are kept.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// A plain hash is enough for 256 random bits, and the time that comparing two takes tells nothing.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Hash(#[serde(with = "hex")] [u8; 32]);

impl Hash {
    pub(crate) fn of(secret: impl AsRef<[u8]>) -> Self {
        Self(Sha256::digest(secret).into())
    }
}

/// The letter tells a person what kind it is.
pub(crate) fn secret(kind: char) -> (String, Hash) {
    let text = format!("wb{kind}_{}", hex::encode(rand::random::<[u8; 32]>()));
    let hash = Hash::of(&text);
    (text, hash)
}
