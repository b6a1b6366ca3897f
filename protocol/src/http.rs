//! The HTTP client that both remote logs use.

use std::error::Error;
use std::io::Read;
use std::sync::Once;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use reqwest::StatusCode;
use reqwest::blocking::{Client, ClientBuilder, Response};
use reqwest::header::{AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderValue, RETRY_AFTER};
use reqwest::redirect::Policy;

use crate::gauge::Gauge;
use crate::{Address, LogError, Portions};

/// Room for a full page in base64.
const MAX_REPLY_BYTES: u64 = 8 << 20;
/// No request for a page is larger, and none that is smaller takes long to send.
const SMALL_REQUEST_BYTES: usize = 8 << 10;
const MAX_QUOTED_CHARS: usize = 200;
const MAX_RETRY_AFTER: Duration = Duration::from_secs(3600);
/// Shorter than servers keep an idle connection, so that no request races with its closing.
const KEEP_IDLE_CONNECTIONS: Duration = Duration::from_secs(30);

/// Starts an HTTP client that can speak TLS.
pub fn http_client() -> ClientBuilder {
    static PROVIDER: Once = Once::new();
    PROVIDER.call_once(|| {
        #[allow(deprecated, reason = "ring has no post-quantum key exchange, but needs no CMake")]
        let provider = rustls::crypto::ring::default_provider();
        // This fails only if the program has chosen a provider already, which serves as well.
        let _ = provider.install_default();
    });
    Client::builder().user_agent(concat!("waybook/", env!("CARGO_PKG_VERSION")))
}

/// Sends requests to one address, and the token nowhere else.
pub(crate) struct Remote {
    client: Client,
    address: Address,
    token: String,
    timeout: Duration,
    uplink: Mutex<Gauge>,
    downlink: Mutex<Gauge>,
}

/// A whole response.
pub(crate) struct Reply {
    pub(crate) status: StatusCode,
    pub(crate) body: Vec<u8>,
    headers: HeaderMap,
}

impl Remote {
    pub(crate) fn new(address: &Address, token: &str, timeout: Duration) -> Result<Self, LogError> {
        let token = token.trim();
        let mut builder = http_client()
            .default_headers(authorization(token)?)
            .redirect(Policy::none())
            // Unlike a request's own, this one starts anew with each piece of the answer.
            .timeout(timeout)
            .pool_idle_timeout(KEEP_IDLE_CONNECTIONS);
        if address.is_loopback() {
            builder = builder.no_proxy();
            if !address.uses_tls() {
                // The system's certificates are slow to load, and a container may have none.
                builder = builder.tls_certs_only([]);
            }
        }
        let client = builder.build().map_err(|error| LogError::Unreachable(root_cause(&error)))?;
        let (uplink, downlink) = Default::default();
        Ok(Self {
            client,
            address: address.clone(),
            token: token.into(),
            timeout,
            uplink,
            downlink,
        })
    }

    pub(crate) fn portions(&self) -> Portions {
        Portions { read: self.downlink.lock().bytes, append: self.uplink().bytes }
    }

    pub(crate) fn uplink(&self) -> Gauge {
        *self.uplink.lock()
    }

    /// Has uploads be smaller than they were when the link was `before`.
    pub(crate) fn back_off_from(&self, mut before: Gauge) {
        before.back_off();
        *self.uplink.lock() = before;
    }

    /// Posts `body`. The remote may be silent for `patience` on top of the timeout.
    pub(crate) fn post(
        &self,
        path: &str,
        content_type: &'static str,
        body: Vec<u8>,
        patience: Duration,
    ) -> Result<Reply, LogError> {
        let (sent, uplink, started) = (body.len(), self.uplink(), Instant::now());
        let request = self.client.post(self.address.endpoint(path));
        let mut request = request.header(CONTENT_TYPE, content_type).body(body);
        if sent > SMALL_REQUEST_BYTES {
            request = request.timeout(self.timeout.saturating_add(uplink.time_for(sent)));
        } else if !patience.is_zero() {
            request = request.timeout(self.timeout.saturating_add(patience));
        }
        let response = request.send().map_err(|error| {
            if sent > SMALL_REQUEST_BYTES {
                self.back_off_from(uplink);
            } else if patience.is_zero() && !error.is_connect() && !error.is_timeout() {
                self.downlink.lock().back_off();
            }
            self.unreachable(&error)
        })?;
        let reply = self.receive(response)?;
        if patience.is_zero() && reply.status == StatusCode::OK {
            let gauge = if reply.body.len() > sent { &self.downlink } else { &self.uplink };
            gauge.lock().measure(reply.body.len().max(sent), started.elapsed());
        }
        Ok(reply)
    }

