use std::time::Instant;

use parking_lot::Mutex;

const SECONDS_SAVED_UP: f64 = 10.0;

/// A rate limit that allows bursts: it fills at a steady rate, and each request takes one.
pub(super) struct Bucket {
    per_second: f64,
    level: Mutex<(f64, Instant)>,
}

impl Bucket {
    pub(super) fn full(per_second: u32) -> Self {
        let per_second = f64::from(per_second);
        Self { per_second, level: Mutex::new((per_second * SECONDS_SAVED_UP, Instant::now())) }
    }

    pub(super) fn is_empty(&self, now: Instant) -> bool {
        self.refilled(*self.level.lock(), now) < 1.0
    }

    /// Takes one, unless the bucket is empty.
    pub(super) fn take(&self, now: Instant) -> bool {
        let mut level = self.level.lock();
        let left = self.refilled(*level, now) - 1.0;
        if left >= 0.0 {
            *level = (left, now.max(level.1));
        }
        left >= 0.0
    }

    fn refilled(&self, (level, measured_at): (f64, Instant), now: Instant) -> f64 {
        let added = (now - measured_at).as_secs_f64() * self.per_second;
        (level + added).min(self.per_second * SECONDS_SAVED_UP)
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_bucket_refills_at_its_rate_up_to_ten_seconds_worth() {
        let (bucket, start) = (Bucket::full(3), Instant::now());
        let drain = |seconds| {
            let now = start + Duration::from_secs(seconds);
            let taken = (0..100).filter(|_| bucket.take(now)).count();
            assert!(bucket.is_empty(now));
            taken
        };
        assert_eq!([drain(0), drain(0), drain(2), drain(1000)], [30, 0, 6, 30]);
    }
}
