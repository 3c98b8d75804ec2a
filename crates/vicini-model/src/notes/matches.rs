//! Queries that are training rows, whose predictions say nothing of the error on new ones.

use std::hash::{BuildHasher, Hasher};

use foldhash::HashMap;
use foldhash::fast::FixedState;

use crate::Model;
use crate::data::Conformed;
use crate::summaries::Fingerprints;

/// Rounding can leave this much of the cosine distance from a row to itself.
const NO_DISTANCE: f64 = 1e-7;

/// How many queries are training rows, beside how many would be by chance.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Matches {
    pub count: usize,
    chance: f64,
    training_rows: f64,
}

impl Matches {
    pub fn merge(&mut self, other: Self) {
        if other.count > 0 {
            *self = Self { count: self.count + other.count, ..other };
        }
    }

    /// Whether they are too many, among so many `queries`, to be new rows with few distinct inputs.
    pub fn are_unexplained(&self, queries: usize) -> bool {
        let (queries, Self { count, chance, training_rows }) = (queries as f64, *self);
        let variance = queries * chance * (1.0 - chance) * (1.0 + 2.0 * queries / training_rows);
        count > 0 && count as f64 > queries * (chance + 2.0 / training_rows) + 3.0 * variance.sqrt()
    }
}

impl Model {
    /// `nearest` has the distance to its nearest training row for each of `rows`. The draws of a query
    /// with `imputed` columns lie elsewhere than the row that it may be.
    pub(super) fn matches(
        &self,
        queries: &Conformed<'_>,
        rows: &[usize],
        nearest: &[f64],
        imputed: &[usize],
    ) -> Matches {
        let may_match = |&(&row, &nearest): &(&usize, &f64)| {
            nearest <= NO_DISTANCE || imputed.iter().any(|&column| queries[column][row].is_nan())
        };
        let mut candidates = rows.iter().zip(nearest).filter(may_match).peekable();
        if candidates.peek().is_none() {
            return Matches::default();
        }
        let Fingerprints { counts, chance } = self.fingerprints();
        let found =
            candidates.filter(|&(&row, _)| counts.contains_key(&self.fingerprint(queries, row)));
        Matches { count: found.count(), chance: *chance, training_rows: self.row_count() as f64 }
    }

    fn fingerprints(&self) -> &Fingerprints {
        self.measured.fingerprints.get_or_init(|| {
            let (columns, live) = (self.store.borrowed(), self.index.live_rows());
            let mut counts = HashMap::with_capacity_and_hasher(live.len(), Default::default());
            let hashes: Vec<u64> =
                live.iter().map(|&row| self.fingerprint(&columns, row as usize)).collect();
            hashes.iter().for_each(|&hash| *counts.entry(hash).or_insert(0) += 1);
            let mut records = live.len();
            // A copy of a record is no sign that new rows will match.
            let copies = (counts.len() < live.len()).then(|| self.store.first_copies()).flatten();
            for (&row, hash) in live.iter().zip(hashes) {
                if copies.is_some_and(|first| first[row as usize] != f64::from(row)) {
                    counts.entry(hash).and_modify(|count| *count -= 1);
                    records -= 1;
                }
            }
            let repeated: u32 = counts.values().filter(|&&count| count > 1).sum();
            Fingerprints { chance: f64::from(repeated) / records.max(1) as f64, counts }
        })
    }

    fn fingerprint(&self, columns: &Conformed<'_>, row: usize) -> u64 {
        let mut hasher = FixedState::default().build_hasher();
        for &column in &self.store.roles.inputs {
            let mut write = |cell: f64| {
                hasher.write_u64(if cell.is_nan() { 1 } else { (cell + 0.0).to_bits() })
            };
            match columns[column].vectors.and_then(|_| columns[column].vector(row)) {
                Some(vector) => vector.iter().for_each(write),
                None => write(columns[column][row]),
            }
        }
        hasher.finish()
    }
}
