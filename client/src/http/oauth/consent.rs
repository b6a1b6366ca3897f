//! A client's request for access, and the owner's answer. The form is sent to the address of the
//! request, so nothing is kept for one that is never answered.

use std::sync::Arc;
use std::time::Instant;

use axum::body::Bytes;
use axum::extract::{RawQuery, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Redirect, Response};
use url::Url;

use super::consent_page::{self, Question};
use super::provider::{Code, Provider};
use super::request::{Denial, Parameters};
use crate::http::public_url::is_loopback;
use crate::keys::{Client, secret};
use crate::ops::Scope;

/// Of a SHA-256 hash in base64.
const CHALLENGE_CHARS: usize = 43;

pub(super) async fn ask(
    State(provider): State<Arc<Provider>>,
    RawQuery(query): RawQuery,
) -> Response {
    respond(&provider, query, |request| match request.check() {
        // Anyone can register a site, and the owner has not been shown it yet.
        Err(denial) if !is_loopback(&request.redirect.1) => Ok(stay(&denial)),
        checked => checked.map(|()| request.page(None)),
    })
}

pub(super) async fn answer(
    State(provider): State<Arc<Provider>>,
    RawQuery(query): RawQuery,
    form: Bytes,
) -> Response {
    respond(&provider, query, |request| {
        request.check().and_then(|()| request.decide(&Parameters::read(&form)?))
    })
}

fn respond(
    provider: &Provider,
    query: Option<String>,
    handle: impl FnOnce(&Request<'_>) -> Result<Response, Denial>,
) -> Response {
    let response = match Request::read(provider, &query.unwrap_or_default()) {
        // Without a registered address, there is nowhere safe to send the browser.
        Err(denial) => stay(&denial),
        Ok(request) => handle(&request).unwrap_or_else(|denial| {
            request.back(&[("error", denial.error), ("error_description", &denial.description)])
        }),
    };
    (consent_page::HEADERS, response).into_response()
}

fn stay(denial: &Denial) -> Response {
    (StatusCode::BAD_REQUEST, consent_page::failure(&denial.description)).into_response()
}

struct Request<'a> {
    provider: &'a Provider,
    given: Parameters,
    client: Client,
    /// As it was given, and as it is understood.
    redirect: (String, Url),
}

impl<'a> Request<'a> {
    fn read(provider: &'a Provider, query: &str) -> Result<Self, Denial> {
        let (given, ring) =
            (Parameters::read(query.as_bytes())?, provider.access.scoped_keys.read()?);
        let unknown = || {
            Denial::new(
                "invalid_client",
                "the client is not registered here; remove this server from it, and add it again",
            )
        };
        let client = ring.client(given.require("client_id")?).ok_or_else(unknown)?.clone();
        let named = match (given.get("redirect_uri"), &client.redirect_uris[..]) {
            (None, [only]) => only,
            _ => given.require("redirect_uri")?,
        };
        let url = Url::parse(named)
            .ok()
            .filter(|_| client.redirect_uris.iter().any(|it| is_same(it, named)));
        let url = url.ok_or(Denial::new(
            "invalid_request",
            "the client has not registered this redirect_uri",
        ))?;
        Ok(Self { redirect: (named.into(), url), provider, given, client })
    }

    fn check(&self) -> Result<(), Denial> {
        if self.given.require("response_type")? != "code" {
            return Err(Denial::new("unsupported_response_type", "only code is supported"));
        }
        let has_challenge = self.given.require("code_challenge")?.len() == CHALLENGE_CHARS;
        if !has_challenge || self.given.get("code_challenge_method") != Some("S256") {
            return Err(Denial::new("invalid_request", "PKCE with S256 is required"));
        }
        self.given.check_resource(&self.provider.url)
    }

    /// No client is granted more than writing. Names that mean nothing here are passed over.
    fn scope(&self) -> Scope {
        let has =
            |name| self.given.get("scope").is_some_and(|it| it.split(' ').any(|it| it == name));
        if has("read") && !has("write") { Scope::Read } else { Scope::Write }
    }

    fn page(&self, problem: Option<&str>) -> Response {
        let (client, destination) = (&self.client.name, &self.redirect.1);
        consent_page::question(&Question { client, destination, scope: self.scope(), problem })
            .into_response()
    }

    fn decide(&self, form: &Parameters) -> Result<Response, Denial> {
        if form.get("decision") != Some("approve") {
            return Err(Denial::new("access_denied", "the owner has refused"));
        }
        let key = form.get("key").unwrap_or_default().trim();
        if self.provider.access.scope_of(key.as_bytes(), None)? != Some(Scope::Admin) {
            let page = self.page(Some("That is no admin key of this server."));
            return Ok((StatusCode::FORBIDDEN, page).into_response());
        }
        let (code, hash) = secret('c');
        let agreed = Code {
            client: self.client.clone(),
            redirect_uri: self.redirect.0.clone(),
            challenge: self.given.require("code_challenge")?.into(),
            scope: if form.get("scope") == Some("read") { Scope::Read } else { self.scope() },
            issued_at: Instant::now(),
            is_spent: false,
            grant: None,
        };
        self.provider.codes().insert(hash, agreed);
        Ok(self.back(&[("code", &code)]))
    }

    fn back(&self, answer: &[(&str, &str)]) -> Response {
        let mut url = self.redirect.1.clone();
        (url.query_pairs_mut().extend_pairs(answer))
            .extend_pairs(self.given.get("state").map(|state| ("state", state)))
            .append_pair("iss", self.provider.url.origin());
        Redirect::to(url.as_str()).into_response()
    }
}

/// Exactly, but for the port on loopback, where a program takes whichever is free.
fn is_same(registered: &str, named: &str) -> bool {
    let portless = |uri| {
        let mut url = Url::parse(uri).ok().filter(|url| is_loopback(url) && url.as_str() == uri)?;
        url.set_port(None).ok().map(|()| url)
    };
    registered == named || portless(registered).is_some_and(|it| Some(it) == portless(named))
}
