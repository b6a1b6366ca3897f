//! An Automerge document used as a flat map of registers.
//!
//! Automerge decides which writes are concurrent: a write replaces all those that its writer had
//! seen. What concurrent writes amount to is up to each field, so every value carries its writer's
//! clock. There are no nested objects, so documents that began apart merge like any others.

use std::collections::BTreeMap;

use automerge::transaction::{CommitOptions, Transactable};
use automerge::{ActorId, Automerge, ROOT, ReadDoc};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_bytes::ByteBuf;
use sha2::{Digest as _, Sha256};

use super::Digest;
use crate::model::{Metadata, Time};
use crate::{Error, Result};

/// Automerge keeps all history, so values longer than this are kept beside it, by their hash.
const INLINE_BYTES: usize = 128;
const INLINE: u8 = 0;
const BY_HASH: u8 = 1;

const METADATA: &str = "meta/";

#[derive(Clone, Default)]
pub(super) struct Document {
    automerge: Automerge,
    large_values: BTreeMap<[u8; 32], Vec<u8>>,
}

/// Writes that will become one Automerge change. `None` clears a register.
#[derive(Default)]
pub(super) struct Changes(BTreeMap<String, Option<(Time, Vec<u8>)>>);

impl Changes {
    pub(super) fn set(&mut self, name: impl Into<String>, value: impl Serialize, at: Time) {
        let json = serde_json::to_vec(&value).expect("registers hold plain JSON");
        self.0.insert(name.into(), Some((at, json)));
    }

    /// Removes the values seen so far. A concurrent write survives.
    pub(super) fn clear(&mut self, name: impl Into<String>) {
        self.0.insert(name.into(), None);
    }

    /// A removed key is written too, so that it has a clock and an import does not bring it back.
    pub(super) fn set_metadata(&mut self, key: &str, value: Option<&serde_json::Value>, at: Time) {
        self.set(format!("{METADATA}{key}"), value.as_slice(), at);
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl Document {
    pub(super) fn load(saved: &[u8], large_values: Vec<ByteBuf>) -> Result<Self> {
        let automerge = Automerge::load(saved).map_err(damaged)?;
        let hashed = large_values.into_iter().map(|it| (Sha256::digest(&it).into(), it.into_vec()));
        Ok(Self { automerge, large_values: hashed.collect() })
    }

    pub(super) fn save(&self) -> (Vec<u8>, Vec<ByteBuf>) {
        (self.automerge.save(), self.large_values.values().cloned().map(ByteBuf::from).collect())
    }

    pub(super) fn digest(&self) -> Digest {
        let mut heads = self.automerge.get_heads();
        heads.sort_unstable();
        let hash =
            heads.iter().fold(Sha256::new(), |hash, head| hash.chain_update(head)).finalize();
        std::array::from_fn(|index| hash[index])
    }

    pub(super) fn merge(&mut self, mut other: Self) -> Result<()> {
        self.automerge.merge(&mut other.automerge).map_err(damaged)?;
        self.large_values.append(&mut other.large_values);
        self.drop_replaced_values();
        Ok(())
    }

    /// `actor` must be fresh: two copies of a replica that reused one could never merge.
    pub(super) fn apply(&mut self, changes: Changes, actor: [u8; 12]) -> Result<()> {
        self.automerge.set_actor(ActorId::from(&actor[..]));
        let mut transaction = self.automerge.transaction();
        for (name, write) in changes.0 {
            // Putting the value that is there would do nothing, and lose to a concurrent clear.
            if transaction.get(ROOT, &name).map_err(damaged)?.is_some() {
                transaction.delete(ROOT, &name).map_err(damaged)?;
            }
            let Some((at, json)) = write else { continue };
            let mut register = at.micros().to_be_bytes().to_vec();
            if json.len() <= INLINE_BYTES {
                register.push(INLINE);
                register.extend(json);
            } else {
                let hash: [u8; 32] = Sha256::digest(&json).into();
                register.push(BY_HASH);
                register.extend(hash);
                self.large_values.insert(hash, json);
            }
            transaction.put(ROOT, name, register).map_err(damaged)?;
        }
        transaction.commit_with(CommitOptions::default().with_time(0));
        self.drop_replaced_values();
        Ok(())
    }

    /// The concurrent values of a register, in the order of their writers' clocks.
    pub(super) fn values<T: DeserializeOwned>(&self, name: &str) -> Vec<T> {
        let mut writes = self.writes(name);
        writes.sort_unstable();
        let read = |(_, payload): (i64, Vec<u8>)| {
            let json = match payload.split_first()? {
                (&INLINE, json) => json,
                (_, hash) => self.large_values.get(hash)?,
            };
            serde_json::from_slice(json).ok()
        };
        writes.into_iter().filter_map(read).collect()
    }

    /// The value that was written last, of those that no writer has seen and replaced.
    pub(super) fn latest<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        self.values(name).pop()
    }

    /// What follows `prefix` in the names of the registers that start with it.
    pub(super) fn names_after(&self, prefix: &str) -> Vec<String> {
        let names = self.automerge.keys(ROOT);
        names.filter_map(|name| name.strip_prefix(prefix).map(str::to_owned)).collect()
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.automerge.get(ROOT, name).is_ok_and(|value| value.is_some())
    }

    pub(super) fn metadata(&self) -> Metadata {
        let entry = |key: String| {
            let value = self.latest::<Vec<_>>(&format!("{METADATA}{key}"))?.pop()?;
            Some((key, value))
        };
        self.names_after(METADATA).into_iter().filter_map(entry).collect()
    }

    /// Whether this metadata key was ever set, even if it has been removed since.
    pub(super) fn knows_metadata(&self, key: &str) -> bool {
        self.has(&format!("{METADATA}{key}"))
    }

    fn writes(&self, name: &str) -> Vec<(i64, Vec<u8>)> {
        let values = self.automerge.get_all(ROOT, name).unwrap_or_default();
        let write = |value: &automerge::Value<'_>| {
            let (clock, payload) = value.as_bytes()?.split_first_chunk()?;
            Some((i64::from_be_bytes(*clock), payload.to_vec()))
        };
        values.iter().filter_map(|(value, _)| write(value)).collect()
    }

    fn drop_replaced_values(&mut self) {
        if self.large_values.is_empty() {
            return;
        }
        let mut all = std::mem::take(&mut self.large_values);
        for (_, payload) in
            self.automerge.keys(ROOT).flat_map(|name| self.writes(&name)).collect::<Vec<_>>()
        {
            if let Some((&BY_HASH, hash)) = payload.split_first() {
                self.large_values.extend(all.remove_entry(hash));
            }
        }
    }
}

fn damaged(error: automerge::AutomergeError) -> Error {
    Error::damaged("a record's document", error)
}
