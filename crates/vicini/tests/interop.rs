//! The forms of input that the crate takes, and copies of what it builds.

use std::fmt::Debug;

use vicini::{Error, Index, Knn, Metric, Weights};

const ROWS: [[f64; 2]; 4] = [[1., 1.], [2., 1.], [4., 1.], [8., 7.]];
const TARGETS: [f64; 4] = [10., 20., 35., 80.];

#[test]
fn vectors_of_vectors_are_rows_and_queries() {
    let rows: Vec<Vec<f64>> = ROWS.iter().map(|row| row.to_vec()).collect();
    let model = Knn::new(2).fit_regressor(&rows, &TARGETS.to_vec()).unwrap();
    assert_eq!(model.predict(&rows[2..]).unwrap(), [27.5, 57.5]);
    assert_eq!(model.predict(&rows[..0]).unwrap(), [0.0; 0]);
    assert_eq!(model.index().search(&rows, 1).unwrap().neighbours().unwrap().rows(3), [3]);

    let ragged = vec![vec![1.0, 2.0], vec![3.0]];
    assert_eq!(
        Index::new(&ragged).unwrap_err(),
        Error::RowLength { row: 1, expected: 2, found: 1 }
    );
    assert_eq!(Index::new(&rows[..0]).unwrap_err(), Error::NoRows);
    assert_eq!(Index::new(&vec![Vec::<f32>::new()]).unwrap_err(), Error::NoColumns);
}

#[test]
#[cfg(feature = "ndarray")]
fn ndarray_views_are_taken_in_any_layout() {
    use ndarray::{Array2, s};

    let table =
        Array2::from_shape_fn((4, 3), |(row, at)| *ROWS[row].get(at).unwrap_or(&TARGETS[row]));
    let (strided, targets) = (table.slice(s![.., ..2]), table.column(2));
    let (standard, transposed) =
        (strided.to_owned(), strided.t().as_standard_layout().into_owned());
    for rows in [strided, standard.view(), transposed.t()] {
        let model = Knn::new(2).fit_regressor(rows, targets).unwrap();
        assert_eq!(model.predict(rows.slice(s![..;-2, ..])).unwrap(), [57.5, 15.0]);
        assert_eq!(model.predict(&standard).unwrap(), model.predict(&ROWS).unwrap());
    }
}

#[test]
fn a_row_of_weight_0_is_nobodys_neighbour() {
    let fit = |k, weights: &[f64]| Knn::new(k).row_weights(weights).fit_regressor(&ROWS, &TARGETS);
    assert_eq!(fit(2, &[3.0, 0.0, 1.0, 1.0]).unwrap().predict_one(&[2.0, 1.0]), Ok(65.0 / 4.0));
    assert_eq!(fit(4, &[3.0, 0.0, 1.0, 1.0]).unwrap_err(), Error::KTooLarge { k: 4, available: 3 });
    for bad in [&[1.0][..], &[1.0, -1.0, 1.0, 1.0], &[1.0, f64::NAN, 1.0, 1.0]] {
        assert!(matches!(fit(1, bad), Err(Error::Parameter { .. })), "{bad:?}");
    }
}

/// Holds `copy` to giving the same answers as the originals.
macro_rules! check_copies {
    ($copy:expr) => {{
        let builder = Index::builder().metric(Metric::Manhattan).scales([1.0, 3.0]).categories([1]);
        let index = builder.build(&ROWS).unwrap();
        assert_same(&index, &$copy(&index), |index| index.nearest(&ROWS, 4));
        let knn = Knn::new(3).weights(Weights::Gaussian).row_weights([1.0, 2.0, 3.0, 0.5]);
        let regressor = knn.fit_regressor(&ROWS, &TARGETS).unwrap();
        assert_same(&regressor, &$copy(&regressor), |model| model.predict(&[[3.0, 3.0]]));
        let classifier = knn.fit_classifier(&ROWS, &['a', 'b', 'a', 'c']).unwrap();
        assert_same(&classifier, &$copy(&classifier), |model| model.probabilities(&ROWS));
        #[cfg(feature = "table")]
        {
            use vicini::table::{Model, Options, Resources};

            let column = |name: &str| vicini::Column {
                name: name.into(),
                cells: vicini::Cells::Number(TARGETS.into()),
            };
            let frame = vicini::Frame::new(vec![column("x"), column("y")]).unwrap();
            let options = Options { target: "y".into(), ..Options::default() };
            let model = Model::fit(&frame, &options, Resources::default()).unwrap();
            assert_same(&model, &$copy(&model), |model| model.predict(&frame));
        }
    }};
}

#[track_caller]
fn assert_same<T, Answer: Debug>(one: &T, other: &T, ask: impl Fn(&T) -> vicini::Result<Answer>) {
    assert_eq!(format!("{:?}", ask(one).unwrap()), format!("{:?}", ask(other).unwrap()));
}

#[test]
fn clones_give_the_same_answers() {
    check_copies!(Clone::clone);
}

#[test]
#[cfg(feature = "serde")]
fn serde_copies_give_the_same_answers_and_nonsense_is_refused() {
    fn through_json<T: serde::Serialize + serde::de::DeserializeOwned>(value: &T) -> T {
        serde_json::from_str(&serde_json::to_string(value).unwrap()).unwrap()
    }
    check_copies!(through_json);

    let json =
        serde_json::to_string(&Knn::new(3).fit_classifier(&ROWS, &[5, 6, 5, 7]).unwrap()).unwrap();
    for (right, wrong) in
        [("[5,6,7]", "[5]"), ("\"k\":3", "\"k\":9"), ("[0.0,1.0,", "["), ("],2]", "],3]")]
    {
        assert!(json.contains(right), "{json}");
        assert!(
            serde_json::from_str::<vicini::KnnClassifier<u8>>(&json.replace(right, wrong)).is_err(),
            "{wrong}"
        );
    }
}
