//! Dynamic client registration. It is open to all, and gives no access by itself.

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::Json;
use axum::body::Bytes;
use axum::extract::State;
use axum::http::StatusCode;
use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

use super::provider::Provider;
use super::request::Denial;
use crate::http::public_url::is_safe_for_secrets;
use crate::keys::Client;
use crate::reports::{harmless, on_one_line};

pub(super) const GRANT_TYPES: [&str; 2] = ["authorization_code", "refresh_token"];

const PER_MINUTE: usize = 20;
const MOST_REDIRECTS: usize = 8;
const REDIRECT_BYTES: usize = 500;
const NAME_CHARS: usize = 100;

#[derive(Deserialize)]
struct Registration {
    client_name: Option<String>,
    #[serde(default)]
    redirect_uris: Vec<String>,
}

pub(super) async fn register(
    State(provider): State<Arc<Provider>>,
    body: Bytes,
) -> Result<(StatusCode, Json<Value>), Denial> {
    let malformed =
        |_| Denial::new("invalid_client_metadata", "give a JSON object with redirect_uris");
    let Registration { client_name, redirect_uris } =
        serde_json::from_slice(&body).map_err(malformed)?;
    if !(1..=MOST_REDIRECTS).contains(&redirect_uris.len())
        || !redirect_uris.iter().all(|it| is_usable(it))
    {
        let rule = format!(
            "give 1 to {MOST_REDIRECTS} addresses with https, or with http on loopback, and without a fragment"
        );
        return Err(Denial::new("invalid_redirect_uri", rule));
    }
    take_turn(&provider)?;
    let name =
        client_name.map(|it| harmless(on_one_line(&it, NAME_CHARS))).filter(|it| !it.is_empty());
    let (id, name) =
        (hex::encode(rand::random::<[u8; 16]>()), name.unwrap_or("A nameless client".into()));
    let reply = json!({
        "client_id": id,
        "client_id_issued_at": jiff::Timestamp::now().as_second(),
        "client_name": name,
        "redirect_uris": redirect_uris,
        "grant_types": GRANT_TYPES,
        "response_types": ["code"],
        "token_endpoint_auth_method": "none",
    });
    provider.change_keys(|ring| ring.register(Client { id, name, redirect_uris }))?;
    Ok((StatusCode::CREATED, Json(reply)))
}

fn is_usable(uri: &str) -> bool {
    let is_plain = |url: &Url| url.fragment().is_none() && !url.authority().contains('@');
    uri.len() <= REDIRECT_BYTES
        && Url::parse(uri).is_ok_and(|url| is_safe_for_secrets(&url) && is_plain(&url))
}

fn take_turn(provider: &Provider) -> Result<(), Denial> {
    let mut times = provider.registrations.lock();
    times.retain(|time| time.elapsed() < Duration::from_secs(60));
    if times.len() >= PER_MINUTE {
        return Err(Denial::new(
            Denial::TOO_MANY,
            "too many clients have registered; try again in a minute",
        ));
    }
    times.push_back(Instant::now());
    Ok(())
}
