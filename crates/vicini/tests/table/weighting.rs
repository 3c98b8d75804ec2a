//! Ties, weights and aggregates.

use vicini::table::{Aggregate, Extras, Ties, Validation, Value, Weights};

use super::*;

#[test]
fn tied_rows_share_the_last_places() {
    let first = |k| Options { ties: Some(Ties::First), ..with_k(k) };
    let two = xy(&[-1.0, 1.0], &[0.0, 10.0]);
    assert_eq!(predict_at(&fit(&two, &with_k(1)), 0.0), 5.0);
    assert_eq!(predict_at(&fit(&two, &first(1)), 0.0), 0.0);
    let equal = xy(&[3.0; 4], &[1.0, 2.0, 30.0, 40.0]);
    assert_eq!(predict_at(&fit(&equal, &with_k(2)), 3.0), 18.25);
    assert_eq!(predict_at(&fit(&equal, &first(2)), 3.0), 1.5);
    // One whole place, and one shared by two.
    assert_eq!(predict_at(&fit(&xy(&[0.0, -1.0, 1.0], &[8.0, 0.0, 4.0]), &with_k(2)), 0.0), 5.0);
}

#[test]
fn a_tied_vote_goes_to_the_first_class() {
    let table = frame([numbers("x", [0.0, 3.0]), texts("y", ["b", "a"])]);
    for &ties in Ties::ALL {
        let model = fit(&table, &Options { ties: Some(ties), ..with_k(2) });
        let found = model
            .predict_with(&xy(&[1.0], &[0.0]), Extras { probabilities: true, ..Extras::default() })
            .unwrap();
        assert_eq!(Value::of(&found.values, 0), Value::Text("a".into()));
        assert_eq!(found.probabilities.unwrap(), [0.5, 0.5]);
    }
}

#[test]
fn each_weighting_follows_its_formula() {
    let table = xy(&[1.0, 2.0, 3.0, 4.0], &[10.0, 20.0, 40.0, 80.0]);
    // The normal distribution has an eighth of its mass above 1.1503.
    type Formula = fn(f64) -> f64;
    let formulas: [(Weights, Formula); 8] = [
        (Weights::Uniform, |_| 1.0),
        (Weights::Distance, |u| 1.0 / u),
        (Weights::Triangular, |u| 1.0 - u),
        (Weights::Epanechnikov, |u| 1.0 - u * u),
        (Weights::Biweight, |u| (1.0 - u * u).powi(2)),
        (Weights::Triweight, |u| (1.0 - u * u).powi(3)),
        (Weights::Gaussian, |u| (-0.5 * (u * 1.150_349_380_376_008).powi(2)).exp()),
        (Weights::Rank, |u| 1.5 - ((4.0 * u).powi(3) - (4.0 * u - 1.0).powi(3)) / 18.0),
    ];
    for (weights, formula) in formulas {
        let [a, b, c] = [0.25, 0.5, 0.75].map(formula);
        let model = fit(&table, &Options { weights: Some(weights), ..with_k(3) });
        assert_close(
            &[predict_at(&model, 0.0)],
            &[(10.0 * a + 20.0 * b + 40.0 * c) / (a + b + c)],
            1e-12,
        );
    }
}

fn every_method(k: usize) -> impl Iterator<Item = Options> {
    let with = move |&weights: &Weights| {
        Aggregate::ALL.iter().map(move |&aggregate| Options {
            weights: Some(weights),
            aggregate: Some(aggregate),
            ..with_k(k)
        })
    };
    Weights::ALL.iter().flat_map(with)
}

#[test]
fn no_method_gives_nan_where_its_weights_degenerate() {
    for (x, query) in [([5.0, 5.0], 5.0), ([5.0, 5.0], 9.0), ([-1.0, 1.0], 0.0)] {
        for options in every_method(1).chain(every_method(2)) {
            assert_close(&[predict_at(&fit(&xy(&x, &[2.0, 4.0]), &options), query)], &[3.0], 1e-9);
        }
    }
}

