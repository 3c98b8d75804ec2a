//! The size of error to expect for a row: a generalised additive model of the logarithm of that size.
//!
//! It is a product of powers of the row's [`Difficulty`], and of a factor for its prediction and for
//! each of its cells. It is fitted by backfitting, so that in every segment a like share of the errors
//! is large. Empirical Bayes shrinks each factor, and drops a column that shows no more than chance.

use libm::{exp, log};
use vicini_core::statistics::{design_effect, quantile};

use super::Difficulty;
use super::knots::{Knots, Position};
use crate::data::{Kind, Store};

const SWEEPS: usize = 8;
/// After this many sweeps the powers are damped and then fixed. Full powers would give every row the same
/// coverage, but at a high price in width for the few hardest. The factors then restore each segment's.
const SWEEPS_FOR_POWERS: usize = 4;
const DAMPING: [f64; 2] = [0.7, 0.45];
/// With more columns, fitting takes long and gains little.
const MOST_COLUMNS: usize = 64;
/// For the spread and the distance: what is added to each, as a share of its mean, so that none is 0.
const FLOORS: [f64; 2] = [0.1, 0.1];
/// Their powers where there are too few rows to tell, and the variance of that guess.
const USUAL_POWERS: [f64; 2] = [0.55, 0.15];
const POWER_VARIANCE: f64 = 0.05;

/// What the scale of a row's error is read from.
#[derive(Clone, Copy)]
pub(crate) struct Case<'a> {
    pub prediction: f64,
    pub difficulty: Difficulty,
    /// Its value in the model's column at a position.
    pub cell: &'a dyn Fn(usize) -> f64,
}

/// One validation row.
#[derive(Clone, Copy)]
pub(crate) struct Observed {
    pub row: usize,
    pub target: f64,
    pub prediction: f64,
    pub difficulty: Difficulty,
}

#[derive(Clone)]
pub(super) struct Scale {
    means: [f64; 2],
    powers: [f64; 2],
    terms: Vec<Term>,
    /// Roughly how many numbers were fitted.
    pub parameters: f64,
}

#[derive(Clone)]
struct Term {
    /// `None` for the prediction.
    column: Option<usize>,
    /// `None` for categories, whose first slot is for missing cells.
    knots: Option<Knots>,
    factors: Vec<f64>,
    parameters: f64,
}

impl Term {
    fn position(&self, value: f64) -> Position {
        match &self.knots {
            Some(knots) => knots.position(value),
            None if value < 0.0 => Position { slot: u32::MAX, share: 0.0 },
            None => Position { slot: (value + 1.0) as u32, share: 0.0 },
        }
    }

    fn factor(&self, position: Position) -> f64 {
        position.between(|slot| self.factors.get(slot).copied().unwrap_or(1.0))
    }

    /// One Newton step for each slot, and then the shrinkage.
    fn refit(&mut self, positions: &[Position], scores: &Scores) {
        let mut sums = vec![(0.0, 0.0); self.factors.len() + 1];
        for (&Position { slot, share }, score) in positions.iter().zip(&scores.values) {
            for (slot, weight) in [(slot, 1.0 - f64::from(share)), (slot + 1, share.into())] {
                let (sum, count) = &mut sums[slot as usize];
                (*sum, *count) = (*sum + weight * score, *count + weight);
            }
        }
        let estimate = |(factor, (sum, count)): (&f64, (f64, f64))| match count > 0.0 {
            true => (log(*factor) + (sum / count).clamp(-1.0, 1.0), count / scores.variance),
            false => (0.0, 0.0),
        };
        let estimates: Vec<(f64, f64)> = self.factors.iter().zip(sums).map(estimate).collect();
        let total: f64 = estimates.iter().map(|(_, precision)| precision).sum();
        let centre =
            estimates.iter().map(|(effect, precision)| effect * precision).sum::<f64>() / total;
        let chi_squared: f64 =
            estimates.iter().map(|(effect, precision)| (effect - centre).powi(2) * precision).sum();
        let freedom =
            estimates.iter().filter(|(_, precision)| *precision > 0.0).count() as f64 - 1.0;
        let is_real = chi_squared > freedom + 2.5 * (2.0 * freedom).sqrt() && freedom > 0.0;
        let prior = if is_real { (chi_squared - freedom) / total } else { 0.0 };
        // Numbers mostly restate the difficulty, whose damping they would undo.
        let damping = if self.column.is_some() && self.knots.is_some() { DAMPING[0] } else { 1.0 };
        self.parameters = 0.0;
        for (factor, (effect, precision)) in self.factors.iter_mut().zip(estimates) {
            // One level that stands far out is not shrunk as if all were alike.
            let own =
                if is_real { prior.max((effect - centre).powi(2) - 9.0 / precision) } else { 0.0 };
            let kept = damping * own * precision / (own * precision + 1.0);
            (*factor, self.parameters) = (exp(kept * (effect - centre)), self.parameters + kept);
        }
    }
}

/// For each row, by how much the logarithm of its scale should grow, on its evidence alone.
struct Scores {
    values: Vec<f64>,
    /// Their variance, times the design effect.
    variance: f64,
}

