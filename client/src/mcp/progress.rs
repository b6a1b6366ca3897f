//! Sends a long call's progress to the client, and hears if the client cancels it.

use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rmcp::RoleServer;
use rmcp::model::ProgressNotificationParam;
use rmcp::service::RequestContext;
use tokio::runtime::Handle;
use waybook_core::Progress;

const REPORT_EVERY: Duration = Duration::from_millis(100);

pub(super) struct CallProgress {
    context: RequestContext<RoleServer>,
    runtime: Handle,
    last: Mutex<Reported>,
}

#[derive(Default)]
struct Reported {
    task: String,
    /// MCP's progress must always grow, so each task counts on from the one before.
    task_start: u64,
    value: u64,
    at: Option<Instant>,
}

impl CallProgress {
    pub(super) fn new(context: RequestContext<RoleServer>) -> Self {
        Self { context, runtime: Handle::current(), last: Mutex::default() }
    }
}

impl Progress for CallProgress {
    fn report(&self, task: &str, done: u64, total: Option<u64>) {
        let Some(token) = self.context.meta.get_progress_token() else { return };
        let mut last = self.last.lock();
        if last.task != task {
            let task_start = last.value + 1;
            *last = Reported { task: task.into(), task_start, value: last.value, at: None };
        }
        let value = last.task_start + done;
        if value <= last.value || last.at.is_some_and(|at| at.elapsed() < REPORT_EVERY) {
            return;
        }
        (last.value, last.at) = (value, Some(Instant::now()));
        let mut notification = ProgressNotificationParam::new(token, value as f64);
        notification.total = total.map(|total| (last.task_start + total.max(done)) as f64);
        notification.message = Some(task.into());
        // A client that has gone away is noticed through cancellation.
        let _ = self.runtime.block_on(self.context.peer.notify_progress(notification));
    }

    fn is_cancelled(&self) -> bool {
        self.context.ct.is_cancelled()
    }
}
