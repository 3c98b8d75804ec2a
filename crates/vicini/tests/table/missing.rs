//! Queries that lack cells.

use vicini::table::{Extras, Value};
use vicini::trace::Step;
use vicini::{Runtime, SimdLevel};

use super::*;

const NAN: f64 = f64::NAN;

/// Columns `a`, `b`, `c` and `y`. `row` makes them of four independent numbers from -1 to 1.
fn simulated(seed: u64, rows: usize, row: fn([f64; 4]) -> [f64; 4]) -> Frame {
    let mut random = Rng::with_seed(seed);
    let rows: Vec<_> = (0..rows).map(|_| row([(); 4].map(|()| 2.0 * random.f64() - 1.0))).collect();
    let column = |at: usize| numbers(["a", "b", "c", "y"][at], rows.iter().map(|row| row[at]));
    frame([0, 1, 2, 3].map(column))
}

fn sum([a, b, c, noise]: [f64; 4]) -> [f64; 4] {
    [a, b, a + b + 0.1 * c, a + b + 0.1 * c + 0.1 * noise]
}

fn curved([a, b, c, noise]: [f64; 4]) -> [f64; 4] {
    [a, b, c, a + 2.0 * b * b + 3.0 * c * c + 0.2 * noise]
}

fn blanked(table: &Frame, names: &[&str]) -> Frame {
    let column = |column: &Column| match (names.contains(&column.name.as_str()), &column.cells) {
        (false, _) => column.clone(),
        (true, Cells::Text(_)) => texts(&column.name, vec![""; table.row_count()]),
        (true, _) => numbers(&column.name, vec![NAN; table.row_count()]),
    };
    frame(table.columns().iter().map(column).collect::<Vec<_>>())
}

/// Against a model that was fitted without those columns.
#[track_caller]
fn assert_as_good_as_without(train: &Frame, test: &Frame, k: Option<usize>, names: &[&str]) {
    let targets = test.columns()[3].cells.numbers().unwrap();
    let squares =
        |found: &[f64]| found.iter().zip(targets).map(|(a, b)| (a - b).powi(2)).sum::<f64>();
    let ignore = names.iter().map(|&name| name.into()).collect();
    let without = squares(&predict(&fit(train, &Options { ignore, ..with_k(k) }), test));
    let extras = Extras { coverage: Some(0.9), ..Extras::default() };
    let found = fit(train, &with_k(k)).predict_with(&blanked(test, names), extras).unwrap();
    let ratio = (squares(found.values.numbers().unwrap()) / without).sqrt();
    let [lower, upper] = found.interval.unwrap().map(|end| end.numbers().unwrap().to_vec());
    let inside =
        (0..targets.len()).filter(|&row| (lower[row]..=upper[row]).contains(&targets[row]));
    let coverage = inside.count() as f64 / targets.len() as f64;
    assert!(ratio < 1.2 && (0.86..0.94).contains(&coverage), "{names:?}: {ratio}, {coverage}");
}

#[test]
fn a_number_is_answered_from_the_other_cells() {
    let square =
        |[a, b, c, noise]: [f64; 4]| [a, b, a * a + 0.1 * c, a * a + 0.1 * c + 0.1 * noise];
    for (row, k, names) in [
        (sum as fn(_) -> _, None, &["c"][..]),
        (sum, Some(8), &["c"]),
        (square, Some(8), &["c"]),
        (curved, Some(8), &["c"]),
        (curved, Some(8), &["b", "c"]),
    ] {
        assert_as_good_as_without(&simulated(1, 1600, row), &simulated(2, 1000, row), k, names);
    }
}

#[test]
fn a_category_is_answered_from_the_other_cells() {
    let table = |seed| {
        let row = |[a, b, c, noise]: [f64; 4]| {
            [a, b, a + 0.3 * c, 3.0 * (a + 0.3 * c).signum() + b + noise]
        };
        let mut columns = simulated(seed, 1200, row).into_columns();
        let sides = columns[2].cells.numbers().unwrap().iter();
        columns[2] = texts("c", sides.map(|&side| if side < 0.0 { "left" } else { "right" }));
        frame(columns)
    };
    assert_as_good_as_without(&table(1), &table(2), Some(10), &["c"]);
}

#[test]
fn with_no_other_cell_the_answer_is_the_mean() {
    let x: Vec<f64> = (-20..=20).map(|step| f64::from(step) / 2.0).collect();
    let model = fit(&xy(&x, &x.iter().map(|x| x * x).collect::<Vec<_>>()), &with_k(1));
    let found = model.predict(&xy(&[NAN], &[0.0])).unwrap();
    assert_close(found.values.numbers().unwrap(), &[35.0], 2.0);
    assert!(notes(&found.notes).contains("missing cells in \"x\""));
}

#[test]
fn a_missing_cell_that_says_something_stays_missing() {
    let row = |[a, b, c, noise]: [f64; 4]| match c > 0.6 {
        true => [a, b, NAN, a + 5.0 + 0.1 * noise],
        false => [a, b, c, a + c + 0.1 * noise],
    };
    let query = frame([numbers("a", [0.5]), numbers("b", [0.0]), numbers("c", [NAN])]);
    assert_close(&predict(&fit(&simulated(1, 1600, row), &with_k(None)), &query), &[5.5], 0.2);
}

#[test]
fn an_answer_depends_on_nothing_but_its_query() {
    let holed = |[a, b, c, d]: [f64; 4]| {
        [a, if d > 0.0 { NAN } else { b }, if a > 0.0 { NAN } else { c }, 0.0]
    };
    let (train, queries) = (simulated(1, 400, curved), simulated(2, 100, holed));
    let model = fit(&train, &with_k(5));
    let together = predict(&model, &queries);
    let alone: Vec<f64> =
        (0..100).map(|row| predict(&model, &select(&queries, &[row]))[0]).collect();
    assert_eq!(together, alone);
    for level in SimdLevel::available() {
        let resources =
            Resources { runtime: Runtime::default().simd(level).threads(1), queries: None };
        assert_eq!(
            predict(&Model::fit(&train, &with_k(5), resources).unwrap(), &queries),
            together
        );
    }
}

#[test]
fn explanations_and_traces_add_up_to_the_prediction() {
    let model = fit(&simulated(1, 300, curved), &with_k(5));
    let query = blanked(&simulated(2, 1, curved), &["b", "c"]);
    let (predicted, explanation) =
        (predict(&model, &query)[0], model.explain(&query).unwrap().remove(0));
    let number = |value: &Value| if let Value::Number(number) = value { *number } else { NAN };
    let total = explanation.neighbours.iter().map(|row| row.weight * number(&row.target)).sum();
    let mut drawn = 0.0;
    let traced = model.trace(&query, &mut |step| {
        if let Step::Drawn { share, prediction } = step {
            drawn += share * number(prediction);
        }
    });
    assert!(explanation.neighbours.len() > 5);
    assert_eq!([number(&traced.unwrap()), number(&explanation.prediction)], [predicted; 2]);
    assert_close(&[total, drawn], &[predicted; 2], 1e-12);
}
