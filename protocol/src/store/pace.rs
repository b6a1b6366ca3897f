use std::time::{Duration, Instant};

use crate::Mark;

/// Remembers from one wait to the next how long a log has been quiet, and when it was last asked.
#[derive(Clone, Copy)]
pub(super) struct Pace {
    head: Option<Mark>,
    quiet_since: Instant,
    polled_at: Instant,
}

impl Pace {
    /// The pace after a poll that found `head`.
    pub(super) fn after_poll(before: Option<Self>, head: Option<Mark>, now: Instant) -> Self {
        let quiet_since = before.filter(|pace| pace.head == head).map(|pace| pace.quiet_since);
        Self { head, quiet_since: quiet_since.unwrap_or(now), polled_at: now }
    }

    /// How long someone who knows `head` should let pass before the next poll.
    pub(super) fn rest(
        &self,
        head: Option<Mark>,
        now: Instant,
        interval_after: impl Fn(Duration) -> Duration,
    ) -> Duration {
        if head != self.head {
            return Duration::ZERO;
        }
        interval_after(self.polled_at - self.quiet_since).saturating_sub(now - self.polled_at)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::executor::Executor;
    use crate::hrana::Hrana;
    use crate::http::Remote;
    use crate::{Address, EntryId};

    #[test]
    fn polls_on_turso_slow_down_until_the_head_moves() {
        let address = Address::parse("libsql+http://127.0.0.1:1", false).unwrap();
        let turso = Hrana::new(Remote::new(&address, "", Duration::ZERO).unwrap());
        let rest = |pace: Pace, head, now| pace.rest(head, now, |quiet| turso.poll_interval(quiet));

        let start = Instant::now();
        let (mut now, mut polls) = (start, 0);
        let mut pace = Pace::after_poll(None, None, now);
        assert_eq!(rest(pace, None, now), Duration::from_secs(2));
        while now - start < Duration::from_secs(30 * 24 * 3600) {
            now += rest(pace, None, now);
            pace = Pace::after_poll(Some(pace), None, now);
            polls += 1;
        }
        assert!((172_800..172_850).contains(&polls), "{polls} polls in 30 days");

        let moved = Some(Mark { position: 1, id: EntryId([1; 16]) });
        assert_eq!(rest(pace, moved, now), Duration::ZERO);
        let pace = Pace::after_poll(Some(pace), moved, now);
        assert_eq!(rest(pace, moved, now), Duration::from_secs(2));
    }
}
