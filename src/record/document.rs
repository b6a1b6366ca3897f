//! An Automerge document used as a flat map of registers.
//!
//! Automerge decides which writes are concurrent: a write replaces all those that its writer had
//! seen. What concurrent writes amount to is up to each field, so every value carries its writer's
//! clock. There are no nested objects, so documents that began apart merge like any others.

use std::collections::{BTreeMap, HashSet};
use std::ops::Bound;
use std::sync::{Arc, OnceLock};

use automerge::transaction::{CommitOptions, Transactable};
use automerge::{ActorId, Automerge, ChangeHash, ObjId, ROOT, ReadDoc};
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

/// Each edit of a document with more writes than this leaves megabytes of holes in the heap.
const LONG_HISTORY: u64 = 5000;

pub(super) const METADATA: &str = "meta/";
/// The heads of other records of the key, which a write saw although they are not in its past.
const ALSO_SAW: &str = "saw/";

/// Every change has a fresh actor, so this tells which writes were made together.
pub(super) type Actor = ActorId;

#[derive(Clone, Default)]
pub(super) struct Document {
    automerge: Automerge,
    large_values: BTreeMap<[u8; 32], Vec<u8>>,
    /// Read from Automerge in one go, since each look-up there is slow, and most find nothing.
    registers: OnceLock<Arc<Registers>>,
}

/// The payloads of each register, in the order of their writers' clocks.
type Registers = BTreeMap<String, Vec<Write<Vec<u8>>>>;

/// One of a register's concurrent values.
pub(super) struct Write<T> {
    pub(super) value: T,
    pub(super) at: Time,
    pub(super) actor: Actor,
    operation: ObjId,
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

    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    /// Keeps the writes that `keep` accepts, by their register and their value as JSON.
    pub(super) fn retain(&mut self, keep: impl Fn(&str, Option<&[u8]>) -> bool) {
        self.0.retain(|name, write| keep(name, write.as_ref().map(|(_, json)| &json[..])));
    }

    /// Has the writes that `is_meant` accepts lose to every concurrent one.
    pub(super) fn backdate(&mut self, is_meant: impl Fn(&str, &[u8]) -> bool) {
        for (name, write) in &mut self.0 {
            write
                .iter_mut()
                .filter(|(_, json)| is_meant(name, json))
                .for_each(|it| it.0 = Time::MIN);
        }
    }

    /// Clears what `other` has in the registers that these write.
    pub(super) fn making_way_in(&self, other: &Document) -> Self {
        Self(self.names().filter(|name| other.has(name)).map(|name| (name.into(), None)).collect())
    }

    /// Has [`Document::unseen_by`] count all of `merge` as seen by these writes.
    pub(super) fn note_as_seen(&mut self, merge: &Document) {
        let name = format!("{ALSO_SAW}{}", merge.names_after(ALSO_SAW).len());
        self.set(name, merge.automerge.get_heads(), Time::default());
    }
}

impl Document {
    pub(super) fn load(saved: &[u8], large_values: Vec<ByteBuf>) -> Result<Self> {
        let automerge = Automerge::load(saved).map_err(damaged)?;
        if automerge.stats().num_ops > LONG_HISTORY {
            crate::heap::trim();
        }
        let hashed = large_values.into_iter().map(|it| (Sha256::digest(&it).into(), it.into_vec()));
        Ok(Self { automerge, large_values: hashed.collect(), registers: OnceLock::new() })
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
        self.forget_replaced_values();
        Ok(())
    }

    /// `actor` must be fresh: two copies of a replica that reused one could never merge.
    pub(super) fn apply(&mut self, changes: Changes, actor: [u8; 12]) -> Result<()> {
        self.automerge.set_actor(ActorId::from(&actor[..]));
        let mut transaction = self.automerge.transaction();
        // Automerge splits its loaded values at each write, and the front part keeps the room of
        // the whole. Going backwards, that happens once, and not once for each register.
        for (name, write) in changes.0.into_iter().rev() {
            // Putting the value that is there would do nothing, and lose to a concurrent clear.
            if transaction.get(ROOT, &name).map_err(damaged)?.is_some() {
                transaction.delete(ROOT, &name).map_err(damaged)?;
            }
            let Some((at, json)) = write else { continue };
            let mut register = at.micros().to_be_bytes().to_vec();
            register.extend(payload(&json));
            if json.len() > INLINE_BYTES {
                self.large_values.insert(Sha256::digest(&json).into(), json);
            }
            transaction.put(ROOT, name, register).map_err(damaged)?;
        }
        transaction.commit_with(CommitOptions::default().with_time(0));
        self.forget_replaced_values();
        Ok(())
    }

