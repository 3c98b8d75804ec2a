//! The trend of a tuned model, and the tables that need it.

use vicini::table::{Extras, Score};

use super::*;

fn normal(random: &mut Rng) -> f64 {
    (0..12).map(|_| random.f64()).sum::<f64>() - 6.0
}

/// Columns `x0`, `x1` and so on from `cell`, which takes their position, and `y` from a row's cells.
fn table(
    seed: u64,
    [rows, columns]: [usize; 2],
    cell: impl Fn(&mut Rng, usize) -> f64,
    target: impl Fn(&mut Rng, &[f64]) -> f64,
) -> Frame {
    let random = &mut Rng::with_seed(seed);
    let cells: Vec<Vec<f64>> =
        (0..rows).map(|_| (0..columns).map(|at| cell(random, at)).collect()).collect();
    let mut all = vec![numbers("y", cells.iter().map(|row| target(random, row)))];
    all.extend((0..columns).map(|at| numbers(&format!("x{at}"), cells.iter().map(|row| row[at]))));
    frame(all)
}

fn rmse(score: Score) -> f64 {
    let Score::Errors { rmse, .. } = score else { panic!("{score:?}") };
    rmse
}

/// Twenty columns that each add a step. The noise alone gives an RMSE of 0.5, and the mean 2.3.
fn steps(seed: u64, rows: usize) -> Frame {
    let sum = |row: &[f64]| row.iter().filter(|&&cell| cell > 0.0).count() as f64;
    table(
        seed,
        [rows, 20],
        |random, _| normal(random),
        |random, row| sum(row) + 0.5 * normal(random),
    )
}

#[test]
fn many_small_effects_add_up_and_the_expected_error_holds() {
    let (model, test) = (fit(&steps(0, 1500), &with_k(None)), steps(1, 1500));
    let error = rmse(model.evaluate(&test).unwrap().scores.model);
    assert!(error < 0.8, "{error}");
    assert_close(&[rmse(model.expected().unwrap().model) / error], &[1.05], 0.12);
    assert_eq!(model.trend_inputs().len(), 20);
}

#[test]
fn an_adjusted_prediction_is_still_a_weighted_sum_of_real_targets() {
    let (model, queries) = (fit(&steps(0, 500), &with_k(None)), steps(1, 20));
    assert!(model.members().iter().any(|member| member.adjustment > 0.0));
    for (explanation, prediction) in
        model.explain(&queries).unwrap().iter().zip(predict(&model, &queries))
    {
        let (mut total, mut sum) = (0.0, 0.0);
        for neighbour in &explanation.neighbours {
            let Value::Number(target) = neighbour.target else { panic!() };
            (total, sum) = (total + neighbour.weight, sum + neighbour.weight * target);
        }
        assert_close(&[total, sum], &[1.0, prediction], 1e-9);
    }
}

#[test]
fn a_trend_survives_edits_and_saving() {
    let (training, added) = (steps(0, 400), steps(1, 30));
    let mut model = fit(&training, &with_k(None));
    model.add(&added).unwrap();
    model.remove(&[0, 1, 2, 405]).unwrap();
    let loaded = Model::from_bytes(&model.to_bytes().unwrap(), Resources::default()).unwrap();
    assert_eq!(loaded.trend_inputs(), model.trend_inputs());
    for queries in [training.slice(0..10), added.slice(0..10), steps(2, 10)] {
        assert_eq!(predict(&loaded, &queries), predict(&model, &queries));
    }
    // A row lies at its own point, whether the trend was fitted with it or not.
    for own in [training.slice(5..6), added.slice(0..1)] {
        let found = loaded.predict_with(&own, Extras { distance: true, ..Extras::default() });
        assert_eq!(found.unwrap().distances.unwrap(), [0.0]);
    }
}

#[test]
fn one_more_column_is_no_cliff() {
    let error = |columns| {
        let target = |random: &mut Rng, row: &[f64]| {
            2.0 * row[3] + 2.0 * row[7].abs() + row[30] + 0.5 * normal(random)
        };
        let draw = |seed| table(seed, [700, columns], |random, _| normal(random), target);
        rmse(fit(&draw(0), &with_k(None)).evaluate(&draw(1)).unwrap().scores.model)
    };
    for columns in [40, 41, 250] {
        assert!(error(columns) < 0.65, "{columns}: {}", error(columns));
    }
}

#[test]
fn a_rare_flag_that_matters_is_kept_and_shows_in_the_importance() {
    let cell = |random: &mut Rng, at| {
        if at == 0 { f64::from(random.f64() < 0.008) } else { normal(random) }
    };
    let price = |random: &mut Rng, row: &[f64]| {
        (0.3 * row[1] + 0.2 * row[2] + 0.1 * normal(random)).exp() * (1.0 + 0.4 * row[0])
    };
    let model = fit(&table(0, [2500, 6], cell, price), &with_k(None));
    let flagged =
        |flag| table(1, [200, 6], |random, at| if at == 0 { flag } else { normal(random) }, price);
    let [without, with] =
        [0.0, 1.0].map(|flag| predict(&model, &flagged(flag)).iter().sum::<f64>());
    assert_close(&[with / without], &[1.4], 0.12);

    let importance = model.importance().unwrap();
    let names: Vec<&str> = importance.iter().map(|(name, _)| name.as_str()).collect();
    assert_eq!(names[..3], ["x1", "x2", "x0"]);
    assert_close(&[importance.iter().map(|(_, share)| share).sum()], &[1.0], 1e-9);
}

#[test]
fn importance_is_the_effect_on_the_error_even_with_equal_weights() {
    let rows = table(0, [1500, 3], |random, _| normal(random), |_, row| 2.0 * row[0] + row[1]);
    let shares: Vec<f64> =
        fit(&rows, &with_k(10)).importance().unwrap().iter().map(|own| own.1).collect();
    assert_close(&shares, &[0.8, 0.2, 0.0], 0.04);
}

#[test]
fn a_new_class_that_sorts_first_leaves_the_others_their_adjustments() {
    let labelled = |seed, rows| {
        let mut columns = steps(seed, rows).into_columns();
        let class = |&sum: &f64| ["b", "c", "d"][usize::from(sum > 9.0) + usize::from(sum > 11.0)];
        columns[0] =
            texts("y", Vec::from_iter(columns[0].cells.numbers().unwrap().iter().map(class)));
        columns
    };
    let (mut model, test) = (fit(&frame(labelled(0, 900)), &with_k(None)), frame(labelled(1, 400)));
    assert!(model.members().iter().any(|member| member.adjustment > 0.0));
    let right = |model: &Model| {
        let Score::Accuracy(right) = model.evaluate(&test).unwrap().scores.model else { panic!() };
        right
    };
    let (before, mut odd) = (right(&model), labelled(2, 1));
    odd[0] = texts("y", ["a"]);
    model.add(&frame(odd)).unwrap();
    assert!(before > 0.6, "{before}");
    assert_close(&[right(&model)], &[before], 0.02);
}
