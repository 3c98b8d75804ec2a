//! Finds a value for each missing cell.

use std::sync::Arc;

use fastrand::Rng;
use fearless_simd::Level;
use vicini_core::Result;
use vicini_core::runtime::Executor;

use super::blend::{self, Gift};
use super::plan::Plan;
use super::{FillMethod, Imputed, Imputer};
use crate::data::cell::NaValues;
use crate::data::{Conformed, Frame, Kind};
use crate::donors::Request;

const ROWS_PER_TASK: usize = 256;

/// One missing cell, and what it becomes.
pub(super) struct Fill {
    pub row: usize,
    pub value: f64,
    /// The donor whose cell is `value`, or nearest to it.
    pub source: usize,
    /// Empty unless they were asked for.
    pub gifts: Vec<Gift>,
}

/// The cells that one column gets.
pub(super) struct ColumnFills {
    pub column: usize,
    pub plan: Arc<Plan>,
    pub fills: Vec<Fill>,
}

impl Imputer {
    /// Fills in the missing cells of `table`, which may be the training table itself. Columns are
    /// matched by name, and others come back as they are.
    pub fn fill(&self, table: &Frame) -> Result<Imputed> {
        self.fill_keeping(table, false)
    }

    /// The same, with [`Imputed::donors`].
    pub fn fill_with_donors(&self, table: &Frame) -> Result<Imputed> {
        self.fill_keeping(table, true)
    }

    fn fill_keeping(&self, table: &Frame, keeps_gifts: bool) -> Result<Imputed> {
        let (executor, missing) =
            (Executor::new(&self.runtime)?, NaValues::new(&self.schema.missing));
        let located =
            self.locate(&Vec::from_iter(table.columns().iter().map(|column| &column.name)))?;
        let mut cells: Conformed<'_> = self.columns.iter().map(|_| Default::default()).collect();
        for &(column, position) in
            located.iter().filter(|&&(column, _)| self.uses[column].is_needed())
        {
            cells[column] = self.columns[column].conform(&table.columns()[position], &missing)?;
        }

        let mut gaps: Vec<(usize, Vec<usize>)> = Vec::new();
        for column in (0..self.columns.len()).filter(|&column| self.uses[column].is_filled) {
            let rows = (0..table.row_count()).filter(|&row| cells[column][row].is_nan());
            gaps.extend(Some((column, Vec::from_iter(rows))).filter(|(_, rows)| !rows.is_empty()));
        }
        // The most complete columns first, since a copy then helps to choose the row's later ones.
        gaps.sort_by_key(|&(column, _)| std::cmp::Reverse(self.donors.holders(column).len()));
        let mut filled = Vec::new();
        for (column, rows) in gaps {
            let plan = self.plans.get(column, || self.plan(column, &executor))?;
            let task = |rows: &[usize]| {
                let fill = |&row: &usize| {
                    let cell = |at: usize| cells[at][row];
                    let mut fill = match self.method {
                        FillMethod::Estimate => {
                            self.estimate(&cell, (row, column), &plan, executor.level())
                        }
                        FillMethod::Copy => {
                            self.copy(&cell, (row, column), &plan, executor.level())
                        }
                    }?;
                    fill.gifts = if keeps_gifts { fill.gifts } else { Vec::new() };
                    Some(fill)
                };
                Ok(Vec::from_iter(rows.iter().filter_map(fill)))
            };
            let nanos = self.donors.nanos() * rows.len() as f64;
            let found = executor.map(nanos, rows.chunks(ROWS_PER_TASK), task)?;
            let fills: Vec<Fill> = found.into_iter().flatten().collect();
            // Sequential hot deck: so the cells of one row go together as real ones do.
            if self.method == FillMethod::Copy {
                let values = cells[column].values.to_mut();
                fills.iter().for_each(|fill| values[fill.row] = fill.value);
            }
            filled.push(ColumnFills { column, plan, fills });
        }
        filled.sort_by_key(|own| own.column);
        self.imputed(table, &located, &filled, keeps_gifts)
    }

