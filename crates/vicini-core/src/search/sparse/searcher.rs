//! Finds the neighbours of one sparse query after another.

use super::lists::Entry;
use super::{Measure, SparseIndex};
use crate::error::Result;
use crate::runtime::memory;
use crate::search::collector::{Candidate, Collector};
use crate::search::goal::Goal;
use crate::search::metric::{Formula, cosine_distance};

/// Sums of up to 2^28 squares of such numbers, and of their differences, are exact.
pub(super) fn is_small_whole(value: f64) -> bool {
    value.abs() <= 2048.0 && f64::from(value as i32) == value
}

pub(super) struct Searcher<'a> {
    index: &'a SparseIndex,
    formula: Formula,
    /// For each slot; all 0 between queries. NaN marks a slot that has been dealt with.
    overlaps: Vec<f64>,
    /// The list of each of the query's columns, and the query's term there.
    lists: Vec<(&'a [Entry], f64)>,
    shortlist: Shortlist,
    found: Collector,
    keeps_ties: bool,
    /// The two rows, on the columns that either uses.
    pair: (Vec<f64>, Vec<f64>),
}

/// The rows that may be neighbours, with their least possible keys.
struct Shortlist {
    waiting: Vec<Candidate>,
    greatest_keys: Collector,
    query_size: f64,
    /// The error of an estimate, as a share of the two sizes; and its least error.
    rounding: (f64, f64),
}

impl Shortlist {
    /// Returns whether the row may be a neighbour.
    #[inline(always)]
    fn consider(&mut self, slot: usize, size: f64, overlap: f64) -> bool {
        let sizes = size + self.query_size;
        let (estimate, slack) = (sizes - overlap, sizes * self.rounding.0 + self.rounding.1);
        let possible = estimate - slack <= self.greatest_keys.limit();
        if possible {
            self.add(slot, estimate, slack);
        }
        possible
    }

    #[inline(never)]
    fn add(&mut self, slot: usize, estimate: f64, slack: f64) {
        self.waiting.push(Candidate { key: estimate - slack, row: slot as u32 });
        if self.greatest_keys.k().is_some() {
            self.greatest_keys.offer_one(estimate + slack, 0);
        }
    }
}

impl<'a> Searcher<'a> {
    pub fn new(index: &'a SparseIndex, goal: &Goal<'_>) -> Result<Self> {
        let greatest_keys = Collector::new(&Goal { keeps_ties: false, ..*goal });
        Ok(Self {
            index,
            formula: index.formula(0)?,
            overlaps: memory::zeroed(index.rows.len())?,
            lists: Vec::new(),
            shortlist: Shortlist {
                waiting: Vec::new(),
                greatest_keys,
                query_size: 0.0,
                rounding: (0.0, 0.0),
            },
            found: Collector::new(goal),
            keeps_ties: goal.keeps_ties,
            pair: Default::default(),
        })
    }

    pub fn search(
        &mut self,
        query: &[(u32, f64)],
        limit: f64,
        best: &mut Vec<Candidate>,
    ) -> Result<()> {
        let SparseIndex { measure, whole, rows, .. } = self.index;
        let columns = self.index.longest_row + query.len();
        if self.formula.columns() < columns {
            self.formula = self.index.formula(2 * columns)?;
        }
        let profile = measure.profile(query.iter().map(|&(_, value)| value));
        self.shortlist.query_size = profile.size;
        self.lists.clear();
        self.lists.extend(
            query.iter().map(|&(column, value)| (self.index.lists.of(column), profile.term(value))),
        );
        // Their first entries are all far apart in memory.
        self.lists.iter().filter_map(|(list, _)| list.first()).for_each(memory::prefetch);
        let exact = *measure != Measure::Cosine
            && *whole
            && columns < 1 << 28
            && query.iter().all(|&(_, value)| is_small_whole(value));
        self.shortlist.rounding =
            if exact { (0.0, 0.0) } else { ((4.0 * columns as f64 + 32.0) * f64::EPSILON, 1e-290) };
        self.shortlist.greatest_keys.lower_limit(limit);
        self.found.lower_limit(limit);

        match measure {
            Measure::Euclidean { .. } => self.screen(exact, |x, q| x * (2.0 * q)),
            Measure::Manhattan => self.screen(exact, |x, q| x.abs() + q.abs() - (x - q).abs()),
            // With no overlap, the reference gives exactly 1.
            Measure::Cosine => self.screen(true, |x, q| x * q),
        }

        let limit = self.shortlist.greatest_keys.limit();
        self.shortlist.greatest_keys.reset();
        let mut waiting = std::mem::take(&mut self.shortlist.waiting);
        for Candidate { key: least_key, row: slot } in waiting.drain(..) {
            if least_key <= limit.min(self.found.limit()) {
                let row = rows[slot as usize];
                let key = if exact { least_key } else { self.reference(row, query) };
                self.found.offer_one(key, row);
            }
        }
        self.shortlist.waiting = waiting;
        self.found.finish(best);
        Ok(())
    }

    /// `in_order` says that rows with no overlap come in the order of their reference keys.
    #[inline(always)]
    fn screen(&mut self, in_order: bool, overlap: impl Fn(f64, f64) -> f64) {
        let Self { index, overlaps, shortlist, lists, .. } = self;
        for &(list, query_term) in &*lists {
            list.iter().for_each(|&Entry { term, slot }| {
                overlaps[slot as usize] += overlap(term, query_term)
            });
        }
        if lists.iter().map(|(list, _)| list.len()).sum::<usize>() > overlaps.len() / 3 {
            for (slot, (overlap, &size)) in overlaps.iter_mut().zip(&index.sizes).enumerate() {
                shortlist.consider(slot, size, std::mem::take(overlap));
            }
            return;
        }

        // A slot met for the second time has a NaN overlap, which is never possible.
        let touched =
            lists.iter().flat_map(|(list, _)| list.iter().map(|entry| entry.slot as usize));
        for slot in touched.clone() {
            shortlist.consider(
                slot,
                index.sizes[slot],
                std::mem::replace(&mut overlaps[slot], f64::NAN),
            );
        }
        let enough = self.found.k().filter(|_| in_order && !self.keeps_ties).unwrap_or(usize::MAX);
        for slot in (0..overlaps.len()).filter(|&slot| !overlaps[slot].is_nan()).take(enough) {
            if !shortlist.consider(slot, index.sizes[slot], 0.0) {
                break;
            }
        }
        touched.for_each(|slot| overlaps[slot] = 0.0);
    }

    /// Columns that neither row uses add exactly 0 to every sum, so they can be left out.
    fn reference(&mut self, row: u32, query: &[(u32, f64)]) -> f64 {
        let (row_values, query_values) = &mut self.pair;
        row_values.clear();
        query_values.clear();
        let mut push = |x: f64, q: f64| {
            row_values.push(x);
            query_values.push(q);
        };
        let mut query = query.iter().peekable();
        for (column, value) in self.index.rows().cells(row as usize) {
            while let Some(&(_, q)) = query.next_if(|cell| cell.0 < column) {
                push(0.0, q);
            }
            push(value, query.next_if(|cell| cell.0 == column).map_or(0.0, |cell| cell.1));
        }
        query.for_each(|&(_, q)| push(0.0, q));
        match self.index.measure {
            Measure::Cosine => cosine_distance(row_values, query_values),
            _ => self.formula.key(row_values, query_values),
        }
    }
}
