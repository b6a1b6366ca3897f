//! Finds out whether a shared book's token may write, so that a reader is refused at once.

use waybook_protocol::Log;

use super::Remote;
use super::outdated::{Fingerprint, fingerprint};
use crate::Result;
use crate::store::{Setting, Store};

const ASKED_FOR: Setting<Fingerprint> = Setting::named("sync token that was asked about");

/// Asks the log once for each token.
pub(crate) fn learn(store: &Store, log: &dyn Log, remote: &Remote) -> Result<()> {
    let token = fingerprint(&format!("{} {}", remote.url, remote.token));
    if store.read(|db| Ok(!db.is_shared()? || db.setting(ASKED_FOR)? == Some(token)))? {
        return Ok(());
    }
    let is_read_only = log.is_read_only()?;
    store
        .write(|tx| tx.set_read_only(is_read_only).and_then(|()| tx.set_setting(ASKED_FOR, &token)))
}

pub(crate) fn forget(store: &Store) -> Result<()> {
    store.write(|tx| tx.set_read_only(false).and_then(|()| tx.clear_setting(ASKED_FOR)))
}
