//! A record as bytes, in the replica and inside sealed entries: a version byte, then postcard.

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::{Body, Contents, Document, Erasure, Record, RecordId, RecordState};
use crate::model::{Exchange, Key};
use crate::{Error, Result};

const FORMAT: u8 = 1;
/// The first release sets such a record aside, so nothing else is written in it.
const EXCHANGE_FORMAT: u8 = 2;

#[derive(Serialize, Deserialize)]
enum Encoded {
    Erased(Erasure),
    Present { key: Key, body: Body, document: ByteBuf, large_values: Vec<ByteBuf> },
}

impl Record {
    /// An edit is refused past this size, which leaves room for what merging with others may add.
    pub(crate) const MAX_BYTES: usize = 2 << 20;

    pub(crate) fn encode(&self) -> Vec<u8> {
        let encoded = match &self.state {
            RecordState::Erased(erasure) => Encoded::Erased(*erasure),
            RecordState::Exchange(exchange) => return in_format(EXCHANGE_FORMAT, exchange),
            RecordState::Present(contents) => {
                let (document, large_values) = contents.document.save();
                let (key, body) = (contents.key.clone(), contents.body.clone());
                Encoded::Present { key, body, document: document.into(), large_values }
            }
        };
        in_format(FORMAT, &encoded)
    }

    pub(crate) fn decode(id: RecordId, bytes: &[u8]) -> Result<Self> {
        let damaged = |error| Error::damaged("a record", error);
        let encoded = match bytes.split_first() {
            Some((&FORMAT, rest)) => postcard::from_bytes(rest),
            Some((&EXCHANGE_FORMAT, rest)) => {
                let exchange: Exchange = postcard::from_bytes(rest).map_err(damaged)?;
                return Ok(Self::of_exchange(id, exchange));
            }
            Some((&found, _)) if found > EXCHANGE_FORMAT => {
                return Err(Error::NewerFormat { what: "a record", found: found.into() });
            }
            _ => return Err(Error::damaged("a record", "it has no format version")),
        };
        let state = match encoded.map_err(damaged)? {
            Encoded::Erased(erasure) => RecordState::Erased(erasure),
            Encoded::Present { key, body, document, large_values } => {
                let document = Document::load(&document, large_values)?;
                RecordState::Present(Box::new(Contents { key, body, document }))
            }
        };
        Ok(Self { id, state })
    }
}

fn in_format(format: u8, value: &impl Serialize) -> Vec<u8> {
    postcard::to_extend(value, vec![format]).expect("writing to a vector cannot fail")
}
