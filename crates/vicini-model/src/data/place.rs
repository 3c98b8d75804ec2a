//! Finds the latitude and the longitude among a table's columns.

use vicini_core::{Error, Metric, Result, Setting};

use super::column::{StoredColumn, require};
use super::frame::{Column, Kind};
use super::names::words;
use super::options::Note;
use super::store::{Conformed, Store};

const LATITUDE: &[&str] = &["lat", "latitude"];
const LONGITUDE: &[&str] = &["lon", "long", "lng", "longitude"];
/// The axes of a map. Only under haversine distance are they known to be degrees.
const NORTH: &[&str] = &["y", "north", "northing"];
const EAST: &[&str] = &["x", "east", "easting"];

impl Store {
    /// The columns of the latitude and the longitude, if it has both among its inputs.
    pub fn place(&self) -> Option<[usize; 2]> {
        let (inputs, is_haversine) =
            (&self.roles.inputs[..], self.options.metric == Some(Metric::Haversine));
        if is_haversine && let Ok(place) = inputs.try_into() {
            return Some(place);
        }
        let empty =
            |kept: &StoredColumn| Column { name: kept.name.clone(), cells: kept.cells_at(&[]) };
        let columns: Vec<Column> = self.columns.iter().map(empty).collect();
        match is_haversine {
            true => find_place(&columns, inputs, &mut Vec::new()).ok(),
            false => named_place(&columns, inputs),
        }
    }

    /// Refuses a latitude or a longitude that cannot be degrees.
    pub fn check_degrees(&self, place: &[usize], columns: &Conformed<'_>) -> Result<()> {
        let limits =
            [(90.0, "a latitude, from -90 to 90"), (360.0, "a longitude, from -360 to 360")];
        place.iter().zip(limits).try_for_each(|(&column, (limit, expected))| {
            require(&self.columns[column].name, &columns[column], expected, |degrees| {
                degrees.abs() <= limit
            })
        })
    }
}

/// Latitude and longitude, by name. Or else the only two features: one that passes 90 degrees is the
/// longitude, and failing that the second.
pub(super) fn find_place(
    columns: &[Column],
    inputs: &[usize],
    notes: &mut Vec<Note>,
) -> Result<[usize; 2]> {
    let is_number = |&column: &usize| columns[column].cells.kind() == Kind::Number;
    let is_unnamed =
        [LATITUDE, LONGITUDE].iter().all(|wanted| named(columns, inputs, wanted).is_empty());
    let axes = named_pair(columns, inputs, [NORTH, EAST]).filter(|[y, x]| is_unnamed && y != x);
    if let Some(place) = named_place(columns, inputs).or(axes) {
        return Ok(place);
    }
    let pair = <[usize; 2]>::try_from(inputs).ok();
    let mut place = pair
        .filter(|place| is_unnamed && place.iter().all(is_number))
        .ok_or(Error::NoCoordinates)?;
    let passes_a_pole = |column: usize| {
        columns[column].cells.numbers().unwrap_or_default().iter().any(|cell| cell.abs() > 90.0)
    };
    if passes_a_pole(place[0]) && !passes_a_pole(place[1]) {
        place.reverse();
    }
    let [latitude, longitude] = place.map(|column| &columns[column].name);
    let text = format!("took {latitude:?} as the latitude and {longitude:?} as the longitude");
    notes.push(match passes_a_pole(place[1]) {
        true => Note::new(format!("{text}, since that passes 90 degrees")),
        false => Note::new(text).hint("to name the latitude first", Setting::Features),
    });
    Ok(place)
}

/// Whether a column is named as a latitude or a longitude.
pub(super) fn names_a_place(name: &str) -> bool {
    words(name).iter().any(|word| [LATITUDE, LONGITUDE].concat().contains(&word.as_str()))
}

pub(super) fn named_place(columns: &[Column], inputs: &[usize]) -> Option<[usize; 2]> {
    named_pair(columns, inputs, [LATITUDE, LONGITUDE])
}

fn named_pair(columns: &[Column], inputs: &[usize], names: [&[&str]; 2]) -> Option<[usize; 2]> {
    let place = names.map(|wanted| named(columns, inputs, wanted));
    let (&[latitude], &[longitude]) = (&place[0][..], &place[1][..]) else { return None };
    Some([latitude, longitude])
        .filter(|place| place.iter().all(|&column| columns[column].cells.kind() == Kind::Number))
}

fn named(columns: &[Column], inputs: &[usize], wanted: &[&str]) -> Vec<usize> {
    let is_wanted = |&column: &usize| {
        words(&columns[column].name).iter().any(|word| wanted.contains(&word.as_str()))
    };
    inputs.iter().copied().filter(is_wanted).collect()
}
