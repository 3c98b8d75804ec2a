//! Divides rows by their keys, so that the rows that pass for any query make up much of a few
//! partitions. This affects only speed.

use std::ops::Range;

use super::relation::{Relation, placed};
use crate::error::Result;
use crate::index::BLOCK_ROWS;
use crate::rows::Matrix;
use crate::runtime::Executor;
use crate::statistics::extent;

/// A partition spans at most this many times the limit of a relation: a query's whole window.
const WINDOW: f64 = 2.0;
/// For `AtMost`, the rows of the first partition, and how many times more each next one ends with.
const FIRST_ROWS: usize = 256;
const GROWTH: usize = 4;

/// Reorders `rows`, and returns the ranges of them that are partitions, in the order of their keys.
pub(super) fn partition(
    relations: &[Relation],
    keys: Matrix<'_, f64>,
    rows: &mut [u32],
    executor: &Executor,
) -> Result<Vec<Range<usize>>> {
    let mut relations: Vec<_> = placed(relations).collect();
    // The sharpest first, since each divides the partitions of those before it.
    relations.sort_by_key(|(relation, _)| match relation {
        Relation::Within(0.0) => 0,
        Relation::Within(_) | Relation::WithinSquare(_) => 1,
        Relation::AtMost => 2,
        Relation::Different | Relation::NotSame => 3,
    });
    let mut parts = Vec::from_iter((!rows.is_empty()).then_some(0..rows.len()));
    for (relation, first) in relations {
        let mut finer = Vec::new();
        for part in parts {
            executor.check()?;
            let (own, mut start) = (&mut rows[part.clone()], part.start);
            let key = |row: u32, key: usize| keys.value(row as usize, first + key);
            let sizes = match relation {
                _ if own.len() <= BLOCK_ROWS => vec![own.len()],
                Relation::WithinSquare(most) => reorder(
                    own,
                    |row| [0, 1, 2].map(|at| key(row, at)),
                    |points| {
                        let mut sizes = Vec::new();
                        cut_space(points, WINDOW * most.sqrt(), &mut sizes);
                        sizes
                    },
                ),
                _ => reorder(own, |row| key(row, 0), |values| cut_line(values, relation)),
            };
            for size in sizes {
                finer.push(start..start + size);
                start += size;
            }
        }
        parts = finer;
    }
    Ok(parts)
}

/// Lets `cut` work on the rows with their keys beside them, and keeps the order that it leaves.
fn reorder<Key>(
    rows: &mut [u32],
    key: impl Fn(u32) -> Key,
    cut: impl FnOnce(&mut [(Key, u32)]) -> Vec<usize>,
) -> Vec<usize> {
    let mut keyed: Vec<_> = rows.iter().map(|&row| (key(row), row)).collect();
    let sizes = cut(&mut keyed);
    rows.iter_mut().zip(keyed).for_each(|(row, (_, own))| *row = own);
    sizes
}

/// Sorts rows by one key, and returns the sizes of the partitions. Equal keys stay together.
fn cut_line(rows: &mut [(f64, u32)], relation: Relation) -> Vec<usize> {
    rows.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let up_to = |key: f64| rows.partition_point(|row| row.0 <= key);
    let median = rows[rows.len() / 2].0;
    let commonest = rows.partition_point(|row| row.0 < median)..up_to(median);
    let end_after = |start: usize| match relation {
        Relation::Within(most) => up_to(rows[start].0 + WINDOW * most),
        Relation::AtMost => up_to(rows[(GROWTH * start).max(FIRST_ROWS).min(rows.len()) - 1].0),
        // Most rows pass, unless one key has half of them.
        _ if 2 * commonest.len() < rows.len() || start >= commonest.end => rows.len(),
        _ if start < commonest.start => commonest.start,
        _ => commonest.end,
    };
    let (mut sizes, mut start) = (Vec::<usize>::new(), 0);
    while start < rows.len() {
        let size = end_after(start) - start;
        match sizes.last_mut() {
            Some(last) if *last + size <= BLOCK_ROWS => *last += size,
            _ => sizes.push(size),
        }
        start += size;
    }
    sizes
}

/// Median splits in the widest of three keys, until none is wider than `most`.
fn cut_space(rows: &mut [([f64; 3], u32)], most: f64, sizes: &mut Vec<usize>) {
    let widths = [0, 1, 2].map(|key| {
        let (low, high) = extent(rows.iter().map(|row| row.0[key]));
        high - low
    });
    let widest = (1..3).fold(0, |best, key| if widths[key] > widths[best] { key } else { best });
    if rows.len() <= BLOCK_ROWS || widths[widest] <= most {
        return sizes.push(rows.len());
    }
    let middle = (rows.len() / 2).next_multiple_of(BLOCK_ROWS).min(rows.len() - 1);
    rows.select_nth_unstable_by(middle, |a, b| a.0[widest].total_cmp(&b.0[widest]));
    let (left, right) = rows.split_at_mut(middle);
    cut_space(left, most, sizes);
    cut_space(right, most, sizes);
}
