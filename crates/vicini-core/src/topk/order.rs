//! The order of neighbours, and a sort that is linear in their number.

use super::counting_sort::{equal_bins, find_starts, scatter};
use crate::statistics::extent;

/// A row that may be a neighbour.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Candidate {
    pub reduced: f64,
    pub row: u32,
}

impl Candidate {
    /// The order of neighbours, by reduced distance and then by row. One integer compares without
    /// branches.
    #[inline(always)]
    pub fn sort_key(&self) -> u128 {
        u128::from(ordered_bits(self.reduced)) << 64 | u128::from(self.row)
    }
}

/// An item of a list whose k-th least distance is tracked.
pub(crate) trait HasDistance {
    fn get(&self) -> f64;
}

impl HasDistance for Candidate {
    fn get(&self) -> f64 {
        self.reduced
    }
}

impl HasDistance for f64 {
    fn get(&self) -> f64 {
        *self
    }
}

/// Bits that sort as the numbers do.
#[inline(always)]
pub(crate) fn ordered_bits(value: f64) -> u64 {
    let bits = value.to_bits();
    bits ^ ((bits.cast_signed() >> 63).cast_unsigned() | 1 << 63)
}

#[inline(always)]
pub(super) fn from_ordered_bits(bits: u64) -> f64 {
    f64::from_bits(bits ^ ((!bits.cast_signed() >> 63).cast_unsigned() | 1 << 63))
}

pub(crate) fn sort(candidates: &mut [Candidate], in_row_order: bool) {
    match in_row_order {
        true => radix_sort(candidates, |candidate| candidate.row.into(), |candidate| candidate.row),
        false => radix_sort(candidates, |candidate| candidate.reduced, Candidate::sort_key),
    }
}

/// Sorts by `key`, which `value` must never fall with. An LSD radix sort on two digits of the
/// value's bin leaves only the short runs within one bin to be compared.
fn radix_sort<Key: Ord>(
    candidates: &mut [Candidate],
    value: impl Fn(&Candidate) -> f64,
    key: impl Fn(&Candidate) -> Key + Copy,
) {
    const FEW: usize = 32;
    if candidates.len() <= FEW {
        return candidates.sort_unstable_by_key(key);
    }
    let digit_bits = (candidates.len().ilog2() / 2 + 2).min(12);
    let bin_of = equal_bins(extent(candidates.iter().map(&value)), (1 << (2 * digit_bits)) - 1);
    let mut bins: Vec<u32> = candidates.iter().map(|candidate| bin_of(value(candidate))).collect();

    let mut starts = vec![0; 2 << digit_bits];
    let (low_starts, high_starts) = starts.split_at_mut(1 << digit_bits);
    let low = |&bin: &u32| bin as usize & ((1 << digit_bits) - 1);
    let high = |&(_, _, bin): &(f64, u32, u32)| bin as usize >> digit_bits;
    let mut half_sorted = vec![(0.0, 0, 0); candidates.len()];
    find_starts(&bins, low, low_starts);
    scatter(&bins, low, low_starts, |place, from| {
        half_sorted[place] = (candidates[from].reduced, candidates[from].row, bins[from]);
    });
    find_starts(&half_sorted, high, high_starts);
    scatter(&half_sorted, high, high_starts, |place, from| {
        let (reduced, row, bin) = half_sorted[from];
        (candidates[place], bins[place]) = (Candidate { reduced, row }, bin);
    });

    let mut start = 0;
    while let Some(skipped) = bins[start..].windows(2).position(|pair| pair[0] == pair[1]) {
        let first = start + skipped;
        start = first + bins[first..].iter().take_while(|&&bin| bin == bins[first]).count();
        candidates[first..start].sort_unstable_by_key(key);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_radix_sort_agrees_with_comparing() {
        let mut random = fastrand::Rng::with_seed(0);
        let draws: [fn(f64) -> f64; 7] = [
            |fraction| fraction,
            |fraction| (fraction - 0.5) * 1.7e308 * 2.0,
            |fraction| fraction * 1e-320,
            |fraction| (fraction * 3.0).floor(),
            |fraction| fraction.powi(-40),
            |fraction| if fraction < 0.1 { f64::INFINITY } else { fraction },
            |_| 1.0,
        ];
        for (draw, len) in draws.iter().flat_map(|draw| [33, 100, 5000].map(|len| (draw, len))) {
            let candidate = |row| Candidate { reduced: draw(random.f64()), row };
            let by_row: Vec<_> = (0..len).map(candidate).collect();
            let (mut sorted, mut expected) = (by_row.clone(), by_row.clone());
            random.shuffle(&mut sorted);
            sort(&mut sorted, false);
            expected.sort_by(|a, b| a.reduced.total_cmp(&b.reduced));
            assert_eq!(sorted, expected);
            sort(&mut sorted, true);
            assert_eq!(sorted, by_row);
        }
    }
}
