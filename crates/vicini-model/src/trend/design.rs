//! The rows that a trend is fitted on, laid out for boosting: shuffled, one fold after another.

use std::ops::Range;

use vicini_core::Result;
use vicini_core::runtime::Executor;

use super::booster::Basis;
use super::inputs::Binning;
use crate::data::Store;

/// Rows are sampled, and trees are applied, this many at a time.
pub(super) const BLOCK: usize = 32;

/// Each list has an entry for each of `rows`.
pub(super) struct Design<'a> {
    pub store: &'a Store,
    pub basis: &'a Basis,
    /// Each fold is padded to whole blocks, with rows of weight 0.
    pub rows: Vec<u32>,
    pub folds: Vec<Range<usize>>,
    /// Equal for rows that may not inform each other. Those lie together.
    pub clusters: Vec<u64>,
    /// Their mean is 1.
    pub weights: Vec<f32>,
    /// One list for each output, input and term. A statistic's is empty, since each fold has its own.
    pub observed: Vec<Vec<f32>>,
    pub codes: Vec<Vec<u8>>,
    pub values: Vec<Vec<f32>>,
}

impl<'a> Design<'a> {
    /// Cuts `rows`, each with its cluster, into at most so many `folds`. No cluster is divided.
    pub fn new(
        store: &'a Store,
        basis: &'a Basis,
        rows: &[(u32, u64)],
        folds: usize,
        executor: &Executor,
    ) -> Result<Self> {
        let mut shuffled: Vec<(u64, u32)> = rows
            .iter()
            .map(|&(row, cluster)| (fastrand::Rng::with_seed(cluster).u64(..), row))
            .collect();
        shuffled.sort_unstable();
        let total: f64 = rows.iter().map(|&(row, _)| store.row_weight(row as usize)).sum();
        let (mut laid_out, mut ranges, mut done) = (Vec::new(), Vec::<Range<usize>>::new(), 0);
        for cluster in shuffled.chunk_by(|a, b| a.0 == b.0) {
            let weight =
                |row: u32| (store.row_weight(row as usize) / total * rows.len() as f64) as f32;
            laid_out.extend(cluster.iter().map(|&(cluster, row)| (row, cluster, weight(row))));
            done += cluster.len();
            let is_full = (done + cluster.len() / 2) * folds >= (ranges.len() + 1) * rows.len();
            // The last fold takes all the rows that are left.
            if (is_full && ranges.len() + 1 < folds) || done == rows.len() {
                laid_out.resize(
                    laid_out.len().next_multiple_of(BLOCK),
                    (cluster[0].1, cluster[0].0, 0.0),
                );
                ranges.push(ranges.last().map_or(0, |last| last.end)..laid_out.len());
            }
        }
        let (rows, clusters, weights): (Vec<u32>, Vec<u64>, Vec<f32>) =
            laid_out.into_iter().collect();
        let cells =
            |column: usize| rows.iter().map(move |&row| store.columns[column].values[row as usize]);
        let nanos = 20.0 * (rows.len() * basis.inputs.len()) as f64;
        let codes = executor.map(nanos, basis.inputs.iter(), |input| {
            Ok(match input.binning {
                Binning::Statistic { .. } => Vec::new(),
                _ => cells(input.column).map(|cell| input.code(cell, &[])).collect(),
            })
        })?;
        let values = executor.map(nanos, basis.terms.iter(), |term| {
            Ok(cells(term.column).map(|cell| term.value(cell)).collect())
        })?;
        let observed = |output| {
            cells(store.roles.target).map(|own| basis.response.observed(own, output)).collect()
        };
        let observed = (0..basis.response.outputs()).map(observed).collect();
        Ok(Self { store, basis, rows, folds: ranges, clusters, weights, observed, codes, values })
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }
}
