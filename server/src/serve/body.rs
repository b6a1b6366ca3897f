//! Reads request bodies, however slowly they come, within bounds of size and silence.

use std::future::poll_fn;
use std::pin::Pin;
use std::time::Duration;

use axum::body::{Body, Bytes, HttpBody};
use serde::de::DeserializeOwned;
use tokio::time::timeout;
use waybook_protocol::wire;

use super::refusal::Refusal;

const DISCARD_FOR: Duration = Duration::from_secs(10);
const DISCARD_BYTES: usize = 2 * wire::MAX_REQUEST_BYTES;

pub(super) async fn decode<T: DeserializeOwned>(
    mut body: Body,
    max_bytes: usize,
    max_silence: Duration,
) -> Result<T, Refusal> {
    let mut bytes = Vec::new();
    while let Some(chunk) =
        timeout(max_silence, next_chunk(&mut body)).await.or(Err(Refusal::Stalled))??
    {
        if bytes.len() + chunk.len() > max_bytes {
            discard(body).await;
            return Err(Refusal::TooLarge(max_bytes));
        }
        bytes.extend_from_slice(&chunk);
    }
    wire::decode(&bytes).ok_or(Refusal::Malformed)
}

/// Lets a refused upload finish. Cut off, its sender would see a broken connection, not the reason.
pub(super) async fn discard(mut body: Body) {
    let drain = async {
        let mut discarded = 0;
        while discarded < DISCARD_BYTES
            && let Ok(Some(chunk)) = next_chunk(&mut body).await
        {
            discarded += chunk.len();
        }
    };
    let _ = timeout(DISCARD_FOR, drain).await;
}

async fn next_chunk(body: &mut Body) -> Result<Option<Bytes>, Refusal> {
    let frame = poll_fn(|context| Pin::new(&mut *body).poll_frame(context)).await;
    let frame = frame.transpose().map_err(|_| Refusal::Malformed)?;
    Ok(frame.map(|frame| frame.into_data().unwrap_or_default()))
}
