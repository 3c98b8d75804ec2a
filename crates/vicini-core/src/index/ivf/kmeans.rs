//! Places the centroids by k-means (Lloyd's algorithm) on a sample. Any centroids give exact
//! answers; good ones let a query skip most lists.
//!
//! Whether several lists pay is decided by *shrinkage*: a row's distance to its centroid, as a
//! fraction of its distance to the median of the data.

use super::coarse::Centroids;
use super::panels::PANEL_ROWS;
use crate::error::Result;
use crate::index::BuildInput;
use crate::rows::{Rows, sample_rows};

/// With fewer rows, several lists pay only for a remote cluster.
pub(crate) const FEWEST_FOR_LISTS: usize = 6000;
/// Every row is compared with every centroid, which must cost less than a few hundred queries.
const MOST_CENTROIDS: usize = 128;
const SAMPLED_PER_CENTROID: usize = 16;
const ITERATIONS: usize = 2;
/// Several lists pay if the median shrinkage is below this.
const CLUSTERED: f64 = 0.6;
/// They also pay if a sixteenth of the rows shrink below this. Seen from the median, the rows of
/// such a remote cluster all point one way, and their codes cannot tell them apart.
const REMOTE: f64 = 0.45;

/// Several centroids if they pay, and otherwise one.
pub(super) fn train_centroids(input: &BuildInput<'_>, rows: &[u32]) -> Result<Centroids> {
    let (origin, forced) = (median_row(input.data, rows), input.hints.several_lists);
    let single = Centroids::new(input, origin.clone(), &origin)?;
    if !forced.unwrap_or(rows.len() >= FEWEST_FOR_LISTS / 2) {
        return Ok(single);
    }
    // Measure on other rows, since centroids always lie near the sample that placed them.
    let others = sample_rows(rows, 127);
    let from_origin = single.assign(input, &others)?;
    let shrinkages = |centroids: &Centroids| -> Result<Vec<f64>> {
        let assignment = centroids.assign(input, &others)?;
        Ok((0..others.len()).map(|at| assignment.norm(at) / from_origin.norm(at)).collect())
    };
    let has_remote_cluster = |shrinkages: &[f64]| {
        // A row that is itself a centroid says nothing.
        let is_remote = |shrinkage: &&f64| (1e-15..REMOTE).contains(*shrinkage);
        shrinkages.iter().filter(is_remote).count() > shrinkages.len() / 16
    };

    let count = (rows.len().isqrt() / 2).clamp(1, MOST_CENTROIDS).next_multiple_of(PANEL_ROWS);
    let sample = sample_rows(rows, count * SAMPLED_PER_CENTROID);
    let seeds = input.data.select(&sample_rows(&sample, count));
    let mut centroids = Centroids::new(input, seeds, &origin)?;
    if !forced.unwrap_or(rows.len() >= FEWEST_FOR_LISTS)
        && !has_remote_cluster(&shrinkages(&centroids)?)
    {
        return Ok(single);
    }
    for _ in 0..ITERATIONS {
        let lists = centroids.assign(input, &sample)?.lists;
        centroids = Centroids::new(input, means(input.data, &sample, &lists, count), &origin)?;
    }
    let mut shrinkages = shrinkages(&centroids)?;
    match forced.unwrap_or(has_remote_cluster(&shrinkages) || median(&mut shrinkages) < CLUSTERED) {
        true => Centroids::new(input, in_path_order(input, &centroids), &origin),
        false => Ok(single),
    }
}

/// The centroids along a greedy nearest-neighbour path. Queries are batched by their list's number,
/// so lists with near numbers should be near each other.
fn in_path_order(input: &BuildInput<'_>, centroids: &Centroids) -> Vec<f64> {
    let (separations, width) = (centroids.separations(input), centroids.padded_len());
    let (mut left, mut points, mut last) = (Vec::from_iter(0..centroids.len), Vec::new(), 0);
    while let Some(at) =
        (0..left.len()).min_by_key(|&at| separations[last * width + left[at]].to_bits())
    {
        last = left.swap_remove(at);
        points.extend_from_slice(centroids.point(last));
    }
    points
}

