use std::sync::Arc;

use crate::model::Time;

type Clock = dyn Fn() -> Time + Send + Sync;
type Entropy = dyn Fn(&mut [u8]) + Send + Sync;

/// The clock and the randomness, passed in so that a simulation can replay a schedule.
#[derive(Clone)]
pub(crate) struct Ambient {
    pub(crate) clock: Arc<Clock>,
    pub(crate) entropy: Arc<Entropy>,
}

impl Ambient {
    pub(crate) fn system() -> Self {
        Self {
            clock: Arc::new(|| jiff::Timestamp::now().into()),
            entropy: Arc::new(|bytes| rand::fill(bytes)),
        }
    }

    pub(crate) fn now(&self) -> Time {
        (self.clock)()
    }

    pub(crate) fn random<const N: usize>(&self) -> [u8; N] {
        let mut bytes = [0; N];
        (self.entropy)(&mut bytes);
        bytes
    }
}
