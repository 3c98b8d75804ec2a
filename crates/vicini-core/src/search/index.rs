//! Training rows, made ready for searching.

use std::fmt;
use std::sync::{Arc, OnceLock};

use super::batch::Search;
use super::duplicates::Duplicates;
use super::finder::Finder;
use super::goal::Wanted;
use super::judged::Judged;
use super::metric::{Definition, Formula, LARGEST_VALUE, Metric};
use super::neighbours::{Neighbour, Neighbours};
use super::plan::{self, Hints, Path};
use super::queries::IntoQueries;
use super::source::IndexSource;
use crate::error::{Error, Input, Result};
use crate::rows::{Cell, IntoRows, OwnedRows, Rows, with_matrix};
use crate::runtime::{Executor, Runtime, memory};

/// Rows are numbered in 32 bits.
pub(crate) const MOST_ROWS: usize = u32::MAX as usize;
/// The proofs about rounding and overflow assume no more.
const MOST_COLUMNS: usize = 1 << 20;

/// A row that equals fewer others than this costs a search nothing.
const COMMON_EQUALS: f64 = 7.0;

/// The options for building an [`Index`]. Only the metric and the scales affect answers.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct IndexBuilder {
    pub(crate) metric: Metric,
    pub(crate) scales: Option<Vec<f64>>,
    pub(crate) categories: Vec<usize>,
    /// The greatest magnitude in the table that the rows are a shard of.
    largest_of_all: f64,
    #[cfg_attr(feature = "serde", serde(skip))]
    pub(super) hints: Hints,
    #[cfg_attr(feature = "serde", serde(skip))]
    pub(crate) runtime: Runtime,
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

    /// Names the columns that hold categories, as whole numbers. Any two that differ are 1 apart,
    /// times the column's scale. The metric must be Euclidean, Manhattan or Chebyshev.
    pub fn categories(self, columns: impl Into<Vec<usize>>) -> Self {
        Self { categories: columns.into(), ..self }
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
    pub fn build<'a>(&self, rows: impl IntoRows<'a>) -> Result<Index> {
        self.build_from(rows.into_rows()?.view())
    }

    /// Not generic, so that the engine is compiled once, and not in every crate that calls it.
    fn build_from(&self, rows: Rows<'_>) -> Result<Index> {
        let executor = Executor::new(&self.runtime)?;
        let mut allowed =
            Cell { nan: self.metric == Metric::NanEuclidean, ..Cell::finite(LARGEST_VALUE) };
        check_size(rows.len(), rows.columns(), MOST_COLUMNS)?;
        let mut largest = rows.check(Input::Rows, allowed, &executor)?.max(self.largest_of_all);
        let (mut scales, largest_row) = (self.checked_scales(rows.columns())?, largest);
        self.check_categories(rows.columns())?;
        let Definition { fold, judge } = self.metric.define(rows, &scales, largest)?;

        let mut chosen = memory::zeroed::<u32>(rows.len())?;
        chosen.iter_mut().zip(0..).for_each(|(chosen, row)| *chosen = row);
        let duplicates = with_matrix!(rows, matrix => Duplicates::remove(matrix, &mut chosen, COMMON_EQUALS, &executor))?;

        let (mut judged, mut embedded) = (None, None);
        if let Some(judge) = judge {
            allowed.largest = judge.largest_value();
            if largest > allowed.largest {
                rows.check(Input::Rows, allowed, &executor)?;
            }
            let judged = judged.insert(Judged { judge, rows: OwnedRows::copy(rows)? });
            if !self.metric.takes_scales() {
                let proxy_rows = embedded.insert(judged.embed_rows(&executor)?).view();
                largest = proxy_rows.check(Input::Rows, Cell::finite(LARGEST_VALUE), &executor)?;
                scales = vec![1.0; proxy_rows.columns()];
            }
        }
        let formula = Formula::new(fold, scales, largest)?.with_categories(&self.categories);
        if embedded.is_none() {
            allowed = formula.allowed();
            if allowed.smallest > 0.0 {
                rows.check(Input::Rows, allowed, &executor)?;
            }
        }

        let hints = Hints { k: self.hints.k.min(rows.len()), ..self.hints };
        let searched = embedded.as_ref().map_or(rows, OwnedRows::view);
        let finder = with_matrix!(searched, matrix => plan::build(matrix, chosen, &formula, hints, &executor))?;
        Ok(Index {
            builder: Arc::new(self.clone()),
            formula: Arc::new(formula),
            finder: finder.into(),
            duplicates: duplicates.map(Arc::new),
            judged: judged.map(Arc::new),
            allowed,
            largest: largest_row,
            len: rows.len(),
            columns: rows.columns(),
            slots: Arc::default(),
        })
    }

    fn check_categories(&self, columns: usize) -> Result<()> {
        match self.categories.iter().max() {
            Some(_) if !self.metric.takes_categories() => {
                let expected = "Euclidean, Manhattan or Chebyshev";
                Err(Error::parameter("a metric with categories", expected, &self.metric))
            }
            Some(&last) if last >= columns => {
                Err(Error::parameter("a column of categories", format!("below {columns}"), last))
            }
            _ => Ok(()),
        }
    }

    fn checked_scales(&self, columns: usize) -> Result<Vec<f64>> {
        let Some(scales) = self.scales.clone() else { return Ok(vec![1.0; columns]) };
        if !self.metric.takes_scales() {
            let name = "a metric with column scales";
            return Err(Error::parameter(name, "Hamming or of the Minkowski family", &self.metric));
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
pub(crate) fn check_rows(rows: Rows<'_>, executor: &Executor) -> Result<f64> {
    check_size(rows.len(), rows.columns(), MOST_COLUMNS)?;
    rows.check(Input::Rows, Cell::finite(LARGEST_VALUE), executor)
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

/// Training rows, ready for exact searches. It owns a copy of them, which its clones share.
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
#[derive(Clone)]
pub struct Index {
    pub(crate) builder: Arc<IndexBuilder>,
    pub(super) formula: Arc<Formula>,
    pub(super) finder: Arc<dyn Finder>,
    pub(super) duplicates: Option<Arc<Duplicates>>,
    pub(super) judged: Option<Arc<Judged>>,
    /// What a query may hold.
    pub(crate) allowed: Cell,
    /// The greatest magnitude among the rows, and those of any other shards.
    largest: f64,
    len: usize,
    columns: usize,
    /// The slot that holds each row's values. Only leave-one-out and export need it.
    slots: Arc<OnceLock<Vec<u32>>>,
}

impl Index {
    /// A Euclidean index on `rows`, with default options.
    pub fn new<'a>(rows: impl IntoRows<'a>) -> Result<Self> {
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
    pub fn nearest<'a>(&self, queries: impl IntoQueries<'a>, k: usize) -> Result<Neighbours> {
        let queries = queries.into_queries()?;
        self.search(queries.view(), k)?.neighbours()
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
        queries: impl IntoQueries<'a>,
        wanted: impl Into<Wanted<'a>>,
    ) -> Result<Search<'a>> {
        let queries = queries.into_queries()?;
        queries.view().check_columns(self.columns)?;
        let source = IndexSource { queries: Some(queries), ..self.source() };
        Search::new(Box::new(source), wanted.into(), None, &self.builder.runtime)
    }

    /// Prepares a search for each training row's neighbours among the *other* rows.
    ///
    /// A row is left out by its number, so a duplicate of it is still a neighbour, at distance 0.
    pub fn leave_one_out<'a>(&'a self, wanted: impl Into<Wanted<'a>>) -> Result<Search<'a>> {
        Search::new(Box::new(self.source()), wanted.into(), Some(0), &self.builder.runtime)
    }

    /// With the training rows themselves as the queries.
    fn source(&self) -> IndexSource<'_> {
        IndexSource { index: self, queries: None, expands: true, gives_reduced: false }
    }

    /// A search whose neighbours come with their reduced distances. Unless it `expands`, a set of
    /// equal rows may be found as its first row alone, and count as one.
    pub(crate) fn search_reduced<'a>(
        &'a self,
        queries: Rows<'a>,
        wanted: Wanted<'a>,
        expands: bool,
    ) -> Result<Search<'a>> {
        let queries = queries.into_queries()?;
        queries.view().check_columns(self.columns)?;
        let source =
            IndexSource { index: self, queries: Some(queries), expands, gives_reduced: true };
        Search::new(Box::new(source), wanted, None, &self.builder.runtime)
    }

    /// The `k` nearest distinct points and any that tie with the last, with their reduced distances.
    /// Each is named by its first row, and [`Index::copies`] gives the rest.
    pub(crate) fn nearest_distinct(&self, queries: Rows<'_>, k: usize) -> Result<Neighbours> {
        self.search_reduced(queries, Wanted::NearestAndTied(k.min(self.len)), false)?.neighbours()
    }

    /// The reference: the reduced distance between a row and a query. `scratch` is free to use.
    pub(crate) fn reduced_distance(
        &self,
        row: &[f64],
        query: &[f64],
        scratch: &mut Vec<f64>,
    ) -> f64 {
        match &self.judged {
            Some(judged) => judged.judge.key(row, query, scratch),
            None => self.formula.key(row, query),
        }
    }

    /// The distance that a reduced distance stands for.
    #[inline(always)]
    pub(crate) fn distance(&self, reduced: f64) -> f64 {
        match &self.judged {
            Some(judged) => judged.judge.distance(reduced),
            None => self.formula.distance(reduced),
        }
    }

    /// The square of that distance, if the metric takes a root.
    pub(crate) fn square(&self, reduced: f64) -> Option<f64> {
        (self.judged.is_none() && self.formula.takes_root()).then(|| self.formula.square(reduced))
    }

    /// An index on a few more rows, whose reduced distances compare with this one's. `None` if the
    /// rows are so much larger that the two would be scaled differently.
    pub(crate) fn build_further_shard(&self, rows: Rows<'_>) -> Result<Option<Self>> {
        let builder = IndexBuilder::clone(&self.builder).shard_of(self.largest).expect_queries(0);
        Ok(Some(builder.build(rows)?).filter(|shard| shard.distance(1.0) == self.distance(1.0)))
    }

    /// Every training row, one after another.
    pub(crate) fn all_rows(&self) -> Vec<f64> {
        let mut values = Vec::with_capacity(self.len * self.columns);
        self.gather(0..self.len, &mut values);
        values
    }

    /// The rows that one result of [`Index::nearest_distinct`] stands for, in order.
    #[inline]
    pub(crate) fn copies(&self, first: usize) -> impl Iterator<Item = usize> + Clone {
        let later = self.duplicates.as_ref().map_or(&[][..], |all| &all.copies(first as u32)[1..]);
        [first].into_iter().chain(later.iter().map(|&row| row as usize))
    }

    /// How many rows [`Index::nearest_distinct`] can find.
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

/// An index is stored as its options and its rows, and built again for the CPU at hand.
#[cfg(feature = "serde")]
impl serde::Serialize for Index {
    fn serialize<S: serde::Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        let values = self.all_rows();
        let rows = match values.iter().all(|&value| f64::from(value as f32) == value) {
            true => {
                OwnedRows::F32(values.iter().map(|&value| value as f32).collect(), self.columns)
            }
            false => OwnedRows::F64(values, self.columns),
        };
        (&*self.builder, self.builder.hints.k, rows).serialize(output)
    }
}

#[cfg(feature = "serde")]
impl<'de> serde::Deserialize<'de> for Index {
    fn deserialize<D: serde::Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let (builder, k, rows) = <(IndexBuilder, usize, OwnedRows)>::deserialize(input)?;
        let rows = match &rows {
            OwnedRows::F32(values, columns) => Rows::new(values, *columns),
            OwnedRows::F64(values, columns) => Rows::new(values, *columns),
        };
        let builder = builder.clone().shard_of(builder.largest_of_all).expect_k(k);
        rows.and_then(|rows| builder.build(rows)).map_err(serde::de::Error::custom)
    }
}
