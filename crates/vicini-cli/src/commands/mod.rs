//! One file for each command.

mod add;
mod completions;
mod evaluate;
mod explain;
mod explore;
mod fit;
mod info;
mod predict;
mod remove;
mod serve;
mod trace;

use anyhow::Result;
use clap::Subcommand;

#[derive(Subcommand)]
pub enum Command {
    /// Predict a column for new rows, from the most similar rows
    Predict(predict::Predict),
    /// Fit a model, say how well it should do, and save it
    Fit(fit::Fit),
    /// Measure a model's error, on a test table or by leave-one-out
    Evaluate(evaluate::Evaluate),
    /// Show the rows behind a prediction
    Explain(explain::Explain),
    /// Show the textbook calculation of one prediction, step by step
    Trace(trace::Trace),
    /// Open the interactive page: a playground, a replay, and your own data
    Explore(explore::Explore),
    /// Answer requests for predictions over HTTP
    Serve(serve::Serve),
    /// Add rows to a saved model
    Add(add::Add),
    /// Remove rows from a saved model
    Remove(remove::Remove),
    /// Show how a table is read, or what a model holds
    Info(info::Info),
    /// Print a script that lets a shell complete vicini's commands
    Completions(completions::Completions),
}

impl Command {
    pub fn run(self) -> Result<()> {
        match self {
            Self::Predict(command) => command.run(),
            Self::Fit(command) => command.run(),
            Self::Evaluate(command) => command.run(),
            Self::Explain(command) => command.run(),
            Self::Trace(command) => command.run(),
            Self::Explore(command) => command.run(),
            Self::Serve(command) => command.run(),
            Self::Add(command) => command.run(),
            Self::Remove(command) => command.run(),
            Self::Info(command) => command.run(),
            Self::Completions(command) => command.run(),
        }
    }
}
