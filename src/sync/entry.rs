//! What a log entry holds once it is opened: a record, and its vectors where they fit.

use serde::{Deserialize, Serialize};
use waybook_protocol::Entry;

use super::Keyring;
use crate::Error;
use crate::model::Embedding;
use crate::record::{Arrival, RecordId};
use crate::store::{MAX_PUSHED_BYTES, Obstacle};

/// The entry that shows which key seals the log. Its content does not matter.
pub(super) const KEY_CHECK: RecordId = RecordId::KEY_CHECK;

#[derive(Serialize, Deserialize)]
struct Plain<'a> {
    #[serde(with = "serde_bytes")]
    record: &'a [u8],
    embedding: Option<Embedding>,
}

pub(crate) enum Content {
    KeyCheck { is_retired: bool },
    Record(Box<Arrival>, Option<Embedding>),
}

/// The bytes to seal. Vectors are left out where they would make the entry too large.
pub(crate) fn encode(record: &[u8], embedding: Option<Embedding>) -> Vec<u8> {
    let encode = |embedding| {
        postcard::to_stdvec(&Plain { record, embedding }).expect("writing to a vector cannot fail")
    };
    let bytes = encode(embedding);
    if bytes.len() <= MAX_PUSHED_BYTES { bytes } else { encode(None) }
}

/// A retired key only tells whose log this is. A rekey has read all that came before it, and
/// nothing tells such an entry from one that the device which was shut out has made since.
pub(super) fn open(keys: &Keyring, entry: &Entry) -> Result<Content, Obstacle> {
    let opened = keys.open(entry.record, &entry.body)?;
    match entry.record {
        KEY_CHECK => Ok(Content::KeyCheck { is_retired: opened.is_under_retired_key }),
        _ if opened.is_under_retired_key => Err(Obstacle::OtherKey),
        id => decode(id, &opened.plain),
    }
}

pub(crate) fn decode(id: RecordId, plain: &[u8]) -> Result<Content, Obstacle> {
    let plain: Plain<'_> = postcard::from_bytes(plain).or(Err(Obstacle::Damaged))?;
    match Arrival::decode(id, plain.record.into()) {
        Ok(arrival) => Ok(Content::Record(arrival.into(), plain.embedding)),
        Err(Error::NewerFormat { .. }) => Err(Obstacle::NewerFormat),
        Err(_) => Err(Obstacle::Damaged),
    }
}
