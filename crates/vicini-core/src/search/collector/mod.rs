//! Keeps the best rows offered for one query, and tells a search how far it still has to look.
//!
//! Offered rows are appended to a list, while a [`Gauge`] lowers the limit. The list is cut back to
//! the best k only if it fills. For small k the gauge ends as the sorted answer.

mod gauge;
mod ladder;
mod order;
mod tally;

use fearless_simd::{Level, Simd, dispatch};

pub(crate) use self::gauge::Gauge;
use self::ladder::PLACE;
pub(crate) use self::order::{Candidate, ordered_bits, sort};
use super::goal::Goal;

/// The most rows in one offer.
pub(crate) const OFFER_SIZE: usize = 32;

/// The positions of the set bits, lowest first.
#[inline(always)]
pub(crate) fn set_bits(mut bits: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let position = (bits != 0).then_some(bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        position
    })
}

/// Which of the first 32 entries are wanted. Finding that takes no branch.
#[inline(always)]
pub(crate) fn bits<T>(entries: &[T], is_wanted: impl Fn(&T) -> bool) -> u32 {
    let bit = |(at, entry)| u32::from(is_wanted(entry)) << at;
    entries[..entries.len().min(OFFER_SIZE)].iter().enumerate().map(bit).sum()
}

/// Moves the wanted entries to the front, in order, and counts them.
#[inline(always)]
pub(crate) fn keep<T: Copy>(entries: &mut [T], is_wanted: impl Fn(&T) -> bool) -> usize {
    let mut kept = 0;
    for first in (0..entries.len()).step_by(OFFER_SIZE) {
        for at in set_bits(bits(&entries[first..], &is_wanted)) {
            entries[kept] = entries[first + at];
            kept += 1;
        }
    }
    kept
}

pub(crate) struct Collector {
    /// `usize::MAX` to keep every row within the limit.
    k: usize,
    keeps_ties: bool,
    in_row_order: bool,
    limit: f64,
    /// Only the first `len` are meaningful, so that an offer checks for room once.
    list: Vec<Candidate>,
    len: usize,
    /// Rows that were cut from the list while tied with its k-th, if those are wanted.
    tied: Vec<Candidate>,
    /// The list's length at which it is cut back.
    full: usize,
    gauge: Gauge,
    is_settled: bool,
}

impl Collector {
    /// For keys that are not negative.
    pub fn new(goal: &Goal<'_>) -> Self {
        Self::with_gauge(goal, Gauge::new)
    }

    pub fn for_any_sign(goal: &Goal<'_>) -> Self {
        Self::with_gauge(goal, Gauge::for_any_sign)
    }

    fn with_gauge(goal: &Goal<'_>, gauge: fn(Option<usize>) -> Gauge) -> Self {
        let gauge = gauge((goal.k < usize::MAX).then_some(goal.k));
        Self {
            k: goal.k,
            keeps_ties: goal.keeps_ties,
            in_row_order: goal.in_row_order,
            limit: f64::INFINITY,
            list: Vec::new(),
            len: 0,
            tied: Vec::new(),
            full: match gauge {
                Gauge::Ladder(_) => PLACE as usize + 1 - OFFER_SIZE,
                _ => goal.k.saturating_mul(4).max(OFFER_SIZE),
            },
            gauge,
            is_settled: false,
        }
    }

    pub fn several(goal: &Goal<'_>, count: usize) -> Vec<Self> {
        (0..count).map(|_| Self::new(goal)).collect()
    }

    /// An empty collector with the same goal and limit.
    pub fn twin(&self) -> Self {
        let (list, tied, gauge) = (Vec::new(), Vec::new(), self.gauge.clone());
        let mut twin = Self { list, tied, gauge, ..*self };
        twin.forget_rows();
        twin
    }

    /// How many rows it keeps, ties apart, or `None` in a radius search.
    #[inline(always)]
    pub fn k(&self) -> Option<usize> {
        (self.k < usize::MAX).then_some(self.k)
    }

    pub fn lower_limit(&mut self, limit: f64) {
        self.limit = self.limit.min(limit);
    }

    /// No row with a greater key can be among the neighbours.
    #[inline(always)]
    pub fn limit(&self) -> f64 {
        self.limit
    }

