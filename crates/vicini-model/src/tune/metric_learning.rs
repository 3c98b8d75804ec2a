//! Learns a weight for each feature: diagonal metric learning for kernel regression (MLKR, Weinberger
//! and Tesauro 2007), or for classes neighbourhood components analysis.
//!
//! Each of a sample of rows is predicted as the softmax average of its neighbours' targets, by
//! weighted Manhattan distance. That is smooth in the weights, so gradient descent on their
//! logarithms can lower its error. Then the neighbours are searched for again. A vector has one
//! weight, for the length of its difference.
//!
//! A few dozen neighbours seldom hold a row of a rare class. So then the rows and their neighbours are a
//! case-control sample: all the rare rows, and a share of the others.

use std::ops::Range;

use libm::exp;
use vicini_core::neighbours::FilteredSearch;
use vicini_core::predict::{Member, Task};
use vicini_core::rows::sample_rows;
use vicini_core::runtime::Executor;
use vicini_core::statistics::quantile;
use vicini_core::{Aggregate, Metric, Result, Ties, Weights};

use super::descent::{Example, NEIGHBOURS, minimise, starting_point, worth_keeping};
use super::tuner::{FIRST_ROWS, Tuner};
use crate::features::{Feature, Transform, coordinates, encode, norm, spans};
use crate::settings::Settings;
use crate::trend::Trend;
use crate::validation::{Fold, Rarity, Rule, Validator};

/// Column weights are learned on a sample of at most this many rows.
const MOST_ROWS: usize = 100_000;
const MOST_COLUMNS_TO_DERIVE_FROM: usize = 50;
const ROUNDS: usize = 6;
const MOST_EXAMPLES: usize = 3000;
/// A feature is dropped when its typical difference falls below this share of the largest, or of 5.
const NEGLIGIBLE: f64 = 0.04;

