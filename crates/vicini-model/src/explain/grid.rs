//! A prediction as the weighted mean of adjusted comparables, or as a tally of positive votes.

use foldhash::HashMap;
use vicini_core::{Aggregate, Result};

use super::explanation::Part;
use super::rates::Fit;
use super::reconcile::Worksheet;
use super::terms::{Shape, Subject};
use crate::Model;
use crate::data::{Kind, Value};
use crate::features::SECONDS_PER_DAY;
use crate::settings::Answer;

/// How many comparables stand on their own.
const FEW: usize = 5;

/// A neighbour whose target has been moved to what it would be with the query's cells.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Adjusted {
    /// Its position in [`Explanation::neighbours`](crate::Explanation::neighbours).
    pub neighbour: usize,
    /// Above 0. Those of all a grid's rows sum to 1.
    pub weight: f64,
    /// What each of [`Explanation::columns`](crate::Explanation::columns) adds to its target, in seconds
    /// if that is a date. Empty unless the grid [is adjusted](Grid::is_adjusted).
    pub adjustments: Vec<f64>,
    /// Its target, plus those and the grid's [remainder](Grid::remainder).
    pub value: Value,
}

/// The sales comparison grid. For a number, weight × value sums to the prediction over all its rows.
/// For a class, the weights of each class's rows sum to its share of the vote.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Grid {
    /// The few rows that matter most, the weightiest first.
    pub comparables: Vec<Adjusted>,
    /// The rest, in the same order.
    pub others: Vec<Adjusted>,
    /// False for a plain mean, median or vote, which takes targets as they are.
    pub is_adjusted: bool,
    /// For each column whose adjustments are in proportion to its differences, what one more unit of it
    /// is worth. The unit of a date is a day. Empty unless it is adjusted.
    pub rates: Vec<Option<f64>>,
    /// What no column accounts for, which is added to every row. It is 0 unless the prediction is far
    /// from all the adjusted targets.
    pub remainder: f64,
}

impl Grid {
    /// The comparables, and then the others.
    pub fn rows(&self) -> impl Iterator<Item = &Adjusted> + Clone {
        self.comparables.iter().chain(&self.others)
    }

    /// Equal weights keep their order, which is the nearest first.
    fn of(mut rows: Vec<Adjusted>) -> Self {
        rows.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        // One row is no shorter for being folded.
        let others = rows.split_off(if rows.len() > FEW + 1 { FEW } else { rows.len() });
        Self { comparables: rows, others, ..Self::default() }
    }
}

impl Model {
    /// Whether it corrects for how neighbours differ from a query, as only a local fit does.
    pub(super) fn adjusts(&self) -> bool {
        let is_local = |aggregate| matches!(aggregate, Aggregate::Linear | Aggregate::Kriging);
        self.classes.is_none() && self.members().iter().any(|member| is_local(member.aggregate))
    }

    /// How many rows rates are estimated from.
    pub(super) fn market_size(&self) -> usize {
        if self.adjusts() { (8 * self.used.len()).clamp(64, 128) } else { 0 }
    }

    /// `behind` are the answer's rows, and `shown` the stored columns that an explanation lists.
    pub(super) fn grid(
        &self,
        answer: &Answer,
        behind: &[Part],
        market: &[Part],
        subject: &Subject<'_>,
        shown: &[usize],
    ) -> Result<Grid> {
        let target = |at: usize| self.targets.values[behind[at].row];
        let plain = |(neighbour, weight)| Adjusted {
            neighbour,
            weight,
            adjustments: Vec::new(),
            value: self.value(target(neighbour)),
        };
        let positive = behind.iter().map(|part| part.weight).enumerate();
        let positive: Vec<(usize, f64)> = positive.filter(|&(_, weight)| weight > 0.0).collect();
        if self.classes.is_some() {
            let votes = votes(&positive, &|at| target(at) as usize, &answer.probabilities);
            return Ok(Grid::of(votes.into_iter().map(plain).collect()));
        }
        let is_exact_match = self.settings.ensemble.exact_match_decides
            && behind.iter().all(|part| part.distance == 0.0);
        if !self.adjusts() || is_exact_match || behind.len() < 2 {
            return Ok(Grid::of(positive.into_iter().map(plain).collect()));
        }

        let rows: Vec<usize> = positive.iter().map(|&(at, _)| behind[at].row).collect();
        let Fit { terms, rates } = self.fit_rates(subject, market, &rows)?;
        let mut adjustments = vec![vec![0.0; rows.len()]; self.store.columns.len()];
        for (term, rate) in terms.iter().zip(&rates) {
            let differences = &term.differences[market.len()..];
            let sums = adjustments[term.column].iter_mut().zip(differences);
            sums.for_each(|(sum, difference)| *sum += rate * difference);
        }
        let total: f64 = positive.iter().map(|(_, weight)| weight).sum();
        let mut sheet = Worksheet {
            targets: positive.iter().map(|&(at, _)| target(at)).collect(),
            weights: positive.iter().map(|(_, weight)| weight / total).collect(),
            adjustments,
        };
        let (factors, remainder) = sheet.reconcile(answer.value);

        let row = |(at, &(neighbour, _)): (usize, &(usize, f64))| {
            let adjustments: Vec<f64> =
                shown.iter().map(|&column| sheet.adjustments[column][at]).collect();
            let value = sheet.targets[at] + adjustments.iter().sum::<f64>() + remainder;
            Adjusted { neighbour, weight: sheet.weights[at], adjustments, value: self.value(value) }
        };
        let rate = |&column: &usize| {
            let mut own = terms.iter().zip(&rates).filter(|(term, _)| term.column == column);
            let (term, rate) = own.next().filter(|_| own.next().is_none())?;
            let is_date = self.store.columns[column].kind == Kind::Date;
            let unit = if is_date { SECONDS_PER_DAY } else { 1.0 };
            (term.shape == Shape::Linear).then_some(rate * factors[column] * unit)
        };
        Ok(Grid {
            is_adjusted: true,
            rates: shown.iter().map(rate).collect(),
            remainder,
            ..Grid::of(positive.iter().enumerate().map(row).collect())
        })
    }
}

/// Shares out each class's vote among its rows, in proportion to their `positive` weights.
fn votes(
    positive: &[(usize, f64)],
    class: &dyn Fn(usize) -> usize,
    shares: &[(usize, f64)],
) -> Vec<(usize, f64)> {
    let mut totals = HashMap::<usize, f64>::default();
    positive.iter().for_each(|&(at, weight)| *totals.entry(class(at)).or_default() += weight);
    let factor = |&(class, share): &(usize, f64)| {
        let factor = share / totals.get(&class)?;
        // Rounding must not reorder rows whose weights are equal.
        Some((class, if (factor - 1.0).abs() < 1e-12 { 1.0 } else { factor }))
    };
    let factors: HashMap<usize, f64> = shares.iter().filter_map(factor).collect();
    let vote = |&(at, weight): &(usize, f64)| Some((at, weight * factors.get(&class(at))?));
    positive.iter().filter_map(vote).filter(|&(_, weight)| weight > 0.0).collect()
}
