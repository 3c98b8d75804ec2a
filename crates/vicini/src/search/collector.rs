//! Keeps the best rows offered for one query, and tells a search how far it still has to look.
//!
//! Offered rows are appended to a list, which is cut back to the best k whenever it fills. For
//! small k a *ladder* tightens the limit sooner: a sorted vector of 32-bit rungs, each the leading
//! bits of a key followed by its place in the list. Inserting a rung takes no branch, and at the
//! end the ladder is the sorted answer, unless leading bits tie.

use std::cmp::Ordering;

use fearless_simd::{Level, Simd, SimdBase, dispatch, u32x16};

use super::goal::Goal;

/// A row with its key, which is its distance before the final root.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Candidate {
    pub key: f64,
    pub row: u32,
}

impl Candidate {
    /// The order of neighbours: by key, then by row.
    #[inline(always)]
    pub fn order(&self, other: &Self) -> Ordering {
        self.rank().cmp(&other.rank())
    }

    /// One integer, so that sorting compares without branches.
    #[inline(always)]
    fn rank(&self) -> u128 {
        u128::from(ordered_bits(self.key)) << 64 | u128::from(self.row)
    }
}

pub(crate) fn sort(candidates: &mut [Candidate], in_row_order: bool) {
    match in_row_order {
        true => candidates.sort_unstable_by_key(|candidate| candidate.row),
        false => candidates.sort_unstable_by(Candidate::order),
    }
}

/// Bits that sort as the numbers do.
#[inline(always)]
pub(crate) fn ordered_bits(value: f64) -> u64 {
    let bits = value.to_bits();
    bits ^ ((bits.cast_signed() >> 63).cast_unsigned() | 1 << 63)
}

/// The positions of the set bits, lowest first.
#[inline(always)]
pub(crate) fn set_bits(mut bits: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let position = (bits != 0).then_some(bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        position
    })
}

const RUNGS_PER_VECTOR: usize = 16;
const MOST_VECTORS: usize = 4;
/// The low bits of a rung, which hold its place in the list.
const PLACE: u32 = 0xff;
const NO_RUNG: u32 = u32::MAX;
/// The most rows in one offer.
pub(crate) const OFFER_SIZE: usize = 32;

const LADDER_FULL: usize = PLACE as usize + 1 - OFFER_SIZE;

pub(crate) struct Collector {
    /// `usize::MAX` to keep every row within the limit.
    k: usize,
    keeps_ties: bool,
    in_row_order: bool,
    limit: f64,
    /// Only the first `len` are meaningful. Growing on each push would spill the ladder.
    list: Vec<Candidate>,
    len: usize,
    /// Rows that were cut from the list while tied with its k-th, if those are wanted.
    tied: Vec<Candidate>,
    /// The list's length at which it is cut back.
    full: usize,
    ladder: [[u32; RUNGS_PER_VECTOR]; MOST_VECTORS],
    /// How many of the ladder's vectors are in use; 0 when k is too large for it.
    vectors: usize,
}

impl Collector {
    pub fn new(goal: &Goal<'_>) -> Self {
        // The ladder needs a rung past the k-th, to show whether the k-th is tied.
        match goal.k / RUNGS_PER_VECTOR + 1 {
            vectors @ ..=MOST_VECTORS => Self {
                vectors: vectors.next_power_of_two(),
                full: LADDER_FULL,
                ..Self::for_any_sign(goal)
            },
            _ => Self::for_any_sign(goal),
        }
    }

    /// A collector with no ladder, which therefore takes negative keys too.
    pub fn for_any_sign(goal: &Goal<'_>) -> Self {
        Self {
            k: goal.k,
            keeps_ties: goal.keeps_ties,
            in_row_order: goal.in_row_order,
            limit: f64::INFINITY,
            list: Vec::new(),
            len: 0,
            tied: Vec::new(),
            full: goal.k.saturating_add(goal.k / 2 + 8),
            ladder: [[NO_RUNG; RUNGS_PER_VECTOR]; MOST_VECTORS],
            vectors: 0,
        }
    }

    pub fn several(goal: &Goal<'_>, count: usize) -> Vec<Self> {
        (0..count).map(|_| Self::new(goal)).collect()
    }

