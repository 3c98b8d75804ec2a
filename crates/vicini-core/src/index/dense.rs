//! Training rows, made ready for searching.

use std::fmt;
use std::sync::{Arc, OnceLock};

use super::builder::IndexBuilder;
use super::duplicates::Duplicates;
use super::plan::{Path, Plan};
use super::proxied::ProxiedRows;
use super::raw::RawIndex;
use crate::metric::Formula;
use crate::rows::AllowedValues;

/// Training rows, ready for exact searches. It owns a copy of them, which its clones share.
///
/// ```
/// # use vicini_core as vicini;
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
    pub(crate) formula: Arc<Formula>,
    pub(crate) raw: Arc<dyn RawIndex>,
    pub(crate) plan: Plan,
    pub(crate) duplicates: Option<Arc<Duplicates>>,
    pub(crate) proxied: Option<Arc<ProxiedRows>>,
    /// What a query may hold.
    pub(crate) allowed: AllowedValues,
    /// The greatest absolute value among the rows, and those of any other shards.
    pub(super) largest: f64,
    pub(super) len: usize,
    pub(super) columns: usize,
    /// The slot that holds each row's values. Only leave-one-out and export need it.
    pub(super) slots: Arc<OnceLock<Vec<u32>>>,
}

impl Index {
    /// The number of training rows, which is never 0.
    pub fn row_count(&self) -> usize {
        self.len
    }

    /// The number of columns.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// The algorithm in use.
    pub fn path(&self) -> Path {
        self.plan.path
    }

    /// The values of one training row, if there is such a row.
    pub fn row(&self, row: usize) -> Option<Vec<f64>> {
        let mut values = Vec::with_capacity(self.columns());
        (row < self.len).then(|| self.append_row(row, &mut values))?;
        Some(values)
    }

    /// The reference: the reduced distance between a row and a query. `scratch` is free to use.
    pub(crate) fn reduced_distance(
        &self,
        row: &[f64],
        query: &[f64],
        scratch: &mut Vec<f64>,
    ) -> f64 {
        match &self.proxied {
            Some(proxied) => proxied.metric.reference(row, query, scratch),
            None => self.formula.reference(row, query),
        }
    }

    /// The distance that a reduced distance stands for.
    #[inline(always)]
    pub(crate) fn distance(&self, reduced: f64) -> f64 {
        match &self.proxied {
            Some(proxied) => proxied.metric.distance(reduced),
            None => self.formula.distance(reduced),
        }
    }

    /// The square of that distance, if the metric takes a root.
    pub(crate) fn square(&self, reduced: f64) -> Option<f64> {
        (self.proxied.is_none() && self.formula.takes_root()).then(|| self.formula.square(reduced))
    }

    /// Every training row, one after another.
    pub(crate) fn all_rows(&self) -> Vec<f64> {
        let mut values = Vec::with_capacity(self.len * self.columns);
        (0..self.len).for_each(|row| self.append_row(row, &mut values));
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
        self.raw.rows().len()
    }

    /// Appends one training row to `out`.
    pub(crate) fn append_row(&self, row: usize, out: &mut Vec<f64>) {
        if let Some(proxied) = &self.proxied {
            return proxied.rows.view().append_row(row, out);
        }
        let slots = self.slots.get_or_init(|| {
            let mut slots = vec![0; self.len];
            for (&first, slot) in self.raw.rows().iter().zip(0..) {
                self.copies(first as usize).for_each(|row| slots[row] = slot);
            }
            slots
        });
        self.raw.append_slot(slots[row] as usize, out);
    }
}

impl fmt::Debug for Index {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Plan { path, has_f32_filter, quantisation, buckets, .. } = self.plan;
        write!(formatter, "Index of {} x {} by {path:?}: ", self.len, self.columns)?;
        write!(formatter, "f32 filter {has_f32_filter}, codes {quantisation:?}, {buckets} buckets")
    }
}
