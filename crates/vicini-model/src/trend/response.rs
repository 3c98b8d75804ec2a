//! What the trend predicts, and its loss: a generalised linear model's link and deviance.

use libm::log;
use vicini_core::predict::Task;

use crate::data::Store;

/// The commonest classes get an output each. The others share the last.
const MOST_OUTPUTS: usize = 12;
/// No score of a logarithm or of odds is further from 0.
const LARGEST_SCORE: f32 = 16.0;

/// How *scores*, which the trees add up, stand for the target.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Response {
    /// A score is `(target - centre) / scale`, under squared error.
    Identity { centre: f64, scale: f64 },
    /// For skewed amounts: the logarithm of the expected `target / scale`, under Tweedie's deviance with
    /// power 1.5. Effects multiply, zeros are allowed, and the mean needs no correction.
    /// It is never above `most`.
    Log { scale: f64, most: f64 },
    /// Log odds, under log loss. `classes` are cells of the target; one more class holds all the others.
    Classes { classes: Vec<f64> },
}

impl Response {
    /// Those worth trying on these rows, the likeliest first. There is none if their targets are all equal.
    pub fn candidates(store: &Store, task: Task, rows: &[u32]) -> Vec<Self> {
        let mut targets: Vec<f64> =
            rows.iter().map(|&row| store.target().values[row as usize]).collect();
        targets.sort_unstable_by(f64::total_cmp);
        if targets.first() == targets.last() {
            return Vec::new();
        } else if task == Task::Classify {
            let mut classes: Vec<&[f64]> = targets.chunk_by(|a, b| a == b).collect();
            classes.sort_by_key(|own| std::cmp::Reverse(own.len()));
            classes.truncate(classes.len().min(MOST_OUTPUTS) - 1);
            return vec![Self::Classes { classes: classes.iter().map(|own| own[0]).collect() }];
        }
        let mean = |of: &dyn Fn(f64) -> f64| {
            targets.iter().map(|&target| of(target)).sum::<f64>() / targets.len() as f64
        };
        let (centre, range) = (mean(&|target| target), targets[targets.len() - 1] - targets[0]);
        let scale = range * mean(&|target| ((target - centre) / range).powi(2)).sqrt();
        let skewness = mean(&|target| ((target - centre) / scale).powi(3));
        let mut candidates = Vec::new();
        if targets[0] >= 0.0 && skewness > 0.5 && scale > 0.15 * centre {
            candidates.push(Self::Log { scale: centre, most: targets[targets.len() - 1] });
        }
        candidates.push(Self::Identity { centre, scale });
        candidates
    }

    /// How many scores a row has. Two classes need only one.
    pub fn outputs(&self) -> usize {
        match self {
            Self::Classes { classes } if classes.len() > 1 => classes.len() + 1,
            _ => 1,
        }
    }

    /// What the mean of one output should be for a row with this target.
    pub fn observed(&self, target: f64, output: usize) -> f32 {
        match self {
            Self::Identity { centre, scale } => ((target - centre) / scale).clamp(-1e6, 1e6) as f32,
            Self::Log { scale, .. } => (target / scale).clamp(0.0, 1e6) as f32,
            Self::Classes { classes } => {
                let class = classes.iter().position(|&class| class == target);
                f32::from(class.unwrap_or(classes.len()) == output)
            }
        }
    }

    /// A mean in the target's own units, or a probability.
    pub fn unscaled(&self, mean: f32) -> f64 {
        match self {
            Self::Identity { centre, scale } => centre + scale * f64::from(mean),
            Self::Log { scale, most } => (scale * f64::from(mean)).min(*most),
            Self::Classes { .. } => f64::from(mean),
        }
    }

    /// The score that gives this mean.
    pub fn score(&self, mean: f64) -> f32 {
        let positive = mean.max(1e-6);
        (match self {
            Self::Identity { .. } => mean,
            Self::Classes { .. } if self.outputs() == 1 => log(positive / (1.0 - mean).max(1e-6)),
            _ => log(positive),
        }) as f32
    }

    /// Turns scores into means. Both lie one output after another.
    #[inline(always)]
    pub fn invert(&self, scores: &mut [f32]) {
        if let Self::Identity { .. } = self {
            return;
        }
        scores.iter_mut().for_each(|score| *score = exp(*score));
        match (self, self.outputs()) {
            (Self::Classes { .. }, 1) => scores.iter_mut().for_each(|odds| *odds /= 1.0 + *odds),
            (Self::Classes { .. }, outputs) => {
                let mut totals = vec![0.0; scores.len() / outputs];
                for output in scores.chunks(totals.len()) {
                    totals.iter_mut().zip(output).for_each(|(total, odds)| *total += odds);
                }
                for output in scores.chunks_mut(totals.len()) {
                    output.iter_mut().zip(&totals).for_each(|(odds, total)| *odds /= total);
                }
            }
            _ => {}
        }
    }

    /// For each mean, the loss's downhill slope in the score and its expected curvature, times the weight.
    #[inline(always)]
    pub fn derivatives(
        &self,
        means: &[f32],
        observed: &[f32],
        weights: &[f32],
        out: &mut [[f32; 2]],
    ) {
        let rows = out.iter_mut().zip(means.iter().zip(observed).zip(weights));
        match self {
            Self::Identity { .. } => rows
                .for_each(|(out, ((mean, own), &weight))| *out = [weight * (own - mean), weight]),
            Self::Log { .. } => rows.for_each(|(out, ((mean, own), weight))| {
                *out = [weight * (own - mean) / mean.sqrt(), weight * mean.sqrt()]
            }),
            Self::Classes { .. } => rows.for_each(|(out, ((mean, own), weight))| {
                *out = [weight * (own - mean), weight * mean * (1.0 - mean)]
            }),
        }
    }

    /// One output's part of the deviance.
    pub fn loss(&self, mean: f32, observed: f32) -> f64 {
        let (mean, observed) = (f64::from(mean), f64::from(observed));
        match self {
            Self::Identity { .. } => (mean - observed).powi(2),
            Self::Log { .. } => 4.0 * (mean.sqrt() - observed.sqrt()).powi(2) / mean.sqrt(),
            Self::Classes { .. } if observed == 1.0 => -2.0 * log(mean.max(1e-7)),
            Self::Classes { .. } if self.outputs() == 1 => -2.0 * log((1.0 - mean).max(1e-7)),
            Self::Classes { .. } => 0.0,
        }
    }
}

/// Within 1e-4 of `e^score`, by a series and repeated squaring. It vectorises, and is the same on every CPU.
#[inline(always)]
fn exp(score: f32) -> f32 {
    let x = score.clamp(-LARGEST_SCORE, LARGEST_SCORE) / 64.0;
    let series = 1.0 + x * (1.0 + x * (0.5 + x * (1.0 / 6.0 + x * (1.0 / 24.0 + x / 120.0))));
    (0..6).fold(series, |power, _| power * power)
}
