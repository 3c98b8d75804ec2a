//! The metrics that callers can name, and how each is evaluated.

use super::angular::Angular;
use super::boolean::BooleanMetric;
use super::formula::{Fold, Norm};
use super::haversine::Haversine;
use super::mahalanobis::Mahalanobis;
use super::minkowski::Minkowski;
use super::proxy::ProxiedMetric;
use crate::error::{Error, Result};
use crate::rows::Rows;

/// How the distance between two rows is measured. Below, `x` and `q` are the two rows.
///
/// Where a ratio is 0 / 0, the distance is 0.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Metric {
    /// `sqrt(Σ (x - q)²)`.
    #[default]
    Euclidean,
    /// `Σ (x - q)²`.
    SquaredEuclidean,
    /// `Σ |x - q|`.
    Manhattan,
    /// `max |x - q|`.
    Chebyshev,
    /// `(Σ |x - q|^p)^(1/p)`, for any `p` above 0.
    Minkowski(f64),
    /// One minus the cosine of the angle between the rows. A row of zeros is at 1 from every row.
    Cosine,
    /// The cosine distance once each row's mean is taken from it.
    Correlation,
    /// The angle between two points of a sphere, each given as latitude and longitude in radians.
    Haversine,
    /// `sqrt((x - q)ᵀ A (x - q))`, where `A`, given row by row, is an inverse covariance matrix.
    Mahalanobis(Vec<f64>),
    /// Euclidean over the columns where neither row is NaN, scaled up to all columns. Rows with no
    /// such column are infinitely far apart.
    NanEuclidean,
    /// The fraction of columns that differ. Scales weight the columns.
    Hamming,
    /// `Σ |x - q| / (|x| + |q|)`.
    Canberra,
    /// `Σ |x - q| / Σ (|x| + |q|)`.
    BrayCurtis,
    /// A dissimilarity of boolean rows, in which every value but 0 is true.
    Boolean(BooleanMetric),
}

/// A metric, as the search will evaluate it.
pub(crate) struct Definition {
    /// The metric itself or, if it is `proxied`, its proxy.
    pub fold: Fold,
    pub proxied: Option<Box<dyn ProxiedMetric>>,
}

/// The metrics that take no parameter, each with its name and then its aliases.
const NAMED: &[(Metric, &[&str])] = &[
    (Metric::Euclidean, &["euclidean", "l2"]),
    (Metric::SquaredEuclidean, &["sqeuclidean"]),
    (Metric::Manhattan, &["manhattan", "l1", "cityblock"]),
    (Metric::Chebyshev, &["chebyshev"]),
    (Metric::Cosine, &["cosine"]),
    (Metric::Correlation, &["correlation"]),
    (Metric::Haversine, &["haversine"]),
    (Metric::NanEuclidean, &["nan_euclidean"]),
    (Metric::Hamming, &["hamming"]),
    (Metric::Canberra, &["canberra"]),
    (Metric::BrayCurtis, &["braycurtis"]),
    (Metric::Boolean(BooleanMetric::Jaccard), &["jaccard"]),
    (Metric::Boolean(BooleanMetric::Dice), &["dice"]),
    (Metric::Boolean(BooleanMetric::Kulsinski), &["kulsinski"]),
    (Metric::Boolean(BooleanMetric::Matching), &["matching"]),
    (Metric::Boolean(BooleanMetric::RogersTanimoto), &["rogerstanimoto", "sokalmichener"]),
    (Metric::Boolean(BooleanMetric::RussellRao), &["russellrao"]),
    (Metric::Boolean(BooleanMetric::SokalSneath), &["sokalsneath"]),
    (Metric::Boolean(BooleanMetric::Yule), &["yule"]),
];

impl std::fmt::Display for Metric {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.pad(self.name())
    }
}

/// Parses the name of a metric that takes no parameter.
impl std::str::FromStr for Metric {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let is_meant = |name: &&str| name.eq_ignore_ascii_case(text.trim());
        let found = NAMED.iter().find(|(_, names)| names.iter().any(is_meant));
        found.map(|(metric, _)| metric.clone()).ok_or_else(|| {
            let names: Vec<&str> = NAMED.iter().map(|(_, names)| names[0]).collect();
            let expected = format!("one of {}", names.join(", "));
            Error::parameter("the metric", expected, format!("{text:?}"))
        })
    }
}

impl Metric {
    /// Its name, as SciPy and scikit-learn spell it.
    pub fn name(&self) -> &'static str {
        match NAMED.iter().find(|(metric, _)| metric == self) {
            Some((_, names)) => names[0],
            None if matches!(self, Self::Minkowski(_)) => "minkowski",
            None => "mahalanobis",
        }
    }

    /// Whether columns can hold [categories](crate::IndexBuilder::categories).
    pub fn takes_categories(&self) -> bool {
        matches!(self, Self::Euclidean | Self::SquaredEuclidean | Self::Manhattan | Self::Chebyshev)
    }

    /// Whether it is made of the columns' differences, so that
    /// [scales](crate::IndexBuilder::scales) can apply.
    pub fn takes_scales(&self) -> bool {
        self.takes_categories()
            || matches!(self, Self::Minkowski(_) | Self::NanEuclidean | Self::Hamming)
    }

    /// `largest` is the greatest absolute value in `rows`.
    pub(crate) fn define(&self, rows: Rows, scales: &[f64], largest: f64) -> Result<Definition> {
        let by_l2 = |metric| Ok(Definition { fold: Fold::Norm(Norm::L2), proxied: Some(metric) });
        let fold = match self {
            Self::Euclidean | Self::Minkowski(2.0) => Fold::Norm(Norm::L2),
            Self::SquaredEuclidean => Fold::Norm(Norm::SquaredL2),
            Self::Manhattan | Self::Minkowski(1.0) => Fold::Norm(Norm::L1),
            Self::Chebyshev | Self::Minkowski(f64::INFINITY) => Fold::Norm(Norm::LInfinity),
            Self::NanEuclidean => Fold::NanL2,
            Self::Hamming => Fold::Hamming,
            Self::Canberra => Fold::Canberra,
            Self::BrayCurtis => Fold::BrayCurtis,
            Self::Boolean(metric) => Fold::Boolean(*metric),
            &Self::Minkowski(p) if p > 0.0 => {
                let metric = Minkowski::new(p, scales);
                return Ok(Definition { fold: metric.proxy(), proxied: Some(Box::new(metric)) });
            }
            Self::Minkowski(p) => return Err(Error::parameter("Minkowski's p", "above 0", p)),
            Self::Cosine => return by_l2(Box::new(Angular::new(false, rows))),
            Self::Correlation => return by_l2(Box::new(Angular::new(true, rows))),
            Self::Haversine if rows.columns() == 2 => {
                return by_l2(Box::new(Haversine { largest }));
            }
            Self::Haversine => {
                let name = "the column count for haversine distance";
                return Err(Error::parameter(name, "2 (latitude, longitude)", rows.columns()));
            }
            Self::Mahalanobis(matrix) => return by_l2(Box::new(Mahalanobis::new(matrix, rows)?)),
        };
        Ok(Definition { fold, proxied: None })
    }
}
