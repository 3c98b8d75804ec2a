//! The prediction across the whole canvas, and the errors at the points.

use serde_json::{Value as Json, json};
use vicini::table::{Aggregate, Extras, Model, Score, Validation, Weights};
use vicini::trace::step_places;
use vicini::{Cells, Error, Result};

use super::scene::{MOST_POINTS, SIDE};
use super::scene::{Scene, View};
use crate::http::Refusal;

const CURVE_SAMPLES: u32 = 500;
const GRID_SIDE: u32 = 128;
/// How far to either side of a jump the curve is read.
const HAIR: f64 = 1e-7;

pub fn picture(scene: Scene) -> Result<Json, Refusal> {
    let model = scene.fit()?;
    let mut json = json!({
        "k": scene.k(),
        "training": loss(&model, None)?,
        "held_out": loss(&model, Some(&Validation::LeaveOneOut))?,
    });
    if scene.view != View::Curve {
        json["grid"] = grid(&scene, &model)?;
        return Ok(json);
    }
    let xs = scene.column(0);
    let mut steps = step_places(&xs, scene.k());
    steps.retain(|&place| place > 0.0 && place < SIDE);
    let is_staircase = scene.weights == Weights::Uniform
        && matches!(scene.aggregate, Aggregate::Mean | Aggregate::Median);
    let samples = samples(&xs, &steps);
    json["fitted"] = predict(&scene, &model, &xs)?.into();
    json["curve"] = match is_staircase {
        true => staircase(&scene, &model, &steps)?,
        false => json!({"y": predict(&scene, &model, &samples)?, "x": samples}),
    };
    if scene.band.is_some() {
        json["band"] = band(&scene, &model, &samples)?;
    }
    Ok(json)
}

/// The mean squared error, or the share of wrong classes.
fn loss(model: &Model, validation: Option<&Validation>) -> Result<Option<f64>> {
    match model.validate(validation, MOST_POINTS).map(|evaluation| evaluation.scores.model) {
        Ok(Score::Errors { rmse, .. }) => Ok(Some(rmse * rmse)),
        Ok(Score::Accuracy(right)) => Ok(Some(1.0 - right)),
        Ok(_) | Err(Error::NothingToValidate) => Ok(None),
        Err(error) => Err(error),
    }
}

fn values(cells: &Cells) -> Vec<f64> {
    cells.numbers().unwrap_or_default().to_vec()
}

fn on_the_line(xs: &[f64]) -> Vec<[f64; 2]> {
    xs.iter().map(|&x| [x, 0.0]).collect()
}

fn predict(scene: &Scene, model: &Model, xs: &[f64]) -> Result<Vec<f64>> {
    Ok(values(&model.predict(&scene.queries(&on_the_line(xs))?)?.values))
}

/// Even steps, every point, so that the curve meets it where it should, and both sides of each jump.
fn samples(xs: &[f64], steps: &[f64]) -> Vec<f64> {
    let even = (0..=CURVE_SAMPLES).map(|step| SIDE * f64::from(step) / f64::from(CURVE_SAMPLES));
    let sides = steps.iter().flat_map(|place| [place - HAIR, place + HAIR]);
    let mut samples: Vec<f64> = even.chain(xs.iter().copied()).chain(sides).collect();
    samples.sort_unstable_by(f64::total_cmp);
    samples
}

/// The corners of the treads. Each is level, so one prediction in its middle gives its height.
fn staircase(scene: &Scene, model: &Model, steps: &[f64]) -> Result<Json> {
    let edges = [&[0.0], steps, &[SIDE]].concat();
    let middles: Vec<f64> = edges.windows(2).map(|tread| tread[0].midpoint(tread[1])).collect();
    let heights = predict(scene, model, &middles)?;
    Ok(json!({
        "x": edges.windows(2).flatten().collect::<Vec<_>>(),
        "y": heights.iter().flat_map(|height| [height; 2]).collect::<Vec<_>>(),
    }))
}

/// Null if there are too few points to calibrate on.
fn band(scene: &Scene, model: &Model, xs: &[f64]) -> Result<Json> {
    let extras = Extras { coverage: scene.band, ..Extras::default() };
    let interval = match model.predict_with(&scene.queries(&on_the_line(xs))?, extras) {
        Err(Error::TooFewForCoverage { .. }) => None,
        predictions => predictions?.interval,
    };
    Ok(interval
        .map(|[lower, upper]| json!({"x": xs, "lower": values(&lower), "upper": values(&upper)}))
        .into())
}

/// The prediction at the middle of each square, row by row from the top. For classes, `shares`
/// holds the winner's share of the vote.
fn grid(scene: &Scene, model: &Model) -> Result<Json> {
    let middle = |square: u32| SIDE * (f64::from(square) + 0.5) / f64::from(GRID_SIDE);
    let row = |row| (0..GRID_SIDE).map(move |column| [middle(column), SIDE - middle(row)]);
    let places: Vec<_> = (0..GRID_SIDE).flat_map(row).collect();
    let class_count = model.classes().map_or(0, |classes| classes.len());
    let extras = Extras { probabilities: class_count > 0, ..Extras::default() };
    let predictions = model.predict_with(&scene.queries(&places)?, extras)?;
    // A colour needs three decimals, and the reply is a third as long for it.
    let rounded = |value: f64| (value * 1000.0).round() / 1000.0;
    let greatest = |shares: &[f64]| rounded(shares.iter().copied().fold(0.0, f64::max));
    let shares = predictions
        .probabilities
        .map(|shares| shares.chunks(class_count).map(greatest).collect::<Json>());
    let values: Json = values(&predictions.values).into_iter().map(rounded).collect();
    Ok(json!({"side": GRID_SIDE, "values": values, "shares": shares}))
}
