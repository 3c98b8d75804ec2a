//! Decides which cells each query of a batch visits, so that a cell is read once for all of them.

use fearless_simd::{Simd, SimdBase, SimdMask};
use fearless_simd_macros::simd;

use super::centres::{Centres, Surveyor, nearest};
use super::kernel::TILE_QUERIES;
use super::shortlist::Shortlist;
use super::visit::Visit;
use super::{Screen, bound};
use crate::error::Result;
use crate::rows::Element;
use crate::search::blocks::widen;
use crate::search::collector::{Collector, set_bits};
use crate::search::finder::Batch;

#[simd]
pub(super) fn locate<S: Simd>(simd: S, centres: &Centres, batch: &Batch<'_>, regions: &mut [u32]) {
    let to_centres =
        least_keys(simd, &mut Surveyor::new(centres, batch.formula.scales()), centres, batch);
    for (region, keys) in regions.iter_mut().zip(to_centres.chunks(centres.padded_len())) {
        *region = nearest(simd, keys).unwrap_or(0) as u32;
    }
}

/// Each query's least key to each centre.
#[inline(always)]
fn least_keys<S: Simd>(
    simd: S,
    surveyor: &mut Surveyor<'_>,
    centres: &Centres,
    batch: &Batch<'_>,
) -> Vec<f64> {
    let mut queries = batch.queries();
    let mut to_centres = vec![0.0; queries.len() * centres.padded_len()];
    for keys in to_centres.chunks_mut(TILE_QUERIES * centres.padded_len()) {
        surveyor.least_keys(simd, queries.by_ref().take(TILE_QUERIES), keys);
    }
    to_centres
}

#[simd]
pub(super) fn search<S: Simd, T: Element>(
    simd: S,
    screen: &Screen<T>,
    batch: &Batch<'_>,
    collectors: &mut [Collector],
) -> Result<()> {
    let shortlists = batch.queries().zip(collectors);
    let mut shortlists: Vec<_> =
        shortlists.map(|(query, found)| Shortlist::new(query, batch.formula, found)).collect();
    let mut visit = Visit::new(screen, batch);
    if screen.cells.len() == 1 {
        let everyone = 0..shortlists.len();
        visit.run(simd, 0, everyone, &mut shortlists)?;
    } else {
        tour(simd, screen, batch, &mut visit, &mut shortlists)?;
    }
    for shortlist in &mut shortlists {
        shortlist.decide(simd, screen);
    }
    Ok(())
}

/// A visit that may be needed, unless the query's limit falls below `gap` first.
#[derive(Clone, Copy)]
struct Stop {
    query: usize,
    gap: f64,
}

#[inline(always)]
fn tour<S: Simd, T: Element>(
    simd: S,
    screen: &Screen<T>,
    batch: &Batch<'_>,
    visit: &mut Visit<'_, T>,
    shortlists: &mut [Shortlist<'_>],
) -> Result<()> {
    let (centres, rounding) = (&screen.centres, bound::rounding(screen.columns));
    let width = centres.padded_len();
    let mut surveyor = Surveyor::new(centres, batch.formula.scales());
    // A key becomes infinite once its cell has been visited.
    let mut to_centres = least_keys(simd, &mut surveyor, centres, batch);

    // First each query's nearest cell, its home, and then the next until it has a limit.
    let (mut homes, mut visits) = (vec![None; shortlists.len()], Vec::new());
    loop {
        visits.clear();
        for (query, keys) in to_centres.chunks_mut(width).enumerate() {
            if (homes[query].is_none() || shortlists[query].is_short_of_rows())
                && let Some(cell) = nearest(simd, keys)
            {
                keys[cell] = f64::INFINITY;
                homes[query].get_or_insert(cell);
                visits.push((cell, query));
            }
        }
        if visits.is_empty() {
            break;
        }
        visits.sort_unstable();
        for visits in visits.chunk_by(|a, b| a.0 == b.0) {
            visit.run(simd, visits[0].0, visits.iter().map(|&(_, query)| query), shortlists)?;
        }
    }

    // Then every cell that neither its radius nor its bisector with home rules out.
    let mut stops = vec![Vec::new(); screen.cells.len()];
    for (query, gaps) in to_centres.chunks_mut(width).enumerate() {
        let home = homes[query].unwrap_or(0);
        let home_length =
            surveyor.encoder.measure(simd, shortlists[query].query, centres.point(home));
        let cells =
            screen.radii.iter().zip(&screen.overhangs).zip(&screen.separations[home * width..]);
        for (gap, ((&radius, &overhang), &apart)) in gaps.iter_mut().zip(cells) {
            let key = if *gap > 0.0 { *gap } else { 0.0 };
            let past_radius = bound::gap_between_shells(key.sqrt(), radius, rounding);
            let past_bisector =
                bound::gap_past_bisector(key, home_length, overhang, apart, rounding);
            *gap = if past_bisector > past_radius { past_bisector } else { past_radius };
        }
        let reach = bound::reach(shortlists[query].limit(), rounding).min(f64::MAX);
        for (vector, first) in gaps.as_chunks().0.iter().zip((0..).step_by(8)) {
            for cell in set_bits(widen(simd, vector).simd_le(reach).to_bitmask() as u32) {
                stops[first + cell].push(Stop { query, gap: vector[cell] });
            }
        }
    }
    // The most wanted cells go first, since they tighten the most limits.
    let mut order: Vec<_> =
        stops.iter().enumerate().filter(|(_, stops)| !stops.is_empty()).collect();
    order.sort_unstable_by_key(|(_, stops)| std::cmp::Reverse(stops.len()));
    let mut queries = Vec::new();
    for (cell, stops) in order {
        let needed =
            |stop: &&Stop| stop.gap <= bound::reach(shortlists[stop.query].limit(), rounding);
        queries.clear();
        queries.extend(stops.iter().filter(needed).map(|stop| stop.query));
        visit.run(simd, cell, queries.iter().copied(), shortlists)?;
    }
    Ok(())
}
