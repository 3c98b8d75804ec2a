//! Neighbours as data: the nearest rows themselves, with no prediction made from them.

use vicini_core::neighbours::{FilteredSearch, KeyFilter};
use vicini_core::predict::{Ensemble, Query};
use vicini_core::runtime::memory;
use vicini_core::topk::check_k;
use vicini_core::{Error, Neighbour, Result, Ties};

use crate::Model;
use crate::data::{Column, Conformed, Frame, Note};
use crate::impute::for_draws;
use crate::notes::Findings;
use crate::settings::Answer;

/// Bounds the features and the neighbours that are held at once, beside the result.
const CELLS_PER_CHUNK: usize = 1 << 21;

/// The nearest training rows to each of some queries, by distance and then by id.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Nearest {
    /// How many places each query has in `ids` and `distances`.
    pub width: usize,
    /// The rows' [ids](Model::ids), one query after another. Where the filters pass too few rows, the
    /// last places hold [`Nearest::NO_ROW`].
    pub ids: Vec<u64>,
    /// Their distances, which are infinite in those places.
    pub distances: Vec<f64>,
    /// What is unusual in the queries.
    pub notes: Vec<Note>,
    /// The same, in a form that adds up over batches.
    pub findings: Findings,
}

impl Nearest {
    /// The id in a place that no row fills.
    pub const NO_ROW: u64 = u64::MAX;

    /// The number of queries.
    pub fn query_count(&self) -> usize {
        self.ids.len() / self.width
    }

    /// The id and the distance of each neighbour of one query.
    pub fn of(&self, query: usize) -> impl Iterator<Item = (u64, f64)> {
        let places = query * self.width..(query + 1) * self.width;
        places
            .map(|at| (self.ids[at], self.distances[at]))
            .take_while(|&(id, _)| id != Self::NO_ROW)
    }
}

impl Model {
    /// The `count` nearest training rows to each query, under the model's distance and filters. With no
    /// queries, the nearest others to each training row, in the order of [`Model::ids`].
    ///
    /// A query that lacks cells is filled in as for a prediction, in several ways. A row is then as far
    /// as it is from the nearest of those.
    pub fn kneighbors(&self, queries: Option<&Frame>, count: usize) -> Result<Nearest> {
        let available = self.row_count() - usize::from(queries.is_none());
        check_k(count, available).map_err(|_| {
            Error::parameter(
                "the number of neighbours",
                format!("from 1 to {available}, the rows to choose from"),
                count,
            )
        })?;
        let total = queries.map_or(self.row_count(), Frame::row_count);
        let size = total.saturating_mul(count);
        let (ids, distances) = (memory::zeroed(size)?, memory::zeroed(size)?);
        let mut nearest = Nearest {
            width: count,
            ids,
            distances,
            notes: Vec::new(),
            findings: Findings::default(),
        };
        let step = (CELLS_PER_CHUNK / (self.index.columns() + 2 * count)).max(64);
        if let Some(queries) = queries {
            let columns = self.conform(queries)?;
            for first in (0..total).step_by(step) {
                for (model, rows) in self.routes(&columns, first..total.min(first + step))? {
                    let found = model.nearest_to_queries(&columns, &rows, count);
                    let found =
                        found.map_err(|error| model.about_column(error, &columns, &rows))?;
                    let answers: Vec<Answer> = found.iter().map(|own| stand_in(own)).collect();
                    nearest.findings.merge(&model.findings(queries, &columns, &rows, &answers)?);
                    model.fill_places(&mut nearest, rows.into_iter().zip(found));
                }
            }
        } else {
            for (rows, first) in self.index.live_rows().chunks(step).zip((0..).step_by(step)) {
                let found = self.nearest_to_rows(rows, count)?;
                let unmatched = found.iter().filter(|own| own.is_empty()).count();
                nearest.findings.merge(&self.unmatched_findings(unmatched, rows.len()));
                self.fill_places(&mut nearest, (first..).zip(found));
            }
        }
        nearest.notes = nearest.findings.notes();
        Ok(nearest)
    }

