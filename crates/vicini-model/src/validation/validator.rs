//! Applies a rule to the searches and the target encodings that predict training rows.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use vicini_core::neighbours::{DynamicIndex, FilteredSearch, KeyFilter, KeyIndex};
use vicini_core::predict::{Member, Targets, Task};
use vicini_core::rows::sample_rows;
use vicini_core::{Error, Metric, Result};

use super::cross_fitting::Trends;
use super::rule::Rule;
use crate::cache::Cache;
use crate::data::{Resources, Store};
use crate::features::{Feature, Residuals, Transform, encode};
use crate::settings::{Answer, Detail, Settings, answers};
use crate::trend::Trend;

const FOLDS: usize = 5;
/// Groups of this many rows are left out of the index, since a search would pass over too many.
const LARGE_GROUP: usize = 400;
const FEW_GROUPS: usize = 20;
/// Target encodings are learned from at most this many rows.
const ROWS_TO_ENCODE: usize = 20_000;

/// Some rows of a table, to be predicted from one another.
pub(crate) struct Validator<'a> {
    pub store: &'a Store,
    pub targets: &'a Targets,
    pub resources: &'a Resources,
    pub rule: Rule<'a>,
    /// The rows that take part, in order.
    pub rows: Vec<u32>,
    /// Each row's fold, unless that follows from its position.
    folds: Vec<u8>,
    has_large_groups: bool,
    pub has_few_groups: bool,
    residuals: OnceLock<Residuals>,
    /// By the address of a trend, which is kept so that no other takes that address.
    pub(super) trends: Cache<usize, (Arc<Trend>, Trends)>,
}

/// Rows that are predicted together, with settings that have learned nothing from them.
#[derive(Clone, Copy)]
pub(crate) struct Fold<'a> {
    pub settings: &'a Settings,
    /// Its query `i` is `rows[i]`.
    pub search: FilteredSearch<'a>,
    pub rows: &'a [u32],
    /// The rows' points under those settings.
    pub points: &'a [f64],
}

/// What sets one fold apart from the rows that may inform all of it.
#[derive(Clone, Copy)]
pub(super) struct Split {
    origin: f64,
    fold: Option<usize>,
}

