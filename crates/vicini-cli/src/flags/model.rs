//! Flags that say how to fit a model.

use clap::Args;
use vicini::Scale;
use vicini::table::{
    Aggregate, ClassWeights, Horizon, Metric, Options, Task, Ties, Tolerance, Weights,
};
use vicini_model::data::Names;

use super::choice::{Choice, one_of};
use super::columns;

#[derive(Args, Clone, Default, PartialEq)]
#[command(next_help_heading = "Model (with -k: textbook kNN; without: what is not given is tuned)")]
pub struct ModelFlags {
    /// The column to predict, or several from the same neighbours, such as price,rent
    #[arg(long, value_name = "COLS")]
    pub target: Option<String>,

    /// Predict a number or a class [default: a class for text, booleans, and 0 and 1]
    #[arg(long, value_parser = one_of(Task::ALL))]
    task: Option<Task>,

    /// The columns to predict from [default: all but ids, free text and constants]
    #[arg(long, value_name = "COLS", value_delimiter = ',')]
    features: Vec<String>,

    /// Columns to leave out
    #[arg(long, value_name = "COLS", value_delimiter = ',')]
    ignore: Vec<String>,

    /// Multiply columns after scaling, such as area=2,age=0.5; 0 leaves one unused, and tuning learns only the others
    #[arg(long, value_name = "COL=N", value_delimiter = ',', value_parser = columns::weight)]
    column_weights: Vec<(String, f64)>,

    /// Columns that are inputs whatever they hold, and that tuning must give a real weight
    #[arg(long, value_name = "COLS", value_delimiter = ',')]
    keep: Vec<String>,

    /// Measure a column's categories by rank, such as condition=poor,fair,good; repeat it for each column
    #[arg(long, value_name = "COL=LEVELS", value_parser = columns::order)]
    order: Vec<(String, Vec<String>)>,

    /// The column of your own ids, kept to name and remove rows [default: any that looks like one, unless --features is given]
    #[arg(long, value_name = "COL")]
    id: Option<String>,

    /// The number of neighbours
    #[arg(short, long, value_name = "N")]
    k: Option<usize>,

    /// Tune as usual, but predict from only this many adjusted neighbours
    #[arg(long, value_name = "N", conflicts_with = "k")]
    comparables: Option<usize>,

    /// How much each neighbour counts [with -k: uniform]
    #[arg(long, value_parser = one_of(Weights::ALL))]
    weights: Option<Weights>,

    /// How distance is measured [with -k: euclidean]
    #[arg(long, value_parser = Choice(Options::METRICS, Options::metric_named))]
    metric: Option<Metric>,

    /// How columns are put on a common scale [with -k: standard]
    #[arg(long, value_parser = one_of(Scale::ALL))]
    scale: Option<Scale>,

    /// How the neighbours' targets are combined [with -k: mean]
    #[arg(long, value_parser = one_of(Aggregate::ALL))]
    aggregate: Option<Aggregate>,

    /// Who gets the last places when rows tie for them [default: share]
    #[arg(long, value_parser = one_of(Ties::ALL))]
    ties: Option<Ties>,

    /// A column of weights that multiply each row's vote; 0 removes the row
    #[arg(long, value_name = "COL")]
    row_weights: Option<String>,

    /// Multiply the votes of each class: balanced, or weights such as yes=5,no=1
    #[arg(long, value_name = "WEIGHTS", allow_hyphen_values = true)]
    class_weights: Option<ClassWeights>,

    /// Estimate errors by leaving out all rows that share this column's value
    #[arg(long, value_name = "COL")]
    group: Option<String>,

    /// Estimate errors from the rows that are earlier by this column
    #[arg(long, value_name = "COL")]
    time: Option<String>,

    /// Predictions are for rows up to this far past the last one, such as 14d; tunes and checks as far ahead
    #[arg(long, value_name = "LENGTH", requires = "time")]
    horizon: Option<Horizon>,

    /// Filter: a neighbour must equal the query in these columns
    #[arg(long, value_name = "COLS", value_delimiter = ',')]
    same: Vec<String>,

    /// Filter: a neighbour must differ from the query in these columns
    #[arg(long, value_name = "COLS", value_delimiter = ',')]
    different: Vec<String>,

    /// Filter: a neighbour's value in this column must be below the query's
    #[arg(long, value_name = "COL")]
    before: Option<String>,

    /// Filter: a neighbour must be at most this far from the query, such as area=20 or sold=90d
    #[arg(long, value_name = "COL=N", value_delimiter = ',', value_parser = tolerance)]
    within: Vec<(String, Tolerance)>,

    /// Filter: a neighbour must be at most this many kilometres away, by latitude and longitude
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    within_km: Option<f64>,

    /// Let predictions pass 0 although no training target does
    #[arg(long)]
    allow_negative: bool,
}

fn tolerance(text: &str) -> anyhow::Result<(String, Tolerance)> {
    let Some((name, most)) = text.rsplit_once('=') else {
        anyhow::bail!("give a column and a limit, such as area=20 or sold=90d");
    };
    Ok((name.into(), most.parse()?))
}

impl ModelFlags {
    /// The targets that were given. Commas part them, except within one of a table's `names`.
    pub fn targets(&self, names: &[impl AsRef<str>]) -> Vec<String> {
        let (known, mut targets) = (Names::new(names, "the table"), Vec::new());
        let pieces: Vec<&str> = self.target.iter().flat_map(|all| all.split(',')).collect();
        let mut rest = &pieces[..];
        while !rest.is_empty() {
            let is_name = |&count: &usize| known.find(&rest[..count].join(",")).is_ok();
            let (own, others) = rest.split_at((2..=rest.len()).rfind(is_name).unwrap_or(1));
            targets.push(own.join(","));
            rest = others;
        }
        targets
    }

    /// For a table with these `names`. The target is empty if none was given.
    pub fn options(&self, names: &[String]) -> Options {
        let (flags, mut targets) = (self.clone(), self.targets(names).into_iter());
        Options {
            target: targets.next().unwrap_or_default(),
            other_targets: targets.collect(),
            task: flags.task,
            features: (!flags.features.is_empty()).then_some(flags.features),
            ignore: flags.ignore,
            column_weights: flags.column_weights,
            keep: flags.keep,
            order: flags.order,
            id: flags.id,
            row_weights: flags.row_weights,
            class_weights: flags.class_weights,
            group: flags.group,
            time: flags.time,
            horizon: flags.horizon,
            same: flags.same,
            different: flags.different,
            before: flags.before,
            within: flags.within,
            within_km: flags.within_km,
            allow_negative: flags.allow_negative,
            k: flags.k,
            comparables: flags.comparables,
            weights: flags.weights,
            metric: flags.metric,
            scale: flags.scale,
            aggregate: flags.aggregate,
            ties: flags.ties,
        }
    }
}
