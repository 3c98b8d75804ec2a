//! What a user can ask of a table model.

use vicini_core::predict::Task;
use vicini_core::{Aggregate, Error, Message, Metric, Result, Runtime, Scale, Ties, Weights};

use super::class_weights::ClassWeights;
use super::filters::Tolerance;
use super::horizon::Horizon;
use super::names::{Names, name_key};
use super::place::names_a_place;
use super::schema::{DateOrder, Decimal};

/// How to fit a [`Model`](crate::Model).
///
/// Give `k`, and you get textbook kNN: standardised columns, Euclidean distance, equal weights and
/// the mean, changed only by the other options that you give. Leave `k` out, and everything that
/// you did not fix is tuned.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Options {
    /// The column to predict. Here and below, case and stray spaces in a name are forgiven.
    pub target: String,
    /// More columns to predict, from the same neighbours. A row needs all its targets, and none of them
    /// is an input. See [`Model::each_target`](crate::Model::each_target).
    pub other_targets: Vec<String>,
    /// By default, classification for text, booleans and columns of only 0 and 1.
    pub task: Option<Task>,
    /// The columns to measure distance by. By default all but ids, free text and constants.
    pub features: Option<Vec<String>>,
    /// Columns to leave out. They are not kept in the model.
    pub ignore: Vec<String>,
    /// Weights that multiply some columns after they are scaled. A column of weight 0 is not used.
    /// Tuning learns only the weights of the others, which average 1.
    pub column_weights: Vec<(String, f64)>,
    /// Columns that are inputs whatever they hold, and that tuning must give a real weight.
    pub keep: Vec<String>,
    /// Columns of ordered categories, each with its levels from the lowest. They are measured by rank.
    pub order: Vec<(String, Vec<String>)>,
    /// The column of your own ids. It is kept to name the rows, and is no input. By default, any that
    /// looks like one, unless `features` are given.
    pub id: Option<String>,
    /// A column of weights that multiply each row's vote. A weight of 0 removes the row.
    pub row_weights: Option<String>,
    /// For classification: weights that multiply the votes of each class's rows.
    pub class_weights: Option<ClassWeights>,
    /// A column of groups. Errors are then estimated by leaving out a row's whole group.
    pub group: Option<String>,
    /// A column of times. Errors are then estimated from earlier rows only.
    pub time: Option<String>,
    /// How far past the last known time predictions are for. Validation then looks as far ahead.
    pub horizon: Option<Horizon>,
    /// Filters: a neighbour must equal the query in these columns. A filter's column need not be
    /// among the features. A query that no row passes for gets a missing prediction.
    pub same: Vec<String>,
    /// A neighbour must differ from the query in each of these columns.
    pub different: Vec<String>,
    /// A neighbour's value in this column must be below the query's.
    pub before: Option<String>,
    /// A neighbour's value in each of these columns must be at most this far from the query's.
    pub within: Vec<(String, Tolerance)>,
    /// A neighbour must be at most so many kilometres away, by the columns of latitude and longitude.
    pub within_km: Option<f64>,
    /// The number of neighbours.
    pub k: Option<usize>,
    /// In place of `k`: tunes as usual, but predicts from just so many neighbours, each adjusted by the
    /// trend. The lowest rows win a tie for the last place, whatever `ties` says.
    pub comparables: Option<usize>,
    /// How much each neighbour counts.
    pub weights: Option<Weights>,
    /// How distance is measured: one of [`Options::METRICS`].
    pub metric: Option<Metric>,
    /// How columns are put on a common scale. Fixing it stops column weights being learned.
    pub scale: Option<Scale>,
    /// How the neighbours' targets are combined.
    pub aggregate: Option<Aggregate>,
    /// By default, shared.
    pub ties: Option<Ties>,
    /// Lets predictions and intervals pass 0, although the targets are amounts and none is negative.
    pub allow_negative: bool,
}

