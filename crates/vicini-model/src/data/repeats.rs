//! Finds records that were entered twice. Validation must leave such a row out with its copies, or it
//! would be predicted from itself.
//!
//! Rows that are merely alike stay in, since new rows will have such matches too.

use std::hash::{BuildHasher, Hasher};

use foldhash::fast::FixedState;
use foldhash::{HashMap, HashSet};

use super::column::StoredColumn;
use super::frame::Kind;

/// With fewer distinct rows, chance can give any pattern of repeats.
const ENOUGH_TO_JUDGE: usize = 20;

/// For each row, the position of the first that equals it in every column. `None` if there are no
/// repeats, or if chance explains them. `labels` are the positions of the id columns.
pub(super) fn first_copies(columns: &[StoredColumn], labels: &[usize]) -> Option<Vec<f64>> {
    let fingerprint = |row: usize| {
        let mut hasher = FixedState::default().build_hasher();
        for column in columns {
            let mut write = |value: f64| hasher.write_u64(value.to_bits());
            match (column.kind == Kind::Vector).then(|| column.vectors.get(row)).flatten() {
                Some(vector) => vector.iter().for_each(write),
                None => write(column.values[row]),
            }
        }
        hasher.finish()
    };
    let mut seen: HashMap<u64, (usize, usize)> = HashMap::default();
    let original = |row: usize| {
        let (first, count) = seen.entry(fingerprint(row)).or_insert((row, 0));
        *count += 1;
        *first as f64
    };
    let originals: Vec<f64> = (0..columns[0].values.len()).map(original).collect();
    if seen.len() == originals.len() {
        return None;
    }

    let names_rows = |&column: &usize| {
        let ids = columns[column].values.iter().map(|id| id.to_bits());
        2 * ids.collect::<HashSet<_>>().len() > seen.len()
    };
    // By chance, at most a third of the distinct rows come exactly twice.
    let pairs = seen.values().filter(|&&(_, count)| count == 2).count();
    let is_doubled = seen.len() >= ENOUGH_TO_JUDGE && 3 * pairs > 2 * seen.len();
    (is_doubled || labels.iter().any(names_rows)).then_some(originals)
}
