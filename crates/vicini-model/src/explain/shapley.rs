//! Splits the trend's difference between a row and a query by column.
//!
//! The row's cells are changed to the query's one at a time, and each column gets the step that it
//! makes. Where columns interact, that depends on their order, so it is the mean over a few orders: a
//! sampled baseline Shapley value.
//!
//! Those steps are by all the boosters, most of which have seen the row's target, and so would adjust
//! some of its noise away. The model takes the row's trend from the one that has not. So the steps are
//! then stretched to the difference that the model used.

use vicini_core::Result;
use vicini_core::predict::Drift;

use super::grid::FEW;
use super::terms::Subject;
use crate::Model;
use crate::trend::Trend;

/// Each order is followed by its reverse, and one such pair is exact where only two columns interact.
/// The rows that stand on their own get the first number of orders, and the others the second.
const ORDERS: [usize; 2] = [8, 2];
/// No step is stretched or shrunk by more than this share, so none changes its sign.
const MOST_STRETCH: f64 = 0.5;

/// The way from each of some rows to a query.
pub(super) struct Contributions {
    /// The trend at each row.
    pub starts: Vec<f64>,
    /// For each stored column, what it adds to each of those.
    pub amounts: Vec<Vec<f64>>,
}

/// A row, whose cells in the first few columns of an order are the query's.
struct Hybrid {
    /// Its position among the rows.
    at: usize,
    order: usize,
    changed: usize,
}

impl Model {
    /// `rows` begin with those that stand on their own.
    pub(super) fn contributions(
        &self,
        trend: &Trend,
        subject: &Subject<'_>,
        rows: &[usize],
    ) -> Result<Contributions> {
        let stored = &self.store.columns;
        let mut query = vec![f64::NAN; stored.len()];
        let (mut given, mut estimated) = (Vec::new(), Vec::new());
        for (&column, importance) in trend.columns.iter().zip(&trend.importance) {
            query[column] = (subject.cells)(column);
            match query[column].is_nan() && self.method(column)?.is_some() {
                true => estimated.push((column, importance.max(f64::MIN_POSITIVE))),
                false => given.push(column),
            }
        }
        let mut contributions = self.steps(trend, given, &query, rows)?;
        let (Drift::Difference(axis) | Drift::Ratio(axis)) = self.settings.ensemble.drift else {
            return Ok(contributions);
        };

        let (Contributions { starts, amounts }, end) = (&mut contributions, subject.point[axis]);
        for (at, (start, &row)) in starts.iter_mut().zip(rows).enumerate() {
            // The rest of the way is owed to the cells that the query lacks, by how much each matters.
            let rest = end - *start - amounts.iter().map(|own| own[at]).sum::<f64>();
            let owed = estimated.iter().filter(|(column, _)| !stored[*column].values[row].is_nan());
            let all: f64 = owed.clone().map(|(_, importance)| importance).sum();
            owed.for_each(|&(column, importance)| amounts[column][at] = rest * (importance / all));

            *start = self.index.point(row)[axis];
            stretch(amounts.iter_mut().map(|own| &mut own[at]).collect(), end - *start);
        }
        Ok(contributions)
    }

    /// Changes the cells of `rows` in these `columns` to those of `query`.
    fn steps(
        &self,
        trend: &Trend,
        columns: Vec<usize>,
        query: &[f64],
        rows: &[usize],
    ) -> Result<Contributions> {
        let (stored, orders) = (&self.store.columns, orders(columns));
        let mut places = vec![vec![usize::MAX; stored.len()]; orders.len()];
        for (places, order) in places.iter_mut().zip(&orders) {
            order.iter().enumerate().for_each(|(place, &column)| places[column] = place);
        }

        let alone = self.comparables().unwrap_or(FEW + 1);
        let order_count = |at: usize| ORDERS[usize::from(at >= alone)];
        let mut hybrids = Vec::new();
        for (at, &row) in rows.iter().enumerate() {
            for (order, columns) in orders[..order_count(at)].iter().enumerate() {
                hybrids.push(Hybrid { at, order, changed: 0 });
                for (&column, changed) in columns.iter().zip(1..) {
                    if stored[column].values[row].to_bits() != query[column].to_bits() {
                        hybrids.push(Hybrid { at, order, changed });
                    }
                }
            }
        }
        let cell = |column: usize, hybrid: usize| {
            let Hybrid { at, order, changed } = hybrids[hybrid];
            match places[order][column] < changed {
                true => query[column],
                false => stored[column].values[rows[at]],
            }
        };
        let values = trend.values_as_new(&cell, hybrids.len(), &self.index.executor()?)?;

        let mut starts = vec![0.0; rows.len()];
        let mut amounts = vec![starts.clone(); stored.len()];
        for (number, &Hybrid { at, order, changed }) in hybrids.iter().enumerate() {
            match orders[order][..changed].last() {
                None => starts[at] = values[number],
                Some(&column) => {
                    let step = values[number] - values[number - 1];
                    amounts[column][at] += step / order_count(at) as f64;
                }
            }
        }
        Ok(Contributions { starts, amounts })
    }
}

/// Moves each of `steps` in proportion to its size, so that they come as near to `total` as they may.
fn stretch(steps: Vec<&mut f64>, total: f64) {
    let (net, gross) =
        steps.iter().fold((0.0, 0.0), |(net, gross), step| (net + **step, gross + step.abs()));
    if gross > 0.0 {
        let share = ((total - net) / gross).clamp(-MOST_STRETCH, MOST_STRETCH);
        steps.into_iter().for_each(|step| *step += share * step.abs());
    }
}

/// They are the same for every row, so that equal differences get much the same amounts.
fn orders(mut columns: Vec<usize>) -> Vec<Vec<usize>> {
    let (mut orders, mut random) = (Vec::new(), fastrand::Rng::with_seed(0));
    while orders.len() < ORDERS[0] {
        random.shuffle(&mut columns);
        orders.extend([columns.clone(), columns.iter().rev().copied().collect()]);
    }
    orders
}
