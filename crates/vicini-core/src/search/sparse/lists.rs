//! For each column, the rows that use it.

use super::SparseRows;
use crate::error::Result;
use crate::runtime::{Executor, memory};
use crate::search::take;

/// One cell, as overlaps are computed from it.
#[derive(Clone, Copy, bytemuck::Zeroable)]
#[repr(C, packed(4))]
pub(super) struct Entry {
    pub term: f64,
    pub slot: u32,
}

pub(super) struct Lists {
    /// The columns in use, in order, if there are too many to keep a list for every one.
    in_use: Option<Vec<u32>>,
    starts: Vec<usize>,
    entries: Vec<Entry>,
}

impl Lists {
    /// `slots` gives the row in each slot, and `term` turns a row's value into a term.
    pub fn new(
        rows: SparseRows<'_>,
        slots: &[u32],
        term: impl Fn(u32, f64) -> f64 + Sync,
        executor: &Executor,
    ) -> Result<Self> {
        let all_columns =
            || (0..rows.len()).flat_map(|row| rows.cells(row).map(|(column, _)| column));
        let in_use = (rows.columns() > rows.stored().max(1 << 16)).then(|| {
            let mut columns: Vec<u32> = all_columns().collect();
            columns.sort_unstable();
            columns.dedup();
            columns
        });
        let count = in_use.as_ref().map_or(rows.columns(), Vec::len);
        let mut lists = Self { in_use, starts: Vec::new(), entries: Vec::new() };
        let mut starts = vec![0; count + 1];
        all_columns()
            .filter_map(|column| lists.number(column))
            .for_each(|list| starts[list + 1] += 1);
        (1..=count).for_each(|list| starts[list] += starts[list - 1]);

        // Each thread reads every row, and fills its own range of lists.
        let mut entries = memory::zeroed::<Entry>(rows.stored())?;
        let nanos = 10.0 * entries.len() as f64;
        let share = count.div_ceil(executor.threads_for(nanos).min(4)).max(1);
        let mut rest = entries.as_mut_slice();
        let tasks = (0..count).step_by(share).map(|first| {
            let own = first..count.min(first + share);
            (take(&mut rest, starts[own.end] - starts[first]), own)
        });
        executor.map(nanos, tasks, |(entries, own)| {
            let mut next: Vec<usize> =
                starts[own.clone()].iter().map(|start| start - starts[own.start]).collect();
            for (&row, slot) in slots.iter().zip(0..) {
                for (column, value) in rows.cells(row as usize) {
                    if let Some(list) = lists.number(column).filter(|list| own.contains(list)) {
                        let next = &mut next[list - own.start];
                        entries[*next] = Entry { term: term(row, value), slot };
                        *next += 1;
                    }
                }
            }
            Ok(())
        })?;
        (lists.starts, lists.entries) = (starts, entries);
        Ok(lists)
    }

    #[inline]
    fn number(&self, column: u32) -> Option<usize> {
        self.in_use
            .as_ref()
            .map_or(Some(column as usize), |in_use| in_use.binary_search(&column).ok())
    }

    #[inline]
    pub fn of(&self, column: u32) -> &[Entry] {
        self.number(column)
            .map_or(&[], |list| &self.entries[self.starts[list]..self.starts[list + 1]])
    }

    pub fn mean_length(&self) -> f64 {
        self.entries.len() as f64 / self.starts.len() as f64
    }
}
