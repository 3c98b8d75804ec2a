//! Who may ask, and who may see the user's rows.
//!
//! Another site's page can send requests here, and they then carry its `Origin`. It can also point its
//! own name at this machine, and they then carry that name as their `Host`. On loopback both are
//! refused. Elsewhere any name may be right, so the rows are shown only with a token.

use std::net::IpAddr;
use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, StatusCode, header};
use axum::middleware::{Next, from_fn};

use super::{Refusal, Reply, body, connections};

/// What a server asks of its clients.
pub struct Access {
    /// Whether only this machine can reach it.
    pub is_local: bool,
    pub token: Option<String>,
}

/// Stands before every route.
pub async fn admit(State(access): State<Arc<Access>>, mut request: Request, next: Next) -> Reply {
    connections::heard();
    let forbidden = |cause: &str| Refusal(StatusCode::FORBIDDEN, cause.into());
    check_site(request.headers(), access.is_local).map_err(forbidden)?;
    request.extensions_mut().insert(access);
    Ok(next.run(request).await)
}

/// Guards `routes`, whose replies show training rows.
pub fn showing_rows<S: Clone + Send + Sync + 'static>(routes: Router<S>) -> Router<S> {
    routes.route_layer(from_fn(async |request: Request, next: Next| -> Reply {
        if let Some(access) = request.extensions().get::<Arc<Access>>()
            && let Err(refusal) = access.check_token(request.headers())
        {
            body::let_pass(request.into_body());
            return Err(refusal);
        }
        Ok(next.run(request).await)
    }))
}

impl Access {
    fn check_token(&self, headers: &HeaderMap) -> Result<(), Refusal> {
        let given = headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok());
        let given = given.and_then(|value| value.split_once(' '));
        let given = given.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
        let (status, advice) = match (&self.token, given) {
            (None, _) if self.is_local => return Ok(()),
            (None, _) => (StatusCode::FORBIDDEN, "start the server with --token or VICINI_TOKEN"),
            (Some(token), Some((_, given))) if are_equal(token, given.trim()) => return Ok(()),
            (Some(_), Some(_)) => (StatusCode::UNAUTHORIZED, "the one that was sent is wrong"),
            (Some(_), None) => (
                StatusCode::UNAUTHORIZED,
                "send the header \"Authorization: Bearer TOKEN\", or open the page by the address that vicini printed",
            ),
        };
        Err(Refusal(status, format!("training rows are shown only with a token; {advice}")))
    }
}

/// In a time that does not tell how much of a guess is right.
fn are_equal(token: &str, given: &str) -> bool {
    let differ = |any: u8, (a, b): (u8, u8)| std::hint::black_box(any | (a ^ b));
    token.len() == given.len() && token.bytes().zip(given.bytes()).fold(0, differ) == 0
}

fn check_site(headers: &HeaderMap, is_local: bool) -> Result<(), &'static str> {
    let text = |name| Some(headers.get(name)?.to_str().unwrap_or_default());
    let host = text(header::HOST).unwrap_or_default();
    if is_local && !names_loopback(host) {
        return Err(
            "the Host header must be localhost or a loopback address; --host opens the server to others",
        );
    }
    // A proxy in front may add TLS.
    match text(header::ORIGIN).map(|origin| origin.split_once("://")) {
        None => Ok(()),
        Some(Some(("http" | "https", origin))) if origin.eq_ignore_ascii_case(host) => Ok(()),
        Some(_) => Err("the Origin header names another site"),
    }
}

/// Any port will do, as a tunnel may change it.
fn names_loopback(host: &str) -> bool {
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
