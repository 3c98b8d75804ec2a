//! JSON answers, and refusals that name their cause.

use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde_json::{Value as Json, json};

pub type Reply = Result<Response, Refusal>;

#[derive(Debug)]
pub struct Refusal(pub StatusCode, pub String);

impl Refusal {
    /// The request was understood, but asks for something that cannot be done.
    pub fn invalid(cause: impl Into<String>) -> Self {
        Self(StatusCode::UNPROCESSABLE_ENTITY, cause.into())
    }

    pub fn check_limit(count: usize, limit: usize, what: &str) -> Result<(), Self> {
        if count > limit {
            let cause = format!("{count} {what} are more than the limit of {limit}");
            return Err(Self(StatusCode::PAYLOAD_TOO_LARGE, cause));
        }
        Ok(())
    }
}

impl From<vicini::Error> for Refusal {
    fn from(error: vicini::Error) -> Self {
        Self::invalid(error.to_string())
    }
}

impl From<vicini_table::Error> for Refusal {
    fn from(error: vicini_table::Error) -> Self {
        Self::invalid(error.to_string())
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (self.0, json_response(&json!({"error": self.1}))).into_response()
    }
}

pub fn json_response(json: &Json) -> Response {
    let body = serde_json::to_vec(json).unwrap_or_default();
    ([(header::CONTENT_TYPE, header::HeaderValue::from_static("application/json"))], body)
        .into_response()
}
