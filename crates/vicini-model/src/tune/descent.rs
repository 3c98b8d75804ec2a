//! Gradient descent on the logarithms of the features' weights, with the neighbours held fixed.

use fearless_simd::{Simd, dispatch};
use libm::exp;
use vicini_core::Result;
use vicini_core::runtime::Executor;
use vicini_core::statistics::quantile;

const STEPS: usize = 10;
/// The examples are summed in this many parts, whatever the threads. Their spread gives a sum's error.
const PARTS: usize = 40;
pub(super) const NEIGHBOURS: usize = 48;
type PerNeighbour = [f32; NEIGHBOURS];

/// One sampled row and its neighbours.
pub(super) struct Example {
    pub weight: f32,
    /// Each neighbour's error as a prediction: its target less the row's, or 1 for another class.
    pub errors: PerNeighbour,
    /// Each neighbour's row weight; 0 where there is no neighbour.
    pub row_weights: PerNeighbour,
    /// For each feature, the absolute differences from the row, under the weights of the search.
    pub differences: Vec<PerNeighbour>,
}

/// The logarithm of the factor to start from. At first it puts a typical 11th neighbour at distance
/// 4, where the softmax is neither flat nor all on one row.
pub(super) fn starting_point(examples: &[Example], is_first: bool) -> Option<f64> {
    let distance = |example: &Example| {
        example.differences.iter().map(|differences| f64::from(differences[10])).sum::<f64>()
    };
    let mut distances: Vec<f64> =
        examples.iter().map(distance).filter(|&distance| distance > 0.0).collect();
    (!distances.is_empty())
        .then(|| if is_first { libm::log(4.0 / quantile(&mut distances, 0.5)) } else { 0.0 })
}

/// Each step moves a log weight by up to `rate`, with momentum, and by less where its slope has a
/// small t statistic. So a small or noisy table leaves the weights near where they began.
pub(super) fn minimise(
    examples: &[Example],
    mut logs: Vec<f64>,
    rate: f64,
    executor: &Executor,
) -> Result<Vec<f64>> {
    let groups = || examples.chunks(examples.len().div_ceil(PARTS));
    let nanos = (examples.len() * (100 + 15 * logs.len())) as f64;
    let (mut moves, mut delta) = (vec![0.0; logs.len()], None);
    for _ in 0..=STEPS {
        let factors: Vec<f32> = logs.iter().map(|&log| exp(log) as f32).collect();
        let parts = executor.map(nanos, groups(), |examples| {
            Ok(dispatch!(executor.level(), simd => accumulate(simd, examples, &factors, delta.unwrap_or(0.0))))
        })?;
        // The first pass only measures the errors.
        if delta.is_none() {
            let total_weight: f32 = examples.iter().map(|example| example.weight).sum();
            let mean_error = parts.iter().map(|(loss, _)| loss).sum::<f64>() as f32 / total_weight;
            delta = Some(3.0 * mean_error);
            continue;
        }
        for (feature, (log, last_move)) in logs.iter_mut().zip(&mut moves).enumerate() {
            let slopes = parts.iter().map(|(_, gradient)| gradient[feature]);
            // The extra is a slight pull towards 0, which removes features that make no difference.
            let t_statistic = t_statistic(slopes).map_or(0.0, |own| own + 0.3);
            *last_move =
                0.5 * *last_move + 0.5 * t_statistic / (t_statistic * t_statistic + 9.0).sqrt();
            *log -= rate * *last_move;
        }
    }
    Ok(logs)
}

/// Backward elimination. Each of `needed` is a feature's position, and the t statistic by which the loss
/// must rise without it. Returns whether to keep each of so many `features`.
pub(super) fn worth_keeping(
    examples: &[Example],
    features: usize,
    needed: &[(usize, f64)],
    executor: &Executor,
) -> Result<Vec<bool>> {
    let mut factors = vec![1.0; features];
    let losses = |factors: &[f32], delta: f32| {
        let nanos = (examples.len() * (100 + 15 * features)) as f64;
        executor.map(nanos, examples.chunks(examples.len().div_ceil(PARTS).max(1)), |examples| {
            Ok(dispatch!(executor.level(), simd => accumulate(simd, examples, factors, delta)).0)
        })
    };
    let total_weight: f32 = examples.iter().map(|example| example.weight).sum();
    let delta = 3.0 * losses(&factors, 0.0)?.iter().sum::<f64>() as f32 / total_weight;
    let mut with = losses(&factors, delta)?;
    for &(feature, needed) in needed {
        // Where it has chosen nearly all the neighbours, they cannot show what it is worth.
        let differences = examples.iter().flat_map(|example| &example.differences[feature]);
        let is_testable = 5 * differences.filter(|&&difference| difference > 0.0).count()
            > examples.len() * NEIGHBOURS;
        if !is_testable || factors.iter().filter(|&&factor| factor > 0.0).count() == 1 {
            continue;
        }
        factors[feature] = 0.0;
        let without = losses(&factors, delta)?;
        match t_statistic(without.iter().zip(&with).map(|(without, with)| without - with)) {
            Some(rise) if rise > needed => factors[feature] = 1.0,
            _ => with = without,
        }
    }
    Ok(factors.into_iter().map(|factor| factor > 0.0).collect())
}

