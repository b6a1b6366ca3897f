//! Wakes the devices that wait on a space.
//!
//! A bell only says that the head may have moved, and each waiter then looks for itself. So a ring
//! that is late, repeated or needless cannot give a wrong answer.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::watch;
use waybook_protocol::{LogError, Mark};

use super::{App, blocking};

/// How often a space with waiters is checked for appends that another instance took.
const POLL_INTERVAL: Duration = Duration::from_secs(1);

/// A bell for each space that has waiters.
#[derive(Default)]
pub(super) struct News(Mutex<HashMap<String, watch::Sender<()>>>);

impl News {
    pub(super) fn ring(&self, space: &str) {
        if let Some(bell) = self.0.lock().get(space) {
            bell.send_replace(());
        }
    }

    pub(super) fn waiters(&self) -> usize {
        self.0.lock().values().map(watch::Sender::receiver_count).sum()
    }

    /// Removes the bell if nobody listens to it, and says whether it did.
    fn retire(&self, space: &str) -> bool {
        let mut bells = self.0.lock();
        let unused = bells.get(space).is_none_or(watch::Sender::is_closed);
        if unused {
            bells.remove(space);
        }
        unused
    }
}

/// Returns true as soon as the space's last entry is not `head`, or false after `patience`.
pub(super) async fn wait(
    app: &Arc<App>,
    space: &str,
    head: Option<Mark>,
    patience: Duration,
) -> Result<bool, LogError> {
    let deadline = tokio::time::Instant::now() + patience;
    // Listening starts before the first look, so that no append can fall between the two.
    let mut bell = listen(app, space, head);
    while head_of(app, space).await? == head {
        let Ok(Ok(())) = tokio::time::timeout_at(deadline, bell.changed()).await else {
            return Ok(false);
        };
    }
    Ok(true)
}

fn listen(app: &Arc<App>, space: &str, head: Option<Mark>) -> watch::Receiver<()> {
    let mut bells = app.news.0.lock();
    let bell = bells.entry(space.into()).or_insert_with(|| {
        tokio::spawn(poll(app.clone(), space.into(), head));
        watch::Sender::new(())
    });
    bell.subscribe()
}

/// Watches the head for all of a space's waiters, as long as it has any.
async fn poll(app: Arc<App>, space: String, mut last_seen: Option<Mark>) {
    loop {
        tokio::time::sleep(POLL_INTERVAL).await;
        if app.news.retire(&space) {
            return;
        }
        let head = head_of(&app, &space).await;
        // A failure rings too, so that the waiters meet it and tell their devices.
        if head != Ok(last_seen) {
            app.news.ring(&space);
        }
        last_seen = head.unwrap_or(last_seen);
    }
}

async fn head_of(app: &App, space: &str) -> Result<Option<Mark>, LogError> {
    app.metrics.count_head_lookup();
    let log = app.log(space);
    blocking(move || log.head()).await
}
