//! Calibrates a vote: temperature scaling (Guo and others, 2017), after shrinkage to the class
//! frequencies.
//!
//! With `r` a class's votes over the winner's and `f` its frequency, its probability is in proportion to
//!
//! ```text
//! term = g s / (g s + 1 - s)      s = (r + (1 - r) × shrinkage × f) ^ power
//!                                 g = (f / the greatest f) ^ (1 - power)
//! ```
//!
//! `g` makes the power spread a rare class's probabilities around its frequency, and not push them all to 0.
//! The winner's term is 1 and every other is less. So the class with the most votes is always the most
//! probable, and an explanation of the vote explains the answer.

use libm::{exp, log, pow};

/// The limits of the logarithms of the shrinkage and of the power.
const LIMITS: [(f64, f64); 2] = [(-14.0, 0.0), (-1.5, 1.5)];
/// A loser's term stays this far from 0 and from 1, so that rounding makes no certainty and no tie.
const MARGIN: f64 = 1e-12;
/// The standard deviation of the prior on the power's logarithm. A few rows leave the power near 1.
const POWER_SPREAD: f64 = 0.15;
/// The same with a rare class, whose wide neighbourhoods are known to flatten the vote.
const RARE_POWER_SPREAD: f64 = 0.5;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Tempering {
    pub shrinkage: f64,
    pub power: f64,
}

/// A validation row.
pub(crate) struct Vote {
    pub class: usize,
    pub weight: f64,
    /// The classes that got votes, and their shares.
    pub shares: Box<[(usize, f64)]>,
}

/// A [`Tempering`], ready for some classes.
#[derive(Clone)]
pub(crate) struct Tempered {
    tempering: Tempering,
    frequencies: Vec<f64>,
    gains: Vec<f64>,
    /// Each class's term when it has no votes.
    floors: Vec<f64>,
}

impl Tempering {
    /// Minimises the sum of the log loss and the Brier score of `votes`, by compass search.
    pub fn fit(votes: &[Vote], frequencies: &[f64], has_rare_class: bool) -> Self {
        let spread = if has_rare_class { RARE_POWER_SPREAD } else { POWER_SPREAD };
        let of = |logs: [f64; 2]| Self { shrinkage: exp(logs[0]), power: exp(logs[1]) };
        let loss = |logs: [f64; 2]| {
            of(logs).with(frequencies.to_vec()).loss(votes) + 0.5 * (logs[1] / spread).powi(2)
        };
        let (mut logs, mut step) = ([-3.0, 0.0], 1.0);
        let mut least = loss(logs);
        while step > 0.05 {
            let before = least;
            for moves in [[1.0, 0.0], [-1.0, 0.0], [0.0, 0.2], [0.0, -0.2]] {
                let tried = [0, 1]
                    .map(|at| (logs[at] + step * moves[at]).clamp(LIMITS[at].0, LIMITS[at].1));
                let own = loss(tried);
                if own < least - 1e-3 {
                    (logs, least) = (tried, own);
                }
            }
            step *= if least < before { 1.0 } else { 0.5 };
        }
        of(logs)
    }

    pub fn is_valid(self) -> bool {
        (0.0..=1.0).contains(&self.shrinkage) && (0.1..=10.0).contains(&self.power)
    }

    pub fn with(self, frequencies: Vec<f64>) -> Tempered {
        let greatest = frequencies.iter().copied().fold(0.0, f64::max);
        let gains = frequencies.iter().map(|own| pow(own / greatest, 1.0 - self.power)).collect();
        let mut tempered = Tempered { tempering: self, frequencies, gains, floors: Vec::new() };
        tempered.floors =
            (0..tempered.gains.len()).map(|class| tempered.term(class, 0.0)).collect();
        tempered
    }
}

impl Tempered {
    fn term(&self, class: usize, ratio: f64) -> f64 {
        if ratio == 1.0 {
            return 1.0;
        }
        let Tempering { shrinkage, power } = self.tempering;
        let raised = pow(ratio + (1.0 - ratio) * shrinkage * self.frequencies[class], power);
        let gained = self.gains[class] * raised;
        (gained / (gained + (1.0 - raised))).clamp(MARGIN, 1.0 - MARGIN)
    }

    /// Writes a probability for every class.
    pub fn fill(&self, shares: &[(usize, f64)], out: &mut [f64]) {
        out.copy_from_slice(&self.floors);
        self.terms(shares).for_each(|(class, term)| out[class] = term);
        let total: f64 = out.iter().sum();
        out.iter_mut().for_each(|term| *term /= total);
    }

    fn terms(&self, shares: &[(usize, f64)]) -> impl Iterator<Item = (usize, f64)> {
        let most = shares.iter().map(|&(_, share)| share).fold(f64::MIN_POSITIVE, f64::max);
        let term = move |&(class, share): &(usize, f64)| (class, self.term(class, share / most));
        shares.iter().map(term)
    }

    /// In rows. It takes no time for the classes that a row's neighbours lack.
    fn loss(&self, votes: &[Vote]) -> f64 {
        let floor: f64 = self.floors.iter().sum();
        let floor_squares: f64 = self.floors.iter().map(|floor| floor * floor).sum();
        let loss = |Vote { class, weight, shares }: &Vote| {
            let (mut total, mut squares, mut own) = (floor, floor_squares, self.floors[*class]);
            for (voted, term) in self.terms(shares) {
                total += term - self.floors[voted];
                squares += term * term - self.floors[voted].powi(2);
                own = if voted == *class { term } else { own };
            }
            weight * (log(total / own) + 1.0 - 2.0 * own / total + squares / (total * total))
        };
        let total: f64 = votes.iter().map(|vote| vote.weight).sum();
        let mean_weight = (total / votes.len().max(1) as f64).max(f64::MIN_POSITIVE);
        // As in Jeffreys' prior, half a row had a unanimous vote that was wrong. Otherwise a table
        // with no such row would give certainty.
        votes.iter().map(loss).sum::<f64>() / mean_weight + 0.5 * log(1.0 + floor.recip())
    }
}

/// Each of so many `classes`' share of the weight of `rows`, which are a class and a weight. Every class
/// gets one more row, so that none has 0.
pub(crate) fn frequencies(
    classes: usize,
    rows: impl ExactSizeIterator<Item = (f64, f64)>,
) -> Vec<f64> {
    let (count, mut totals) = (rows.len() as f64, vec![0.0; classes]);
    rows.for_each(|(class, weight)| totals[class as usize] += weight);
    let total: f64 = totals.iter().sum();
    totals.iter().map(|own| (own / total * count + 1.0) / (count + classes as f64)).collect()
}
