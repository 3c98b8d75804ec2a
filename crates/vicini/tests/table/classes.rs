//! Class probabilities, class weights and rare classes.

use vicini::table::{ClassWeights, Extras, Value};

use super::*;

fn probabilities(model: &Model, queries: &Frame) -> Vec<f64> {
    let extras = Extras { probabilities: true, ..Extras::default() };
    model.predict_with(queries, extras).unwrap().probabilities.unwrap()
}

fn labelled(x: &[f64], y: &[&str]) -> Frame {
    frame([numbers("x", x.to_vec()), texts("y", y)])
}

fn reopened(model: &Model) -> Model {
    Model::from_bytes(&model.to_bytes().unwrap(), Resources::default()).unwrap()
}

fn weighted(weights: &str) -> Options {
    Options { class_weights: Some(weights.parse().unwrap()), ..with_k(4) }
}

#[test]
fn class_weights_multiply_votes_after_saving_and_adding() {
    let table = labelled(&[1.0, 2.0, 3.0, 4.0], &["a", "a", "a", "b"]);
    let query = labelled(&[3.0], &[""]);
    assert_eq!(probabilities(&fit(&table, &with_k(4)), &query), [0.75, 0.25]);
    assert_close(&probabilities(&fit(&table, &weighted("balanced")), &query), &[0.5, 0.5], 1e-15);

    let mut model = reopened(&fit(&table, &weighted("b=5")));
    assert_eq!(probabilities(&model, &query), [0.375, 0.625]);
    // The new class sorts between the others, and counts once.
    model.add(&labelled(&[3.1, 3.2], &["b", "ab"])).unwrap();
    assert_eq!(model.class_weights(), Some(vec![1.0, 1.0, 5.0]));
    assert_close(
        &probabilities(&model, &labelled(&[3.4], &[""])),
        &[1.0 / 12.0, 1.0 / 12.0, 10.0 / 12.0],
        1e-15,
    );
}

#[test]
fn class_weights_are_parsed_and_checked() {
    let given = vec![("a, b".to_owned(), 2.0), ("<=5".to_owned(), 0.5)];
    assert_eq!("a, b=2, <=5=0.5".parse(), Ok(ClassWeights::Given(given)));
    for text in ["", "a", "a=2,b", "a=two"] {
        assert!(text.parse::<ClassWeights>().is_err(), "{text}");
    }
    let x = [1.0, 2.0, 3.0, 4.0];
    let (classes, amounts) = (labelled(&x, &["a", "a", "a", "b"]), xy(&x, &[1.5, 2.5, 3.5, 9.0]));
    for (table, weights, words) in [
        (&classes, "c=2", r#"one of "a", "b", not "c""#),
        (&classes, "a=-1", r#"not -1 for "a""#),
        (&classes, "a=nan", r#"not NaN for "a""#),
        (&amounts, "balanced", "must be for a classification"),
    ] {
        let error = Model::fit(table, &weighted(weights), Resources::default()).unwrap_err();
        assert!(error.to_string().contains(words), "{error}");
    }
}

#[test]
fn a_tuned_model_is_never_certain() {
    // Each row comes three times, so that an exact match decides.
    let x: Vec<f64> =
        (0..180).map(|row| Rng::with_seed(row / 3).f64() + (row / 60) as f64 * 5.0).collect();
    let y: Vec<&str> = (0..180).map(|row| ["a", "c", "d"][row / 60]).collect();
    let mut model = fit(&labelled(&x, &y), &with_k(None));
    model.add(&labelled(&[40.0], &["b"])).unwrap();

    let queries = labelled(&[x[0], x[100], 10.5, -1e3], &[""; 4]);
    let found = probabilities(&model, &queries);
    assert_eq!(found, probabilities(&reopened(&model), &queries));
    for (row, winner) in found.chunks(4).zip([0, 2, 3, 0]) {
        assert_close(&[row.iter().sum()], &[1.0], 1e-12);
        assert!(
            row.iter().all(|&share| share > 0.0 && share < 1.0) && row[winner] > 0.9,
            "{row:?}"
        );
    }
    assert_eq!(model.explain(&queries).unwrap()[1].votes[0].0, Value::Text("c".into()));
}

#[test]
fn tuning_finds_the_column_that_ranks_a_rare_class() {
    let mut random = Rng::with_seed(1);
    let mut draw = |rows: usize| {
        let mut column = || Vec::from_iter((0..rows).map(|_| random.f64()));
        let (x, chance) = (column(), column());
        let mut columns = Vec::from(["a", "b", "c", "d"].map(|name| numbers(name, column())));
        // The class has 2% of the rows, and x ranks it with an AUC of 0.807.
        columns.push(numbers(
            "y",
            x.iter().zip(chance).map(|(x, chance)| f64::from(chance < 0.08 * x.powi(3))),
        ));
        columns.push(numbers("x", x));
        frame(columns)
    };
    let model = fit(&draw(3000), &with_k(None));
    let metrics = model.evaluate(&draw(6000)).unwrap().metrics().classes.unwrap();
    assert_eq!(model.importance().unwrap()[0].0, "x");
    // The class's frequency alone gives a log loss of 0.113.
    assert!(metrics.auc > 0.777 && metrics.log_loss < 0.102, "{metrics:?}");
}
