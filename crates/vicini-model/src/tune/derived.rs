//! Derived features, for the learned metric to choose among.

use vicini_core::predict::Ldl;
use vicini_core::statistics::quantile;

use super::tuner::Tuner;
use crate::data::Kind;
use crate::features::{Basis, Feature, SECONDS_PER_DAY, Transform, present};

const RANK_KNOTS: usize = 32;

impl Tuner<'_> {
    /// Ranks for skewed numbers and for a location's latitude, marks for missing cells, and Fourier terms for dates.
    pub(super) fn derived_features(&self, base: &Feature) -> Vec<Feature> {
        let (column, kept) = (base.column, &self.store.columns[base.column]);
        let fill = match base.transform {
            Transform::Value { fill, .. } => fill,
            Transform::Location { centre: [fill, _], .. } => fill,
            _ => return Vec::new(),
        };
        let step = kept.values.len().div_ceil(20_000) | 1;
        let sample: Vec<f64> = kept.values.iter().copied().step_by(step).collect();
        let mut values = present(&sample);
        let mut features = Vec::new();
        let mut offer = |transform, scale| features.push(Feature { column, transform, scale });
        if sample.len() - values.len() >= (sample.len() / 50).max(10) {
            offer(Transform::Missing, 0.5);
        }

        let shares = (0..=RANK_KNOTS).map(|knot| knot as f64 / RANK_KNOTS as f64);
        let knots: Vec<(f64, f64)> =
            shares.map(|share| (quantile(&mut values, share), share)).collect();
        let span = knots[RANK_KNOTS].0 - knots[0].0;
        if kept.kind == Kind::Date {
            let has_times = values.iter().any(|value| value % SECONDS_PER_DAY != 0.0);
            for days in [1.0, 7.0, 365.2425].into_iter().skip(usize::from(!has_times)) {
                if span > 1.5 * days * SECONDS_PER_DAY {
                    [0.0, 0.25].into_iter().for_each(|phase| {
                        offer(Transform::Fourier { period: days * SECONDS_PER_DAY, phase }, 0.5)
                    });
                }
            }
        }
        let (low, middle, high) = (knots[1].0, knots[RANK_KNOTS / 2].0, knots[RANK_KNOTS - 1].0);
        let lopsided = ((high - middle) - (middle - low)).abs() > 0.1 * (high - low);
        let spiked = (high - low) * base.scale < 2.0;
        let tied = knots
            .chunk_by(|a, b| a.0 == b.0)
            .map(|tied| (tied[0].0, tied[0].1.midpoint(tied[tied.len() - 1].1)));
        let (values, ranks): (Vec<f64>, Vec<f64>) = tied.unzip();
        // The latitude can matter by itself, as it does for climate.
        let helps = lopsided || spiked || base.place().is_some();
        if kept.kind == Kind::Number && values.len() > 4 && helps {
            // Ranks have a standard deviation of 1 / sqrt(12).
            offer(Transform::Rank { fill, values, ranks }, 0.5 * 12_f64.sqrt());
        }
        features
    }

    /// For each number column that the others nearly determine, what they leave of it. Rooms per
    /// household says more than either count, yet is a tiny share of the distance between them.
    pub(super) fn residuals(&self, numeric: &[Feature]) -> Vec<Feature> {
        let rows = self.validator.sample(10_000);
        let (mut basis, mut columns, mut deviations) = (Vec::new(), Vec::new(), Vec::new());
        for feature in
            numeric.iter().filter(|feature| self.store.columns[feature.column].kind == Kind::Number)
        {
            let Transform::Value { fill, .. } = feature.transform else { continue };
            let values: Vec<f64> = rows
                .iter()
                .map(|&row| self.store.columns[feature.column].values[row as usize])
                .collect();
            let mut sorted = present(&values);
            let [low, middle, high] = [0.03, 0.5, 0.97].map(|share| quantile(&mut sorted, share));
            let is_skewed = low > 0.0 && (high - middle) - (middle - low) > 0.15 * (high - low);
            let term = Basis {
                column: feature.column,
                fill,
                floor: is_skewed.then_some(low / 8.0),
                mean: 0.0,
            };
            let mut values: Vec<f64> = values.into_iter().map(|value| term.apply(value)).collect();
            // A few mistyped cells must not decide the relation.
            let [least, most] = [0.001, 0.999].map(|share| quantile(&mut values.clone(), share));
            values.iter_mut().for_each(|value| *value = value.clamp(least, most));
            let mean = values.iter().sum::<f64>() / rows.len() as f64;
            let deviation = (values.iter().map(|value| (value - mean).powi(2)).sum::<f64>()
                / rows.len() as f64)
                .sqrt();
            if deviation > 1e-100 {
                columns.push(
                    values.into_iter().map(|value| (value - mean) / deviation).collect::<Vec<_>>(),
                );
                basis.push(Basis { mean, ..term });
                deviations.push(deviation);
            }
        }
        let count = basis.len();
        let mut correlations = Ldl::default();
        correlations.reset(count);
        for (row, column) in
            (0..count).flat_map(|row| (row..count).map(move |column| (row, column)))
        {
            let products = columns[row].iter().zip(&columns[column]).map(|(a, b)| a * b);
            *correlations.cell(row, column) =
                products.sum::<f64>() / rows.len() as f64 + 1e-6 * f64::from(row == column);
        }

        let residual = |own: usize| {
            // A row of the inverse holds the regression of one column on the rest.
            let inverse =
                correlations.solution((0..count).map(|at| f64::from(at == own)).collect());
            let unexplained = inverse[own].recip();
            let factors = inverse.iter().map(|entry| entry * unexplained.sqrt());
            let size = |row: usize| {
                columns
                    .iter()
                    .zip(factors.clone())
                    .map(|(values, factor)| values[row] * factor)
                    .sum::<f64>()
                    .abs()
            };
            // Below the lower end, what is left is the rounding of an exact relation.
            (1e-4..1.0 / 3.0).contains(&unexplained).then(|| {
                let limit = quantile(&mut (0..rows.len()).map(size).collect::<Vec<_>>(), 0.997);
                let factors = factors
                    .clone()
                    .zip(&deviations)
                    .map(|(factor, deviation)| factor / deviation)
                    .collect();
                Feature {
                    column: basis[own].column,
                    transform: Transform::Residual { basis: basis.clone(), factors, limit },
                    scale: 0.5,
                }
            })
        };
        (0..count).filter(|_| rows.len() >= 20 * count).filter_map(residual).collect()
    }
}
