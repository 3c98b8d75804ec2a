//! One file for each command.

mod add;
mod completions;
mod evaluate;
mod explain;
mod explore;
mod export;
mod fit;
mod impute;
mod info;
mod neighbours;
mod predict;
mod remove;
mod serve;
mod trace;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};

const EXAMPLES: &str = "\
Examples:
  vicini predict homes.csv new_homes.csv --target price
  vicini fit homes.csv --target price -o homes.vicini
  vicini explain homes.vicini new_homes.csv

`vicini COMMAND --help` describes each command.";

/// Exact, fast k-nearest-neighbours predictions from tables
#[derive(Parser)]
#[command(name = "vicini", bin_name = "vicini", version, after_help = EXAMPLES)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Predict a column for new rows, from the most similar rows
    Predict(predict::Predict),
    /// Fit a model, say how well it should do, and save it; or tune a saved one again
    Fit(fit::Fit),
    /// Measure a model's error, on a test table or by leave-one-out
    Evaluate(evaluate::Evaluate),
    /// Show the rows behind a prediction
    Explain(explain::Explain),
    /// List the training rows that are nearest to each query
    #[command(alias = "neighbors")]
    Neighbours(neighbours::Neighbours),
    /// Show the textbook calculation of one prediction, step by step
    Trace(trace::Trace),
    /// Fill in a table's missing cells, from the most similar rows
    Impute(impute::Impute),
    /// Open the interactive page: a playground, a replay, and your own data
    Explore(explore::Explore),
    /// Answer requests for predictions over HTTP
    Serve(serve::Serve),
    /// Add rows to a saved model
    Add(add::Add),
    /// Remove rows from a saved model
    Remove(remove::Remove),
    /// Write out the rows of a saved model
    Export(export::Export),
    /// Show how a table is read, or what a model holds
    Info(info::Info),
    /// Print a script that lets a shell complete vicini's commands
    Completions(completions::Completions),
}

impl Cli {
    pub fn run(self) -> Result<()> {
        // A server writes no file, and has its own way to stop.
        #[cfg(unix)]
        if !matches!(self.command, Command::Explore(_) | Command::Serve(_)) {
            crate::signals::discard_drafts_on_signal();
        }
        match self.command {
            Command::Predict(command) => command.run(),
            Command::Fit(command) => command.run(),
            Command::Evaluate(command) => command.run(),
            Command::Explain(command) => command.run(),
            Command::Neighbours(command) => command.run(),
            Command::Trace(command) => command.run(),
            Command::Impute(command) => command.run(),
            Command::Explore(command) => command.run(),
            Command::Serve(command) => command.run(),
            Command::Add(command) => command.run(),
            Command::Remove(command) => command.run(),
            Command::Export(command) => command.run(),
            Command::Info(command) => command.run(),
            Command::Completions(command) => command.run(Self::command()),
        }
    }
}
