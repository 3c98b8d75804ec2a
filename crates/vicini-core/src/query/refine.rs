//! Filter and refine, for a metric that is searched through a proxy (Korn and others, 1996).
//!
//! The proxy's k + 1 nearest rows are measured by the reference, which gives a worst distance, and
//! that gives a radius in the proxy's space. If the proxy's next row is beyond the radius, the
//! answer is complete. Otherwise a radius search finds the other candidates.

use crate::error::{Error, Result};
use crate::index::{ProxiedRows, QueryBatch};
use crate::topk::{Candidate, Collector, Goal};

/// Fills each collector from the proxy's index, for the queries of a batch.
pub(super) type ProxySearch<'a> = &'a dyn Fn(&QueryBatch<'_>, &mut [Collector]) -> Result<()>;

/// A query whose answer may be incomplete.
struct OpenQuery<'a> {
    given: &'a [f64],
    /// Its position among the embedded queries.
    position: usize,
    collector: &'a mut Collector,
    /// The rows that the reference has measured, in order.
    measured: Vec<u32>,
}

/// Offers each collector the rows that may be within its worst distance, with their reference
/// distances. `batch` holds the queries as they were given, and the proxy's formula. `rows` are all
/// that the proxy holds.
pub(super) fn filter_and_refine(
    proxied: &ProxiedRows,
    rows: &[u32],
    batch: &QueryBatch<'_>,
    collectors: &mut [Collector],
    search: ProxySearch<'_>,
) -> Result<()> {
    let (metric, data, formula) = (&*proxied.metric, proxied.rows.view(), batch.formula);
    let (mut open, mut embedded) = (Vec::with_capacity(collectors.len()), Vec::new());
    for (given, collector) in batch.values.chunks(data.columns()).zip(collectors) {
        if let Some(reduced) = metric.constant_distance(given) {
            rows.iter().for_each(|&row| collector.offer_one(reduced, row));
        } else {
            metric.embed(given, &mut embedded);
            open.push(OpenQuery { given, position: open.len(), collector, measured: Vec::new() });
        }
    }
    if let Some(value) = embedded.iter().find(|value| value.abs() > formula.allowed.largest) {
        let expected = "near enough to the training rows to measure";
        return Err(Error::parameter("a query", expected, format!("{value:.0e} from them")));
    }
    let batch = QueryBatch { values: &embedded, ..*batch };
    let radius = |query: &OpenQuery<'_>| {
        formula.reduced_radius(metric.proxy_radius(query.collector.worst(), query.given))
    };
    let (mut candidates, mut values, mut scratch) = (Vec::new(), Vec::new(), Vec::new());
    let mut refine = |query: &mut OpenQuery<'_>, candidates: &[Candidate]| {
        for group in candidates.chunks(16) {
            group.iter().for_each(|candidate| data.prefetch(candidate.row as usize));
            for &Candidate { row, .. } in group {
                values.clear();
                data.append_row(row as usize, &mut values);
                query
                    .collector
                    .offer_one(metric.reference(&values, query.given, &mut scratch), row);
            }
        }
    };

    if let Some(k) = open.first().and_then(|query| query.collector.k()) {
        let mut nearest = vec![Collector::new(&Goal::nearest(k + 2)); open.len()];
        search(&batch, &mut nearest)?;
        open.retain_mut(|query| {
            nearest[query.position].finish(&mut candidates);
            let next = (candidates.len() == k + 2).then(|| candidates.pop()).flatten();
            refine(query, &candidates);
            query.collector.cut_back();
            let is_open = next.is_some_and(|next| next.reduced <= radius(query));
            if is_open {
                query.measured.extend(candidates.iter().map(|candidate| candidate.row));
                query.measured.sort_unstable();
            }
            is_open
        });
    }

    // A few queries at a time, since the radius of each may take in every row.
    for group in open.chunks_mut(((1 << 22) / data.len()).clamp(1, 256)) {
        let mut within = vec![Collector::new(&Goal::unbounded()); group.len()];
        let mut values = Vec::new();
        for (within, query) in within.iter_mut().zip(&*group) {
            within.lower_worst(radius(query));
            values.extend_from_slice(batch.query(query.position));
        }
        search(&QueryBatch { values: &values, ..batch }, &mut within)?;
        for (within, query) in within.iter_mut().zip(group) {
            batch.executor.check()?;
            within.finish(&mut candidates);
            candidates.retain(|candidate| query.measured.binary_search(&candidate.row).is_err());
            refine(query, &candidates);
        }
    }
    Ok(())
}
