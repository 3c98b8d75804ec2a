//! The crate's textbook models, as a user calls them.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use vicini::{Error, Index, Input, Knn, Metric, Path, Rows, Runtime, Scale, Weights};

const ROWS: [[f64; 2]; 6] = [[1., 1.], [2., 1.], [4., 1.], [8., 7.], [9., 8.], [7., 9.]];
const TARGETS: [f64; 6] = [10., 20., 35., 80., 90., 85.];

#[test]
fn the_worked_example_in_both_precisions() {
    let narrow = ROWS.map(|row| row.map(|value| value as f32));
    for rows in [Rows::from(&ROWS), Rows::from(&narrow)] {
        let model = Knn::new(3).fit_regressor(rows, &TARGETS).unwrap();
        let found = model.neighbours(&[[2.0, 2.0]]).unwrap();
        assert_eq!(found.rows(0), [1, 0, 2]);
        assert_eq!(found.distances(0), [1.0, 2_f64.sqrt(), 5_f64.sqrt()]);
        assert_eq!(model.predict_one(&[2_f32, 2.0]).unwrap(), 65.0 / 3.0);
    }
}

#[test]
fn weights_by_distance_pass_through_the_training_rows() {
    let model = Knn::new(4).weights(Weights::Distance).fit_regressor(&ROWS, &TARGETS).unwrap();
    assert_eq!(model.predict(&ROWS).unwrap(), TARGETS);
}

#[test]
fn scaling_makes_units_irrelevant() {
    let stretched = ROWS.map(|[a, b]| [a * 1e6, b]);
    for &scale in &Scale::ALL[1..] {
        let predict = |rows: &[[f64; 2]], query| {
            Knn::new(1).scale(scale).fit_regressor(rows, &TARGETS)?.predict(&[query])
        };
        assert_eq!(predict(&stretched, [8e6, 9.0]), predict(&ROWS, [8.0, 9.0]), "{scale}");
        assert_eq!(predict(&stretched, [7.6e6, 9.0]).unwrap(), [85.0], "{scale}");
    }
}

#[test]
fn leave_one_out_votes_without_the_row_itself() {
    let model = Knn::new(1).fit_classifier(&[[5.0], [5.0], [9.0]], &['a', 'b', 'c']).unwrap();
    assert_eq!(model.leave_one_out().unwrap(), ['b', 'a', 'a']);
}

#[test]
fn bad_input_is_a_typed_error() {
    let fit =
        |k, rows: &[[f64; 2]], targets: &[f64]| Knn::new(k).fit_regressor(rows, targets).map(drop);
    assert_eq!(fit(1, &[], &[]), Err(Error::NoRows));
    assert_eq!(fit(0, &ROWS, &TARGETS), Err(Error::ZeroK));
    assert_eq!(fit(7, &ROWS, &TARGETS), Err(Error::KTooLarge { k: 7, available: 6 }));
    assert_eq!(fit(1, &ROWS, &[1.0]), Err(Error::TargetCount { rows: 6, targets: 1 }));
    let infinite = Error::NotFinite { input: Input::Rows, row: 1, column: 0, value: f64::INFINITY };
    assert_eq!(fit(1, &[[0.0, 0.0], [f64::INFINITY, 0.0]], &[1.0, 2.0]), Err(infinite));

    let index = Index::new(&ROWS).unwrap();
    assert_eq!(index.nearest_one(&[1.0], 1), Err(Error::ColumnCount { expected: 2, found: 1 }));
    let message = index.nearest(&[[0.0, 0.0], [0.0, f64::NAN]], 1).unwrap_err().to_string();
    assert!(message.starts_with("row 1, column 1 of the queries is NaN"), "{message}");
    assert!(index.nearest(&[[0.0; 2]; 0], 1).unwrap().query_count() == 0);
}

fn random_rows(count: usize, columns: usize, spread: impl Fn(usize) -> f64) -> Vec<f64> {
    let mut random = fastrand::Rng::with_seed(0);
    (0..count * columns).map(|cell| random.f64() * spread(cell % columns)).collect()
}

#[test]
fn the_planner_goes_by_the_data_and_not_the_column_count() {
    let path = |columns, spread: fn(usize) -> f64, builder: vicini::IndexBuilder| {
        builder
            .build(Rows::new(&random_rows(20_000, columns, spread), columns).unwrap())
            .unwrap()
            .path()
    };
    assert_eq!(path(1, |_| 1.0, Index::builder()), Path::Sorted);
    assert_eq!(path(20, |_| 1.0, Index::builder()), Path::Ivf);
    assert_eq!(
        path(20, |column| if column < 2 { 1e3 } else { 1.0 }, Index::builder()),
        Path::KdTree
    );
    assert_eq!(path(20, |_| 1.0, Index::builder().metric(Metric::Manhattan)), Path::Brute);
    assert_eq!(path(3, |_| 1.0, Index::builder().expect_queries(1)), Path::Brute);
}

#[test]
fn a_long_call_can_be_interrupted() {
    static POLLS: AtomicUsize = AtomicUsize::new(0);
    let values = random_rows(400_000, 10, |_| 1.0);
    let index =
        Index::builder().metric(Metric::BrayCurtis).build(Rows::new(&values, 10).unwrap()).unwrap();
    let runtime = Runtime::default().threads(2).interrupt(|| POLLS.fetch_add(1, Relaxed) == 1);
    assert_eq!(
        index.leave_one_out(1).unwrap().runtime(runtime).neighbours(),
        Err(Error::Interrupted)
    );
}
