//! The order of neighbours, and a sort that is linear in their number.

use std::cmp::Ordering;

use crate::search::grouping::{deal, find_starts, span, steps};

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
        true => sort_by(candidates, |candidate| candidate.row.into(), |candidate| candidate.row),
        false => sort_by(candidates, |candidate| candidate.key, Candidate::rank),
    }
}

/// Sorts by `rank`, which `value` must never fall with. A radix sort on two digits of the value
/// leaves only short runs to be compared.
fn sort_by<Rank: Ord>(
    candidates: &mut [Candidate],
    value: impl Fn(&Candidate) -> f64,
    rank: impl Fn(&Candidate) -> Rank,
) {
    const FEW: usize = 32;
    if candidates.len() <= FEW {
        return candidates.sort_unstable_by_key(rank);
    }
    let digit_bits = (candidates.len().ilog2() / 2 + 2).min(12);
    let step = steps(span(candidates, &value), (1 << (2 * digit_bits)) - 1);
    let mut steps: Vec<u32> = candidates.iter().map(|candidate| step(value(candidate))).collect();

    let mut starts = vec![0; 2 << digit_bits];
    let (low_starts, high_starts) = starts.split_at_mut(1 << digit_bits);
    let low = |&step: &u32| step as usize & ((1 << digit_bits) - 1);
    let high = |&(_, _, step): &(f64, u32, u32)| step as usize >> digit_bits;
    let mut half_sorted = vec![(0.0, 0, 0); candidates.len()];
    find_starts(&steps, low, low_starts);
    deal(&steps, low, low_starts, |place, from| {
        half_sorted[place] = (candidates[from].key, candidates[from].row, steps[from]);
    });
    find_starts(&half_sorted, high, high_starts);
    deal(&half_sorted, high, high_starts, |place, from| {
        let (key, row, step) = half_sorted[from];
        (candidates[place], steps[place]) = (Candidate { key, row }, step);
    });

    let mut start = 0;
    while let Some(skipped) = steps[start..].windows(2).position(|pair| pair[0] == pair[1]) {
        let first = start + skipped;
        start = first + steps[first..].iter().take_while(|&&step| step == steps[first]).count();
        candidates[first..start].sort_unstable_by_key(&rank);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_radix_sort_agrees_with_comparing() {
        let mut random = fastrand::Rng::with_seed(0);
        let draws: [fn(f64) -> f64; 7] = [
            |share| share,
            |share| (share - 0.5) * 1.7e308 * 2.0,
            |share| share * 1e-320,
            |share| (share * 3.0).floor(),
            |share| share.powi(-40),
            |share| if share < 0.1 { f64::INFINITY } else { share },
            |_| 1.0,
        ];
        for (draw, len) in draws.iter().flat_map(|draw| [33, 100, 5000].map(|len| (draw, len))) {
            let candidate = |row| Candidate { key: draw(random.f64()), row };
            let by_row: Vec<_> = (0..len).map(candidate).collect();
            let (mut sorted, mut expected) = (by_row.clone(), by_row.clone());
            random.shuffle(&mut sorted);
            sort(&mut sorted, false);
            expected.sort_by(|a, b| a.key.total_cmp(&b.key));
            assert_eq!(sorted, expected);
            sort(&mut sorted, true);
            assert_eq!(sorted, by_row);
        }
    }
}
