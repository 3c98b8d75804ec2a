//! The reference for a neighbourhood: measure every row, sort, and keep k.

use foldhash::HashMap;

use super::FilteredSearch;
use crate::predict::{Neighbourhood, Ties};
use crate::query::Neighbour;

/// A training row and how far it is from a query.
#[derive(Clone, Copy, Debug)]
pub struct Measured {
    /// The row and its distance.
    pub neighbour: Neighbour,
    /// The same before the root of Euclidean distance is taken.
    pub unrooted: f64,
    reduced: f64,
}

impl FilteredSearch<'_> {
    /// Every row that the query with this `number` may use, the nearest first, and the neighbourhood
    /// that they make.
    pub fn scan(&self, number: usize, query: &[f64]) -> (Vec<Measured>, Neighbourhood) {
        let (index, main, mut scratch) = (self.index, self.index.main_shard(), Vec::new());
        let measure = |row: u32| {
            let reduced = main.reduced_distance(&index.point(row as usize), query, &mut scratch);
            let neighbour = Neighbour { row: row as usize, distance: index.distance(reduced) };
            Measured {
                neighbour,
                unrooted: main.square(reduced).unwrap_or(neighbour.distance),
                reduced,
            }
        };
        let allowed = index
            .searched_rows()
            .into_iter()
            .filter(|&row| self.filter.allows(number, row as usize));
        let mut order: Vec<Measured> = allowed.map(measure).collect();
        // The sort is stable, so equally near rows stay in the table's order.
        order.sort_by(|a, b| a.reduced.total_cmp(&b.reduced));

        let (mut near, mut points) = (Neighbourhood::default(), HashMap::default());
        let shares_ties = self.ensemble.ties == Ties::Share;
        for group in order.chunk_by(|a, b| shares_ties && a.reduced == b.reduced) {
            if near.rows() > self.k as f64 {
                break;
            }
            for &Measured { neighbour, .. } in group {
                let coordinates = index.point(neighbour.row);
                let bits = coordinates.iter().map(|value| (value + 0.0).to_bits());
                let point = *points.entry(bits.collect::<Vec<_>>()).or_insert(neighbour.row);
                let row = self.observation(neighbour.row);
                near.push(neighbour, point, row.target, row.weight);
            }
            near.end_group(group.len() as f64);
        }
        (order, near)
    }
}
