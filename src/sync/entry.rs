//! What a log entry holds once it is opened: a record, and its vectors where they fit.

use serde::{Deserialize, Serialize};
use waybook_protocol::Entry;

use super::Keyring;
use crate::Error;
use crate::model::Embedding;
use crate::record::{Arrival, RecordId};
use crate::store::{MAX_PUSHED_BYTES, Obstacle};

/// The entry that shows which key seals the log. Its content does not matter.
pub(super) const KEY_CHECK: RecordId = RecordId([0; 16]);

#[derive(Serialize, Deserialize)]
struct Plain<'a> {
    #[serde(with = "serde_bytes")]
    record: &'a [u8],
    embedding: Option<Embedding>,
}

pub(crate) enum Content {
    KeyCheck,
    Record(Box<Arrival>, Option<Embedding>),
}

pub(super) struct Received {
    pub(super) content: Content,
    pub(super) is_under_retired_key: bool,
}

/// The bytes to seal. Vectors are left out where they would make the entry too large.
pub(crate) fn encode(record: &[u8], embedding: Option<Embedding>) -> Vec<u8> {
    let encode = |embedding| {
        postcard::to_stdvec(&Plain { record, embedding }).expect("writing to a vector cannot fail")
    };
    let bytes = encode(embedding);
    if bytes.len() <= MAX_PUSHED_BYTES { bytes } else { encode(None) }
}

pub(super) fn open(keys: &Keyring, entry: &Entry) -> Result<Received, Obstacle> {
    let opened = keys.open(entry.record, &entry.body)?;
    let content = match entry.record {
        KEY_CHECK => Content::KeyCheck,
        id => decode(id, &opened.plain)?,
    };
    Ok(Received { content, is_under_retired_key: opened.is_under_retired_key })
}

pub(crate) fn decode(id: RecordId, plain: &[u8]) -> Result<Content, Obstacle> {
    let plain: Plain<'_> = postcard::from_bytes(plain).or(Err(Obstacle::Damaged))?;
    match Arrival::decode(id, plain.record.into()) {
        Ok(arrival) => Ok(Content::Record(arrival.into(), plain.embedding)),
        Err(Error::NewerFormat { .. }) => Err(Obstacle::NewerFormat),
        Err(_) => Err(Obstacle::Damaged),
    }
}
