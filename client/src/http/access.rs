//! Who may come in. A key keeps out other users and programs; `Host` and `Origin` keep out other
//! sites in the user's browser, even where there is no key. Nothing here is ambient: there is no
//! cookie, and no answer to a cross-origin preflight.

use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::header::{AUTHORIZATION, HOST, ORIGIN, WWW_AUTHENTICATE};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use super::key::ApiKey;
use super::public_url::PublicUrl;
use super::refusal::Refusal;
use super::{page, routes};
use crate::keys::{KeyFile, Permit};
use crate::ops::Scope;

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
    /// The server's own, which may do all. Without one, anyone on this machine is let in.
    pub(crate) key: Option<ApiKey>,
    pub(crate) scoped_keys: KeyFile,
    pub(crate) listens_on: IpAddr,
    /// Names by which the server is reached, beside `localhost` and the public one.
    pub(crate) hosts: Vec<String>,
    /// It turns on OAuth.
    pub(crate) public_url: Option<PublicUrl>,
}

pub(super) async fn check(
    State(access): State<Arc<Access>>,
    mut request: Request,
    next: Next,
) -> Response {
    let mut response = match access.admit(request.uri().path(), request.headers()) {
        Ok(permit) => {
            request.extensions_mut().insert(permit.clone());
            let mut response = next.run(request).await;
            // A tool has put its refusal into a reply that looks like any other.
            if let Some(&needed) = permit.lacks.get() {
                *response.status_mut() = StatusCode::FORBIDDEN;
                access.challenge(&mut response, Some("insufficient_scope"), needed);
            }
            response
        }
        Err(refusal) => {
            let mut response = refusal.into_response();
            if response.status() == StatusCode::UNAUTHORIZED {
                let error = shown_keys(request.headers()).next().map(|_| "invalid_token");
                access.challenge(&mut response, error, Scope::Write);
            }
            response
        }
    };
    for (name, value) in ON_EVERY_REPLY {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

/// What says nothing about the user's memories.
pub(super) fn is_public(path: &str) -> bool {
    path == routes::LIVENESS_PATH || path == "/openapi.json" || page::file(path).is_some()
}

impl Access {
    /// What a key may do. A grant's token counts only at the `resource` that it was issued for.
    pub(super) fn scope_of(
        &self,
        shown: &[u8],
        resource: Option<&str>,
    ) -> anyhow::Result<Option<Scope>> {
        if self.key.as_ref().is_some_and(|key| key.matches(shown)) {
            return Ok(Some(Scope::Admin));
        }
        Ok(self.scoped_keys.read()?.scope_of(shown, resource))
    }

    fn admit(&self, path: &str, headers: &HeaderMap) -> Result<Permit, Refusal> {
        let forbid = |detail| Err(Refusal::new(StatusCode::FORBIDDEN, detail));
        let host = headers.get(HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
        let public = self.public_url.as_ref();
        if !self.is_our_host(host) {
            return forbid("the Host header is not this server's; name it with --allow-host");
        }
        let is_ours =
            |origin| is_same_origin(origin, host) || public.is_some_and(|it| origin == it.origin());
        if !headers.get_all(ORIGIN).iter().all(is_ours) {
            return forbid("the Origin header is another site's");
        }
        if is_public(path) || PublicUrl::is_for_oauth(path) {
            return Ok(Permit::new(Scope::Read));
        }
        // Another site's images, scripts and links send no `Origin`.
        if headers.get("sec-fetch-site").is_some_and(|it| it != "same-origin" && it != "none") {
            return forbid("the request comes from another site");
        }
        if self.key.is_none() {
            return Ok(Permit::new(Scope::Admin));
        }
        let resource = public.filter(|_| matches!(path, "/mcp" | "/mcp/")).map(PublicUrl::resource);
        for shown in shown_keys(headers) {
            if let Some(scope) =
                self.scope_of(shown, resource.as_deref()).map_err(Refusal::for_stranger)?
            {
                return Ok(Permit::new(scope));
            }
        }
        let detail = "the API key is missing or wrong; send it as X-API-Key or as a bearer token";
        Err(Refusal::new(StatusCode::UNAUTHORIZED, detail))
    }

    /// Tells an OAuth client where to ask for access, and for how much.
    fn challenge(&self, response: &mut Response, error: Option<&str>, needed: Scope) {
        let Some(public) = &self.public_url else { return };
        let error = error.map(|error| format!("error=\"{error}\", ")).unwrap_or_default();
        let (metadata, scope) = (public.resource_metadata(), PublicUrl::scopes_of(needed));
        let challenge =
            format!("Bearer {error}resource_metadata=\"{metadata}\", scope=\"{scope}\"");
        if let Ok(value) = challenge.parse() {
            response.headers_mut().insert(WWW_AUTHENTICATE, value);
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
        let public = self.public_url.as_ref().map(PublicUrl::host);
        let mut names = self.hosts.iter().map(String::as_str).chain(["localhost"]).chain(public);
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
