//! Sparse training rows, made ready for searching.

use std::fmt;

use super::postings::Postings;
use super::terms::{RowTerms, SparseMetric, is_small_whole};
use crate::error::{Input, Result};
use crate::metric::{Fold, Formula, Metric, Norm};
use crate::rows::{AllowedValues, LARGEST_VALUE, SparseRows, check_size};
use crate::runtime::{Executor, Runtime, memory};
use crate::topk::{Candidate, sort};

/// Sparse training rows, ready for exact searches. The answers equal those of a dense
/// [`Index`](crate::Index) on the same rows.
///
/// ```
/// # use vicini_core as vicini;
/// use vicini::{Metric, Runtime, SparseIndex, SparseRows};
///
/// // Two rows of a million columns.
/// let rows = SparseRows::new(&[0, 1, 3], &[7, 7, 999_999], &[1.0, 4.0, 4.0], 1_000_000)?;
/// let index = SparseIndex::new(rows, &Metric::Euclidean, Runtime::default())?;
/// assert_eq!(index.leave_one_out(1)?.neighbours()?.distances(0), [5.0]);
/// # Ok::<(), vicini::Error>(())
/// ```
#[derive(Clone)]
pub struct SparseIndex {
    pub(super) metric: SparseMetric,
    /// For one column. Its unit and its allowed values hold for any number.
    pub(crate) formula: Formula,
    starts: Vec<u64>,
    indices: Vec<u32>,
    values: Vec<f64>,
    columns: usize,
    pub(super) largest: f64,
    /// The most values in one row.
    pub(super) longest_row: usize,
    /// Whether every value is a small whole number, which can make the estimate exact.
    pub(super) is_whole: bool,
    /// The rows by size and then by number. A position here is a *slot*.
    pub(super) slot_rows: Vec<u32>,
    /// For each slot.
    pub(super) sizes: Vec<f64>,
    pub(super) postings: Postings,
    pub(crate) runtime: Runtime,
}

impl SparseIndex {
    /// Copies `rows` into an index. The metric must be Euclidean, Manhattan or cosine.
    pub fn new(rows: SparseRows<'_>, metric: &Metric, runtime: Runtime) -> Result<Self> {
        check_size(rows.len(), rows.columns(), usize::MAX)?;
        let largest = rows.check(Input::Rows, AllowedValues::finite(LARGEST_VALUE))?;
        let norm = if *metric == Metric::Euclidean { Norm::L2 } else { Norm::L1 };
        let formula = Formula::new(Fold::Norm(norm), vec![1.0], largest)?;
        if formula.allowed.smallest > 0.0 {
            rows.check(Input::Rows, formula.allowed)?;
        }
        let metric = SparseMetric::new(metric, &formula)?;

        let terms = |row| metric.terms(rows.row(row).map(|(_, value)| value));
        let terms: Vec<RowTerms> = (0..rows.len()).map(terms).collect();
        let by_size = |row: usize| Candidate { reduced: terms[row].size, row: row as u32 };
        let mut by_size: Vec<_> = (0..rows.len()).map(by_size).collect();
        sort(&mut by_size, false);
        let slot_rows: Vec<u32> = by_size.iter().map(|slot| slot.row).collect();
        let end = rows.starts[rows.len()] as usize;
        Ok(Self {
            metric,
            formula,
            postings: Postings::new(rows, &slot_rows, &terms, &Executor::new(&runtime)?)?,
            starts: rows.starts.to_vec(),
            indices: memory::copy(&rows.indices[..end])?,
            values: memory::copy(&rows.values[..end])?,
            columns: rows.columns(),
            largest,
            longest_row: (0..rows.len()).map(|row| rows.row(row).len()).max().unwrap_or(0),
            is_whole: rows.values[..end].iter().all(|&value| is_small_whole(value)),
            slot_rows,
            sizes: by_size.iter().map(|slot| slot.reduced).collect(),
            runtime,
        })
    }

    /// The training rows.
    pub fn rows(&self) -> SparseRows<'_> {
        let Self { starts, indices, values, columns, .. } = self;
        SparseRows { starts, indices, values, columns: *columns }
    }

    /// Roughly how long one query takes on one thread.
    pub(crate) fn nanos(&self, k: usize) -> f64 {
        let per_row = self.values.len() as f64 / self.sizes.len() as f64;
        per_row * (5.0 * self.postings.mean_length() + 10.0 * k as f64) + 500.0
    }
}

impl fmt::Debug for SparseIndex {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "SparseIndex of {} x {}", self.sizes.len(), self.columns)
    }
}
