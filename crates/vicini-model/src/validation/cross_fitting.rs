//! Gives each training row a trend that has seen only the rows that may inform it.
//!
//! Its neighbours keep their stored values, as they do for a real query.

use std::sync::Arc;

use foldhash::HashMap;
use vicini_core::Result;
use vicini_core::runtime::Executor;

use super::validator::Validator;
use crate::trend::{NO_FOLD, Training, Trend};

/// Of more runs of time than this, neighbouring ones share the trend of the earliest.
const MOST_REFITS: usize = 4;

pub(super) struct Trends {
    pub trends: Vec<Arc<Trend>>,
    /// For each stored row that is predicted, its position among those.
    pub chosen: Vec<u8>,
    /// Whether they give the rows the values that an index already holds.
    pub are_stored: bool,
}

impl Validator<'_> {
    /// A trend of its rows, whose folds keep apart those that the rule does.
    pub fn fit_trend(&self, task: vicini_core::predict::Task) -> Result<Option<Trend>> {
        self.training(&self.rows, |training| Trend::fit(training, task))
    }

    fn training<T>(&self, rows: &[u32], fit: impl FnOnce(Training<'_>) -> Result<T>) -> Result<T> {
        let clusters = |rows: &[u32]| self.rule.clusters(rows);
        let clusters = self.rule.has_clusters().then_some(&clusters as _);
        let time = self.rule.blocks.and(self.store.time_column());
        fit(Training {
            store: self.store,
            rows,
            clusters,
            time,
            executor: &Executor::new(&self.resources.runtime)?,
        })
    }

    pub(super) fn trends(&self, trend: &Arc<Trend>) -> Result<Arc<(Arc<Trend>, Trends)>> {
        self.trends.get(Arc::as_ptr(trend) as usize, || {
            let trends = self.own_boosters(trend).map_or_else(|| self.refitted(trend), Ok)?;
            Ok((trend.clone(), trends))
        })
    }

    /// The boosters that the trend has, if its folds obey the rule.
    fn own_boosters(&self, trend: &Trend) -> Option<Trends> {
        if self.rule.blocks.is_some() {
            return None;
        }
        let mut folds = trend.folds(self.store);
        if self.rule.groups.is_some() {
            let (clusters, mut seen) = (self.rule.clusters(&self.rows), HashMap::default());
            for (&row, cluster) in self.rows.iter().zip(&clusters) {
                let fold = folds[row as usize];
                if fold != NO_FOLD && *seen.entry(cluster).or_insert(fold) != fold {
                    return None;
                }
            }
            for (&row, cluster) in self.rows.iter().zip(&clusters) {
                folds[row as usize] = *seen.get(cluster).unwrap_or(&NO_FOLD);
            }
        }
        let count = trend.boosters.len() as u8;
        Some(Trends {
            trends: (0..=count).map(|fold| trend.without_fold(fold).into()).collect(),
            chosen: folds.into_iter().map(|fold| fold.min(count)).collect(),
            are_stored: self.rule.groups.is_none(),
        })
    }

    fn refitted(&self, trend: &Trend) -> Result<Trends> {
        let (rows, has_blocks) = (self.predicted(), self.rule.blocks.is_some());
        let splits = self.splits(&rows, true, self.rule.groups.is_some());
        // The latest come first.
        let shared = if has_blocks && self.rule.groups.is_none() {
            splits.len().div_ceil(MOST_REFITS)
        } else {
            1
        };
        let (mut chosen, mut informants) = (vec![0; self.store.ids.len()], Vec::new());
        for (number, splits) in splits.chunks(shared.max(1)).enumerate() {
            splits
                .iter()
                .flat_map(|(_, own)| own)
                .for_each(|&at| chosen[rows[at] as usize] = number as u8);
            informants.push(self.informants(splits[splits.len() - 1].0));
        }
        let executor = Executor::new(&self.resources.runtime)?;
        let refit = |rows: &Vec<u32>| Ok(self.training(rows, |own| trend.refitted(own))?.into());
        let trends =
            executor.map(trend.nanos() * 10.0 * rows.len() as f64, informants.iter(), refit)?;
        Ok(Trends { trends, chosen, are_stored: false })
    }
}