/// That of the sum of independent `parts`, or `None` if they are all equal.
fn t_statistic(parts: impl ExactSizeIterator<Item = f64> + Clone) -> Option<f64> {
    let (sum, count) = (parts.clone().sum::<f64>(), parts.len() as f64);
    let error = parts.map(|part| (part - sum / count).powi(2)).sum::<f64>().sqrt();
    (error > 0.0).then(|| sum / error)
}

/// The pseudo-Huber loss `sqrt(error² + delta²)`, and its gradient in the factors. The squared error
/// would let a few large errors decide every weight.
#[inline(always)]
fn accumulate<S: Simd>(_: S, examples: &[Example], factors: &[f32], delta: f32) -> (f64, Vec<f64>) {
    #[inline(always)]
    fn fold(lanes: &PerNeighbour, combine: impl Fn(f32, f32) -> f32) -> f32 {
        let vectors = lanes.as_chunks::<8>().0;
        let mut folded = vectors[0];
        for vector in &vectors[1..] {
            (0..8).for_each(|lane| folded[lane] = combine(folded[lane], vector[lane]));
        }
        folded[1..].iter().fold(folded[0], |a, &b| combine(a, b))
    }
    let (mut loss, mut gradient) = (0.0, vec![[0.0; NEIGHBOURS]; factors.len()]);
    for Example { weight, errors, row_weights, differences } in examples {
        let mut distances = [0.0; NEIGHBOURS];
        for (differences, factor) in differences.iter().zip(factors) {
            (0..NEIGHBOURS).for_each(|lane| distances[lane] += differences[lane] * factor);
        }
        let nearest = fold(&distances, |a, b| if b < a { b } else { a });
        let (mut softmax, mut terms) = ([0.0; NEIGHBOURS], [0.0; NEIGHBOURS]);
        for lane in 0..NEIGHBOURS {
            // (1 - x/64)^64 stands in for exp(-x): it vectorises, and is the same on every CPU.
            let base = 1.0 - (distances[lane] - nearest) / 64.0;
            softmax[lane] = (0..6)
                .fold(if base > 0.7 { base } else { 0.0 }, |power, _| power * power)
                * row_weights[lane];
            terms[lane] = softmax[lane] * errors[lane];
        }
        let total = fold(&softmax, |a, b| a + b);
        let error = fold(&terms, |a, b| a + b) / total;
        let size = (error * error + delta * delta).sqrt().max(1e-20);
        loss += f64::from(weight * size);
        let factor = -weight * error / size / total;
        (0..NEIGHBOURS)
            .for_each(|lane| terms[lane] = factor * softmax[lane] * (errors[lane] - error));
        for (gradient, differences) in gradient.iter_mut().zip(differences) {
            (0..NEIGHBOURS).for_each(|lane| gradient[lane] += terms[lane] * differences[lane]);
        }
    }
    (
        loss,
        gradient
            .iter()
            .map(|gradient| gradient.iter().map(|&slope| f64::from(slope)).sum())
            .collect(),
    )
}

#[cfg(test)]
mod tests {
    use fearless_simd::Level;

    use super::*;

    #[test]
    fn the_gradient_matches_finite_differences() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut draw =
            |low: f32, high: f32| [(); NEIGHBOURS].map(|()| low + (high - low) * random.f32());
        let example = |_| {
            let differences = vec![draw(0.0, 1.0), draw(0.0, 2.0), draw(0.0, 0.5)];
            // Errors that grow with the first feature, so that the gradient is far from 0.
            let noise = draw(-0.1, 0.3);
            let errors = std::array::from_fn(|at| differences[0][at] + noise[at]);
            Example { weight: 0.7, errors, row_weights: draw(0.5, 1.0), differences }
        };
        let examples: Vec<Example> = (0..6).map(example).collect();
        let at = |factors: &[f32]| dispatch!(Level::new(), simd => accumulate(simd, &examples, factors, 0.2));

        let factors = [0.9, 0.4, 1.3];
        let gradient = at(&factors).1;
        assert!(gradient[0] < -0.1, "{gradient:?}");
        for feature in 0..3 {
            let [below, above] = [-0.02, 0.02].map(|step| {
                let mut moved = factors;
                moved[feature] += step;
                at(&moved).0
            });
            // The loss uses a polynomial for exp, whose slope differs by about a percent here.
            let (numeric, tolerance) = ((above - below) / 0.04, 0.02 * gradient[0].abs());
            assert!((numeric - gradient[feature]).abs() < tolerance, "{numeric} {gradient:?}");
        }
    }
}
