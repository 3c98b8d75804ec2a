//! The routes of `vicini serve`. `docs/server.md` describes them.

use std::sync::Arc;

use axum::body::Body;
use axum::middleware::from_fn_with_state;
use axum::routing::{get, post};
use axum::{Extension, Router};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value as Json, json};
use vicini::table::{Extras, Findings, Model, Note, Predictions, Value};
use vicini::{Cells, Column, Frame};
use vicini_report::{
    cell_json, cells_json, explanation_json, json_by_target, neighbours_json, settings_json,
};

use crate::http::{self, JSON_BYTES, Refusal, Reply, json_response};
use crate::queries::Loaded;
use crate::served::{self, FileStatus, Served};

const PREDICTED_ROWS: usize = 100_000;
const EXPLAINED_ROWS: usize = 1000;
const USUAL_NEIGHBOURS: usize = 5;
const LISTED_NEIGHBOURS: usize = 200_000;
/// Bounds a reply's rows times its classes.
const PROBABILITIES: usize = 10_000_000;

/// A longer body is parsed off the I/O threads.
const SHORT_BYTES: usize = 16 << 10;
/// If even a full scan would read no more cells than this, handing the work to another thread costs
/// about as much as doing it.
const INLINE_CELLS: usize = 4_000_000;
/// Larger neighbourhoods can make one local fit slow.
const INLINE_K: usize = 128;
/// A request of up to this many rows never waits for a turn.
const LIGHT_ROWS: usize = 16;
/// About how many predictions an explanation costs.
const EXPLAINING: usize = 30;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object such as {\"rows\": [...]}")]
struct Predict {
    rows: Vec<Json>,
    interval: Option<f64>,
    #[serde(default)]
    quantiles: Vec<f64>,
    #[serde(default)]
    probabilities: bool,
    #[serde(default)]
    distance: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object such as {\"rows\": [...]}")]
struct Explain {
    rows: Vec<Json>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object such as {\"rows\": [...]}")]
struct Neighbours {
    rows: Vec<Json>,
    #[serde(alias = "n_neighbors")]
    n: Option<usize>,
}

pub fn routes(served: Arc<Served>) -> Router {
    Router::new()
        .route("/predict", post(predict))
        .merge(http::showing_rows(
            Router::new().route("/explain", post(explain)).route("/neighbours", post(neighbours)),
        ))
        .route("/model", get(describe))
        .route("/health", get(async || json_response(&json!({"status": "ok"}))))
        .route_layer(from_fn_with_state(served, served::attach))
}

fn may_predict(rows: usize) -> Result<(), Refusal> {
    Refusal::check_limit(rows, PREDICTED_ROWS, "rows")
}

fn may_explain(rows: usize) -> Result<(), Refusal> {
    Refusal::check_limit(rows, EXPLAINED_ROWS, "rows to explain")
}

/// Counts the rows first, since parsed they take tens of times the memory of their text.
fn parse_long<T: DeserializeOwned>(
    bytes: &[u8],
    allow: fn(usize) -> Result<(), Refusal>,
) -> Result<T, Refusal> {
    #[derive(Deserialize)]
    struct Skimmed {
        rows: Vec<IgnoredAny>,
    }
    if let Ok(Skimmed { rows }) = serde_json::from_slice(bytes) {
        allow(rows.len())?;
    }
    http::parse(bytes)
}

async fn predict(Extension(loaded): Extension<Arc<Loaded>>, body: Body) -> Reply {
    let bytes = http::read(body, JSON_BYTES).await?;
    if bytes.len() > SHORT_BYTES {
        return http::in_turn(bytes.len(), move || {
            let request: Predict = parse_long(&bytes, may_predict)?;
            predictions(&loaded, &request, loaded.frame(&request.rows)?)
        })
        .await;
    }
    let (request, model): (Predict, _) = (http::parse(&bytes)?, &loaded.model);
    let (rows, queries, used) =
        (request.rows.len(), loaded.frame(&request.rows)?, model.used_inputs());
    let lacks_cells =
        |column: &Column| column.cells.missing_count() > 0 && used.contains(&column.name.as_str());
    // The first interval calibrates the model and the first missing cell prepares donors, which is long work.
    // So may be the first answer for another target.
    let is_quick = request.interval.is_none()
        && model.targets().len() == 1
        && request.quantiles.is_empty()
        && rows * model.row_count() * model.inputs().len() <= INLINE_CELLS
        && model.members().iter().all(|member| rows * member.k <= INLINE_K)
        && !queries.0.columns().iter().any(lacks_cells);
    let job = move || predictions(&loaded, &request, queries);
    match (is_quick, rows) {
        (true, _) => Ok(json_response(&job()?)),
        (false, ..=LIGHT_ROWS) => http::light(job).await,
        (false, _) => http::in_turn(bytes.len(), job).await,
    }
}

fn predictions(
    loaded: &Loaded,
    request: &Predict,
    (queries, assumed): (Frame, Vec<Note>),
) -> Result<Json, Refusal> {
    may_predict(request.rows.len())?;
    let (models, rows) = (loaded.model.each_target()?, request.rows.len());
    let classes = |own: &&Model| request.probabilities.then(|| own.classes()).flatten();
    let classes = Vec::from_iter(models.iter().map(classes));
    let class_count: usize = classes.iter().flatten().map(Cells::len).sum();
    Refusal::check_limit(rows * models.len(), PROBABILITIES, "predictions")?;
    Refusal::check_limit(rows * class_count, PROBABILITIES, "probabilities")?;
    Refusal::check_limit(
        rows * models.len() * request.quantiles.len(),
        PROBABILITIES,
        "quantiles",
    )?;
    let extras = Extras {
        coverage: request.interval,
        quantiles: &request.quantiles,
        probabilities: request.probabilities,
        distance: request.distance,
    };
    let mut each = loaded.model.predict_each(&queries, extras)?;
    let notes = Findings::of_targets(each.iter().map(|own| &own.findings)).notes();
    let (mut json, distances) = (json!({}), each[0].distances.take());
    for ((model, own), classes) in models.iter().zip(each).zip(classes) {
        for (key, value) in fields(own, classes) {
            match models.len() {
                1 => json[key] = value,
                _ => json[key][model.target().0] = value,
            }
        }
    }
    if let Some(distances) = distances {
        json["distances"] = distances.into();
    }
    add_notes(&mut json, &assumed, &notes);
    Ok(json)
}

