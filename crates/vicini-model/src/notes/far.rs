//! Whether a query is far from the training rows: in one column, or by its distance to the nearest.
//!
//! Both limits come from the most extreme training rows, so a heavy tail does not pass them. Those take
//! a pass over the table, which is made only for a query that a small sample shows to be unusual.

use std::sync::OnceLock;

use vicini_core::rows::sample_rows;
use vicini_core::statistics::{extent, quantile};
use vicini_core::{Metric, Result};

use crate::Model;
use crate::data::{Conformed, Kind, UNSEEN};
use crate::features::norm;
use crate::summaries::{Extent, Range};

/// A far cell lies outside its column's range by this many times the width of that range.
const WIDTHS: f64 = 2.0;
/// A far query's nearest row is this many times as far as that of the most isolated training row.
const ISOLATION: f64 = 3.0;
const SAMPLE: usize = 48;

fn is_outside(cell: f64, (low, high): (f64, f64), widths: f64) -> bool {
    cell < low - widths * (high - low) || cell > high + widths * (high - low)
}

/// The far ones among some queries.
#[derive(Default)]
pub(super) struct Far {
    pub count: usize,
    /// The columns to blame.
    pub columns: Vec<usize>,
    /// How many are dated past the longest lead that can be validated.
    pub too_late: usize,
}

impl Model {
    fn extent(&self) -> &Extent {
        self.measured.extent.get_or_init(|| {
            let slots = (0..self.index.slots()).step_by(self.index.slots().div_ceil(SAMPLE));
            let rows: Vec<usize> = slots.filter(|&row| self.index.is_live(row)).collect();
            let kind = |column: usize| self.store.columns[column].kind;
            let range = |&column: &usize| {
                let cells = rows.iter().map(|&row| self.store.columns[column].values[row]);
                // With no cell in the sample, every query is checked against the whole column.
                let sampled = Some(extent(cells)).filter(|(low, high)| low <= high);
                Range {
                    column,
                    sampled: sampled.unwrap_or((f64::MAX, f64::MAX)),
                    whole: OnceLock::new(),
                }
            };
            let ordered =
                self.used.iter().filter(|&&at| matches!(kind(at), Kind::Number | Kind::Date));
            let pairs = rows.iter().zip(rows.iter().cycle().skip(rows.len() / 3 + 1));
            let mut apart: Vec<f64> =
                pairs.map(|(&a, &b)| self.index.distance_between(a, b)).collect();
            // Among many dimensions, the nearest row is almost as far as any.
            let share = if self.index.columns() > 8 { 1.0 } else { 0.3 };
            Extent {
                ranges: ordered.map(range).collect(),
                near: if apart.is_empty() { 0.0 } else { share * quantile(&mut apart, 0.5) },
                is_timed: self.store.roles.time.is_some()
                    || self.store.roles.inputs.iter().any(|&column| {
                        kind(column) == Kind::Date && !self.store.roles.unused.contains(&column)
                    }),
            }
        })
    }

    /// `nearest` has the distance to its nearest training row for each of `rows`.
    pub(super) fn far(
        &self,
        queries: &Conformed<'_>,
        rows: &[usize],
        nearest: &[f64],
    ) -> Result<Far> {
        let (Extent { ranges, near, is_timed }, mut far) = (self.extent(), Far::default());
        let lead = |row| is_timed.then(|| self.situations().lead(queries, row)).flatten();
        let passes = |Range { column, sampled, whole }: &Range, row: usize, widths: f64| {
            let (kept, cell) = (&self.store.columns[*column], queries[*column][row]);
            let live = || self.index.live_rows().into_iter().map(|row| kept.values[row as usize]);
            is_outside(cell, *sampled, widths) && {
                let &(low, high) = whole.get_or_init(|| extent(live()));
                let is_time = kept.kind == Kind::Date || self.store.roles.time == Some(*column);
                let is_later = is_time && cell > high && lead(row).is_some();
                low < high && is_outside(cell, (low, high), widths) && !is_later
            }
        };
        let mut is_far = vec![false; rows.len()];
        for range in ranges {
            let (cells, mut is_blamed) = (&queries[range.column][..], false);
            for (is_far, &row) in is_far.iter_mut().zip(rows) {
                if is_outside(cells[row], range.sampled, WIDTHS) && passes(range, row, WIDTHS) {
                    (*is_far, is_blamed) = (true, true);
                }
            }
            far.columns.extend(is_blamed.then_some(range.column));
        }
        for ((is_far, &row), &nearest) in is_far.iter_mut().zip(rows).zip(nearest) {
            let lead = lead(row);
            far.too_late += usize::from(lead.is_some_and(|lead| lead > 1.0));
            // A later date and a new category are far from every row, and have notes of their own.
            let is_new = |&column: &usize| {
                self.store.columns[column].kind == Kind::Text && queries[column][row] == UNSEEN
            };
            // A filter may pass only far rows, although others are near.
            if !*is_far
                && self.store.roles.filters.is_empty()
                && nearest > *near
                && lead.is_none()
                && nearest > ISOLATION * self.isolation()?
                && !self.used.iter().any(is_new)
            {
                *is_far = true;
                let outside = ranges.iter().filter(|range| passes(range, row, 0.0));
                far.columns.extend(outside.map(|range| range.column));
            }
            far.count += usize::from(*is_far);
        }
        Ok(far)
    }

    /// About the greatest distance from a training row to the nearest that differs from it. It is sought
    /// in a sample, and among the rows farthest from the sample's mean.
    fn isolation(&self) -> Result<f64> {
        let find = || {
            let (live, geometry) = (self.index.live_rows(), self.index.geometry()?);
            let (mut rows, width) = (sample_rows(&live, 2 * SAMPLE), self.index.columns());
            let mut mean = vec![0.0; width];
            for (at, cell) in self.index.points_of(&rows).into_iter().enumerate() {
                mean[at % width] += cell / rows.len() as f64;
            }
            let off_centre = |row: u32| {
                let differences = (0..width).map(|at| geometry.difference(row as usize, &mean, at));
                (-norm(&Metric::Euclidean, differences), row)
            };
            let mut outlying: Vec<(f64, u32)> = live.into_iter().map(off_centre).collect();
            let count = SAMPLE.min(outlying.len());
            outlying
                .select_nth_unstable_by(count - 1, |a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
            rows.extend(outlying[..count].iter().map(|&(_, row)| row));
            Ok(extent(self.index.distances_to_others(&rows)?.into_iter()).1)
        };
        self.measured.isolation.get((), find).map(|isolation| *isolation)
    }
}
