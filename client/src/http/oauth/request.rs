//! The parameters of an OAuth request, and its refusal.

use std::collections::HashMap;

use axum::Json;
use axum::http::StatusCode;
use axum::http::header::RETRY_AFTER;
use axum::response::{IntoResponse, Response};
use serde_json::json;

use crate::http::public_url::PublicUrl;

/// Its description never quotes the request.
pub(super) struct Denial {
    pub(super) error: &'static str,
    pub(super) description: String,
}

impl Denial {
    pub(super) const TOO_MANY: &str = "too_many_requests";
    const SERVER_ERROR: &str = "server_error";

    pub(super) fn new(error: &'static str, description: impl Into<String>) -> Self {
        Self { error, description: description.into() }
    }
}

impl From<anyhow::Error> for Denial {
    fn from(error: anyhow::Error) -> Self {
        tracing::error!("{error:#}");
        Self::new(Self::SERVER_ERROR, "the server's log has more")
    }
}

impl IntoResponse for Denial {
    fn into_response(self) -> Response {
        let status = match self.error {
            Self::TOO_MANY => StatusCode::TOO_MANY_REQUESTS,
            Self::SERVER_ERROR => StatusCode::INTERNAL_SERVER_ERROR,
            _ => StatusCode::BAD_REQUEST,
        };
        let patience = (self.error == Self::TOO_MANY).then_some([(RETRY_AFTER, "60")]);
        let body = json!({"error": self.error, "error_description": self.description});
        (status, patience, Json(body)).into_response()
    }
}

/// Those of a query or a form. An empty one counts as none.
pub(super) struct Parameters(HashMap<String, String>);

impl Parameters {
    pub(super) fn read(encoded: &[u8]) -> Result<Self, Denial> {
        let mut all = HashMap::new();
        for (name, value) in url::form_urlencoded::parse(encoded).filter(|it| !it.1.is_empty()) {
            if all.insert(name.into(), value.into()).is_some() {
                return Err(Denial::new("invalid_request", "a parameter is given twice"));
            }
        }
        Ok(Self(all))
    }

    pub(super) fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    pub(super) fn require(&self, name: &str) -> Result<&str, Denial> {
        self.get(name).ok_or_else(|| Denial::new("invalid_request", format!("{name} is missing")))
    }

    /// Older clients name none.
    pub(super) fn check_resource(&self, url: &PublicUrl) -> Result<(), Denial> {
        if self.get("resource").is_none_or(|named| url.is_resource(named)) {
            return Ok(());
        }
        Err(Denial::new("invalid_target", format!("tokens are issued only for {}", url.resource())))
    }
}
