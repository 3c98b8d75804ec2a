//! The algorithm for many dimensions: an inverted file (IVF; Jégou, Douze and Schmid, 2011) with
//! scalar quantisation, for Euclidean distance. Unlike the usual one it is exact, since a query
//! probes every list that a bound cannot exclude.
//!
//! - [`kmeans`] places centroids, and the [`coarse`] quantiser assigns each row to the nearest. The
//!   rows of one centroid are a *list* ([`lists`]).
//! - A row's *residual* is its scaled difference from its centroid. It is kept as its norm and an
//!   integer *code* for its direction ([`quantise`]), in [`panels`] of 32 rows ordered by norm.
//! - A query probes its nearest list first, and skips those that the triangle inequality rules out
//!   ([`probe`]).
//! - In a list, integer [`dot`] products [`bound`] each row's distance from both sides
//!   ([`list_scan`]). The reference measures the few [`candidates`] that are left.

mod bound;
mod candidates;
mod coarse;
mod dot;
mod instructions;
mod kmeans;
mod list_scan;
mod lists;
mod panels;
mod probe;
mod quantise;

use self::bound::LOWER;
use self::candidates::CandidateList;
use self::coarse::CoarseQuantiser;
pub(crate) use self::kmeans::FEWEST_FOR_LISTS;
use self::list_scan::ListScan;
pub(crate) use self::lists::IvfIndex;
use self::probe::probe_lists;
use crate::error::Result;
use crate::index::{Path, Plan, QueryBatch, RawIndex};
use crate::topk::Collector;

impl RawIndex for IvfIndex {
    fn plan(&self) -> Plan {
        let fraction_read = if self.lists.len() > 1 { 0.1 } else { 1.0 };
        let bytes = (self.panel_slots.len() * self.panels.bytes_per_panel()) as f64;
        Plan {
            path: Path::Ivf,
            quantisation: Some(self.panels.quantisation),
            regions: self.lists.len(),
            batch_size: 480,
            nanos_per_query: 0.01 * bytes * fraction_read,
            nanos_per_neighbour: 200.0 + self.values.view().columns() as f64,
            ..Plan::default()
        }
    }

    fn rows(&self) -> &[u32] {
        &self.rows
    }

    fn append_slot(&self, slot: usize, out: &mut Vec<f64>) {
        self.values.view().append_row(slot, out);
    }

    fn locate(&self, batch: &QueryBatch<'_>, regions: &mut [u32]) {
        let mut coarse = CoarseQuantiser::new(&self.centroids, batch.formula, batch.executor);
        let bounds = coarse.bounds(LOWER, batch.values);
        for (region, bounds) in regions.iter_mut().zip(bounds.chunks(self.centroids.padded_len())) {
            *region = coarse.nearest(bounds).unwrap_or(0) as u32;
        }
    }

    fn search(&self, batch: &QueryBatch<'_>, collectors: &mut [Collector]) -> Result<()> {
        let mut scan = ListScan::new(self, batch, collectors);
        probe_lists(&mut scan)?;
        scan.candidates.iter_mut().for_each(CandidateList::refine);
        Ok(())
    }
}
