//! Histogram select, for large k: counts the distances in bins, and tracks the bin of the k-th.
//! A distance costs one increment, whatever k is.

use super::order::{HasDistance, from_ordered_bits, ordered_bits};
use crate::runtime::MASK_BITS;

const BINS: usize = 256;
/// The bins span at most a factor of 16. Distances below that only need counting.
const WIDEST: u64 = 4 << (f64::MANTISSA_DIGITS - 1);

#[derive(Clone, Default)]
pub(crate) struct HistogramSelect {
    k: usize,
    /// With a spare bin for distances above the rest. Empty until there are k to set the range.
    counts: Vec<u32>,
    /// The bins' range, and the width of one, in [`ordered_bits`].
    least: u64,
    greatest: u64,
    shift: u32,
    /// The bin of the k-th distance, and how many lie up to its end.
    top: usize,
    within: usize,
    /// How many more distances must come before a new range is worth a pass over them all.
    until_rebin: usize,
}

impl HistogramSelect {
    pub fn new(k: usize) -> Self {
        Self { k, until_rebin: k, ..Self::default() }
    }

    pub fn clear(&mut self) {
        self.counts.clear();
        self.until_rebin = self.k;
    }

    /// Counts `list[fresh..]`, and lowers `worst` to the end of the k-th distance's bin.
    #[inline(always)]
    pub fn update<T: HasDistance>(&mut self, list: &[T], fresh: usize, worst: &mut f64) {
        self.count(&list[fresh..]);
        let is_coarse = self.counts.get(self.top).is_none_or(|&count| count as usize > self.k / 4);
        if self.until_rebin == 0 && is_coarse {
            self.rebin(list, worst.min(self.upper_bound()));
        }
        if self.upper_bound() < *worst {
            *worst = self.upper_bound();
        }
    }

    #[inline(always)]
    fn count<T: HasDistance>(&mut self, items: &[T]) {
        self.until_rebin = self.until_rebin.saturating_sub(items.len());
        let Some(counts) = self.counts.first_chunk_mut::<{ BINS + 1 }>() else { return };
        let mut within = self.within;
        for items in items.chunks(MASK_BITS) {
            // Bins first and counts after, for the reason given in `counting_sort`.
            let mut bins = [0_u16; MASK_BITS];
            for (bin, item) in bins.iter_mut().zip(items) {
                let height = ordered_bits(item.get()).saturating_sub(self.least);
                *bin = (height >> self.shift).min(BINS as u64) as u16;
                within += usize::from(usize::from(*bin) <= self.top);
            }
            bins[..items.len()].iter().for_each(|&bin| counts[usize::from(bin)] += 1);
        }
        while within - counts[self.top] as usize >= self.k {
            within -= counts[self.top] as usize;
            self.top -= 1;
        }
        self.within = within;
    }

    #[inline(always)]
    fn upper_bound(&self) -> f64 {
        if self.counts.is_empty() {
            return f64::INFINITY;
        }
        let end = self.least.saturating_add(((self.top as u64 + 1) << self.shift) - 1);
        from_ordered_bits(end.min(self.greatest))
    }

    /// Starts again, with bins that span the items within `worst`.
    #[inline(never)]
    fn rebin<T: HasDistance>(&mut self, items: &[T], worst: f64) {
        let worst = ordered_bits(worst);
        let (mut least, mut greatest, mut count) = (u64::MAX, 0, 0);
        for bits in items.iter().map(|item| ordered_bits(item.get())) {
            (least, greatest) = (least.min(bits), greatest.max(bits.min(worst)));
            count += usize::from(bits <= worst);
        }
        self.counts.clear();
        if count >= self.k {
            (self.least, self.greatest) = (least.max(greatest.saturating_sub(WIDEST)), greatest);
            self.shift = u64::BITS - ((greatest - self.least) / BINS as u64).leading_zeros();
            (self.top, self.within) = (((greatest - self.least) >> self.shift) as usize, 0);
            self.counts.resize(BINS + 1, 0);
            self.count(items);
        }
        self.until_rebin = self.k / 2 + 8;
    }
}
