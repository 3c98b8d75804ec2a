//! Searches rows that are split among several indexes, with the answer of one index on them all.
//!
//! Merging by distance would not give that answer: neighbours are ordered by *reduced distance*,
//! which is the distance before its final root, and two of those can have the same root. Reduced
//! distances are also scaled by a power of two that depends on the largest value among the rows, so
//! every shard has to be built with the largest of all.
//!
//! ```
//! # use vicini_core as vicini;
//! use vicini::{Index, Rows, Runtime, shards};
//!
//! let (first, second) = ([[0.0], [7.0], [3.0]], [[5.0]]);
//! let largest = shards::largest(&first)?.max(shards::largest(&second)?);
//! let builder = Index::builder().shard_of(largest);
//!
//! let search = |index| shards::nearest(&index, &[[4.0]], 2, Runtime::default());
//! let (near_first, first_reduced) = search(builder.build(&first)?)?;
//! let (near_second, second_reduced) = search(builder.build(&second)?)?;
//! assert_eq!((near_first.rows(0), near_second.rows(0)), (&[2, 1][..], &[0][..]));
//!
//! // Of those three, the first and the third tie, and the earlier shard goes first.
//! let reduced = [Rows::new(&first_reduced, 2)?, Rows::new(&second_reduced, 1)?];
//! assert_eq!(shards::merge(&reduced, 2)?, [0, 2]);
//! # Ok::<(), vicini::Error>(())
//! ```

use super::batches::Report;
use super::neighbours::Neighbours;
use crate::error::{Error, Input, Result};
use crate::index::Index;
use crate::rows::{AllowedValues, CowQueries, IntoRows, LARGEST_VALUE, Rows, Values};
use crate::runtime::{Executor, Runtime, memory};
use crate::topk::{Wanted, check_k};

/// The greatest absolute value in one shard, NaN apart. The greatest of these over all shards goes
/// to [`IndexBuilder::shard_of`](crate::IndexBuilder::shard_of).
pub fn largest<'a>(rows: impl IntoRows<'a>) -> Result<f64> {
    let rows = rows.into_rows()?;
    let rows = rows.view();
    if rows.columns() == 0 {
        return Err(Error::NoColumns);
    }
    let allowed = AllowedValues { nan: true, ..AllowedValues::finite(LARGEST_VALUE) };
    rows.check(Input::Rows, allowed, &Executor::new(&Runtime::default().threads(1))?)
}

/// Each query's `k` nearest rows in one shard, or all of its rows if it has fewer; and their
/// reduced distances, one query after another.
pub fn nearest<'a>(
    index: &Index,
    queries: impl IntoRows<'a>,
    k: usize,
    runtime: Runtime,
) -> Result<(Neighbours, Vec<f64>)> {
    let (queries, wanted) = (queries.into_rows()?, Wanted::Nearest(k.min(index.row_count())));
    let search = index.prepare(Some(CowQueries::Dense(queries)), wanted, Report::Reduced)?;
    let mut found = search.runtime(runtime).neighbours()?;
    let distances = found.distances.iter().map(|&reduced| index.distance(reduced)).collect();
    let reduced = std::mem::replace(&mut found.distances, distances);
    Ok((found, reduced))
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
    if out.last().is_some_and(|last| last.shard > 0) {
        merge_runs(out);
    }
}

/// The standard sort is stable, and merges runs that are already in order.
fn merge_runs(entries: &mut [Entry]) {
    entries.sort_by(|a, b| a.reduced.total_cmp(&b.reduced));
}

/// Picks each query's `k` nearest from the reduced distances that [`nearest`] gave, and returns
/// their places when the shards' lists for that query are laid end to end.
///
/// Each of `shards` has a row of `f64` for each query. They must come in the order of their
/// training rows, since a tie goes to the earlier. The distances that are picked can be merged
/// again.
pub fn merge(shards: &[Rows<'_>], k: usize) -> Result<Vec<usize>> {
    check_k(k, shards.iter().map(Rows::columns).sum())?;
    let queries = shards[0].len();
    let (mut lists, mut starts, mut start) = (Vec::new(), Vec::new(), 0);
    for shard in shards {
        let Values::F64(reduced) = shard.values() else {
            return Err(Error::parameter("the type of reduced distances", "f64", "f32"));
        };
        if shard.len() != queries {
            return Err(Error::parameter("each shard's number of queries", queries, shard.len()));
        }
        lists.push((reduced, shard.columns()));
        starts.push(start);
        start += shard.columns();
    }

    let (mut places, mut entries) = (memory::zeroed(queries * k)?, Vec::new());
    for (query, places) in places.chunks_mut(k).enumerate() {
        merge_entries(
            lists.iter().map(|(reduced, len)| &reduced[query * len..][..*len]),
            &mut entries,
        );
        let picks = places.iter_mut().zip(&entries);
        picks.for_each(|(place, entry)| *place = starts[entry.shard] + entry.rank);
    }
    Ok(places)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn distances_that_cannot_be_merged_are_refused() {
        let (one, two) = (Rows::from(&[[1.0]]), Rows::from(&[[1.0], [2.0]]));
        assert_eq!(merge(&[], 1), Err(Error::KTooLarge { k: 1, available: 0 }));
        assert_eq!(merge(&[one], 0), Err(Error::ZeroK));
        assert_eq!(merge(&[one, one], 3), Err(Error::KTooLarge { k: 3, available: 2 }));
        for other in [two, Rows::from(&[[1.0_f32]])] {
            assert!(matches!(merge(&[one, other], 1), Err(Error::Parameter { .. })));
        }
    }
}
