//! The traced calculation and the staircase agree with ordinary prediction.

use vicini::table::{Aggregate, Model, Options, Resources, Task, Ties, Value, Weights};
use vicini::trace::{Step, step_places};
use vicini::{Cells, Column, Frame};

fn frame(columns: &[(&str, &[f64])]) -> Frame {
    let column = |&(name, values): &(&str, &[f64])| Column {
        name: name.into(),
        cells: Cells::Number(values.into()),
    };
    Frame::new(columns.iter().map(column).collect()).unwrap()
}

/// Whole numbers from a small range, so that rows tie and repeat.
fn coarse(seed: u64, range: u8) -> Vec<f64> {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..60).map(|_| f64::from(random.u8(1..=range))).collect()
}

fn options(features: &[&str], k: usize) -> Options {
    let features = Some(features.iter().map(ToString::to_string).collect());
    Options { target: "y".into(), features, k: Some(k), ..Options::default() }
}

#[test]
fn a_trace_ends_in_the_prediction() {
    let table = frame(&[("lat", &coarse(1, 6)), ("lon", &coarse(2, 6)), ("y", &coarse(3, 9))]);
    let query = frame(&[("lat", &[3.0]), ("lon", &[2.5])]);
    let methods = Aggregate::ALL.iter().map(|&aggregate| (Task::Regress, aggregate));
    for (task, aggregate) in methods.chain([(Task::Classify, Aggregate::Mean)]) {
        for (metric, &ties) in Options::METRICS
            .iter()
            .flat_map(|metric| Ties::ALL.iter().map(move |ties| (metric, ties)))
        {
            for &weights in Weights::ALL {
                let options = Options {
                    task: Some(task),
                    aggregate: Some(aggregate),
                    metric: Some(metric.clone()),
                    ties: Some(ties),
                    weights: Some(weights),
                    ..options(&["lat", "lon"], 7)
                };
                let mut model = Model::fit(&table, &options, Resources::default()).unwrap();
                model.remove(&[0, 17]).unwrap();
                let expected = model.predict(&query).unwrap().values.numbers().unwrap()[0];
                let (mut measured, mut quotient) = (0, expected);
                let traced = model.trace(&query, &mut |step| match step {
                    Step::Measured(_) => measured += 1,
                    Step::Added { total, total_weight, .. } => quotient = total / total_weight,
                    _ => {}
                });
                let Ok(Value::Number(traced)) = traced else { panic!("{options:?}: {traced:?}") };
                assert!((traced - expected).abs() < 1e-9, "{options:?}: {traced} for {expected}");
                assert_eq!(
                    (measured, quotient),
                    (58, if task == Task::Regress { traced } else { expected })
                );
            }
        }
    }
}

#[test]
fn equal_weights_change_the_prediction_only_at_the_steps() {
    let xs = coarse(4, 40);
    let ys: Vec<f64> = xs.iter().map(|x| x * x).collect();
    for k in [1, 2, 9, 59, 60] {
        let table = frame(&[("x", &xs), ("y", &ys)]);
        let model = Model::fit(&table, &options(&["x"], k), Resources::default()).unwrap();
        // Steps fall on halves, and these queries on either side of each half.
        let queries: Vec<f64> = (0..84).map(|half| 0.5 * f64::from(half) - 0.25).collect();
        let predictions = model.predict(&frame(&[("x", &queries)])).unwrap().values;
        let pairs = predictions.numbers().unwrap().windows(2).zip(&queries);
        let jumps: Vec<f64> = pairs
            .filter(|(pair, _)| (pair[0] - pair[1]).abs() > 1e-9)
            .map(|(_, x)| x + 0.25)
            .collect();
        assert_eq!(step_places(&xs, k), jumps, "k = {k}");
    }
}
