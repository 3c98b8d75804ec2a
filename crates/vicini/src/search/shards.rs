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

use super::collector::Candidate;
use super::goal::check_k;
use super::index::Index;
use super::metric::LARGEST_VALUE;
use super::neighbours::Neighbours;
use crate::error::{Error, Input, Result};
use crate::rows::{Cell, Rows, Values};
use crate::runtime::{Crew, Runtime, memory};

/// The greatest magnitude in one shard, NaN apart. The greatest of these over all shards goes to
/// [`IndexBuilder::shard_of`](crate::IndexBuilder::shard_of).
pub fn largest<'a>(rows: impl Into<Rows<'a>>) -> Result<f64> {
    let rows = rows.into();
    if rows.columns() == 0 {
        return Err(Error::NoColumns);
    }
    let allowed = Cell { nan: true, ..Cell::finite(LARGEST_VALUE) };
    rows.check(Input::Rows, allowed, &Crew::new(&Runtime::default().threads(1))?)
}

/// Each query's `k` nearest rows in one shard, or all of its rows if it has fewer; and their keys,
/// one query after another.
pub fn nearest<'a>(
    index: &Index,
    queries: impl Into<Rows<'a>>,
    k: usize,
    runtime: Runtime,
) -> Result<(Neighbours, Vec<f64>)> {
    nearest_with_keys(index, queries.into(), k.min(index.row_count()), runtime)
}

/// Not generic, so that it is compiled once.
fn nearest_with_keys(
    index: &Index,
    queries: Rows<'_>,
    k: usize,
    runtime: Runtime,
) -> Result<(Neighbours, Vec<f64>)> {
    const QUERIES_PER_TASK: usize = 256;
    let found = index.search(queries, k)?.runtime(runtime.clone()).neighbours()?;
    let mut keys = memory::zeroed(found.all_rows().len())?;
    let nanos = keys.len() as f64 * (20.0 + index.columns() as f64);
    let tasks = keys.chunks_mut(QUERIES_PER_TASK * k).zip((0..).step_by(QUERIES_PER_TASK));
    // A search keeps only distances, so the reference measures its few rows again.
    Crew::new(&runtime)?.map(nanos, tasks, |(keys, first)| {
        let (mut query, mut rows, mut scratch) = (Vec::new(), Vec::new(), Vec::new());
        for (keys, number) in keys.chunks_mut(k).zip(first..) {
            query.clear();
            rows.clear();
            queries.gather([number].into_iter(), &mut query);
            index.gather(found.rows(number).iter().copied(), &mut rows);
            for (key, row) in keys.iter_mut().zip(rows.chunks_exact(query.len())) {
                *key = match &index.judged {
                    Some(judged) => judged.judge.key(row, &query, &mut scratch),
                    None => index.formula.key(row, &query),
                };
            }
        }
        Ok(())
    })?;
    Ok((found, keys))
}

/// Picks each query's `k` nearest from the keys that [`nearest`] gave, and returns their places
/// when the shards' lists for that query are laid end to end.
///
/// Each of `shards` has a row of `f64` keys for each query. They must come in the order of their
/// training rows, since a tie goes to the earlier. The keys that are picked can be merged again.
pub fn merge(shards: &[Rows<'_>], k: usize) -> Result<Vec<usize>> {
    check_k(k, shards.iter().map(Rows::columns).sum())?;
    let queries = shards[0].len();
    let (mut lists, mut start) = (Vec::new(), 0);
    for shard in shards {
        let Values::F64(keys) = shard.values() else {
            return Err(Error::parameter("the type of keys", "f64", "f32"));
        };
        if shard.len() != queries {
            return Err(Error::parameter("each shard's number of queries", queries, shard.len()));
        }
        lists.push(List { keys, width: shard.columns(), start, taken: 0 });
        start += shard.columns();
    }

    let mut places = memory::zeroed(queries * k)?;
    for (query, places) in places.chunks_mut(k).enumerate() {
        lists.iter_mut().for_each(|list| list.taken = 0);
        for place in places {
            let heads = lists.iter().zip(0..).filter_map(|(list, shard)| {
                list.head(query).map(|key| Candidate { key, row: shard })
            });
            let best = heads.min_by(Candidate::order).expect("there are at least k keys");
            let list = &mut lists[best.row as usize];
            *place = list.start + list.taken;
            list.taken += 1;
        }
    }
    Ok(places)
}

/// One shard's keys, and how many of the current query's have been picked.
struct List<'a> {
    keys: &'a [f64],
    width: usize,
    start: usize,
    taken: usize,
}

impl List<'_> {
    fn head(&self, query: usize) -> Option<f64> {
        (self.taken < self.width).then(|| self.keys[query * self.width + self.taken])
    }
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
