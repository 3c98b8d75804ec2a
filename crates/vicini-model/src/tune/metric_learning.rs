//! Learns a weight for each feature: diagonal metric learning for kernel regression (MLKR, Weinberger
//! and Tesauro 2007), or for classes neighbourhood components analysis.
//!
//! Each of a sample of rows is predicted as the softmax average of its neighbours' targets, by
//! weighted Manhattan distance. That is smooth in the weights, so gradient descent on their
//! logarithms can lower its error. Then the neighbours are searched for again. A vector has one
//! weight, for the length of its difference.

use std::ops::Range;

use libm::exp;
use vicini_core::neighbours::FilteredSearch;
use vicini_core::predict::{Member, Task};
use vicini_core::rows::sample_rows;
use vicini_core::runtime::Executor;
use vicini_core::statistics::quantile;
use vicini_core::{Metric, Result, Ties};

use super::descent::{Example, NEIGHBOURS, minimise, starting_point};
use super::tuner::Tuner;
use crate::evaluate::Rule;
use crate::features::{Feature, Transform, coordinates, encode, norm, spans};
use crate::settings::Settings;

/// Column weights are learned on a sample of at most this many rows.
const MOST_ROWS: usize = 100_000;
/// With more, learning takes long and gains little.
pub(super) const MOST_COLUMNS: usize = 200;
const MOST_COLUMNS_TO_DERIVE_FROM: usize = 50;
const ROUNDS: usize = 7;
const MOST_EXAMPLES: usize = 6000;
/// A feature is dropped when its typical difference falls below this share of the largest, or of 5.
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
            let targets =
                &store.targets_from(0, store.classes(self.textbook.ensemble.task).as_ref());
            return Tuner { store: &store, targets, rule: Rule::of(&store), ..*self }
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

        let mut added = self.target_encodings(&features, &categories)?;
        added.extend(categories.into_iter().map(|category| Feature { scale: 0.5, ..category }));
        added.iter_mut().for_each(|feature| feature.scale *= middling);
        if features.len() <= MOST_COLUMNS_TO_DERIVE_FROM {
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

    /// The metric that neighbours are searched by while weights are learned. A vector's length depends
    /// on it, so a weight that was learned under one would not suit another.
    pub(super) fn learning_metric(&self) -> Metric {
        if self.store.has_vectors() { self.textbook.metric.clone() } else { Metric::Manhattan }
    }

    /// Each feature's mean difference between two rows.
    fn sizes(&self, features: &[Feature]) -> Result<Vec<f64>> {
        const PAIRS: usize = 1000;
        if features.is_empty() {
            return Ok(Vec::new());
        }
        let mut random = fastrand::Rng::with_seed(0);
        let rows: Vec<u32> =
            (0..2 * PAIRS).map(|_| random.usize(..self.store.ids.len()) as u32).collect();
        let (columns, width) = (self.store.rows_at(&rows), coordinates(features));
        let points =
            encode(features, &columns, 0..rows.len(), &Executor::new(&self.resources.runtime)?)?;
        let metric = self.learning_metric();
        let size = |(feature, span): (&Feature, Range<usize>)| {
            let differences = points
                .chunks(2 * width)
                .map(|pair| norm(&metric, span.clone().map(|at| pair[at] - pair[width + at])));
            let cap = if feature.transform == Transform::Category { 1.0 } else { f64::INFINITY };
            feature.scale * differences.map(|difference| difference.min(cap)).sum::<f64>()
                / PAIRS as f64
        };
        Ok(spans(features).map(size).collect())
    }

    fn descend(&self, features: &mut Vec<Feature>, rounds: Range<usize>) -> Result<()> {
        let (executor, eligible) =
            (Executor::new(&self.resources.runtime)?, self.validation_rows());
        let mut random = fastrand::Rng::with_seed(rounds.start as u64);
        for round in rounds {
            // Early rounds need only a rough direction, and are the slowest to search.
            let size = MOST_EXAMPLES * (round + 3) / (ROUNDS + 2);
            let mut rows = random.choose_multiple(
                eligible.iter().copied(),
                size.min(200_000 / features.len()).min(1_000_000 / coordinates(features)).max(500),
            );
            rows.sort_unstable();
            let mut examples = self.examples(features, &rows)?;
            random.shuffle(&mut examples);
            let Some(start) = starting_point(&examples, round == 0) else { return Ok(()) };
            let rate = 0.2 * (1.0 - 0.7 * round as f64 / ROUNDS as f64);
            let logs = minimise(&examples, vec![start; features.len()], rate, &executor)?;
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
        let plain = self.textbook.with_members(vec![Member::plain(NEIGHBOURS)]);
        let mut settings =
            Settings { metric: self.learning_metric(), features: features.to_vec(), ..plain };
        settings.ensemble.ties = Ties::First;
        let (index, ensemble, targets) = (self.index(&settings)?, &settings.ensemble, self.targets);
        let search = self.rule.restrict(FilteredSearch::new(&index, targets, ensemble), rows);
        let nanos = (2 * NEIGHBOURS * index.columns()) as f64;
        let (search, geometry) =
            (FilteredSearch { k: NEIGHBOURS - 1, nanos, ..search }, index.geometry()?);
        let heaviest = targets.row_weights.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
        let weight = |row: usize| {
            targets.row_weights.get(row).map_or(1.0, |weight| (weight / heaviest).max(1e-12) as f32)
        };
        let examples = search.map(&index.points_of(rows), &|_, query| {
            let (row, neighbours) = (rows[query.number] as usize, &query.near.neighbours);
            let mut example = Example {
                weight: weight(row),
                errors: [0.0; NEIGHBOURS],
                row_weights: [0.0; NEIGHBOURS],
                differences: vec![[0.0; NEIGHBOURS]; features.len()],
            };
            for (lane, neighbour) in neighbours.iter().cycle().take(NEIGHBOURS).enumerate() {
                let error = targets.values[neighbour.row] - targets.values[row];
                example.errors[lane] = match ensemble.task {
                    Task::Regress => (error / ensemble.clamp.range) as f32,
                    _ => f32::from(error != 0.0),
                };
                example.row_weights[lane] =
                    if lane < neighbours.len() { weight(neighbour.row) } else { 0.0 };
                let differences = settings.differences(geometry, neighbour.row, query.point);
                for (sizes, difference) in example.differences.iter_mut().zip(differences) {
                    sizes[lane] = difference.abs().min(1e20) as f32;
                }
            }
            // A row with an exact copy is predicted right under any weights, and only asks for larger ones.
            let is_informative = neighbours.first()?.distance > 0.0 || example.errors[0] != 0.0;
            is_informative.then_some(example)
        })?;
        Ok(examples.into_iter().flatten().collect())
    }
}
