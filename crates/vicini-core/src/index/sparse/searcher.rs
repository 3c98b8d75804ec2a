//! Finds the neighbours of one sparse query after another.

use super::index::SparseIndex;
use super::postings::Posting;
use super::terms::{SparseMetric, is_small_whole};
use crate::error::Result;
use crate::metric::{Formula, cosine_distance};
use crate::runtime::memory;
use crate::topk::{Candidate, Collector, Goal};

pub(crate) struct SparseSearcher<'a> {
    index: &'a SparseIndex,
    /// Wide enough for the columns that any pair so far has used.
    formula: Formula,
    /// For each slot; all 0 between queries. NaN marks a slot that has been considered.
    overlaps: Vec<f64>,
    /// The postings of each of the query's columns, and the query's term there.
    lists: Vec<(&'a [Posting], f64)>,
    filter: EstimateFilter,
    collector: Collector,
    keeps_ties: bool,
    /// A row and the query, on the columns that either uses.
    pair: (Vec<f64>, Vec<f64>),
}

/// Keeps the rows whose estimate does not exclude them.
struct EstimateFilter {
    /// Slots, with lower bounds on their reduced distances.
    waiting: Vec<Candidate>,
    /// The k-th least upper bound is the worst distance.
    upper_bounds: Collector,
    query_size: f64,
    /// The error bound of an estimate: this fraction of the two sizes, and this much for underflow.
    relative_error: f64,
    absolute_error: f64,
}

impl EstimateFilter {
    /// Returns whether the row may be a neighbour.
    #[inline(always)]
    fn consider(&mut self, slot: usize, size: f64, overlap: f64) -> bool {
        let sizes = size + self.query_size;
        let (estimate, error) =
            (sizes - overlap, sizes * self.relative_error + self.absolute_error);
        let is_candidate = estimate - error <= self.upper_bounds.worst();
        if is_candidate {
            self.add(slot, estimate, error);
        }
        is_candidate
    }

    #[inline(never)]
    fn add(&mut self, slot: usize, estimate: f64, error: f64) {
        self.waiting.push(Candidate { reduced: estimate - error, row: slot as u32 });
        if self.upper_bounds.k().is_some() {
            self.upper_bounds.offer_one(estimate + error, 0);
        }
    }
}

impl<'a> SparseSearcher<'a> {
    pub fn new(index: &'a SparseIndex, goal: &Goal<'_>) -> Result<Self> {
        let filter = EstimateFilter {
            waiting: Vec::new(),
            upper_bounds: Collector::new(&Goal { keeps_ties: false, ..*goal }),
            query_size: 0.0,
            relative_error: 0.0,
            absolute_error: 0.0,
        };
        Ok(Self {
            index,
            formula: index.formula.clone(),
            overlaps: memory::zeroed(index.sizes.len())?,
            lists: Vec::new(),
            filter,
            collector: Collector::new(goal),
            keeps_ties: goal.keeps_ties,
            pair: Default::default(),
        })
    }

    /// Writes the neighbours of `query`, a list of (column, value) pairs, that are within `worst`.
    pub fn search(
        &mut self,
        query: &[(u32, f64)],
        worst: f64,
        best: &mut Vec<Candidate>,
    ) -> Result<()> {
        let Self { index, filter, lists, .. } = self;
        let columns = index.longest_row + query.len();
        if self.formula.columns() < columns {
            self.formula = Formula::new(self.formula.fold, vec![1.0; 2 * columns], index.largest)?;
        }
        let terms = index.metric.terms(query.iter().map(|&(_, value)| value));
        lists.clear();
        lists.extend(
            query.iter().map(|&(column, value)| (index.postings.of(column), terms.term(value))),
        );
        // The lists start far apart in memory.
        lists.iter().filter_map(|(list, _)| list.first()).for_each(memory::prefetch);
        let is_exact = index.metric != SparseMetric::Cosine
            && index.is_whole
            && columns < 1 << 28
            && query.iter().all(|&(_, value)| is_small_whole(value));
        filter.query_size = terms.size;
        (filter.relative_error, filter.absolute_error) = match is_exact {
            true => (0.0, 0.0),
            false => ((4.0 * columns as f64 + 32.0) * f64::EPSILON, 1e-290),
        };
        filter.upper_bounds.lower_worst(worst);
        self.collector.lower_worst(worst);

        match index.metric {
            SparseMetric::Euclidean(_) => self.estimate(is_exact, |x, q| x * (2.0 * q)),
            SparseMetric::Manhattan => {
                self.estimate(is_exact, |x, q| x.abs() + q.abs() - (x - q).abs())
            }
            // With no overlap, the reference gives exactly 1.
            SparseMetric::Cosine => self.estimate(true, |x, q| x * q),
        }

        let worst = self.filter.upper_bounds.worst();
        self.filter.upper_bounds.reset();
        for at in 0..self.filter.waiting.len() {
            let Candidate { reduced: lower, row: slot } = self.filter.waiting[at];
            if lower <= worst.min(self.collector.worst()) {
                let row = self.index.slot_rows[slot as usize];
                let reduced = if is_exact { lower } else { self.reference(row, query) };
                self.collector.offer_one(reduced, row);
            }
        }
        self.filter.waiting.clear();
        self.collector.finish(best);
        Ok(())
    }

    /// Sums the overlaps, and has the filter consider every row that could be a neighbour.
    /// `in_order` says that rows with no overlap come in the order of their reference distances.
    #[inline(always)]
    fn estimate(&mut self, in_order: bool, overlap: impl Fn(f64, f64) -> f64) {
        let Self { index, overlaps, filter, lists, .. } = self;
        for &(list, query_term) in &*lists {
            for &Posting { term, slot } in list {
                overlaps[slot as usize] += overlap(term, query_term);
            }
        }
        // If many rows overlap, a pass over all rows is quicker than another over the lists.
        if lists.iter().map(|(list, _)| list.len()).sum::<usize>() > overlaps.len() / 3 {
            for (slot, (overlap, &size)) in overlaps.iter_mut().zip(&index.sizes).enumerate() {
                filter.consider(slot, size, std::mem::take(overlap));
            }
            return;
        }

        // A slot met for the second time has a NaN overlap, which fails every comparison.
        let touched =
            lists.iter().flat_map(|(list, _)| list.iter().map(|posting| posting.slot as usize));
        for slot in touched.clone() {
            let overlap = std::mem::replace(&mut overlaps[slot], f64::NAN);
            filter.consider(slot, index.sizes[slot], overlap);
        }
        let enough =
            self.collector.k().filter(|_| in_order && !self.keeps_ties).unwrap_or(usize::MAX);
        for slot in (0..overlaps.len()).filter(|&slot| !overlaps[slot].is_nan()).take(enough) {
            if !filter.consider(slot, index.sizes[slot], 0.0) {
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
        for (column, value) in self.index.rows().row(row as usize) {
            while let Some(&(_, q)) = query.next_if(|pair| pair.0 < column) {
                push(0.0, q);
            }
            push(value, query.next_if(|pair| pair.0 == column).map_or(0.0, |pair| pair.1));
        }
        query.for_each(|&(_, q)| push(0.0, q));
        match self.index.metric {
            SparseMetric::Cosine => cosine_distance(row_values, query_values),
            _ => self.formula.reference(row_values, query_values),
        }
    }
}
