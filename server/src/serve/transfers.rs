//! Bounds the pages and appends that are in memory at once, and keeps tokens out of each other's way.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::refusal::Refusal;

/// Beside these, each token has one turn of its own, which no other can hold up.
const SHARED_TURNS: usize = 16;
const TURNS_PER_TOKEN: usize = 8;
/// What is this small needs no turn, since a connection's buffer is as large.
pub(super) const SMALL_BYTES: usize = 32 << 10;

/// The turns that all tokens share.
pub(super) struct Transfers(Arc<Semaphore>);

/// The turns that one token may hold.
pub(super) struct Share {
    all: Arc<Semaphore>,
    own: Arc<Semaphore>,
}

/// The right to keep one page or append in memory.
pub(super) struct Turn {
    _permits: [OwnedSemaphorePermit; 2],
}

impl Share {
    pub(super) fn new() -> Self {
        Self { all: Semaphore::new(TURNS_PER_TOKEN).into(), own: Semaphore::new(1).into() }
    }
}

impl Transfers {
    pub(super) fn new() -> Self {
        Self(Semaphore::new(SHARED_TURNS).into())
    }

    pub(super) async fn wait_for_turn(&self, share: &Share) -> Result<Turn, Refusal> {
        let within_share = share.all.clone().acquire_owned().await.or(Err(Refusal::Stopping))?;
        let turn = tokio::select! {
            biased;
            own = share.own.clone().acquire_owned() => own,
            shared = self.0.clone().acquire_owned() => shared,
        };
        Ok(Turn { _permits: [within_share, turn.or(Err(Refusal::Stopping))?] })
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
