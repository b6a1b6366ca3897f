//! Gives tokens for a code or a refresh token, and takes them back.

use std::sync::Arc;

use axum::Json;
use axum::body::Bytes;
use axum::extract::State;
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::provider::Provider;
use super::request::{Denial, Parameters};
use crate::http::public_url::PublicUrl;
use crate::keys::{Hash, Tokens};

pub(super) async fn issue(
    State(provider): State<Arc<Provider>>,
    form: Bytes,
) -> Result<Json<Value>, Denial> {
    let given = Parameters::read(&form)?;
    given.check_resource(&provider.url)?;
    let Tokens { scope, access, refresh, .. } = match given.require("grant_type")? {
        "authorization_code" => redeem(&provider, &given)?,
        "refresh_token" => renew(&provider, &given)?,
        _ => {
            return Err(Denial::new(
                "unsupported_grant_type",
                "give authorization_code or refresh_token",
            ));
        }
    };
    Ok(Json(json!({
        "access_token": access,
        "token_type": "Bearer",
        "expires_in": Tokens::SECONDS,
        "refresh_token": refresh,
        "scope": PublicUrl::scopes_of(scope),
    })))
}

/// A token that is not known gets the same answer.
pub(super) async fn revoke(
    State(provider): State<Arc<Provider>>,
    form: Bytes,
) -> Result<(), Denial> {
    let given = Parameters::read(&form)?;
    let token = given.require("token")?;
    provider.change_keys(|ring| ring.end_grant_of(token))
}

/// A code has one try. A second means that someone has a copy, so it ends what the first gave.
fn redeem(provider: &Provider, given: &Parameters) -> Result<Tokens, Denial> {
    let (client, verifier) = (given.require("client_id")?, given.require("code_verifier")?);
    let mut codes = provider.codes();
    let code = codes.get_mut(&Hash::of(given.require("code")?));
    let code = code.ok_or(invalid("the code is unknown or has expired"))?;
    if std::mem::replace(&mut code.is_spent, true) {
        provider.change_keys(|ring| code.grant.take().map(|name| ring.revoke(&name).is_ok()))?;
        return Err(invalid("the code has been used"));
    }
    if client != code.client.id
        || given.get("redirect_uri").is_some_and(|it| it != code.redirect_uri)
    {
        return Err(invalid("the code is for another client or redirect_uri"));
    } else if URL_SAFE_NO_PAD.encode(Sha256::digest(verifier)) != code.challenge {
        return Err(invalid("the code_verifier does not fit the code_challenge"));
    }
    let tokens = provider
        .change_keys(|ring| ring.grant(&code.client, code.scope, &provider.url.resource()))?;
    code.grant = Some(tokens.name.clone());
    Ok(tokens)
}

fn renew(provider: &Provider, given: &Parameters) -> Result<Tokens, Denial> {
    let (token, client) = (given.require("refresh_token")?, given.require("client_id")?);
    let tokens =
        provider.change_keys(|ring| ring.refresh(token, client, &provider.url.resource()))?;
    tokens.ok_or(invalid("the refresh token is unknown, used, expired or revoked"))
}

fn invalid(reason: &str) -> Denial {
    Denial::new("invalid_grant", reason)
}