/// The parts of a reply that are about one target.
fn fields(
    Predictions { values, interval, quantiles, probabilities, .. }: Predictions,
    classes: Option<Cells>,
) -> Vec<(&'static str, Json)> {
    let mut fields = vec![("predictions", cells_json(&values))];
    fields.extend(["lower", "upper"].into_iter().zip(interval.iter().flatten().map(cells_json)));
    if !quantiles.is_empty() {
        let of_row = |row| {
            quantiles.iter().map(|(_, cells)| cell_json(&Value::of(cells, row))).collect::<Json>()
        };
        fields.push(("quantiles", (0..values.len()).map(of_row).collect()));
    }
    if let (Some(shares), Some(classes)) = (probabilities, classes) {
        fields.push(("classes", cells_json(&classes)));
        fields.push(("probabilities", shares.chunks(classes.len()).collect()));
    }
    fields
}

async fn explain(Extension(loaded): Extension<Arc<Loaded>>, body: Body) -> Reply {
    let bytes = http::read(body, JSON_BYTES).await?;
    let size = EXPLAINING * bytes.len();
    if bytes.len() > SHORT_BYTES {
        let job = move || explanations(&loaded, &parse_long(&bytes, may_explain)?);
        return http::in_turn(size, job).await;
    }
    let request: Explain = http::parse(&bytes)?;
    let is_light = request.rows.len() <= LIGHT_ROWS;
    let job = move || explanations(&loaded, &request);
    if is_light { http::light(job).await } else { http::in_turn(size, job).await }
}

fn explanations(loaded: &Loaded, Explain { rows }: &Explain) -> Result<Json, Refusal> {
    may_explain(rows.len())?;
    let (queries, _) = loaded.frame(rows)?;
    // Any number of rows can tie for a place, so the size of the reply shows only as it grows.
    let (mut explanations, mut neighbours) = (Vec::new(), 0);
    for explanation in loaded.model.explain_each(&queries) {
        let explanation = explanation?;
        neighbours += explanation.neighbours.len();
        Refusal::check_limit(neighbours, LISTED_NEIGHBOURS, "neighbours in one reply")?;
        explanations.push(explanation_json(&explanation));
    }
    Ok(Json::from_iter([("explanations", explanations)]))
}

async fn neighbours(Extension(loaded): Extension<Arc<Loaded>>, body: Body) -> Reply {
    let bytes = http::read(body, JSON_BYTES).await?;
    if bytes.len() > SHORT_BYTES {
        let size = bytes.len();
        return http::in_turn(size, move || nearest(&loaded, &parse_long(&bytes, may_predict)?))
            .await;
    }
    let request: Neighbours = http::parse(&bytes)?;
    let listed = request.rows.len().saturating_mul(request.n.unwrap_or(USUAL_NEIGHBOURS));
    let is_light = request.rows.len() <= LIGHT_ROWS && listed <= LIGHT_ROWS * INLINE_K;
    let job = move || nearest(&loaded, &request);
    if is_light {
        http::light(job).await
    } else {
        http::in_turn(bytes.len() + listed.min(LISTED_NEIGHBOURS), job).await
    }
}

fn nearest(loaded: &Loaded, Neighbours { rows, n }: &Neighbours) -> Result<Json, Refusal> {
    may_predict(rows.len())?;
    let count = n.unwrap_or(USUAL_NEIGHBOURS.min(loaded.model.row_count()));
    Refusal::check_limit(
        rows.len().saturating_mul(count),
        LISTED_NEIGHBOURS,
        "neighbours in one reply",
    )?;
    let (queries, assumed) = loaded.frame(rows)?;
    let nearest = loaded.model.kneighbors(Some(&queries), count)?;
    let mut json = neighbours_json(&loaded.model, &nearest)?;
    add_notes(&mut json, &assumed, &nearest.notes);
    Ok(json)
}

fn add_notes(json: &mut Json, assumed: &[Note], found: &[Note]) {
    if assumed.len() + found.len() > 0 {
        json["notes"] = assumed.iter().chain(found).map(|note| note.worded(|_| None)).collect();
    }
}

async fn describe(
    Extension(loaded): Extension<Arc<Loaded>>,
    Extension(file): Extension<Option<Arc<FileStatus>>>,
) -> Reply {
    http::light(move || {
        let mut json = description(&loaded.model)?;
        json["file"] = file.map(|file| file.json()).into();
        Ok(json)
    })
    .await
}

fn description(model: &Model) -> Result<Json, Refusal> {
    let of_target = |own: &Model| {
        let mut json = settings_json(own);
        json["classes"] = own.classes().as_ref().map(cells_json).into();
        json
    };
    let mut json = json_by_target(model, model.each_target()?.into_iter().map(of_target));
    let inputs = model
        .needed_columns()
        .into_iter()
        .map(|(name, kind)| json!({"name": name, "type": kind.name()}));
    json["inputs"] = inputs.collect();
    json["notes"] = model.notes().iter().map(|note| note.worded(|_| None)).collect();
    json["version"] = env!("CARGO_PKG_VERSION").into();
    Ok(json)
}
