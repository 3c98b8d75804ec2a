//! Request bodies.

use std::time::Duration;

use axum::body::{Body, Bytes, HttpBody, to_bytes};
use axum::http::StatusCode;
use serde::de::DeserializeOwned;

use super::Refusal;

pub const JSON_BYTES: usize = 16 << 20;
const PATIENCE: Duration = Duration::from_secs(120);

/// Refuses a body that is declared too long without reading it.
pub async fn read(body: Body, limit: usize) -> Result<Bytes, Refusal> {
    let too_long = || {
        let cause = format!("the body must arrive whole, and be at most {} MiB", limit >> 20);
        Refusal(StatusCode::PAYLOAD_TOO_LARGE, cause)
    };
    if body.size_hint().lower() > limit as u64 {
        return Err(too_long());
    }
    match tokio::time::timeout(PATIENCE, to_bytes(body, limit)).await {
        Ok(bytes) => bytes.map_err(|_| too_long()),
        Err(_) => {
            let cause = format!("the body did not arrive within {} seconds", PATIENCE.as_secs());
            Err(Refusal(StatusCode::REQUEST_TIMEOUT, cause))
        }
    }
}

pub fn parse<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Refusal> {
    serde_json::from_slice(bytes).map_err(|error| match error.is_data() {
        true => Refusal::invalid(error.to_string()),
        false => Refusal(StatusCode::BAD_REQUEST, format!("the body is not JSON: {error}")),
    })
}