/// Hashed, so that a periodic table cannot fall into step.
fn fold_at(position: usize) -> usize {
    ((position as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as usize % FOLDS
}

impl<'a> Validator<'a> {
    pub fn new(
        store: &'a Store,
        targets: &'a Targets,
        resources: &'a Resources,
        rule: Rule<'a>,
        rows: Vec<u32>,
    ) -> Self {
        let (mut folds, mut groups) = (Vec::new(), HashMap::default());
        if rule.groups.is_some() {
            folds.resize(store.ids.len(), 0);
            for (&row, cluster) in rows.iter().zip(rule.clusters(&rows)) {
                let next = groups.len();
                let (number, size) = groups.entry(cluster).or_insert((next, 0_usize));
                (folds[row as usize], *size) = ((*number % FOLDS) as u8, *size + 1);
            }
        }
        let pairs: usize = groups.values().map(|(_, size)| size * size).sum();
        let has_large_groups = pairs > LARGE_GROUP * rows.len();
        Self {
            store,
            targets,
            resources,
            rule,
            rows,
            folds,
            has_large_groups,
            has_few_groups: (1..FEW_GROUPS).contains(&groups.len()),
            residuals: OnceLock::new(),
            trends: Cache::default(),
        }
    }

    /// For rows that are all that removals left of the store. They get the folds that they would have
    /// in a store of their own, such as a saved copy.
    pub fn without_gaps(mut self) -> Self {
        if self.folds.is_empty() && self.rows.len() < self.store.ids.len() {
            let mut firsts = HashMap::default();
            self.folds.resize(self.store.ids.len(), 0);
            for (at, row) in self.rows.iter().map(|&row| row as usize).enumerate() {
                let first = match self.rule.copies {
                    Some(copies) => *firsts.entry(copies[row] as usize).or_insert(at),
                    None => at,
                };
                self.folds[row] = fold_at(first) as u8;
            }
        }
        self
    }

    /// The rows that the rule predicts.
    pub fn predicted(&self) -> Vec<u32> {
        self.rows.iter().copied().filter(|&row| self.rule.predicts(row as usize)).collect()
    }

    /// At most `most` of those.
    pub fn sample(&self, most: usize) -> Vec<u32> {
        sample_rows(&self.predicted(), most)
    }

    /// An index of its rows.
    pub fn index(&self, settings: &Settings) -> Result<DynamicIndex> {
        settings.index_of(self.store, Some(&self.rows), self.resources)
    }

    fn fold_of(&self, row: usize) -> usize {
        let first = self.rule.copies.map_or(row, |copies| copies[row] as usize);
        self.folds.get(row).map_or_else(|| fold_at(first), |&fold| fold.into())
    }

    /// Divides the positions of `rows` by their time, by their fold, or by both.
    pub(super) fn splits(
        &self,
        rows: &[u32],
        by_time: bool,
        by_fold: bool,
    ) -> Vec<(Split, Vec<usize>)> {
        let (blocks, mut splits) = (self.rule.blocks.filter(|_| by_time), BTreeMap::new());
        for (at, row) in rows.iter().map(|&row| row as usize).enumerate() {
            let fold = by_fold.then(|| self.fold_of(row));
            let key = (blocks.map(|blocks| blocks.part(row, FOLDS)), fold);
            let (split, positions) =
                splits.entry(key).or_insert((Split { origin: f64::INFINITY, fold }, Vec::new()));
            split.origin =
                blocks.map_or(split.origin, |blocks| split.origin.min(blocks.origin(row)));
            positions.push(at);
        }
        splits.into_values().collect()
    }

    fn informs(&self, Split { origin, fold }: Split, row: usize) -> bool {
        let is_early = self
            .rule
            .blocks
            .is_none_or(|blocks| origin == f64::INFINITY || blocks.times[row] <= origin);
        is_early && fold.is_none_or(|fold| self.fold_of(row) != fold)
    }

    pub(super) fn informants(&self, split: Split) -> Vec<u32> {
        self.rows.iter().copied().filter(|&row| self.informs(split, row as usize)).collect()
    }

    /// What `work` makes of each of `rows`, in their order, or `None` for one that no row may inform.
    /// `index` holds its rows under `settings`, and is built if it is needed and not given.
    pub fn map<T>(
        &self,
        settings: &Settings,
        index: Option<&DynamicIndex>,
        rows: &[u32],
        work: &dyn Fn(Fold<'_>) -> Result<Vec<Option<T>>>,
    ) -> Result<Vec<Option<T>>> {
        let run_on = |settings: &Settings, index: &DynamicIndex, rows: &[u32], points: &[f64]| {
            let conditions = self.rule.conditions(self.store, rows);
            let keyed = KeyFilter { conditions, own_rows: Some(rows), index: &KeyIndex::default() };
            let filter = keyed.filter();
            let search = FilteredSearch {
                filter,
                ..FilteredSearch::new(index, self.targets, &settings.ensemble)
            };
            work(Fold { settings, search, rows, points })
        };
        let trends = settings.trend().map(|trend| self.trends(trend)).transpose()?;
        // The positions are those among all the rows.
        let run = |settings: &Settings, index: &DynamicIndex, positions: &[usize]| {
            let rows_at =
                |positions: &[usize]| Vec::from_iter(positions.iter().map(|&at| rows[at]));
            let Some((_, Trends { trends, chosen, are_stored })) = trends.as_deref() else {
                let own = rows_at(positions);
                let found = run_on(settings, index, &own, &index.points_of(&own))?;
                return Ok(positions.iter().copied().zip(found).collect());
            };
            let mut found = Vec::new();
            for (number, trend) in trends.iter().enumerate() {
                let positions = Vec::from_iter(
                    positions
                        .iter()
                        .copied()
                        .filter(|&at| usize::from(chosen[rows[at] as usize]) == number),
                );
                let (own, settings) = (rows_at(&positions), &settings.with_trend(trend));
                let points = match are_stored {
                    _ if own.is_empty() => continue,
                    true => index.points_of(&own),
                    false => encode(
                        &settings.features,
                        &self.store.rows_at(&own),
                        0..own.len(),
                        &index.executor()?,
                    )?,
                };
                found.extend(positions.into_iter().zip(run_on(settings, index, &own, &points)?));
            }
            Ok::<_, Error>(found)
        };
        let mut results: Vec<Option<T>> = rows.iter().map(|_| None).collect();
        let refits = self.must_refit_encodings(settings);
        let has_large_blocks = self.rule.blocks.is_some_and(|blocks| blocks.are_large);
        if !(refits || has_large_blocks || self.has_large_groups) {
            let all = &Vec::from_iter(0..rows.len());
            let found = match index {
                Some(index) => run(settings, index, all)?,
                None => {
                    let resources =
                        Resources { queries: Some(rows.len()), ..self.resources.clone() };
                    run(
                        settings,
                        &settings.index_of(self.store, Some(&self.rows), &resources)?,
                        all,
                    )?
                }
            };
            found.into_iter().for_each(|(at, result)| results[at] = result);
            return Ok(results);
        }

        let by_fold = self.has_large_groups
            || (refits && (self.rule.groups.is_some() || self.rule.blocks.is_none()));
        let encoder = refits
            .then(|| self.residuals(settings))
            .transpose()?
            .map(|residuals| residuals.encoder(self.store, &settings.features));
        for (split, positions) in self.splits(rows, refits || has_large_blocks, by_fold) {
            let mut settings = settings.clone();
            if let Some(encoder) = &encoder {
                encoder.refit(&mut settings.features, &|row| self.informs(split, row));
            }
            // The filter leaves out the rest.
            let indexed = self.informants(Split {
                origin: if has_large_blocks { split.origin } else { f64::INFINITY },
                fold: split.fold.filter(|_| self.has_large_groups),
            });
            if indexed.is_empty() {
                continue;
            }
            let resources = Resources { queries: Some(positions.len()), ..self.resources.clone() };
            let index = settings.index_of(self.store, Some(&indexed), &resources)?;
            run(&settings, &index, &positions)?
                .into_iter()
                .for_each(|(at, result)| results[at] = result);
        }
        Ok(results)
    }

    /// The answer for each of `rows` that some row may inform.
    pub fn answers(
        &self,
        settings: &Settings,
        index: Option<&DynamicIndex>,
        rows: &[u32],
        detail: Detail,
    ) -> Result<Vec<(u32, Answer)>> {
        let found = self.map(settings, index, rows, &|fold| {
            let answers = answers(fold.search, fold.points, detail)?.into_iter();
            Ok(answers.map(|answer| Some(answer).filter(|answer| !answer.value.is_nan())).collect())
        })?;
        Ok(rows.iter().zip(found).filter_map(|(&row, answer)| Some((row, answer?))).collect())
    }

    /// With a hundred rows for each effect, a row's share in its own is too small to matter.
    fn must_refit_encodings(&self, settings: &Settings) -> bool {
        let effects: usize = settings.features.iter().map(Feature::effect_count).sum();
        effects > 0
            && (self.rule.has_clusters() || 100 * effects > self.rows.len().min(ROWS_TO_ENCODE))
    }

    /// How far rows lie above or below what their numbers predict. The first call decides which
    /// numbers, and their weights: those of its `settings`.
    pub fn residuals(&self, settings: &Settings) -> Result<&Residuals> {
        if let Some(residuals) = self.residuals.get() {
            return Ok(residuals);
        }
        let is_number = |feature: &&Feature| {
            !matches!(feature.transform, Transform::Category | Transform::TargetEncoding { .. })
        };
        let mut numeric = settings.with_members(vec![Member::plain(30)]);
        numeric.features = settings.features.iter().filter(is_number).cloned().collect();
        numeric.ensemble.task = Task::Regress;
        if !self.store.has_vectors() {
            numeric.metric = Metric::Manhattan;
        }
        let (rows, targets) = (sample_rows(&self.rows, ROWS_TO_ENCODE), &self.targets.values);
        let residuals = match numeric.features[..] {
            [] => rows
                .iter()
                .map(|&row| (row, targets[row as usize] / settings.ensemble.clamp.range))
                .collect(),
            _ => {
                // The earliest rows need residuals too.
                let rule = Rule { blocks: None, ..self.rule };
                let all =
                    Self::new(self.store, self.targets, self.resources, rule, self.rows.clone());
                let answers = all.answers(
                    &numeric,
                    None,
                    &rows,
                    Detail { difficulty: true, ..Detail::default() },
                )?;
                // Each is measured in its own neighbours' spread, so that large targets do not decide alone.
                let spreads = answers.iter().map(|(_, answer)| answer.difficulty.spread);
                let floor = 0.1 * spreads.sum::<f64>() / answers.len() as f64;
                let relative = |(row, answer): &(u32, Answer)| {
                    let residual = (targets[*row as usize] - answer.value)
                        / (answer.difficulty.spread + floor);
                    (*row, if residual.is_finite() { residual } else { 0.0 })
                };
                answers.iter().map(relative).collect()
            }
        };
        Ok(self.residuals.get_or_init(|| Residuals::new(residuals, self.rule.copies)))
    }
}
