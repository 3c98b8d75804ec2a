//! The reference distance, with its working shown.

use crate::error::Result;
use crate::search::{Definition, Fold, Formula};
use crate::{Metric, Rows};

pub(crate) struct Ruler {
    definition: Definition,
    formula: Formula,
    /// The same fold with no root, whose distance is the squared one.
    unrooted: Formula,
    /// A fold that leaves gaps in their own unit.
    plain: Formula,
    categories: Vec<usize>,
    /// What a judge's distance is multiplied by, such as the radius of the Earth.
    judged_unit: f64,
}

/// How far a row is.
pub(super) struct Reading {
    /// Decides the order and the ties.
    pub key: f64,
    /// The key, in the table's own unit.
    pub shown_key: f64,
    pub distance: f64,
}

impl Ruler {
    pub fn new(
        metric: &Metric,
        points: &[f64],
        scales: &[f64],
        categories: Vec<usize>,
        judged_unit: f64,
    ) -> Result<Self> {
        let largest = points.iter().fold(0.0, |largest, value| value.abs().max(largest));
        let definition = metric.define(Rows::new(points, scales.len())?, scales, largest)?;
        let formula = |fold| {
            Formula::new(fold, scales.to_vec(), largest)
                .map(|formula| formula.with_categories(&categories))
        };
        let unrooted = match definition.fold {
            Fold::Squares { .. } => Fold::Squares { root: false },
            fold => fold,
        };
        Ok(Self {
            formula: formula(definition.fold)?,
            unrooted: formula(unrooted)?,
            plain: formula(Fold::Magnitudes)?,
            definition,
            categories,
            judged_unit,
        })
    }

    /// Leaves `out` empty if the metric is not made of differences.
    pub(super) fn subtract(&self, row: &[f64], query: &[f64], out: &mut Vec<f64>) {
        out.clear();
        if self.definition.judge.is_none() {
            out.extend(row.iter().zip(query).enumerate().map(|(column, (cell, at))| {
                let gap = self.plain.gap(column, cell - at);
                // Categories differ or not, in no direction.
                if self.categories.contains(&column) { gap } else { gap.copysign(cell - at) }
            }));
        }
    }

    pub(super) fn read(&self, row: &[f64], query: &[f64], scratch: &mut Vec<f64>) -> Reading {
        if let Some(judge) = &self.definition.judge {
            let key = judge.distance(judge.key(row, query, scratch));
            let distance = key * self.judged_unit;
            return Reading { key, shown_key: distance, distance };
        }
        let key = self.formula.key(row, query);
        Reading {
            key,
            shown_key: self.unrooted.distance(key),
            distance: self.formula.distance(key),
        }
    }
}
