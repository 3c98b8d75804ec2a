//! What a user can ask of a table model.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::named::named;
use crate::predict::{Aggregate, Ties, Weighting};
use crate::{Runtime, Scale};

named! {
    /// What kind of answer a model gives.
    pub enum Task as "the task" {
        /// A number.
        Regress = "regress" | "regression",
        /// A class.
        Classify = "classify" | "classification",
    }
}

named! {
    /// How the gaps in a table's columns add up to a distance.
    pub enum Metric as "the metric" {
        /// The root of the sum of their squares.
        Euclidean = "euclidean" | "l2",
        /// Their sum.
        Manhattan = "manhattan" | "l1" | "cityblock",
        /// The greatest of them.
        Chebyshev = "chebyshev",
        /// One minus the cosine of the angle between the rows. It takes no text columns.
        Cosine = "cosine",
        /// Kilometres over the Earth, from latitude and longitude in degrees.
        Haversine = "haversine",
    }
}

/// How to fit a [`Model`](super::Model).
///
/// Give `k`, and you get textbook kNN: standardised columns, Euclidean distance, equal weights and
/// the mean, changed only by the other options that you give. Leave `k` out, and everything that
/// you did not fix is tuned.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The column to predict. Here and below, case and stray spaces in a name are forgiven.
    pub target: String,
    /// By default, classification for text, booleans and columns of only 0 and 1.
    pub task: Option<Task>,
    /// The columns to measure distance by. By default all but ids, free text and constants.
    pub features: Option<Vec<String>>,
    /// Columns to leave out. They are not kept in the model.
    pub ignore: Vec<String>,
    /// A column of weights that multiply each row's vote. A weight of 0 removes the row.
    pub row_weights: Option<String>,
    /// A column of groups. Errors are then estimated by leaving out a row's whole group.
    pub group: Option<String>,
    /// A column of times. Errors are then estimated from earlier rows only.
    pub time: Option<String>,
    /// The number of neighbours.
    pub k: Option<usize>,
    /// How much each neighbour counts.
    pub weights: Option<Weighting>,
    /// How distance is measured.
    pub metric: Option<Metric>,
    /// How columns are put on a common scale. Fixing it stops column weights being learned.
    pub scale: Option<Scale>,
    /// How the neighbours' targets are combined.
    pub aggregate: Option<Aggregate>,
    /// By default, shared.
    pub ties: Option<Ties>,
}

/// What a model may use, and what it will be asked. None of it changes an answer.
#[derive(Clone, Debug, Default)]
pub struct Resources {
    /// The threads and the instruction set.
    pub runtime: Runtime,
    /// How many queries will follow in all, if that is known. Little is built for few.
    pub queries: Option<usize>,
}

/// Something that was assumed or left out, which the user should hear of.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Note {
    /// What happened.
    pub text: String,
    /// The field of [`Options`] that overrules it, if any.
    pub option: Option<String>,
}

impl Note {
    pub(super) fn new(text: String) -> Self {
        Self { text, option: None }
    }

    pub(super) fn overruled_by(self, option: &str) -> Self {
        Self { option: Some(option.to_owned()), ..self }
    }
}

impl fmt::Display for Note {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}

/// "1 row", "2 rows".
pub(super) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
