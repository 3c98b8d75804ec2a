//! Sets of up to 32 rows or queries, as the bits of a `u32`.
//!
//! Testing 32 items into a mask takes no branch, and a loop over its set bits is mispredicted only
//! at its end. A branch on each item would often be.

/// The most items in a mask.
pub(crate) const MASK_BITS: usize = u32::BITS as usize;

/// The positions of the set bits, lowest first.
#[inline(always)]
pub(crate) fn set_bits(mut mask: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let position = (mask != 0).then_some(mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        position
    })
}

/// The mask of the first `count` items, or of all 32 if `count` is greater.
#[inline(always)]
pub(crate) fn first_bits(count: usize) -> u32 {
    ((1_u64 << count.min(MASK_BITS)) - 1) as u32
}

/// Which of the first 32 items are wanted.
#[inline(always)]
pub(crate) fn mask_of<T>(items: &[T], is_wanted: impl Fn(&T) -> bool) -> u32 {
    let bit = |(at, item)| u32::from(is_wanted(item)) << at;
    items[..items.len().min(MASK_BITS)].iter().enumerate().map(bit).sum()
}

/// Moves the wanted items to the front, in order, and counts them.
#[inline(always)]
pub(crate) fn retain<T: Copy>(items: &mut [T], is_wanted: impl Fn(&T) -> bool) -> usize {
    let mut kept = 0;
    for first in (0..items.len()).step_by(MASK_BITS) {
        for at in set_bits(mask_of(&items[first..], &is_wanted)) {
            items[kept] = items[first + at];
            kept += 1;
        }
    }
    kept
}
