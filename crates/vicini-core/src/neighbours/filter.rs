//! Which training rows each query may use.

use libm::{cos, sin, sincos};

use super::KeyIndex;
use crate::index::Relation;

/// The training rows that a query may use.
#[derive(Clone, Copy)]
pub enum Filter<'a> {
    /// Any.
    All,
    /// Query `i` is the training row `rows[i]`, and may use any other.
    OtherRows(&'a [u32]),
    /// Those for which this is true of the query's number and the row. It is slow if few near rows are.
    Allowed(&'a (dyn Fn(usize, usize) -> bool + Sync)),
    /// Those that meet some conditions.
    Keyed(&'a KeyFilter<'a>),
}

impl Filter<'_> {
    /// Whether the query with this number may use `row`.
    #[inline]
    pub fn allows(self, query: usize, row: usize) -> bool {
        self.own_row(query) != Some(row)
            && match self {
                Self::All | Self::OtherRows(_) => true,
                Self::Allowed(allows) => allows(query, row),
                Self::Keyed(filter) => filter.conditions.iter().all(|own| own.allows(query, row)),
            }
    }

    /// The training row that a query is, if it is one.
    #[inline]
    pub(super) fn own_row(self, query: usize) -> Option<usize> {
        match self {
            Self::OtherRows(rows) | Self::Keyed(&KeyFilter { own_rows: Some(rows), .. }) => {
                Some(rows[query] as usize)
            }
            _ => None,
        }
    }

    /// Gives `work` a filter for other queries, of which query `i` stands for this one's `owners[i]`.
    pub fn for_owners<T>(self, owners: &[usize], work: impl FnOnce(Filter<'_>) -> T) -> T {
        let own_rows = |rows: &[u32]| Vec::from_iter(owners.iter().map(|&query| rows[query]));
        match self {
            Self::All => work(Self::All),
            Self::OtherRows(rows) => work(Filter::OtherRows(&own_rows(rows))),
            Self::Allowed(allows) => {
                work(Filter::Allowed(&|query, row| allows(owners[query], row)))
            }
            Self::Keyed(filter) => work(Filter::Keyed(&KeyFilter {
                conditions: filter.conditions.iter().map(|own| own.for_owners(owners)).collect(),
                own_rows: filter.own_rows.map(own_rows).as_deref(),
                index: filter.index,
            })),
        }
    }
}

/// Conditions that an index can serve, however few rows meet them.
pub struct KeyFilter<'a> {
    /// A row must meet them all. There must be at least one.
    pub conditions: Vec<Condition<'a>>,
    /// If the queries are training rows, those. None is its own neighbour.
    pub own_rows: Option<&'a [u32]>,
    /// It must always be given the same conditions, but for their queries.
    pub index: &'a KeyIndex,
}

impl KeyFilter<'_> {
    /// The filter, or a simpler one if there are no conditions.
    pub fn filter(&self) -> Filter<'_> {
        match self.conditions[..] {
            [] => self.own_rows.map_or(Filter::All, Filter::OtherRows),
            _ => Filter::Keyed(self),
        }
    }

    pub(super) fn relations(&self) -> Vec<Relation> {
        self.conditions.iter().map(|condition| condition.relation).collect()
    }

    /// Replaces `keys` by those of a query, and tells whether any row could pass.
    #[inline]
    pub(super) fn query_keys(&self, query: usize, keys: &mut Vec<f64>) -> bool {
        keys.clear();
        self.conditions.iter().fold(true, |may_pass, condition| {
            keys.extend_from_slice(condition.query_keys(query));
            may_pass & condition.may_pass(keys[keys.len() - condition.relation.width()])
        })
    }

    /// Appends the keys of a row, and tells whether it could pass for any query.
    pub(super) fn append_row_keys(&self, row: usize, keys: &mut Vec<f64>) -> bool {
        self.conditions.iter().fold(true, |may_pass, condition| {
            let own = condition.row_keys(row);
            keys.extend_from_slice(&own[..condition.relation.width()]);
            may_pass & condition.may_pass(own[0])
        })
    }
}

/// How a training row's value in one column, or its place on the globe, must stand to a query's.
pub struct Condition<'a> {
    relation: Relation,
    /// Each row's value or latitude, and its longitude. They are finite or NaN.
    rows: [&'a [f64]; 2],
    /// The keys of one query after another.
    queries: Vec<f64>,
    /// For a condition on the globe, each query's place.
    places: Vec<Place>,
}

impl<'a> Condition<'a> {
    /// On a value of each training row and of each query.
    pub fn new(relation: Relation, rows: &'a [f64], queries: impl Iterator<Item = f64>) -> Self {
        Self { relation, rows: [rows, &[]], queries: queries.collect(), places: Vec::new() }
    }

