//! For large k: a histogram of the least keys so far. A key costs one increment, whatever k is.

use super::OFFER_SIZE;
use super::order::{from_ordered_bits, ordered_bits};

const BINS: usize = 256;
/// The bins span at most a factor of 16. Keys below that only need counting.
const WIDEST: u64 = 4 << (f64::MANTISSA_DIGITS - 1);

#[derive(Clone)]
pub(crate) struct Tally {
    k: usize,
    /// With a spare bin for keys above the rest. Empty until there are k keys to set its range.
    counts: Vec<u32>,
    /// The bins' range, and the width of one, in [`ordered_bits`].
    least: u64,
    greatest: u64,
    shift: u32,
    /// The bin of the k-th key, and how many keys lie up to its end.
    top: usize,
    within: usize,
    /// How many more keys it takes before a new range is worth a pass over them all.
    patience: usize,
}

impl Tally {
    pub fn new(k: usize) -> Self {
        Self {
            k,
            counts: Vec::new(),
            least: 0,
            greatest: 0,
            shift: 0,
            top: 0,
            within: 0,
            patience: k,
        }
    }

    pub fn clear(&mut self) {
        self.counts.clear();
        self.patience = self.k;
    }

    #[inline(always)]
    pub fn feed<Entry>(&mut self, entries: &[Entry], key: impl Fn(&Entry) -> f64) {
        self.patience = self.patience.saturating_sub(entries.len());
        let Some(counts) = self.counts.first_chunk_mut::<{ BINS + 1 }>() else { return };
        let mut within = self.within;
        for entries in entries.chunks(OFFER_SIZE) {
            // Bins first and counts after, for the reason given in `grouping`.
            let mut bins = [0_u16; OFFER_SIZE];
            for (bin, entry) in bins.iter_mut().zip(entries) {
                let height = ordered_bits(key(entry)).saturating_sub(self.least);
                *bin = (height >> self.shift).min(BINS as u64) as u16;
                within += usize::from(usize::from(*bin) <= self.top);
            }
            bins[..entries.len()].iter().for_each(|&bin| counts[usize::from(bin)] += 1);
        }
        while within - counts[self.top] as usize >= self.k {
            within -= counts[self.top] as usize;
            self.top -= 1;
        }
        self.within = within;
    }

    /// The end of the k-th key's bin.
    #[inline(always)]
    pub fn ceiling(&self) -> f64 {
        if self.counts.is_empty() {
            return f64::INFINITY;
        }
        let end = self.least.saturating_add(((self.top as u64 + 1) << self.shift) - 1);
        from_ordered_bits(end.min(self.greatest))
    }

    /// Whether it has no range yet, or one that has grown too coarse.
    #[inline(always)]
    pub fn is_stale(&self) -> bool {
        self.patience == 0
            && self.counts.get(self.top).is_none_or(|&count| count as usize > self.k / 4)
    }

    /// Starts again from the entries whose key is within `limit`.
    #[inline(never)]
    pub fn restart<Entry>(&mut self, entries: &[Entry], key: impl Fn(&Entry) -> f64, limit: f64) {
        let limit = ordered_bits(limit);
        let (mut least, mut greatest, mut count) = (u64::MAX, 0, 0);
        for bits in entries.iter().map(&key).map(ordered_bits) {
            (least, greatest) = (least.min(bits), greatest.max(bits.min(limit)));
            count += usize::from(bits <= limit);
        }
        self.counts.clear();
        if count >= self.k {
            (self.least, self.greatest) = (least.max(greatest.saturating_sub(WIDEST)), greatest);
            self.shift = u64::BITS - ((greatest - self.least) / BINS as u64).leading_zeros();
            (self.top, self.within) = (((greatest - self.least) >> self.shift) as usize, 0);
            self.counts.resize(BINS + 1, 0);
            self.feed(entries, key);
        }
        self.patience = self.k / 2 + 8;
    }
}
