//! Search among sparse rows, without making them dense.
//!
//! A key is the two rows' own *sizes*, less what their shared columns take back. Lists of the rows
//! that use each column give that overlap for every row at once, and rows with no overlap come in
//! order of size. That is only a bound, since it rounds differently; the reference, which is the
//! dense one on the columns that either row uses, decides among the rows that it leaves.

mod lists;
mod rows;
mod searcher;

use std::fmt;
use std::ops::Range;

use self::lists::Lists;
pub use self::rows::SparseRows;
use self::searcher::Searcher;
use super::batch::{Emit, Found, Search, Source};
use super::goal::{Goal, Wanted};
use super::index::check_size;
use super::metric::{Fold, Formula, LARGEST_VALUE, Metric};
use super::queries::Queries;
use crate::error::{Error, Input, Result};
use crate::rows::Cell;
use crate::runtime::{Executor, Runtime};

/// Sparse training rows, ready for exact searches. The answers equal those of a dense
/// [`Index`](crate::Index) on the same rows.
///
/// ```
/// use vicini::{Metric, Runtime, SparseIndex, SparseRows};
///
/// // Two rows of a million columns.
/// let rows = SparseRows::new(&[0, 1, 3], &[7, 7, 999_999], &[1.0, 4.0, 4.0], 1_000_000)?;
/// let index = SparseIndex::new(rows, &Metric::Euclidean, Runtime::default())?;
/// assert_eq!(index.leave_one_out(1)?.neighbours()?.distances(0), [5.0]);
/// # Ok::<(), vicini::Error>(())
/// ```
pub struct SparseIndex {
    measure: Measure,
    starts: Vec<u64>,
    cell_columns: Vec<u32>,
    values: Vec<f64>,
    columns: usize,
    largest: f64,
    /// The most cells in one row.
    longest_row: usize,
    /// Whether every value is a whole number, which can make the bound exact.
    whole: bool,
    /// The rows by size and then by number. A position here is a *slot*.
    rows: Vec<u32>,
    /// For each slot.
    sizes: Vec<f64>,
    lists: Lists,
    runtime: Runtime,
}

#[derive(Clone, Copy, PartialEq)]
enum Measure {
    /// `unit` is the formula's scale for every column.
    Euclidean {
        unit: f64,
    },
    Manhattan,
    Cosine,
}

impl Measure {
    fn fold(self) -> Fold {
        if let Self::Euclidean { .. } = self { Fold::EUCLIDEAN } else { Fold::Magnitudes }
    }

    fn profile(self, values: impl Iterator<Item = f64> + Clone) -> Profile {
        let squares =
            |factor: f64| values.clone().map(|value| (value * factor).powi(2)).sum::<f64>();
        let (size, factors) = match self {
            Self::Euclidean { unit } => (squares(unit), [unit, 1.0]),
            Self::Manhattan => (values.map(f64::abs).sum(), [1.0, 1.0]),
            Self::Cosine => {
                let per_peak =
                    values.clone().fold(1e-300, |peak, value| value.abs().max(peak)).recip();
                (0.5, [per_peak, squares(per_peak).sqrt().recip().min(f64::MAX)])
            }
        };
        // An empty sum is -0, which would sort last.
        Profile { size: size + 0.0, factors }
    }
}

/// A row's size, and how its values become the terms that overlaps are made of.
#[derive(Clone, Copy)]
struct Profile {
    size: f64,
    factors: [f64; 2],
}

impl Profile {
    fn term(&self, value: f64) -> f64 {
        value * self.factors[0] * self.factors[1]
    }
}

