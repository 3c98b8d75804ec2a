//! Tuning, validation and intervals.

use vicini::table::{Aggregate, Extras, Metric, Score, Validation, Weights};
use vicini::{Error, Runtime, Scale, SimdLevel};

use super::*;

fn rmse(score: Score) -> f64 {
    let Score::Errors { rmse, .. } = score else { panic!("{score:?}") };
    rmse
}

fn noise(random: &mut Rng) -> f64 {
    (0..12).map(|_| random.f64()).sum::<f64>() - 6.0
}

/// A wave in `a`, a step for each `c`, noise that grows with `a`, and columns that mean nothing.
fn wave(random: &mut Rng, rows: usize, useless: usize) -> Frame {
    let a: Vec<f64> = (0..rows).map(|_| random.f64()).collect();
    let c: Vec<usize> = (0..rows).map(|_| random.usize(..4)).collect();
    let y = a.iter().zip(&c).map(|(a, &c)| 3.0 * (6.0 * a).sin() + c as f64 + a * noise(random));
    let mut columns = vec![
        numbers("y", y),
        numbers("a", a),
        texts("c", c.iter().map(|&c| ["w", "z", "x", "y"][c])),
    ];
    columns.extend(
        (0..useless).map(|column| numbers(&format!("n{column}"), (0..rows).map(|_| random.f64()))),
    );
    frame(columns)
}

fn coverage(model: &Model, test: &Frame) -> f64 {
    let [lower, upper] = model
        .predict_with(test, Extras { coverage: Some(0.9), ..Extras::default() })
        .unwrap()
        .interval
        .unwrap();
    let (ends, truth) = (
        lower.numbers().unwrap().iter().zip(upper.numbers().unwrap()),
        test.columns()[0].cells.numbers().unwrap(),
    );
    ends.zip(truth).filter(|&((lower, upper), truth)| lower <= truth && truth <= upper).count()
        as f64
        / truth.len() as f64
}

#[test]
fn tuning_ignores_useless_columns_and_reports_honestly() {
    let random = &mut Rng::with_seed(0);
    let (model, test) = (fit(&wave(random, 2000, 10), &with_k(None)), wave(random, 3000, 10));
    let error = rmse(model.evaluate(&test).unwrap().scores.model);
    // The noise alone gives 0.577.
    assert!(error < 0.62, "{error}");
    assert_close(
        &[rmse(model.expected().unwrap().model) / error, coverage(&model, &test)],
        &[1.0, 0.9],
        0.05,
    );
    let importance = model.importance().unwrap();
    assert!(
        importance
            .iter()
            .filter(|(name, _)| name.starts_with('n'))
            .map(|(_, share)| share)
            .sum::<f64>()
            < 0.1
    );
}

#[test]
fn tuning_is_the_same_on_any_threads_and_instruction_set() {
    for rows in [150, 1600] {
        let table = wave(&mut Rng::with_seed(1), rows, 1);
        let bytes = |runtime| {
            Model::fit(&table, &with_k(None), Resources { runtime, queries: None })
                .unwrap()
                .to_bytes()
                .unwrap()
        };
        assert!(
            bytes(Runtime::default().threads(3))
                == bytes(Runtime::default().threads(1).simd(SimdLevel::Baseline))
        );
    }
}

#[test]
fn tuning_keeps_what_was_fixed() {
    let (weights, aggregate) = (Weights::Biweight, Aggregate::Median);
    let options = Options {
        weights: Some(weights),
        aggregate: Some(aggregate),
        metric: Some(Metric::Chebyshev),
        scale: Some(Scale::Range),
        ..with_k(None)
    };
    let model = fit(&wave(&mut Rng::with_seed(2), 200, 1), &options);
    assert_eq!((model.metric(), model.scale()), (&Metric::Chebyshev, Some(Scale::Range)));
    assert!(
        model
            .members()
            .iter()
            .all(|recipe| (recipe.weights, recipe.aggregate) == (weights, aggregate))
    );
}

#[test]
fn twenty_rows_of_noise_are_not_overfitted() {
    let (mut errors, mut expected, mut covered) = (0.0, 0.0, 0.0);
    for seed in 0..20 {
        let random = &mut Rng::with_seed(seed);
        let mut table = |rows| {
            frame(
                ["y", "a", "b", "c", "d"]
                    .map(|name| numbers(name, (0..rows).map(|_| noise(random)))),
            )
        };
        let (model, test) = (fit(&table(20), &with_k(None)), table(200));
        errors += rmse(model.evaluate(&test).unwrap().scores.model) / 20.0;
        expected += rmse(model.expected().unwrap().model) / 20.0;
        covered += coverage(&model, &test) / 20.0;
    }
    // The mean of 20 rows gives 1.025, and one neighbour 1.41.
    assert!(
        errors < 1.15 && expected > 0.92 * errors && covered > 0.87,
        "{errors} {expected} {covered}"
    );
}

#[test]
fn tiny_tables_tune_too() {
    for rows in 1..12 {
        let table = wave(&mut Rng::with_seed(3), rows, 1);
        assert!(predict(&fit(&table, &with_k(None)), &table).iter().all(|value| value.is_finite()));
    }
}

