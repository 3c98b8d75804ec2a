//! How much of one column another explains, whatever the shape of the relation, less what chance would.

use foldhash::HashMap;

/// Rows divided by their cell in one column.
#[derive(Clone)]
pub(super) struct Bins {
    of_row: Vec<usize>,
    count: usize,
}

impl Bins {
    /// One for each distinct key.
    pub fn new(keys: impl Iterator<Item = u32>) -> Self {
        let mut numbers = HashMap::default();
        let number = |key| {
            let next = numbers.len();
            *numbers.entry(key).or_insert(next)
        };
        Self { of_row: keys.map(number).collect(), count: numbers.len() }
    }

    /// The correlation ratio of `values`, which has one for each of `rows`.
    pub fn explain_numbers(&self, rows: &[usize], values: &[f64]) -> f64 {
        let mean = values.iter().sum::<f64>() / rows.len() as f64;
        let (mut bins, mut total) = (vec![(0.0, 0.0); self.count], 0.0);
        for (&row, value) in rows.iter().zip(values) {
            let (sum, size) = &mut bins[self.of_row[row]];
            (*sum, *size) = (*sum + value - mean, *size + 1.0);
            total += (value - mean) * (value - mean);
        }
        bins.retain(|&(_, size)| size > 0.0);
        let between: f64 = bins.iter().map(|(sum, size)| sum * sum / size).sum();
        beyond_chance(between / total, bins.len(), rows.len())
    }

    /// Goodman and Kruskal's tau: the same for the Gini impurity of categories.
    pub fn explain_levels(&self, rows: &[usize], levels: &Self) -> f64 {
        let mut pairs: Vec<_> =
            rows.iter().map(|&row| (self.of_row[row], levels.of_row[row])).collect();
        let purity = |pairs: &[(usize, usize)]| {
            let squares = pairs.chunk_by(|a, b| a.1 == b.1).map(|equal| equal.len().pow(2));
            squares.sum::<usize>() as f64 / pairs.len() as f64
        };
        pairs.sort_unstable_by_key(|&(_, level)| level);
        let before = purity(&pairs);
        pairs.sort_unstable();
        let bins = pairs.chunk_by(|a, b| a.0 == b.0);
        let gain = bins.clone().map(purity).sum::<f64>() - before;
        beyond_chance(gain / (rows.len() as f64 - before), bins.count(), rows.len())
    }
}

/// 0 unless `share` is well above what so many bins explain of noise.
fn beyond_chance(share: f64, bins: usize, rows: usize) -> f64 {
    let (freedom, rows) = (bins as f64 - 1.0, rows as f64 - 1.0);
    let is_real = share * rows > freedom + 2.0 + 3.0 * (2.0 * freedom).sqrt();
    if is_real { (share * rows - freedom) / (rows - freedom) } else { 0.0 }
}
