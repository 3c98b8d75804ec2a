//! A stable counting sort.
//!
//! Virtual machines often disable speculative store bypass, so that a load must wait for the
//! address of every earlier store. These loops therefore read several items before they write any.

use crate::error::Result;
use crate::runtime::memory;

const TOGETHER: usize = 8;

/// Turns zeroed `starts` into the place where each group will start.
#[inline(always)]
pub(crate) fn find_starts<T>(items: &[T], group_of: impl Fn(&T) -> usize, starts: &mut [u32]) {
    let (chunks, rest) = items.as_chunks::<TOGETHER>();
    for chunk in chunks {
        let groups: [usize; TOGETHER] = std::array::from_fn(|at| group_of(&chunk[at]));
        (0..TOGETHER).for_each(|at| starts[groups[at]] += 1);
    }
    rest.iter().for_each(|item| starts[group_of(item)] += 1);
    let mut end = 0;
    for size in starts {
        (*size, end) = (end, end + *size);
    }
}

/// Gives `put` each item's new place and its old one. Each group's start becomes its end.
#[inline(always)]
pub(crate) fn scatter<T>(
    items: &[T],
    group_of: impl Fn(&T) -> usize,
    starts: &mut [u32],
    mut put: impl FnMut(usize, usize),
) {
    let mut claim = |group: usize| {
        starts[group] += 1;
        starts[group] as usize - 1
    };
    let (chunks, rest) = items.as_chunks::<TOGETHER>();
    for (chunk, first) in chunks.iter().zip((0..).step_by(TOGETHER)) {
        let groups: [usize; TOGETHER] = std::array::from_fn(|at| group_of(&chunk[at]));
        let places: [usize; TOGETHER] = std::array::from_fn(|at| claim(groups[at]));
        (0..TOGETHER).for_each(|at| put(places[at], first + at));
    }
    for (item, position) in rest.iter().zip(items.len() - rest.len()..) {
        put(claim(group_of(item)), position);
    }
}

/// The positions of some items, gathered by the group that each belongs to and otherwise in order.
pub(crate) struct Groups {
    pub positions: Vec<u32>,
    /// Where each group starts in `positions`, and then where the last ends.
    pub starts: Vec<u32>,
}

impl Groups {
    /// `items` gives the group of each.
    pub fn new(items: &[u32], groups: usize) -> Result<Self> {
        let (mut starts, mut positions) = (vec![0; groups + 1], memory::zeroed(items.len())?);
        let group_of = |&group: &u32| group as usize;
        find_starts(items, group_of, &mut starts[1..]);
        scatter(items, group_of, &mut starts[1..], |place, from| positions[place] = from as u32);
        Ok(Self { positions, starts })
    }

    pub fn of(&self, group: usize) -> &[u32] {
        &self.positions[self.starts[group] as usize..self.starts[group + 1] as usize]
    }
}

/// Numbers bins of equal width, from 0 at `least` to `last` at `greatest`. A greater value never
/// gets a lower bin.
#[inline(always)]
pub(crate) fn equal_bins((least, greatest): (f64, f64), last: u32) -> impl Fn(f64) -> u32 {
    let (last, per_bin) = (f64::from(last), f64::from(last) / (greatest - least));
    move |value| {
        let bin = (value - least) * per_bin;
        // An empty or infinite range gives NaN, but only to values with no greater bin below them.
        let bin = if bin > 0.0 { bin } else { 0.0 };
        let bin = if bin < last { bin } else { last };
        // Adding 2^52 leaves the nearest integer in the low bits.
        (bin + 4_503_599_627_370_496.0).to_bits() as u32
    }
}
