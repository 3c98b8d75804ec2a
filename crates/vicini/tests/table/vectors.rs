//! Columns of vectors.

use vicini::table::{Aggregate, Extras, Metric, Validation, Value, Vector};
use vicini::trace::Step;
use vicini::{CellFault, Error, Index, Runtime, SimdLevel, Unreadable, Vectors};

use super::*;

type Lists = Vec<Vec<f32>>;

fn draw(random: &mut Rng, rows: usize, width: usize) -> Lists {
    let vector = |_| (1..=width).map(|at| at as f32 * (random.f32() - 0.3)).collect();
    (0..rows).map(vector).collect()
}

fn doubles(lists: &[Vec<f32>]) -> Vec<Vec<f64>> {
    lists.iter().map(|list| list.iter().map(|&value| value.into()).collect()).collect()
}

fn column<'a>(name: &str, lists: impl IntoIterator<Item = Vector<'a>>) -> Column {
    let mut vectors = Vectors::default();
    lists.into_iter().for_each(|list| vectors.push(Some(list)).unwrap());
    Column { name: name.into(), cells: Cells::Vector(vectors) }
}

/// An empty list is a missing cell.
fn vectors(name: &str, lists: &[Vec<f32>]) -> Column {
    column(name, lists.iter().map(|list| Vector::F32(list)))
}

/// The target is the row's number, from `first`.
fn lone(lists: &[Vec<f32>], first: usize) -> Frame {
    frame([vectors("v", lists), numbers("y", (first..).take(lists.len()).map(|y| y as f64 + 0.5))])
}

/// Two vectors, of which some are missing or zero, a number and a category.
fn mixed(random: &mut Rng, rows: usize) -> Frame {
    let (mut v, noise) = (draw(random, rows, 6), draw(random, rows, 3));
    let x: Vec<f64> = (0..rows).map(|_| random.f64()).collect();
    let y: Vec<f64> = v.iter().zip(&x).map(|(v, x)| f64::from(v[5] + v[4]) + 4.0 * x).collect();
    v.iter_mut().skip(3).step_by(40).for_each(Vec::clear);
    v[1].fill(0.0);
    let c = texts("c", (0..rows).map(|_| ["red", "green"][random.usize(..2)]));
    frame([numbers("x", x), vectors("v", &v), c, vectors("noise", &noise), numbers("y", y)])
}

fn nearest(model: &Model, queries: &Frame) -> Vec<Vec<(usize, f64)>> {
    let explanations = model.explain(queries).unwrap().into_iter();
    explanations
        .map(|one| one.neighbours.iter().map(|row| (row.id as usize, row.distance)).collect())
        .collect()
}

fn reopened(model: &Model) -> Model {
    Model::from_bytes(&model.to_bytes().unwrap(), Resources::default()).unwrap()
}

#[test]
fn a_lone_vector_has_the_neighbours_and_distances_of_its_array() {
    let random = &mut Rng::with_seed(0);
    let (mut rows, mut queries) = (draw(random, 500, 40), draw(random, 20, 40));
    rows[7].fill(0.0);
    queries[0].clone_from(&rows[9]);
    for metric in [Metric::Euclidean, Metric::Manhattan, Metric::Chebyshev, Metric::Cosine] {
        let model = fit(&lone(&rows, 0), &Options { metric: Some(metric.clone()), ..with_k(5) });
        let index = Index::builder().metric(metric).build(&doubles(&rows)).unwrap();
        let found = index.nearest(&doubles(&queries), 5).unwrap();
        let of = |query| found.of(query).map(|row| (row.row, row.distance)).collect::<Vec<_>>();
        assert_eq!(nearest(&model, &lone(&queries, 0)), Vec::from_iter((0..20).map(of)));
    }
}

