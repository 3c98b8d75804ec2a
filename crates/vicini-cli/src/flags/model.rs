//! Flags that say what to predict, and how.

use std::num::NonZeroUsize;

use clap::Args;
use vicini::{Metric, Scale, Weights};

use super::one_of;

const WEIGHTS: &[(&str, Weights)] =
    &[("uniform", Weights::Uniform), ("equal", Weights::Uniform), ("distance", Weights::Distance)];
const METRICS: &[(&str, Metric)] =
    &[("euclidean", Metric::Euclidean), ("manhattan", Metric::Manhattan)];
const SCALES: &[(&str, Scale)] = &[("none", Scale::None), ("standard", Scale::Standard)];

#[derive(Args)]
#[command(next_help_heading = "Model")]
pub struct ModelFlags {
    /// The column to predict; text means classification
    #[arg(long, value_name = "COL")]
    pub target: String,

    /// The columns to predict from [default: every other column of numbers]
    #[arg(long, value_name = "COLS", value_delimiter = ',')]
    pub features: Vec<String>,

    /// The number of neighbours
    #[arg(short, default_value_t = 5)]
    pub k: usize,

    /// How much each neighbour counts
    #[arg(long, default_value = "uniform", ignore_case = true, value_parser = one_of(WEIGHTS))]
    pub weights: Weights,

    /// How distance is measured
    #[arg(long, default_value = "euclidean", ignore_case = true, value_parser = one_of(METRICS))]
    pub metric: Metric,

    /// How columns are put on a common scale
    #[arg(long, default_value = "standard", ignore_case = true, value_parser = one_of(SCALES))]
    pub scale: Scale,

    /// The number of threads [default: every core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
}

impl ModelFlags {
    /// 0 means every core.
    pub fn threads(&self) -> usize {
        self.threads.map_or(0, usize::from)
    }
}
