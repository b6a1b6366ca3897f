//! Syncs in the background, in one process per replica.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::{Duration, Instant};

use waybook_protocol::LogError;

use super::Replica;
use super::background::Stop;
use super::syncing::Connection;
use crate::lease::Lease;
use crate::sync;
use crate::{Error, Progress, Result};

/// How often to look whether sync was set up or changed, or the syncing process is gone.
const LOOK_AROUND_EVERY: Duration = Duration::from_millis(500);
/// How often to look for local changes, which any process may have made.
const LOOK_FOR_CHANGES_EVERY: Duration = Duration::from_millis(100);
/// Below the idle limit of common proxies.
const LONG_POLL: Duration = Duration::from_secs(25);

const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE_OFFLINE: Duration = Duration::from_secs(15);
/// For failures that need a person, such as a revoked token.
const LONGEST_PAUSE: Duration = Duration::from_secs(120);

impl Replica {
    pub(super) fn keep_synced(&self, stop: &Stop) {
        let mut pause = Duration::ZERO;
        while stop.sleep(pause) {
            pause = LOOK_AROUND_EVERY;
            if let Ok(settings) = self.sync_settings()
                && let Ok(Some(lead)) = Lease::try_take(&self.lead_lock())
            {
                match Connection::open(settings).map(Arc::new) {
                    Ok(connection) => {
                        Leader { replica: self, stop, lead, connection, failures: 0 }.run()
                    }
                    Err(error) => {
                        let _ = sync::note_outcome(self.storage(), Some(&error), false);
                        pause = LONGEST_PAUSE_OFFLINE;
                    }
                }
            }
        }
    }
}

/// The process that syncs, for as long as it has the lead and the settings stay the same.
struct Leader<'a> {
    replica: &'a Replica,
    stop: &'a Stop,
    lead: Lease,
    /// It outlasts failures, since it knows what the link can carry.
    connection: Arc<Connection>,
    failures: u32,
}

impl Leader<'_> {
    fn run(&mut self) {
        let mut reached = None;
        while let Err(error) = self.follow_log() {
            if !self.is_wanted() {
                return;
            }
            if self.failures == 0 {
                tracing::warn!("sync failed, and will be tried again: {error}");
            }
            let _ = sync::note_outcome(self.replica.storage(), Some(&error), false);
            let known = self.replica.storage().read(sync::known_of_log).ok();
            if std::mem::replace(&mut reached, known) != reached && is_passing(&error) {
                // A link that keeps breaking is worth using while it carries anything.
                self.failures = self.failures.min(1);
            }
            let [jitter] = self.replica.storage().ambient().random();
            let resume_at = Instant::now() + pause_after(&error, self.failures, jitter);
            self.failures += 1;
            while let Some(left) = resume_at.checked_duration_since(Instant::now()) {
                if !self.stop.sleep(left.min(LOOK_AROUND_EVERY)) || !self.is_wanted() {
                    return;
                }
            }
        }
    }

    /// Runs a round whenever there is news on either side, until one fails.
    fn follow_log(&mut self) -> Result<()> {
        let store = self.replica.storage();
        self.round()?;
        self.replica.in_turn(&self.connection, self.stop, |engine| engine.retry_set_aside())?;

        let has_work =
            || store.read(|db| Ok(db.has_pushable()? || !sync::known_of_log(db)?.is_whole()));
        let mut news = self.listen()?;
        let mut looked_around = Instant::now();
        while !self.stop.is_cancelled() {
            if looked_around.elapsed() > LOOK_AROUND_EVERY {
                if !self.is_wanted() {
                    break;
                }
                looked_around = Instant::now();
            }
            match news.recv_timeout(LOOK_FOR_CHANGES_EVERY) {
                Err(RecvTimeoutError::Timeout) if !has_work()? => {}
                Err(RecvTimeoutError::Timeout) => self.round()?,
                heard => {
                    match heard.unwrap_or(Ok(true))? {
                        true => self.round()?,
                        false => sync::note_outcome(store, None, true)?,
                    }
                    self.failures = 0;
                    news = self.listen()?;
                }
            }
        }
        Ok(())
    }

    fn round(&self) -> Result<()> {
        self.replica.round(&self.connection, self.stop)
    }

    /// Waits for news on a thread of its own, so that a push need not wait for the answer.
    fn listen(&self) -> Result<Receiver<Result<bool, LogError>>> {
        let head = self.replica.storage().read(sync::known_of_log)?.head;
        let (connection, (sender, receiver)) = (Arc::clone(&self.connection), channel());
        std::thread::spawn(move || sender.send(connection.log.wait(head, LONG_POLL)));
        Ok(receiver)
    }

    fn is_wanted(&self) -> bool {
        !self.stop.is_cancelled()
            && !self.lead.is_lost()
            && self.replica.sync_settings().is_ok_and(|it| it == self.connection.settings)
    }
}

fn is_passing(error: &Error) -> bool {
    matches!(
        error,
        Error::Remote(LogError::Unreachable(_) | LogError::Failed(_))
            | Error::Busy { .. }
            | Error::Unfinished(_)
    )
}

/// Doubles with each failure, less up to a half, so that devices do not all come back at once.
fn pause_after(error: &Error, earlier_failures: u32, jitter: u8) -> Duration {
    let (at_least, at_most) = match error {
        Error::Remote(LogError::RateLimited { retry_after }) => (*retry_after, LONGEST_PAUSE),
        _ if is_passing(error) => (None, LONGEST_PAUSE_OFFLINE),
        _ => (None, LONGEST_PAUSE),
    };
    let doubled = FIRST_PAUSE.saturating_mul(1 << earlier_failures.min(16)).min(at_most);
    let pause = doubled.mul_f32(1.0 - f32::from(jitter) / 512.0);
    pause.max(at_least.unwrap_or_default().min(LONGEST_PAUSE * 30))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pauses_grow_to_a_bound_vary_and_honour_the_remote() {
        let offline = Error::Remote(LogError::Unreachable(String::new()));
        let pauses = [0, 1, 2, 99].map(|failures| pause_after(&offline, failures, 0).as_millis());
        assert_eq!(pauses, [250, 500, 1000, 15_000]);
        assert!((7_500..7_600).contains(&pause_after(&offline, 99, 255).as_millis()));

        let retry_after = Some(Duration::from_secs(40));
        let limited = Error::Remote(LogError::RateLimited { retry_after });
        assert_eq!(Some(pause_after(&limited, 0, 9)), retry_after);
    }
}
