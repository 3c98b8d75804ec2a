//! The seeded data sets.

use std::f64::consts::TAU;

use fastrand::Rng;
use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::scene::View;
use super::scene::{MOST_POINTS, SIDE};
use crate::http::Refusal;

/// Each cluster's centre, and its target.
const CLUSTERS: [([f64; 2], f64); 3] = [([2.0, 3.0], 2.5), ([5.0, 7.2], 7.5), ([8.0, 3.6], 4.8)];
/// Among the outliers, one point in this many is a stray.
const STRAY_EVERY: usize = 12;

#[derive(Clone, Copy, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
enum Shape {
    Wave,
    Outliers,
    Line,
    Step,
    Clusters,
}

#[derive(Deserialize)]
pub struct Sample {
    view: View,
    set: Shape,
    size: usize,
    /// The standard deviation of what is added to each target.
    noise: f64,
    seed: u64,
}

pub fn points(sample: Sample) -> Result<Json, Refusal> {
    Refusal::check_limit(sample.size, MOST_POINTS, "points")?;
    if !(0.0..=SIDE).contains(&sample.noise) {
        return Err(Refusal::invalid(format!("the noise must be from 0 to {SIDE}")));
    }
    let mut random = Rng::with_seed(sample.seed);
    let point = |at| {
        let point = match sample.view {
            View::Curve => sample.on_a_curve(at, &mut random),
            View::Surface | View::Regions => sample.on_a_plane(at, &mut random),
        };
        // Short enough for a URL.
        point
            .into_iter()
            .map(|value| (value.clamp(0.0, SIDE) * 1e4).round() / 1e4)
            .collect::<Json>()
    };
    Ok(json!({"points": (0..sample.size).map(point).collect::<Json>()}))
}

impl Sample {
    fn on_a_curve(&self, at: usize, random: &mut Rng) -> Vec<f64> {
        // One point in each strip, so that no two share an x.
        let along = (at as f64 + 0.1 + 0.8 * random.f64()) / self.size as f64;
        let across = |from: f64, to: f64| from + along * (to - from);
        let x = across(0.3, 9.7);
        let (x, y) = match self.set {
            Shape::Wave => (x, 5.0 + 2.8 * (1.25 * x).sin()),
            Shape::Outliers => (x, 3.6 + 0.28 * x + self.stray(at)),
            Shape::Line => (across(2.0, 8.0), across(2.9, 7.1)),
            Shape::Step => (x, if x < 5.0 { 2.8 } else { 7.2 }),
            Shape::Clusters => {
                let ([centre, _], target) = CLUSTERS[(3.0 * along) as usize % 3];
                (centre + 1.6 * ((3.0 * along).fract() - 0.5), target)
            }
        };
        vec![x, y + self.noise * normal(random)]
    }

    fn on_a_plane(&self, at: usize, random: &mut Rng) -> Vec<f64> {
        let [a, b] = [(); 2].map(|()| 0.3 + 9.4 * random.f64());
        let noise = self.noise * normal(random);
        let target = match self.set {
            Shape::Wave => 5.0 + 3.5 * (0.5 * (b - 5.0) + (0.9 * a).sin()).tanh(),
            Shape::Outliers if self.stray(at) != 0.0 => {
                if a + b < SIDE {
                    9.5
                } else {
                    0.5
                }
            }
            Shape::Outliers | Shape::Line => 1.0 + 0.4 * (a + b),
            Shape::Step => {
                if a > 4.0 && b > 4.0 {
                    7.5
                } else {
                    2.5
                }
            }
            Shape::Clusters => {
                let (centre, target) = CLUSTERS[at % 3];
                let [a, b] = centre.map(|middle| middle + (0.7 + self.noise) * normal(random));
                return vec![
                    a,
                    b,
                    if self.view == View::Regions { (at % 3) as f64 } else { target + noise },
                ];
            }
        } + noise;
        vec![a, b, if self.view == View::Regions { f64::from(target > 5.0) } else { target }]
    }

    /// How far a point strays, up and down by turns.
    fn stray(&self, at: usize) -> f64 {
        match (at % STRAY_EVERY == STRAY_EVERY / 2, (at / STRAY_EVERY).is_multiple_of(2)) {
            (false, _) => 0.0,
            (true, true) => 3.4,
            (true, false) => -3.4,
        }
    }
}

/// Box and Muller's method.
fn normal(random: &mut Rng) -> f64 {
    (-2.0 * (1.0 - random.f64()).ln()).sqrt() * (TAU * random.f64()).cos()
}