    /// Takes one row, if its key is within the limit.
    #[inline]
    pub fn offer_one(&mut self, key: f64, row: u32) {
        if key <= self.limit {
            dispatch!(Level::baseline(), simd => self.offer(simd, &[key], &[row], 1));
        }
    }

    /// Takes the rows whose bit is set in `chosen`.
    #[inline(always)]
    pub fn offer<S: Simd>(&mut self, simd: S, keys: &[f64], rows: &[u32], chosen: u32) {
        if self.list.len() < self.len + OFFER_SIZE {
            self.grow();
        }
        let (fresh, list) = (self.len, &mut self.list[..]);
        self.len += chosen.count_ones() as usize;
        let appended = set_bits(chosen).zip(&mut list[fresh..]).map(
            #[inline(always)]
            |(lane, entry)| {
                *entry = Candidate { key: keys[lane], row: rows[lane] };
                keys[lane]
            },
        );
        if let Gauge::Ladder(ladder) = &mut self.gauge {
            ladder.feed(simd, fresh, appended);
            if ladder.ceiling() < self.limit {
                self.limit = ladder.ceiling();
            }
        } else {
            appended.for_each(drop);
            self.follow(fresh);
        }
        if self.len >= self.full {
            self.cut_back();
        }
    }

    /// Takes the whole answer, in place of any offers, from a path that can find it in order of
    /// key. It comes farthest first, and must be within the limit.
    #[inline(always)]
    pub fn settle(&mut self, count: usize, mut next: impl FnMut() -> Candidate) {
        self.list.resize(self.list.len().max(count), Candidate::default());
        self.list[..count].iter_mut().rev().for_each(|entry| *entry = next());
        (self.len, self.is_settled) = (count, true);
    }

    #[cold]
    fn grow(&mut self) {
        self.list.resize(2 * self.len + 2 * OFFER_SIZE, Candidate::default());
    }

    #[inline(never)]
    fn follow(&mut self, fresh: usize) {
        let (list, key) = ((&self.list[..self.len], fresh), |candidate: &Candidate| candidate.key);
        dispatch!(Level::baseline(), simd => self.gauge.follow(simd, list, key, &mut self.limit));
    }

    fn drop_beaten(&mut self) {
        self.len = keep(&mut self.list[..self.len], |candidate| candidate.key <= self.limit);
    }

    /// Drops all but the best k, and makes the limit exact.
    #[inline(never)]
    pub fn cut_back(&mut self) {
        self.drop_beaten();
        if self.len >= self.k {
            let list = &mut self.list[..self.len];
            let (_, kth, cut) = list.select_nth_unstable_by(self.k - 1, Candidate::order);
            (self.limit, self.len) = (kth.key, self.k);
            if self.keeps_ties {
                if self.tied.first().is_some_and(|tied| tied.key > kth.key) {
                    self.tied.clear();
                }
                self.tied.extend(cut.iter().filter(|cut| cut.key == kth.key));
            }
        }
        self.gauge.clear();
        self.follow(0);
    }

    /// Writes the rows that it kept to `best`, in order, and gets ready for another query.
    #[inline]
    pub fn finish(&mut self, best: &mut Vec<Candidate>) {
        best.clear();
        let in_doubt = if self.is_settled {
            best.extend_from_slice(&self.list[..self.len]);
            best.windows(2).fold(false, |tied, pair| tied | (pair[0].key == pair[1].key))
        } else if let Gauge::Ladder(ladder) = &self.gauge
            && self.tied.is_empty()
            && let Some((places, in_doubt)) = ladder.contenders()
        {
            best.extend(places.map(|place| self.list[place]));
            in_doubt
        } else {
            self.drop_beaten();
            best.extend_from_slice(&self.list[..self.len]);
            best.extend_from_slice(&self.tied);
            true
        };
        if in_doubt {
            sort(best, self.in_row_order);
            if let Some((&[.., last], rest)) = best.split_at_checked(self.k) {
                let tied = rest.iter().take_while(|next| self.keeps_ties && next.key == last.key);
                best.truncate(self.k + tied.count());
            }
        }
        self.reset();
    }

    /// Keeps only the limit, so that the same rows can be offered again.
    #[inline]
    pub fn forget_rows(&mut self) {
        (self.len, self.is_settled) = (0, false);
        self.tied.clear();
        self.gauge.clear();
    }

    #[inline]
    pub fn reset(&mut self) {
        self.forget_rows();
        self.limit = f64::INFINITY;
    }
}
