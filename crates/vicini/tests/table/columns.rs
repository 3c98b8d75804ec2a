//! What becomes of each kind of column.

use vicini::table::{Metric, Task};
use vicini::{Error, Scale};

use super::*;

#[test]
fn ids_free_text_and_constants_are_left_out_with_a_note() {
    let rows = || (0..60).map(f64::from);
    let table = frame([
        numbers("ListingID", rows().map(|row| row * row)),
        numbers("n", rows().rev().map(|row| row + 101.0)),
        numbers("humid", rows().map(f64::sqrt)),
        texts("remark", rows().map(|row| format!("remark {row}"))),
        numbers("flat", rows().map(|_| 1.0)),
        numbers("blank", rows().map(|_| f64::NAN)),
        numbers("y", rows().map(|row| if row == 7.0 { f64::NAN } else { row / 3.0 })),
    ]);
    let model = fit(&table, &with_k(3));
    assert_eq!(model.inputs(), [("humid", vicini::Kind::Number)]);
    assert_eq!(model.ids()[6..8], [6, 8]);
    let said = notes(model.notes());
    for part in [
        "\"ListingID\": named like",
        "\"n\": a running",
        "\"remark\": free",
        "\"flat\": the same",
        "\"blank\": empty",
        "1 row with no \"y\"",
    ] {
        assert!(said.contains(part), "{part} in {said}");
    }
    let options = Options {
        features: Some(vec!["N".into(), "humid".into()]),
        ignore: vec![" Humid".into()],
        ..with_k(3)
    };
    assert_eq!(fit(&table, &options).inputs()[..], [("n", vicini::Kind::Number)]);
}

#[test]
fn categories_match_or_differ_however_many_there_are() {
    let level = |row: usize| format!("level {}", row % 5000);
    let table = frame([
        texts("c", (0..15_000).map(level)),
        numbers("y", (0..15_000).map(|row| f64::from(row % 5000) + 0.5)),
    ]);
    let found = fit(&table, &with_k(3))
        .predict(&frame([texts("C ", ["level 17", " LEVEL 4999", "new"])]))
        .unwrap();
    assert_close(found.values.numbers().unwrap(), &[17.5, 4999.5, 2500.0], 1e-6);
    assert!(notes(&found.notes).contains("such as \"new\""));
}

#[test]
fn a_target_of_few_whole_numbers_names_the_task_assumed() {
    for (y, task) in [([0.0, 1.0, 1.0, 0.0], Task::Classify), ([3.0, 5.0, 5.0, 4.0], Task::Regress)]
    {
        let model = fit(&xy(&[1.0, 2.0, 3.0, 5.0], &y), &with_k(1));
        assert_eq!(
            (model.task(), model.notes()[0].hints[0].setting),
            (task, vicini::Setting::Task)
        );
    }
}

#[test]
fn haversine_takes_degrees_and_gives_kilometres() {
    let places = |longitudes: &[f64], latitudes: &[f64]| {
        let y = (0..latitudes.len()).map(|row| row as f64 + 0.5);
        frame([
            numbers("Longitude", longitudes.to_vec()),
            numbers("lat", latitudes.to_vec()),
            numbers("y", y),
        ])
    };
    let model = fit(
        &places(&[-179.5, 170.0], &[0.0, 0.1]),
        &Options { metric: Some(Metric::Haversine), ..with_k(1) },
    );
    let nearest = &model.explain(&places(&[179.5], &[0.0])).unwrap()[0].neighbours[0];
    assert_close(&[nearest.id as f64, nearest.distance], &[0.0, 111.195], 0.001);
    assert!(matches!(model.predict(&places(&[0.0], &[120.0])), Err(Error::BadCell { row: 0, .. })));
}

#[test]
fn an_explanation_names_the_columns_and_warns_when_far() {
    let steps = || (0..100).map(|step| f64::from(step) / 3.0);
    let table =
        frame([numbers("a", steps()), numbers("b", steps().map(f64::sin)), numbers("y", steps())]);
    let queries = frame([numbers("a", [9.0, 500.0]), numbers("b", [0.4, 0.4])]);
    let [near, far] = &fit(&table, &with_k(3)).explain(&queries).unwrap()[..] else { panic!() };
    assert!(!near.is_far && near.notes.is_empty());
    assert!(far.is_far && notes(&far.notes).contains("outside the training range: \"a\""));
    assert!(far.distance_shares[0].0 == "a" && far.distance_shares[0].1 > 0.99);
}

