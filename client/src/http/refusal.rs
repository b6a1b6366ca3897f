//! A failure as HTTP tells it: a status, and `{"detail": …}`.

use axum::Json;
use axum::http::StatusCode;
use axum::http::header::WWW_AUTHENTICATE;
use axum::response::{IntoResponse, Response};
use schemars::JsonSchema;
use serde::Serialize;
use waybook_core::{Error, ErrorKind};

use crate::hints::Hints;
use crate::ops::{Forbidden, InSharedBook};

#[derive(Serialize, JsonSchema)]
pub(super) struct Refusal {
    #[serde(skip)]
    status: StatusCode,
    detail: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    remedy: Option<String>,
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

    pub(super) fn is_about_rights(&self) -> bool {
        self.status == StatusCode::FORBIDDEN
    }

    /// The reason may name a path, so only the log has it.
    pub(super) fn for_stranger(error: anyhow::Error) -> Self {
        tracing::error!("{error:#}");
        Self::new(
            StatusCode::INTERNAL_SERVER_ERROR,
            "the keys cannot be read; the server's log has more",
        )
    }

    pub(super) fn of(error: &anyhow::Error, hints: &Hints) -> Self {
        let status = match error.downcast_ref().map(Error::kind) {
            Some(ErrorKind::Invalid) => StatusCode::BAD_REQUEST,
            Some(ErrorKind::TooLarge) => StatusCode::PAYLOAD_TOO_LARGE,
            Some(ErrorKind::NotFound) => StatusCode::NOT_FOUND,
            Some(ErrorKind::Conflict) => StatusCode::CONFLICT,
            Some(ErrorKind::Remote) => StatusCode::BAD_GATEWAY,
            Some(ErrorKind::Unavailable) => StatusCode::SERVICE_UNAVAILABLE,
            Some(ErrorKind::NoRoom) => StatusCode::INSUFFICIENT_STORAGE,
            Some(ErrorKind::Forbidden) => StatusCode::FORBIDDEN,
            None if error.is::<InSharedBook>() => StatusCode::NOT_FOUND,
            None if error.is::<Forbidden>() => StatusCode::FORBIDDEN,
            // All else is about an argument.
            None if !error.is::<std::io::Error>() => StatusCode::BAD_REQUEST,
            _ => StatusCode::INTERNAL_SERVER_ERROR,
        };
        let (detail, remedy) = hints.explain(error);
        if status == StatusCode::INTERNAL_SERVER_ERROR {
            tracing::error!("{detail}");
        }
        Self { status, detail, remedy }
    }
}

/// For a request that failed before it came to a book.
impl<E: Into<anyhow::Error>> From<E> for Refusal {
    fn from(error: E) -> Self {
        Self::of(&error.into(), &Hints::default())
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let challenge =
            (self.status == StatusCode::UNAUTHORIZED).then_some([(WWW_AUTHENTICATE, "Bearer")]);
        (self.status, challenge, Json(self)).into_response()
    }
}