/// The mean of each list's rows. Lists with none are dropped.
fn means(data: Rows<'_>, rows: &[u32], lists: &[u32], list_count: usize) -> Vec<f64> {
    let (mut sums, mut counts) = (vec![0.0; list_count * data.columns()], vec![0; list_count]);
    let mut values = Vec::new();
    for (&row, &list) in rows.iter().zip(lists) {
        values.clear();
        data.append_row(row as usize, &mut values);
        counts[list as usize] += 1;
        let sums = &mut sums[list as usize * data.columns()..];
        sums.iter_mut().zip(&values).for_each(|(sum, value)| *sum += value);
    }
    values.clear();
    for (sums, count) in sums.chunks(data.columns()).zip(counts).filter(|&(_, count)| count > 0) {
        values.extend(sums.iter().map(|sum| sum / f64::from(count)));
    }
    values
}

/// Each column's median in a small sample, which no outlier can drag away.
fn median_row(data: Rows<'_>, rows: &[u32]) -> Vec<f64> {
    let (sample, mut values) = (data.select(&sample_rows(rows, 31)), Vec::new());
    let column_median = |column: usize| {
        values.clear();
        values.extend(sample[column..].iter().step_by(data.columns()));
        median(&mut values)
    };
    (0..data.columns()).map(column_median).collect()
}

fn median(values: &mut [f64]) -> f64 {
    *values.select_nth_unstable_by(values.len() / 2, f64::total_cmp).1
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::metric::{Fold, Formula, Norm};
    use crate::runtime::{Executor, Runtime};
    use crate::{Index, Path};

    #[test]
    fn a_remote_cluster_gets_lists_though_most_rows_need_none() {
        let lists = |offset: f64| {
            let mut random = fastrand::Rng::with_seed(0);
            let mut values: Vec<f64> = (0..3000 * 64).map(|_| random.f64()).collect();
            values.iter_mut().step_by(4 * 64).for_each(|first_value| *first_value += offset);
            let index = Index::builder().path(Path::Ivf).build(Rows::new(&values, 64).unwrap());
            index.unwrap().plan.regions
        };
        assert_eq!(lists(0.0), 1);
        assert!(lists(10.0) > 1);
    }

    /// A search would hardly ever show a wrong slack, since the query's own bound is loose too.
    #[test]
    fn the_slack_covers_every_row_on_the_wrong_side_of_a_bisector() {
        let mut random = fastrand::Rng::with_seed(0);
        let offset = |row: usize| 1e3 * (row % 3) as f64;
        let values: Vec<_> =
            (0..6000).map(|row| [0; 4].map(|_| offset(row) + random.f64())).collect();
        let (runtime, rows) = (Runtime::default(), Vec::from_iter(0..6000));
        let executor = &Executor::new(&runtime).unwrap();
        let formula = &Formula::new(Fold::Norm(Norm::L2), vec![1.0; 4], 2001.0).unwrap();
        let input =
            BuildInput { data: Rows::from(&values), formula, hints: Default::default(), executor };
        let centroids = train_centroids(&input, &rows).unwrap();
        let assignment = centroids.assign(&input, &rows).unwrap();

        let mut misplaced = 0;
        for (row, &own) in values.iter().zip(&assignment.lists) {
            let reduced = |list| formula.reference(row, centroids.point(list));
            let least = (0..centroids.len).map(reduced).fold(f64::INFINITY, f64::min);
            assert!(reduced(own as usize) - least <= assignment.slacks[own as usize]);
            misplaced += usize::from(reduced(own as usize) > least);
        }
        assert!(misplaced > 100, "only {misplaced} rows needed any slack");
    }
}
