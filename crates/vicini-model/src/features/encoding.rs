//! Target encoding: a number for each category, learned from the targets of its rows.
//!
//! A category's *effect* is how far its rows lie above or below what their other columns predict. Its
//! plain mean target would mislead wherever it goes together with those columns.

use super::transform::{Feature, Transform};
use crate::data::{Store, StoredColumn};

/// A rarer category's effect would mostly be its own rows' noise, which would make those rows look
/// more alike than a new one does.
const FEWEST_FOR_AN_EFFECT: f64 = 8.0;
const SWEEPS: usize = 5;

/// Some rows, and what their other columns leave of their targets.
pub(crate) struct Residuals(Vec<(u32, f64)>);

impl Residuals {
    /// Of several `copies`, only the first counts.
    pub fn new(mut residuals: Vec<(u32, f64)>, copies: Option<&[f64]>) -> Self {
        let mut seen = foldhash::HashSet::default();
        residuals.retain(|&(row, _)| {
            copies.is_none_or(|copies| seen.insert(copies[row as usize] as usize))
        });
        Self(residuals)
    }

    /// An encoding of each of `categories` whose effects are more than noise, with a spread of 1.
    pub fn encodings(&self, store: &Store, categories: &[Feature]) -> Vec<Feature> {
        let columns: Vec<_> =
            categories.iter().map(|feature| &store.columns[feature.column]).collect();
        let feature = |(category, effects): (&Feature, Vec<f64>)| {
            let scale = self.spread(&store.columns[category.column], &effects).recip();
            let transform = Transform::TargetEncoding { effects };
            scale.is_finite().then_some(Feature { column: category.column, transform, scale })
        };
        categories.iter().zip(self.effects(&columns, &|_| true, true)).filter_map(feature).collect()
    }

    /// For learning the encodings among `features` again, from fewer rows.
    pub fn encoder<'a>(&'a self, store: &'a Store, features: &[Feature]) -> Encoder<'a> {
        let encoded = || {
            features.iter().filter_map(|feature| match &feature.transform {
                Transform::TargetEncoding { effects } => {
                    Some((&store.columns[feature.column], effects))
                }
                _ => None,
            })
        };
        let columns: Vec<_> = encoded().map(|(column, _)| column).collect();
        let factor = |((column, kept), anew): ((_, &Vec<f64>), Vec<f64>)| {
            Some(self.spread(column, kept) / self.spread(column, &anew))
                .filter(|factor| factor.is_finite())
                .unwrap_or(0.0)
        };
        let factors = encoded().zip(self.effects(&columns, &|_| true, false)).map(factor).collect();
        Encoder { residuals: self, columns, factors }
    }

    fn spread(&self, column: &StoredColumn, effects: &[f64]) -> f64 {
        let effect =
            |row: u32| crate::data::numbered(effects, column.values[row as usize]).unwrap_or(&0.0);
        (self.0.iter().map(|&(row, _)| effect(row).powi(2)).sum::<f64>() / self.0.len() as f64)
            .sqrt()
    }

    /// Backfitting: refit each column's effects to the residuals of the others. With `screens`, a
    /// column whose levels differ no more than by chance gets none.
    fn effects(
        &self,
        columns: &[&StoredColumn],
        informs: &dyn Fn(usize) -> bool,
        screens: bool,
    ) -> Vec<Vec<f64>> {
        let (rows, mut residuals): (Vec<u32>, Vec<f64>) =
            self.0.iter().copied().filter(|&(row, _)| informs(row as usize)).unzip();
        let mean = residuals.iter().sum::<f64>() / rows.len() as f64;
        residuals.iter_mut().for_each(|residual| *residual -= mean);
        let mut effects: Vec<Vec<f64>> =
            columns.iter().map(|column| vec![0.0; column.levels.len()]).collect();
        for _ in 0..if columns.len() > 1 { SWEEPS } else { 1 } {
            for (column, effects) in columns.iter().zip(&mut effects) {
                let levels = rows.iter().map(|&row| column.values[row as usize]).enumerate();
                let present = levels
                    .filter(|(_, level)| !level.is_nan())
                    .map(|(at, level)| (at, level as usize));
                let (mut sums, mut squares) = (vec![(0.0, 0.0); effects.len()], 0.0);
                for (at, level) in present.clone() {
                    residuals[at] += effects[level];
                    sums[level] = (sums[level].0 + residuals[at], sums[level].1 + 1.0);
                    squares += residuals[at] * residuals[at];
                }
                let prior = prior_rows(&sums, squares, screens);
                for (effect, (sum, count)) in effects.iter_mut().zip(sums) {
                    *effect =
                        if count >= FEWEST_FOR_AN_EFFECT { sum / (count + prior) } else { 0.0 };
                }
                present.for_each(|(at, level)| residuals[at] -= effects[level]);
            }
        }
        effects
    }
}

/// Empirical Bayes: the variance within levels over that between them, from a one-way analysis of
/// variance. An effect is shrunk as if its level had so many more rows with no residual.
fn prior_rows(sums: &[(f64, f64)], squares: f64, screens: bool) -> f64 {
    let met = || sums.iter().filter(|(_, count)| *count > 0.0);
    let (levels, rows) = (met().count() as f64, met().map(|(_, count)| count).sum::<f64>());
    let between: f64 = met().map(|(sum, count)| sum * sum / count).sum();
    let within = (squares - between).max(1e-12 * squares) / (rows - levels);
    let ratio = between / (levels - 1.0) / within;
    let by_chance =
        if screens { 2.5 * (2.0 / (levels - 1.0) + 2.0 / (rows - levels)).sqrt() } else { 0.0 };
    if ratio.is_finite() && ratio > 1.0 + by_chance {
        rows / levels / (ratio - 1.0)
    } else {
        f64::INFINITY
    }
}

/// Learns some features' encodings again, in the units that their weights were learned for.
pub(crate) struct Encoder<'a> {
    residuals: &'a Residuals,
    columns: Vec<&'a StoredColumn>,
    factors: Vec<f64>,
}

impl Encoder<'_> {
    /// Replaces the effects in `features` by those of the rows that `informs` accepts.
    pub fn refit(&self, features: &mut [Feature], informs: &dyn Fn(usize) -> bool) {
        let mut anew =
            self.residuals.effects(&self.columns, informs, false).into_iter().zip(&self.factors);
        for feature in features {
            if let Transform::TargetEncoding { effects } = &mut feature.transform
                && let Some((own, factor)) = anew.next()
            {
                *effects = own.into_iter().map(|effect| effect * factor).collect();
            }
        }
    }
}