    /// The concurrent values of a register, in the order of their writers' clocks.
    pub(super) fn values<T: DeserializeOwned>(&self, name: &str) -> Vec<T> {
        self.writes(name).into_iter().map(|write| write.value).collect()
    }

    /// Like [`Self::values`], with who wrote each and when.
    pub(super) fn writes<T: DeserializeOwned>(&self, name: &str) -> Vec<Write<T>> {
        let read = |Write { value, at, actor, operation }: &Write<Vec<u8>>| {
            let json = match value.split_first()? {
                (&INLINE, json) => json,
                (_, hash) => self.large_values.get(hash)?,
            };
            let value = serde_json::from_slice(json).ok()?;
            Some(Write { value, at: *at, actor: actor.clone(), operation: operation.clone() })
        };
        self.payloads(name).iter().filter_map(read).collect()
    }

    /// Who wrote each of a register's values, and when.
    pub(super) fn writers(&self, name: &str) -> impl Iterator<Item = (Actor, Time)> + use<'_> {
        self.payloads(name).iter().map(|write| (write.actor.clone(), write.at))
    }

    /// The changes of which the writer of `write` knew nothing.
    pub(super) fn unseen_by<T>(&self, write: &Write<T>) -> HashSet<Actor> {
        let notes = self.names_after(ALSO_SAW).into_iter();
        let also_saw =
            notes.flat_map(|it| self.writes::<Vec<ChangeHash>>(&format!("{ALSO_SAW}{it}")));
        let also_saw = also_saw.filter(|it| it.actor == write.actor).flat_map(|it| it.value);
        let seen = Vec::from_iter(also_saw.chain(self.automerge.hash_for_opid(&write.operation)));
        self.automerge.get_changes_meta(&seen).into_iter().map(|it| it.actor.into_owned()).collect()
    }

    /// Whether a register has had this value at any time. It reads the whole history.
    pub(super) fn ever_held(&self, name: &str, json: &[u8]) -> bool {
        let wanted = payload(json);
        self.automerge.get_changes_meta(&[]).iter().any(|change| {
            let values = self.automerge.get_all_at(ROOT, name, &[change.hash]).unwrap_or_default();
            values.iter().any(|(value, _)| value.as_bytes().is_some_and(|it| it.ends_with(&wanted)))
        })
    }

    /// The value that was written last, of those that no writer has seen and replaced.
    pub(super) fn latest<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        self.values(name).pop()
    }

    /// What follows `prefix` in the names of the registers that start with it.
    pub(super) fn names_after(&self, prefix: &str) -> Vec<String> {
        let names = self.registers().range::<str, _>((Bound::Included(prefix), Bound::Unbounded));
        names.map_while(|(name, _)| name.strip_prefix(prefix).map(str::to_owned)).collect()
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.registers().contains_key(name)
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

    fn payloads(&self, name: &str) -> &[Write<Vec<u8>>] {
        self.registers().get(name).map_or(&[], Vec::as_slice)
    }

    fn registers(&self) -> &Registers {
        let write = |(value, operation): (automerge::Value<'_>, ObjId)| {
            let (clock, payload) = value.as_bytes()?.split_first_chunk()?;
            let ObjId::Id(_, actor, _) = operation.clone() else { return None };
            let at = Time::from_micros(i64::from_be_bytes(*clock));
            Some(Write { value: payload.to_vec(), at, actor, operation })
        };
        let register = |name: String| {
            let values = self.automerge.get_all(ROOT, &name).unwrap_or_default();
            let mut writes = Vec::from_iter(values.into_iter().filter_map(write));
            writes.sort_unstable_by(|a, b| (a.at, &a.value).cmp(&(b.at, &b.value)));
            (name, writes)
        };
        self.registers.get_or_init(|| Arc::new(self.automerge.keys(ROOT).map(register).collect()))
    }

    /// Follows every change of the Automerge document.
    fn forget_replaced_values(&mut self) {
        self.registers.take();
        if self.large_values.is_empty() {
            return;
        }
        let payloads = self.registers().values().flatten().map(|write| write.value.split_first());
        let hashes = payloads.flatten().filter(|(kind, _)| **kind == BY_HASH);
        let wanted = HashSet::<_>::from_iter(hashes.map(|(_, hash)| hash.to_vec()));
        self.large_values.retain(|hash, _| wanted.contains(&hash[..]));
    }
}

/// What follows the clock in a register.
fn payload(json: &[u8]) -> Vec<u8> {
    match json.len() {
        ..=INLINE_BYTES => [&[INLINE], json].concat(),
        _ => [&[BY_HASH], &Sha256::digest(json)[..]].concat(),
    }
}

fn damaged(error: automerge::AutomergeError) -> Error {
    Error::damaged("a record's document", error)
}
