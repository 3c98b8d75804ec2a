//! Request bodies, with no socket. The first byte picks the route, and the rest is the body. Each
//! reply is JSON: an answer, or a refusal that blames the request.

#![no_main]

use std::sync::LazyLock;

use axum::Router;
use axum::body::{Body, to_bytes};
use axum::http::Request;
use serde_json::Value;
use tokio::runtime::{Builder, Runtime};
use tower::ServiceExt;
use vicini_fuzz::homes;
use vicini_web::{Site, Workspace};

static RUNTIME: LazyLock<Runtime> =
    LazyLock::new(|| Builder::new_current_thread().enable_time().build().unwrap());

/// `seeds.py` relies on the order.
static ROUTES: LazyLock<Vec<(Router, &str)>> = LazyLock::new(|| {
    let page = Site::page(Workspace::default().with_model("homes".into(), homes("price")).unwrap());
    let sites: [(Site, &[&str]); 4] = [
        (Site::service(homes("price"), Default::default()), &["/predict", "/explain"]),
        (Site::service(homes("district"), Default::default()), &["/predict"]),
        (page, &["/api/data/row", "/api/data/question", "/api/replay"]),
        (
            Site::page(Workspace::default()),
            &[
                "/api/playground/sample",
                "/api/playground/picture",
                "/api/playground/losses",
                "/api/playground/probe",
                "/api/data/file",
            ],
        ),
    ];
    let routes = |(site, paths): (Site, &'static [&str])| {
        let router = Router::from(site);
        paths.iter().map(move |&path| (router.clone(), path))
    };
    sites.into_iter().flat_map(routes).collect()
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let [route, body @ ..] = bytes else { return };
    let (router, path) = &ROUTES[usize::from(*route) % ROUTES.len()];
    let request = Request::post(*path).body(Body::from(body.to_vec())).unwrap();
    RUNTIME.block_on(async {
        let (head, body) = router.clone().oneshot(request).await.unwrap().into_parts();
        let reply: Value =
            serde_json::from_slice(&to_bytes(body, usize::MAX).await.unwrap()).unwrap();
        assert!(!head.status.is_server_error(), "{reply}");
        assert_eq!(head.status.is_client_error(), reply["error"].is_string(), "{reply}");
    });
});
