//! Seals entries with XChaCha20-Poly1305.
//!
//! An entry is a header, a 24-byte nonce and the ciphertext. The header is the format version, the
//! key's 8-byte id and a 4-byte checksum of both, and keeps that shape in every later format. It is
//! authenticated together with the record's id.

use std::fmt;

use chacha20poly1305::XChaCha20Poly1305;
use chacha20poly1305::aead::{Aead, KeyInit, Payload};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::ambient::Ambient;
use crate::record::RecordId;
use crate::store::Obstacle;

const FORMAT: u8 = 1;
const HEADER_BYTES: usize = 13;
const NONCE_BYTES: usize = 24;

/// The secret that all of a person's devices share.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct SealingKey(#[serde(with = "hex")] pub(super) [u8; 32]);

impl fmt::Debug for SealingKey {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "SealingKey(id {})", hex::encode(self.id()))
    }
}

impl SealingKey {
    pub(crate) fn generate(ambient: &Ambient) -> Self {
        Self(ambient.random())
    }

    /// Public, and no help in finding the key.
    pub(crate) fn id(&self) -> [u8; 8] {
        let hash = Sha256::new().chain_update("waybook key id").chain_update(self.0).finalize();
        std::array::from_fn(|index| hash[index])
    }

    pub(super) fn seal(&self, record: RecordId, plain: &[u8], ambient: &Ambient) -> Vec<u8> {
        self.seal_as(FORMAT, record, plain, ambient)
    }

    pub(super) fn seal_as(
        &self,
        format: u8,
        record: RecordId,
        plain: &[u8],
        ambient: &Ambient,
    ) -> Vec<u8> {
        let (header, nonce) = (header(format, self.id()), ambient.random::<NONCE_BYTES>());
        let payload = Payload { msg: plain, aad: &[&header[..], &record.0].concat() };
        let sealed = self.cipher().encrypt(&nonce.into(), payload);
        [&header[..], &nonce, &sealed.expect("a record is far below the cipher's limit")].concat()
    }

    fn cipher(&self) -> XChaCha20Poly1305 {
        XChaCha20Poly1305::new(&self.0.into())
    }
}

/// The checksum tells a damaged header from another key or a newer format, which stop more.
fn header(format: u8, key_id: [u8; 8]) -> [u8; HEADER_BYTES] {
    let checksum = Sha256::new().chain_update([format]).chain_update(key_id).finalize();
    let mut header = [format; HEADER_BYTES];
    header[1..9].copy_from_slice(&key_id);
    header[9..].copy_from_slice(&checksum[..4]);
    header
}

/// The key that seals, and those that it replaced.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Keyring {
    pub(crate) key: SealingKey,
    /// By these, a log that is still or again sealed with one is known to be ours.
    pub(crate) retired_keys: Vec<SealingKey>,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Opened {
    pub(super) plain: Vec<u8>,
    pub(super) is_under_retired_key: bool,
}

impl Keyring {
    pub(crate) fn new(key: SealingKey) -> Self {
        Self { key, retired_keys: Vec::new() }
    }

    pub(crate) fn rotate(&mut self, key: SealingKey) {
        self.retired_keys.push(std::mem::replace(&mut self.key, key));
    }

    pub(crate) fn open(&self, record: RecordId, entry: &[u8]) -> Result<Opened, Obstacle> {
        let (found, rest) = entry.split_first_chunk::<HEADER_BYTES>().ok_or(Obstacle::Damaged)?;
        let key_id = std::array::from_fn(|index| found[1 + index]);
        if *found != header(found[0], key_id) {
            return Err(Obstacle::Damaged);
        }
        let mut keys = std::iter::once(&self.key).chain(&self.retired_keys);
        let key = keys.find(|key| key.id() == key_id).ok_or(Obstacle::OtherKey)?;
        if found[0] > FORMAT {
            // Such an entry is never replaced, which a device that was shut out could use.
            return Err(if *key == self.key { Obstacle::NewerFormat } else { Obstacle::OtherKey });
        }
        let (nonce, sealed) = rest.split_first_chunk::<NONCE_BYTES>().ok_or(Obstacle::Damaged)?;
        let payload = Payload { msg: sealed, aad: &[&found[..], &record.0].concat() };
        let plain = key.cipher().decrypt(&(*nonce).into(), payload).or(Err(Obstacle::Damaged))?;
        Ok(Opened { plain, is_under_retired_key: *key != self.key })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const RECORD: RecordId = RecordId([7; 16]);

    #[test]
    fn any_change_to_an_entry_reads_as_damage() {
        let keys = Keyring::new(SealingKey([1; 32]));
        let entry = keys.key.seal(RECORD, b"tide", &Ambient::system());
        assert_eq!(keys.open(RECORD, &entry).unwrap().plain, b"tide");
        assert_eq!(keys.open(RecordId([8; 16]), &entry), Err(Obstacle::Damaged));
        for index in 0..entry.len() {
            let mut changed = entry.clone();
            changed[index] ^= 2;
            assert_eq!(keys.open(RECORD, &changed), Err(Obstacle::Damaged), "byte {index}");
            assert_eq!(
                keys.open(RECORD, &entry[..index]),
                Err(Obstacle::Damaged),
                "cut at {index}"
            );
        }
    }

    #[test]
    fn other_keys_and_newer_formats_are_told_apart() {
        let (mut keys, ambient) = (Keyring::new(SealingKey([1; 32])), Ambient::system());
        let newer = keys.key.seal_as(FORMAT + 1, RECORD, b"", &ambient);
        assert_eq!(keys.open(RECORD, &newer), Err(Obstacle::NewerFormat));
        let foreign = SealingKey([2; 32]).seal(RECORD, b"", &ambient);
        assert_eq!(keys.open(RECORD, &foreign), Err(Obstacle::OtherKey));

        let old = keys.key.seal(RECORD, b"", &ambient);
        keys.rotate(SealingKey([3; 32]));
        assert!(keys.open(RECORD, &old).unwrap().is_under_retired_key);
    }
}
