//! Has calls wait for their turn. Run all at once, they hold locks while they wait for a core.

use std::num::NonZero;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::{Request, State};
use axum::middleware::Next;
use axum::response::Response;
use tokio::sync::Semaphore;
use tokio::time::timeout;

/// One can work while another waits for the disk.
const TURNS_PER_CORE: usize = 2;
/// A call that takes longer goes on beside the others.
const TURN: Duration = Duration::from_millis(25);

#[derive(Clone)]
pub(super) struct Turns(Arc<Semaphore>);

impl Turns {
    pub(super) fn new() -> Self {
        let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
        Self(Semaphore::new(TURNS_PER_CORE * cores).into())
    }
}

pub(super) async fn take(State(turns): State<Turns>, request: Request, next: Next) -> Response {
    let turn = turns.0.acquire().await;
    let mut response = pin!(next.run(request));
    let in_turn = timeout(TURN, &mut response).await;
    drop(turn);
    match in_turn {
        Ok(response) => response,
        Err(_) => response.await,
    }
}