    fn receive(&self, response: Response) -> Result<Reply, LogError> {
        let (status, headers) = (response.status(), response.headers().clone());
        let mut body = Vec::new();
        response.take(MAX_REPLY_BYTES + 1).read_to_end(&mut body).map_err(|error| {
            self.downlink.lock().back_off();
            self.unreachable(&error)
        })?;
        if body.len() as u64 > MAX_REPLY_BYTES {
            return Err(LogError::Failed("its answer is too large".into()));
        }
        Ok(Reply { status, body, headers })
    }

    fn unreachable(&self, error: &dyn Error) -> LogError {
        LogError::Unreachable(self.quote(&root_cause(error)))
    }

    /// Makes text from the remote fit to show: short, on one line and without the token.
    pub(crate) fn quote(&self, text: &str) -> String {
        let (mut text, token) = (plain_line(text), plain_line(&self.token));
        if !token.is_empty() {
            text = text.replace(&token, "[token]");
        }
        match text.char_indices().nth(MAX_QUOTED_CHARS) {
            Some((end, _)) => format!("{}…", &text[..end]),
            None => text,
        }
    }

    /// The error that a status other than 200 stands for.
    pub(crate) fn refusal(&self, reply: &Reply) -> LogError {
        let status = reply.status;
        let reason = match reply.message() {
            Some(message) => self.quote(&message),
            None => format!("HTTP {status}"),
        };
        match status.as_u16() {
            300..=399 => LogError::NotFound(format!("HTTP {status}; redirects are not followed")),
            401 | 403 => LogError::Unauthorized(reason),
            402 | 507 => LogError::QuotaExceeded(reason),
            404 | 405 | 410 => LogError::NotFound(reason),
            502 if self.address.is_turso() => {
                LogError::Unreachable(format!("{reason}, as from an archived database"))
            }
            408 | 502..=504 => LogError::Unreachable(reason),
            429 => LogError::RateLimited { retry_after: reply.retry_after() },
            400..=499 => LogError::Refused(reason),
            _ => LogError::Failed(reason),
        }
    }
}

impl Reply {
    pub(crate) fn has_type(&self, content_type: &str) -> bool {
        self.headers.get(CONTENT_TYPE).is_some_and(|value| value == content_type)
    }

    /// What the remote says went wrong, unless it answered with a web page or nothing.
    fn message(&self) -> Option<String> {
        let text = str::from_utf8(&self.body).ok()?.trim();
        let Ok(json) = serde_json::from_str::<serde_json::Value>(text) else {
            return (!text.is_empty() && !text.starts_with('<')).then(|| text.into());
        };
        json["message"].as_str().or(json["error"].as_str()).map(Into::into)
    }

    fn retry_after(&self) -> Option<Duration> {
        let seconds = self.headers.get(RETRY_AFTER)?.to_str().ok()?.parse().ok()?;
        Some(Duration::from_secs(seconds).min(MAX_RETRY_AFTER))
    }
}

fn authorization(token: &str) -> Result<HeaderMap, LogError> {
    if token.is_empty() {
        return Ok(HeaderMap::new());
    }
    let mut value = HeaderValue::from_bytes(format!("Bearer {token}").as_bytes())
        .map_err(|_| LogError::Unauthorized("a token cannot hold control characters".into()))?;
    value.set_sensitive(true);
    Ok(HeaderMap::from_iter([(AUTHORIZATION, value)]))
}

fn plain_line(text: &str) -> String {
    let is_bidi_control = |c| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    line.replace(|c: char| c.is_control() || is_bidi_control(c), "")
}

/// The outer errors only say that a request failed. The innermost says why.
fn root_cause(error: &dyn Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}
