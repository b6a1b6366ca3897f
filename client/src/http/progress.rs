//! A long call's reply as JSON Lines: its progress, and last its result or its refusal.

use std::convert::Infallible;
use std::time::{Duration, Instant};

use axum::body::Body;
use axum::http::HeaderMap;
use axum::http::header::{ACCEPT, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, stream};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::sync::mpsc;
use waybook_core::Progress;

use super::refusal::Refusal;

const JSON_LINES: &str = "application/x-ndjson";
const REPORT_EVERY: Duration = Duration::from_millis(100);

type Line = Result<Value, Refusal>;

pub(super) fn is_wanted(headers: &HeaderMap) -> bool {
    headers.get(ACCEPT).is_some_and(|accepted| accepted == JSON_LINES)
}

/// A client that goes away cancels the call. One that lacks the right is told so by the status.
pub(super) async fn stream(
    run: impl FnOnce(Reporter) -> Line + Send + 'static,
) -> Result<Response, Refusal> {
    let (sender, mut receiver) = mpsc::channel(16);
    let reporter = Reporter { sender: sender.clone(), last: Mutex::default() };
    tokio::spawn(async move {
        let outcome = tokio::task::spawn_blocking(move || run(reporter)).await;
        let last = outcome.unwrap_or_else(|_| Err(Refusal::panicked()));
        let _unless_the_client_left = sender.send(last.map(|it| json!({"result": it}))).await;
    });
    let first = match receiver.recv().await {
        Some(Err(refusal)) if refusal.is_about_rights() => return Err(refusal),
        first => stream::iter(first),
    };
    let lines = first.chain(stream::poll_fn(move |context| receiver.poll_recv(context)));
    let text = |line: Line| format!("{}\n", line.unwrap_or_else(|refusal| json!(refusal)));
    let body = Body::from_stream(lines.map(text).map(Ok::<_, Infallible>));
    Ok(([(CONTENT_TYPE, JSON_LINES)], body).into_response())
}

pub(super) struct Reporter {
    sender: mpsc::Sender<Line>,
    last: Mutex<Option<Instant>>,
}

impl Progress for Reporter {
    fn report(&self, task: &str, done: u64, total: Option<u64>) {
        let mut last = self.last.lock();
        if last.is_none_or(|at| at.elapsed() >= REPORT_EVERY) {
            *last = Some(Instant::now());
            // A slow reader misses a report rather than hold up the job.
            let _ = self.sender.try_send(Ok(json!({"task": task, "done": done, "total": total})));
        }
    }

    fn is_cancelled(&self) -> bool {
        self.sender.is_closed()
    }
}
