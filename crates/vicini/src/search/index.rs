//! Training rows, made ready for searching.

use std::fmt;
use std::sync::OnceLock;

use super::batch::Search;
use super::duplicates::Duplicates;
use super::finder::Finder;
use super::goal::Wanted;
use super::judged::Judged;
use super::metric::{Definition, Formula, LARGEST_VALUE, Metric};
use super::neighbours::{Neighbour, Neighbours};
use super::plan::{self, Hints, Path};
use super::queries::Queries;
use super::source::IndexSource;
use crate::error::{Error, Input, Result};
use crate::rows::{Cell, OwnedRows, Rows, with_matrix};
use crate::runtime::{Crew, Runtime, memory};

/// Rows are numbered in 32 bits.
pub(crate) const MOST_ROWS: usize = u32::MAX as usize;
/// The proofs about rounding and overflow assume no more.
const MOST_COLUMNS: usize = 1 << 20;

/// A row that equals fewer others than this costs a search nothing.
const COMMON_EQUALS: f64 = 7.0;

/// The options for building an [`Index`]. Only the metric and the scales affect answers.
#[derive(Clone, Debug)]
pub struct IndexBuilder {
    metric: Metric,
    scales: Option<Vec<f64>>,
    /// Columns of category numbers. Only Euclidean, Manhattan and Chebyshev distance heed this.
    pub(crate) categories: Vec<usize>,
    /// The greatest magnitude in the table that the rows are a shard of.
    largest_of_all: f64,
    pub(super) hints: Hints,
    pub(crate) runtime: Runtime,
}

impl Default for IndexBuilder {
    fn default() -> Self {
        let hints = Hints { path: None, k: 10, queries: usize::MAX, code: None, sketch: None };
        Self {
            metric: Metric::default(),
            scales: None,
            categories: Vec::new(),
            largest_of_all: 0.0,
            hints,
            runtime: Runtime::default(),
        }
    }
}

impl IndexBuilder {
    /// How distance is measured. Euclidean by default.
    pub fn metric(self, metric: Metric) -> Self {
        Self { metric, ..self }
    }

    /// Multiplies each column's differences by its scale, which must be finite and not negative.
    ///
    /// Unlike scaling the rows beforehand, this keeps equal differences exactly tied.
    pub fn scales(self, scales: impl Into<Vec<f64>>) -> Self {
        Self { scales: Some(scales.into()), ..self }
    }

    /// Makes the rows one of the [`shards`](crate::shards) of a table whose greatest magnitude is
    /// `largest`, so that they are measured just as in an index on all of it.
    pub fn shard_of(self, largest: f64) -> Self {
        Self { largest_of_all: largest.clamp(0.0, LARGEST_VALUE), ..self }
    }

    /// Asks for a search path, where by default one is chosen from the data. If it does not suit the
    /// metric or the column count, the nearest that does is used.
    pub fn path(self, path: Path) -> Self {
        Self { hints: Hints { path: Some(path), ..self.hints }, ..self }
    }

    /// Tells the planner the usual k. Any k can still be asked for.
    pub fn expect_k(self, k: usize) -> Self {
        Self { hints: Hints { k: k.max(1), ..self.hints }, ..self }
    }

    /// Tells the planner how many queries will follow in all, so that it builds little for few.
    pub fn expect_queries(self, queries: usize) -> Self {
        Self { hints: Hints { queries, ..self.hints }, ..self }
    }

    /// The threads and instruction set for building, and by default for searching.
    pub fn runtime(self, runtime: Runtime) -> Self {
        Self { runtime, ..self }
    }

