//! Bounds memory by bounding the pages and appends that are in it at once.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::refusal::Refusal;

const IN_ALL: usize = 16;
/// Less than all, so that the slow devices of one token cannot hold up everyone else.
const PER_TOKEN: usize = 4;

/// The server's turns.
pub(super) struct Transfers(Arc<Semaphore>);

/// The turns that one token may hold.
pub(super) struct Share(Arc<Semaphore>);

/// The right to keep one page or append in memory.
pub(super) struct Turn {
    _permits: [OwnedSemaphorePermit; 2],
}

impl Share {
    pub(super) fn new() -> Self {
        Self(Arc::new(Semaphore::new(PER_TOKEN)))
    }
}

impl Transfers {
    pub(super) fn new() -> Self {
        Self(Arc::new(Semaphore::new(IN_ALL)))
    }

    pub(super) async fn wait_for_turn(&self, share: &Share) -> Result<Turn, Refusal> {
        let own = share.0.clone().acquire_owned().await.map_err(|_| Refusal::Stopping)?;
        let shared = self.0.clone().acquire_owned().await.map_err(|_| Refusal::Stopping)?;
        Ok(Turn { _permits: [own, shared] })
    }
}

/// An answer that keeps its turn until the last byte has been sent.
pub(super) struct Outgoing {
    pub(super) bytes: Vec<u8>,
    pub(super) _turn: Turn,
}

impl AsRef<[u8]> for Outgoing {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}
