//! JSON answers, and refusals that name their cause.

use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde_json::{Value as Json, json};
use vicini::{CellFault, Error, Unreadable};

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

/// An error in the terms of a request, which has no options to hint at. Its row is left out.
pub fn cause(error: &Error) -> String {
    match if let Error::UnreadableCells(cells) = error { &cells[..] } else { &[] } {
        [
            Unreadable {
                name,
                examples,
                fault: CellFault::NoNumber(what) | CellFault::WrongType(what),
                ..
            },
            ..,
        ] => {
            format!("{name:?} must be {what}, not {}", vicini_core::quoted(&examples[..1]))
        }
        _ => error.message().text,
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        let row = error.message().row.map_or(String::new(), |row| format!("row {row}: "));
        Self::invalid(row + &cause(&error))
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let challenge =
            (self.0 == StatusCode::UNAUTHORIZED).then_some([(header::WWW_AUTHENTICATE, "Bearer")]);
        (self.0, challenge, json_response(&json!({"error": self.1}))).into_response()
    }
}

pub fn json_response(json: &Json) -> Response {
    let body = serde_json::to_vec(json).unwrap_or_default();
    ([(header::CONTENT_TYPE, header::HeaderValue::from_static("application/json"))], body)
        .into_response()
}
