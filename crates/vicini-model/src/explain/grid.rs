//! A prediction as the weighted mean of adjusted comparables, or as a tally of positive votes.

use foldhash::HashMap;
use vicini_core::predict::{Drift, Member};
use vicini_core::{Aggregate, Result};

use super::explanation::Part;
use super::rates::Fit;
use super::reconcile::Worksheet;
use super::shapley::Contributions;
use super::terms::{Shape, Subject};
use crate::Model;
use crate::data::{Kind, Value};
use crate::features::SECONDS_PER_DAY;
use crate::settings::Answer;

/// How many comparables stand on their own, unless the user gave their number.
pub(super) const FEW: usize = 5;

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
    /// The few rows that the model weighs most before it adjusts any, the weightiest first.
    pub comparables: Vec<Adjusted>,
    /// The rest, in the same order.
    pub others: Vec<Adjusted>,
    /// False for a plain mean, median or vote, which takes targets as they are.
    pub is_adjusted: bool,
    /// For each column whose adjustments are in proportion to its differences, what one more unit of it
    /// is worth. The unit of a date is a day. The trend's are not. Empty unless it is adjusted.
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

    /// The first `few` rows stand alone. They are chosen before any weight is raked, since that favours
    /// unusual targets and not near rows.
    fn of(mut rows: Vec<Adjusted>, few: usize) -> Self {
        // One row is no shorter for being folded.
        let mut others =
            rows.split_off(if rows.len().saturating_sub(1) > few { few } else { rows.len() });
        for own in [&mut rows, &mut others] {
            own.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        }
        Self { comparables: rows, others, ..Self::default() }
    }
}

impl Model {
    /// How many adjusted neighbours it predicts from, if [that was given](crate::Options::comparables).
    pub fn comparables(&self) -> Option<usize> {
        self.store.options.comparables
    }

    /// Whether it corrects numbers for how neighbours differ from a query: by the trend, or by a local fit.
    pub(crate) fn adjusts(&self) -> bool {
        let adjusts = |member: &Member| {
            member.adjustment > 0.0
                || matches!(member.aggregate, Aggregate::Linear | Aggregate::Kriging)
        };
        self.classes.is_none() && self.members().iter().any(adjusts)
    }

    /// How many rows rates are estimated from.
    pub(super) fn market_size(&self) -> usize {
        let has_rates = self.adjusts() && self.settings.trend().is_none();
        if has_rates { (8 * self.used.len()).clamp(64, 128) } else { 0 }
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
        let (target, few) =
            (|at: usize| self.targets.values[behind[at].row], self.comparables().unwrap_or(FEW));
        let plain = |(neighbour, weight)| Adjusted {
            neighbour,
            weight,
            adjustments: Vec::new(),
            value: self.value(target(neighbour)),
        };
        // Equal weights keep their order, which is the nearest first.
        let mut order = Vec::from_iter(0..behind.len());
        order.sort_by(|&a, &b| behind[b].unadjusted.total_cmp(&behind[a].unadjusted));
        let positive = |weight: fn(&Part) -> f64| -> Vec<(usize, f64)> {
            let weighted = order.iter().map(|&at| (at, weight(&behind[at])));
            weighted.filter(|&(_, weight)| weight > 0.0).collect()
        };
        if self.classes.is_some() {
            let class = |at| target(at) as usize;
            let votes = votes(&positive(|part| part.weight), &class, &answer.probabilities);
            return Ok(Grid::of(votes.into_iter().map(plain).collect(), few));
        }
        let (positions, weights): (Vec<usize>, Vec<f64>) =
            positive(|part| part.unadjusted).into_iter().unzip();
        let total: f64 = weights.iter().sum();
        let is_exact_match = self.settings.ensemble.exact_match_decides
            && behind.iter().all(|part| part.distance == 0.0);
        // No weights can move a prediction off targets that are all the same.
        let is_unanimous =
            (0..behind.len()).all(|at| behind[at].weight == 0.0 || target(at) == target(order[0]));
        if !self.adjusts() || is_exact_match || is_unanimous {
            let scaled = positions.into_iter().zip(weights.iter().map(|weight| weight / total));
            return Ok(Grid::of(scaled.map(plain).collect(), few));
        }

        let rows: Vec<usize> = positions.iter().map(|&at| behind[at].row).collect();
        let mut sheet = Worksheet {
            targets: positions.iter().map(|&at| target(at)).collect(),
            weights,
            adjustments: Vec::new(),
        };
        let rates = match self.settings.trend() {
            Some(trend) => {
                self.adjust_by_trend(&mut sheet, self.contributions(trend, subject, &rows)?);
                vec![None; self.store.columns.len()]
            }
            None => self.adjust_by_rates(&mut sheet, self.fit_rates(subject, market, &rows)?),
        };
        let total: f64 = sheet.weights.iter().sum();
        sheet.weights.iter_mut().for_each(|weight| *weight /= total);
        let (factors, remainder) = sheet.reconcile(answer.value);

        let row = |(at, &neighbour): (usize, &usize)| {
            let adjustments: Vec<f64> =
                shown.iter().map(|&column| sheet.adjustments[column][at]).collect();
            let value = sheet.targets[at] + adjustments.iter().sum::<f64>() + remainder;
            Adjusted { neighbour, weight: sheet.weights[at], adjustments, value: self.value(value) }
        };
        Ok(Grid {
            is_adjusted: true,
            rates: shown.iter().map(|&column| Some(rates[column]? * factors[column])).collect(),
            remainder,
            ..Grid::of(positions.iter().enumerate().map(row).collect(), few)
        })
    }

    /// Moves each target by the trend's difference, or by its ratio.
    fn adjust_by_trend(&self, sheet: &mut Worksheet, contributions: Contributions) {
        sheet.adjustments = contributions.amounts;
        if let Drift::Ratio(_) = self.settings.ensemble.drift {
            let starts = contributions.starts.iter().map(|start| start.max(f64::MIN_POSITIVE));
            for (at, start) in starts.enumerate() {
                let target = sheet.targets[at];
                sheet.adjustments.iter_mut().for_each(|own| own[at] = own[at] / start * target);
                // The model takes a ratio of means, which is the mean of the ratios under these weights.
                sheet.weights[at] *= start;
            }
        }
    }

    /// Returns the rate of each stored column whose adjustments are in proportion to its differences.
    fn adjust_by_rates(
        &self,
        sheet: &mut Worksheet,
        Fit { terms, rates }: Fit,
    ) -> Vec<Option<f64>> {
        let (columns, count) = (&self.store.columns, sheet.targets.len());
        sheet.adjustments = vec![vec![0.0; count]; columns.len()];
        for (term, rate) in terms.iter().zip(&rates) {
            let differences = &term.differences[term.differences.len() - count..];
            let sums = sheet.adjustments[term.column].iter_mut().zip(differences);
            sums.for_each(|(sum, difference)| *sum += rate * difference);
        }
        let rate = |column: usize| {
            let mut own = terms.iter().zip(&rates).filter(|(term, _)| term.column == column);
            let (term, rate) = own.next().filter(|_| own.next().is_none())?;
            let unit = if columns[column].kind == Kind::Date { SECONDS_PER_DAY } else { 1.0 };
            (term.shape == Shape::Linear).then_some(rate * unit)
        };
        (0..columns.len()).map(rate).collect()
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
