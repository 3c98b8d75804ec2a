//! Listening, and stopping cleanly.

use std::io;
use std::net::{IpAddr, Ipv4Addr, SocketAddr, TcpListener};
use std::time::Duration;

use axum::http::{Method, StatusCode, Uri};
use axum::serve::ListenerExt;
use tokio::sync::oneshot;

use super::{Refusal, guard};
use crate::Site;

/// How long requests in progress may run on after a signal to stop.
const GRACE: Duration = Duration::from_secs(10);

/// A bound port.
pub struct Server {
    listener: TcpListener,
    address: SocketAddr,
}

impl Server {
    /// Port 0 picks a free one.
    pub fn bind(host: &str, port: u16) -> io::Result<Self> {
        let listener = TcpListener::bind((host, port))?;
        listener.set_nonblocking(true)?;
        Ok(Self { address: listener.local_addr()?, listener })
    }

    /// Whether only this machine can reach it.
    pub fn is_local(&self) -> bool {
        self.address.ip().to_canonical().is_loopback()
    }

    /// Where this machine reaches it.
    pub fn url(&self) -> String {
        let host = match self.address.ip() {
            every if every.is_unspecified() => IpAddr::V4(Ipv4Addr::LOCALHOST),
            one => one.to_canonical(),
        };
        format!("http://{}", SocketAddr::new(host, self.address.port()))
    }

    /// Calls `ready`, and then answers until Ctrl-C or SIGTERM. Requests in progress are finished,
    /// unless they take ten more seconds or a second signal comes.
    pub fn run(self, Site(routes): Site, ready: &dyn Fn()) -> io::Result<()> {
        let mut routes = routes.fallback(no_such_path).method_not_allowed_fallback(wrong_method);
        if self.is_local() {
            routes = routes.layer(axum::middleware::from_fn(guard::local_only));
        }
        let runtime = tokio::runtime::Builder::new_multi_thread().enable_all().build()?;
        let outcome = runtime.block_on(async {
            let listener = tokio::net::TcpListener::from_std(self.listener)?
                .tap_io(|connection| _ = connection.set_nodelay(true));
            let mut stop_signal = stop_signals()?;
            let (stop, stopped) = oneshot::channel();
            let serving = axum::serve(listener, routes.into_make_service())
                .with_graceful_shutdown(async { _ = stopped.await });
            let deadline = async {
                stop_signal().await;
                _ = stop.send(());
                _ = tokio::time::timeout(GRACE, stop_signal()).await;
            };
            ready();
            tokio::select! {
                outcome = serving => outcome,
                () = deadline => Ok(()),
            }
        });
        runtime.shutdown_background();
        outcome
    }
}

/// Starts listening at once, so that a signal just after `ready` is not missed.
#[cfg(unix)]
fn stop_signals() -> io::Result<impl AsyncFnMut()> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut interrupt, mut terminate) =
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move || {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

#[cfg(windows)]
fn stop_signals() -> io::Result<impl AsyncFnMut()> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move || _ = interrupt.recv().await)
}

async fn no_such_path(uri: Uri) -> Refusal {
    Refusal(StatusCode::NOT_FOUND, format!("there is nothing at {}", uri.path()))
}

async fn wrong_method(method: Method, uri: Uri) -> Refusal {
    let cause = format!("{} does not take {method}; see the Allow header", uri.path());
    Refusal(StatusCode::METHOD_NOT_ALLOWED, cause)
}
