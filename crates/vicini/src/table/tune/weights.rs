//! Learns a weight for each feature.
//!
//! Each of a sample of rows is predicted as the softmax average of its neighbours' targets, by
//! weighted Manhattan distance. That is smooth in the weights, so gradient descent on their
//! logarithms can lower its error. Then the neighbours are searched for again.

use std::ops::Range;

use fearless_simd::{Simd, dispatch};
use fearless_simd_macros::simd;
use libm::exp;

use super::{MOST_ROWS, Tuner};
use crate::error::Result;
use crate::model::quantile;
use crate::predict::{Aggregate, Recipe, Ties, Weighting};
use crate::runtime::Crew;
use crate::search::sample_rows;
use crate::table::Settings;
use crate::table::features::{Feature, Transform, encode};
use crate::table::options::{Metric, Task};
use crate::table::survey::{Pooling, Survey};

/// With more, learning takes long and gains little.
pub(super) const MOST_COLUMNS: usize = 200;
const MOST_COLUMNS_TO_ENRICH: usize = 50;
const ROUNDS: usize = 7;
const STEPS: usize = 10;
const MOST_EXAMPLES: usize = 6000;
/// A feature is dropped when its typical gap falls below this share of the largest, or of 5.
const NEGLIGIBLE: f64 = 0.04;
const NEIGHBOURS: usize = 48;
type Lanes = [f32; NEIGHBOURS];

/// One sampled row and its neighbours.
struct Example {
    weight: f32,
    /// Each neighbour's error as a prediction: its target less the row's, or 1 for another class.
    errors: Lanes,
    /// Each neighbour's row weight; 0 where there is no neighbour.
    votes: Lanes,
    /// For each feature, under the weights of the search.
    gaps: Vec<Lanes>,
}