#[test]
fn the_curve_equals_real_refits() {
    let table = wave(&mut Rng::with_seed(4), 40, 1);
    let plain = |k| Options { scale: Some(Scale::None), ..with_k(k) };
    let truth = table.columns()[0].cells.numbers().unwrap();
    for curve in fit(&table, &plain(1)).curves(12, Weights::ALL).unwrap() {
        for k in [1, 2, 7, 12] {
            let squared_error = |row: usize| {
                let others: Vec<usize> = (0..40).filter(|&other| other != row).collect();
                let model = fit(
                    &select(&table, &others),
                    &Options { weights: Some(curve.weights), ..plain(k) },
                );
                (predict(&model, &select(&table, &[row]))[0] - truth[row]).powi(2)
            };
            assert_close(
                &[curve.errors[k - 1]],
                &[((0..40).map(squared_error).sum::<f64>() / 40.0).sqrt()],
                1e-12,
            );
        }
    }
}

#[test]
fn groups_and_time_stop_leave_one_out_flattering() {
    // Each run of 40 rows has one level, which says nothing of the next.
    let random = &mut Rng::with_seed(5);
    let levels: Vec<f64> = (0..30).map(|_| noise(random)).collect();
    let run = || (0..1200).map(|row| row / 40);
    let table = frame([
        numbers("x", run().map(|run| run as f64)),
        numbers("g", run().map(|run| run as f64)),
        numbers("y", run().map(|run| levels[run])),
    ]);
    let expected = |options: Options| {
        let model = fit(&table, &Options { features: Some(vec!["x".into()]), ..options });
        (model.validation(), rmse(model.expected().unwrap().model) > 0.6)
    };
    assert_eq!(expected(with_k(3)), (Validation::LeaveOneOut, false));
    assert_eq!(
        expected(Options { group: Some("g".into()), ..with_k(None) }),
        (Validation::ByGroup("g".into()), true)
    );
    assert_eq!(
        expected(Options { time: Some("g".into()), ..with_k(3) }),
        (Validation::ForwardInTime("g".into()), true)
    );
}

#[test]
fn intervals_adapt_and_stay_honest_after_rows_are_added() {
    let random = &mut Rng::with_seed(6);
    let (mut model, test) = (fit(&wave(random, 8, 0), &with_k(5)), wave(random, 3000, 0));
    let extras = Extras { coverage: Some(0.9), ..Extras::default() };
    assert_eq!(
        model.prepare(extras),
        Err(Error::TooFewForCoverage { coverage: 0.9, needed: 9, rows: 8 })
    );
    model.add(&wave(random, 3000, 0)).unwrap();
    assert_close(&[coverage(&model, &test)], &[0.9], 0.025);
    let [lower, upper] = model
        .predict_with(&frame([numbers("a", [0.2, 0.9]), texts("c", ["w", "w"])]), extras)
        .unwrap()
        .interval
        .unwrap();
    let width = |row: usize| upper.numbers().unwrap()[row] - lower.numbers().unwrap()[row];
    assert!(width(1) > 2.0 * width(0));
}

#[test]
fn records_entered_twice_do_not_flatter() {
    let random = &mut Rng::with_seed(5);
    let (once, test) = (wave(random, 400, 0), wave(random, 2000, 0));
    let doubled = fit(&select(&once, &Vec::from_iter((0..400).chain(0..400))), &with_k(None));
    assert!(doubled.notes()[0].to_string().contains("400 rows repeating"));

    // A repeated id gives away even a few.
    let named = frame([once.columns(), &[numbers("id", (0..400).map(f64::from))]].concat());
    let mut added = fit(&named, &with_k(None));
    added.add_with(&select(&named, &Vec::from_iter(0..150)), vicini::table::Repeats::Keep).unwrap();
    for model in [doubled, added] {
        let (expected, real) = (model.expected().unwrap(), model.evaluate(&test).unwrap().scores);
        assert_close(&[rmse(expected.model) / rmse(real.model)], &[1.0], 0.15);
        assert_close(&[coverage(&model, &test)], &[0.9], 0.05);
    }
}

#[test]
fn intervals_allow_for_a_gap_that_training_rows_lack() {
    let random = &mut Rng::with_seed(6);
    let model = fit(&wave(random, 1000, 0), &with_k(None));
    let mut columns = wave(random, 2000, 0).into_columns();
    columns[1] = numbers("a", [f64::NAN; 2000]);
    assert_close(&[coverage(&model, &frame(columns))], &[0.9], 0.04);
}

#[test]
fn amounts_stay_above_zero() {
    let x = Vec::from_iter((0..40).map(|step| 2.0 + 1.1_f64.powi(step)));
    let options = Options { aggregate: Some(Aggregate::Linear), ..with_k(10) };
    let mut model = fit(&xy(&x, &Vec::from_iter(x.iter().map(|x| x - 2.5))), &options);
    let query = xy(&[1.0], &[0.0]);
    let found =
        model.predict_with(&query, Extras { coverage: Some(0.9), ..Extras::default() }).unwrap();
    assert!((0.0..1e-6).contains(&found.values.numbers().unwrap()[0]));
    assert!(found.interval.unwrap()[0].numbers().unwrap()[0] >= 0.0);
    model.add(&xy(&[2.0], &[-0.5])).unwrap();
    assert!(predict(&model, &query)[0] < -1.0);
}
