//! The server's HTTP API. Version 2 adds three paths to those of version 1.
//!
//! Each operation is a `POST` with a bearer token. Requests and answers are encoded with postcard,
//! which goes by the order of fields, so any change to these types needs new paths. A failure is
//! a status other than 200, with a JSON object whose `message` explains it.

use std::borrow::Cow;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Known, LogError, MAX_PAGE_BYTES, MAX_PAGE_ENTRIES, Mark, NewEntry};

/// The type of every request and successful answer.
pub const CONTENT_TYPE: &str = "application/vnd.waybook";
/// Takes a [`Read`], and answers with a [`Page`](crate::Page).
pub const READ_PATH: &str = "/v1/read";
/// Takes an [`Append`], and answers with an [`Appended`](crate::Appended).
pub const APPEND_PATH: &str = "/v1/append";
/// Takes a [`Wait`], and answers with whether there is news.
pub const WAIT_PATH: &str = "/v1/wait";
/// Takes a [`ReadUnknown`], and answers with a [`Page`](crate::Page).
pub const READ_UNKNOWN_PATH: &str = "/v2/read";
/// Takes an [`AppendIfKnown`], and answers with an [`Appended`](crate::Appended).
pub const APPEND_IF_KNOWN_PATH: &str = "/v2/append";
/// Takes nothing, and answers with whether the token may only read.
pub const READ_ONLY_PATH: &str = "/v2/read-only";

/// The size of a full append, with room for each entry's ids.
pub const MAX_REQUEST_BYTES: usize = MAX_PAGE_BYTES + 64 * MAX_PAGE_ENTRIES;
/// The longest that one request waits. Proxies tend to cut silent connections after a minute.
pub const MAX_PATIENCE: Duration = Duration::from_secs(25);

/// The arguments of [`Log::read`](crate::Log::read).
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Read {
    /// The last position that is not wanted.
    pub after: u64,
    /// The head that the device saw last.
    pub witness: Option<Mark>,
}

/// The arguments of [`Log::append`](crate::Log::append).
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Append<'a> {
    /// What must still be the last entry.
    pub head: Option<Mark>,
    /// What to add after it.
    pub entries: Cow<'a, [NewEntry]>,
}

/// The arguments of [`Log::read_unknown`](crate::Log::read_unknown).
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ReadUnknown {
    /// What is not wanted.
    pub known: Known,
    /// The most that the bodies add up to, unless there is only one.
    pub max_bytes: usize,
}

/// The arguments of [`Log::append_if_known`](crate::Log::append_if_known).
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct AppendIfKnown<'a> {
    /// What the entries were made in view of.
    pub known: Known,
    /// What to add.
    pub entries: Cow<'a, [NewEntry]>,
}

/// The arguments of [`Log::wait`](crate::Log::wait).
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Wait {
    /// The last entry that the device knows.
    pub head: Option<Mark>,
    /// How long to wait, up to [`MAX_PATIENCE`].
    pub patience: Duration,
}

/// Encodes a request or an answer.
pub fn encode(message: &impl Serialize) -> Result<Vec<u8>, LogError> {
    postcard::to_stdvec(message).map_err(|error| LogError::Failed(error.to_string()))
}

/// Decodes a request or an answer, if the bytes are exactly one.
pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    let (message, rest) = postcard::take_from_bytes(bytes).ok()?;
    rest.is_empty().then_some(message)
}