#[test]
fn beside_a_number_it_weighs_as_one_standardised_column() {
    let random = &mut Rng::with_seed(1);
    let (lists, x) = (draw(random, 200, 12), Vec::from_iter((0..200).map(|_| 1e3 * random.f64())));
    let table = frame([vectors("v", &lists), numbers("x", x.clone()), numbers("y", x.clone())]);
    let variance = |values: Vec<f64>| {
        let mean = values.iter().sum::<f64>() / 200.0;
        values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / 200.0
    };
    for metric in [Metric::Euclidean, Metric::Cosine] {
        let mut v = doubles(&lists);
        for list in v.iter_mut().filter(|_| metric == Metric::Cosine) {
            let length = list.iter().map(|value| value * value).sum::<f64>().sqrt();
            list.iter_mut().for_each(|value| *value /= length);
        }
        let total: f64 = (0..12).map(|at| variance(v.iter().map(|v| v[at]).collect())).sum();
        let distance = |row: usize| {
            let square: f64 = v[row].iter().zip(&v[0]).map(|(a, b)| (a - b).powi(2)).sum();
            (square / total + (x[row] - x[0]).powi(2) / variance(x.clone())).sqrt()
        };
        let mut expected: Vec<f64> = (0..200).map(distance).collect();
        expected.sort_by(f64::total_cmp);
        let model = fit(&table, &Options { metric: Some(metric.clone()), ..with_k(9) });
        let found = nearest(&model, &table.slice(0..1)).remove(0);
        assert_close(&Vec::from_iter(found.iter().map(|row| row.1)), &expected[..9], 1e-12);
        assert_eq!(model.normalised_inputs().len(), usize::from(metric == Metric::Cosine));
    }
}

#[test]
fn the_file_keeps_each_precision() {
    let lists = draw(&mut Rng::with_seed(2), 300, 10);
    let wide = doubles(&lists);
    let double = frame([
        column("v", wide.iter().map(|list| Vector::F64(list))),
        lone(&lists, 0).into_columns().remove(1),
    ]);
    for (table, bytes_per_number) in [(lone(&lists, 0), 4), (double, 8)] {
        let options = Options { aggregate: Some(Aggregate::Kriging), ..with_k(7) };
        let model = fit(&table, &options);
        let bytes = model.to_bytes().unwrap();
        let header = u64::from_le_bytes(bytes[12..20].try_into().unwrap()) as usize;
        assert_eq!(bytes.len(), 24 + header + 300 * (16 + 10 * bytes_per_number));
        assert_eq!(reopened(&model).to_bytes().unwrap(), bytes);
        let queries = lone(&draw(&mut Rng::with_seed(3), 9, 10), 0);
        assert_eq!(
            predict(&reopened(&model), &queries),
            predict(&fit(&lone(&lists, 0), &options), &queries)
        );
    }
}

#[test]
fn an_altered_file_with_a_right_checksum_never_panics() {
    let random = &mut Rng::with_seed(4);
    for table in [lone(&draw(random, 4, 2), 0), mixed(random, 4)] {
        let bytes = fit(&table, &with_k(2)).to_bytes().unwrap();
        let (end, mut refused) = (bytes.len() - 4, 0);
        let header_end = 20 + u64::from_le_bytes(bytes[12..20].try_into().unwrap()) as usize;
        for at in (20..end).filter(|&at| at >= header_end || bytes[at].is_ascii_digit()) {
            for byte in if at < header_end { *b"013" } else { [0x7f, 0xff, 0x80] } {
                let mut altered = bytes.clone();
                altered[at] = byte;
                let checksum = crc32fast::hash(&altered[..end]);
                altered[end..].copy_from_slice(&checksum.to_le_bytes());
                match Model::from_bytes(&altered, Resources::default()) {
                    Ok(mut model) => {
                        _ = (model.explain(&table), model.expected(), model.add(&table))
                    }
                    Err(_) => refused += 1,
                }
            }
        }
        assert!(refused > 20);
    }
}

#[test]
fn added_and_removed_rows_give_the_answers_of_a_new_fit() {
    let random = &mut Rng::with_seed(5);
    let (rows, queries) = (draw(random, 400, 8), lone(&draw(random, 30, 8), 0));
    let mut model = fit(&lone(&rows[..100], 0), &with_k(3));
    for (first, end) in [(100, 101), (101, 130), (130, 400)] {
        let before = (model.clone(), predict(&model, &queries));
        assert!(model.add(&lone(&draw(random, 2, 7), 0)).is_err());
        model.add(&lone(&rows[first..end], first)).unwrap();
        assert_eq!(predict(&before.0, &queries), before.1);
        assert_eq!(
            nearest(&model, &queries),
            nearest(&fit(&lone(&rows[..end], 0), &with_k(3)), &queries)
        );
    }
    for (first, end) in [(0, 20), (20, 250)] {
        model.remove(&Vec::from_iter(first..end as u64)).unwrap();
        let expected = predict(&fit(&lone(&rows[end..], end), &with_k(3)), &queries);
        assert_eq!(
            (predict(&model, &queries), predict(&reopened(&model), &queries)),
            (expected.clone(), expected)
        );
    }
}

