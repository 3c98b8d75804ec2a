//! The definition of each distance.
//!
//! Most metrics are a [`Formula`]: a fold over the columns that search paths evaluate directly.
//! The others have a [`Judge`], which is the reference, and a *proxy*: a formula on transformed rows
//! that bounds the metric from below, so that the same paths can exclude rows for it.

mod angular;
mod formula;
mod haversine;
mod lanes;
mod mahalanobis;
mod minkowski;
mod sketch;

pub(crate) use self::angular::cosine_distance;
pub(crate) use self::formula::{Fold, Formula, LARGEST_VALUE};
pub(crate) use self::sketch::Sketch;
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
    /// The share of columns that differ. Scales weight the columns.
    Hamming,
    /// `Σ |x - q| / (|x| + |q|)`.
    Canberra,
    /// `Σ |x - q| / Σ (|x| + |q|)`.
    BrayCurtis,
    /// A dissimilarity of boolean rows, in which every value but 0 is true.
    Boolean(BooleanMetric),
}

/// Dissimilarities of boolean rows. Of `n` columns, `both` are true in both rows, `neither` in
/// neither, and `differ = first + second` in only one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum BooleanMetric {
    /// `differ / (both + differ)`.
    Jaccard,
    /// `differ / (2 both + differ)`.
    Dice,
    /// `(differ - both + n) / (differ + n)`.
    Kulsinski,
    /// `differ / n`.
    Matching,
    /// `2 differ / (n + differ)`, also named after Sokal and Michener.
    RogersTanimoto,
    /// `(n - both) / n`.
    RussellRao,
    /// `2 differ / (both + 2 differ)`.
    SokalSneath,
    /// `2 first second / (both neither + first second)`.
    Yule,
}

/// The reference for a metric that is searched through a proxy.
pub(crate) trait Judge: Send + Sync {
    /// The reference key. `scratch` is free for the judge to use.
    fn key(&self, row: &[f64], query: &[f64], scratch: &mut Vec<f64>) -> f64;

    /// The distance that a key stands for.
    fn distance(&self, key: f64) -> f64 {
        key
    }

    /// The key, if it is the same for every row. The proxy is then not asked.
    fn key_to_every_row(&self, _query: &[f64]) -> Option<f64> {
        None
    }

    /// Appends the proxy's view of a row or a query.
    fn embed(&self, row: &[f64], out: &mut Vec<f64>);

    /// At least the exact proxy distance of every row whose reference key is within `key`.
    fn reach(&self, key: f64, query: &[f64]) -> f64;

    /// Whether `reach` allows for embedded training rows being stored as `f32`.
    fn allows_single_precision(&self) -> bool {
        false
    }

    /// The greatest magnitude that a row or a query may hold.
    fn largest_value(&self) -> f64 {
        LARGEST_VALUE
    }
}

/// A metric, as the search will evaluate it.
pub(crate) struct Definition {
    pub fold: Fold,
    pub judge: Option<Box<dyn Judge>>,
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
            Error::parameter(
                "the metric",
                format!("one of {}", names.join(", ")),
                format!("{text:?}"),
            )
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

    /// Whether it is made of the columns' differences, so that [scales](crate::IndexBuilder::scales)
    /// can apply.
    pub fn takes_scales(&self) -> bool {
        use Metric::*;
        matches!(
            self,
            Euclidean
                | SquaredEuclidean
                | Manhattan
                | Chebyshev
                | Minkowski(_)
                | NanEuclidean
                | Hamming
        )
    }

    /// `largest` is the greatest magnitude in `rows`.
    pub(crate) fn define(
        &self,
        rows: Rows<'_>,
        scales: &[f64],
        largest: f64,
    ) -> Result<Definition> {
        let judged = |fold, judge: Box<dyn Judge>| Ok(Definition { fold, judge: Some(judge) });
        let fold = match self {
            Self::Euclidean | Self::Minkowski(2.0) => Fold::Squares { root: true },
            Self::SquaredEuclidean => Fold::Squares { root: false },
            Self::Manhattan | Self::Minkowski(1.0) => Fold::Magnitudes,
            Self::Chebyshev | Self::Minkowski(f64::INFINITY) => Fold::Greatest,
            Self::NanEuclidean => Fold::PresentSquares,
            Self::Hamming => Fold::Hamming,
            Self::Canberra => Fold::Canberra,
            Self::BrayCurtis => Fold::BrayCurtis,
            Self::Boolean(metric) => Fold::Boolean(*metric),
            &Self::Minkowski(p) if p > 0.0 => {
                let judge = minkowski::Minkowski::new(p, scales);
                return judged(judge.proxy(), Box::new(judge));
            }
            Self::Minkowski(p) => return Err(Error::parameter("Minkowski's p", "above 0", p)),
            Self::Cosine | Self::Correlation => {
                let judge = angular::Angular::new(*self == Self::Correlation, rows);
                return judged(Fold::EUCLIDEAN, Box::new(judge));
            }
            Self::Haversine if rows.columns() == 2 => {
                return judged(Fold::EUCLIDEAN, Box::new(haversine::Haversine { largest }));
            }
            Self::Haversine => {
                let name = "the column count for haversine distance";
                return Err(Error::parameter(name, "2 (latitude, longitude)", rows.columns()));
            }
            Self::Mahalanobis(matrix) => {
                return judged(
                    Fold::EUCLIDEAN,
                    Box::new(mahalanobis::Mahalanobis::new(matrix, rows)?),
                );
            }
        };
        Ok(Definition { fold, judge: None })
    }
}

/// The greatest key whose distance is within `radius`, or a negative one if there is none.
/// `distance` must never fall as the key grows.
pub(crate) fn greatest_key_within(radius: f64, distance: impl Fn(f64) -> f64) -> f64 {
    // Bits order as keys do. This counts the keys that are within.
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
