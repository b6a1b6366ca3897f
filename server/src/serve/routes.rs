//! The HTTP API, which [`wire`] describes.

use std::sync::Arc;
use std::time::Instant;

use axum::Router;
use axum::body::{Body, Bytes, HttpBody};
use axum::extract::{Request, State};
use axum::http::HeaderMap;
use axum::http::header::CONTENT_TYPE;
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use serde::de::DeserializeOwned;
use waybook_protocol::{Appended, Page, Rights, wire};

use super::access::{Caller, bearer};
use super::operation::Operation;
use super::refusal::Refusal;
use super::transfers::{Outgoing, SMALL_BYTES};
use super::{App, body, news};

const HEALTH_PATH: &str = "/healthz";
const METRICS_PATH: &str = "/metrics";
/// Ample for a read or a wait.
const SMALL_REQUEST_BYTES: usize = 1024;

type Shared = State<Arc<App>>;

pub(super) fn router(app: &Arc<App>) -> Router {
    Router::new()
        .route(wire::READ_PATH, post(read::<wire::Read>))
        .route(wire::APPEND_PATH, post(append::<wire::Append<'static>>))
        .route(wire::READ_UNKNOWN_PATH, post(read::<wire::ReadUnknown>))
        .route(wire::APPEND_IF_KNOWN_PATH, post(append::<wire::AppendIfKnown<'static>>))
        .route(wire::WAIT_PATH, post(wait))
        .route(wire::READ_ONLY_PATH, post(is_read_only))
        .route(HEALTH_PATH, get(async || "ok\n"))
        .route(METRICS_PATH, get(metrics))
        .fallback(async || Refusal::NoSuchPath)
        .layer(from_fn_with_state(app.clone(), observe))
        .with_state(app.clone())
}

async fn read<R: Operation<Page>>(
    State(app): Shared,
    headers: HeaderMap,
    body: Body,
) -> Result<Response, Refusal> {
    let (caller, body) = admit(&app, &headers, body, Rights::Read).await?;
    let request: R = receive(&app, body, SMALL_REQUEST_BYTES).await?;
    let turn = app.transfers.wait_for_turn(&caller.allowance.transfers).await?;
    let page = caller.call(move |space| {
        Ok(Outgoing { bytes: wire::encode(&request.run(&app.log(space))?)?, _turn: turn })
    });
    Ok(answer(Bytes::from_owner(page.await?)))
}

async fn append<R: Operation<(Appended, usize)>>(
    State(app): Shared,
    headers: HeaderMap,
    body: Body,
) -> Result<Response, Refusal> {
    let (caller, body) = admit(&app, &headers, body, Rights::Write).await?;
    let turn = match body.size_hint().upper() {
        Some(bytes) if bytes <= SMALL_BYTES as u64 => None,
        _ => Some(app.transfers.wait_for_turn(&caller.allowance.transfers).await?),
    };
    let request: R = receive(&app, body, wire::MAX_REQUEST_BYTES).await?;
    let outcome = caller.call(move |space| {
        let _turn = turn;
        let (outcome, entries) = request.run(&app.log(space))?;
        if outcome == Appended::Behind {
            app.metrics.count_refused_append();
        } else {
            app.news.ring(space);
            app.metrics.count_appended(entries);
        }
        wire::encode(&outcome)
    });
    Ok(answer(outcome.await?))
}

async fn wait(State(app): Shared, headers: HeaderMap, body: Body) -> Result<Response, Refusal> {
    let (caller, body) = admit(&app, &headers, body, Rights::Read).await?;
    let wire::Wait { head, patience } = receive(&app, body, SMALL_REQUEST_BYTES).await?;
    tokio::select! {
        news = news::wait(&app, &caller.space, head, patience.min(wire::MAX_PATIENCE)) => {
            Ok(answer(wire::encode(&news?)?))
        }
        () = app.stopped() => Err(Refusal::Stopping),
    }
}

async fn is_read_only(State(app): Shared, headers: HeaderMap) -> Result<Response, Refusal> {
    let caller = app.gate.admit(&headers).await?;
    Ok(answer(wire::encode(&(caller.rights == Rights::Read))?))
}

async fn metrics(State(app): Shared, headers: HeaderMap) -> Result<Response, Refusal> {
    let token = app.metrics_token.ok_or(Refusal::NoSuchPath)?;
    if bearer(&headers) != Some(token) {
        return Err(Refusal::BadToken);
    }
    let text = app.metrics.render(app.news.waiters());
    Ok(([(CONTENT_TYPE, "text/plain; version=0.0.4")], text).into_response())
}

async fn admit(
    app: &App,
    headers: &HeaderMap,
    body: Body,
    needed: Rights,
) -> Result<(Caller, Body), Refusal> {
    let with_rights =
        |it: Caller| if it.rights >= needed { Ok(it) } else { Err(Refusal::ReadOnly) };
    match app.gate.admit(headers).await.and_then(with_rights) {
        Ok(caller) => Ok((caller, body)),
        Err(refusal) => {
            body::discard(body).await;
            Err(refusal)
        }
    }
}

async fn receive<T: DeserializeOwned>(app: &App, body: Body, limit: usize) -> Result<T, Refusal> {
    body::decode(body, limit, app.idle_timeout()).await
}

fn answer(bytes: impl Into<Body>) -> Response {
    ([(CONTENT_TYPE, wire::CONTENT_TYPE)], bytes.into()).into_response()
}

/// Counts and logs a request under a name of ours, since its path could hold anything.
async fn observe(State(app): Shared, request: Request, next: Next) -> Response {
    let operation = match request.uri().path() {
        wire::READ_PATH | wire::READ_UNKNOWN_PATH | wire::READ_ONLY_PATH => "read",
        wire::APPEND_PATH | wire::APPEND_IF_KNOWN_PATH => "append",
        wire::WAIT_PATH => "wait",
        HEALTH_PATH => "health",
        METRICS_PATH => "metrics",
        _ => "other",
    };
    let started = Instant::now();
    let response = next.run(request).await;
    let (status, took) = (response.status().as_u16(), started.elapsed());
    app.metrics.count_request(operation, status, took);
    tracing::debug!(operation, status, seconds = took.as_secs_f64(), "answered");
    response
}
