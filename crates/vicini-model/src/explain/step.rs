//! What a trace reports.

use crate::data::Value;

/// A training row and how far it is from the query.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Measured {
    /// Its row id.
    pub row: u64,
    /// The reduced distance, which rows are sorted by: under Euclidean distance its square, and otherwise the distance.
    pub reduced: f64,
    /// Its distance.
    pub distance: f64,
}

/// One thing that the calculation did. The variants are in the order in which they happen.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant explains its fields")]
pub enum Step<'a> {
    /// The query lacks cells, which were filled in several times over. The steps up to `Decided` are those
    /// of the first of these `draws`, which has the largest share.
    Imputed { draws: usize },
    /// Distance will be measured along these coordinates. A tuned model may derive several from one column.
    /// A vector counts as one.
    Started { coordinates: &'a [String] },
    /// A row less the query, in each coordinate, scaled. For a vector it is the length of the difference.
    /// Cosine and haversine distance have no such step.
    Subtracted { row: u64, differences: &'a [f64] },
    /// A row was measured.
    Measured(Measured),
    /// All the rows, the nearest first.
    Sorted(&'a [Measured]),
    /// The k nearest, or more if some tie for the last places. Unless `is_weighted`, each counts as 1.
    Chosen { nearest: &'a [Measured], is_weighted: bool },
    /// A neighbour got its weight. Only if `is_weighted`.
    Weighed { row: u64, distance: f64, weight: f64 },
    /// For regression: `weight × target` went into `total`, and `weight` into `total_weight`.
    Added { row: u64, target: f64, weight: f64, total: f64, total_weight: f64 },
    /// For classification: `weight` went to `class`, which now has `votes`.
    Voted { row: u64, class: &'a Value, weight: f64, votes: f64 },
    /// The quotient of the two totals, or the class with the most votes.
    Decided(&'a Value),
    /// After `Imputed`, for each draw: the same calculation gave this prediction.
    Drawn { share: f64, prediction: &'a Value },
    /// After `Imputed`: the mean of those by their shares, or the class with the greatest mean vote.
    Pooled(&'a Value),
}
