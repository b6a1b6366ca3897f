//! Remembers the keys and the token that this book has replaced, so that none returns by a slip.

use sha2::{Digest, Sha256};

use super::{Keyring, SealingKey};
use crate::store::{Setting, Snapshot, Store};
use crate::{Error, Result};

pub(super) type Fingerprint = [u8; 8];

const KEYS: Setting<Vec<Fingerprint>> = Setting::named("sync outdated keys");
const TOKEN: Setting<Fingerprint> = Setting::named("sync outdated token");

/// Fails for a key that a rekey has replaced, here or on a device that this one has joined since.
pub(crate) fn check_key(
    db: &Snapshot<'_>,
    saved: Option<&Keyring>,
    key: &SealingKey,
) -> Result<()> {
    let is_retired = saved.is_some_and(|it| it.retired_keys.contains(key));
    let is_left = db.setting(KEYS)?.is_some_and(|ids| ids.contains(&key.id()));
    if is_retired || is_left { Err(Error::OutdatedKey) } else { Ok(()) }
}

/// Notes that `key` is good from now on, and that the `replaced` ones are not.
pub(crate) fn replace_keys(
    store: &Store,
    replaced: Option<&Keyring>,
    key: &SealingKey,
) -> Result<()> {
    let replaced = replaced.into_iter().flat_map(|it| it.retired_keys.iter().chain([&it.key]));
    store.write(|tx| {
        let mut ids = tx.setting(KEYS)?.unwrap_or_default();
        ids.extend(replaced.map(SealingKey::id));
        ids.retain(|id| *id != key.id());
        tx.set_setting(KEYS, &ids)
    })
}

pub(crate) fn is_token_outdated(db: &Snapshot<'_>, token: &str) -> Result<bool> {
    Ok(db.setting(TOKEN)? == Some(fingerprint(token)))
}

/// Notes that `chosen` is the token from now on, although the options have `standing`.
pub(crate) fn replace_token(store: &Store, standing: Option<&str>, chosen: &str) -> Result<()> {
    standing.map_or(Ok(()), |standing| {
        store.write(|tx| match standing.trim() == chosen {
            true => tx.clear_setting(TOKEN),
            false => tx.set_setting(TOKEN, &fingerprint(standing)),
        })
    })
}

pub(super) fn fingerprint(token: &str) -> Fingerprint {
    let digest = Sha256::digest(token.trim());
    std::array::from_fn(|index| digest[index])
}