    /// An empty collector with the same goal and limit.
    pub fn twin(&self) -> Self {
        let mut twin = Self { list: Vec::new(), tied: Vec::new(), ..*self };
        twin.reset();
        twin.limit = self.limit;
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

    /// Takes the rows whose bit is set in `chosen`. In a radius search they must be within the limit.
    #[inline(always)]
    pub fn offer<S: Simd>(&mut self, simd: S, keys: &[f64], rows: &[u32], chosen: u32) {
        if self.list.len() < self.len + OFFER_SIZE {
            self.grow();
        }
        match self.vectors {
            0 => self.take::<S, 0>(simd, keys, rows, chosen),
            1 => self.take::<S, 1>(simd, keys, rows, chosen),
            2 => self.take::<S, 2>(simd, keys, rows, chosen),
            _ => self.take::<S, MOST_VECTORS>(simd, keys, rows, chosen),
        }
        if self.len >= self.full {
            self.cut_back();
        }
    }

    #[cold]
    fn grow(&mut self) {
        self.list.resize(2 * self.len + 2 * OFFER_SIZE, Candidate::default());
    }

    #[inline(always)]
    fn take<S: Simd, const VECTORS: usize>(
        &mut self,
        simd: S,
        keys: &[f64],
        rows: &[u32],
        chosen: u32,
    ) {
        let mut ladder = [u32x16::splat(simd, 0); VECTORS];
        for (vector, rungs) in ladder.iter_mut().zip(&self.ladder) {
            *vector = u32x16::load_array_ref(simd, rungs);
        }
        let (first_place, mut place, list) = (self.len, self.len, &mut self.list[..]);
        for lane in set_bits(chosen) {
            list[place] = Candidate { key: keys[lane], row: rows[lane] };
            let new = u32x16::splat(simd, rung(keys[lane], place));
            let mut below = u32x16::splat(simd, 0);
            for vector in &mut ladder {
                let shifted = below.slide::<{ RUNGS_PER_VECTOR - 1 }>(*vector);
                below = *vector;
                *vector = shifted.max(new).min(*vector);
            }
            place += 1;
        }
        self.len = place;
        for (vector, rungs) in ladder.iter().zip(&mut self.ladder) {
            vector.store_array(rungs);
        }
        if VECTORS > 0 {
            let kth = self.ladder.as_flattened()[self.k - 1];
            // The greatest key with these leading bits; NaN while the rung is empty.
            let ceiling = f64::from_bits(u64::from(kth | PLACE) << 31 | ((1 << 31) - 1));
            if ceiling < self.limit {
                self.limit = ceiling;
            }
        } else if first_place < self.k && self.len >= self.k {
            self.cut_back();
        }
    }

    /// Drops all but the best k, and makes the limit exact.
    #[inline(never)]
    pub fn cut_back(&mut self) {
        if self.len < self.k {
            return;
        }
        self.limit =
            self.list[..self.len].select_nth_unstable_by(self.k - 1, Candidate::order).1.key;
        if self.keeps_ties {
            let limit = self.limit;
            if self.tied.first().is_some_and(|tied| tied.key > limit) {
                self.tied.clear();
            }
            self.tied.extend(self.list[self.k..self.len].iter().filter(|cut| cut.key == limit));
        }
        self.len = self.k;
        if self.vectors > 0 {
            let rungs = self.ladder.as_flattened_mut();
            rungs.fill(NO_RUNG);
            for (place, candidate) in self.list[..self.len].iter().enumerate() {
                rungs[place] = rung(candidate.key, place);
            }
            rungs[..self.k].sort_unstable();
        }
    }

    /// Writes the rows that it kept to `best`, in order, and gets ready for another query.
    #[inline]
    pub fn finish(&mut self, best: &mut Vec<Candidate>) {
        best.clear();
        if !(self.tied.is_empty() && self.read_ladder(best)) {
            self.cut_back();
            best.extend_from_slice(&self.list[..self.len]);
            best.extend_from_slice(&self.tied);
            sort(best, self.in_row_order);
        }
        self.reset();
    }

    #[inline]
    pub fn reset(&mut self) {
        self.len = 0;
        self.tied.clear();
        self.ladder = [[NO_RUNG; RUNGS_PER_VECTOR]; MOST_VECTORS];
        self.limit = f64::INFINITY;
    }

    /// Fails when there is no ladder, or a tie for the k-th place runs off its top.
    #[inline]
    fn read_ladder(&self, best: &mut Vec<Candidate>) -> bool {
        let rungs = self.ladder[..self.vectors].as_flattened();
        let Some(&top) = rungs.last() else { return false };
        let last_contender = rungs[self.k - 1] | PLACE;
        if top <= last_contender {
            return false;
        }
        let contenders = &rungs[..rungs.iter().filter(|&&rung| rung <= last_contender).count()];
        best.extend(contenders.iter().map(|&rung| self.list[(rung & PLACE) as usize]));
        if contenders.windows(2).fold(false, |tied, pair| tied | (pair[0] ^ pair[1] <= PLACE)) {
            best.sort_unstable_by(Candidate::order);
            let (k, last_key) = (self.k, best[self.k - 1].key);
            let tied = best[k..].iter().take_while(|next| self.keeps_ties && next.key == last_key);
            best.truncate(k + tied.count());
        }
        true
    }
}

/// Keys are never negative, so their bits sort as they do and the sign bit can be dropped.
#[inline(always)]
fn rung(key: f64, place: usize) -> u32 {
    (key.to_bits() >> 31) as u32 & !PLACE | place as u32
}