impl SparseIndex {
    /// Copies `rows` into an index. The metric must be Euclidean, Manhattan or cosine.
    pub fn new(rows: SparseRows<'_>, metric: &Metric, runtime: Runtime) -> Result<Self> {
        check_size(rows.len(), rows.columns(), usize::MAX)?;
        let largest = rows.check(Input::Rows, Cell::finite(LARGEST_VALUE))?;
        let measure = match metric {
            Metric::Euclidean => {
                let formula = Formula::new(Fold::EUCLIDEAN, vec![1.0], largest)?;
                if formula.allowed().smallest > 0.0 {
                    rows.check(Input::Rows, formula.allowed())?;
                }
                Measure::Euclidean { unit: formula.scales()[0] }
            }
            Metric::Manhattan => Measure::Manhattan,
            Metric::Cosine => Measure::Cosine,
            other => {
                let expected = "Euclidean, Manhattan or Cosine";
                return Err(Error::parameter(
                    "the metric for sparse rows",
                    expected,
                    format!("{other:?}"),
                ));
            }
        };

        let profile = |row| measure.profile(rows.cells(row).map(|(_, value)| value));
        let profiles: Vec<Profile> = (0..rows.len()).map(profile).collect();
        let mut by_size: Vec<_> =
            profiles.iter().map(|profile| profile.size).zip(0_u32..).collect();
        by_size.sort_unstable_by_key(|&(size, row)| (size.to_bits(), row));
        let (sizes, slot_rows): (_, Vec<_>) = by_size.into_iter().unzip();
        let term = |row: u32, value| profiles[row as usize].term(value);
        let lists = Lists::new(rows, &slot_rows, term, &Executor::new(&runtime)?)?;
        let (starts, cell_columns, values) = rows.copy()?;
        Ok(Self {
            whole: values.iter().all(|&value| searcher::is_small_whole(value)),
            longest_row: (0..rows.len()).map(|row| rows.cells(row).len()).max().unwrap_or(0),
            rows: slot_rows,
            columns: rows.columns(),
            measure,
            starts,
            cell_columns,
            values,
            largest,
            sizes,
            lists,
            runtime,
        })
    }

    /// The training rows.
    pub fn rows(&self) -> SparseRows<'_> {
        SparseRows::trusted(&self.starts, &self.cell_columns, &self.values, self.columns)
    }

    /// Prepares a search for each query's neighbours.
    pub fn search<'a>(
        &'a self,
        queries: impl Into<Queries<'a>>,
        wanted: impl Into<Wanted<'a>>,
    ) -> Result<Search<'a>> {
        self.prepare(queries.into(), wanted.into(), None)
    }

    /// Prepares a search for each training row's neighbours among the other rows.
    pub fn leave_one_out<'a>(&'a self, wanted: impl Into<Wanted<'a>>) -> Result<Search<'a>> {
        self.prepare(self.rows().into(), wanted.into(), Some(0))
    }

    fn prepare<'a>(
        &'a self,
        queries: Queries<'a>,
        wanted: Wanted<'a>,
        own_row: Option<usize>,
    ) -> Result<Search<'a>> {
        queries.check_columns(self.columns)?;
        Search::new(Box::new(SparseSource { index: self, queries }), wanted, own_row, &self.runtime)
    }

    /// A formula for pairs of rows that use at most `columns` columns between them.
    fn formula(&self, columns: usize) -> Result<Formula> {
        Formula::new(self.measure.fold(), vec![1.0; columns.max(1)], self.largest)
    }
}

impl fmt::Debug for SparseIndex {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "SparseIndex of {} x {}", self.rows.len(), self.columns)
    }
}

struct SparseSource<'a> {
    index: &'a SparseIndex,
    queries: Queries<'a>,
}

impl Source for SparseSource<'_> {
    fn row_count(&self) -> usize {
        self.index.rows.len()
    }

    fn query_count(&self) -> usize {
        self.queries.len()
    }

    fn nanos(&self, k: usize) -> f64 {
        let per_row = self.index.values.len() as f64 / self.row_count() as f64;
        per_row * (5.0 * self.index.lists.mean_length() + 10.0 * k as f64) + 500.0
    }

    fn check(&self, executor: &Executor) -> Result<()> {
        self.queries.check(self.index.formula(1)?.allowed(), executor)
    }

    fn search(
        &self,
        slab: Range<usize>,
        goal: &Goal<'_>,
        executor: &Executor,
        emit: Emit<'_>,
    ) -> Result<()> {
        let formula = self.index.formula(1)?;
        let limits = goal.limits(|key| formula.distance(key));
        let mut searcher = Searcher::new(self.index, goal)?;
        let (mut cells, mut best, mut found) = (Vec::new(), Vec::new(), Found::default());
        for query in slab {
            executor.check()?;
            cells.clear();
            self.queries.gather_sparse(query, &mut cells);
            searcher.search(&cells, limits(query), &mut best)?;
            found.push(query, &best, |key| formula.distance(key));
            emit(&mut found);
        }
        Ok(())
    }
}