#[test]
fn an_added_vector_widens_the_column_only_if_it_must() {
    let table = mixed(&mut Rng::with_seed(6), 50);
    for features in [&["v"][..], &["v", "c"]] {
        let features = Some(features.iter().map(|&name| name.into()).collect());
        let mut model = fit(&table, &Options { features, ..with_k(1) });
        for (value, is_single) in [(0.5, true), (0.1, false)] {
            let list = [value; 6];
            let row = frame([
                column("v", [Vector::F64(&list)]),
                texts("c", ["red"]),
                numbers("y", [9.0]),
            ]);
            let id = model.add(&row).unwrap().0.start as usize;
            assert_eq!(nearest(&model, &row), [[(id, 0.0)]]);
            let Cells::Vector(kept) = model.rows().unwrap().into_columns().remove(0).cells else {
                panic!()
            };
            assert_eq!(matches!(kept.get(0), Some(Vector::F32(_))), is_single);
        }
    }
}

#[test]
fn a_missing_vector_is_not_every_querys_neighbour() {
    let random = &mut Rng::with_seed(7);
    let (mut rows, queries) = (draw(random, 300, 100), draw(random, 50, 100));
    rows[..10].iter_mut().for_each(Vec::clear);
    rows[10][5] = f32::NAN;
    let with_flag = |lists: &[Vec<f32>]| {
        let mut columns = lone(lists, 0).into_columns();
        columns.push(numbers("flag", (0..lists.len()).map(|row| (row % 2) as f64)));
        frame(columns)
    };
    let model = fit(&with_flag(&rows), &with_k(5));
    assert!(model.notes()[0].text.contains("vectors that are missing or hold a NaN in \"v\""));
    assert!(nearest(&model, &with_flag(&queries)).concat().iter().all(|row| row.0 > 10));

    let model = fit(&lone(&rows, 0), &with_k(5));
    assert_eq!(model.ids(), Vec::from_iter(11..300));
    assert!(model.notes()[0].text.starts_with("left out 11 rows whose \"v\""));
    let extras = Extras { coverage: Some(0.8), ..Extras::default() };
    let answers = model.predict_with(&lone(&rows[9..12], 0), extras).unwrap();
    assert_eq!(answers.values.missing_count(), 0);
    assert!(answers.notes[0].text.contains("vectors that are missing"));
}

#[test]
fn bad_vectors_and_roles_are_refused() {
    let table = mixed(&mut Rng::with_seed(8), 30);
    let model = fit(&table, &Options { features: Some(vec!["noise".into()]), ..with_k(2) });
    let refusal =
        |lists: &[Vec<f32>]| model.predict(&frame([vectors("noise", lists)])).unwrap_err();
    let fault = CellFault::OtherLength { expected: 3, found: 2 };
    let expected = Error::UnreadableCells(vec![Unreadable::one("noise", 1, "[1, 2.5]", fault)]);
    assert_eq!(refusal(&[vec![], vec![1.0, 2.5]]), expected);
    let infinite = refusal(&[vec![0.0; 3], vec![0.0, f32::INFINITY, 0.0]]);
    assert!(matches!(infinite, Error::BadCell { row: 1, value: f64::INFINITY, .. }));
    assert!(matches!(
        model.predict(&frame([numbers("noise", [1.0])])),
        Err(Error::ColumnKind { .. })
    ));
    assert!(model.validate(Some(&Validation::ByGroup("noise".into())), 9).is_err());

    let v = || Some("v".to_owned());
    for options in [
        Options { target: "v".into(), ..with_k(2) },
        Options { row_weights: v(), ..with_k(2) },
        Options { group: v(), ..with_k(2) },
        Options { time: v(), ..with_k(2) },
    ] {
        let error = Model::fit(&table, &options, Resources::default()).unwrap_err();
        assert!(matches!(error, Error::ColumnKind { found: "vector", .. }), "{error}");
    }
    let haversine = Options { metric: Some(Metric::Haversine), ..with_k(2) };
    assert_eq!(
        Model::fit(&table, &haversine, Resources::default()).unwrap_err(),
        Error::NoCoordinates
    );
}

