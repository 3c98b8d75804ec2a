//! The playground's routes. They keep nothing: each request brings its points, and is fitted anew.

mod picture;
mod sample;
mod scene;

use axum::Router;
use axum::body::Body;
use axum::routing::post;
use serde::Deserialize;
use serde_json::{Value as Json, json};
use vicini::Error;
use vicini_report::explanation_json;

use self::scene::{GREATEST_K, Scene};
use crate::http::{Refusal, answer};

#[derive(Deserialize)]
struct Probe {
    scene: Scene,
    at: [f64; 2],
}

pub fn routes() -> Router {
    Router::new()
        .route("/playground/sample", post(async |body: Body| answer(body, sample::points).await))
        .route("/playground/picture", post(async |body: Body| answer(body, picture::picture).await))
        .route("/playground/losses", post(async |body: Body| answer(body, losses).await))
        .route("/playground/probe", post(async |body: Body| answer(body, probe).await))
}

/// The leave-one-out loss at each k, and the k of the least.
fn losses(scene: Scene) -> Result<Json, Refusal> {
    let losses = match scene.fit()?.losses_by_k(GREATEST_K) {
        Err(Error::NothingToValidate) => Vec::new(),
        losses => losses?,
    };
    let best = losses.iter().zip(1_usize..).min_by(|a, b| a.0.total_cmp(b.0)).map(|(_, k)| k);
    Ok(json!({"losses": losses, "best": best}))
}

fn probe(Probe { scene, at }: Probe) -> Result<Json, Refusal> {
    let explanations = scene.fit()?.explain(&scene.queries(&[at])?)?;
    Ok(explanations.first().map(explanation_json).into())
}
