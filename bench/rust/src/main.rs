//! Fit + predict through the Rust API, against kiddo, on the shapes that suit a k-d tree.

use std::num::NonZero;
use std::time::Instant;

use fastrand::Rng;
use kiddo::{ImmutableKdTree, SquaredEuclidean};
use vicini::Knn;

const K: usize = 10;

fn main() {
    println!("\n## The Rust API\n");
    println!(
        "| Job | kiddo ms | vicini ms | Ratio | kiddo agrees |\n| --- | --- | --- | --- | --- |"
    );
    race::<1>("d1", 1_000_000, 500_000, Rng::f64);
    race::<3>("d3", 1_000_000, 500_000, Rng::f64);
    race::<8>("d8", 200_000, 20_000, normal);
    race::<4>("10,000 x 4, 2,000 queries", 10_000, 2_000, normal);
}

/// By the Box-Muller transform.
fn normal(random: &mut Rng) -> f64 {
    (-2.0 * (1.0 - random.f64()).ln()).sqrt() * (std::f64::consts::TAU * random.f64()).cos()
}

fn race<const COLUMNS: usize>(name: &str, rows: usize, queries: usize, draw: fn(&mut Rng) -> f64) {
    let random = &mut Rng::with_seed(0);
    let targets: Vec<f64> = (0..rows).map(|_| random.f64()).collect();
    let mut table = |count| -> Vec<[f64; COLUMNS]> {
        (0..count).map(|_| std::array::from_fn(|_| draw(random))).collect()
    };
    let (rows, queries) = (table(rows), table(queries));

    let (theirs, expected) = best_of_five(|| {
        let tree = ImmutableKdTree::<f64, COLUMNS>::new_from_slice_parallel(&rows).unwrap();
        let k = NonZero::new(K).unwrap();
        let found = tree.query_batch(&queries).nearest_n::<SquaredEuclidean<f64>>(k).execute();
        let sum =
            |query: usize| found[query].iter().map(|row| targets[row.item as usize]).sum::<f64>();
        (0..queries.len()).map(|query| sum(query) / K as f64).collect()
    });
    let (ours, found) = best_of_five(|| {
        Knn::new(K).fit_regressor(&rows, &targets).unwrap().predict(&queries).unwrap()
    });

    let agreeing = found.iter().zip(&expected).filter(|(a, b)| (*a - *b).abs() < 1e-12).count();
    let agreement = 100.0 * agreeing as f64 / queries.len() as f64;
    println!("| {name} | {theirs:.1} | {ours:.1} | {:.1}x | {agreement:.1}% |", theirs / ours);
}

/// The least time in milliseconds, and the predictions.
fn best_of_five(work: impl Fn() -> Vec<f64>) -> (f64, Vec<f64>) {
    let timed = |_| {
        let start = Instant::now();
        let predictions = work();
        (start.elapsed().as_secs_f64() * 1e3, predictions)
    };
    (0..5).map(timed).min_by(|a, b| a.0.total_cmp(&b.0)).unwrap()
}
