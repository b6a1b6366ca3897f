//! Who may come in. The key keeps out other users and programs; `Host` and `Origin` keep out other
//! sites in the user's browser, even where there is no key. Nothing here is ambient: there is no
//! cookie, and no answer to a cross-origin preflight.

use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::header::{AUTHORIZATION, HOST, ORIGIN};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use super::key::ApiKey;
use super::refusal::Refusal;
use super::{page, routes};

/// Trusted Types without a policy make the browser refuse to parse any string as markup.
const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; \
    img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; \
    frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'";

const ON_EVERY_REPLY: [(&str, &str); 6] = [
    ("content-security-policy", CONTENT_SECURITY_POLICY),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
    ("referrer-policy", "same-origin"),
    ("cache-control", "no-store"),
];

pub(crate) struct Access {
    /// Without one, anyone on this machine is let in.
    pub(crate) key: Option<ApiKey>,
    pub(crate) listens_on: IpAddr,
    /// Names by which the server is reached, beside `localhost`.
    pub(crate) hosts: Vec<String>,
}

pub(super) async fn check(
    State(access): State<Arc<Access>>,
    request: Request,
    next: Next,
) -> Response {
    let mut response = match access.admit(request.uri().path(), request.headers()) {
        Ok(()) => next.run(request).await,
        Err(refusal) => refusal.into_response(),
    };
    for (name, value) in ON_EVERY_REPLY {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

/// What says nothing about the user's memories.
pub(super) fn is_public(path: &str) -> bool {
    path == routes::LIVENESS_PATH || path == "/openapi.json" || page::file(path).is_some()
}

impl Access {
    fn admit(&self, path: &str, headers: &HeaderMap) -> Result<(), Refusal> {
        let forbid = |detail| Err(Refusal::new(StatusCode::FORBIDDEN, detail));
        let host = headers.get(HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
        if !self.is_our_host(host) {
            return forbid("the Host header is not this server's; name it with --allow-host");
        }
        if !headers.get_all(ORIGIN).iter().all(|origin| is_same_origin(origin, host)) {
            return forbid("the Origin header is another site's");
        }
        if is_public(path) {
            return Ok(());
        }
        // Another site's images, scripts and links send no `Origin`.
        if headers.get("sec-fetch-site").is_some_and(|it| it != "same-origin" && it != "none") {
            return forbid("the request comes from another site");
        }
        match &self.key {
            Some(key) if !shown_keys(headers).any(|shown| key.matches(shown)) => Err(Refusal::new(
                StatusCode::UNAUTHORIZED,
                "the API key is missing or wrong; send it as X-API-Key or as a bearer token",
            )),
            _ => Ok(()),
        }
    }

    /// A name that is not ours may have been pointed at this machine by its owner. The port is
    /// free, since tunnels and containers change it.
    fn is_our_host(&self, host: &str) -> bool {
        let authority = host.parse::<Authority>().ok().filter(|_| !host.contains('@'));
        let Some(name) = authority.as_ref().map(Authority::host) else { return false };
        let is_ours = |address: IpAddr| {
            address.is_loopback() || address == self.listens_on || self.listens_on.is_unspecified()
        };
        let mut names = self.hosts.iter().map(String::as_str).chain(["localhost"]);
        name.trim_matches(['[', ']']).parse().is_ok_and(is_ours)
            || names.any(|ours| ours.eq_ignore_ascii_case(name) || ours.eq_ignore_ascii_case(host))
    }
}

/// A page on another port of this machine is another site too.
fn is_same_origin(origin: &HeaderValue, host: &str) -> bool {
    let parts = origin.to_str().ok().and_then(|origin| origin.split_once("://"));
    matches!(parts, Some(("http" | "https", authority)) if authority.eq_ignore_ascii_case(host))
}

fn shown_keys(headers: &HeaderMap) -> impl Iterator<Item = &[u8]> {
    let bearer = headers.get(AUTHORIZATION).and_then(|value| {
        let (scheme, token) = value.to_str().ok()?.split_once(' ')?;
        scheme.eq_ignore_ascii_case("bearer").then(|| token.trim().as_bytes())
    });
    headers.get("x-api-key").map(HeaderValue::as_bytes).into_iter().chain(bearer)
}
