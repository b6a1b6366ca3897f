//! The HTTP client that both remote logs use.

use std::error::Error;
use std::io::Read;
use std::sync::Once;
use std::time::Duration;

use reqwest::StatusCode;
use reqwest::blocking::{Client, ClientBuilder};
use reqwest::header::{AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderValue, RETRY_AFTER};
use reqwest::redirect::Policy;

use crate::{Address, LogError};

/// Room for a full page in base64.
const MAX_REPLY_BYTES: u64 = 8 << 20;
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
            .pool_idle_timeout(KEEP_IDLE_CONNECTIONS);
        if address.is_loopback() {
            builder = builder.no_proxy();
            if !address.uses_tls() {
                // The system's certificates are slow to load, and a container may have none.
                builder = builder.tls_certs_only([]);
            }
        }
        let client = builder.build().map_err(|error| LogError::Unreachable(root_cause(&error)))?;
        Ok(Self { client, address: address.clone(), token: token.into(), timeout })
    }

    /// Posts `body`. The remote may take `patience` on top of the timeout.
    pub(crate) fn post(
        &self,
        path: &str,
        content_type: &'static str,
        body: Vec<u8>,
        patience: Duration,
    ) -> Result<Reply, LogError> {
        let unreachable = |error: &dyn Error| LogError::Unreachable(self.quote(&root_cause(error)));
        let response = self
            .client
            .post(self.address.endpoint(path))
            .header(CONTENT_TYPE, content_type)
            .timeout(self.timeout.saturating_add(patience))
            .body(body)
            .send()
            .map_err(|error| unreachable(&error))?;
        let (status, headers) = (response.status(), response.headers().clone());
        let mut body = Vec::new();
        let read = response.take(MAX_REPLY_BYTES + 1).read_to_end(&mut body);
        if read.map_err(|error| unreachable(&error))? as u64 > MAX_REPLY_BYTES {
            return Err(LogError::Failed("its answer is too large".into()));
        }
        Ok(Reply { status, body, headers })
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
