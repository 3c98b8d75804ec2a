//! Flags that say how to fit a model.

use std::str::FromStr;

use clap::Args;
use clap::builder::{PossibleValue, TypedValueParser};
use vicini::Scale;
use vicini::table::{Aggregate, Metric, Options, Task, Ties, Weighting};

#[derive(Args, Clone, Default, PartialEq)]
#[command(next_help_heading = "Model (with -k: textbook kNN; without: what is not given is tuned)")]
pub struct ModelFlags {
    /// The column to predict
    #[arg(long, value_name = "COL")]
    pub target: Option<String>,

    /// Predict a number or a class [default: a class for text, booleans, and 0 and 1]
    #[arg(long, value_parser = Choice(Task::ALL))]
    task: Option<Task>,

    /// The columns to predict from [default: all but ids, free text and constants]
    #[arg(long, value_name = "COLS", value_delimiter = ',')]
    features: Vec<String>,

    /// Columns to leave out
    #[arg(long, value_name = "COLS", value_delimiter = ',')]
    ignore: Vec<String>,

    /// The number of neighbours
    #[arg(short, long, value_name = "N")]
    k: Option<usize>,

    /// How much each neighbour counts [with -k: uniform]
    #[arg(long, value_parser = Choice(Weighting::ALL))]
    weights: Option<Weighting>,

    /// How distance is measured [with -k: euclidean]
    #[arg(long, value_parser = Choice(Metric::ALL))]
    metric: Option<Metric>,

    /// How columns are put on a common scale [with -k: standard]
    #[arg(long, value_parser = Choice(Scale::ALL))]
    scale: Option<Scale>,

    /// How the neighbours' targets are combined [with -k: mean]
    #[arg(long, value_parser = Choice(Aggregate::ALL))]
    aggregate: Option<Aggregate>,

    /// Who gets the last places when rows tie for them [default: share]
    #[arg(long, value_parser = Choice(Ties::ALL))]
    ties: Option<Ties>,

    /// A column of weights that multiply each row's vote; 0 removes the row
    #[arg(long, value_name = "COL")]
    row_weights: Option<String>,

    /// Estimate errors by leaving out all rows that share this column's value
    #[arg(long, value_name = "COL", conflicts_with = "time")]
    group: Option<String>,

    /// Estimate errors from the rows that are earlier by this column
    #[arg(long, value_name = "COL")]
    time: Option<String>,
}

impl ModelFlags {
    /// `None` if there is no target.
    pub fn options(&self) -> Option<Options> {
        let Self {
            target,
            task,
            features,
            ignore,
            k,
            weights,
            metric,
            scale,
            aggregate,
            ties,
            row_weights,
            group,
            time,
        } = self.clone();
        let features = (!features.is_empty()).then_some(features);
        Some(Options {
            target: target?,
            task,
            features,
            ignore,
            row_weights,
            group,
            time,
            k,
            weights,
            metric,
            scale,
            aggregate,
            ties,
        })
    }
}

/// Parses one of the library's named choices, and lists them in `--help`.
#[derive(Clone)]
struct Choice<T: 'static>(&'static [T]);

impl<T: FromStr<Err = vicini::Error> + ToString + Clone + Send + Sync> TypedValueParser
    for Choice<T>
{
    type Value = T;

    fn parse_ref(
        &self,
        command: &clap::Command,
        flag: Option<&clap::Arg>,
        value: &std::ffi::OsStr,
    ) -> Result<T, clap::Error> {
        T::from_str.parse_ref(command, flag, value)
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        Some(Box::new(self.0.iter().map(|choice| PossibleValue::new(choice.to_string()))))
    }
}
