//! Recognises the rows that a trend was fitted with, by their cells.

use std::ops::Range;

use foldhash::HashMap;

use crate::data::Conformed;

/// In place of a fold: no booster has seen the row.
pub(crate) const NO_FOLD: u8 = u8::MAX;

/// For each distinct row, the booster that holds it out and the means that this gives it.
#[derive(Default)]
pub(crate) struct Known {
    /// By fingerprint.
    positions: HashMap<u64, u32>,
    folds: Vec<u8>,
    means: Vec<f32>,
}

impl Known {
    /// `means` lie one row after another. Of rows with one fingerprint, the first that has a fold counts.
    pub fn from_parts(fingerprints: Vec<u64>, folds: Vec<u8>, means: Vec<f32>) -> Self {
        let mut positions = HashMap::with_capacity_and_hasher(folds.len(), Default::default());
        for (fingerprint, row) in fingerprints.into_iter().zip(0..folds.len() as u32) {
            let position: &mut u32 = positions.entry(fingerprint).or_insert(row);
            if folds[*position as usize] == NO_FOLD {
                *position = row;
            }
        }
        Self { positions, folds, means }
    }

    /// The inverse of that, in the order of the fingerprints.
    pub fn parts(&self) -> (Vec<u64>, Vec<u8>, Vec<f32>) {
        let mut fingerprints: Vec<u64> = self.positions.keys().copied().collect();
        fingerprints.sort_unstable();
        let means =
            fingerprints.iter().filter_map(|&own| self.means(own)).flatten().copied().collect();
        let folds = fingerprints.iter().map(|&own| self.fold(own)).collect();
        (fingerprints, folds, means)
    }

    pub fn fold(&self, fingerprint: u64) -> u8 {
        self.positions.get(&fingerprint).map_or(NO_FOLD, |&row| self.folds[row as usize])
    }

    #[inline]
    pub fn means(&self, fingerprint: u64) -> Option<&[f32]> {
        let (row, outputs) =
            (*self.positions.get(&fingerprint)? as usize, self.means.len() / self.folds.len());
        Some(&self.means[row * outputs..][..outputs])
    }

    pub(super) fn is_sound(&self, outputs: usize) -> bool {
        self.means.len() == self.folds.len() * outputs
            && self.means.iter().all(|mean| mean.is_finite())
    }
}

/// Equal for rows whose cells in `columns` are equal. Model files hold them, so they may never change.
pub(super) fn fingerprints(
    columns: &[usize],
    cells: &Conformed<'_>,
    rows: Range<usize>,
) -> Vec<u64> {
    let mut fingerprints = vec![0_u64; rows.len()];
    for &column in columns {
        for (fingerprint, cell) in fingerprints.iter_mut().zip(&cells[column][rows.clone()]) {
            let bits = if cell.is_nan() { u64::MAX } else { (cell + 0.0).to_bits() };
            let mixed =
                u128::from(*fingerprint ^ bits ^ 0x2545_f491_4f6c_dd1d) * 0x9e37_79b9_7f4a_7c15;
            *fingerprint = (mixed >> 64) as u64 ^ mixed as u64;
        }
    }
    // Any JSON reader holds 52 bits exactly.
    fingerprints.into_iter().map(|fingerprint| fingerprint >> 12).collect()
}
