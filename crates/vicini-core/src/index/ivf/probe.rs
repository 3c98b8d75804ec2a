//! Decides which lists each query of a batch probes, so that a list is read once for all of them.

use fearless_simd::{Simd, SimdBase, SimdMask, dispatch};

use super::bound::{self, LOWER};
use super::coarse::CoarseQuantiser;
use super::list_scan::ListScan;
use crate::error::Result;
use crate::rows::Values;
use crate::runtime::{LANES, set_bits, widen};

/// A probe that will be needed unless the query's radius falls below `distance` first.
#[derive(Clone, Copy)]
struct PendingProbe {
    query: usize,
    distance: f64,
}

/// A batch's way through several lists.
struct Prober<'s, 'a> {
    scan: &'s mut ListScan<'a>,
    /// For each query, a row of lower bounds on its reduced distances to the centroids. They become
    /// infinite as their lists are probed.
    bounds: Vec<f64>,
    /// For each query, the first list that it probed.
    nearest: Vec<Option<usize>>,
    /// For each list.
    pending: Vec<Vec<PendingProbe>>,
}

pub(super) fn probe_lists(scan: &mut ListScan<'_>) -> Result<()> {
    let (index, batch, queries) = (scan.index, scan.batch, scan.candidates.len());
    if index.lists.len() == 1 {
        return scan.run(0, &mut (0..queries));
    }
    let mut coarse = CoarseQuantiser::new(&index.centroids, batch.formula, batch.executor);
    let (bounds, pending) =
        (coarse.bounds(LOWER, batch.values), vec![Vec::new(); index.lists.len()]);
    let mut prober = Prober { scan, bounds, nearest: vec![None; queries], pending };
    prober.probe_nearest(&coarse)?;
    dispatch!(batch.executor.level(), simd => for query in 0..queries {
        prober.queue(simd, query);
    });
    prober.probe_pending()
}

impl Prober<'_, '_> {
    /// Probes each query's nearest list, and then the next until it has seen k rows.
    fn probe_nearest(&mut self, coarse: &CoarseQuantiser<'_>) -> Result<()> {
        let (Self { scan, bounds, nearest, .. }, mut probes) = (self, Vec::new());
        loop {
            for (query, bounds) in bounds.chunks_mut(scan.index.radii.len()).enumerate() {
                if (nearest[query].is_none() || scan.candidates[query].worst == f64::INFINITY)
                    && let Some(list) = coarse.nearest(bounds)
                {
                    bounds[list] = f64::INFINITY;
                    nearest[query].get_or_insert(list);
                    probes.push((list as u64) << 32 | query as u64);
                }
            }
            if probes.is_empty() {
                return Ok(());
            }
            probes.sort_unstable();
            for probes in probes.chunk_by(|a, b| a >> 32 == b >> 32) {
                let queries = &mut probes.iter().map(|&probe| probe as u32 as usize);
                scan.run((probes[0] >> 32) as usize, queries)?;
            }
            probes.clear();
        }
    }

    /// Queues a query for each list that neither the list's radius nor its bisector with the
    /// nearest rules out.
    #[inline(always)]
    fn queue<S: Simd>(&mut self, simd: S, query: usize) {
        let ListScan { index, batch, rounding, .. } = *self.scan;
        let (width, nearest) = (index.radii.len(), self.nearest[query].unwrap_or(0));
        let (point, centroid) = (Values::F64(batch.query(query)), index.centroids.point(nearest));
        let norm = self.scan.quantiser.set_residual(simd, point, centroid);
        let bounds = &mut self.bounds[query * width..][..width];
        let lists =
            index.radii.iter().zip(&index.slacks).zip(&index.separations[nearest * width..]);
        for (bound, ((&radius, &slack), &apart)) in bounds.iter_mut().zip(lists) {
            let to_centroid = if *bound > 0.0 { *bound } else { 0.0 };
            let by_radius = bound::by_triangle(to_centroid.sqrt(), radius, rounding);
            let by_bisector = bound::by_bisector(to_centroid, norm, slack, apart, rounding);
            *bound = if by_bisector > by_radius { by_bisector } else { by_radius };
        }
        let radius = self.scan.radius(query).min(f64::MAX);
        for (at, distances) in bounds.as_chunks().0.iter().enumerate() {
            for lane in set_bits(widen(simd, distances).simd_le(radius).to_bitmask() as u32) {
                let probe = PendingProbe { query, distance: distances[lane] };
                self.pending[at * LANES + lane].push(probe);
            }
        }
    }

    /// The lists that most queries want go first, since they shrink the most radii.
    fn probe_pending(self) -> Result<()> {
        let (Self { scan, pending, .. }, mut queries) = (self, Vec::new());
        let wanted = pending.iter().zip(0..).filter(|(probes, _)| !probes.is_empty());
        let mut order = Vec::from_iter(wanted.map(|(all, list)| !(all.len() as u64) << 32 | list));
        order.sort_unstable();
        for list in order.into_iter().map(|key| key as u32 as usize) {
            let is_needed = |probe: &&PendingProbe| probe.distance <= scan.radius(probe.query);
            queries.extend(pending[list].iter().filter(is_needed).map(|probe| probe.query));
            scan.run(list, &mut queries.drain(..))?;
        }
        Ok(())
    }
}
