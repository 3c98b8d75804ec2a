//! Records a replay of the rows that were typed into the page.

use axum::Router;
use axum::body::Body;
use axum::routing::post;
use serde::Deserialize;
use serde_json::Value as Json;
use vicini::table::{Model, Options, Resources, Task, Weights};
use vicini::{Column, Frame, Scale};
use vicini_report::Replay;

use crate::http::{self, Refusal};
use crate::queries::{named, numbers};

const MOST_ROWS: usize = 200;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Example {
    /// a, b and the target as it was typed.
    rows: Vec<(f64, f64, String)>,
    query: [f64; 2],
    k: usize,
    #[serde(deserialize_with = "named")]
    weights: Weights,
    #[serde(deserialize_with = "named")]
    task: Task,
}

pub fn routes() -> Router {
    Router::new().route("/replay", post(async |body: Body| http::answer(body, record).await))
}

fn record(Example { rows, query: [a, b], k, weights, task }: Example) -> Result<Json, Refusal> {
    Refusal::check_limit(rows.len(), MOST_ROWS, "rows")?;
    let targets = rows.iter().map(|(.., target)| target.trim());
    let number = |(row, target): (usize, &str)| {
        let cause = || format!("y in row {row} must be a number to be averaged, not {target:?}");
        target.parse().map_err(|_| Refusal::invalid(cause()))
    };
    let target = match task {
        Task::Regress => numbers("y", targets.enumerate().map(number).collect::<Result<_, _>>()?),
        _ => Column { name: "y".into(), cells: vicini::Cells::Text(targets.map(Some).collect()) },
    };
    let (first, second) = rows.iter().map(|&(a, b, _)| (a, b)).unzip();
    let table = Frame::new(vec![numbers("a", first), numbers("b", second), target])?;
    let options = Options {
        target: "y".into(),
        features: Some(vec!["a".into(), "b".into()]),
        task: Some(task),
        k: Some(k),
        weights: Some(weights),
        scale: Some(Scale::None),
        ..Options::default()
    };
    let model = Model::fit(&table, &options, Resources::default())?;
    let query = Frame::new(vec![numbers("a", vec![a]), numbers("b", vec![b])])?;
    Ok(Replay::record(&model, &query)?.json())
}