    /// `None` if no donor has that cell.
    fn estimate(
        &self,
        cell: &dyn Fn(usize) -> f64,
        (row, column): (usize, usize),
        plan: &Plan,
        level: Level,
    ) -> Option<Fill> {
        let (offer, _) = self.offers(cell, column, &[plan.request(level)]).pop()?;
        let (gifts, holders) = (plan.blend.gifts(&offer), self.donors.holders(column));
        let value = match self.uses[column].is_category {
            true => blend::vote(&gifts),
            false => blend::mean(&gifts),
        };
        let own = |donor: usize| self.donor_cell(donor, column);
        let (least, greatest) = (own(*holders.first()?), own(*holders.last()?));
        let is_unanimous = gifts.iter().all(|gift| gift.value == value);
        let is_number = self.columns[column].kind == Kind::Number && !self.uses[column].is_category;
        let value = if is_number && !is_unanimous { rounded(value, plan.rmse) } else { value };
        let source = self.nearest_holder(column, value)?;
        // A date or a boolean is one that the column has, so it is whole days if they all are.
        let value = if is_number { value.clamp(least, greatest) } else { own(source) };
        Some(Fill { row, value, source, gifts })
    }

    /// Local residual draws (Schenker and Taylor, 1996): one donor's adjusted cell is drawn. The copy is
    /// then from the donor that is most like the row with that cell.
    fn copy(
        &self,
        cell: &dyn Fn(usize) -> f64,
        (row, column): (usize, usize),
        plan: &Plan,
        level: Level,
    ) -> Option<Fill> {
        let mixed = |seed: u64, part: usize| Rng::with_seed(seed ^ part as u64).u64(..);
        let mut random = Rng::with_seed([0, column, row].into_iter().fold(self.seed, mixed));
        let request = Request { shuffle: Some(random.u16(..)), ..plan.request(level) };
        let (offer, scan) = self.offers(cell, column, &[request]).pop()?;
        let (gifts, mut left) = (plan.blend.gifts(&offer), random.f64());
        let passes = |gift: &Gift| {
            left -= gift.weight;
            left < 0.0
        };
        let drawn = gifts.iter().position(passes).unwrap_or(0);
        let Gift { mut donor, value: adjusted, .. } = *gifts.get(drawn)?;
        if adjusted != offer.cells[drawn] {
            let near = self.donor_cell(self.nearest_holder(column, adjusted)?, column);
            if near != offer.cells[drawn] {
                donor = scan.nearest_with(near)?;
            }
        }
        let value = self.donor_cell(donor, column);
        Some(Fill { row, value, source: donor, gifts: vec![Gift { donor, weight: 1.0, value }] })
    }

    /// A donor whose cell is nearest to `value`.
    fn nearest_holder(&self, column: usize, value: f64) -> Option<usize> {
        let holders = self.donors.holders(column);
        let above = holders.partition_point(|&donor| self.donor_cell(donor, column) < value);
        let miss = |&donor: &usize| (self.donor_cell(donor, column) - value).abs();
        let around = holders[above.saturating_sub(1)..].iter().copied().take(2);
        around.min_by(|a, b| miss(a).total_cmp(&miss(b)))
    }

    pub(super) fn donor_cell(&self, donor: usize, column: usize) -> f64 {
        self.columns[column].values[self.donors.rows[donor] as usize]
    }
}

/// To the place of the second digit of its `error`, since further digits say nothing, or to a whole number.
fn rounded(value: f64, error: f64) -> f64 {
    let places = (1.0 - libm::log10(error).floor()).max(0.0);
    let scale = libm::exp10(places);
    // Adding 0 turns -0 into 0.
    if places <= 22.0 && value.abs() * scale < 1e15 {
        (value * scale).round() / scale + 0.0
    } else {
        value
    }
}
