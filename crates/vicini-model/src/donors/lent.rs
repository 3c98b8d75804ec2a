//! The donors' cells in one column.

use std::sync::OnceLock;

use vicini_core::statistics::sorted;

use super::association::Bins;
use super::relevance::Relevance;

const BINS: f32 = 12.0;
/// The key of a missing category, which is far from every level.
const NO_LEVEL: f32 = 1e12;

#[derive(Clone)]
pub(super) struct Lent {
    pub cells: Vec<f64>,
    /// Those that are not missing, in order. `None` for categories.
    pub sorted: Option<Vec<f64>>,
    /// What donors are matched by: a rank from 0 to 1, or a level. A rank that is a guess is negated.
    pub keys: Vec<f32>,
    /// The variance of such a guess.
    pub doubt: f32,
    pub bins: Bins,
    /// The donors that have a cell, in the order of their cells, and those that lack one.
    pub present: Vec<usize>,
    pub lacking: Vec<usize>,
    pub relevance: OnceLock<Relevance>,
}

impl Lent {
    pub fn new(cells: Vec<f64>, is_category: bool) -> Self {
        let (lacking, mut present): (Vec<_>, Vec<_>) =
            (0..cells.len()).partition(|&donor| cells[donor].is_nan());
        present.sort_by(|&a, &b| cells[a].total_cmp(&cells[b]));
        let sorted = (!is_category).then(|| sorted(crate::features::present(&cells)));
        let keys: Vec<f32> = cells.iter().map(|&cell| key(sorted.as_deref(), cell)).collect();
        let bin = |key: &f32| if is_category { key.to_bits() } else { (key * BINS) as u32 };
        let bins = Bins::new(keys.iter().map(bin));
        Self { cells, sorted, keys, doubt: 0.0, bins, present, lacking, relevance: OnceLock::new() }
    }

    pub fn key(&self, cell: f64) -> f32 {
        key(self.sorted.as_deref(), cell)
    }

    /// Lets a donor that lacks this cell be matched by a `guess` of it.
    pub fn guess(&mut self, donor: usize, guess: f64) {
        self.keys[donor] = -self.key(guess);
    }
}

fn key(sorted: Option<&[f64]>, cell: f64) -> f32 {
    match sorted {
        None if cell.is_nan() => NO_LEVEL,
        // The negative level, of a text that no donor has, is as far from them all.
        None if cell < 0.0 => 2.0 * NO_LEVEL,
        None => cell as f32,
        Some(_) if cell.is_nan() => 0.5,
        Some(sorted) => {
            let below = sorted.partition_point(|&own| own < cell);
            (below + sorted.partition_point(|&own| own <= cell)) as f32 / (2 * sorted.len()) as f32
        }
    }
}
