//! Keeps other sites' pages away from a server on loopback, since a model holds the user's rows.
//!
//! A page can send requests to loopback, and they then carry its `Origin`. It can also point its own
//! name at loopback, and they then carry that name as their `Host`.

use std::net::IpAddr;

use axum::extract::Request;
use axum::http::uri::Authority;
use axum::http::{HeaderMap, StatusCode, header};
use axum::middleware::Next;

use super::{Refusal, Reply};

pub async fn local_only(request: Request, next: Next) -> Reply {
    check(request.headers()).map_err(|cause| Refusal(StatusCode::FORBIDDEN, cause.into()))?;
    Ok(next.run(request).await)
}

fn check(headers: &HeaderMap) -> Result<(), &'static str> {
    let host = headers.get(header::HOST).and_then(|host| host.to_str().ok());
    let host = host.filter(|host| is_local(host)).ok_or(
        "the Host header must be localhost or a loopback address; --host opens the server to others",
    )?;
    match headers.get(header::ORIGIN).map(|origin| origin.as_bytes().strip_prefix(b"http://")) {
        None => Ok(()),
        Some(Some(origin)) if origin.eq_ignore_ascii_case(host.as_bytes()) => Ok(()),
        Some(_) => Err("the Origin header names another site"),
    }
}

/// Any port will do, as a tunnel may change it.
fn is_local(host: &str) -> bool {
    let is_loopback = |name: &str| {
        name.eq_ignore_ascii_case("localhost")
            || name
                .trim_matches(['[', ']'])
                .parse()
                .is_ok_and(|address: IpAddr| address.is_loopback())
    };
    !host.contains('@')
        && host.parse().is_ok_and(|authority: Authority| is_loopback(authority.host()))
}
