//! Which of a row's cells say most about one that it lacks.

use super::Donors;
use super::lent::Lent;

/// Donors are matched by at most this many columns, or by `MOST_EVEN` that all count alike.
const MOST_MATCHED: usize = 10;
const MOST_EVEN: usize = 40;
const FEW_ROWS: usize = 50;
/// A column is irregular if another explains this share of what the regression leaves of it.
const IRREGULAR: f64 = 0.02;

/// What makes a donor like a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Matching {
    /// The columns that explain what the regression leaves of the wanted one.
    Residuals,
    /// Those that explain the wanted column itself.
    Values,
    /// Many columns alike, which finds rows that are nearly copies.
    Even,
}

/// What the other columns say of one.
#[derive(Clone)]
pub(super) struct Relevance {
    /// How much it matters that a donor is alike in each, for its residual and for its value.
    weights: Vec<[f32; 2]>,
    /// Whether they say something that the regression misses.
    pub is_irregular: bool,
    /// For numbers, the key of what the regression predicts of each donor's cell.
    pub fitted: Vec<f32>,
}

impl Donors {
    pub(super) fn relevance(&self, column: usize) -> Option<&Relevance> {
        let own = self.columns[column].as_ref()?;
        Some(own.relevance.get_or_init(|| self.measure_relevance(column, own)))
    }

    /// The row's cells that say most about the wanted ones, each with its weight.
    pub(super) fn matched(
        &self,
        cell: &dyn Fn(usize) -> f64,
        wanted: &[usize],
        matching: Matching,
    ) -> Vec<(usize, f32)> {
        let mut matched: Vec<(usize, f32)> = (0..self.columns.len()).map(|at| (at, 0.0)).collect();
        let (which, is_even) =
            (usize::from(matching != Matching::Residuals), matching == Matching::Even);
        for Relevance { weights, .. } in wanted.iter().filter_map(|&column| self.relevance(column))
        {
            matched.iter_mut().zip(weights).for_each(|((_, sum), weights)| *sum += weights[which]);
        }
        matched.retain(|&(column, weight)| {
            (weight > 0.0 || is_even) && self.columns[column].is_some() && !cell(column).is_nan()
        });
        let most = if is_even { MOST_EVEN } else { MOST_MATCHED };
        let order = |a: &(usize, f32), b: &(usize, f32)| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0));
        if matched.len() > most {
            matched.select_nth_unstable_by(most, order);
            matched.truncate(most);
        }
        matched.sort_unstable_by(order);
        matched.iter_mut().filter(|_| is_even).for_each(|(_, weight)| *weight = 1.0);
        matched
    }

    /// The regression carries a straight relation over from any donor. So what counts most is what a
    /// column says of its residuals, and of their size.
    fn measure_relevance(&self, column: usize, own: &Lent) -> Relevance {
        let (rows, regression) = (&own.present, self.regression_of(column));
        let residuals = regression.map(|(linear, at)| {
            let all: Vec<f64> = linear.residuals(at).collect();
            let signed: Vec<f64> = rows.iter().map(|&row| all[row]).collect();
            let sizes: Vec<f64> = signed.iter().map(|residual| residual.abs()).collect();
            (signed, sizes, rows.iter().map(|&row| own.keys[row].into()).collect::<Vec<f64>>())
        });
        let mut is_irregular = false;
        let weights = |(at, other): (usize, &Option<Lent>)| {
            let Some(Lent { bins, .. }) = other.as_ref().filter(|_| at != column) else {
                return [0.0; 2];
            };
            let share = |values| bins.explain_numbers(rows, values);
            let (missed, explained) = match &residuals {
                None => (bins.explain_levels(rows, &own.bins), 0.0),
                Some((signed, sizes, ranks)) => (share(signed) + 0.5 * share(sizes), share(ranks)),
            };
            is_irregular |= missed > IRREGULAR;
            // Few rows can show no relation beyond chance, so there every column counts a little.
            let least = if rows.len() < FEW_ROWS { 1.0 / FEW_ROWS as f64 } else { 0.0 };
            let for_value = if residuals.is_some() { explained + missed } else { missed * missed };
            [missed + 0.1 * explained + least, for_value + least].map(|weight| weight as f32)
        };
        let weights = self.columns.iter().enumerate().map(weights).collect();
        let fitted = regression.iter().flat_map(|&(linear, at)| {
            let cells = own.cells.iter().enumerate();
            cells.map(move |(donor, &cell)| own.key(linear.fitted(at, donor, cell)))
        });
        Relevance { weights, is_irregular, fitted: fitted.collect() }
    }
}