impl Tuner<'_> {
    /// `base` with learned weights, without the features that do not help and with derived ones that do.
    pub(super) fn learn_features(
        &self,
        base: Vec<Feature>,
        trend: Option<&Trend>,
    ) -> Result<Vec<Feature>> {
        if self.store.ids.len() > MOST_ROWS {
            let mut keep = vec![false; self.store.ids.len()];
            sample_rows(&self.validator.rows, MOST_ROWS)
                .into_iter()
                .for_each(|row| keep[row as usize] = true);
            let mut store = self.store.clone();
            store.retain(&keep);
            let targets =
                &store.targets_from(0, store.classes(self.textbook.ensemble.task).as_ref());
            let rows: Vec<u32> = (0..store.ids.len() as u32).collect();
            let kept = |keys: &[f64]| {
                keys.iter()
                    .zip(&keep)
                    .filter_map(|(&key, &is_kept)| is_kept.then_some(key))
                    .collect()
            };
            let groups: Option<Vec<f64>> = self.validator.rule.groups.map(kept);
            let mut rule = Rule { groups: groups.as_deref(), ..Rule::leave_one_out(&store) };
            if let (Some(_), Some(time)) = (self.validator.rule.blocks, store.time_column()) {
                rule = rule.forward(&store.columns[time].values, &rows, store.roles.horizon);
            }
            let validator = &Validator::new(&store, targets, self.validator.resources, rule, rows);
            return Tuner { store: &store, validator, ..*self }.learn_features(base, trend);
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
            // A date's cycles may matter although its trend does not, so they come from the textbook.
            let derived =
                self.textbook.features.iter().flat_map(|feature| self.derived_features(feature));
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
        self.drop_idle(&mut features, trend)?;
        self.drop_unproven(features)
    }

    /// Learns the weights of `features` again, now that one has joined them. `is_first` if they have none yet.
    pub(super) fn relearn(&self, features: &mut Vec<Feature>, is_first: bool) -> Result<()> {
        self.descend(features, if is_first { 0..2 } else { 1..3 })
    }

    /// Only one target, of numbers or of two classes, has an effect that one number can hold.
    fn target_encodings(
        &self,
        numeric: &[Feature],
        categories: &[Feature],
    ) -> Result<Vec<Feature>> {
        let has_many_classes = self.textbook.ensemble.task == Task::Classify
            && self.validator.targets.values.iter().any(|&class| class > 1.0);
        if categories.is_empty() || has_many_classes || self.store.roles.has_several_targets() {
            return Ok(Vec::new());
        }
        let settings = Settings { features: numeric.to_vec(), ..self.textbook.clone() };
        Ok(self.validator.residuals(&settings)?.encodings(self.store, categories))
    }

    /// Descent hardly moves the weight of a category whose levels seldom meet, and is slow to remove noise. So
    /// each category must show that it lowers the error, and so must each column that the `trend` has no use
    /// for. A category whose levels have effects needs less proof.
    fn drop_idle(&self, features: &mut Vec<Feature>, trend: Option<&Trend>) -> Result<()> {
        let has_effects =
            |column| features.iter().any(|own| own.column == column && own.effect_count() > 0);
        // The trend's screening can miss a column that only a rare class needs.
        let trend = trend.filter(|_| self.rarity().is_none());
        let is_screened_out = |column| trend.is_some_and(|trend| !trend.columns.contains(&column));
        let needed = |(at, feature): (usize, &Feature)| {
            let (column, is_category) = (feature.column, feature.transform == Transform::Category);
            let needed = match feature.transform {
                _ if self.is_fixed(feature) => None,
                Transform::Category if has_effects(column) && !is_screened_out(column) => {
                    Some(-1.0)
                }
                Transform::Fourier { .. } | Transform::Residual { .. } => None,
                _ if feature.is_vector() || feature.place().is_some() => None,
                _ => (is_category || is_screened_out(column)).then_some(2.0),
            };
            Some((at, needed?))
        };
        let needed: Vec<_> = features.iter().enumerate().filter_map(needed).collect();
        if needed.is_empty() {
            return Ok(());
        }
        let rows = sample_rows(&self.eligible(ROUNDS), most_examples(features));
        let examples = self.examples(features, &rows)?;
        let mut is_kept = worth_keeping(
            &examples,
            features.len(),
            &needed,
            &Executor::new(&self.validator.resources.runtime)?,
        )?
        .into_iter();
        features.retain(|_| is_kept.next() == Some(true));
        Ok(())
    }

    /// Backward elimination, the smallest first. A few rows of a rare class let descent give weight to
    /// noise, so each feature must lower the validation loss by more than chance would.
    fn drop_unproven(&self, features: Vec<Feature>) -> Result<Vec<Feature>> {
        const MOST_TESTS: usize = 12;
        /// The share of the loss that a feature of noise may seem to save, times the rare rows.
        const CHANCE: f64 = 0.3;
        let Some(rare_rows) = self.rarity().map(|rarity| rarity.rows).filter(|&rows| rows < 1000)
        else {
            return Ok(features);
        };
        let rows = self.sample(&self.validator.predicted(), 2 * FIRST_ROWS);
        let members =
            [8, 24].map(|k| Member::new(self.widened(k), Weights::Triangular, Aggregate::Mean));
        let only = |kept: &[usize]| Vec::from_iter(kept.iter().map(|&at| features[at].clone()));
        let loss = |kept: &[usize]| {
            let settings = Settings {
                metric: self.learning_metric(),
                features: only(kept),
                ..self.textbook.clone()
            };
            self.gram(&settings, &members, &rows).map(|gram| gram[0][0].min(gram[1][1]))
        };
        let (sizes, mut kept) = (self.sizes(&features)?, Vec::from_iter(0..features.len()));
        let (mut order, mut with) = (kept.clone(), loss(&kept)?);
        order.sort_by(|&a, &b| sizes[a].total_cmp(&sizes[b]));
        for &tested in order.iter().take(MOST_TESTS.min(features.len().saturating_sub(1))) {
            let others: Vec<usize> = kept.iter().copied().filter(|&at| at != tested).collect();
            let without = loss(&others)?;
            if without <= with * (1.0 + CHANCE / rare_rows as f64) {
                (kept, with) = (others, without);
            }
        }
        Ok(only(&kept))
    }

    /// The metric that neighbours are searched by while weights are learned. A vector's length depends
    /// on it, so a weight that was learned under one would not suit another.
    pub(super) fn learning_metric(&self) -> Metric {
        if self.store.has_vectors() { self.textbook.metric.clone() } else { Metric::Manhattan }
    }

    /// Each feature's mean difference between two rows.
    pub(super) fn sizes(&self, features: &[Feature]) -> Result<Vec<f64>> {
        const PAIRS: usize = 1000;
        if features.is_empty() {
            return Ok(Vec::new());
        }
        let mut random = fastrand::Rng::with_seed(0);
        let rows: Vec<u32> =
            (0..2 * PAIRS).map(|_| random.usize(..self.store.ids.len()) as u32).collect();
        let (columns, width) = (self.store.rows_at(&rows), coordinates(features));
        let points = encode(
            features,
            &columns,
            0..rows.len(),
            &Executor::new(&self.validator.resources.runtime)?,
        )?;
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

    /// The rows that examples are drawn from in this round.
    fn eligible(&self, round: usize) -> Vec<u32> {
        let mut rows = self.validator.predicted();
        if let Some(rarity) = self.rarity() {
            let mut random = fastrand::Rng::with_seed(round as u64);
            rows.retain(|&row| is_drawn(&rarity, row as usize, &mut random));
        }
        rows
    }

    fn descend(&self, features: &mut Vec<Feature>, rounds: Range<usize>) -> Result<()> {
        let executor = Executor::new(&self.validator.resources.runtime)?;
        let mut random = fastrand::Rng::with_seed(rounds.start as u64);
        for round in rounds {
            // Early rounds need only a rough direction, and are the slowest to search.
            let size = MOST_EXAMPLES * (round + 3) / (ROUNDS + 2);
            let mut rows = random
                .choose_multiple(self.eligible(round), size.min(most_examples(features)).max(500));
            rows.sort_unstable();
            let examples = self.examples(features, &rows)?;
            let Some(start) = starting_point(&examples, round == 0) else { return Ok(()) };
            // Few rows get short steps, since they would mostly fit noise.
            let first_rate = 0.1 + 0.1 * (self.validator.rows.len() as f64 / 4000.0).min(1.0);
            let rate = first_rate * (1.0 - 0.7 * round as f64 / ROUNDS as f64);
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

    /// They are shuffled, but those whose errors may go together stay together. So the parts that a
    /// slope's error is read from are independent.
    fn examples(&self, features: &[Feature], rows: &[u32]) -> Result<Vec<Example>> {
        let plain = self.textbook.with_members(vec![Member::plain(NEIGHBOURS)]);
        let mut settings =
            Settings { metric: self.learning_metric(), features: features.to_vec(), ..plain };
        settings.ensemble.ties = Ties::First;
        let rarity = self.rarity();
        let examples = self
            .validator
            .map(&settings, None, rows, &|fold| self.examples_of(fold, rarity.as_ref()))?;
        let scrambled = self
            .validator
            .rule
            .clusters(rows)
            .into_iter()
            .map(|cluster| fastrand::Rng::with_seed(cluster).u64(..));
        let mut examples: Vec<_> =
            scrambled.zip(examples).filter_map(|(key, example)| Some((key, example?))).collect();
        examples.sort_by_key(|&(key, _)| key);
        Ok(examples.into_iter().map(|(_, example)| example).collect())
    }

    fn examples_of(
        &self,
        fold: Fold<'_>,
        rarity: Option<&Rarity<'_>>,
    ) -> Result<Vec<Option<Example>>> {
        let (Fold { settings, search, rows, .. }, targets) = (fold, self.validator.targets);
        let (features, ensemble) = (&settings.features, &settings.ensemble);
        let nanos = (2 * NEIGHBOURS * search.index.columns()) as f64;
        let k =
            rarity.map_or(NEIGHBOURS - 1, |rarity| (NEIGHBOURS as f64 / rarity.kept()) as usize);
        let (search, geometry) = (FilteredSearch { k, nanos, ..search }, search.index.geometry()?);
        // A case-control sample already does what class weights would.
        let weight = |row| {
            if rarity.is_some() { self.store.row_weight(row) } else { targets.row_weight(row) }
        };
        // Amounts are compared by their roots, so that the few largest do not decide every weight.
        let scaled = |row: usize| match targets.values[row] / ensemble.clamp.range {
            amount if ensemble.clamp.at_zero => amount.sqrt(),
            target => target,
        };
        let heaviest = (0..targets.row_weights.len()).map(weight).reduce(f64::max).unwrap_or(1.0);
        let weight = |row: usize| (weight(row) / heaviest).max(1e-12) as f32;
        search.map(fold.points, &|_, query| {
            let row = rows[query.number] as usize;
            let mut random = fastrand::Rng::with_seed(row as u64);
            let neighbours: Vec<_> = (query.near.neighbours.iter())
                .filter(|own| rarity.is_none_or(|rarity| is_drawn(rarity, own.row, &mut random)))
                .take(NEIGHBOURS)
                .collect();
            let mut example = Example {
                weight: weight(row),
                errors: [0.0; NEIGHBOURS],
                row_weights: [0.0; NEIGHBOURS],
                differences: vec![[0.0; NEIGHBOURS]; features.len()],
            };
            for (lane, neighbour) in neighbours.iter().cycle().take(NEIGHBOURS).enumerate() {
                example.errors[lane] = match ensemble.task {
                    Task::Regress => (scaled(neighbour.row) - scaled(row)) as f32,
                    _ => f32::from(targets.values[neighbour.row] != targets.values[row]),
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
        })
    }
}

/// Whether a row is in a case-control sample.
fn is_drawn(rarity: &Rarity<'_>, row: usize, random: &mut fastrand::Rng) -> bool {
    rarity.is_rare_row(row) || random.f64() < rarity.kept()
}

fn most_examples(features: &[Feature]) -> usize {
    MOST_EXAMPLES.min(80_000 / features.len()).min(1_000_000 / coordinates(features)).max(500)
}
