use crate::{Error, Result};

/// Watches a long job, and can stop it. `()` watches nothing.
pub trait Progress: Sync {
    /// The job has done `done` of this task's steps, which number `total` if that is known.
    fn report(&self, _task: &str, _done: u64, _total: Option<u64>) {}

    /// Whether the job should stop at its next step.
    fn is_cancelled(&self) -> bool {
        false
    }
}

impl Progress for () {}

impl dyn Progress + '_ {
    /// Reports a step, and fails if the job is to stop.
    pub(crate) fn step(&self, task: &str, done: usize, total: Option<usize>) -> Result<()> {
        self.report(task, done as u64, total.map(|total| total as u64));
        if self.is_cancelled() { Err(Error::Cancelled) } else { Ok(()) }
    }
}
