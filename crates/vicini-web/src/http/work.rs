//! Long work runs on threads of its own, so that the I/O threads stay free for short requests.

use std::sync::LazyLock;

use axum::body::Body;
use axum::http::StatusCode;
use serde::de::DeserializeOwned;
use serde_json::Value as Json;
use tokio::sync::Semaphore;

use super::{JSON_BYTES, Refusal, Reply, json_response, parse, read};

/// A longer body counts as heavy work.
const LIGHT_BYTES: usize = 256 << 10;

/// Heavy jobs take turns, which bounds their memory and leaves the cores' time to the light ones.
static TURNS: LazyLock<Semaphore> =
    LazyLock::new(|| Semaphore::new(std::thread::available_parallelism().map_or(1, usize::from)));

pub async fn light(job: impl FnOnce() -> Result<Json, Refusal> + Send + 'static) -> Reply {
    let outcome = tokio::task::spawn_blocking(|| job().map(|json| json_response(&json))).await;
    outcome.map_err(|error| Refusal(StatusCode::INTERNAL_SERVER_ERROR, error.to_string()))?
}

pub async fn heavy(job: impl FnOnce() -> Result<Json, Refusal> + Send + 'static) -> Reply {
    let turn = TURNS.acquire().await;
    // The job keeps the turn, since it runs on even if its client hangs up.
    light(move || {
        let _turn = turn;
        job()
    })
    .await
}

/// Answers a JSON request whose cost follows its length.
pub async fn answer<T: DeserializeOwned>(
    body: Body,
    job: impl FnOnce(T) -> Result<Json, Refusal> + Send + 'static,
) -> Reply {
    let bytes = read(body, JSON_BYTES).await?;
    let is_light = bytes.len() <= LIGHT_BYTES;
    let job = move || job(parse(&bytes)?);
    if is_light { light(job).await } else { heavy(job).await }
}