impl Tuner<'_> {
    /// `base` with learned weights, without the features that do not help and with derived ones that do.
    pub(super) fn learn_features(&self, base: Vec<Feature>) -> Result<Vec<Feature>> {
        if self.store.ids.len() > MOST_ROWS {
            let mut keep = vec![false; self.store.ids.len()];
            let all: Vec<u32> = (0..keep.len() as u32).collect();
            sample_rows(&all, MOST_ROWS).into_iter().for_each(|row| keep[row as usize] = true);
            let mut store = self.store.clone();
            store.retain(&keep);
            let votes = crate::table::votes(&store, self.textbook.task).1;
            return Tuner { store: &store, votes: &votes, rule: super::Rule::of(&store), ..*self }
                .learn_features(base);
        }
        let (categories, numeric): (Vec<_>, Vec<_>) =
            base.into_iter().partition(|feature| feature.transform == Transform::Category);
        let mut features = numeric.clone();
        // The plain numbers first, so that only those that matter get derived features.
        let mut first_round = 0;
        if !features.is_empty() {
            first_round = if features.len() > 16 { 3 } else { 2 };
            self.descend(&mut features, 0..first_round)?;
        }
        let mut sizes = self.sizes(&features)?;
        let middling = quantile(&mut [&sizes[..], &[1.0]].concat(), 0.6);
        let largest = sizes.iter().copied().fold(0.0, f64::max);
        sizes.iter_mut().for_each(|size| *size = size.max(0.1 * largest.min(5.0)));

        let mut added = self.positions(&features, &categories)?;
        added.extend(categories.into_iter().map(|category| Feature { scale: 0.5, ..category }));
        added.iter_mut().for_each(|feature| feature.scale *= middling);
        if features.len() <= MOST_COLUMNS_TO_ENRICH {
            // A date's cycles may matter although its trend does not, so they come from `numeric`.
            let derived = numeric.iter().flat_map(|feature| self.derived_features(feature));
            for mut feature in derived.chain(self.residuals(&features)) {
                let own = features.iter().position(|own| own.column == feature.column);
                match (&feature.transform, own) {
                    (Transform::Rank { .. } | Transform::Residual { .. }, Some(own)) => {
                        feature.scale *= sizes[own]
                    }
                    (Transform::Rank { .. }, None) => continue,
                    _ => feature.scale *= middling,
                }
                added.push(feature);
            }
        }
        features.extend(added);
        self.descend(&mut features, first_round..ROUNDS)?;
        Ok(features)
    }

    /// Each feature's mean gap between two rows.
    fn sizes(&self, features: &[Feature]) -> Result<Vec<f64>> {
        const PAIRS: usize = 1000;
        if features.is_empty() {
            return Ok(Vec::new());
        }
        let mut random = fastrand::Rng::with_seed(0);
        let rows: Vec<usize> =
            (0..2 * PAIRS).map(|_| random.usize(..self.store.ids.len())).collect();
        let columns = self
            .store
            .columns
            .iter()
            .map(|column| rows.iter().map(|&row| column.values[row]).collect())
            .collect();
        let points =
            encode(features, &columns, 0..rows.len(), &Crew::new(&self.resources.runtime)?)?;
        let size = |(at, feature): (usize, &Feature)| {
            let differences = points
                .chunks(2 * features.len())
                .map(|pair| (pair[at] - pair[features.len() + at]).abs());
            let cap = if feature.transform == Transform::Category { 1.0 } else { f64::INFINITY };
            feature.scale * differences.map(|difference| difference.min(cap)).sum::<f64>()
                / PAIRS as f64
        };
        Ok(features.iter().enumerate().map(size).collect())
    }

    fn descend(&self, features: &mut Vec<Feature>, rounds: Range<usize>) -> Result<()> {
        let (crew, judges) = (Crew::new(&self.resources.runtime)?, self.judges());
        let mut random = fastrand::Rng::with_seed(rounds.start as u64);
        for round in rounds {
            // Early rounds need only a rough direction, and are the slowest to search.
            let size = MOST_EXAMPLES * (round + 3) / (ROUNDS + 2);
            let mut rows = random.choose_multiple(
                judges.iter().copied(),
                size.min(200_000 / features.len()).max(500),
            );
            rows.sort_unstable();
            let mut examples = self.examples(features, &rows)?;
            random.shuffle(&mut examples);
            let Some(start) = starting_point(&examples, round == 0) else { return Ok(()) };
            let rate = 0.2 * (1.0 - 0.7 * round as f64 / ROUNDS as f64);
            let logs = minimise(&examples, vec![start; features.len()], rate, &crew)?;
            if logs.iter().any(|log| !log.is_finite()) {
                return Ok(());
            }
            features.iter_mut().zip(logs).for_each(|(feature, log)| feature.scale *= exp(log));

            let sizes = self.sizes(features)?;
            let least = NEGLIGIBLE * sizes.iter().copied().fold(0.0, f64::max).min(5.0);
            let mut sizes = sizes.into_iter();
            // A rare flag's spread can be missed by the sample, which says nothing against it.
            features.retain(|_| sizes.next().is_some_and(|size| size >= least || size == 0.0));
        }
        Ok(())
    }

    fn examples(&self, features: &[Feature], rows: &[u32]) -> Result<Vec<Example>> {
        let recipes = vec![Recipe::new(NEIGHBOURS, Weighting::Uniform, Aggregate::Mean)];
        let settings = Settings {
            metric: Metric::Manhattan,
            features: features.to_vec(),
            recipes,
            ..self.textbook.clone()
        };
        let space = self.space(&settings)?;
        let (points, geometry) = (space.points_of(rows), space.geometry(&space.crew()?));
        let left_out = self.rule.left_out(rows);
        let survey = Survey {
            space: &space,
            queries: &points,
            left_out,
            k: NEIGHBOURS - 1,
            ties: Ties::First,
            pooling: Pooling::None,
        };
        let heaviest = self.votes.weights.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
        let weight = |row: usize| {
            self.votes.weights.get(row).map_or(1.0, |weight| (weight / heaviest).max(1e-12) as f32)
        };
        let examples = survey.map(
            (2 * NEIGHBOURS * features.len()) as f64,
            || (),
            |(), number, query, near| {
                let row = rows[number] as usize;
                let mut example = Example {
                    weight: weight(row),
                    errors: [0.0; NEIGHBOURS],
                    votes: [0.0; NEIGHBOURS],
                    gaps: vec![[0.0; NEIGHBOURS]; query.len()],
                };
                for (lane, voter) in near.voters.iter().cycle().take(NEIGHBOURS).enumerate() {
                    let error = voter.target - self.votes.targets[row];
                    example.errors[lane] = if settings.task == Task::Regress {
                        error / settings.farthest
                    } else {
                        f64::from(error != 0.0)
                    } as f32;
                    example.votes[lane] =
                        if lane < near.voters.len() { weight(voter.row) } else { 0.0 };
                    for (feature, gaps) in example.gaps.iter_mut().enumerate() {
                        gaps[lane] = geometry.gap(voter.row, query, feature).abs().min(1e20) as f32;
                    }
                }
                // A row with an exact twin is predicted right under any weights, and only asks for larger ones.
                near.voters
                    .first()
                    .filter(|first| first.distance > 0.0 || example.errors[0] != 0.0)
                    .map(|_| example)
            },
        )?;
        Ok(examples.into_iter().flatten().collect())
    }
}

/// The logarithm of the factor to start from. At first it puts a typical 11th neighbour at distance
/// 4, where the softmax is neither flat nor all on one row.
fn starting_point(examples: &[Example], is_first: bool) -> Option<f64> {
    let distance =
        |example: &Example| example.gaps.iter().map(|gaps| f64::from(gaps[10])).sum::<f64>();
    let mut distances: Vec<f64> =
        examples.iter().map(distance).filter(|&distance| distance > 0.0).collect();
    (!distances.is_empty())
        .then(|| if is_first { libm::log(4.0 / quantile(&mut distances, 0.5)) } else { 0.0 })
}

/// Each step moves a weight by up to `rate`, and by less the less sure the sample is of its slope. So
/// a small or noisy table leaves the weights near where they began.
fn minimise(examples: &[Example], mut logs: Vec<f64>, rate: f64, crew: &Crew) -> Result<Vec<f64>> {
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