impl Options {
    /// The metrics that suit a table. Haversine distance takes degrees here, and gives kilometres.
    pub const METRICS: &[Metric] = &[
        Metric::Euclidean,
        Metric::Manhattan,
        Metric::Chebyshev,
        Metric::Cosine,
        Metric::Haversine,
    ];

    /// The one of [`Options::METRICS`] that has this name.
    pub fn metric_named(name: &str) -> Result<Metric> {
        name.parse().ok().filter(|metric| Self::METRICS.contains(metric)).ok_or_else(|| {
            let names: Vec<&str> = Self::METRICS.iter().map(Metric::name).collect();
            Error::parameter(
                "the metric",
                format!("one of {}", names.join(", ")),
                format!("{name:?}"),
            )
        })
    }

    /// Refuses `comparables` that a table of so many `rows` cannot give, or that another option rules out.
    pub(crate) fn check_comparables(&self, rows: usize) -> Result<()> {
        const NAME: &str = "the number of comparables";
        let Some(count) = self.comparables else { return Ok(()) };
        match self.aggregate {
            _ if self.k.is_some() => {
                Err(Error::parameter(NAME, "left out when k asks for textbook kNN", count))
            }
            _ if !(1..=rows).contains(&count) => {
                Err(Error::parameter(NAME, format!("from 1 to the number of rows, {rows}"), count))
            }
            None | Some(Aggregate::Mean) => Ok(()),
            Some(other) => Err(Error::parameter("the aggregate of comparables", "mean", other)),
        }
    }

    /// The target, and then any others.
    pub(crate) fn targets(&self) -> impl Iterator<Item = &String> {
        [&self.target].into_iter().chain(&self.other_targets)
    }

    /// The positions of the columns that fitting needs, among a table's `names`. No other has to be
    /// read. An empty target names no column.
    pub fn used_columns(&self, names: &[String]) -> Result<Vec<usize>> {
        let (known, mut is_used) =
            (Names::new(names, "the table"), vec![self.features.is_none(); names.len()]);
        let target = Some(&self.target).filter(|target| !target.is_empty());
        let roles = target
            .into_iter()
            .chain(&self.other_targets)
            .chain(&self.id)
            .chain(&self.row_weights)
            .chain(&self.group)
            .chain(&self.time);
        let places = names.iter().filter(|name| self.within_km.is_some() && names_a_place(name));
        let filtered = (self.same.iter().chain(&self.different).chain(&self.before))
            .chain(self.within.iter().map(|(name, _)| name));
        let roles = roles.chain(filtered).chain(places).chain(self.forced_inputs());
        let changes = (self.features.iter().flatten().map(|name| (name, true)))
            .chain(self.ignore.iter().map(|name| (name, false)))
            .chain(roles.map(|name| (name, true)));
        for (name, used) in changes {
            is_used[known.find(name)?] = used;
        }
        Ok((0..names.len()).filter(|&at| is_used[at]).collect())
    }
}

/// What the user says about the cells of a table. What is left out is found from the cells.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// The decimal mark.
    pub decimal: Option<Decimal>,
    /// How to read 01/02/2024.
    pub date_order: Option<DateOrder>,
    /// Marks for a missing cell, beside the usual ones. A number matches however it is spelt.
    pub missing: Vec<String>,
    /// Columns to read as categories, whatever they hold.
    pub text: Vec<String>,
    /// Columns to read as numbers. Their other cells become missing, and a note counts them.
    pub number: Vec<String>,
}

impl ReadOptions {
    pub(super) fn is_text(&self, name: &str) -> bool {
        names_column(&self.text, name)
    }

    pub(super) fn is_number(&self, name: &str) -> bool {
        names_column(&self.number, name)
    }
}

fn names_column(given: &[String], name: &str) -> bool {
    given.iter().any(|other| name_key(other) == name_key(name))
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
pub type Note = Message;
