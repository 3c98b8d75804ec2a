//! Long work runs on threads of its own, so that the I/O threads stay free for short requests.

use std::sync::LazyLock;

use axum::body::Body;
use axum::http::StatusCode;
use serde::de::DeserializeOwned;
use serde_json::Value as Json;
use tokio::sync::Semaphore;

use super::{JSON_BYTES, Refusal, Reply, connections, json_response, parse, read};

/// A longer body counts as heavy work.
const LIGHT_BYTES: usize = 256 << 10;

/// Jobs take turns, which bounds their memory and leaves the cores' time to the light ones. There is a
/// queue for each of these sizes, so that no job waits for one that is far larger.
const QUEUE_BYTES: [usize; 5] = [8 << 10, 64 << 10, 512 << 10, 4 << 20, usize::MAX];

static TURNS: LazyLock<[Semaphore; QUEUE_BYTES.len()]> = LazyLock::new(|| {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    QUEUE_BYTES.map(|_| Semaphore::new(cores))
});

pub async fn light(job: impl FnOnce() -> Result<Json, Refusal> + Send + 'static) -> Reply {
    let running = tokio::task::spawn_blocking(|| job().map(|json| json_response(&json)));
    let outcome = connections::at_work(running).await;
    outcome.map_err(|error| Refusal(StatusCode::INTERNAL_SERVER_ERROR, error.to_string()))?
}

/// For a job that is about as much work as predicting from a body of so many `bytes`.
pub async fn in_turn(
    bytes: usize,
    job: impl FnOnce() -> Result<Json, Refusal> + Send + 'static,
) -> Reply {
    let queue = &TURNS[QUEUE_BYTES.partition_point(|&most| most < bytes)];
    let turn = connections::at_work(queue.acquire()).await;
    // The job keeps the turn, since it runs on even if its client hangs up.
    light(move || {
        let _turn = turn;
        job()
    })
    .await
}

pub async fn heavy(job: impl FnOnce() -> Result<Json, Refusal> + Send + 'static) -> Reply {
    in_turn(usize::MAX, job).await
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

#[tokio::test]
async fn a_job_does_not_wait_for_far_larger_ones() {
    let all_turns = TURNS[4].acquire_many(TURNS[4].available_permits() as u32).await;
    assert!(in_turn(1 << 20, || Ok(Json::Null)).await.is_ok());
    tokio::select! {
        biased;
        _ = in_turn(16 << 20, || unreachable!()) => panic!("it took no turn"),
        () = tokio::time::sleep(std::time::Duration::from_millis(20)) => {}
    }
    drop(all_turns);
}