#[test]
fn tuning_takes_cosine_where_length_is_noise_and_not_where_it_is_the_target() {
    let random = &mut Rng::with_seed(9);
    let mut lists = draw(random, 200, 4);
    let length =
        |list: &Vec<f32>| f64::from(list.iter().map(|value| value * value).sum::<f32>().sqrt());
    let angles: Vec<f64> = lists.iter().map(|list| f64::from(list[3]) / length(list)).collect();
    for list in &mut lists {
        let factor = (6.0 * random.f32()).exp();
        list.iter_mut().for_each(|value| *value *= factor);
    }
    let lengths = lists.iter().map(|list| length(list).ln()).collect();
    let options = Options { aggregate: Some(Aggregate::Mean), ..with_k(None) };
    for (y, is_cosine) in [(angles, true), (lengths, false)] {
        let mut columns = vec![vectors("v", &lists), numbers("y", y)];
        assert_eq!(*fit(&frame(columns.clone()), &options).metric() == Metric::Cosine, is_cosine);
        columns.push(numbers("x", (0..200).map(|_| random.f64())));
        assert_eq!(fit(&frame(columns), &options).normalised_inputs() == ["v"], is_cosine);
    }
}

#[test]
fn tuning_weighs_each_vector_as_a_whole_on_any_threads_and_instruction_set() {
    let table = mixed(&mut Rng::with_seed(10), 1600);
    let tuned = |runtime| Model::fit(&table, &with_k(None), Resources { runtime, queries: None });
    let model = tuned(Runtime::default().threads(3)).unwrap();
    let other = tuned(Runtime::default().threads(1).simd(SimdLevel::Baseline)).unwrap();
    assert!(model.to_bytes() == other.to_bytes());
    let shares = model.importance().unwrap();
    let share = |name: &str| shares.iter().find(|(own, _)| own == name).unwrap().1;
    assert!(share("v") > 0.4 && share("noise") < 0.05, "{shares:?}");
    assert_eq!(
        predict(&reopened(&model), &table.slice(0..50)),
        predict(&model, &table.slice(0..50))
    );
}

#[test]
fn a_trace_and_an_explanation_show_a_vector_as_one_column() {
    let table = mixed(&mut Rng::with_seed(11), 100);
    let model = fit(&table, &with_k(4));
    for query in (0..5).map(|row| table.slice(row..row + 1)) {
        let mut square = 0.0;
        let traced = model.trace(&query, &mut |step| match step {
            Step::Started { coordinates } => assert_eq!(coordinates.len(), 4),
            Step::Subtracted { differences, .. } => {
                square = differences.iter().map(|size| size * size).sum()
            }
            Step::Measured(measured) => assert_close(&[square], &[measured.reduced], 1e-12),
            _ => {}
        });
        assert_eq!(traced.unwrap(), Value::Number(predict(&model, &query)[0]));
    }
    let explanations = model.explain(&table.slice(2..4)).unwrap();
    assert_eq!(
        (&explanations[0].query[1], &explanations[1].query[1]),
        (&Value::Vector(6), &Value::Missing)
    );
    assert_eq!(explanations[0].neighbours[0].cells[3], Value::Vector(3));
    assert_eq!(explanations[0].distance_shares.len(), 4);
}

#[test]
fn records_that_were_entered_twice_are_found_by_their_vectors() {
    let lists = draw(&mut Rng::with_seed(12), 30, 3);
    let twice = |second: &[Vec<f32>]| {
        let y = numbers("y", (0..60).map(|row| f64::from(row % 30) + 0.5));
        let model = fit(&frame([vectors("v", &[&lists[..], second].concat()), y]), &with_k(None));
        model.notes().iter().any(|note| note.text.contains("30 rows repeating"))
    };
    assert!(twice(&lists) && !twice(&draw(&mut Rng::with_seed(13), 30, 3)));
}
