//! The neighbours of a batch of queries.

use std::ops::Range;

/// A training row and how far it is from a query.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Neighbour {
    /// The row's position among the training rows, from 0.
    pub row: usize,
    /// Its distance from the query. Infinity means that the metric cannot compare the two.
    pub distance: f64,
}

/// The neighbours of a batch of queries.
///
/// Methods that take a query's number panic if there is no such query.
#[derive(Clone, Debug, PartialEq)]
pub struct Neighbours {
    pub(super) layout: Layout,
    pub(super) rows: Vec<usize>,
    pub(super) distances: Vec<f64>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Layout {
    /// Every query has this many.
    Fixed(usize),
    /// Where each query's neighbours start, and then where the last query's end.
    Ragged(Vec<usize>),
}

impl Neighbours {
    /// All rows and all distances, one query after another.
    pub fn into_parts(self) -> (Vec<usize>, Vec<f64>) {
        (self.rows, self.distances)
    }

    /// The number of queries.
    pub fn query_count(&self) -> usize {
        match &self.layout {
            Layout::Fixed(k) => self.rows.len() / k,
            Layout::Ragged(starts) => starts.len() - 1,
        }
    }

    /// Where one query's neighbours lie among those of all queries.
    pub fn range(&self, query: usize) -> Range<usize> {
        match &self.layout {
            Layout::Fixed(k) => query * k..(query + 1) * k,
            Layout::Ragged(starts) => starts[query]..starts[query + 1],
        }
    }

    /// The training rows that are one query's neighbours.
    pub fn rows(&self, query: usize) -> &[usize] {
        &self.rows[self.range(query)]
    }

    /// Their distances from it.
    pub fn distances(&self, query: usize) -> &[f64] {
        &self.distances[self.range(query)]
    }

    /// Both together.
    pub fn of(&self, query: usize) -> impl ExactSizeIterator<Item = Neighbour> {
        let pairs = self.rows(query).iter().zip(self.distances(query));
        pairs.map(|(&row, &distance)| Neighbour { row, distance })
    }
}
