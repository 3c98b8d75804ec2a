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
use super::sample::sample_rows;
use crate::error::Result;
use crate::rows::{Element, Matrix};
use crate::runtime::{Crew, memory};

pub(crate) struct Duplicates {
    /// For each row, the next that equals it, or 0, since row 0 follows no other.
    next_copy: Vec<u32>,
}

impl Duplicates {
    /// If a sample shows that a typical row equals `common` others or more, keeps only first copies
    /// in `rows`, which must be all the rows in order.
    pub fn remove<T: Element>(
        matrix: Matrix<'_, T>,
        rows: &mut Vec<u32>,
        common: f64,
        crew: &Crew,
    ) -> Result<Option<Self>> {
        if typical_equals(matrix, rows) < common {
            return Ok(None);
        }
        let mut next_copy = memory::zeroed::<u32>(rows.len())?;
        let mut is_first = vec![true; rows.len()];
        let mut earliest = HashTable::new();
        for chunk in rows.rchunks(1 << 16) {
            crew.check()?;
            for &row in chunk.iter().rev() {
                match entry(&mut earliest, matrix, row, |&row| row) {
                    Entry::Occupied(mut copy) => {
                        next_copy[row as usize] = std::mem::replace(copy.get_mut(), row);
                        is_first[next_copy[row as usize] as usize] = false;
                    }
                    Entry::Vacant(place) => _ = place.insert(row),
                }
            }
        }
        rows.retain(|&row| is_first[row as usize]);
        rows.shrink_to_fit();
        Ok(Some(Self { next_copy }))
    }

    /// A first copy and the rows that equal it, in order.
    pub fn copies(&self, first: u32) -> impl Iterator<Item = u32> {
        std::iter::successors(Some(first), |&row| self.next_copy(row))
    }

    #[inline]
    pub fn next_copy(&self, row: u32) -> Option<u32> {
        Some(self.next_copy[row as usize]).filter(|&next| next != 0)
    }

    /// Turns the best first copies, in order, into the best rows.
    pub fn expand(&self, firsts: &[Candidate], goal: &Goal<'_>, best: &mut Vec<Candidate>) {
        best.clear();
        let Some(k) = goal.fixed_count() else {
            for tied in firsts.chunk_by(|a, b| a.key == b.key) {
                if best.len() < goal.k {
                    best.extend(tied.iter().flat_map(|&Candidate { key, row }| {
                        self.copies(row).map(move |row| Candidate { key, row })
                    }));
                }
            }
            return sort(best, goal.in_row_order);
        };
        for tied in firsts.chunk_by(|a, b| a.key == b.key) {
            let (start, room) = (best.len(), k - best.len());
            for &Candidate { key, row } in tied {
                best.extend(self.copies(row).take(room).map(|row| Candidate { key, row }));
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
        let seen = entry(&mut counts, matrix, row, |&(row, _)| row).or_insert((row, 0));
        let (_, count) = seen.into_mut();
        equal_pairs += *count;
        *count += 1;
    }
    let equal_share = 2.0 * equal_pairs as f64 / (sample.len() as f64).powi(2);
    equal_share * rows.len() as f64
}

/// The place in `table` for rows that equal `row`.
#[inline]
fn entry<'t, T: Element, Value>(
    table: &'t mut HashTable<Value>,
    matrix: Matrix<'_, T>,
    row: u32,
    row_of: impl Fn(&Value) -> u32,
) -> Entry<'t, Value> {
    let bytes = |row: u32| bytemuck::cast_slice::<T, u8>(matrix.row(row as usize));
    let hash = |row: u32| FixedState::default().hash_one(bytes(row));
    table.entry(hash(row), |value| bytes(row_of(value)) == bytes(row), |value| hash(row_of(value)))
}
