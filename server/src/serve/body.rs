//! Reads request bodies, within bounds of size and time.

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
    max_time: Duration,
) -> Result<T, Refusal> {
    let receive = async {
        let mut bytes = Vec::new();
        while let Some(chunk) = next_chunk(&mut body).await? {
            if bytes.len() + chunk.len() > max_bytes {
                discard(body).await;
                return Err(Refusal::TooLarge(max_bytes));
            }
            bytes.extend_from_slice(&chunk);
        }
        wire::decode(&bytes).ok_or(Refusal::Malformed)
    };
    timeout(max_time, receive).await.map_err(|_| Refusal::TooSlow)?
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
