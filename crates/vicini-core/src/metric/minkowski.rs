//! Minkowski distance for a general p.
//!
//! The proxy is the nearest exponent `r ≤ p` that multiplications and square roots can form. By the
//! power-mean inequality, `L_r ≤ columns^(1/r - 1/p) L_p`. Outside that range of exponents the
//! proxy is a higher norm, which is never greater.

use libm::pow;

use super::formula::{Fold, Norm};
use super::proxy::ProxiedMetric;

pub(super) struct Minkowski {
    p: f64,
    scales: Vec<f64>,
    /// The most that the proxy distance can be, as a multiple of the reference's.
    ratio: f64,
}

impl Minkowski {
    pub fn new(p: f64, scales: &[f64]) -> Self {
        let columns = scales.len() as f64;
        let ratio =
            quarters(p).map_or(1.0, |quarters| pow(columns, 4.0 / f64::from(quarters) - p.recip()));
        // The root divides the sum's relative error by p.
        let rounding = (columns + 64.0) * 4.0 * f64::EPSILON * (1.0 + p.recip());
        Self { p, scales: scales.to_vec(), ratio: ratio * (1.0 + rounding) }
    }

    pub fn proxy(&self) -> Fold {
        match quarters(self.p) {
            Some(4) => Fold::Norm(Norm::L1),
            Some(8) => Fold::Norm(Norm::L2),
            Some(quarters) => Fold::Powers(quarters),
            None if self.p < 1.0 => Fold::Powers(1),
            None => Fold::Norm(Norm::LInfinity),
        }
    }
}

/// The proxy's exponent, in quarters.
fn quarters(p: f64) -> Option<u8> {
    match p {
        // Each square root costs more than the closer exponent saves.
        0.25..3.0 => Some((p * 4.0) as u8),
        3.0..12.0 => Some((p as u8).min(7) * 4),
        _ => None,
    }
}

impl ProxiedMetric for Minkowski {
    /// Differences are divided by the greatest of them, so that no power overflows.
    fn reference(&self, row: &[f64], query: &[f64], _: &mut Vec<f64>) -> f64 {
        let differences =
            row.iter().zip(query).zip(&self.scales).map(|((x, q), scale)| ((x - q) * scale).abs());
        let greatest = differences.clone().fold(0.0, f64::max);
        if greatest == 0.0 {
            return 0.0;
        }
        greatest * pow(differences.map(|d| pow(d / greatest, self.p)).sum(), self.p.recip())
    }

    fn embed(&self, row: &[f64], out: &mut Vec<f64>) {
        out.extend_from_slice(row);
    }

    fn proxy_radius(&self, reduced: f64, _: &[f64]) -> f64 {
        reduced * self.ratio + f64::MIN_POSITIVE
    }
}
