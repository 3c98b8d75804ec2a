//! The posting lists: for each column, the rows that use it.

use super::terms::RowTerms;
use crate::error::Result;
use crate::rows::SparseRows;
use crate::runtime::Executor;
use crate::runtime::memory::{self, take};

/// One stored value.
#[derive(Clone, Copy)]
#[repr(C, packed(4))]
pub(super) struct Posting {
    pub term: f64,
    pub slot: u32,
}

#[allow(unsafe_code)]
// SAFETY: both fields are numbers, for which all zero bits are a valid value.
unsafe impl bytemuck::Zeroable for Posting {}

#[derive(Clone)]
pub(super) struct Postings {
    /// The columns in use, in order, if there are too many to keep a list for every one.
    in_use: Option<Vec<u32>>,
    starts: Vec<usize>,
    entries: Vec<Posting>,
}

impl Postings {
    /// `slots` gives the row in each slot. `terms` are by row.
    pub fn new(
        rows: SparseRows,
        slots: &[u32],
        terms: &[RowTerms],
        executor: &Executor,
    ) -> Result<Self> {
        let all_columns = &rows.indices[rows.starts[0] as usize..][..rows.stored()];
        let in_use = (rows.columns() > rows.stored().max(1 << 16)).then(|| {
            let mut columns = all_columns.to_vec();
            columns.sort_unstable();
            columns.dedup();
            columns
        });
        let count = in_use.as_ref().map_or(rows.columns(), Vec::len);
        let mut lists = Self { in_use, starts: Vec::new(), entries: Vec::new() };
        let mut starts = vec![0; count + 1];
        let numbers = all_columns.iter().filter_map(|&column| lists.number(column));
        numbers.for_each(|list| starts[list + 1] += 1);
        (1..=count).for_each(|list| starts[list] += starts[list - 1]);

        // Each thread reads every row, and fills its own range of lists.
        let mut entries = memory::zeroed::<Posting>(rows.stored())?;
        let nanos = 10.0 * entries.len() as f64;
        let per_job = count.div_ceil(executor.threads_for(nanos).min(4)).max(1);
        let mut rest = entries.as_mut_slice();
        let jobs = (0..count).step_by(per_job).map(|first| {
            let own = first..count.min(first + per_job);
            (take(&mut rest, starts[own.end] - starts[first]), own)
        });
        executor.map(nanos, jobs, |(entries, own)| {
            let mut next: Vec<usize> =
                starts[own.clone()].iter().map(|start| start - starts[own.start]).collect();
            for (&row, slot) in slots.iter().zip(0..) {
                for (column, value) in rows.row(row as usize) {
                    if let Some(list) = lists.number(column).filter(|list| own.contains(list)) {
                        let next = &mut next[list - own.start];
                        entries[*next] = Posting { term: terms[row as usize].term(value), slot };
                        *next += 1;
                    }
                }
            }
            Ok(())
        })?;
        (lists.starts, lists.entries) = (starts, entries);
        Ok(lists)
    }

    /// The number of a column's list, if it has one.
    #[inline]
    fn number(&self, column: u32) -> Option<usize> {
        let Some(in_use) = &self.in_use else { return Some(column as usize) };
        in_use.binary_search(&column).ok()
    }

    #[inline]
    pub fn of(&self, column: u32) -> &[Posting] {
        let Some(list) = self.number(column) else { return &[] };
        &self.entries[self.starts[list]..self.starts[list + 1]]
    }

    pub fn mean_length(&self) -> f64 {
        self.entries.len() as f64 / self.starts.len() as f64
    }
}
