//! The OAuth server that remote MCP clients expect. All of them are public clients with PKCE.
//!
//! A client finds it by the metadata here, and has itself `register`ed. The owner answers its
//! request on the `consent` page, which gives it a code, for which it gets `tokens`.

mod consent;
mod consent_page;
mod provider;
mod register;
mod request;
mod tokens;

use std::sync::Arc;

use axum::extract::DefaultBodyLimit;
use axum::routing::{get, post};
use axum::{Json, Router};
use provider::Provider;
use serde_json::json;

use super::access::Access;
use super::public_url::PublicUrl;

const REQUEST_BYTES: usize = 16 << 10;
const SCOPES: [&str; 2] = ["read", "write"];

pub(super) fn router(access: &Arc<Access>, url: &PublicUrl) -> Router {
    let resource = Json(json!({
        "resource": url.resource(),
        "resource_name": "Waybook",
        "authorization_servers": [url.origin()],
        "scopes_supported": SCOPES,
        "bearer_methods_supported": ["header"],
    }));
    let server = Json(json!({
        "issuer": url.origin(),
        "authorization_endpoint": url.at(PublicUrl::AUTHORIZE),
        "token_endpoint": url.at(PublicUrl::TOKEN),
        "registration_endpoint": url.at(PublicUrl::REGISTER),
        "revocation_endpoint": url.at(PublicUrl::REVOKE),
        "scopes_supported": SCOPES,
        "response_types_supported": ["code"],
        "grant_types_supported": register::GRANT_TYPES,
        "code_challenge_methods_supported": ["S256"],
        "token_endpoint_auth_methods_supported": ["none"],
        "revocation_endpoint_auth_methods_supported": ["none"],
        "authorization_response_iss_parameter_supported": true,
    }));
    Router::new()
        .route(PublicUrl::RESOURCE_METADATA[0], get(resource.clone()))
        .route(PublicUrl::RESOURCE_METADATA[1], get(resource))
        .route(PublicUrl::SERVER_METADATA, get(server))
        .route(PublicUrl::REGISTER, post(register::register))
        .route(PublicUrl::AUTHORIZE, get(consent::ask).post(consent::answer))
        .route(PublicUrl::TOKEN, post(tokens::issue))
        .route(PublicUrl::REVOKE, post(tokens::revoke))
        .layer(DefaultBodyLimit::max(REQUEST_BYTES))
        .with_state(Arc::new(Provider::new(Arc::clone(access), url.clone())))
}
