//! Keeps the best rows offered for one query, and tells a search how far it still has to look.
//!
//! Offered rows are appended to a list, while a [`Threshold`] lowers the worst distance. The list
//! is cut back to the best k only if it fills. For small k the threshold ends as the sorted answer.

use fearless_simd::{Level, Simd, dispatch};

use super::goal::Goal;
use super::order::{Candidate, sort};
use super::sorted::PLACE;
use super::threshold::Threshold;
use crate::runtime::{MASK_BITS, retain, set_bits};

#[derive(Clone)]
pub(crate) struct Collector {
    /// `usize::MAX` to keep every row within the worst distance.
    k: usize,
    keeps_ties: bool,
    in_row_order: bool,
    worst: f64,
    /// Only the first `len` are meaningful, so that an offer checks for room once.
    list: Vec<Candidate>,
    len: usize,
    /// Rows that were cut from the list while tied with its k-th, if those are wanted.
    tied: Vec<Candidate>,
    /// The list's length at which it is cut back.
    full: usize,
    threshold: Threshold,
    /// Whether the list came from [`Collector::take_sorted`].
    is_sorted: bool,
}

impl Collector {
    /// For distances that are not negative.
    pub fn new(goal: &Goal<'_>) -> Self {
        Self::with_threshold(goal, Threshold::new)
    }

    pub fn with_threshold(goal: &Goal<'_>, threshold: fn(Option<usize>) -> Threshold) -> Self {
        let threshold = threshold((goal.k < usize::MAX).then_some(goal.k));
        Self {
            k: goal.k,
            keeps_ties: goal.keeps_ties,
            in_row_order: goal.in_row_order,
            worst: f64::INFINITY,
            list: Vec::new(),
            len: 0,
            tied: Vec::new(),
            full: match threshold {
                Threshold::Sorted(_) => PLACE as usize + 1 - MASK_BITS,
                _ => goal.k.saturating_mul(4).max(MASK_BITS),
            },
            threshold,
            is_sorted: false,
        }
    }

    /// How many rows it keeps, ties apart, or `None` in a radius search.
    #[inline(always)]
    pub fn k(&self) -> Option<usize> {
        (self.k < usize::MAX).then_some(self.k)
    }

    /// The worst distance: no row with a greater reduced distance can be among the neighbours.
    #[inline(always)]
    pub fn worst(&self) -> f64 {
        self.worst
    }

    pub fn lower_worst(&mut self, worst: f64) {
        self.worst = self.worst.min(worst);
    }

    /// Takes one row, if it is within the worst distance.
    #[inline]
    pub fn offer_one(&mut self, reduced: f64, row: u32) {
        if reduced <= self.worst {
            self.offer(Level::baseline(), &[reduced], &[row], 1);
        }
    }

    /// Takes the rows whose bit is set in `chosen`, with their reduced distances.
    #[inline(never)]
    pub fn offer(&mut self, level: Level, reduced: &[f64], rows: &[u32], chosen: u32) {
        dispatch!(level, simd => self.offer_inline(simd, reduced, rows, chosen));
    }

    /// [`Collector::offer`], for the two loops in which a call would cost too much.
    #[inline(always)]
    pub fn offer_inline<S: Simd>(&mut self, simd: S, reduced: &[f64], rows: &[u32], chosen: u32) {
        if self.list.len() < self.len + MASK_BITS {
            self.grow();
        }
        let (fresh, list) = (self.len, &mut self.list[..]);
        self.len += chosen.count_ones() as usize;
        let appended = set_bits(chosen).zip(&mut list[fresh..]).map(
            #[inline(always)]
            |(lane, candidate)| {
                *candidate = Candidate { reduced: reduced[lane], row: rows[lane] };
                reduced[lane]
            },
        );
        if let Threshold::Sorted(sorted) = &mut self.threshold {
            sorted.insert(simd, fresh, appended, &mut self.worst);
        } else {
            appended.for_each(drop);
            self.update_histogram(fresh);
        }
        if self.len >= self.full {
            self.cut_back();
        }
    }

    /// Takes the whole answer, in place of any offers, from an algorithm that can find it in order
    /// of distance. It comes farthest first, and must be within the worst distance.
    #[inline(always)]
    pub fn take_sorted(&mut self, count: usize, mut next: impl FnMut() -> Candidate) {
        self.list.resize(self.list.len().max(count), Candidate::default());
        self.list[..count].iter_mut().rev().for_each(|candidate| *candidate = next());
        (self.len, self.is_sorted) = (count, true);
    }

    #[cold]
    fn grow(&mut self) {
        self.list.resize(2 * self.len + 2 * MASK_BITS, Candidate::default());
    }

    #[inline(never)]
    fn update_histogram(&mut self, fresh: usize) {
        if let Threshold::Histogram(histogram) = &mut self.threshold {
            histogram.update(&self.list[..self.len], fresh, &mut self.worst);
        }
    }

    fn drop_beyond_worst(&mut self) {
        self.len = retain(&mut self.list[..self.len], |candidate| candidate.reduced <= self.worst);
    }

    /// Drops all but the best k, and makes the worst distance exact.
    #[inline(never)]
    pub fn cut_back(&mut self) {
        self.drop_beyond_worst();
        if self.len >= self.k {
            let list = &mut self.list[..self.len];
            let (_, kth, cut) = list.select_nth_unstable_by_key(self.k - 1, Candidate::sort_key);
            (self.worst, self.len) = (kth.reduced, self.k);
            if self.keeps_ties {
                if self.tied.first().is_some_and(|tied| tied.reduced > kth.reduced) {
                    self.tied.clear();
                }
                self.tied.extend(cut.iter().filter(|cut| cut.reduced == kth.reduced));
            }
        }
        self.threshold.clear();
        match &mut self.threshold {
            Threshold::Sorted(sorted) => sorted.fill(&self.list[..self.len]),
            _ => self.update_histogram(0),
        }
    }

    /// Writes the rows that it kept to `best`, in order, and gets ready for another query.
    #[inline]
    pub fn finish(&mut self, best: &mut Vec<Candidate>) {
        best.clear();
        let needs_sort = if self.is_sorted {
            best.extend_from_slice(&self.list[..self.len]);
            best.windows(2).fold(false, |tied, pair| tied | (pair[0].reduced == pair[1].reduced))
        } else if let Threshold::Sorted(sorted) = &self.threshold
            && self.tied.is_empty()
            && let Some((places, needs_sort)) = sorted.best_places()
        {
            best.extend(places.map(|place| self.list[place]));
            needs_sort
        } else {
            self.drop_beyond_worst();
            best.extend_from_slice(&self.list[..self.len]);
            best.extend_from_slice(&self.tied);
            true
        };
        if needs_sort {
            sort(best, self.in_row_order);
            if let Some((&[.., last], rest)) = best.split_at_checked(self.k) {
                let is_tied = |next: &&Candidate| self.keeps_ties && next.reduced == last.reduced;
                best.truncate(self.k + rest.iter().take_while(is_tied).count());
            }
        }
        self.reset();
    }

    /// Keeps only the worst distance, so that the same rows can be offered again.
    #[inline]
    pub fn forget_rows(&mut self) {
        (self.len, self.is_sorted) = (0, false);
        self.tied.clear();
        self.threshold.clear();
    }

    #[inline]
    pub fn reset(&mut self) {
        self.forget_rows();
        self.worst = f64::INFINITY;
    }
}
