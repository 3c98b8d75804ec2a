//! Makes a grid add up to the prediction, by raking (Deville and Särndal 1992): each row's weight and
//! each column's adjustments are multiplied by a positive factor, so no sign can change.

use super::rates::dot;

/// How far a rate is trusted, as its relative standard error. It decides how much of the change falls on
/// the rates, and how much on the weights.
const RATE_ERROR: f64 = 0.3;
/// The logarithms of the greatest factors. A column's may fall as far as 0.
const MOST_FOR_A_WEIGHT: f64 = 2.5;
const MOST_FOR_A_COLUMN: f64 = 1.1;

/// Some rows, with what each column adds to their targets.
pub(super) struct Worksheet {
    pub targets: Vec<f64>,
    /// Positive, and summing to 1.
    pub weights: Vec<f64>,
    /// For each column, one for each row.
    pub adjustments: Vec<Vec<f64>>,
}

struct Raked {
    weights: Vec<f64>,
    factors: Vec<f64>,
    values: Vec<f64>,
}

impl Worksheet {
    /// Returns what each column's adjustments were multiplied by, and what is still missing from
    /// `prediction`. That is 0, or else nothing was changed.
    pub fn reconcile(&mut self, prediction: f64) -> (Vec<f64>, f64) {
        let unchanged = vec![1.0; self.adjustments.len()];
        let values = self.values(&unchanged);
        let size = self.targets.iter().fold(prediction.abs(), |size, own| size.max(own.abs()));
        let gap = prediction - dot(&self.weights, &values);
        if gap.abs() <= 1e-14 * size {
            return (unchanged, 0.0);
        }

        let nets: Vec<f64> = self.adjustments.iter().map(|own| dot(&self.weights, own)).collect();
        let falls_short = |multiplier: f64| {
            let Raked { weights, values, .. } = self.raked(multiplier, &nets);
            (prediction - dot(&weights, &values)) * gap.signum() > 0.0
        };

        // Newton's first step, doubled until it passes the prediction. Then bisection.
        let step = gap / (self.variance(&values) + RATE_ERROR.powi(2) * dot(&nets, &nets));
        let mut steps = (0..10).map(|doublings| step * f64::from(1 << doublings));
        let Some(mut far) = steps.find(|&step| step.is_finite() && !falls_short(step)) else {
            return (unchanged, gap);
        };
        let mut near = 0.0_f64;
        for _ in 0..52 {
            let middle = near.midpoint(far);
            *(if falls_short(middle) { &mut near } else { &mut far }) = middle;
        }
        let Raked { weights, factors, .. } = self.raked(far, &nets);
        self.weights = weights;
        for (amounts, factor) in self.adjustments.iter_mut().zip(&factors) {
            amounts.iter_mut().for_each(|amount| *amount *= factor);
        }
        (factors, 0.0)
    }

    /// A positive Lagrange `multiplier` favours the columns whose `nets` raise the mean, and the rows that
    /// are then above it.
    fn raked(&self, multiplier: f64, nets: &[f64]) -> Raked {
        let power = |net| f64::min(multiplier * RATE_ERROR.powi(2) * net, MOST_FOR_A_COLUMN);
        let factors: Vec<f64> = nets.iter().map(|net| libm::exp(power(net))).collect();
        let values = self.values(&factors);
        // Held within two standard deviations, so that an outlier cannot gain all the weight.
        let (mean, limit) = (dot(&self.weights, &values), 2.0 * self.variance(&values).sqrt());
        let tilt = |(weight, value): (&f64, &f64)| {
            let power = multiplier * (value - mean).min(limit).max(-limit);
            weight * libm::exp(power.clamp(-MOST_FOR_A_WEIGHT, MOST_FOR_A_WEIGHT))
        };
        let mut weights: Vec<f64> = self.weights.iter().zip(&values).map(tilt).collect();
        let total: f64 = weights.iter().sum();
        weights.iter_mut().for_each(|weight| *weight /= total);
        Raked { weights, factors, values }
    }

    fn variance(&self, values: &[f64]) -> f64 {
        let mean = dot(&self.weights, values);
        values.iter().zip(&self.weights).map(|(own, weight)| weight * (own - mean).powi(2)).sum()
    }

    /// The adjusted targets, with each column's adjustments times its factor.
    fn values(&self, factors: &[f64]) -> Vec<f64> {
        let mut values = self.targets.clone();
        for (amounts, factor) in self.adjustments.iter().zip(factors) {
            values.iter_mut().zip(amounts).for_each(|(value, amount)| *value += factor * amount);
        }
        values
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sheet() -> Worksheet {
        Worksheet {
            targets: vec![100.0, 120.0, 90.0],
            weights: vec![0.5, 0.3, 0.2],
            adjustments: vec![vec![10.0, -5.0, 15.0], vec![0.0, -2.0, 0.0]],
        }
    }

    #[test]
    fn raking_reaches_the_prediction_and_keeps_every_sign() {
        for prediction in [99.0, 108.0, 109.9, 112.0, 125.0] {
            let mut raked = sheet();
            let (factors, remainder) = raked.reconcile(prediction);
            assert!((dot(&raked.weights, &raked.values(&[1.0; 2])) - prediction).abs() < 1e-12);
            assert!(remainder == 0.0 && raked.weights.iter().chain(&factors).all(|&own| own > 0.0));
        }
    }

    #[test]
    fn a_prediction_out_of_reach_leaves_a_remainder() {
        let mut raked = sheet();
        let (_, remainder) = raked.reconcile(1000.0);
        assert!((remainder - 890.1).abs() < 1e-9 && raked.weights == sheet().weights);
    }
}
