//! Request bodies.

use std::pin::Pin;
use std::time::Duration;

use axum::body::{Body, Bytes, HttpBody};
use axum::http::StatusCode;
use serde::de::DeserializeOwned;
use tokio::time::timeout;

use super::Refusal;

pub const JSON_BYTES: usize = 16 << 20;
/// A list or an object can take three bytes to write, and hundreds to hold.
const CONTAINERS: usize = 500_000;
/// How long a body may pause, and how long the rest of a refused one is let pass.
const PATIENCE: Duration = Duration::from_secs(30);

/// A body that is declared too long is refused before it arrives.
pub async fn read(mut body: Body, limit: usize) -> Result<Vec<u8>, Refusal> {
    let mut bytes = Vec::new();
    while body.size_hint().lower().saturating_add(bytes.len() as u64) <= limit as u64 {
        let chunk = timeout(PATIENCE, next_chunk(&mut body)).await.map_err(|_| {
            let cause = format!("the body stopped for {} seconds", PATIENCE.as_secs());
            Refusal(StatusCode::REQUEST_TIMEOUT, cause)
        })?;
        let Some(chunk) = chunk else { return Ok(bytes) };
        let broken =
            |error| Refusal(StatusCode::BAD_REQUEST, format!("the body is broken: {error}"));
        bytes.extend_from_slice(&chunk.map_err(broken)?);
    }
    // Many clients send all of a body before they read, and would see only a closed connection.
    tokio::spawn(timeout(PATIENCE, async move {
        while let Some(Ok(_)) = next_chunk(&mut body).await {}
    }));
    let cause = format!("the body is longer than the limit of {} MiB", limit >> 20);
    Err(Refusal(StatusCode::PAYLOAD_TOO_LARGE, cause))
}

async fn next_chunk(body: &mut Body) -> Option<Result<Bytes, axum::Error>> {
    let frame = std::future::poll_fn(|context| Pin::new(&mut *body).poll_frame(context)).await?;
    Some(frame.map(|frame| frame.into_data().unwrap_or_default()))
}

pub fn parse<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Refusal> {
    if bytes.len() > CONTAINERS {
        Refusal::check_limit(count_containers(bytes), CONTAINERS, "lists and objects")?;
    }
    serde_json::from_slice(bytes).map_err(|error| match error.is_data() {
        true => Refusal::invalid(error.to_string()),
        false => Refusal(StatusCode::BAD_REQUEST, format!("the body is not JSON: {error}")),
    })
}

fn count_containers(json: &[u8]) -> usize {
    let (mut count, mut is_in_string, mut bytes) = (0, false, json.iter());
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => _ = bytes.next(),
            b'"' => is_in_string = !is_in_string,
            b'[' | b'{' if !is_in_string => count += 1,
            _ => {}
        }
    }
    count
}