    /// Copies `rows` into an index. Fails if there are none, or if a value is not finite.
    pub fn build<'a>(&self, rows: impl Into<Rows<'a>>) -> Result<Index> {
        self.build_from(rows.into())
    }

    /// Not generic, so that the engine is compiled once, and not in every crate that calls it.
    fn build_from(&self, rows: Rows<'_>) -> Result<Index> {
        let crew = Crew::new(&self.runtime)?;
        let mut allowed =
            Cell { nan: self.metric == Metric::NanEuclidean, ..Cell::finite(LARGEST_VALUE) };
        check_size(rows.len(), rows.columns(), MOST_COLUMNS)?;
        let mut largest = rows.check(Input::Rows, allowed, &crew)?.max(self.largest_of_all);
        let mut scales = self.checked_scales(rows.columns())?;
        let Definition { fold, judge } = self.metric.define(rows, &scales, largest)?;

        let mut chosen = memory::zeroed::<u32>(rows.len())?;
        chosen.iter_mut().zip(0..).for_each(|(chosen, row)| *chosen = row);
        let duplicates = with_matrix!(rows, matrix => Duplicates::remove(matrix, &mut chosen, COMMON_EQUALS, &crew))?;

        let (mut judged, mut embedded) = (None, None);
        if let Some(judge) = judge {
            allowed.largest = judge.largest_value();
            if largest > allowed.largest {
                rows.check(Input::Rows, allowed, &crew)?;
            }
            let judged = judged.insert(Judged { judge, rows: OwnedRows::copy(rows)? });
            if !self.metric.takes_scales() {
                let proxy_rows = embedded.insert(judged.embed_rows(&crew)?).view();
                largest = proxy_rows.check(Input::Rows, Cell::finite(LARGEST_VALUE), &crew)?;
                scales = vec![1.0; proxy_rows.columns()];
            }
        }
        let formula = Formula::new(fold, scales, largest)?.with_categories(&self.categories);
        if embedded.is_none() {
            allowed = formula.allowed();
            if allowed.smallest > 0.0 {
                rows.check(Input::Rows, allowed, &crew)?;
            }
        }

        let hints = Hints { k: self.hints.k.min(rows.len()), ..self.hints };
        let searched = embedded.as_ref().map_or(rows, OwnedRows::view);
        let finder =
            with_matrix!(searched, matrix => plan::build(matrix, chosen, &formula, hints, &crew))?;
        Ok(Index {
            formula,
            finder,
            duplicates,
            judged,
            allowed,
            len: rows.len(),
            columns: rows.columns(),
            slots: OnceLock::new(),
            runtime: self.runtime.clone(),
        })
    }

    fn checked_scales(&self, columns: usize) -> Result<Vec<f64>> {
        let Some(scales) = self.scales.clone() else { return Ok(vec![1.0; columns]) };
        if !self.metric.takes_scales() {
            let name = "a metric with column scales";
            return Err(Error::parameter(
                name,
                "Hamming or of the Minkowski family",
                format!("{:?}", self.metric),
            ));
        } else if scales.len() != columns {
            return Err(Error::parameter("the number of scales", columns, scales.len()));
        }
        match scales.iter().find(|scale| !(scale.is_finite() && **scale >= 0.0)) {
            Some(scale) => {
                Err(Error::parameter("a column's scale", "finite and not negative", scale))
            }
            None => Ok(scales),
        }
    }
}

/// Refuses training rows that cannot be indexed, and returns their largest magnitude.
pub(crate) fn check_rows(rows: Rows<'_>, crew: &Crew) -> Result<f64> {
    check_size(rows.len(), rows.columns(), MOST_COLUMNS)?;
    rows.check(Input::Rows, Cell::finite(LARGEST_VALUE), crew)
}

pub(crate) fn check_size(rows: usize, columns: usize, most_columns: usize) -> Result<()> {
    match (rows, columns) {
        (0, _) => Err(Error::NoRows),
        (_, 0) => Err(Error::NoColumns),
        (count, _) if count > MOST_ROWS => {
            Err(Error::TooMany { what: "rows", count, limit: MOST_ROWS })
        }
        (_, count) if count > most_columns => {
            Err(Error::TooMany { what: "columns", count, limit: most_columns })
        }
        _ => Ok(()),
    }
}

/// Training rows, ready for exact searches. It owns a copy of them, and can be shared by threads.
///
/// ```
/// let index = vicini::Index::new(&[[1.0, 1.0], [2.0, 1.0], [4.0, 1.0], [8.0, 7.0]])?;
///
/// let nearest = index.nearest_one(&[2.0, 2.0], 2)?;
/// assert_eq!((nearest[0].row, nearest[0].distance), (1, 1.0));
///
/// let batch = index.nearest(&[[2.0, 2.0], [9.0, 9.0]], 2)?;
/// assert_eq!(batch.rows(1), [3, 2]);
/// # Ok::<(), vicini::Error>(())
/// ```
pub struct Index {
    pub(super) formula: Formula,
    pub(super) finder: Box<dyn Finder>,
    pub(super) duplicates: Option<Duplicates>,
    pub(super) judged: Option<Judged>,
    /// What a query may hold.
    pub(super) allowed: Cell,
    len: usize,
    columns: usize,
    /// The slot that holds each row's values. Only leave-one-out and export need it.
    slots: OnceLock<Vec<u32>>,
    runtime: Runtime,
}

