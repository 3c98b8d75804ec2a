//! Learns a weight for each feature.
//!
//! Each of a sample of rows is predicted as the softmax average of its neighbours' targets, by
//! weighted Manhattan distance. That is smooth in the weights, so gradient descent on their
//! logarithms can lower its squared error. Then the neighbours are searched for again.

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
use crate::table::features::{Feature, Transform};
use crate::table::options::{Metric, Task};
use crate::table::survey::{Pooling, Survey};

/// With more, learning takes long and gains little.
pub(super) const MOST_COLUMNS: usize = 200;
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
        let (categories, mut features): (Vec<_>, Vec<_>) =
            base.into_iter().partition(|feature| feature.transform == Transform::Category);
        if features.len() <= 64 {
            let derived: Vec<Feature> =
                features.iter().flat_map(|feature| self.derived_features(feature)).collect();
            features.extend(derived);
        }
        let rounds = crate::tune_c!("ROUNDS", 6) as usize;
        if !categories.is_empty() {
            if !features.is_empty() {
                self.descend(&mut features, 2)?;
            }
            let mut added = self.positions(&features, &categories)?;
            added.extend(categories.into_iter().map(|category| Feature { scale: 0.5, ..category }));
            // They enter at about the weight of a middling column.
            let mut sizes: Vec<f64> = features
                .iter()
                .map(|feature| feature.scale * self.spread(feature))
                .chain([1.0])
                .collect();
            let size = quantile(&mut sizes, 0.5);
            features.extend(
                added.into_iter().map(|feature| Feature { scale: feature.scale * size, ..feature }),
            );
        }
        self.descend(&mut features, rounds)?;
        Ok(features)
    }

    /// The mean unweighted gap in `feature` between two rows.
    fn spread(&self, feature: &Feature) -> f64 {
        let values = &self.store.columns[feature.column].values;
        let mut random = fastrand::Rng::with_seed(0);
        let mut draw = || feature.transform.apply(values[random.usize(..values.len())]);
        let gap = |a: f64, b: f64| {
            if feature.transform == Transform::Category { f64::from(a != b) } else { (a - b).abs() }
        };
        (0..1000).map(|_| gap(draw(), draw())).sum::<f64>() / 1000.0
    }

    fn descend(&self, features: &mut Vec<Feature>, rounds: usize) -> Result<()> {
        let (crew, judges) = (Crew::new(&self.resources.runtime)?, self.judges());
        let mut random = fastrand::Rng::with_seed(0);
        for round in 0..rounds {
            // Early rounds need only a rough direction, and are the slowest to search.
            let size = crate::tune_c!("SAMPLE", 6000) as usize * (round + 2) / (rounds + 1);
            let mut rows = random.choose_multiple(
                judges.iter().copied(),
                size.min(100_000 / features.len()).max(500),
            );
            rows.sort_unstable();
            let examples = self.examples(features, &rows)?;
            let Some(mut logs) = starting_point(&examples, features.len(), round == 0) else {
                return Ok(());
            };

            // Adam, whose steps do not depend on the size of the gradient.
            let rate = crate::tune_c!("RATE", 0.15)
                * (1.0 - crate::tune_c!("DECAY", 0.7) * round as f64 / rounds as f64);
            let (mut means, mut squares) = (vec![0.0; logs.len()], vec![0.0; logs.len()]);
            let thrift = crate::tune_c!("THRIFT", 0.05) / (examples.len() as f64).sqrt();
            for step in 1..=crate::tune_c!("STEPS", 10) as i32 {
                let gradient = gradient(&examples, &logs, &crew)?;
                let typical =
                    gradient.iter().map(|slope| slope * slope).sum::<f64>() / logs.len() as f64;
                for (feature, slope) in gradient.into_iter().enumerate() {
                    // A slight pull towards 0 removes the features that make no difference.
                    let slope = slope + thrift;
                    means[feature] = 0.5 * means[feature] + 0.5 * slope;
                    squares[feature] = 0.9 * squares[feature]
                        + 0.1 * (slope * slope + crate::tune_c!("SHARED", 0.1) * typical);
                    let (mean, square) = (
                        means[feature] / (1.0 - 0.5_f64.powi(step)),
                        squares[feature] / (1.0 - 0.9_f64.powi(step)),
                    );
                    logs[feature] -= rate * mean / square.sqrt();
                }
            }
            if logs.iter().any(|log| !log.is_finite()) {
                return Ok(());
            }
            features.iter_mut().zip(logs).for_each(|(feature, log)| feature.scale *= exp(log));

            let sizes: Vec<f64> =
                features.iter().map(|feature| feature.scale * self.spread(feature)).collect();
            let least = crate::tune_c!("PRUNE", 0.01)
                * sizes.iter().copied().fold(0.0, f64::max).min(crate::tune_c!("PRUNE_CAP", 5));
            let mut sizes = sizes.into_iter();
            // A rare flag's spread can be missed by the sample, which says nothing against it.
            features.retain(|_| sizes.next().is_some_and(|size| size >= least || size == 0.0));
            if crate::tune_c!("V", 0) > 0.0 {
                eprintln!(
                    "{:?}",
                    features
                        .iter()
                        .map(|f| format!(
                            "{}{}:{:.2}",
                            f.column,
                            &format!("{:?}", f.transform)[..1],
                            f.scale * self.spread(f)
                        ))
                        .collect::<Vec<_>>()
                        .join(" ")
                );
            }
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
                (!near.voters.is_empty()).then_some(example)
            },
        )?;
        Ok(examples.into_iter().flatten().collect())
    }
}

