//! The log through which Waybook replicas sync. It sees only sealed bytes.
//!
//! A device needs [`connect`] and the [`Log`] that it returns. A server also needs [`Store`], which
//! runs the SQL that a device would run on Turso, and the messages in [`wire`].

mod address;
mod entry;
mod error;
mod executor;
mod file;
mod gauge;
mod hrana;
mod http;
mod known;
mod log;
mod rules;
mod server_log;
mod store;
pub mod wire;

use std::time::Duration;

pub use address::Address;
pub use entry::{
    Appended, Entry, EntryId, MAX_BODY_BYTES, MAX_PAGE_BYTES, MAX_PAGE_ENTRIES, Mark, NewEntry,
    Page, RecordId,
};
pub use error::LogError;
pub use http::http_client;
pub use known::Known;
pub use log::{Log, Portions};
pub use store::{DEFAULT_SPACE, Grant, Rights, SqlLog, Store, TokenHash};

/// Prepares to use the log at `address`, without touching the network.
///
/// `timeout` bounds how long the remote may be silent, on top of a wait's patience and of the time
/// that an upload needs. An empty token is not sent. The log blocks, so it must be made, used and
/// dropped outside async code.
pub fn connect(
    address: &Address,
    token: &str,
    timeout: Duration,
) -> Result<Box<dyn Log>, LogError> {
    Ok(if address.is_turso() {
        Box::new(Store::on_turso(address, token, timeout)?.log(DEFAULT_SPACE, u64::MAX))
    } else {
        Box::new(server_log::ServerLog::new(http::Remote::new(address, token, timeout)?))
    })
}
