//! A stable counting sort.

use crate::error::Result;
use crate::runtime::memory;

/// Positions `0..n`, gathered by the group that each belongs to and otherwise in order.
pub(crate) struct Groups {
    pub positions: Vec<u32>,
    /// Where each group starts in `positions`, and then where the last ends.
    pub starts: Vec<u32>,
}

impl Groups {
    pub fn new(
        group_of: impl ExactSizeIterator<Item = u32> + Clone,
        groups: usize,
    ) -> Result<Self> {
        let mut starts = vec![0_u32; groups + 2];
        for group in group_of.clone() {
            starts[group as usize + 2] += 1;
        }
        for group in 2..starts.len() {
            starts[group] += starts[group - 1];
        }
        let mut positions = memory::zeroed(group_of.len())?;
        for (group, position) in group_of.zip(0..) {
            let next = &mut starts[group as usize + 1];
            positions[*next as usize] = position;
            *next += 1;
        }
        starts.pop();
        Ok(Self { positions, starts })
    }
}
