//! Listening, and stopping cleanly.

use std::io;
use std::net::{IpAddr, Ipv4Addr, SocketAddr, TcpListener};
use std::sync::Arc;
use std::time::Duration;

use axum::http::{Method, StatusCode, Uri};
use axum::middleware::from_fn_with_state;
use tokio::sync::watch;

use super::guard::{self, Access};
use super::{Limits, Refusal, connections};
use crate::Site;

/// How long requests in progress may run on after a signal to stop.
const GRACE: Duration = Duration::from_secs(10);

/// A bound port.
pub struct Server {
    listener: TcpListener,
    address: SocketAddr,
    /// What it allows its clients.
    pub limits: Limits,
    /// What a request must carry to be shown training rows. With none, only loopback shows them.
    pub token: Option<String>,
}

impl Server {
    /// Port 0 picks a free one.
    pub fn bind(host: &str, port: u16) -> io::Result<Self> {
        let listener = TcpListener::bind((host, port))?;
        listener.set_nonblocking(true)?;
        Ok(Self { address: listener.local_addr()?, listener, limits: Limits::DEFAULT, token: None })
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

    /// Where this machine opens the page, with any token. Off loopback the page needs one, so one is made.
    pub fn page_url(&mut self) -> io::Result<String> {
        if self.token.is_none() && !self.is_local() {
            self.token = Some(format!("{:016x}{:016x}", getrandom::u64()?, getrandom::u64()?));
        }
        let escape = |byte: u8| match byte.is_ascii_alphanumeric() {
            true => char::from(byte).to_string(),
            false => format!("%{byte:02X}"),
        };
        Ok(match &self.token {
            Some(token) => {
                format!("{}/?token={}", self.url(), String::from_iter(token.bytes().map(escape)))
            }
            None => self.url(),
        })
    }

    /// Calls `ready`, and then answers until Ctrl-C or SIGTERM. Requests in progress are finished,
    /// unless they take ten more seconds or a second signal comes.
    pub fn run(self, Site(routes): Site, ready: &dyn Fn()) -> io::Result<()> {
        let access = Arc::new(Access { is_local: self.is_local(), token: self.token });
        let routes = (routes.fallback(no_such_path).method_not_allowed_fallback(wrong_method))
            .layer(from_fn_with_state(access, guard::admit))
            // This builds the routes once, and not for each request.
            .with_state(());
        let runtime = tokio::runtime::Builder::new_multi_thread().enable_all().build()?;
        let outcome = runtime.block_on(async {
            let listener = tokio::net::TcpListener::from_std(self.listener)?;
            let mut stop_signal = stop_signals()?;
            let (stop, stopped) = watch::channel(());
            let serving = connections::serve(listener, routes, self.limits, stopped);
            let deadline = async {
                stop_signal().await;
                _ = stop.send(());
                _ = tokio::time::timeout(GRACE, stop_signal()).await;
            };
            ready();
            tokio::select! {
                () = serving => Ok(()),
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
