//! Decides whose request this is, and whether it may go ahead.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use axum::http::HeaderMap;
use axum::http::header::AUTHORIZATION;
use parking_lot::Mutex;
use tokio::sync::Semaphore;
use waybook_protocol::{DEFAULT_SPACE, LogError, Rights, Store, TokenHash};

use super::blocking;
use super::bucket::Bucket;
use super::refusal::Refusal;
use super::transfers::Share;
use crate::secret;

/// Failed look-ups a second, from all callers together. This bounds what strangers can add to the
/// database's load, and to a Turso bill.
const STRANGER_RATE: u32 = 10;

const CALLS_AT_ONCE: usize = 4;

/// Admits requests. A stored token is looked up for each, so that revoking it takes effect at once
/// on every instance.
pub(super) struct Gate {
    store: Store,
    default_token: Option<TokenHash>,
    rate: u32,
    /// Tokens that were good when last used. Strangers cannot lock these out.
    known: Mutex<HashMap<TokenHash, Arc<Allowance>>>,
    strangers: Bucket,
}

/// What all the devices on one token have between them.
pub(super) struct Allowance {
    requests: Bucket,
    pub(super) transfers: Share,
    /// Its calls to the database, which would otherwise fill the queue that all tokens wait in.
    calls: Arc<Semaphore>,
}

/// The sender of an admitted request.
pub(super) struct Caller {
    pub(super) space: String,
    pub(super) rights: Rights,
    pub(super) allowance: Arc<Allowance>,
}

impl Caller {
    /// Calls the store in this token's turn.
    pub(super) async fn call<T: Send + 'static>(
        self,
        call: impl FnOnce(&str) -> Result<T, LogError> + Send + 'static,
    ) -> Result<T, Refusal> {
        let turn = self.allowance.calls.clone().acquire_owned().await.or(Err(Refusal::Stopping))?;
        let call = move || {
            let _turn = turn;
            call(&self.space)
        };
        Ok(blocking(call).await?)
    }
}

impl Gate {
    pub(super) fn new(store: Store, default_token: Option<TokenHash>, rate: u32) -> Self {
        let strangers = Bucket::full(STRANGER_RATE);
        Self { store, default_token, rate, known: Mutex::default(), strangers }
    }

    pub(super) async fn admit(&self, headers: &HeaderMap) -> Result<Caller, Refusal> {
        let token = bearer(headers).ok_or(Refusal::BadToken)?;
        let within_rate = match self.known.lock().get(&token) {
            Some(allowance) => allowance.requests.take(Instant::now()),
            None => Some(token) == self.default_token || !self.strangers.is_empty(Instant::now()),
        };
        if !within_rate {
            return Err(Refusal::TooManyRequests);
        }
        let Some((space, rights)) = self.rights_of(token).await? else {
            self.known.lock().remove(&token);
            self.strangers.take(Instant::now());
            return Err(Refusal::BadToken);
        };
        let new = || {
            let calls = Semaphore::new(CALLS_AT_ONCE).into();
            Arc::new(Allowance {
                requests: Bucket::full(self.rate),
                transfers: Share::new(),
                calls,
            })
        };
        let allowance = self.known.lock().entry(token).or_insert_with(new).clone();
        Ok(Caller { space, rights, allowance })
    }

    async fn rights_of(&self, token: TokenHash) -> Result<Option<(String, Rights)>, Refusal> {
        if Some(token) == self.default_token {
            return Ok(Some((DEFAULT_SPACE.into(), Rights::Write)));
        }
        let store = self.store.clone();
        Ok(blocking(move || store.rights_of(token)).await?)
    }
}

/// The hash of the request's bearer token.
pub(super) fn bearer(headers: &HeaderMap) -> Option<TokenHash> {
    let (scheme, token) =
        headers.get(AUTHORIZATION)?.as_bytes().split_at_checked("Bearer ".len())?;
    scheme.eq_ignore_ascii_case(b"Bearer ").then(|| secret::hash(token.trim_ascii()))
}
