//! Keeps the time out of the distance for later rows, unless it clearly helps. There may be too few
//! blocks to show a small gain, and a query may lie far past them.

use vicini_core::Result;
use vicini_core::rows::sample_rows;
use vicini_core::statistics::extent;

use super::tuner::{FIRST_ROWS, Tuner};
use crate::features::{Feature, Transform};
use crate::settings::Settings;
use crate::validation::Blocks;

/// A slow drift can pass for a cycle that has been seen fewer times than this.
const ENOUGH_CYCLES: f64 = 4.0;
/// Over so many blocks, a gain is not the luck of one.
const ENOUGH_BLOCKS: f64 = 10.0;

impl Tuner<'_> {
    /// `settings` without the time itself, and without its long cycles, unless they help.
    pub(super) fn without_idle_time(&self, settings: Settings, rows: &[u32]) -> Result<Settings> {
        let blocks = self.validator.rule.blocks.filter(|_| settings.metric.takes_scales());
        let (Some(blocks), Some(time)) = (blocks, self.store.time_column()) else {
            return Ok(settings);
        };
        let (first, last) = extent(blocks.times.iter().copied());
        let rows = &sample_rows(rows, 2 * FIRST_ROWS);
        let period = |feature: &Feature| match feature.transform {
            Transform::Fourier { period, .. } => Some(period),
            _ => None,
        };
        let is_trend = |own: &Feature| {
            own.column == time && period(own).is_none() && !self.is_fixed(own) && !self.is_kept(own)
        };
        let is_long_cycle = |own: &Feature| {
            own.column == time
                && period(own).is_some_and(|period| ENOUGH_CYCLES * period > last - first)
        };
        let settings = self.unless_they_help(settings, &is_trend, blocks, rows)?;
        self.unless_they_help(settings, &is_long_cycle, blocks, rows)
    }

    fn unless_they_help(
        &self,
        settings: Settings,
        is_doubtful: &dyn Fn(&Feature) -> bool,
        blocks: Blocks<'_>,
        rows: &[u32],
    ) -> Result<Settings> {
        let features: Vec<Feature> =
            settings.features.iter().filter(|own| !is_doubtful(own)).cloned().collect();
        if features.is_empty() || features.len() == settings.features.len() {
            return Ok(settings);
        }
        let (without, mut quarters) = (Settings { features, ..settings.clone() }, [[0.0; 2]; 4]);
        for (side, settings) in [&settings, &without].into_iter().enumerate() {
            let losses = self.losses(settings, rows)?;
            losses.iter().for_each(|loss| {
                quarters[blocks.quarter(loss.row as usize)][side] += loss.minimised
            });
        }
        let total = |side: usize| quarters.iter().map(|quarter| quarter[side]).sum::<f64>();
        let is_steady = quarters.iter().all(|[with, without]| *with <= 1.02 * without);
        let is_shown = is_steady || blocks.count >= ENOUGH_BLOCKS;
        let helps = total(0) < if is_shown { 0.9 } else { 0.5 } * total(1);
        Ok(if helps { settings } else { without })
    }
}
