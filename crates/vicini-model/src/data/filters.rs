//! Filters: what a training row must be, beside a query, to be its neighbour.

use std::str::FromStr;

use vicini_core::neighbours::{Condition, Relation};
use vicini_core::{Error, Result, counted};

use super::frame::{Column, Kind};
use super::horizon::Horizon;
use super::options::{Note, Options};
use super::schema::{Format, Schema};
use super::store::{Conformed, Store};

/// The mean radius of the Earth, in kilometres.
pub(crate) const EARTH_RADIUS: f64 = 6371.0088;
const SECONDS_PER_DAY: f64 = 86_400.0;

/// One of a model's filters. No row passes for a query if either lacks a cell that it reads.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Filter<Column = String> {
    /// A neighbour equals the query in this column.
    Same(Column),
    /// It does not.
    Different(Column),
    /// Its value is below the query's.
    Before(Column),
    /// Its value is at most this far from the query's. That is in seconds for dates, and in ranks for ordered categories.
    Within(Column, f64),
    /// By this latitude and longitude, it is at most so many kilometres away.
    WithinKm([Column; 2], f64),
}

/// How far a neighbour's value may be from the query's. It parses from `20`, `90d` or `6 months`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Tolerance {
    /// In the column's own unit. For a column of dates, in days.
    Number(f64),
    /// For a column of dates or durations.
    Seconds(f64),
}

impl FromStr for Tolerance {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.parse() {
            Ok(Horizon::Number(number)) => Ok(Self::Number(number)),
            Ok(Horizon::Seconds(seconds)) => Ok(Self::Seconds(seconds)),
            Err(_) => Err(Error::parameter(
                "a tolerance",
                "a number, or a duration such as 90d",
                format!("{text:?}"),
            )),
        }
    }
}

impl Tolerance {
    /// In the unit that a column of this `format` is stored in.
    fn along(self, name: &str, format: &Format) -> Result<f64> {
        let refuse =
            |expected: &str, found: &str| Err(Error::parameter("a tolerance", expected, found));
        match (self, format) {
            (Self::Number(size) | Self::Seconds(size), _) if !(0.0..1e100).contains(&size) => {
                refuse(&format!("finite and not negative, for {name:?}"), &size.to_string())
            }
            (Self::Number(days), Format::Date { .. }) => Ok(days * SECONDS_PER_DAY),
            (Self::Number(size), _)
            | (Self::Seconds(size), Format::Date { .. } | Format::Duration { .. }) => Ok(size),
            _ => refuse(&format!("a plain number, since {name:?} holds numbers"), "a duration"),
        }
    }
}

impl<Column> Filter<Column> {
    /// The columns that it reads.
    pub fn columns(&self) -> &[Column] {
        match self {
            Self::Same(column)
            | Self::Different(column)
            | Self::Before(column)
            | Self::Within(column, _) => std::slice::from_ref(column),
            Self::WithinKm(place, _) => place,
        }
    }

    pub(crate) fn columns_mut(&mut self) -> &mut [Column] {
        match self {
            Self::Same(column)
            | Self::Different(column)
            | Self::Before(column)
            | Self::Within(column, _) => std::slice::from_mut(column),
            Self::WithinKm(place, _) => place,
        }
    }

    pub(crate) fn map<Other>(&self, other: impl Fn(&Column) -> Other) -> Filter<Other> {
        match self {
            Self::Same(column) => Filter::Same(other(column)),
            Self::Different(column) => Filter::Different(other(column)),
            Self::Before(column) => Filter::Before(other(column)),
            Self::Within(column, most) => Filter::Within(other(column), *most),
            Self::WithinKm(place, most) => Filter::WithinKm(place.each_ref().map(other), *most),
        }
    }

    /// Whether it needs its columns' values in order, and not only to be told apart.
    pub(crate) fn needs_order(&self) -> bool {
        !matches!(self, Self::Same(_) | Self::Different(_))
    }

    /// Whether it can read a column of this type.
    pub(crate) fn takes(&self, kind: Kind, is_ordered: bool) -> bool {
        match (kind, self) {
            (Kind::Vector, _) => false,
            (Kind::Text, Self::Before(_) | Self::Within(..)) => is_ordered,
            (Kind::Text, _) => !self.needs_order(),
            _ => true,
        }
    }
}

