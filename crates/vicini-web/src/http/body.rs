//! Request bodies.

use std::ops::Deref;
use std::pin::Pin;
use std::time::{Duration, Instant};

use axum::body::{Body, Bytes, HttpBody};
use axum::http::StatusCode;
use serde::de::DeserializeOwned;
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::timeout;

use super::{Refusal, connections};

pub const JSON_BYTES: usize = 16 << 20;
/// A list or an object can take three bytes to write, and hundreds to hold.
const CONTAINERS: usize = 500_000;
/// Each byte earns a body this much more time, so that a trickle cannot hold a connection for ever.
const TIME_PER_BYTE: Duration = Duration::from_millis(1);

/// The bytes that all long bodies may hold between them. A short one is never refused for want of room.
static ROOM: Semaphore = Semaphore::const_new(1 << 30);
const SHORT_BYTES: usize = 64 << 10;

/// A whole body, which takes up room until it is dropped.
#[derive(Default)]
pub struct Received {
    pub bytes: Vec<u8>,
    room: Option<SemaphorePermit<'static>>,
}

impl Deref for Received {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.bytes
    }
}

impl Received {
    fn append(&mut self, chunk: &[u8], room: &'static Semaphore) -> Result<(), Refusal> {
        if self.len() + chunk.len() > SHORT_BYTES {
            let more = room.try_acquire_many(chunk.len() as u32).map_err(|_| {
                let cause = "the server holds too many long requests; send this one again later";
                Refusal(StatusCode::SERVICE_UNAVAILABLE, cause.into())
            })?;
            match &mut self.room {
                Some(taken) => taken.merge(more),
                None => self.room = Some(more),
            }
        }
        self.bytes.extend_from_slice(chunk);
        Ok(())
    }
}

/// A body that is declared too long is refused before it arrives.
pub async fn read(mut body: Body, limit: usize) -> Result<Received, Refusal> {
    let outcome = receive(&mut body, limit).await;
    if outcome.as_ref().is_err_and(|refusal| refusal.0 != StatusCode::REQUEST_TIMEOUT) {
        let_pass(body);
    }
    outcome
}

/// Many clients send all of a body before they read a refusal, and would see only a closed connection.
pub(super) fn let_pass(mut body: Body) {
    tokio::spawn(timeout(connections::patience(), async move {
        while let Some(Ok(_)) = next_chunk(&mut body).await {}
    }));
}

async fn receive(body: &mut Body, limit: usize) -> Result<Received, Refusal> {
    let (mut received, start, patience) =
        (Received::default(), Instant::now(), connections::patience());
    while body.size_hint().lower().saturating_add(received.len() as u64) <= limit as u64 {
        let behind = start.elapsed().saturating_sub(TIME_PER_BYTE * received.len() as u32);
        let chunk =
            timeout(patience.saturating_sub(behind), next_chunk(body)).await.map_err(|_| {
                let cause = format!("the body stopped or fell behind for {patience:?}");
                Refusal(StatusCode::REQUEST_TIMEOUT, cause)
            })?;
        let Some(chunk) = chunk else { return Ok(received) };
        connections::heard();
        let broken =
            |error| Refusal(StatusCode::BAD_REQUEST, format!("the body is broken: {error}"));
        received.append(&chunk.map_err(broken)?, &ROOM)?;
    }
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

#[test]
fn long_bodies_share_their_room_and_short_ones_need_none() {
    static ROOM: Semaphore = Semaphore::const_new(3 * SHORT_BYTES);
    let receive = |bytes| {
        let mut received = Received::default();
        received.append(&vec![0; bytes], &ROOM).map(|()| received).map_err(|refusal| refusal.0)
    };
    let first = receive(3 * SHORT_BYTES).unwrap();
    assert_eq!(receive(2 * SHORT_BYTES).err(), Some(StatusCode::SERVICE_UNAVAILABLE));
    assert!(receive(SHORT_BYTES).is_ok());
    drop(first);
    assert!(receive(2 * SHORT_BYTES).is_ok());
}
