//! A failure as HTTP tells it: a status, and `{"detail": …}`.

use axum::Json;
use axum::http::StatusCode;
use axum::http::header::WWW_AUTHENTICATE;
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use waybook_core::Error;

#[derive(Serialize)]
pub(super) struct Refusal {
    #[serde(skip)]
    status: StatusCode,
    detail: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    remedy: Option<&'static str>,
}

impl Refusal {
    pub(super) fn new(status: StatusCode, detail: impl Into<String>) -> Self {
        Self { status, detail: detail.into(), remedy: None }
    }

    pub(super) fn bad_request(detail: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, detail)
    }

    pub(super) fn panicked() -> Self {
        let detail = "this call hit a bug in Waybook; the server's log has more";
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, detail)
    }
}

impl<E: Into<anyhow::Error>> From<E> for Refusal {
    fn from(error: E) -> Self {
        let error = error.into();
        let status = match error.downcast_ref() {
            Some(error) => status_of(error),
            None if error.is::<std::io::Error>() => StatusCode::INTERNAL_SERVER_ERROR,
            // All else is about an argument.
            None => StatusCode::BAD_REQUEST,
        };
        let (detail, remedy) = crate::reports::explain(&error);
        if status == StatusCode::INTERNAL_SERVER_ERROR {
            tracing::error!("{detail}");
        }
        Self { status, detail, remedy }
    }
}

fn status_of(error: &Error) -> StatusCode {
    match error {
        Error::Invalid { .. } | Error::Ambiguous(_) | Error::Unreadable { .. } => {
            StatusCode::BAD_REQUEST
        }
        Error::TooLarge { .. } => StatusCode::PAYLOAD_TOO_LARGE,
        Error::NotFound(_) | Error::Trashed(_) => StatusCode::NOT_FOUND,
        Error::Duplicate(_)
        | Error::NoRemote
        | Error::WrongKey
        | Error::OtherLog
        | Error::OutdatedKey
        | Error::Unfinished(_)
        | Error::Cancelled => StatusCode::CONFLICT,
        Error::Remote(_) => StatusCode::BAD_GATEWAY,
        Error::Model(_) | Error::Busy { .. } => StatusCode::SERVICE_UNAVAILABLE,
        Error::DiskFull => StatusCode::INSUFFICIENT_STORAGE,
        _ => StatusCode::INTERNAL_SERVER_ERROR,
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let challenge =
            (self.status == StatusCode::UNAUTHORIZED).then_some([(WWW_AUTHENTICATE, "Bearer")]);
        (self.status, challenge, Json(self)).into_response()
    }
}
