//! Finds copies: rows that are in the table more than once, as a join leaves them. Validation must
//! leave such a row out with its copies, or it would be predicted from itself.
//!
//! Rows that are equal by chance stay in, since new rows will have such matches too. Chance can explain
//! them only if the inputs take few enough values, which the rows that nearly match show.

use std::hash::{BuildHasher, Hasher};

use foldhash::fast::FixedState;
use foldhash::{HashMap, HashSet};
use vicini_core::statistics::{extent, sorted};

use super::column::StoredColumn;
use super::frame::Kind;
use super::roles::Roles;

/// With fewer distinct rows, chance can give any pattern of repeats.
const ENOUGH_TO_JUDGE: usize = 20;
/// How many times the repeats that chance would give are more than it can explain.
const MARGIN: f64 = 4.0;

/// A hash of one row's cells in these columns.
fn fingerprint<'a>(columns: impl Iterator<Item = &'a StoredColumn>, row: usize) -> u64 {
    let mut hasher = FixedState::default().build_hasher();
    for column in columns {
        let mut write = |value: f64| hasher.write_u64((value + 0.0).to_bits());
        match (column.kind == Kind::Vector).then(|| column.vectors.get(row)).flatten() {
            Some(vector) => vector.iter().for_each(write),
            None => write(column.values[row]),
        }
    }
    hasher.finish()
}

/// For each row, the position of the first with the same inputs and targets. `None` if there are no
/// repeats, or if chance explains them.
pub(super) fn first_copies(columns: &[StoredColumn], roles: &Roles) -> Option<Vec<f64>> {
    let inputs: Vec<&StoredColumn> = roles.inputs.iter().map(|&column| &columns[column]).collect();
    let targets = roles.targets.iter().map(|&column| &columns[column]);
    let (target, mut seen) =
        (&columns[roles.targets[0]], HashMap::<u64, (usize, usize)>::default());
    let original = |row: usize| {
        let hash = fingerprint(inputs.iter().copied().chain(targets.clone()), row);
        let (first, count) = seen.entry(hash).or_insert((row, 0));
        *count += 1;
        *first as f64
    };
    let originals: Vec<f64> = (0..target.values.len()).map(original).collect();
    if seen.len() == originals.len() {
        return None;
    }
    let distinct: Vec<usize> =
        (0..originals.len()).filter(|&row| originals[row] == row as f64).collect();
    let repeated = seen.values().filter(|&&(_, count)| count > 1).count() as f64;

    // An id that names the distinct rows shows which are the same record.
    let names_rows = |&column: &usize| {
        let ids = &columns[column].values;
        let count = ids.iter().map(|id| id.to_bits()).collect::<HashSet<_>>().len();
        2 * count > distinct.len()
            && (0..ids.len()).all(|row| ids[row] == ids[originals[row] as usize])
    };
    // By chance, at most a third of the distinct rows come exactly twice, and fewer any more often.
    let commonest =
        (2..=10).map(|times| seen.values().filter(|&&(_, count)| count == times).count()).max();
    let is_multiplied = 3 * commonest.unwrap_or(0) > 2 * distinct.len();
    let is_unexplained = || repeated > 1.0 + MARGIN * repeats_by_chance(&inputs, target, &distinct);
    let are_copies = roles.labels.iter().any(names_rows)
        || (distinct.len() >= ENOUGH_TO_JUDGE && (is_multiplied || is_unexplained()));
    are_copies.then_some(originals)
}

/// Roughly how many of the `distinct` rows would repeat, if rows were drawn one by one.
fn repeats_by_chance(inputs: &[&StoredColumn], target: &StoredColumn, distinct: &[usize]) -> f64 {
    let mut by_point: HashMap<u64, Vec<usize>> = HashMap::default();
    distinct.iter().for_each(|&row| {
        by_point.entry(fingerprint(inputs.iter().copied(), row)).or_default().push(row)
    });
    let mut points: Vec<Vec<usize>> = by_point.into_values().collect();
    points.sort_unstable();

    // Where equal inputs usually have several targets, those must coincide too.
    let several = points.iter().filter(|rows| rows.len() > 1);
    if target.kind != Kind::Text
        && 2 * several.clone().map(Vec::len).sum::<usize>() > distinct.len()
    {
        let step = least_step(distinct.iter().map(|&row| target.values[row]).collect());
        // People favour round values, so they meet more often than on an even grid.
        let chance = chance_of_agreeing(target, distinct);
        let coincidences = |rows: &Vec<usize>| {
            let (low, high) = extent(rows.iter().map(|&row| target.values[row]));
            pairs(rows.len()) * chance.max(((high - low) / step + 1.0).recip())
        };
        return several.map(coincidences).sum::<f64>() * distinct.len() as f64
            / (distinct.len() - points.len()) as f64;
    }

    // Otherwise: the pairs that agree but for the finest input, times the chance that it agrees too.
    let firsts: Vec<usize> = points.iter().map(|rows| rows[0]).collect();
    let chances = inputs.iter().map(|column| chance_of_agreeing(column, &firsts)).enumerate();
    let Some((finest, chance)) = chances.min_by(|a, b| a.1.total_cmp(&b.1)) else { return 0.0 };
    let others =
        || inputs.iter().enumerate().filter(|&(at, _)| at != finest).map(|(_, column)| *column);
    let near_matches = equal_pairs(firsts.iter().map(|&row| fingerprint(others(), row)));
    near_matches * chance + (distinct.len() - points.len()) as f64
}

/// Values that never repeat may still lie on a grid so coarse that they soon would.
fn chance_of_agreeing(column: &StoredColumn, rows: &[usize]) -> f64 {
    let values: Vec<f64> = rows.iter().map(|&row| column.values[row]).collect();
    let observed =
        equal_pairs(values.iter().map(|value| value.to_bits())) / pairs(rows.len()).max(1.0);
    let (low, high) = extent(values.iter().copied());
    match column.kind {
        Kind::Vector => 0.0,
        _ => observed.max(((high - low) / least_step(values) + 1.0).recip()),
    }
}

fn least_step(mut values: Vec<f64>) -> f64 {
    values.retain(|value| !value.is_nan());
    let values = sorted(values);
    values
        .windows(2)
        .map(|pair| pair[1] - pair[0])
        .filter(|&step| step > 0.0)
        .fold(f64::INFINITY, f64::min)
}

fn pairs(count: usize) -> f64 {
    (count * count.saturating_sub(1) / 2) as f64
}

fn equal_pairs(keys: impl Iterator<Item = u64>) -> f64 {
    let mut counts = HashMap::<u64, usize>::default();
    keys.for_each(|key| *counts.entry(key).or_default() += 1);
    counts.into_values().map(pairs).sum()
}
