//! Filters, and neighbours as data.

use vicini::Error;
use vicini::table::{Extras, Filter, Nearest, Tolerance};

use super::*;

fn sales() -> Frame {
    frame([
        numbers("x", [1.0, 2.0, 3.0, 4.0, 5.0, 6.0]),
        texts("town", ["a", "b", "a", "b", "c", ""]),
        numbers("day", [10.0, 20.0, 30.0, 40.0, 50.0, 60.0]),
        numbers("y", [10.5, 20.5, 30.5, 40.5, 50.5, 60.5]),
    ])
}

fn asked() -> Frame {
    frame([numbers("x", [2.0; 3]), texts("town", ["a", "c", "new"]), numbers("day", [30.0; 3])])
}

fn by_x(k: usize) -> Options {
    Options { features: Some(vec!["x".into()]), scale: Some(vicini::Scale::None), ..with_k(k) }
}

fn ids(nearest: &Nearest) -> Vec<Vec<u64>> {
    (0..nearest.query_count()).map(|query| nearest.of(query).map(|(id, _)| id).collect()).collect()
}

#[test]
fn each_filter_passes_the_rows_that_it_names() {
    let town = vec!["town".to_owned()];
    let within = vec![("day".to_owned(), Tolerance::Number(10.0))];
    let cases = [
        (Options { same: town.clone(), ..by_x(1) }, [vec![0, 2], vec![4], vec![]]),
        (
            Options { different: town, ..by_x(1) },
            [vec![1, 3, 4], vec![1, 0, 2, 3], vec![1, 0, 2, 3, 4]],
        ),
        (Options { before: Some("day".into()), ..by_x(1) }, [(); 3].map(|()| vec![1, 0])),
        (Options { within, ..by_x(1) }, [(); 3].map(|()| vec![1, 2, 3])),
    ];
    for (options, right) in cases {
        let model = fit(&sales(), &options);
        let opened = Model::from_bytes(&model.to_bytes().unwrap(), Resources::default()).unwrap();
        assert_eq!(opened.filters(), model.filters());
        assert_eq!(ids(&opened.kneighbors(Some(&asked()), 6).unwrap()), right);
    }
}

#[test]
fn too_few_rows_are_used_and_none_give_a_missing_prediction() {
    let model = fit(&sales(), &Options { same: vec!["town".into()], ..by_x(3) });
    assert_eq!(model.filters(), [Filter::Same("town".into())]);
    assert!(notes(model.notes()).contains("\"town\" is missing in 1 row"));
    let extras = Extras { coverage: Some(0.5), distance: true, ..Extras::default() };
    let found = model.predict_with(&asked(), extras).unwrap();
    assert_eq!(found.values.numbers().unwrap()[..2], [20.5, 50.5]);
    let [lower, upper] = found.interval.unwrap();
    assert!([found.values, lower, upper].iter().all(|cells| Value::of(cells, 2) == Value::Missing));
    assert!(found.distances.unwrap()[2].is_nan());
    assert!(notes(&found.notes).contains("passes the filters on \"town\" for 1 of 3 queries"));

    let explained = model.explain(&asked()).unwrap();
    assert_eq!(Vec::from_iter(explained.iter().map(|own| own.neighbours.len())), [2, 1, 0]);
    assert_eq!(model.trace(&asked().slice(1..2), &mut |_| {}), Ok(Value::Number(50.5)));
    let lacking = model.predict(&xy(&[1.0], &[1.0]));
    assert!(matches!(lacking, Err(Error::NoSuchColumn { name, .. }) if name == "town"));
}

#[test]
fn validation_obeys_the_filters_and_counts_the_rows_that_it_leaves_out() {
    let model = fit(&sales(), &Options { same: vec!["town".into()], ..by_x(3) });
    let evaluation = model.evaluate_by_validation().unwrap();
    assert_eq!(evaluation.predicted.numbers().unwrap(), [30.5, 40.5, 10.5, 20.5]);
    assert!(notes(&evaluation.notes).contains("2 rows for which no row passes"));
}

#[test]
fn each_rows_others_follow_additions_and_removals() {
    let mut model = fit(&sales(), &Options { same: vec!["town".into()], ..by_x(1) });
    model.remove(&[0]).unwrap();
    model.add(&frame([numbers("x", [9.0]), texts("town", ["c"]), numbers("y", [1.0])])).unwrap();
    let nearest = model.kneighbors(None, 2).unwrap();
    assert_eq!(ids(&nearest), [vec![3], vec![], vec![1], vec![6], vec![], vec![4]]);
    assert_eq!(nearest.distances[..2], [2.0, f64::INFINITY]);
    assert!(model.kneighbors(None, 6).is_err());
}
