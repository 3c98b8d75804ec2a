//! One file for each command.

mod info;
mod predict;

use anyhow::Result;
use clap::Subcommand;

#[derive(Subcommand)]
pub enum Command {
    /// Predict a column for new rows, from the most similar rows of a table
    Predict(predict::Predict),
    /// Show how a table is read
    Info(info::Info),
}

impl Command {
    pub fn run(self) -> Result<()> {
        match self {
            Self::Predict(command) => command.run(),
            Self::Info(command) => command.run(),
        }
    }
}
