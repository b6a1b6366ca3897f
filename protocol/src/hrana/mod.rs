//! Runs SQL on Turso or sqld, over the Hrana protocol's HTTP pipeline.
//!
//! A transaction is one batch in one request, so no lock is held across the network. Nothing is
//! retried here, because a request that failed may still have committed.

mod messages;

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use reqwest::StatusCode;

use self::messages::{
    Answer, Batch, BatchResult, Cell, Condition, Error, Pipeline, Request, Step, StepResult,
};
use crate::executor::{Access, Executor, Failure, Row, Rows, Statement};
use crate::http::{Remote, Reply};
use crate::{LogError, Portions};

const PIPELINE_PATH: &str = "/v2/pipeline";
const FASTEST_POLL: Duration = Duration::from_secs(2);
const SLOWEST_POLL: Duration = Duration::from_secs(15);

pub(crate) struct Hrana {
    remote: Remote,
    /// Whether the server keeps streams open, which it shows by handing out a baton. Such a server
    /// runs out of streams unless they are closed, while the others fail a request to close.
    keeps_streams: AtomicBool,
}

impl Hrana {
    pub(crate) fn new(remote: Remote) -> Self {
        Self { remote, keeps_streams: AtomicBool::new(false) }
    }

    fn run_batch(&self, steps: Vec<Step>) -> Result<BatchResult, LogError> {
        let mut requests = vec![Request::Batch { batch: Batch { steps } }];
        if self.keeps_streams.load(Ordering::Relaxed) {
            requests.push(Request::Close);
        }
        let answer = self.send(&Pipeline { baton: None, requests });
        // Another kind of server may have taken over the address.
        let answer = answer.inspect_err(|_| self.keeps_streams.store(false, Ordering::Relaxed))?;
        if let Some(baton) = &answer.baton {
            self.keeps_streams.store(true, Ordering::Relaxed);
            // The answer may name another address for the stream, but the token goes only to the
            // one that the user gave. If closing fails there, the stream expires by itself.
            let _ = self.send(&Pipeline { baton: Some(baton), requests: vec![Request::Close] });
        }
        let outcome = answer.results.into_iter().next().ok_or_else(malformed)?;
        match outcome.error {
            Some(error) => Err(self.explain(&error)),
            None => outcome.response.and_then(|response| response.result).ok_or_else(malformed),
        }
    }

    fn send(&self, pipeline: &Pipeline<'_>) -> Result<Answer, LogError> {
        let body = serde_json::to_vec(pipeline).map_err(|e| LogError::Failed(e.to_string()))?;
        let reply = self.remote.post(PIPELINE_PATH, "application/json", body, Duration::ZERO)?;
        if reply.status != StatusCode::OK {
            return Err(self.refusal(&reply));
        }
        serde_json::from_slice(&reply.body).map_err(|_| malformed())
    }

    fn refusal(&self, reply: &Reply) -> LogError {
        let error = serde_json::from_slice(&reply.body).ok();
        error.and_then(|error| self.known(&error)).unwrap_or_else(|| self.remote.refusal(reply))
    }

    fn explain(&self, error: &Error) -> LogError {
        self.known(error).unwrap_or_else(|| LogError::Failed(self.remote.quote(&error.message)))
    }

    /// Recognises the errors that are about the account or the connection, not about the SQL.
    fn known(&self, error: &Error) -> Option<LogError> {
        let reason = self.remote.quote(&error.message);
        let code = error.code.as_deref().unwrap_or_default();
        let blocked = code == "BLOCKED" || error.message.contains("was blocked");
        if code.starts_with("AUTH") || (blocked && error.message.contains("permission")) {
            Some(LogError::Unauthorized(reason))
        } else if blocked {
            Some(LogError::QuotaExceeded(reason))
        } else if matches!(code, "STREAM_EXPIRED" | "TRANSACTION_TIMEOUT") {
            Some(LogError::Unreachable(reason))
        } else {
            None
        }
    }
}

impl Executor for Hrana {
    fn run(&self, access: Access, statements: &[Statement]) -> Result<Vec<Rows>, Failure> {
        // One statement is a transaction already, and Turso bills every statement.
        let (steps, first) = match statements {
            [only] => (vec![Step::new(only.sql, &only.params, None)], 0),
            _ => (transaction(access, statements), 1),
        };
        // BEGIN and COMMIT must succeed along with the statements. ROLLBACK may do as it likes.
        let required = statements.len() + 2 * first;
        let BatchResult { step_results, step_errors } = self.run_batch(steps)?;

        let mut errors = step_errors.iter().take(required).enumerate();
        if let Some((step, error)) = errors.find_map(|(step, error)| Some((step, error.as_ref()?)))
        {
            return Err(match (self.explain(error), step.checked_sub(first)) {
                (unknown @ LogError::Failed(_), Some(index)) => {
                    Failure::of_statement(index, &error.message, unknown)
                }
                (explained, _) => Failure::Other(explained),
            });
        }
        let results: Vec<_> = step_results.into_iter().take(required).flatten().collect();
        if results.len() != required {
            return Err(malformed().into());
        }
        let rows = results.into_iter().skip(first).take(statements.len()).map(rows_of);
        Ok(rows.collect::<Option<_>>().ok_or_else(malformed)?)
    }

    fn poll_interval(&self, quiet: Duration) -> Duration {
        (quiet / 8).clamp(FASTEST_POLL, SLOWEST_POLL)
    }

    fn portions(&self) -> Portions {
        // Bodies travel as base64.
        let Portions { read, append } = self.remote.portions();
        Portions { read: read / 4 * 3, append: append / 4 * 3 }
    }

    fn copy_to(&self, _target: &Path) -> Result<(), LogError> {
        Err(LogError::Refused("a Turso database is backed up with Turso's own tools".into()))
    }
}

/// A batch goes on after an error, so each step is made to depend on the one before.
fn transaction(access: Access, statements: &[Statement]) -> Vec<Step> {
    let begin = match access {
        Access::Read => "BEGIN",
        Access::Write => "BEGIN IMMEDIATE",
    };
    let mut steps = vec![Step::new(begin, &[], None)];
    let last_succeeded = |steps: &[Step]| Condition::Ok { step: steps.len() - 1 };
    for statement in statements {
        steps.push(Step::new(statement.sql, &statement.params, Some(last_succeeded(&steps))));
    }
    steps.push(Step::new("COMMIT", &[], Some(last_succeeded(&steps))));
    let not_committed = Condition::Not { cond: Box::new(last_succeeded(&steps)) };
    steps.push(Step::new("ROLLBACK", &[], Some(not_committed)));
    steps
}

fn rows_of(result: StepResult) -> Option<Rows> {
    let row = |cells: Vec<Cell>| cells.into_iter().map(Cell::into_value).collect::<Option<_>>();
    result.rows.into_iter().map(|cells| row(cells).map(Row)).collect()
}

fn malformed() -> LogError {
    LogError::Failed("its answer is not that of a Turso database".into())
}
