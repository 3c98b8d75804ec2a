//! Great-circle distance. The proxy is the straight chord, which grows with the angle.
//!
//! Trigonometry comes from `libm`, whose results do not depend on the platform.

use libm::{asin, cos, sin, sincos};

use super::proxy::ProxiedMetric;

pub(super) struct Haversine {
    /// The greatest absolute value among the training rows.
    pub largest: f64,
}

impl ProxiedMetric for Haversine {
    fn reference(&self, row: &[f64], query: &[f64], _: &mut Vec<f64>) -> f64 {
        let (north, east) = (sin(0.5 * (row[0] - query[0])), sin(0.5 * (row[1] - query[1])));
        let half_chord_squared = north * north + cos(row[0]) * cos(query[0]) * (east * east);
        2.0 * asin(half_chord_squared.clamp(0.0, 1.0).sqrt())
    }

    fn embed(&self, row: &[f64], out: &mut Vec<f64>) {
        let ((up, horizontal), (east, front)) = (sincos(row[0]), sincos(row[1]));
        out.extend([horizontal * front, horizontal * east, up]);
    }

    fn proxy_radius(&self, reduced: f64, query: &[f64]) -> f64 {
        // The reference errs by a few ulps of 1, and by the rounding of its two differences.
        let rounding =
            (64.0 + 8.0 * (self.largest + query[0].abs() + query[1].abs())) * f64::EPSILON;
        let chord = 2.0 * sin(0.5 * reduced.min(std::f64::consts::PI));
        (chord * chord + rounding).sqrt() + 16.0 * f64::EPSILON
    }
}
