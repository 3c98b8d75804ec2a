//! From what the indexes found for a query to its neighbourhood.

use foldhash::HashMap;

use super::pooled::{Observation, Pool, Pooled};
use super::{Filter, FilteredSearch};
use crate::index::Hit;
use crate::predict::{Neighbourhood, Ties};
use crate::query::shards::{Entry, merge_entries};
use crate::query::{Neighbour, Neighbours};
use crate::runtime::memory::prefetch;

/// Duplicates are pooled from this many on.
const FEWEST_TO_POOL: usize = 64;

/// Why post-filtering gave a query no neighbourhood.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Unmerged {
    /// The search did not reach far enough.
    Short,
    /// It met too many equal rows to test one by one.
    Crowded,
}

/// Merges what the shards found for one query after another.
#[derive(Default)]
pub(super) struct Merger {
    near: Neighbourhood,
    entries: Vec<Entry>,
    /// Under [`Ties::First`], the rows at one distance, each with its point.
    tied: Vec<(usize, usize)>,
    /// These are kept for sets of equal rows, by their first row and their number.
    pooled: HashMap<(usize, usize), Pooled>,
    lowest: HashMap<(usize, usize), Vec<usize>>,
    pools: Vec<Pool>,
    rows: Vec<usize>,
}

impl Merger {
    /// The neighbourhood of `query`, which is at `position` in what was found.
    pub fn merge(
        &mut self,
        search: &FilteredSearch<'_>,
        query: usize,
        found: &[Neighbours],
        position: usize,
    ) -> Result<&Neighbourhood, Unmerged> {
        let Self { near, entries, tied, pooled, pools, .. } = self;
        let &FilteredSearch { index, ensemble, filter, k, .. } = search;
        merge_entries(found.iter().map(|found| found.distances(position)), entries);
        // The targets lie anywhere in memory, so those of a later query are fetched meanwhile.
        if position + 2 < found[0].query_count() {
            let later = found[0].rows(position + 2).iter();
            later
                .clone()
                .for_each(|row| prefetch(&search.targets.values[row * search.targets.columns]));
            if let Filter::Keyed(filter) = filter {
                later.for_each(|&row| filter.conditions.iter().for_each(|own| own.prefetch(row)));
            }
        }
        // Up to this reduced distance, no shard has a point that was not found.
        let mut horizon = f64::INFINITY;
        for (found, (_, shard)) in found.iter().zip(&index.shards) {
            match found.distances(position) {
                all @ [.., last] if all.len() < shard.distinct_rows() => {
                    horizon = horizon.min(*last)
                }
                _ => {}
            }
        }
        // Only these filters leave a pool of duplicates whole, but for the query's own row.
        let may_pool = !search.lists_rows && matches!(filter, Filter::All | Filter::OtherRows(_));

        near.clear();
        for group in entries.chunk_by(|a, b| a.reduced == b.reduced) {
            let reduced = group[0].reduced;
            // The metric cannot compare rows at infinite distance.
            if near.rows() > k as f64 || reduced > horizon || reduced == f64::INFINITY {
                break;
            }
            let (distance, mut rows) = (index.distance(reduced), 0.0);
            for entry in group {
                let (offset, shard) = &index.shards[entry.shard];
                let first = found[entry.shard].rows(position)[entry.rank];
                let own_number = |row: usize| index.row_of(offset + row);
                let (point, copies) = (own_number(first), shard.copies(first));
                let live = copies.clone().map(own_number).filter(|&row| index.is_live(row));
                let allowed = live.clone().filter(|&row| filter.allows(query, row));
                let count = copies.size_hint().0;
                if count > FEWEST_TO_POOL && matches!(filter, Filter::Keyed(_)) {
                    return Err(Unmerged::Crowded);
                } else if ensemble.ties == Ties::First {
                    tied.extend(allowed.take(k + 1).map(|row| (row, point)));
                } else if may_pool && count > FEWEST_TO_POOL {
                    let own = filter.own_row(query).map(|row| search.observation(row));
                    pools.extend(
                        pooled
                            .entry((point, count))
                            .or_insert_with(|| pool(search, live))
                            .without(own),
                    );
                    rows += search.pooling().push(
                        pools,
                        near,
                        Neighbour { row: point, distance },
                        point,
                    );
                } else {
                    for row in allowed {
                        push(search, near, Neighbour { row, distance }, point);
                        rows += 1.0;
                    }
                }
            }
            end_group(search, near, (distance, rows), tied);
        }
        if near.rows() > k as f64 || horizon == f64::INFINITY {
            Ok(near)
        } else {
            Err(Unmerged::Short)
        }
    }