impl Index {
    /// A Euclidean index on `rows`, with default options.
    pub fn new<'a>(rows: impl Into<Rows<'a>>) -> Result<Self> {
        Self::builder().build(rows)
    }

    /// Starts from the default options.
    pub fn builder() -> IndexBuilder {
        IndexBuilder::default()
    }

    /// The number of training rows, which is never 0.
    pub fn row_count(&self) -> usize {
        self.len
    }

    /// The number of columns.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// The search path in use.
    pub fn path(&self) -> Path {
        self.finder.path()
    }

    /// The values of one training row, if there is such a row.
    pub fn row(&self, row: usize) -> Option<Vec<f64>> {
        let mut values = Vec::with_capacity(self.columns());
        (row < self.len).then(|| self.gather([row].into_iter(), &mut values))?;
        Some(values)
    }

    /// The `k` nearest rows to each query, ordered by distance and then by row.
    pub fn nearest<'a>(&self, queries: impl Into<Queries<'a>>, k: usize) -> Result<Neighbours> {
        self.search(queries.into(), k)?.neighbours()
    }

    /// The `k` nearest rows to one query.
    pub fn nearest_one<T: crate::Element>(&self, query: &[T], k: usize) -> Result<Vec<Neighbour>> {
        Ok(self.nearest(Rows::one(query), k)?.of(0).collect())
    }

    /// Prepares a search for each query's neighbours, to be run by one of its methods.
    ///
    /// ```
    /// use vicini::{Index, Wanted};
    ///
    /// let index = Index::new(&[[0.0], [1.0], [5.0]])?;
    /// let found = index.search(&[[0.9], [3.0]], Wanted::Within(1.0))?.neighbours()?;
    /// assert_eq!((found.rows(0), found.rows(1)), (&[1, 0][..], &[][..]));
    /// # Ok::<(), vicini::Error>(())
    /// ```
    pub fn search<'a>(
        &'a self,
        queries: impl Into<Queries<'a>>,
        wanted: impl Into<Wanted<'a>>,
    ) -> Result<Search<'a>> {
        let queries = queries.into();
        queries.check_columns(self.columns)?;
        let source = IndexSource { index: self, queries: Some(queries), expands: true };
        Search::new(Box::new(source), wanted.into(), None, &self.runtime)
    }

    /// Prepares a search for each training row's neighbours among the *other* rows.
    ///
    /// A row is left out by its number, so a duplicate of it is still a neighbour, at distance 0.
    pub fn leave_one_out<'a>(&'a self, wanted: impl Into<Wanted<'a>>) -> Result<Search<'a>> {
        let source = IndexSource { index: self, queries: None, expands: true };
        Search::new(Box::new(source), wanted.into(), Some(0), &self.runtime)
    }

    /// Like [`Index::search`], but a set of equal rows may be found as its first row alone, and
    /// count as one. [`Index::copies`] gives the rest.
    pub(crate) fn search_distinct<'a>(&'a self, queries: Rows<'a>, k: usize) -> Result<Search<'a>> {
        let source = IndexSource { index: self, queries: Some(queries.into()), expands: false };
        Search::new(Box::new(source), Wanted::NearestAndTied(k.min(self.len)), None, &self.runtime)
    }

    /// The rows that one result of [`Index::search_distinct`] stands for, in order.
    pub(crate) fn copies(&self, first: usize) -> impl Iterator<Item = usize> {
        let later = self
            .duplicates
            .iter()
            .flat_map(move |duplicates| &duplicates.copies(first as u32)[1..]);
        [first].into_iter().chain(later.map(|&row| row as usize))
    }

    /// How many rows [`Index::search_distinct`] can find.
    pub(crate) fn distinct_rows(&self) -> usize {
        self.finder.rows().len()
    }

    /// Appends the chosen training rows to `out`.
    pub(crate) fn gather(&self, chosen: impl Iterator<Item = usize>, out: &mut Vec<f64>) {
        if let Some(judged) = &self.judged {
            return judged.rows.view().gather(chosen, out);
        }
        let slots = self.slots.get_or_init(|| {
            let mut slots = vec![0; self.len];
            for (&row, slot) in self.finder.rows().iter().zip(0..) {
                match &self.duplicates {
                    Some(duplicates) => {
                        duplicates.copies(row).iter().for_each(|&row| slots[row as usize] = slot)
                    }
                    None => slots[row as usize] = slot,
                }
            }
            slots
        });
        chosen.for_each(|row| self.finder.copy_slot(slots[row] as usize, out));
    }
}

impl fmt::Debug for Index {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Index")
            .field("rows", &self.len)
            .field("columns", &self.columns())
            .field("path", &self.path())
            .finish_non_exhaustive()
    }
}
