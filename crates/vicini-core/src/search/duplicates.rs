//! Rows that are equal are searched once, as their first copy, and expanded afterwards.
//!
//! The best k rows are all copies of the best k first copies: any other row comes after each of
//! those.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

use super::collector::{Candidate, sort};
use super::goal::Goal;
use super::grouping::Groups;
use super::sample::sample_rows;
use crate::error::Result;
use crate::rows::{Element, Matrix};
use crate::runtime::{Executor, memory};

pub(crate) struct Duplicates {
    /// The sets of equal rows, and the number of each row's set.
    sets: Groups,
    set_of: Vec<u32>,
}

impl Duplicates {
    /// If a sample shows that a typical row equals `common` others or more, keeps only first copies
    /// in `rows`, which must be all the rows in order.
    pub fn remove<T: Element>(
        matrix: Matrix<'_, T>,
        rows: &mut Vec<u32>,
        common: f64,
        executor: &Executor,
    ) -> Result<Option<Self>> {
        if typical_equals(matrix, rows) < common {
            return Ok(None);
        }
        let (mut set_of, mut firsts) = (memory::zeroed::<u32>(rows.len())?, Vec::new());
        let mut known = HashTable::new();
        for chunk in rows.chunks(1 << 16) {
            executor.check()?;
            for &row in chunk {
                let new = || {
                    firsts.push(row);
                    (row, firsts.len() as u32 - 1)
                };
                set_of[row as usize] = entry(&mut known, matrix, row).or_insert_with(new).get().1;
            }
        }
        *rows = firsts;
        Ok(Some(Self { sets: Groups::new(&set_of, |&set| set, rows.len())?, set_of }))
    }

    /// The rows that equal `row`, itself included, in order.
    #[inline]
    pub fn copies(&self, row: u32) -> &[u32] {
        self.sets.of(self.set_of[row as usize] as usize)
    }

    /// Turns the best first copies, in order, into the best rows.
    pub fn expand(&self, firsts: &[Candidate], goal: &Goal<'_>, best: &mut Vec<Candidate>) {
        best.clear();
        let Some(k) = goal.fixed_count() else {
            for tied in firsts.chunk_by(|a, b| a.key == b.key) {
                if best.len() < goal.k {
                    best.extend(tied.iter().flat_map(|&Candidate { key, row }| {
                        self.copies(row).iter().map(move |&row| Candidate { key, row })
                    }));
                }
            }
            return sort(best, goal.in_row_order);
        };
        for tied in firsts.chunk_by(|a, b| a.key == b.key) {
            let (start, room) = (best.len(), k - best.len());
            for &Candidate { key, row } in tied {
                best.extend(self.copies(row).iter().take(room).map(|&row| Candidate { key, row }));
                if best.len() >= k.saturating_add(room) {
                    best[start..].select_nth_unstable_by_key(room - 1, |candidate| candidate.row);
                    best.truncate(k);
                }
            }
            if tied.len() > 1 {
                best[start..].sort_unstable_by_key(|candidate| candidate.row);
            }
            if best.len() >= k {
                return best.truncate(k);
            }
        }
    }
}

/// How many others a typical row equals, going by a sample.
fn typical_equals<T: Element>(matrix: Matrix<'_, T>, rows: &[u32]) -> f64 {
    let sample = sample_rows(rows, 4 * rows.len().isqrt());
    let mut counts = HashTable::with_capacity(sample.len());
    let mut equal_pairs = 0_usize;
    for &row in &sample {
        let seen = entry(&mut counts, matrix, row).or_insert((row, 0));
        let (_, count) = seen.into_mut();
        equal_pairs += *count;
        *count += 1;
    }
    let equal_share = 2.0 * equal_pairs as f64 / (sample.len() as f64).powi(2);
    equal_share * rows.len() as f64
}

/// The place in `table` for rows that equal `row`. Each entry starts with such a row.
#[inline]
fn entry<'t, T: Element, Value>(
    table: &'t mut HashTable<(u32, Value)>,
    matrix: Matrix<'_, T>,
    row: u32,
) -> Entry<'t, (u32, Value)> {
    let bytes = |row: u32| bytemuck::cast_slice::<T, u8>(matrix.row(row as usize));
    let hash = |row: u32| FixedState::default().hash_one(bytes(row));
    table.entry(hash(row), |&(known, _)| bytes(known) == bytes(row), |&(known, _)| hash(known))
}
