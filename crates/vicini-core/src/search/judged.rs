//! Searches for a metric that has a judge: the proxy proposes rows, and the judge decides.
//!
//! The proxy's nearest few give a k-th reference key. If the proxy's next row is already out of
//! reach of that key, they are the answer. Otherwise a radius search finds every row within reach.

use super::collector::{Candidate, Collector};
use super::finder::Batch;
use super::goal::Goal;
use super::metric::Judge;
use crate::error::{Error, Result};
use crate::rows::{OwnedRows, Rows};
use crate::runtime::{Executor, memory};

pub(super) struct Judged {
    pub judge: Box<dyn Judge>,
    /// The rows as they were given.
    pub rows: OwnedRows,
}

/// Fills each collector from the search path, for the queries of a batch.
pub(super) type Propose<'a> = &'a dyn Fn(&Batch<'_>, &mut [Collector]) -> Result<()>;

impl Judged {
    /// The training rows as the proxy sees them.
    pub fn embed_rows(&self, executor: &Executor) -> Result<OwnedRows> {
        fn embed_all<T: crate::Element>(
            judged: &Judged,
            executor: &Executor,
            narrow: fn(f64) -> T,
        ) -> Result<(Vec<T>, usize)> {
            const ROWS_PER_TASK: usize = 256;
            let rows = judged.rows.view();
            let columns = judged.embed(&judged.gather(0..1)).len();
            let mut embedded = memory::zeroed(rows.len() * columns)?;
            let nanos = 4.0 * (rows.len() * (rows.columns() + 8)) as f64;
            let tasks =
                embedded.chunks_mut(ROWS_PER_TASK * columns).zip((0..).step_by(ROWS_PER_TASK));
            executor.map(nanos, tasks, |(out, first)| {
                let values = judged.embed(&judged.gather(first..first + out.len() / columns));
                out.iter_mut().zip(values).for_each(|(out, value)| *out = narrow(value));
                Ok(())
            })?;
            Ok((embedded, columns))
        }
        Ok(match self.judge.allows_single_precision() {
            true => embed_all(self, executor, |value| value as f32)
                .map(|(values, columns)| OwnedRows::F32(values, columns))?,
            false => embed_all(self, executor, |value| value)
                .map(|(values, columns)| OwnedRows::F64(values, columns))?,
        })
    }

    fn gather(&self, rows: std::ops::Range<usize>) -> Vec<f64> {
        let mut values = Vec::with_capacity(rows.len() * self.rows.view().columns());
        self.rows.view().gather(rows, &mut values);
        values
    }

    pub fn embed(&self, queries: &[f64]) -> Vec<f64> {
        let mut embedded = Vec::with_capacity(queries.len());
        for query in queries.chunks(self.rows.view().columns()) {
            self.judge.embed(query, &mut embedded);
        }
        embedded
    }

    /// Offers each collector the rows that may be within its limit, with their reference keys.
    /// `batch` holds the queries as they were given, and the proxy's formula. `rows` are all the
    /// rows that the proxy holds.
    pub fn search(
        &self,
        batch: &Batch<'_>,
        all_collectors: &mut [Collector],
        rows: &[u32],
        propose: Propose<'_>,
    ) -> Result<()> {
        let (mut queries, mut collectors, mut embedded) = (Vec::new(), Vec::new(), Vec::new());
        for (query, collector) in
            batch.values.chunks(self.rows.view().columns()).zip(all_collectors)
        {
            if let Some(key) = self.judge.key_to_every_row(query) {
                rows.iter().for_each(|&row| collector.offer_one(key, row));
            } else {
                self.judge.embed(query, &mut embedded);
                queries.push(query);
                collectors.push(collector);
            }
        }
        if let Some(value) =
            embedded.iter().find(|value| value.abs() > batch.formula.largest_query())
        {
            let expected = "near enough to the training rows to measure";
            return Err(Error::parameter("a query", expected, format!("{value:.0e} from them")));
        }
        let batch = Batch { values: &embedded, ..*batch };
        let mut court = Court {
            judge: &*self.judge,
            rows: self.rows.view(),
            row: Vec::new(),
            scratch: Vec::new(),
        };
        let covering =
            |limit: f64, query: &[f64]| batch.formula.key_covering(self.judge.reach(limit, query));

        // For each query, the rows that have been judged, or `None` once it is settled.
        let mut judged = vec![Some(Vec::new()); queries.len()];
        let mut proposed = Vec::new();
        if let Some(k) = collectors.first().and_then(|collector| collector.k()) {
            let mut nearest = Collector::several(&Goal::nearest(k + 2), queries.len());
            propose(&batch, &mut nearest)?;
            for (query, (nearest, collector)) in nearest.iter_mut().zip(&mut collectors).enumerate()
            {
                nearest.finish(&mut proposed);
                let next = (proposed.len() == k + 2).then(|| proposed.pop()).flatten();
                court.judge(queries[query], &proposed, collector);
                collector.cut_back();
                let unsettled = next
                    .is_some_and(|next| next.key <= covering(collector.limit(), queries[query]));
                judged[query] =
                    unsettled.then(|| proposed.iter().map(|candidate| candidate.row).collect());
            }
        }

        // A few queries at a time, since each may reach every row.
        let unsettled: Vec<usize> =
            (0..queries.len()).filter(|&query| judged[query].is_some()).collect();
        for group in unsettled.chunks(((1 << 22) / self.rows.view().len()).clamp(1, 256)) {
            let values: Vec<f64> =
                group.iter().flat_map(|&query| batch.query(query)).copied().collect();
            let mut within = Collector::several(&Goal::unbounded(), group.len());
            for (within, &query) in within.iter_mut().zip(group) {
                within.lower_limit(covering(collectors[query].limit(), queries[query]));
            }
            propose(&Batch { values: &values, ..batch }, &mut within)?;
            for (within, &query) in within.iter_mut().zip(group) {
                batch.executor.check()?;
                within.finish(&mut proposed);
                let mut seen: Vec<u32> = judged[query].take().unwrap_or_default();
                seen.sort_unstable();
                proposed.retain(|candidate| seen.binary_search(&candidate.row).is_err());
                court.judge(queries[query], &proposed, collectors[query]);
            }
        }
        Ok(())
    }
}

/// A judge with its scratch space.
struct Court<'a> {
    judge: &'a dyn Judge,
    rows: Rows<'a>,
    row: Vec<f64>,
    scratch: Vec<f64>,
}

impl Court<'_> {
    fn judge(&mut self, query: &[f64], proposed: &[Candidate], collector: &mut Collector) {
        for group in proposed.chunks(16) {
            self.rows.prefetch(group.iter().map(|candidate| candidate.row as usize));
            for &Candidate { row, .. } in group {
                self.row.clear();
                self.rows.gather([row as usize].into_iter(), &mut self.row);
                collector.offer_one(self.judge.key(&self.row, query, &mut self.scratch), row);
            }
        }
    }
}
