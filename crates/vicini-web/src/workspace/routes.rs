//! The routes of "Your data". A file arrives as bytes; its name is a label, and is never opened.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use axum::Router;
use axum::body::Body;
use axum::extract::{Query, State};
use axum::http::StatusCode;
use axum::routing::{get, post};
use serde::Deserialize;
use serde_json::Value as Json;

use super::fitted::Fitted;
use super::open::Workspace;
use super::overview::worded;
use super::question::{self, Question};
use crate::http::{self, JSON_BYTES, Refusal, Reply};

const FILE_BYTES: usize = 256 << 20;

struct PageState {
    open: Workspace,
    /// How many changes have been begun. One that ends after a later one began is dropped.
    changes: u64,
}

#[derive(Clone)]
struct Shared(Arc<Mutex<PageState>>);

impl Shared {
    fn state(&self) -> MutexGuard<'_, PageState> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn fitted(&self, serial: u64) -> Result<Arc<Fitted>, Refusal> {
        let fitted = self.state().open.fitted.clone();
        fitted.filter(|fitted| fitted.serial == serial).ok_or_else(superseded)
    }

    async fn change(
        self,
        make: impl FnOnce(Workspace) -> vicini::io::Result<Workspace> + Send + 'static,
    ) -> Reply {
        let (open, change) = {
            let mut state = self.state();
            state.changes += 1;
            (state.open.clone(), state.changes)
        };
        http::heavy(move || {
            let next = make(open).map_err(|error| Refusal::invalid(worded(&error.message())))?;
            let description = next.describe()?;
            let mut state = self.state();
            if state.changes != change {
                return Err(superseded());
            }
            state.open = next;
            Ok(description)
        })
        .await
    }
}

fn superseded() -> Refusal {
    Refusal(
        StatusCode::CONFLICT,
        "another file or target has been opened since; reload the page".into(),
    )
}

#[derive(Deserialize)]
struct Label {
    #[serde(default)]
    name: String,
}

#[derive(Deserialize)]
struct Target {
    target: String,
}

#[derive(Deserialize)]
struct Row {
    serial: u64,
    row: u64,
}

pub fn routes(open: Workspace) -> Router {
    Router::new()
        .route("/data", get(describe))
        .route("/data/file", post(open_file))
        .route("/data/target", post(choose_target))
        .route("/data/row", post(row))
        .route("/data/question", post(ask))
        .with_state(Shared(Arc::new(Mutex::new(PageState { open, changes: 0 }))))
}

async fn describe(State(shared): State<Shared>) -> Reply {
    let open = shared.state().open.clone();
    http::heavy(move || open.describe()).await
}

async fn open_file(
    State(shared): State<Shared>,
    Query(Label { name }): Query<Label>,
    body: Body,
) -> Reply {
    let mut file = http::read(body, FILE_BYTES).await?;
    let bytes = std::mem::take(&mut file.bytes);
    shared.change(|open| open.with_bytes(name, bytes)).await
}

async fn choose_target(State(shared): State<Shared>, body: Body) -> Reply {
    let Target { target } = http::parse(&http::read(body, JSON_BYTES).await?)?;
    shared.change(move |open| open.with_target(&target)).await
}

async fn row(State(shared): State<Shared>, body: Body) -> Reply {
    http::answer(body, move |Row { serial, row }| {
        Ok(Json::Object(shared.fitted(serial)?.row(row)?))
    })
    .await
}

async fn ask(State(shared): State<Shared>, body: Body) -> Reply {
    http::answer(body, move |asked: Question| {
        question::answer(&*shared.fitted(asked.serial)?, asked)
    })
    .await
}
