//! `Knn`, its fused fast path and the table model are one pipeline, so they agree bit for bit.

use vicini::table::{Aggregate, Extras, Task, Ties, Validation, Weights};
use vicini::{Knn, Metric, Runtime, Scale, SimdLevel};

use super::*;

/// Rows on a coarse grid, so that distances tie and rows repeat, with targets and classes.
fn grid(seed: u64, rows: usize) -> (Vec<[f64; 3]>, Vec<f64>, Vec<u8>) {
    let mut random = Rng::with_seed(seed);
    let mut row = |_| [4.0, 0.1, 30.0].map(|step| step * f64::from(random.u8(1..6)));
    let points: Vec<_> = (0..rows).map(&mut row).collect();
    let targets = points.iter().map(|point| point[0] * point[1] + random.f64()).collect();
    (points, targets, (0..rows).map(|_| random.u8(..3)).collect())
}

fn as_frame(points: &[[f64; 3]], others: impl IntoIterator<Item = Column>) -> Frame {
    let column = |at: usize| numbers(["a", "b", "c"][at], points.iter().map(|point| point[at]));
    frame((0..3).map(column).chain(others).collect::<Vec<_>>())
}

#[test]
fn the_fused_path_equals_the_pipeline_at_every_simd_level() {
    let ((rows, targets, classes), queries) = (grid(1, 700), grid(2, 60).0);
    let metrics = [Metric::Euclidean, Metric::Manhattan, Metric::Cosine, Metric::Canberra];
    for level in SimdLevel::available() {
        for (metric, weights) in
            metrics.iter().flat_map(|m| [(m, Weights::Uniform), (m, Weights::Distance)])
        {
            let runtime = Runtime::default().simd(level);
            let fused = Knn::new(7).metric(metric.clone()).weights(weights).runtime(runtime);
            // Row weights, even of 1, are more than the fused path takes.
            let [fused, general] = [fused.clone(), fused.row_weights(vec![1.0; 700])].map(|knn| {
                let regressor = knn.fit_regressor(&rows, &targets).unwrap();
                let classifier = knn.fit_classifier(&rows, &classes).unwrap();
                let numbers =
                    [regressor.predict(&queries).unwrap(), regressor.leave_one_out().unwrap()];
                (
                    (numbers, classifier.predict(&queries).unwrap()),
                    classifier.probabilities(&queries).unwrap(),
                )
            });
            assert_eq!(fused.0, general.0, "{level:?} {metric} {weights}");
            // The total of the votes is summed by neighbour in one, and by class in the other.
            assert_close(&fused.1, &general.1, 1e-15);
        }
    }
}

#[test]
fn knn_equals_the_table_model_under_every_option() {
    let ((rows, targets, classes), queries) = (grid(3, 400), grid(4, 25).0);
    let row_weights: Vec<f64> = (0..400).map(|row| f64::from(row % 4)).collect();
    let table = |y: Vec<f64>| as_frame(&rows, [numbers("w", row_weights.clone()), numbers("y", y)]);
    let (regress, classify) =
        (table(targets.clone()), table(classes.iter().map(|&class| class.into()).collect()));
    let query_frame = as_frame(&queries, []);
    for (at, &weights) in Weights::ALL.iter().enumerate() {
        for (&aggregate, &ties) in
            Aggregate::ALL.iter().flat_map(|a| Ties::ALL.iter().map(move |t| (a, t)))
        {
            let metric = [Metric::Euclidean, Metric::Manhattan, Metric::Chebyshev][at % 3].clone();
            let knn = Knn::new(11).metric(metric.clone()).scale(Scale::Standard).weights(weights);
            let knn = knn.aggregate(aggregate).ties(ties).row_weights(row_weights.clone());
            let options = Options {
                metric: Some(metric),
                weights: Some(weights),
                aggregate: Some(aggregate),
                ties: Some(ties),
                row_weights: Some("w".into()),
                ..with_k(11)
            };
            let (regressor, model) =
                (knn.fit_regressor(&rows, &targets).unwrap(), fit(&regress, &options));
            assert_eq!(
                regressor.predict(&queries).unwrap(),
                predict(&model, &query_frame),
                "{options:?}"
            );
            let mut left_out = regressor.leave_one_out().unwrap();
            let mut weights = row_weights.iter();
            left_out.retain(|_| weights.next() != Some(&0.0));
            let validated = model.validate(Some(&Validation::LeaveOneOut), usize::MAX).unwrap();
            assert_eq!(left_out, validated.predicted.numbers().unwrap(), "{options:?}");

            let options = Options { task: Some(Task::Classify), ..options };
            let classifier = knn.fit_classifier(&rows, &classes);
            let model = Model::fit(&classify, &options, Resources::default());
            if aggregate == Aggregate::Median {
                assert_eq!(
                    [classifier.unwrap_err(), model.unwrap_err()],
                    [const { vicini::Error::MedianOfClasses }; 2]
                );
                continue;
            }
            let extras = Extras { probabilities: true, ..Extras::default() };
            let expected = model.unwrap().predict_with(&query_frame, extras).unwrap().probabilities;
            assert_eq!(classifier.unwrap().probabilities(&queries).ok(), expected, "{options:?}");
        }
    }
}

#[test]
fn several_targets_are_each_predicted_as_if_alone() {
    let ((rows, first, classes), queries) = (grid(5, 200), grid(6, 20).0);
    let second: Vec<f64> = classes.into_iter().map(f64::from).collect();
    let both: Vec<[f64; 2]> = first.iter().zip(&second).map(|(&a, &b)| [a, b]).collect();
    let knn = Knn::new(9).weights(Weights::Triangular).aggregate(Aggregate::Median);
    let [first, second] =
        [first, second].map(|y| knn.fit_regressor(&rows, &y).unwrap().predict(&queries).unwrap());
    let expected: Vec<_> = first.into_iter().zip(second).map(|(a, b)| [a, b]).collect();
    assert_eq!(knn.fit_regressor(&rows, &both).unwrap().predict(&queries).unwrap(), expected);
}

#[test]
fn rows_added_beyond_the_old_range_are_found_as_after_a_new_fit() {
    let unscaled = Options { scale: Some(Scale::None), ..with_k(2) };
    for (old, new) in [(1.0, 3.0), (1e-80, 1e-20), (1.0, 1e90)] {
        let (x, y) = ([old, 2.0 * old, 4.0 * old, new], [1.0, 2.0, 4.5, 8.0]);
        let mut model = fit(&xy(&x[..3], &y[..3]), &unscaled);
        model.add(&xy(&x[3..], &y[3..])).unwrap();
        assert_eq!(
            predict(&model, &xy(&x, &y)),
            predict(&fit(&xy(&x, &y), &unscaled), &xy(&x, &y))
        );
    }
}