#[test]
fn extreme_magnitudes_work_or_are_refused() {
    let options = Options { scale: Some(Scale::None), ..with_k(1) };
    let table = |size: f64| xy(&[size, 3.0 * size, 4.0 * size], &[1.5, 2.5, 3.5]);
    assert_eq!(predict_at(&fit(&table(1e-200), &options), 3.9e-200), 3.5);
    assert!(matches!(
        Model::fit(&table(1e200), &options, Resources::default()),
        Err(Error::BadCell { .. })
    ));
}

#[test]
fn an_id_needs_evidence_from_its_values() {
    let is_input = |rows: usize, column: &dyn Fn(Vec<f64>) -> Column| {
        let all: Vec<f64> = (0..rows).map(|row| row as f64).collect();
        let others = ["x", "y"].map(|name| numbers(name, all.iter().map(|row| row.sin())));
        let table = frame([&[column(all.clone())][..], &others].concat());
        fit(&table, &with_k(1)).inputs().len() == 2
    };
    let scattered: fn(f64) -> f64 = |row| (row * row * 7919.0) % 1_000_003.0;
    for (name, rows, value, expected) in [
        ("store_id", 30, (|row| row % 3.0) as fn(f64) -> f64, true),
        ("patient_id", 300, |row| (row / 3.0).floor(), false),
        ("NO", 30, |row| row + 0.5, true),
        ("NO", 300, |row| row % 40.0, true),
        ("No", 8, |row| row + 1.0, false),
        ("__index_level_0__", 30, scattered, false),
        ("column_1", 30, scattered, false),
        ("Unnamed: 0", 30, scattered, false),
        ("ref", 300, |row| (row * 1.5).floor(), false),
        ("listing", 60, |row| 7e9 + row * row * 7919.0 + row % 3.0, false),
        ("revenue", 60, |row| (5e7 + 3e7 * row.sin()).round(), true),
        ("income", 300, scattered, true),
        ("depth", 600, |row| 2.0 * row, true),
        ("epoch", 60, |row| 1.7e9 + row * row * 7919.0 + row % 3.0, true),
        ("面积", 30, scattered, true),
    ] {
        assert_eq!(
            is_input(rows, &|all| numbers(name, all.into_iter().map(value))),
            expected,
            "{name}"
        );
    }
    let codes = frame([
        texts("sku", (0..20).map(|row| format!("C-{row}"))),
        numbers("x", (0..20).map(|row| f64::from(row).sqrt())),
        numbers("y", [0.5; 20]),
    ]);
    let explanation = &fit(&codes, &with_k(1)).explain(&xy(&[2.0], &[0.0])).unwrap()[0];
    assert_eq!(explanation.neighbours[0].cells[0], vicini::table::Value::Text("C-4".into()));
}

#[test]
fn a_frame_takes_an_order_and_column_weights() {
    let rows = |grades: &[&str], sizes: &[f64], x: &[f64]| {
        let y = (0..x.len()).map(|row| row as f64);
        frame([
            texts("grade", grades),
            numbers("size", sizes.to_vec()),
            numbers("x", x.to_vec()),
            numbers("y", y),
        ])
    };
    let order = |name: &str, levels: [&str; 3]| (name.into(), levels.map(String::from).into());
    let options = Options {
        order: vec![order("grade", ["low", "mid", "high"]), order("size", ["9", "1", "5"])],
        column_weights: vec![("size".into(), 4.0), ("x".into(), 0.0)],
        scale: Some(Scale::None),
        ..with_k(1)
    };
    let model = fit(&rows(&["low", "high"], &[9.0, 5.0], &[0.0, 100.0]), &options);
    let nearest = model.kneighbors(Some(&rows(&["High"], &[1.0], &[0.0])), 2).unwrap();
    assert_close(&nearest.distances, &[4.0, 20_f64.sqrt()], 1e-12);
    assert_eq!(model.unused_inputs(), ["x"]);
}
