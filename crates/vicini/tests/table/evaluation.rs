//! Scores by segment, and the rows behind them. Python's tests compare the scores with scikit-learn's.

use vicini::table::{Evaluation, Value};

use super::*;

fn segments(evaluation: &Evaluation, cells: Cells) -> Vec<(Value, usize)> {
    let found = evaluation.by(&Column { name: "by".into(), cells }).unwrap();
    found.into_iter().map(|segment| (segment.name, segment.metrics.scores.rows)).collect()
}

#[test]
fn segments_are_levels_fifths_or_periods() {
    let x: Vec<f64> = (0..100).map(f64::from).collect();
    let evaluation = fit(&xy(&x, &x), &with_k(2)).evaluate_by_validation().unwrap();
    let named = |name: &str, rows| (Value::Text(name.into()), rows);

    let levels = texts("", (0..100).map(|row| ["b", "a", "a", ""][row % 4])).cells;
    assert_eq!(
        segments(&evaluation, levels),
        [named("a", 50), named("b", 25), (Value::Missing, 25)]
    );
    let fifths = segments(&evaluation, Cells::Number(x.clone()));
    assert_eq!((fifths.len(), &fifths[1]), (5, &named("20 to 39", 20)));
    let mostly_zero = Cells::Number(x.iter().map(|x| (x - 84.0).max(0.0)).collect());
    assert_eq!(segments(&evaluation, mostly_zero), [named("0", 85), named("1 to 15", 15)]);
    for (days, first) in [
        (1.0, named("week of 1969-12-29", 4)),
        (3.0, named("1970-01", 11)),
        (30.0, named("1970", 13)),
    ] {
        let dates = Cells::Date(x.iter().map(|x| x * days * 86_400.0).collect());
        assert_eq!(segments(&evaluation, dates)[0], first);
    }
    assert!(evaluation.by(&numbers("short", [1.0])).is_err());
}

#[test]
fn rows_line_up_with_the_model_and_with_its_table() {
    let mut model =
        fit(&xy(&[0.0, 1.0, 3.0, 7.0, 8.0], &[10.0, f64::NAN, 20.0, 40.0, 5.0]), &with_k(1));
    model.remove(&[4]).unwrap();
    let evaluation = model.evaluate_by_validation().unwrap();
    let predictions =
        |rows| format!("{:?}", evaluation.columns(rows).unwrap()[1].cells.numbers().unwrap());
    assert_eq!(predictions(3), "[20.0, 10.0, 20.0]");
    assert_eq!(predictions(5), "[20.0, NaN, 10.0, 20.0, NaN]");
    let errors = evaluation.metrics().errors.unwrap();
    assert_eq!(
        (errors.bias, errors.median_ape, errors.coverage.is_nan()),
        (-20.0 / 3.0, 0.5, true)
    );
}

#[test]
fn a_class_that_the_model_lacks_is_wrong_and_surprising() {
    let table = |y: [&str; 3]| frame([numbers("x", [0.0, 1.0, 2.0]), texts("y", y)]);
    let evaluation =
        fit(&table(["a", "b", "b"]), &with_k(1)).evaluate(&table(["a", "new", ""])).unwrap();
    let classes = evaluation.metrics().classes.unwrap();
    let recalls: Vec<_> =
        classes.each.iter().map(|own| (own.rows, own.recall.to_string())).collect();
    assert_eq!(recalls, [(1, "1".into()), (0, "NaN".into()), (1, "0".into())]);
    let columns = evaluation.columns(3).unwrap();
    let surprises = columns[3].cells.numbers().unwrap();
    assert!(surprises[0] == 0.0 && surprises[1] > 30.0 && surprises[2].is_nan(), "{surprises:?}");
    assert_eq!(Value::of(&columns[1].cells, 2), Value::Text("b".into()));
}
