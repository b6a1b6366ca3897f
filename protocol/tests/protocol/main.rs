//! Formats, local files, and remotes that misbehave. The suite that every log must pass is in the
//! server's tests, which can start a server.
#![allow(clippy::unwrap_used, reason = "helpers fail a test as the test itself would")]

mod double;
mod file;
mod formats;
mod remotes;

use waybook_protocol::{EntryId, Mark, NewEntry, RecordId};

fn mark(position: u8) -> Mark {
    Mark { position: position.into(), id: EntryId([position; 16]) }
}

fn entry(id: u8) -> NewEntry {
    NewEntry { id: EntryId([id; 16]), record: RecordId([7; 16]), body: b"sealed".into() }
}
