//! Accepts connections, up to a limit, and drops those that keep the server waiting.
//!
//! At the limit, a newcomer takes the place of the connection that has been silent longest. So idle
//! and half-sent ones cannot shut others out.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::{Duration, Instant};

use axum::Router;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Notify, OwnedSemaphorePermit, Semaphore, watch};
use tokio::time::{sleep, timeout};
use tokio_io_timeout::TimeoutWriter;

/// Descriptors that are left for the listener, the runtime and the model file.
const SPARE_DESCRIPTORS: u64 = 32;
/// No connection loses its place sooner, so that a burst of real requests only queues.
const LEAST_SILENCE: Duration = Duration::from_secs(1);
const RETRY: Duration = Duration::from_millis(50);

/// What a server allows its clients.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The most connections at once. It is less if the process may not open so many files.
    pub connections: u32,
    /// How long a client may take over a request's headers, or pause in a body or a reply.
    pub timeout: Duration,
}

impl Limits {
    /// Unless others are given.
    pub const DEFAULT: Self = Self { connections: 2048, timeout: Duration::from_secs(30) };
}

struct Connection {
    timeout: Duration,
    last_heard: Mutex<Instant>,
    /// Whether it is the client that waits, for the server's work.
    is_at_work: AtomicBool,
    displaced: Notify,
}

impl Connection {
    fn last_heard(&self) -> MutexGuard<'_, Instant> {
        self.last_heard.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

tokio::task_local!(static CURRENT: Arc<Connection>);

/// [`Limits::timeout`], for the request at hand.
pub fn patience() -> Duration {
    CURRENT.try_with(|own| own.timeout).unwrap_or(Limits::DEFAULT.timeout)
}

/// Notes that the client has sent something.
pub fn heard() {
    _ = CURRENT.try_with(|own| *own.last_heard() = Instant::now());
}

/// The connection keeps its place for as long as `work` takes.
pub async fn at_work<T>(work: impl Future<Output = T>) -> T {
    let mark = |is_at_work| _ = CURRENT.try_with(|own| own.is_at_work.store(is_at_work, Relaxed));
    mark(true);
    let outcome = work.await;
    heard();
    mark(false);
    outcome
}

/// Answers until `stop` changes, and then until the requests in progress are done.
pub async fn serve(
    listener: TcpListener,
    routes: Router,
    limits: Limits,
    mut stop: watch::Receiver<()>,
) {
    let wanted = u64::from(limits.connections) + SPARE_DESCRIPTORS;
    let descriptors = rlimit::increase_nofile_limit(wanted).map_or(wanted, |most| most.min(wanted));
    let most = descriptors.saturating_sub(SPARE_DESCRIPTORS).max(1) as usize;
    let (places, mut open) = (Arc::new(Semaphore::new(most)), Vec::<Weak<Connection>>::new());
    loop {
        let (stream, place) = tokio::select! {
            accepted = accept(&listener, &places, &open) => accepted,
            _ = stop.changed() => break,
        };
        let connection = Arc::new(Connection {
            timeout: limits.timeout,
            last_heard: Mutex::new(Instant::now()),
            is_at_work: AtomicBool::new(false),
            displaced: Notify::new(),
        });
        if open.len() >= 2 * most {
            open.retain(|other| other.strong_count() > 0);
        }
        open.push(Arc::downgrade(&connection));
        let answering = answer(stream, routes.clone(), connection.clone(), stop.clone());
        tokio::spawn(async move {
            CURRENT.scope(connection, answering).await;
            drop(place);
        });
    }
    drop(listener);
    _ = places.acquire_many(most as u32).await;
}

async fn accept(
    listener: &TcpListener,
    places: &Arc<Semaphore>,
    open: &[Weak<Connection>],
) -> (TcpStream, OwnedSemaphorePermit) {
    let stream = loop {
        match listener.accept().await {
            Ok((stream, _)) => break stream,
            // The whole system may be out of descriptors.
            Err(_) => sleep(RETRY).await,
        }
    };
    loop {
        if places.available_permits() == 0 {
            displace_one(open);
        }
        if let Ok(Ok(place)) = timeout(RETRY, places.clone().acquire_owned()).await {
            return (stream, place);
        }
    }
}

fn displace_one(open: &[Weak<Connection>]) {
    let waiting = open.iter().filter_map(Weak::upgrade).filter(|own| !own.is_at_work.load(Relaxed));
    if let Some(quietest) = waiting.min_by_key(|own| *own.last_heard())
        && quietest.last_heard().elapsed() >= LEAST_SILENCE
    {
        quietest.displaced.notify_one();
    }
}

async fn answer(
    stream: TcpStream,
    routes: Router,
    connection: Arc<Connection>,
    mut stop: watch::Receiver<()>,
) {
    _ = stream.set_nodelay(true);
    let mut stream = TimeoutWriter::new(stream);
    stream.set_timeout(Some(connection.timeout));
    // The time for headers runs from the last reply, so it ends an idle connection too.
    let mut protocol = http1::Builder::new();
    protocol.timer(TokioTimer::new()).header_read_timeout(connection.timeout);
    let (stream, routes) = (TokioIo::new(Box::pin(stream)), TowerToHyperService::new(routes));
    let mut exchanges = std::pin::pin!(protocol.serve_connection(stream, routes));
    tokio::select! {
        _ = exchanges.as_mut() => return,
        () = connection.displaced.notified() => return,
        _ = stop.changed() => exchanges.as_mut().graceful_shutdown(),
    }
    _ = exchanges.await;
}