#[test]
fn shuffling_changes_nothing_and_explanations_add_up() {
    let random = &mut Rng::with_seed(1);
    // The second table has many equal rows, which are summed up and not read one by one.
    for (rows, distinct) in [(300, 6), (2000, 2)] {
        let (table, queries) = (lumpy(random, rows, distinct), complete(&lumpy(random, 12, 7)));
        let mut order: Vec<usize> = (0..rows).collect();
        random.shuffle(&mut order);
        for options in every_method(9) {
            let model = fit(&table, &options);
            let expected = predict(&model, &queries);
            assert_close(
                &predict(&fit(&select(&table, &order), &options), &queries),
                &expected,
                1e-9,
            );
            let sum = |explanation: &vicini::table::Explanation| {
                let term = |row: &vicini::table::Comparable| {
                    if let Value::Number(target) = row.target {
                        row.weight * target
                    } else {
                        f64::NAN
                    }
                };
                explanation.neighbours.iter().map(term).sum::<f64>()
            };
            assert_close(
                &model.explain(&queries).unwrap().iter().map(sum).collect::<Vec<_>>(),
                &expected,
                1e-9,
            );
        }
    }
}

#[test]
fn leave_one_out_among_pooled_duplicates_equals_a_refit() {
    let table = lumpy(&mut Rng::with_seed(2), 900, 1);
    let options = Options {
        scale: Some(vicini::Scale::None),
        features: Some(vec!["a".into(), "c".into()]),
        ..with_k(3)
    };
    let found = fit(&table, &options).validate(Some(&Validation::LeaveOneOut), usize::MAX).unwrap();
    for row in [0, 450, 899] {
        let others: Vec<usize> = (0..900).filter(|&other| other != row).collect();
        let expected = predict(&fit(&select(&table, &others), &options), &select(&table, &[row]));
        assert_close(&found.predicted.numbers().unwrap()[row..=row], &expected, 1e-12);
    }
}

#[test]
fn the_median_and_row_weights() {
    let median = |k| Options { aggregate: Some(Aggregate::Median), ..with_k(k) };
    let table = frame([
        numbers("x", [0.0, 1.0, 2.0, 3.0]),
        numbers("w", [0.0, 1.0, 5.0, 1.0]),
        numbers("y", [1.0, 2.0, 90.0, 4.0]),
    ]);
    let only_x = Some(vec!["x".to_owned()]);
    assert_eq!(
        predict_at(&fit(&table, &Options { features: only_x.clone(), ..median(3) }), 0.0),
        2.0
    );
    assert_eq!(predict_at(&fit(&table, &Options { features: only_x, ..median(4) }), 0.0), 3.0);
    let weighted = |options| fit(&table, &Options { row_weights: Some("w".into()), ..options });
    assert_eq!(predict_at(&weighted(with_k(2)), 0.0), (2.0 + 5.0 * 90.0) / 6.0);
    assert_eq!(predict_at(&weighted(median(3)), 0.0), 90.0);
}

#[test]
fn the_linear_fit_follows_a_trend_past_the_edge_but_not_noise() {
    let x: Vec<f64> = (0..200).map(|step| f64::from(step) / 20.0).collect();
    let linear = Options { aggregate: Some(Aggregate::Linear), ..with_k(20) };
    let line = fit(&xy(&x, &x.iter().map(|x| 3.0 * x).collect::<Vec<_>>()), &linear);
    assert_close(&[predict_at(&line, 13.0), predict_at(&line, -2.0)], &[39.0, -6.0], 0.05);
    assert!(predict_at(&line, 1e9) < 61.0);
    let random = &mut Rng::with_seed(3);
    let noise = fit(&xy(&x, &x.iter().map(|_| random.f64()).collect::<Vec<_>>()), &linear);
    // Unclamped, the slope of the noise would carry these far outside the targets' 0 to 1.
    assert_close(&[predict_at(&noise, 100.0), predict_at(&noise, -100.0)], &[0.5, 0.5], 0.55);
}

#[test]
fn local_fits_are_stable_on_collinear_and_very_wide_neighbours() {
    let x = || (0..60).map(|step| f64::from(step) / 7.0);
    for columns in [2, 30] {
        let mut all: Vec<Column> =
            (0..columns).map(|column| numbers(&format!("x{column}"), x())).collect();
        all.push(numbers("y", x().map(|x| 2.0 * x)));
        let table = frame(all);
        for aggregate in [Aggregate::Linear, Aggregate::Kriging] {
            let model = fit(&table, &Options { aggregate: Some(aggregate), ..with_k(8) });
            assert_close(&predict(&model, &table), &x().map(|x| 2.0 * x).collect::<Vec<_>>(), 0.1);
        }
    }
}
