//! Learns a weight for each feature.
//!
//! Each of a sample of rows is predicted as the softmax average of its neighbours' targets, by
//! weighted Manhattan distance. That is smooth in the weights, so gradient descent on their
//! logarithms can lower its error. Then the neighbours are searched for again.

use std::ops::Range;

use libm::exp;

use super::Tuner;
use super::descent::{Example, NEIGHBOURS, minimise, starting_point};
use crate::error::Result;
use crate::predict::{Recipe, Ties, quantile};
use crate::runtime::Crew;
use crate::search::sample_rows;
use crate::table::crowd::Pooling;
use crate::table::features::{Feature, Transform, encode};
use crate::table::options::{Metric, Task};
use crate::table::settings::Settings;
use crate::table::survey::Survey;
use crate::table::validation::Rule;
use crate::table::votes::Votes;

/// Column weights are learned on a sample of at most this many rows.
const MOST_ROWS: usize = 100_000;
/// With more, learning takes long and gains little.
pub(super) const MOST_COLUMNS: usize = 200;
const MOST_COLUMNS_TO_ENRICH: usize = 50;
const ROUNDS: usize = 7;
const MOST_EXAMPLES: usize = 6000;
/// A feature is dropped when its typical gap falls below this share of the largest, or of 5.
const NEGLIGIBLE: f64 = 0.04;

impl Tuner<'_> {
    /// `base` with learned weights, without the features that do not help and with derived ones that do.
    pub(super) fn learn_features(&self, base: Vec<Feature>) -> Result<Vec<Feature>> {
        if self.store.ids.len() > MOST_ROWS {
            let mut keep = vec![false; self.store.ids.len()];
            let all: Vec<u32> = (0..keep.len() as u32).collect();
            sample_rows(&all, MOST_ROWS).into_iter().for_each(|row| keep[row as usize] = true);
            let mut store = self.store.clone();
            store.retain(&keep);
            let votes = Votes::with_classes(&store, self.textbook.task).0;
            return Tuner { store: &store, votes: &votes, rule: Rule::of(&store), ..*self }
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
        let recipes = vec![Recipe::plain(NEIGHBOURS)];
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
