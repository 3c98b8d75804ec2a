//! Fits a booster's linear start by conjugate gradients. Stopping early regularises it, as in partial least
//! squares.

use fearless_simd::{Simd, dispatch};

use super::learner::Learner;
use super::response::Response;
use super::terms::Shape;

pub(super) const MOST_STEPS: usize = 80;
/// An indicator is smaller than a standardised number, so its steps are this many times longer.
const INDICATOR_GAIN: f32 = 4.0;

/// How the linear start was fitted.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Start {
    pub steps: usize,
    /// The share of the fitted effects that is kept.
    pub kept: f32,
}

/// What one step leaves to the next.
pub(super) struct LastStep {
    gradient: Vec<f32>,
    direction: Vec<f32>,
    /// The gradient's squared length, after preconditioning.
    size: f32,
}

impl Learner<'_> {
    /// Takes one step.
    pub fn step(&mut self) {
        dispatch!(self.level, simd => self.step_with(simd));
    }

    #[inline(always)]
    fn step_with<S: Simd>(&mut self, _: S) {
        self.differentiate();
        let (design, basis) = (self.design, self.design.basis);
        let mut gradient = Vec::new();
        for derivatives in self.derivatives.chunks(design.len()) {
            let slopes: Vec<f32> = derivatives.iter().map(|own| own[0]).collect();
            gradient.push(slopes.iter().sum());
            for (term, values) in basis.terms.iter().zip(&design.values) {
                let Shape::Levels { count } = term.shape else {
                    gradient.push(dot(values, &slopes));
                    continue;
                };
                let first = gradient.len();
                gradient.resize(first + count, 0.0);
                for (&level, slope) in
                    values.iter().zip(&slopes).filter(|(level, _)| **level >= 0.0)
                {
                    gradient[first + level as usize] += slope;
                }
            }
        }
        let mut direction = gradient.clone();
        for own in direction.chunks_mut(basis.width()) {
            let mut first = 1;
            for term in &basis.terms {
                if let Shape::Levels { count } = term.shape {
                    own[first..][..count].iter_mut().for_each(|slope| *slope *= INDICATOR_GAIN);
                }
                first += term.width();
            }
        }
        let size = dot(&gradient, &direction);
        if let Some(last) = &self.last_step {
            // Polak and Ribière's rule.
            let kept = ((size - dot(&last.gradient, &direction)) / last.size).max(0.0);
            direction.iter_mut().zip(&last.direction).for_each(|(own, last)| *own += kept * last);
        }
        let mut changes = vec![0.0; self.scores.len()];
        for (changes, direction) in
            changes.chunks_mut(design.len()).zip(direction.chunks(basis.width()))
        {
            basis.add_linear(direction, &design.values, changes);
        }
        let curved: Vec<f32> =
            changes.iter().zip(&self.derivatives).map(|(change, own)| change * own[1]).collect();
        let mut length = dot(&gradient, &direction) / dot(&curved, &changes);
        if !matches!(basis.response, Response::Identity { .. }) {
            // Newton's step is only trusted nearby.
            let largest =
                changes.iter().zip(&self.weights).fold(0.0, |most: f32, (own, &weight)| {
                    most.max(own.abs() * f32::from(weight > 0.0))
                });
            length = length.min(3.0 / largest) * if design.observed.len() > 1 { 0.7 } else { 1.0 };
        }
        if length.is_finite() {
            self.scores
                .iter_mut()
                .zip(changes)
                .for_each(|(score, change)| *score += length * change);
            let coefficients = self.booster.coefficients.iter_mut().flatten();
            coefficients.zip(&direction).for_each(|(own, change)| *own += length * change);
        }
        self.last_step = Some(LastStep { gradient, direction, size });
    }
}

/// In a fixed order, so that every CPU gives the same bits.
#[inline(always)]
fn dot(a: &[f32], b: &[f32]) -> f32 {
    let (count, mut sums) = (a.len().min(b.len()), [0.0; 16]);
    let ((a, a_rest), (b, b_rest)) = (a[..count].as_chunks::<16>(), b[..count].as_chunks::<16>());
    for (a, b) in a.iter().zip(b) {
        (0..16).for_each(|lane| sums[lane] += a[lane] * b[lane]);
    }
    sums.iter().sum::<f32>() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f32>()
}
