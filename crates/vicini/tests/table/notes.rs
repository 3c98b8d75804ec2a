//! What a model says of itself and of its queries.

use vicini::Metric;
use vicini::table::{Extras, Findings};

use super::*;

fn uniform(random: &mut Rng, rows: usize) -> Vec<f64> {
    (0..rows).map(|_| random.f64()).collect()
}

fn aby(a: &[f64], b: &[f64], y: &[f64]) -> Frame {
    frame([numbers("a", a.to_vec()), numbers("b", b.to_vec()), numbers("y", y.to_vec())])
}

fn said(model: &Model, queries: &Frame) -> String {
    notes(&model.predict(queries).unwrap().notes)
}

#[test]
fn a_far_query_is_noted_and_a_heavy_tail_is_not() {
    let mut random = Rng::with_seed(1);
    let mut table = |rows| {
        let tail: Vec<f64> =
            uniform(&mut random, rows).iter().map(|share| share.powf(-0.5)).collect();
        aby(&tail, &uniform(&mut random, rows), &uniform(&mut random, rows))
    };
    let model = fit(&table(2000), &with_k(3));
    assert!(model.predict(&table(2000)).unwrap().findings.far_count() <= 1);
    let far = said(&model, &aby(&[2.0, 2.0], &[0.5, -7.0], &[0.0; 2]));
    assert!(far.starts_with("1 of 2 queries is far") && far.ends_with("range: \"b\"\n"), "{far}");

    let line = uniform(&mut random, 300);
    let model = fit(&aby(&line, &line, &uniform(&mut random, 300)), &with_k(3));
    assert!(said(&model, &aby(&[0.1], &[0.9], &[0.0])).contains("such a combination"));
}

#[test]
fn a_later_date_is_noted_only_past_what_can_be_validated() {
    let dated = |days: Vec<f64>| {
        let date = Column {
            name: "date".into(),
            cells: Cells::Date(days.iter().map(|day| day * 86_400.0).collect()),
        };
        frame([date, numbers("y", days.into_iter().map(f64::sin))])
    };
    let model = fit(&dated((0..200).map(f64::from).collect()), &with_k(3));
    assert_eq!(said(&model, &dated(vec![250.0])), "");
    let late = said(&model, &dated(vec![2000.0]));
    assert!(late.contains("past the last \"date\"") && !late.contains("far from"), "{late}");
}

#[test]
fn training_rows_are_noted_unless_chance_explains_them() {
    let mut random = Rng::with_seed(2);
    let table =
        aby(&uniform(&mut random, 100), &uniform(&mut random, 100), &uniform(&mut random, 100));
    let (model, mut findings) = (fit(&table, &with_k(3)), Findings::default());
    for rows in [0..30, 30..40] {
        findings.merge(&model.predict(&table.slice(rows)).unwrap().findings);
    }
    assert!(notes(&findings.notes()).starts_with("40 of 40 queries are among the training rows"));
    assert!(notes(&model.evaluate(&table).unwrap().notes).contains("100 of 100"));

    let model = fit(&lumpy(&mut random, 300, 4), &with_k(3));
    assert!(!said(&model, &lumpy(&mut random, 300, 4)).contains("among"));
}

#[test]
fn a_leaked_target_is_noted_and_an_honest_input_is_not() {
    let mut random = Rng::with_seed(3);
    let (a, y) = (uniform(&mut random, 200), uniform(&mut random, 200));
    let y: Vec<f64> = y.iter().map(|y| 1.0 + 50.0 * y).collect();
    let is_noted = |b: &[f64], y: &[f64]| {
        notes(fit(&aby(&a, b, y), &with_k(3)).notes()).contains("\"b\" gives away")
    };
    let formed = |form: fn(f64) -> f64| y.iter().copied().map(form).collect::<Vec<_>>();
    for form in [|y| y, |y| 7.0 - y / 3.0, f64::ln, f64::round, |y: f64| (100.0 * y.ln()).round()] {
        assert!(is_noted(&formed(form), &y));
    }
    let (cubed, noisy) = (formed(|b| b * b * b), formed(|b| b + 0.1 * (1e3 * b).sin()));
    let classes = formed(|y| f64::from(y > 20.0));
    assert!(!is_noted(&y, &cubed) && !is_noted(&y, &noisy) && !is_noted(&y, &classes));
    assert!(is_noted(&formed(|y| if y > 20.0 { 4.0 } else { 9.0 }), &classes));
}

#[test]
fn unused_columns_and_a_model_without_skill_are_noted() {
    let mut random = Rng::with_seed(4);
    let [a, b, noise] = [(); 3].map(|()| uniform(&mut random, 300));
    let y: Vec<f64> =
        a.iter().zip(&noise).map(|(a, noise)| (12.0 * a).sin() + 0.1 * noise).collect();
    let model = fit(&aby(&a, &b, &y), &with_k(None));
    assert_eq!((model.used_inputs(), model.unused_inputs()), (vec!["a"], vec!["b"]));
    assert_eq!(notes(model.notes()), "not used, since tuning gave no weight to \"b\"\n");
    assert_eq!(
        predict(&model, &frame([numbers("a", [0.3])])),
        predict(&model, &aby(&[0.3], &[0.9], &[0.0]))
    );
    assert!(notes(fit(&aby(&a, &b, &noise), &with_k(None)).notes()).contains("no better than"));
}

fn distance(model: &Model, query: &Frame) -> f64 {
    let extras = Extras { distance: true, ..Extras::default() };
    model.predict_with(query, extras).unwrap().distances.unwrap()[0]
}

#[test]
fn cosine_distance_is_that_of_the_raw_rows() {
    let table = aby(&[3.0, 0.0, 1.0], &[4.0, 50.0, 9.0], &[0.5, 1.5, 2.5]);
    let model = fit(&table, &Options { metric: Some(Metric::Cosine), ..with_k(1) });
    let found = [1.0, 100.0].map(|length| distance(&model, &aby(&[length], &[0.0], &[0.0])));
    assert_close(&found, &[0.4; 2], 1e-12);
}

#[test]
fn haversine_finds_the_longitude_or_says_what_it_assumed() {
    // A degree of longitude is 47 km at 65 degrees north.
    for (names, east, note) in
        [(["x", "y"], 20.0, ""), (["u", "v"], 120.0, "took \"v\" as the latitude")]
    {
        let places = |east: f64| {
            frame([
                numbers(names[0], [east, 0.0]),
                numbers(names[1], [65.0, 0.0]),
                numbers("t", [0.5, 1.5]),
            ])
        };
        let options = Options { target: "t".into(), metric: Some(Metric::Haversine), ..with_k(1) };
        let model = fit(&places(east), &options);
        assert_close(&[distance(&model, &places(east + 1.0))], &[47.0], 0.1);
        assert!(notes(model.notes()).starts_with(note));
    }
    let options = Options { metric: Some(Metric::Haversine), ..with_k(1) };
    let model = fit(&aby(&[1.0, 5.0], &[3.0, 2.0], &[0.5, 1.5]), &options);
    assert!(notes(model.notes()).contains("took \"a\" as the latitude"));
}