    /// That they are at most `radians` apart on a sphere. Latitude and then longitude are in degrees.
    pub fn near(
        radians: f64,
        rows: [&'a [f64]; 2],
        queries: impl Iterator<Item = [f64; 2]>,
    ) -> Self {
        // The chord grows with the angle, and needs no trigonometry for each pair.
        let chord = if radians < std::f64::consts::PI { 2.0 * sin(0.5 * radians) } else { 3.0 };
        let places: Vec<Place> = queries.map(Place::new).collect();
        let queries = places.iter().flat_map(|place| unit_vector(place.degrees)).collect();
        Self { relation: Relation::WithinSquare(chord * chord), rows, queries, places }
    }

    fn for_owners(&self, owners: &[usize]) -> Self {
        Self {
            queries: owners.iter().flat_map(|&query| self.query_keys(query)).copied().collect(),
            places: owners.iter().filter_map(|&query| self.places.get(query)).copied().collect(),
            ..*self
        }
    }

    #[inline]
    fn allows(&self, query: usize, row: usize) -> bool {
        if let Relation::WithinSquare(most) = self.relation
            && let Some(is_near) = self.places[query].is_near(self.rows.map(|own| own[row]), most)
        {
            return is_near;
        }
        self.relation.holds(&self.row_keys(row), self.query_keys(query))
    }

    #[inline]
    fn may_pass(&self, first_key: f64) -> bool {
        !first_key.is_nan() || self.relation == Relation::NotSame
    }

    #[inline]
    fn row_keys(&self, row: usize) -> [f64; 3] {
        match self.relation {
            Relation::WithinSquare(_) => unit_vector(self.rows.map(|degrees| degrees[row])),
            _ => [self.rows[0][row], 0.0, 0.0],
        }
    }

    #[inline]
    fn query_keys(&self, query: usize) -> &[f64] {
        &self.queries[query * self.relation.width()..][..self.relation.width()]
    }

    /// Starts fetching what testing a row will read.
    #[inline]
    pub(super) fn prefetch(&self, row: usize) {
        self.rows
            .iter()
            .filter_map(|values| values.get(row))
            .for_each(crate::runtime::memory::prefetch);
    }
}

/// A query's latitude and longitude, and the cosine of the first.
#[derive(Clone, Copy)]
struct Place {
    degrees: [f64; 2],
    cosine: f64,
}

impl Place {
    fn new(degrees: [f64; 2]) -> Self {
        Self { degrees, cosine: cos(degrees[0].to_radians()) }
    }

    /// Whether the squared chord to `other` is at most `most`, if that is clear without trigonometry.
    ///
    /// **Bound.** It is `c(north) + cos(latitude) cos(other's) c(east)`, where `c(x) = 4 sin²(x / 2)` lies
    /// between `x² - x⁴ / 12` and `x²`, and the two cosines differ by at most `north`.
    #[inline]
    fn is_near(self, other: [f64; 2], most: f64) -> Option<bool> {
        let [north, east] = [0, 1].map(|at| (other[at] - self.degrees[at]).abs().to_radians());
        let least = |angle: f64| angle * angle * (1.0 - angle * angle / 12.0);
        let low = least(north) + self.cosine * (self.cosine - north) * least(east);
        let high = north * north + self.cosine * (self.cosine + north) * east * east;
        // Far more than rounding moves these or the reference, whose chord errs by about 1e-15.
        let margin = 1e-6 * most + 1e-20;
        let (is_inside, is_outside) = (high < most - margin, low > most + margin);
        (self.cosine > north && is_inside | is_outside).then_some(is_inside)
    }
}

/// The point of the unit sphere at a latitude and a longitude, in degrees. If either is NaN, so is
/// its first coordinate.
pub fn unit_vector([latitude, longitude]: [f64; 2]) -> [f64; 3] {
    let ((up, horizontal), (east, front)) =
        (sincos(latitude.to_radians()), sincos(longitude.to_radians()));
    [horizontal * front, horizontal * east, up]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_shortcut_on_the_globe_agrees_with_the_reference() {
        let (mut random, mut shortcuts) = (fastrand::Rng::with_seed(0), 0);
        for _ in 0..20_000 {
            let size = 10_f64.powf(2.3 - 11.0 * random.f64());
            let mut draw = |most: f64| most * (2.0 * random.f64() - 1.0);
            let query = [draw(90.0), draw(360.0)];
            let row = [(query[0] + draw(size)).clamp(-90.0, 90.0), query[1] + draw(size)];
            let (a, b) = (unit_vector(query), unit_vector(row));
            let square: f64 = (0..3).map(|at| (a[at] - b[at]).powi(2)).sum();
            for factor in [0.5, 0.99, 0.99999, 1.0, 1.00001, 1.01, 2.0] {
                if let Some(is_near) = Place::new(query).is_near(row, factor * square) {
                    assert_eq!(is_near, Relation::WithinSquare(factor * square).holds(&b, &a));
                    shortcuts += 1;
                }
            }
        }
        assert!(shortcuts > 40_000, "{shortcuts}");
    }
}
