//! Which rows a search is after.

use crate::error::{Error, Result};

/// Which rows count as a query's neighbours. A plain `usize` converts to [`Wanted::Nearest`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Wanted<'a> {
    /// Exactly the k nearest. A tie for the last place goes to the lowest row.
    Nearest(usize),
    /// The k nearest, and every other row that is as near as the k-th.
    NearestAndTied(usize),
    /// Every row at this distance or less.
    Within(f64),
    /// The same, with a radius for each query.
    WithinEach(&'a [f64]),
}

impl From<usize> for Wanted<'_> {
    fn from(k: usize) -> Self {
        Self::Nearest(k)
    }
}

/// What is wanted, in the form that a collector needs.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Goal<'a> {
    /// `usize::MAX` for a radius search.
    pub k: usize,
    pub keeps_ties: bool,
    /// Lists a radius search's rows by number, which is quicker than by distance.
    pub in_row_order: bool,
    /// If not, any number that is finite when the distance is may be given in its place.
    pub needs_distances: bool,
    pub wanted: Wanted<'a>,
}

impl<'a> Goal<'a> {
    pub fn nearest(k: usize) -> Self {
        Self::from(Wanted::Nearest(k))
    }

    /// The goal of a radius search whose worst distance is set by other means.
    pub fn unbounded() -> Self {
        Self { in_row_order: true, ..Self::from(Wanted::Within(f64::INFINITY)) }
    }

    /// Refuses a goal that makes no sense for so many queries, with so many rows to choose from.
    pub fn check(&self, queries: usize, rows: usize) -> Result<()> {
        let radii = match &self.wanted {
            Wanted::Nearest(k) | Wanted::NearestAndTied(k) => return check_k(*k, rows),
            Wanted::Within(radius) => std::slice::from_ref(radius),
            Wanted::WithinEach(radii) if radii.len() == queries => radii,
            Wanted::WithinEach(radii) => {
                return Err(Error::parameter("the number of radii", queries, radii.len()));
            }
        };
        match radii.iter().find(|radius| radius.is_nan()) {
            Some(radius) => Err(Error::parameter("the radius", "a number", radius)),
            None => Ok(()),
        }
    }

    /// The number of neighbours, if every query has the same.
    pub fn fixed_count(&self) -> Option<usize> {
        (self.k < usize::MAX && !self.keeps_ties).then_some(self.k)
    }

    /// How many neighbours to plan time and memory for.
    pub fn typical_count(&self) -> usize {
        if self.k < usize::MAX { self.k } else { 1000 }
    }

    /// A function from a query's number to the greatest reduced distance that it accepts.
    pub fn worst_distances(&self, distance: impl Fn(f64) -> f64) -> impl Fn(usize) -> f64 {
        let shared = match self.wanted {
            Wanted::Within(radius) => greatest_within(radius, &distance),
            _ => f64::INFINITY,
        };
        move |query| match self.wanted {
            Wanted::WithinEach(radii) => greatest_within(radii[query], &distance),
            _ => shared,
        }
    }
}

impl<'a> From<Wanted<'a>> for Goal<'a> {
    fn from(wanted: Wanted<'a>) -> Self {
        let k = match wanted {
            Wanted::Nearest(k) | Wanted::NearestAndTied(k) => k,
            Wanted::Within(_) | Wanted::WithinEach(_) => usize::MAX,
        };
        Self {
            k,
            keeps_ties: matches!(wanted, Wanted::NearestAndTied(_)),
            in_row_order: false,
            needs_distances: true,
            wanted,
        }
    }
}

/// Refuses a k of 0, or above the number of rows to choose from.
pub fn check_k(k: usize, available: usize) -> Result<()> {
    match k {
        0 => Err(Error::ZeroK),
        _ if k > available => Err(Error::KTooLarge { k, available }),
        _ => Ok(()),
    }
}

/// The greatest reduced distance that stands for a distance within `radius`, or a negative number
/// if there is none. `distance` must be monotonic.
fn greatest_within(radius: f64, distance: impl Fn(f64) -> f64) -> f64 {
    // Binary search over the bit patterns, which sort as the numbers do.
    let (mut low, mut high) = (0, f64::INFINITY.to_bits());
    while low < high {
        let middle = low.midpoint(high);
        if distance(f64::from_bits(middle)) <= radius {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    low.checked_sub(1).map_or(-1.0, f64::from_bits)
}
