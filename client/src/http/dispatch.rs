//! Turns a request into a route's arguments, and runs the route where it may block.

use std::io::Write;
use std::sync::Arc;

use axum::Json;
use axum::body::Body;
use axum::extract::{FromRequestParts, Query, RawPathParams, Request};
use axum::http::header::CONTENT_LENGTH;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use futures_util::StreamExt;
use serde_json::Value;
use tempfile::NamedTempFile;
use waybook_core::{Error, Metadata, limits};

use super::progress;
use super::refusal::Refusal;
use super::route::Route;
use crate::keys::Permit;
use crate::ops::{Call, Files, Scope};

type Answer = Result<Response, Refusal>;

pub(super) async fn answer(route: Arc<Route>, mut call: Call, request: Request) -> Answer {
    let (mut parts, body) = request.into_parts();
    call.caller.limit_to(parts.extensions.get().map_or(Scope::Read, |it: &Permit| it.scope));
    let (mut values, mut upload) = (query(&parts)?, None);
    if route.is_upload {
        let name = values.get("name").and_then(Value::as_str).unwrap_or_default();
        let file = upload.insert(receive_file(&parts, body, name).await?);
        call.caller.files = Files::Upload(file.path().into());
    } else {
        values.extend(receive_json(&parts, body).await?);
    }
    let in_path = RawPathParams::from_request_parts(&mut parts, &()).await;
    let in_path = in_path.map_err(|rejection| Refusal::bad_request(rejection.body_text()))?;
    values.extend(in_path.iter().map(|(name, value)| (name.into(), value.into())));

    let run = move |call: Call| {
        let _kept_until_it_is_read = upload;
        route.run(&call, values)
    };
    if progress::is_wanted(&parts.headers) {
        return progress::stream(move |reporter| run(call.reporting_to(reporter))).await;
    }
    let outcome = tokio::task::spawn_blocking(move || run(call)).await;
    Ok(Json(outcome.map_err(|_| Refusal::panicked())??).into_response())
}

/// A name that occurs several times gives a list.
fn query(parts: &Parts) -> Result<Metadata, Refusal> {
    let pairs = Query::<Vec<(String, String)>>::try_from_uri(&parts.uri);
    let mut values = Metadata::new();
    for (name, text) in pairs.map_err(|rejection| Refusal::bad_request(rejection.body_text()))?.0 {
        match values.entry(name).or_insert(Value::Null) {
            value @ Value::Null => *value = text.into(),
            Value::Array(items) => items.push(text.into()),
            first => *first = Value::Array(vec![first.take(), text.into()]),
        }
    }
    Ok(values)
}

pub(super) async fn receive_text(parts: &Parts, body: Body) -> Result<String, Refusal> {
    let mut bytes = Vec::new();
    receive(parts, body, ("the request", limits::REQUEST_BYTES), &mut bytes).await?;
    let text = crate::settings::decode(&bytes)?;
    Ok(crate::extent::check(text.as_bytes()).map(|()| text)?)
}

async fn receive_json(parts: &Parts, body: Body) -> Result<Metadata, Refusal> {
    let text = receive_text(parts, body).await?;
    if text.trim().is_empty() {
        return Ok(Metadata::new());
    }
    let not_json = |error| Refusal::bad_request(format!("the body is not JSON: {error}"));
    match serde_json::from_str(&text).map_err(not_json)? {
        Value::Object(values) => Ok(values),
        _ => Err(Refusal::bad_request("the body must be a JSON object")),
    }
}

/// The copy is private, ends as `name` does, and is removed when it is dropped.
async fn receive_file(parts: &Parts, body: Body, name: &str) -> Result<NamedTempFile, Refusal> {
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    let plain: String = extension.chars().filter(char::is_ascii_alphanumeric).take(16).collect();
    let suffix = if plain.is_empty() { plain } else { format!(".{plain}") };
    let mut file = tempfile::Builder::new().prefix("waybook-").suffix(&suffix).tempfile()?;
    receive(parts, body, ("the file", limits::INGEST_BYTES), &mut file).await?;
    Ok(file)
}

/// Copies a body, and refuses it as soon as it is known to be past the limit.
async fn receive(
    parts: &Parts,
    body: Body,
    (what, limit): (&'static str, usize),
    target: &mut impl Write,
) -> Result<(), Refusal> {
    let too_large = || Error::TooLarge { what, limit: format!("{} MiB", limit >> 20) };
    let announced = parts.headers.get(CONTENT_LENGTH).and_then(|it| it.to_str().ok()?.parse().ok());
    if announced > Some(limit) {
        return Err(too_large().into());
    }
    let (mut chunks, mut room) = (body.into_data_stream(), limit);
    while let Some(chunk) = chunks.next().await {
        let chunk = chunk.map_err(|_| Refusal::bad_request("the request was cut off"))?;
        room = room.checked_sub(chunk.len()).ok_or_else(too_large)?;
        target.write_all(&chunk)?;
    }
    Ok(())
}
