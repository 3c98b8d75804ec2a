//! Gradient descent on the logarithms of the features' weights, with the neighbours held fixed.

use fearless_simd::{Simd, dispatch};
use fearless_simd_macros::simd;
use libm::exp;

use crate::error::Result;
use crate::predict::quantile;
use crate::runtime::Crew;

const STEPS: usize = 10;
pub(super) const NEIGHBOURS: usize = 48;
type Lanes = [f32; NEIGHBOURS];

/// One sampled row and its neighbours.
pub(super) struct Example {
    pub weight: f32,
    /// Each neighbour's error as a prediction: its target less the row's, or 1 for another class.
    pub errors: Lanes,
    /// Each neighbour's row weight; 0 where there is no neighbour.
    pub votes: Lanes,
    /// For each feature, under the weights of the search.
    pub gaps: Vec<Lanes>,
}

/// The logarithm of the factor to start from. At first it puts a typical 11th neighbour at distance
/// 4, where the softmax is neither flat nor all on one row.
pub(super) fn starting_point(examples: &[Example], is_first: bool) -> Option<f64> {
    let distance =
        |example: &Example| example.gaps.iter().map(|gaps| f64::from(gaps[10])).sum::<f64>();
    let mut distances: Vec<f64> =
        examples.iter().map(distance).filter(|&distance| distance > 0.0).collect();
    (!distances.is_empty())
        .then(|| if is_first { libm::log(4.0 / quantile(&mut distances, 0.5)) } else { 0.0 })
}

/// Each step moves a weight by up to `rate`, and by less the less sure the sample is of its slope. So
/// a small or noisy table leaves the weights near where they began.
pub(super) fn minimise(
    examples: &[Example],
    mut logs: Vec<f64>,
    rate: f64,
    crew: &Crew,
) -> Result<Vec<f64>> {
    // Of a fixed size, so that threads do not change the sums. Their spread gives a slope's error.
    let groups = || examples.chunks(examples.len().div_ceil(40));
    let nanos = (examples.len() * (100 + 15 * logs.len())) as f64;
    let (mut moves, mut softness) = (vec![0.0; logs.len()], None);
    for _ in 0..=STEPS {
        let factors: Vec<f32> = logs.iter().map(|&log| exp(log) as f32).collect();
        let parts = crew.map(nanos, groups(), |examples| {
            Ok(dispatch!(crew.level(), simd => accumulate(simd, examples, &factors, softness.unwrap_or(0.0))))
        })?;
        // The first pass only measures the errors.
        if softness.is_none() {
            let total_weight: f32 = examples.iter().map(|example| example.weight).sum();
            let mean_error = parts.iter().map(|(loss, _)| loss).sum::<f64>() as f32 / total_weight;
            softness = Some(3.0 * mean_error);
            continue;
        }
        for (feature, (log, last_move)) in logs.iter_mut().zip(&mut moves).enumerate() {
            let slopes = parts.iter().map(|(_, slopes)| slopes[feature]);
            let slope: f64 = slopes.clone().sum();
            let error =
                slopes.map(|part| (part - slope / parts.len() as f64).powi(2)).sum::<f64>().sqrt();
            // The extra is a slight pull towards 0, which removes features that make no difference.
            let sureness = if error > 0.0 { slope / error + 0.3 } else { 0.0 };
            *last_move = 0.5 * *last_move + 0.5 * sureness / (sureness * sureness + 9.0).sqrt();
            *log -= rate * *last_move;
        }
    }
    Ok(logs)
}

/// The loss, and its slope in each factor. It is `sqrt(error² + softness²)`: the square would let a
/// few large errors decide every weight.
#[simd]
fn accumulate<S: Simd>(
    _: S,
    examples: &[Example],
    factors: &[f32],
    softness: f32,
) -> (f64, Vec<f64>) {
    #[inline(always)]
    fn fold(lanes: &Lanes, combine: impl Fn(f32, f32) -> f32) -> f32 {
        let vectors = lanes.as_chunks::<8>().0;
        let mut folded = vectors[0];
        for vector in &vectors[1..] {
            (0..8).for_each(|lane| folded[lane] = combine(folded[lane], vector[lane]));
        }
        folded[1..].iter().fold(folded[0], |a, &b| combine(a, b))
    }
    let (mut loss, mut slopes) = (0.0, vec![[0.0; NEIGHBOURS]; factors.len()]);
    for Example { weight, errors, votes, gaps } in examples {
        let mut distances = [0.0; NEIGHBOURS];
        for (gaps, factor) in gaps.iter().zip(factors) {
            (0..NEIGHBOURS).for_each(|lane| distances[lane] += gaps[lane] * factor);
        }
        let nearest = fold(&distances, |a, b| if b < a { b } else { a });
        let (mut shares, mut terms) = ([0.0; NEIGHBOURS], [0.0; NEIGHBOURS]);
        for lane in 0..NEIGHBOURS {
            // (1 - x/64)^64 stands in for exp(-x): it vectorises, and is the same on every CPU.
            let base = 1.0 - (distances[lane] - nearest) / 64.0;
            shares[lane] = (0..6)
                .fold(if base > 0.7 { base } else { 0.0 }, |power, _| power * power)
                * votes[lane];
            terms[lane] = shares[lane] * errors[lane];
        }
        let total = fold(&shares, |a, b| a + b);
        let error = fold(&terms, |a, b| a + b) / total;
        let size = (error * error + softness * softness).sqrt().max(1e-20);
        loss += f64::from(weight * size);
        let factor = -weight * error / size / total;
        (0..NEIGHBOURS)
            .for_each(|lane| terms[lane] = factor * shares[lane] * (errors[lane] - error));
        for (slopes, gaps) in slopes.iter_mut().zip(gaps) {
            (0..NEIGHBOURS).for_each(|lane| slopes[lane] += terms[lane] * gaps[lane]);
        }
    }
    (loss, slopes.iter().map(|slopes| slopes.iter().map(|&slope| f64::from(slope)).sum()).collect())
}
