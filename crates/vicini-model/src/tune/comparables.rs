//! Chooses how to predict from a given few neighbours, each adjusted by the trend.

use vicini_core::predict::Member;
use vicini_core::{Aggregate, Result, Weights};

use super::members::LAST_ROWS;
use super::stacking;
use super::tuner::Tuner;
use crate::settings::Settings;

/// Neither gives a neighbour the weight 0.
const WEIGHTINGS: &[Weights] = &[Weights::Uniform, Weights::Gaussian];

impl Tuner<'_> {
    /// `settings` keep their distance. More weight for the trend would hardly lower the error, and would
    /// choose rows that are less like the query.
    pub(super) fn choose_comparables(&self, settings: Settings, count: usize) -> Result<Settings> {
        let adjustment = f64::from(settings.trend().is_some());
        let weightings = self.options.weights.as_ref().map_or(WEIGHTINGS, std::slice::from_ref);
        let member = |&weights| Member::new(count, weights, Aggregate::Mean).adjusted(adjustment);
        let candidates: Vec<Member> = weightings.iter().map(member).collect();
        let rows = self.sample(&self.validator.predicted(), LAST_ROWS);
        let best = stacking::ranked(&self.gram(&settings, &candidates, &rows)?)[0];
        Ok(settings.with_members(vec![candidates[best]]))
    }
}