/// The filters that `options` ask for. `find` gives the position of a column, and `place` those of the
/// latitude and the longitude.
pub(super) fn choose(
    options: &Options,
    (columns, schema): (&[Column], &Schema),
    find: &dyn Fn(&String) -> Result<usize>,
    place: Option<[usize; 2]>,
) -> Result<Vec<Filter<usize>>> {
    let mut filters = Vec::new();
    for name in &options.same {
        filters.push(Filter::Same(find(name)?));
    }
    for name in &options.different {
        filters.push(Filter::Different(find(name)?));
    }
    filters.extend(options.before.as_ref().map(find).transpose()?.map(Filter::Before));
    for (name, tolerance) in &options.within {
        let column = find(name)?;
        filters.push(Filter::Within(column, tolerance.along(name, &schema.fields[column].format)?));
    }
    if let Some(most) = options.within_km {
        if !(most >= 0.0 && most.is_finite()) {
            return Err(Error::parameter(
                "a distance in kilometres",
                "finite and not negative",
                most,
            ));
        }
        filters.push(Filter::WithinKm(place.ok_or(Error::NoPlaceToFilter)?, most));
    }
    let targets: Vec<usize> = options.targets().map(find).collect::<Result<_>>()?;
    for (filter, &column) in
        filters.iter().flat_map(|own| own.columns().iter().map(move |at| (own, at)))
    {
        let (name, kind) = (columns[column].name.clone(), columns[column].cells.kind());
        if targets.contains(&column) {
            return Err(Error::TargetAsFilter { name });
        } else if !filter.takes(kind, schema.fields[column].format.order().is_some()) {
            let expected =
                if filter.needs_order() { "date or number" } else { "text, date or number" };
            return Err(Error::ColumnKind { name, expected, found: kind.name() });
        }
    }
    Ok(filters)
}

impl Store {
    /// The filters as conditions on its rows, for queries that are some `rows` of conformed columns.
    pub fn conditions(
        &self,
        queries: &Conformed<'_>,
        rows: impl Iterator<Item = usize> + Clone,
    ) -> Vec<Condition<'_>> {
        let stored = |column: usize| &self.columns[column].values[..];
        let cells = |column: usize| rows.clone().map(move |row| queries[column][row]);
        let condition = |filter: &Filter<usize>| match *filter {
            Filter::Same(at) => Condition::new(Relation::Within(0.0), stored(at), cells(at)),
            Filter::Different(at) => Condition::new(Relation::Different, stored(at), cells(at)),
            Filter::Before(at) => {
                Condition::new(Relation::AtMost, stored(at), cells(at).map(f64::next_down))
            }
            Filter::Within(at, most) => {
                // As floats, 0.4 - 0.1 is over 0.3. The cap keeps large whole numbers and dates exact.
                let limit = most + (1e-9 * most).min(1e-6);
                Condition::new(Relation::Within(limit), stored(at), cells(at))
            }
            Filter::WithinKm(place @ [latitude, longitude], most) => {
                let places = cells(latitude).zip(cells(longitude)).map(Into::into);
                Condition::near(most / EARTH_RADIUS, place.map(stored), places)
            }
        };
        self.roles.filters.iter().map(condition).collect()
    }

    /// Refuses places that its filters read and that cannot be degrees.
    pub fn check_filtered_places(&self, columns: &Conformed<'_>) -> Result<()> {
        self.roles.filters.iter().try_for_each(|filter| match filter {
            Filter::WithinKm(place, _) => self.check_degrees(place, columns),
            _ => Ok(()),
        })
    }

    /// For each column that a filter reads and that some of the `kept` rows of `columns` lack.
    pub(super) fn filter_notes(&self, columns: &Conformed<'_>, kept: &[usize]) -> Vec<Note> {
        let note = |column: usize| {
            let count = kept.iter().filter(|&&row| columns[column][row].is_nan()).count();
            let name = &self.columns[column].name;
            (count > 0).then(|| {
                Note::new(format!(
                    "{name:?} is missing in {}, which a filter on it never passes",
                    counted(count, "row")
                ))
            })
        };
        self.roles.filtered().into_iter().filter_map(note).collect()
    }
}