impl Scores {
    /// The score is a smooth step at `large`, so that it follows the tail and no outlier can rule it.
    fn of(ratios: &[f64], large: f64, design_effect: f64) -> Self {
        let step = |ratio: &f64| 1.0 - 1.0 / (1.0 + (ratio / large).powi(3));
        let (mut values, count) =
            (ratios.iter().map(step).collect::<Vec<_>>(), ratios.len() as f64);
        let mean = values.iter().sum::<f64>() / count;
        let slope = (3.0 * values.iter().map(|step| step * (1.0 - step)).sum::<f64>() / count)
            .max(0.5 * mean)
            .max(1e-9);
        values.iter_mut().for_each(|value| *value = (*value - mean) / slope);
        let variance =
            design_effect * values.iter().map(|value| value * value).sum::<f64>() / count;
        Self { values, variance: variance.max(1e-6) }
    }
}

impl Scale {
    /// `columns` are those that it may read. Rows that share one of `clusters` count for less.
    pub fn fit(observed: &[Observed], clusters: &[u64], store: &Store, columns: &[usize]) -> Self {
        let count = observed.len() as f64;
        let parts = |row: &Observed| [row.difficulty.spread, row.difficulty.distance];
        let means =
            [0, 1].map(|part| observed.iter().map(|row| parts(row)[part]).sum::<f64>() / count);
        let mut scale = Self { means, powers: USUAL_POWERS, terms: Vec::new(), parameters: 0.0 };
        let logs: Vec<[f64; 2]> = observed.iter().map(|row| scale.logs(row.difficulty)).collect();
        let ratio = |row: &Observed| {
            (row.target - row.prediction).abs() / scale.of_difficulty(row.difficulty)
        };
        let mut ratios: Vec<f64> = observed.iter().map(ratio).collect();
        let large = |ratios: &[f64]| {
            quantile(&mut ratios.to_vec(), 0.88).max(ratios.iter().sum::<f64>() / count)
        };
        if !large(&ratios).is_normal() {
            return scale;
        }
        let dependence = design_effect(&Scores::of(&ratios, large(&ratios), 1.0).values, clusters);

        let knots = ((count / dependence / 250.0) as usize).clamp(2, 10);
        let term = |column: Option<usize>| {
            let stored = column.map(|column| &store.columns[column]);
            let values = || {
                observed
                    .iter()
                    .map(|row| stored.map_or(row.prediction, |stored| stored.values[row.row]))
            };
            let (knots, slots) = match stored.filter(|stored| stored.kind == Kind::Text) {
                Some(stored) => (None, stored.levels.len()),
                None => (Some(Knots::spanning(values(), knots)), knots),
            };
            let term = Term { column, knots, factors: vec![1.0; slots + 1], parameters: 0.0 };
            (values().map(|value| term.position(value)).collect::<Vec<_>>(), term)
        };
        let mut terms: Vec<_> = [None]
            .into_iter()
            .chain(columns.iter().copied().map(Some).take(MOST_COLUMNS))
            .map(term)
            .collect();

        for sweep in 0..SWEEPS {
            let large = large(&ratios);
            for part in (0..2).filter(|_| sweep <= SWEEPS_FOR_POWERS) {
                let scores = Scores::of(&ratios, large, dependence);
                let centre = logs.iter().map(|logs| logs[part]).sum::<f64>() / count;
                let offsets = || logs.iter().map(|logs| logs[part] - centre);
                let slope = offsets()
                    .zip(&scores.values)
                    .map(|(offset, score)| offset * score)
                    .sum::<f64>();
                let pull = scores.variance / POWER_VARIANCE;
                let step = (slope + pull * (USUAL_POWERS[part] - scale.powers[part]))
                    / (offsets().map(|offset| offset * offset).sum::<f64>() + pull);
                let damping = if sweep == SWEEPS_FOR_POWERS { DAMPING[part] } else { 1.0 };
                let step =
                    damping * (scale.powers[part] + step).clamp(0.0, 1.2) - scale.powers[part];
                ratios
                    .iter_mut()
                    .zip(offsets())
                    .for_each(|(ratio, offset)| *ratio *= exp(-step * offset));
                scale.powers[part] += step;
            }
            for (positions, term) in &mut terms {
                let before = term.clone();
                term.refit(positions, &Scores::of(&ratios, large, dependence));
                if before.parameters + term.parameters > 0.0 {
                    let change =
                        |&position: &Position| before.factor(position) / term.factor(position);
                    ratios
                        .iter_mut()
                        .zip(positions.iter().map(change))
                        .for_each(|(ratio, change)| *ratio *= change);
                }
            }
            terms.retain(|(_, term)| sweep < 2 || term.parameters > 0.0);
        }
        scale.terms = terms.into_iter().map(|(_, term)| term).collect();
        scale.parameters = dependence * scale.terms.iter().map(|term| term.parameters).sum::<f64>();
        scale
    }

    fn logs(&self, Difficulty { spread, distance }: Difficulty) -> [f64; 2] {
        let relative = |part: usize, value: f64| {
            if self.means[part] > 0.0 { log(value / self.means[part] + FLOORS[part]) } else { 0.0 }
        };
        [relative(0, spread), relative(1, distance)]
    }

    fn of_difficulty(&self, difficulty: Difficulty) -> f64 {
        let [spread, distance] = self.logs(difficulty);
        exp(self.powers[0] * spread + self.powers[1] * distance)
    }

    pub fn of(&self, Case { prediction, difficulty, cell }: Case<'_>) -> f64 {
        let factor = |term: &Term| term.factor(term.position(term.column.map_or(prediction, cell)));
        self.of_difficulty(difficulty) * self.terms.iter().map(factor).product::<f64>()
    }
}
