//! Searches rows that are split among several indexes, with the answer of one index on them all.
//!
//! Merging by distance would not give that answer: neighbours are ordered by their *keys*, which
//! are distances before the final root, and two keys can have the same root. Keys are also scaled
//! by a power of two that depends on the largest value among the rows, so every shard has to be
//! built with the largest of all.
//!
//! ```
//! use vicini::{Index, Rows, Runtime, shards};
//!
//! let (first, second) = ([[0.0], [7.0], [3.0]], [[5.0]]);
//! let largest = shards::largest(&first)?.max(shards::largest(&second)?);
//! let builder = Index::builder().shard_of(largest);
//!
//! let search = |index| shards::nearest(&index, &[[4.0]], 2, Runtime::default());
//! let (near_first, first_keys) = search(builder.build(&first)?)?;
//! let (near_second, second_keys) = search(builder.build(&second)?)?;
//! assert_eq!((near_first.rows(0), near_second.rows(0)), (&[2, 1][..], &[0][..]));
//!
//! // Of those three, the first and the third tie, and the earlier shard goes first.
//! let keys = [Rows::new(&first_keys, 2)?, Rows::new(&second_keys, 1)?];
//! assert_eq!(shards::merge(&keys, 2)?, [0, 2]);
//! # Ok::<(), vicini::Error>(())
//! ```

use super::goal::{Wanted, check_k};
use super::index::Index;
use super::metric::LARGEST_VALUE;
use super::neighbours::Neighbours;
use crate::error::{Error, Input, Result};
use crate::rows::{Cell, IntoRows, Rows, Values};
use crate::runtime::{Executor, Runtime, memory};

/// The greatest magnitude in one shard, NaN apart. The greatest of these over all shards goes to
/// [`IndexBuilder::shard_of`](crate::IndexBuilder::shard_of).
pub fn largest<'a>(rows: impl IntoRows<'a>) -> Result<f64> {
    let rows = rows.into_rows()?;
    let rows = rows.view();
    if rows.columns() == 0 {
        return Err(Error::NoColumns);
    }
    let allowed = Cell { nan: true, ..Cell::finite(LARGEST_VALUE) };
    rows.check(Input::Rows, allowed, &Executor::new(&Runtime::default().threads(1))?)
}

/// Each query's `k` nearest rows in one shard, or all of its rows if it has fewer; and their keys,
/// one query after another.
pub fn nearest<'a>(
    index: &Index,
    queries: impl IntoRows<'a>,
    k: usize,
    runtime: Runtime,
) -> Result<(Neighbours, Vec<f64>)> {
    let (queries, wanted) = (queries.into_rows()?, Wanted::Nearest(k.min(index.row_count())));
    let mut found =
        index.search_reduced(queries.view(), wanted, true)?.runtime(runtime).neighbours()?;
    let distances = found.distances.iter().map(|&key| index.distance(key)).collect();
    let keys = std::mem::replace(&mut found.distances, distances);
    Ok((found, keys))
}

/// A neighbour in one shard's list for a query.
pub(crate) struct Entry {
    pub reduced: f64,
    pub shard: usize,
    /// Its position in that list.
    pub rank: usize,
}

/// Merges the shards' sorted reduced distances for one query. A tie goes to the earlier shard.
#[inline]
pub(crate) fn merge_entries<'a>(lists: impl Iterator<Item = &'a [f64]>, out: &mut Vec<Entry>) {
    out.clear();
    for (shard, list) in lists.enumerate() {
        out.extend(list.iter().enumerate().map(|(rank, &reduced)| Entry { reduced, shard, rank }));
    }
    // The sort is stable, and merges runs that are already in order.
    if out.last().is_some_and(|last| last.shard > 0) {
        out.sort_by(|a, b| a.reduced.total_cmp(&b.reduced));
    }
}

/// Picks each query's `k` nearest from the keys that [`nearest`] gave, and returns their places
/// when the shards' lists for that query are laid end to end.
///
/// Each of `shards` has a row of `f64` keys for each query. They must come in the order of their
/// training rows, since a tie goes to the earlier. The keys that are picked can be merged again.
pub fn merge(shards: &[Rows<'_>], k: usize) -> Result<Vec<usize>> {
    check_k(k, shards.iter().map(Rows::columns).sum())?;
    let queries = shards[0].len();
    let (mut lists, mut starts, mut start) = (Vec::new(), Vec::new(), 0);
    for shard in shards {
        let Values::F64(keys) = shard.values() else {
            return Err(Error::parameter("the type of keys", "f64", "f32"));
        };
        if shard.len() != queries {
            return Err(Error::parameter("each shard's number of queries", queries, shard.len()));
        }
        lists.push((keys, shard.columns()));
        starts.push(start);
        start += shard.columns();
    }

    let (mut places, mut entries) = (memory::zeroed(queries * k)?, Vec::new());
    for (query, places) in places.chunks_mut(k).enumerate() {
        merge_entries(lists.iter().map(|(keys, len)| &keys[query * len..][..*len]), &mut entries);
        let picks = places.iter_mut().zip(&entries);
        picks.for_each(|(place, entry)| *place = starts[entry.shard] + entry.rank);
    }
    Ok(places)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_that_cannot_be_merged_are_refused() {
        let (one, two) = (Rows::from(&[[1.0]]), Rows::from(&[[1.0], [2.0]]));
        assert_eq!(merge(&[], 1), Err(Error::KTooLarge { k: 1, available: 0 }));
        assert_eq!(merge(&[one], 0), Err(Error::ZeroK));
        assert_eq!(merge(&[one, one], 3), Err(Error::KTooLarge { k: 3, available: 2 }));
        for other in [two, Rows::from(&[[1.0_f32]])] {
            assert!(matches!(merge(&[one, other], 1), Err(Error::Parameter { .. })));
        }
    }
}
