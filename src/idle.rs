//! Tells when something that takes much memory is no longer in use.

use std::time::{Duration, Instant};

use parking_lot::Mutex;

/// An agent's calls come in bursts, and loading again takes less than a tenth of a second.
const IDLE_AFTER: Duration = Duration::from_secs(10);

#[derive(Default)]
pub(crate) struct LastUse(Mutex<Option<Instant>>);

impl LastUse {
    pub(crate) fn note(&self) {
        *self.0.lock() = Some(Instant::now());
    }

    pub(crate) fn is_long_ago(&self) -> bool {
        self.0.lock().is_none_or(|at| at.elapsed() >= IDLE_AFTER)
    }
}
