//! The page's files, which the binary holds.

use axum::Router;
use axum::extract::Path;
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use axum::routing::get;
use include_dir::{Dir, include_dir};

use crate::http::{Refusal, Reply};

/// Even if markup from a file did reach the page, it could run nothing and send nothing away.
const POLICY: &str =
    "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

const START: &str = "data-start=\"playground\"";

static PAGE: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/page");

/// The page opens on the user's own data if `has_data`, and otherwise on the playground.
pub fn routes(has_data: bool) -> Router {
    let start = if has_data { "data-start=\"data\"" } else { START };
    let index = async move || file("index.html", |html| html.replacen(START, start, 1));
    Router::new()
        .route("/", get(index))
        .route("/page/{*name}", get(async |Path(name): Path<String>| file(&name, |text| text)))
}

pub fn text(name: &str) -> Option<String> {
    PAGE.get_file(name)?.contents_utf8().map(str::to_owned)
}

fn file(name: &str, edit: impl FnOnce(String) -> String) -> Reply {
    let text = text(name)
        .ok_or_else(|| Refusal(StatusCode::NOT_FOUND, format!("the page has no {name:?}")))?;
    let media_type = match name.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/javascript; charset=utf-8",
    };
    let headers = [
        (header::CONTENT_TYPE, media_type),
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::CACHE_CONTROL, "no-cache"),
    ];
    Ok((headers, edit(text)).into_response())
}