    /// The same from what keyed trees found for it, in order of distance and then of point.
    pub fn merge_hits(
        &mut self,
        search: &FilteredSearch<'_>,
        query: usize,
        hits: &[Hit<'_>],
    ) -> &Neighbourhood {
        let (index, own) = (search.index, search.filter.own_row(query));
        hits.iter().for_each(|hit| {
            prefetch(&search.targets.values[hit.rows[0] as usize * search.targets.columns])
        });
        self.near.clear();
        for group in hits.chunk_by(|a, b| a.reduced == b.reduced) {
            if self.near.rows() > search.k as f64 {
                break;
            }
            let (distance, mut rows) = (index.distance(group[0].reduced), 0.0);
            for alike in group.chunk_by(|a, b| a.point == b.point) {
                let at = Neighbour { row: alike[0].rows[0] as usize, distance };
                match alike {
                    [Hit { rows: [_], point, .. }] if search.ensemble.ties == Ties::Share => {
                        if own != Some(at.row) {
                            push(search, &mut self.near, at, *point as usize);
                            rows += 1.0;
                        }
                    }
                    _ => rows += self.merge_equal_rows(search, alike, at, own),
                }
            }
            end_group(search, &mut self.near, (distance, rows), &mut self.tied);
        }
        &self.near
    }

    /// Takes the hits at one point, and returns how many rows it appended to the neighbourhood.
    fn merge_equal_rows(
        &mut self,
        search: &FilteredSearch<'_>,
        hits: &[Hit<'_>],
        at: Neighbour,
        own: Option<usize>,
    ) -> f64 {
        let Self { near, tied, pooled, lowest, pools, rows, .. } = self;
        let (point, count) =
            (hits[0].point as usize, hits.iter().map(|hit| hit.rows.len()).sum::<usize>());
        let takes_first = search.ensemble.ties == Ties::First;
        let is_pooled = !takes_first && !search.lists_rows && count > FEWEST_TO_POOL;
        rows.clear();
        for hit in hits {
            let live =
                hit.rows.iter().map(|&row| row as usize).filter(|&row| search.index.is_live(row));
            let name = (hit.rows[0] as usize, hit.rows.len());
            if hit.rows.len() > 1 && is_pooled {
                let own = own.map(|row| search.observation(row));
                pools.extend(pooled.entry(name).or_insert_with(|| pool(search, live)).without(own));
            } else if hit.rows.len() > 1 && takes_first {
                let sorted = lowest.entry(name).or_insert_with(|| {
                    let mut sorted: Vec<usize> = live.collect();
                    sorted.sort_unstable();
                    sorted
                });
                rows.extend(sorted.iter().take(search.k + 2));
            } else {
                rows.extend(live);
            }
        }
        rows.retain(|&row| own != Some(row));
        if takes_first {
            tied.extend(rows.iter().map(|&row| (row, point)));
            0.0
        } else if is_pooled {
            pools.extend(pool(search, rows.iter().copied()).without(None));
            search.pooling().push(pools, near, at, point)
        } else {
            rows.sort_unstable();
            rows.iter().for_each(|&row| push(search, near, Neighbour { row, ..at }, point));
            rows.len() as f64
        }
    }
}

fn pool(search: &FilteredSearch<'_>, rows: impl Iterator<Item = usize>) -> Pooled {
    Pooled::new(rows.map(|row| search.observation(row)).collect(), search.pooling())
}

#[inline]
fn push(search: &FilteredSearch<'_>, near: &mut Neighbourhood, neighbour: Neighbour, point: usize) {
    let Observation { target, weight, .. } = search.observation(neighbour.row);
    near.push(neighbour, point, target, weight);
}

/// Ends the tie group of so many `rows` at `distance`. Under [`Ties::First`] they are in `tied`
/// instead, and each makes a group of its own.
#[inline]
fn end_group(
    search: &FilteredSearch<'_>,
    near: &mut Neighbourhood,
    (distance, rows): (f64, f64),
    tied: &mut Vec<(usize, usize)>,
) {
    near.end_group(rows);
    if !tied.is_empty() {
        tied.sort_unstable();
        for (row, point) in tied.drain(..).take(search.k + 1) {
            push(search, near, Neighbour { row, distance }, point);
            near.end_group(1.0);
        }
    }
}
