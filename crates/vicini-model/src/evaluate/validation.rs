//! Which rows may predict a training row, when errors are estimated.

use std::fmt;

use vicini_core::Result;
use vicini_core::neighbours::{DynamicIndex, Filter, FilteredSearch};
use vicini_core::rows::sample_rows;
use vicini_core::statistics::quantile;

use crate::data::Store;
use crate::features::present;
use crate::settings::{Answer, Detail, answers};

/// Estimates of error use a sample of at most this many rows.
pub(super) const VALIDATION_ROWS: usize = 20_000;

/// Which rows a training row is predicted from, when it stands in for a new one.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Validation {
    /// All the others, but for copies of a record that was entered twice.
    LeaveOneOut,
    /// Those outside its group, by this column.
    ByGroup(String),
    /// Those before it, by this column. Only the later half of the rows are predicted.
    ForwardInTime(String),
}

impl fmt::Display for Validation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::LeaveOneOut => formatter.write_str("leave-one-out"),
            Self::ByGroup(column) => write!(formatter, "leaving out each {column}"),
            Self::ForwardInTime(column) => write!(formatter, "forward in time by {column}"),
        }
    }
}

/// A [`Validation`], with its column's values.
#[derive(Clone, Copy)]
pub(crate) enum Rule<'a> {
    LeaveOneOut,
    ByGroup(&'a [f64]),
    ForwardInTime(&'a [f64]),
}

impl<'a> Rule<'a> {
    pub fn of(store: &'a Store) -> Self {
        match (store.roles.group, store.roles.time) {
            (Some(column), _) => Self::ByGroup(&store.columns[column].values),
            (_, Some(column)) => Self::ForwardInTime(&store.columns[column].values),
            _ => Self::leave_one_out(store),
        }
    }

    pub fn leave_one_out(store: &'a Store) -> Self {
        store.first_copies().map_or(Self::LeaveOneOut, Self::ByGroup)
    }

    /// Those of `rows` that it predicts.
    pub fn eligible(self, mut rows: Vec<u32>) -> Vec<u32> {
        if let Self::ForwardInTime(times) = self {
            let mut known =
                present(&rows.iter().map(|&row| times[row as usize]).collect::<Vec<_>>());
            let (first, middle) = (quantile(&mut known, 0.0), quantile(&mut known, 0.5));
            rows.retain(|&row| times[row as usize] >= middle && times[row as usize] > first);
        }
        rows
    }

    /// At most `most` of the rows in `index` that it predicts.
    pub fn sample(self, index: &DynamicIndex, most: usize) -> Vec<u32> {
        sample_rows(&self.eligible(index.live_rows()), most)
    }

    /// `search`, for queries that stand in for these training rows.
    pub fn restrict(self, search: FilteredSearch<'a>, rows: &'a [u32]) -> FilteredSearch<'a> {
        let filter = match self {
            Self::LeaveOneOut => Filter::OtherRows(rows),
            Self::ByGroup(groups) => Filter::OtherGroups(rows, groups),
            Self::ForwardInTime(times) => Filter::Earlier(rows, times),
        };
        FilteredSearch { filter, ..search }
    }

    /// The answers for some training rows, each from the rows that may predict it.
    pub fn answers(
        self,
        search: FilteredSearch<'a>,
        rows: &'a [u32],
        detail: Detail,
    ) -> Result<Vec<Answer>> {
        answers(self.restrict(search, rows), &search.index.points_of(rows), detail)
    }
}
