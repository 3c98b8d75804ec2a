//! Rows that are equal are searched once, as their first copy, and expanded afterwards.
//!
//! **Bound.** The best k rows are all copies of the best k first copies: any other row comes after
//! each of those.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use hashbrown::HashTable;

use crate::error::Result;
use crate::rows::{Rows, sample_rows};
use crate::runtime::{Executor, memory};
use crate::topk::{Candidate, Goal, Groups, sort};

pub(crate) struct Duplicates {
    /// The sets of equal rows, and the number of each row's set.
    sets: Groups,
    set_of: Vec<u32>,
}

impl Duplicates {
    /// The rows of `data` that must be searched, in order. If a sample shows that a typical row
    /// equals `common` others or more, those are only the first copies.
    pub fn find(
        data: Rows<'_>,
        common: f64,
        executor: &Executor,
    ) -> Result<(Vec<u32>, Option<Self>)> {
        let mut rows = memory::zeroed::<u32>(data.len())?;
        rows.iter_mut().zip(0..).for_each(|(row, number)| *row = number);
        let mut sample = sample_rows(&rows, 4 * rows.len().isqrt());
        let mut counts = vec![0_usize; number_sets(data, &mut sample, executor)?.len()];
        sample.iter().for_each(|&set| counts[set as usize] += 1);
        let equal_pairs: usize = counts.iter().map(|count| count * (count - 1)).sum();
        if equal_pairs as f64 / (sample.len() as f64).powi(2) * (rows.len() as f64) < common {
            return Ok((rows, None));
        }
        let firsts = number_sets(data, &mut rows, executor)?;
        let sets = Groups::new(&rows, firsts.len())?;
        Ok((firsts, Some(Self { sets, set_of: rows })))
    }

    /// The rows that equal `row`, itself included, in order.
    #[inline]
    pub fn copies(&self, row: u32) -> &[u32] {
        self.sets.of(self.set_of[row as usize] as usize)
    }

    /// Turns the best first copies, in order, into the best rows.
    pub fn expand(&self, firsts: &[Candidate], goal: &Goal<'_>, best: &mut Vec<Candidate>) {
        best.clear();
        let k = goal.fixed_count().unwrap_or(usize::MAX);
        for tied in firsts.chunk_by(|a, b| a.reduced == b.reduced) {
            let (start, room) = (best.len(), k - best.len());
            for &Candidate { reduced, row } in tied {
                let copies = self.copies(row).iter().take(room);
                best.extend(copies.map(|&row| Candidate { reduced, row }));
                // Many tied sets could hold far more rows than there is room for.
                if best.len() >= k.saturating_add(room) {
                    best[start..].select_nth_unstable_by_key(room - 1, Candidate::sort_key);
                    best.truncate(k);
                }
            }
            if tied.len() > 1 && !goal.in_row_order {
                best[start..].sort_unstable_by_key(Candidate::sort_key);
            }
            if best.len() >= goal.k {
                return best.truncate(k);
            }
        }
        if goal.in_row_order {
            sort(best, true);
        }
    }
}

/// Replaces each of `rows` by the number of its set of equal rows, and returns the first row of
/// each set.
fn number_sets(data: Rows<'_>, rows: &mut [u32], executor: &Executor) -> Result<Vec<u32>> {
    let (all, width) = (data.bytes(), data.bytes().len() / data.len());
    let bytes = |row: u32| &all[row as usize * width..][..width];
    let hash = |row: u32| FixedState::default().hash_one(bytes(row));
    let (mut known, mut firsts) = (HashTable::with_capacity(rows.len().min(4096)), Vec::new());
    for chunk in rows.chunks_mut(1 << 16) {
        executor.check()?;
        for row in chunk {
            let is_equal = |&(first, _): &(u32, u32)| bytes(first) == bytes(*row);
            let entry = known.entry(hash(*row), is_equal, |&(first, _)| hash(first));
            let new = || {
                firsts.push(*row);
                (*row, firsts.len() as u32 - 1)
            };
            *row = entry.or_insert_with(new).get().1;
        }
    }
    Ok(firsts)
}
