//! A latitude and a longitude as one feature: a point on the globe, in kilometres, with one scale.
//!
//! The Euclidean distance between two such points is the chord between the places. It orders places as the
//! great circle does, across the date line and the poles too, and is within 0.1% of it up to 900 km.
//! The axes point east, north and up at the centre of the training rows, so that within one region the
//! first two are a map and the third hardly varies.

use libm::{atan2, cos, sin, sincos};
use vicini_core::knn::spreads;
use vicini_core::runtime::Executor;
use vicini_core::statistics::{quantile, sorted};
use vicini_core::{Metric, Result, Rows, Scale};

use super::textbook::present;
use super::transform::{Feature, Transform};
use super::vector::norm;
use crate::data::{EARTH_RADIUS, Options, Store};

/// A flat map is wrong where a degree of longitude is this many times longer at some rows than at others.
const MOST_STRETCH: f64 = 1.5;

/// The latitude and the longitude that are to be one feature: under haversine distance beside other
/// inputs, or if the distance is left to tuning and no weights for the two would make a true map.
pub(super) fn wanted(store: &Store) -> Option<[usize; 2]> {
    match store.options {
        Options { metric: Some(Metric::Haversine), .. } if store.roles.inputs.len() > 2 => {
            store.place()
        }
        Options { k: None, metric: None, scale: None, .. } => store.place().filter(|place| {
            let [north, east] = place.map(|column| store.given_weight(column));
            (north == east && north != Some(0.0))
                && store.check_degrees(place, &store.borrowed()).is_ok()
                && needs_the_globe(place.map(|column| present(&store.columns[column].values)))
        }),
        _ => None,
    }
}

fn needs_the_globe([mut latitudes, mut longitudes]: [Vec<f64>; 2]) -> bool {
    // A few mistyped cells must not decide it.
    let ends = |cells: &mut [f64]| [0.01, 0.99].map(|share| quantile(cells, share));
    latitudes.iter_mut().for_each(|latitude| *latitude = cos(latitude.to_radians()));
    let ([shortest, longest], [west, east]) = (ends(&mut latitudes), ends(&mut longitudes));
    // Queries may lie somewhat beyond the rows, and so past the longitude at which the numbers wrap.
    let (margin, wrap) = ((east - west) / 2.0, if east > 180.0 { 360.0 } else { 180.0 });
    longest > MOST_STRETCH * shortest || east + margin > wrap || west - margin < wrap - 360.0
}

/// With a `scale`, two rows are typically as far apart in it as in one scaled number column.
pub(super) fn feature(
    store: &Store,
    place: [usize; 2],
    scale: Scale,
    executor: &Executor,
) -> Result<Feature> {
    let [latitudes, longitudes] = place.map(|column| &store.columns[column].values[..]);
    let centre = [quantile(&mut present(latitudes), 0.5), median_longitude(present(longitudes))];
    let (axes, mut factor) = (Axes::at(centre), 1.0);
    if scale != Scale::None {
        let places = latitudes.iter().zip(longitudes);
        let points: Vec<f64> =
            places.flat_map(|(&north, &east)| axes.point([north, east])).collect();
        let spreads = spreads(scale, Rows::new(&points, 3)?, executor)?;
        let spread = norm(&Metric::Euclidean, spreads.into_iter());
        // Less than a micrometre is rounding.
        factor = if spread > 1e-9 { spread.recip() } else { 1.0 };
    }
    let transform = Transform::Location { longitude: place[1], centre };
    Ok(Feature { column: place[0], transform, scale: factor })
}

/// The median, with the circle cut opposite the mean direction.
fn median_longitude(longitudes: Vec<f64>) -> f64 {
    // Summed in sorted order, so that the order of the rows cannot matter.
    let mut longitudes = sorted(longitudes);
    let sum = |part: fn(f64) -> f64| longitudes.iter().map(|own| part(own.to_radians())).sum();
    let mean = atan2(sum(sin), sum(cos)).to_degrees();
    longitudes.iter_mut().for_each(|own| *own -= 360.0 * ((*own - mean) / 360.0).round());
    quantile(&mut longitudes, 0.5)
}

/// East, north and up at one place.
pub(super) struct Axes {
    centre: [f64; 2],
    /// The sine and the cosine of its latitude.
    tilt: (f64, f64),
}

impl Axes {
    pub fn at(centre: [f64; 2]) -> Self {
        Self { centre, tilt: sincos(centre[0].to_radians()) }
    }

    /// How many kilometres a latitude and a longitude lie from the centre, along each axis.
    pub fn point(&self, place: [f64; 2]) -> [f64; 3] {
        let [latitude, longitude] =
            [0, 1].map(|at| if place[at].is_nan() { self.centre[at] } else { place[at] });
        let (height, radius) = sincos(latitude.to_radians());
        // So that -170 and 190 are the same point to the last bit.
        let (east, outward) = sincos((longitude.rem_euclid(360.0) - self.centre[1]).to_radians());
        let (outward, (sine, cosine)) = (radius * outward, self.tilt);
        [radius * east, cosine * height - sine * outward, sine * height + cosine * outward - 1.0]
            .map(|own| EARTH_RADIUS * own)
    }
}
