//! What each difference is worth near a query: a local ridge regression, whose ridge is chosen by the
//! marginal likelihood (empirical Bayes). Rows that show no pattern so give small rates, not wild ones.

use vicini_core::Result;
use vicini_core::predict::Ldl;
use vicini_core::statistics::weighted_mean;

use super::explanation::Part;
use super::terms::{Shape, Subject, Term};
use crate::Model;

/// The variance that the terms explain together, over that of the noise.
const SIGNAL_TO_NOISE: [f64; 7] = [0.1, 0.5, 2.0, 10.0, 100.0, 1e4, 1e7];
/// The part of that signal which the columns share equally. The rest follows their share of the distance.
const EVEN_PART: f64 = 0.2;
/// A difference in the log likelihood that is more than chance.
const CLEARLY_BETTER: f64 = 1.0;

/// A rate for each term.
pub(super) struct Fit {
    /// Their differences are to the market's rows, and then to the comparables.
    pub terms: Vec<Term>,
    pub rates: Vec<f64>,
}

impl Model {
    pub(super) fn fit_rates(
        &self,
        subject: &Subject<'_>,
        market: &[Part],
        comparables: &[usize],
    ) -> Result<Fit> {
        let market_rows = market.iter().map(|part| part.row);
        let rows: Vec<usize> = market_rows.clone().chain(comparables.iter().copied()).collect();
        let greatest = market.iter().map(|part| part.weight).fold(0.0, f64::max);
        let regression = Regression {
            targets: market_rows.map(|row| self.targets.values[row]).collect(),
            weights: market.iter().map(|part| part.weight / greatest).collect(),
            signal: &|column| {
                (1.0 - EVEN_PART) * subject.shares[column] + EVEN_PART / self.used.len() as f64
            },
        };
        let fit = |terms: Vec<Term>| {
            let (likelihood, rates) = regression.fit(&terms);
            (likelihood, Fit { terms, rates })
        };

        let terms = self.terms(subject, &rows);
        let logarithmic =
            |term: &Term| term.logarithmic((subject.cells)(term.column)).unwrap_or(term.clone());
        let curved: Vec<Term> = terms.iter().map(logarithmic).collect();
        let curved =
            curved.iter().any(|term| term.shape == Shape::Logarithmic).then(|| fit(curved));
        let (likelihood, straight) = fit(terms);
        Ok(match curved {
            Some((own, curved)) if own > likelihood + CLEARLY_BETTER => curved,
            _ => straight,
        })
    }
}

struct Regression<'a> {
    targets: Vec<f64>,
    /// At most 1.
    weights: Vec<f64>,
    /// A column's expected part of the explained variance.
    signal: &'a dyn Fn(usize) -> f64,
}

impl Regression<'_> {
    /// The log likelihood and the rates. It is solved in the dual form, since categories and vectors can
    /// bring more terms than there are rows.
    fn fit(&self, terms: &[Term]) -> (f64, Vec<f64>) {
        let (count, residuals) = (self.targets.len(), self.centred(&self.targets));
        let (deviations, columns) = (self.deviations(terms), terms.iter());
        let columns: Vec<Vec<f64>> = (columns.zip(&deviations))
            .map(|(term, deviation)| {
                self.centred(&term.differences).iter().map(|own| own * deviation).collect()
            })
            .collect();
        let mut products = vec![0.0; count * count];
        for column in &columns {
            for (row, sums) in products.chunks_exact_mut(count).enumerate() {
                let pairs = sums[row..].iter_mut().zip(&column[row..]);
                pairs.for_each(|(sum, other)| *sum += column[row] * other);
            }
        }

        // The variance of the noise is profiled out. A row of little weight counts as part of a row.
        let freedom = (self.weights.iter().sum::<f64>() - 1.0).max(1.0);
        let likelihood = |solution: &[f64], log_determinant: f64| {
            -0.5 * (freedom * libm::log(dot(solution, &residuals)) + log_determinant)
        };
        let (mut best, mut system) =
            ((likelihood(&residuals, 0.0), vec![0.0; count]), Ldl::default());
        for ratio in SIGNAL_TO_NOISE {
            system.reset(count);
            for row in 0..count {
                for other in row..count {
                    *system.cell(row, other) = ratio * products[row * count + other];
                }
                *system.cell(row, row) += 1.0;
            }
            let (solution, log_determinant) =
                system.solution_and_log_determinant(residuals.clone());
            let own = likelihood(&solution, log_determinant);
            if own > best.0 {
                best = (own, solution.iter().map(|own| ratio * own).collect());
            } else if own < best.0 - CLEARLY_BETTER {
                break;
            }
        }
        // A target falls as its row falls short of the query.
        let rate = |(column, deviation): (&Vec<f64>, &f64)| 0.0 - deviation * dot(column, &best.1);
        (best.0, columns.iter().zip(&deviations).map(rate).collect())
    }

    /// The prior standard deviation of each term's rate. A category's levels share one, as do a vector's
    /// coordinates.
    fn deviations(&self, terms: &[Term]) -> Vec<f64> {
        let are_alike = |a: &Term, b: &Term| {
            matches!((a.shape, b.shape), (Shape::Level(_), Shape::Level(_))) || a.shape == b.shape
        };
        let mut deviations = Vec::new();
        for own in terms.chunk_by(|a, b| a.column == b.column) {
            let signal = (self.signal)(own[0].column) / own.chunk_by(are_alike).count() as f64;
            for group in own.chunk_by(are_alike) {
                let mut squares = vec![0.0; group[0].differences.len()];
                for term in group {
                    squares
                        .iter_mut()
                        .zip(&term.differences)
                        .for_each(|(sum, own)| *sum += own * own);
                }
                // Where only a row or two differ, their noise must not be taken for the column's worth.
                let greatest = squares.iter().copied().fold(0.0, f64::max);
                let deviation = (signal / self.mean(&squares).max(greatest / 16.0)).sqrt();
                let deviation = if deviation.is_finite() { deviation } else { 0.0 };
                deviations.extend(group.iter().map(|_| deviation));
            }
        }
        deviations
    }

    fn mean(&self, values: &[f64]) -> f64 {
        weighted_mean(values.iter().copied().zip(self.weights.iter().copied()))
    }

    /// The market's `values` less their mean, each times the root of its weight.
    fn centred(&self, values: &[f64]) -> Vec<f64> {
        let mean = self.mean(values);
        values.iter().zip(&self.weights).map(|(own, weight)| (own - mean) * weight.sqrt()).collect()
    }
}

pub(super) fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}