/// The logarithms of the factors to start from. At first they put a typical 11th neighbour at
/// distance 4, where the softmax is neither flat nor all on one row.
fn starting_point(examples: &[Example], features: usize, is_first: bool) -> Option<Vec<f64>> {
    let distance = |example: &Example, lane: usize| {
        example.gaps.iter().map(|gaps| f64::from(gaps[lane])).sum::<f64>()
    };
    let mut distances: Vec<f64> = examples
        .iter()
        .map(|example| distance(example, 10) - crate::tune_c!("REL", 0) * distance(example, 0))
        .filter(|&distance| distance > 0.0)
        .collect();
    if distances.is_empty() {
        return None;
    }
    Some(vec![
        if is_first {
            libm::log(crate::tune_c!("START", 4) / quantile(&mut distances, 0.5))
        } else {
            0.0
        };
        features
    ])
}

/// Of the logarithm of the loss. Tasks are of a fixed size, so threads do not change the sums.
fn gradient(examples: &[Example], logs: &[f64], crew: &Crew) -> Result<Vec<f64>> {
    let factors: Vec<f32> = logs.iter().map(|&log| exp(log) as f32).collect();
    let nanos = (examples.len() * (100 + 15 * logs.len())) as f64;
    let parts = crew.map(nanos, examples.chunks(128), |examples| {
        Ok(dispatch!(crew.level(), simd => accumulate(simd, examples, &factors)))
    })?;
    let loss = parts.iter().map(|(loss, _)| loss).sum::<f64>().max(1e-30);
    let slope = |feature: usize| {
        parts.iter().map(|(_, slopes)| slopes[feature]).sum::<f64>() * f64::from(factors[feature])
            / loss
    };
    Ok((0..logs.len()).map(slope).collect())
}

/// The loss, and its slope in each factor.
#[simd]
fn accumulate<S: Simd>(_: S, examples: &[Example], factors: &[f32]) -> (f64, Vec<f64>) {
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
        loss += f64::from(weight * error * error);
        let factor = -2.0 * weight * error / total;
        (0..NEIGHBOURS)
            .for_each(|lane| terms[lane] = factor * shares[lane] * (errors[lane] - error));
        for (slopes, gaps) in slopes.iter_mut().zip(gaps) {
            (0..NEIGHBOURS).for_each(|lane| slopes[lane] += terms[lane] * gaps[lane]);
        }
    }
    (loss, slopes.iter().map(|slopes| slopes.iter().map(|&slope| f64::from(slope)).sum()).collect())
}
