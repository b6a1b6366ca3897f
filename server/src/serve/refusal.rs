use axum::Json;
use axum::http::StatusCode;
use axum::http::header::{RETRY_AFTER, WWW_AUTHENTICATE};
use axum::response::{IntoResponse, Response};
use serde_json::json;
use waybook_protocol::LogError;

/// Why a request was not carried out. The message is sent to the device.
#[derive(Debug, thiserror::Error)]
pub(super) enum Refusal {
    #[error("it is missing, unknown or revoked")]
    BadToken,
    #[error("it is read-only")]
    ReadOnly,
    #[error("too many requests")]
    TooManyRequests,
    #[error("the request is larger than {0} bytes")]
    TooLarge(usize),
    #[error("the request stopped arriving")]
    Stalled,
    #[error("the request is malformed")]
    Malformed,
    #[error("{0}")]
    BrokenRule(String),
    #[error("{0}")]
    OverQuota(String),
    #[error("this Waybook server has no such path")]
    NoSuchPath,
    #[error("the server is shutting down")]
    Stopping,
    /// The details are for the operator: the database's token, for one, is not the device's.
    #[error("the server's database failed")]
    Database(#[source] LogError),
}

impl From<LogError> for Refusal {
    fn from(error: LogError) -> Self {
        match error {
            LogError::Refused(rule) => Self::BrokenRule(rule),
            LogError::QuotaExceeded(quota) => Self::OverQuota(quota),
            LogError::RateLimited { .. } => Self::TooManyRequests,
            error => Self::Database(error),
        }
    }
}

impl Refusal {
    fn status(&self) -> StatusCode {
        match self {
            Self::BadToken => StatusCode::UNAUTHORIZED,
            Self::ReadOnly => StatusCode::FORBIDDEN,
            Self::TooManyRequests => StatusCode::TOO_MANY_REQUESTS,
            Self::TooLarge(_) => StatusCode::PAYLOAD_TOO_LARGE,
            Self::Stalled => StatusCode::REQUEST_TIMEOUT,
            Self::Malformed | Self::BrokenRule(_) => StatusCode::BAD_REQUEST,
            Self::OverQuota(_) => StatusCode::INSUFFICIENT_STORAGE,
            Self::NoSuchPath => StatusCode::NOT_FOUND,
            Self::Stopping => StatusCode::SERVICE_UNAVAILABLE,
            Self::Database(_) => StatusCode::INTERNAL_SERVER_ERROR,
        }
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        match &self {
            Self::OverQuota(reason) => tracing::warn!(reason, "a quota is used up"),
            Self::Database(error) => tracing::error!(%error, "the database failed"),
            _ => {}
        }
        let advice = match self {
            Self::BadToken => Some([(WWW_AUTHENTICATE, "Bearer")]),
            // The slowest bucket refills one request a second.
            Self::TooManyRequests => Some([(RETRY_AFTER, "1")]),
            _ => None,
        };
        (self.status(), advice, Json(json!({ "message": self.to_string() }))).into_response()
    }
}
