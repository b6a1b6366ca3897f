//! Sizes transfers by the rate that earlier ones had.

use std::time::Duration;

use crate::MAX_PAGE_BYTES;

/// Long enough that round trips cost little, and short enough that a new write need not wait.
const TRANSFER_TIME: Duration = Duration::from_secs(4);
const FIRST_BYTES: usize = 64 << 10;
const LEAST_BYTES: usize = 2 << 10;
/// By how much a transfer may exceed the one before, and how that comes back after a failure.
const MOST_GROWTH: f64 = 8.0;
const MOST_GROWTH_AFTER_FAILURE: f64 = 1.5;
const RECOVERY: f64 = 1.1;
/// A link may get this many times slower during an upload, before that is taken for a stall.
const SLACK: u32 = 3;

/// How much one direction of a link carries in [`TRANSFER_TIME`].
#[derive(Clone, Copy)]
pub(crate) struct Gauge {
    pub(crate) bytes: usize,
    most_growth: f64,
}

impl Default for Gauge {
    fn default() -> Self {
        Self { bytes: FIRST_BYTES, most_growth: MOST_GROWTH }
    }
}

impl Gauge {
    pub(crate) fn measure(&mut self, bytes: usize, took: Duration) {
        let carried = (bytes as f64 * TRANSFER_TIME.div_duration_f64(took)) as usize;
        if took > TRANSFER_TIME {
            self.set(carried);
        } else if bytes >= self.bytes / 4 {
            // A smaller transfer says little about the rate, since buffers take it at once.
            self.set(carried.clamp(self.bytes, (self.bytes as f64 * self.most_growth) as usize));
            self.most_growth = MOST_GROWTH.min(self.most_growth * RECOVERY);
        }
    }

    /// Follows a transfer that came to nothing.
    pub(crate) fn back_off(&mut self) {
        self.most_growth = MOST_GROWTH_AFTER_FAILURE;
        self.set(self.bytes / 4);
    }

    /// How long `bytes` may be on their way. Nothing comes back meanwhile, and the buffers along
    /// the link hide how far they have got.
    pub(crate) fn time_for(self, bytes: usize) -> Duration {
        (TRANSFER_TIME * SLACK).mul_f64(bytes as f64 / self.bytes as f64)
    }

    fn set(&mut self, bytes: usize) {
        self.bytes = bytes.clamp(LEAST_BYTES, MAX_PAGE_BYTES);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn transfers_of_whole_records_grow_again_after_failures() {
        let mut gauge = Gauge::default();
        (0..5).for_each(|_| gauge.back_off());
        for _ in 0..15 {
            gauge.measure(gauge.bytes / 1200 * 1200, Duration::from_millis(20));
        }
        assert_eq!(gauge.bytes, MAX_PAGE_BYTES);
    }

    #[test]
    fn transfers_settle_at_what_the_link_carries_in_a_few_seconds() {
        let mut gauge = Gauge::default();
        let mut settle_at = |bytes_a_second: f64| {
            for _ in 0..5 {
                let took = Duration::from_secs_f64(0.2 + gauge.bytes as f64 / bytes_a_second);
                gauge.measure(gauge.bytes, took);
                gauge.measure(100, Duration::from_millis(200));
            }
            gauge.bytes / 1000
        };
        assert_eq!([32e3, 1e9, 8e3].map(&mut settle_at), [121, MAX_PAGE_BYTES / 1000, 30]);
    }
}
