//! Adding and removing rows.

use vicini::table::{Repeats, Ties, Value, Weights};
use vicini::{Error, Scale};

use super::*;

#[test]
fn after_any_edits_the_answers_are_a_fresh_fits() {
    for seed in 0..24 {
        let random = &mut Rng::with_seed(seed);
        let distinct = [2, 8, 500][random.usize(..3)];
        let (pool, queries) =
            (lumpy(random, 2500, distinct), complete(&lumpy(random, 25, distinct)));
        // Without scaling or gaps, a fresh fit has the same scaling by itself.
        let is_plain = random.bool();
        let options = Options {
            scale: is_plain.then_some(Scale::None),
            ignore: Vec::from_iter(is_plain.then(|| "b".into())),
            ties: Some(Ties::ALL[random.usize(..2)]),
            metric: Some(Options::METRICS[random.usize(..3)].clone()),
            weights: Some([Weights::Uniform, Weights::Triangular][random.usize(..2)]),
            ..with_k(random.usize(1..12))
        };
        let mut live: Vec<usize> = (0..400).collect();
        let (mut model, mut next) = (fit(&select(&pool, &live), &options), live.len());
        for _ in 0..10 {
            let count = [1, 3, 30, 150][random.usize(..4)];
            if random.bool() || live.len() < count + 20 {
                let new: Vec<usize> = (next..next + count).collect();
                assert_eq!(
                    model.add_with(&select(&pool, &new), Repeats::Keep).unwrap().0,
                    next as u64..(next + count) as u64
                );
                live.extend(new);
                next += count;
            } else {
                let gone: Vec<u64> =
                    (0..count).map(|_| live.remove(random.usize(..live.len())) as u64).collect();
                model.remove(&gone).unwrap();
            }
            let fresh = match is_plain {
                true => fit(&select(&pool, &live), &options),
                false => {
                    Model::from_bytes(&model.to_bytes().unwrap(), Resources::default()).unwrap()
                }
            };
            assert_close(&predict(&model, &queries), &predict(&fresh, &queries), 1e-12);
            assert!(model.ids().into_iter().eq(live.iter().map(|&id| id as u64)));
        }
    }
}

#[test]
fn added_rows_bring_new_categories_and_classes() {
    let table = |c: &[&str], y: &[&str]| frame([texts("c", c), texts("y", y)]);
    let mut model = fit(&table(&["red", "green"], &["m", "z"]), &with_k(1));
    model.add(&table(&["blue"], &["a"])).unwrap();
    let found = model.predict(&table(&["blue", "green"], &["", ""])).unwrap();
    assert_eq!(
        [0, 1].map(|row| Value::of(&found.values, row)),
        ["a", "z"].map(|class| Value::Text(class.into()))
    );
    assert!(!notes(&found.notes).contains("no training row has"));
}

#[test]
fn a_refused_edit_changes_nothing() {
    let mut model = fit(&xy(&[1.0, 2.0, 3.0], &[1.5, 2.5, 3.5]), &with_k(2));
    let before = model.to_bytes().unwrap();
    assert_eq!(model.remove(&[0, 9]), Err(Error::NoSuchRow { id: 9 }));
    assert!(model.remove(&[0, 1]).is_err());
    assert!(model.add(&xy(&[4.0, f64::INFINITY], &[1.0, 1.0])).is_err());
    assert!(model.add(&frame([numbers("x", [4.0])])).is_err());
    assert_eq!(model.to_bytes().unwrap(), before);
}

#[test]
fn a_tiny_row_leaves_ordinary_queries_answerable() {
    for (x, answer) in [([0.0, 0.0], 3.0), ([1.0, 2.0], 2.0)] {
        let options = Options { scale: Some(Scale::None), ..with_k(1) };
        let mut model = fit(&xy(&x, &[2.0, 2.5]), &options);
        model.add(&xy(&[1e-200], &[4.5])).unwrap();
        assert_close(&predict(&model, &xy(&[1e-200, 1.0], &[0.0; 2])), &[4.5, answer], 1e-12);
    }
}

#[test]
fn the_repeats_are_those_that_a_scan_finds() {
    for seed in 0..30 {
        let random = &mut Rng::with_seed(seed);
        let distinct = [2, 4, 30][random.usize(..3)];
        let cell = |random: &mut Rng| match random.usize(..=distinct) {
            0 => f64::NAN,
            whole => whole as f64 - 2.0,
        };
        let rows: Vec<[f64; 3]> =
            (0..90).map(|_| [cell(random), cell(random), random.usize(..3) as f64 + 0.5]).collect();
        let column = |name, at: usize| numbers(name, rows.iter().map(|row| row[at]));
        let pool = frame([column("a", 0), column("b", 1), column("y", 2)]);
        let options = Options { features: Some(vec!["a".into(), "b".into()]), ..with_k(1) };
        let mut model = fit(&pool.slice(0..60), &options);
        model.remove(&Vec::from_iter(0..10)).unwrap();

        let offered: Vec<usize> = (0..20).map(|_| random.usize(..90)).collect();
        let original = |&row: &usize| {
            (10..60).find(|&own| rows[own].map(f64::to_bits) == rows[row].map(f64::to_bits))
        };
        let originals: Vec<Option<usize>> = offered.iter().map(original).collect();
        let (new, row) =
            (select(&pool, &offered), originals.iter().position(Option::is_some).unwrap());
        let (id, count) = (originals[row].unwrap() as u64, originals.iter().flatten().count());
        assert_eq!(model.add(&new), Err(Error::RepeatedRows { row, id, count }));
        model.add_with(&new, Repeats::Skip).unwrap();
        let added = (60..).zip(&originals).filter(|(_, own)| own.is_none()).map(|(id, _)| id);
        assert_eq!(model.ids(), Vec::from_iter((10..60).chain(added)));
    }
}

#[test]
fn retuning_a_saved_model_is_a_fresh_fit_with_its_options() {
    let random = &mut Rng::with_seed(0);
    let (pool, queries) = (lumpy(random, 160, 500), complete(&lumpy(random, 25, 500)));
    let fixed = Options { weights: Some(Weights::Rank), ties: Some(Ties::First), ..with_k(None) };
    for options in [fixed, Options { scale: Some(Scale::Range), ..with_k(4) }] {
        let mut model = fit(&pool.slice(0..60), &options);
        model.add(&pool.slice(60..160)).unwrap();
        model.remove(&Vec::from_iter(0..20)).unwrap();
        let saved = Model::from_bytes(&model.to_bytes().unwrap(), Resources::default()).unwrap();
        let mut retuned = saved.retune().unwrap();
        let fresh = fit(&select(&pool, &Vec::from_iter(20..160)), &options);
        assert_eq!(predict(&retuned, &queries), predict(&fresh, &queries));
        assert_ne!(predict(&retuned, &queries), predict(&model, &queries));
        assert_eq!(retuned.ids(), model.ids());
        assert_eq!(retuned.add(&pool.slice(0..1)).unwrap().0, 160..161);
    }
}