    fn nearest_to_queries(
        &self,
        queries: &Conformed<'_>,
        rows: &[usize],
        count: usize,
    ) -> Result<Vec<Vec<Neighbour>>> {
        let draws = self.draws(queries, rows)?;
        self.with_search(queries, rows, |search| {
            if draws.shares.len() == rows.len() {
                return nearest(search, &draws.points, count);
            }
            let found =
                for_draws(search, &draws.owners(), |search| nearest(search, &draws.points, count))?;
            Ok(draws.spans.iter().map(|span| merged(found[span.clone()].concat(), count)).collect())
        })
    }

    fn nearest_to_rows(&self, rows: &[u32], count: usize) -> Result<Vec<Vec<Neighbour>>> {
        let conditions =
            self.store.conditions(&self.store.borrowed(), rows.iter().map(|&row| row as usize));
        let filter = KeyFilter { conditions, own_rows: Some(rows), index: &self.key_index };
        nearest(
            FilteredSearch { filter: filter.filter(), ..self.search() },
            &self.index.points_of(rows),
            count,
        )
    }

    /// Fills the places of some queries, which are given by their numbers.
    fn fill_places(
        &self,
        nearest: &mut Nearest,
        found: impl Iterator<Item = (usize, Vec<Neighbour>)>,
    ) {
        let ids = &self.store.ids;
        // Looking ids up misses the cache, and they are usually the rows' positions.
        let are_positions = ids.last() == Some(&(ids.len() as u64 - 1));
        for (query, neighbours) in found {
            for place in 0..nearest.width {
                let at = query * nearest.width + place;
                (nearest.ids[at], nearest.distances[at]) = match neighbours.get(place) {
                    Some(own) if are_positions => (own.row as u64, own.distance),
                    Some(own) => (ids[own.row], own.distance),
                    None => (Nearest::NO_ROW, f64::INFINITY),
                };
            }
        }
    }

    /// The [id columns](Model::id_columns) and then the targets, for the rows with these ids.
    pub fn identify(&self, ids: &[u64]) -> Result<Vec<Column>> {
        let position = |&id: &u64| {
            let row = self.store.ids.binary_search(&id).ok();
            row.filter(|&row| self.index.is_live(row)).ok_or(Error::NoSuchRow { id })
        };
        let (rows, roles) =
            (ids.iter().map(position).collect::<Result<Vec<_>>>()?, &self.store.roles);
        let column = |&column: &usize| {
            let kept = &self.store.columns[column];
            let values = rows.iter().map(|&row| kept.values[row]).collect();
            let cells = if roles.targets.contains(&column) {
                self.worded_cells(column, values)
            } else {
                kept.cells(values)
            };
            Column { name: kept.name.clone(), cells }
        };
        Ok(roles.labels.iter().chain(self.target_columns()).map(column).collect())
    }
}

/// The `count` nearest rows that `search` allows to each of `points`.
fn nearest(
    search: FilteredSearch<'_>,
    points: &[f64],
    count: usize,
) -> Result<Vec<Vec<Neighbour>>> {
    let ensemble = &Ensemble { ties: Ties::First, ..search.ensemble.with_members(Vec::new()) };
    // A neighbourhood for k has one row more.
    let search = FilteredSearch { ensemble, k: count - 1, lists_rows: true, nanos: 30.0, ..search };
    search.map(points, &|_, Query { near, .. }| {
        near.neighbours[..count.min(near.neighbours.len())].to_vec()
    })
}

/// The `count` nearest of the neighbours of several draws.
fn merged(mut neighbours: Vec<Neighbour>, count: usize) -> Vec<Neighbour> {
    neighbours.sort_by(|a, b| a.row.cmp(&b.row).then(a.distance.total_cmp(&b.distance)));
    neighbours.dedup_by_key(|neighbour| neighbour.row);
    neighbours.sort_by(|a, b| a.distance.total_cmp(&b.distance));
    neighbours.truncate(count);
    neighbours
}

/// An answer that says only whether there are `neighbours`, since the notes on distances are about
/// predictions.
fn stand_in(neighbours: &[Neighbour]) -> Answer {
    let value = if neighbours.is_empty() { f64::NAN } else { 0.0 };
    Answer { value, nearest: f64::NAN, ..Answer::default() }
}
