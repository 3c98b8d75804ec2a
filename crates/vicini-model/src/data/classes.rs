//! The classes of a target column, numbered in sorted order.

use vicini_core::statistics::sorted;

use super::column::{StoredColumn, numbered};
use super::frame::Kind;

#[derive(Clone, Debug)]
pub(crate) struct Classes {
    /// Each class as its column holds it.
    pub values: Vec<f64>,
    /// For a text column, each level's class.
    by_level: Vec<usize>,
}

impl Classes {
    pub fn of(target: &StoredColumn) -> Self {
        let mut values = sorted(target.values.iter().map(|value| value + 0.0).collect());
        values.dedup();
        let mut by_level = vec![usize::MAX; target.levels.len()];
        if target.kind == Kind::Text {
            values.sort_by_key(|&level| &target.levels[level as usize]);
            values.iter().enumerate().for_each(|(class, &level)| by_level[level as usize] = class);
        }
        Self { values, by_level }
    }

    /// The class that a value of the column belongs to, if it has one.
    pub fn number(&self, value: f64) -> Option<usize> {
        match self.by_level[..] {
            [] => self.values.binary_search_by(|class| class.total_cmp(&(value + 0.0))).ok(),
            _ => numbered(&self.by_level, value).copied().filter(|&class| class != usize::MAX),
        }
    }
}
