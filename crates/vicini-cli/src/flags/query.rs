//! The rows to answer for: a table, or one row typed on the command line.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;
use vicini::io::Options;
use vicini::table::{Model, Purpose};

use super::at::At;
use crate::rows::Rows;

#[derive(Args)]
#[group(required = true, multiple = false)]
pub struct QueryFlags {
    /// A table of queries; - for standard input
    queries: Option<PathBuf>,

    /// One query, such as 2,2 or rooms=3,area=90
    #[arg(long, value_name = "VALUES", allow_hyphen_values = true)]
    at: Option<At>,
}

impl QueryFlags {
    pub fn path(&self) -> Option<&Path> {
        self.queries.as_deref()
    }

    pub fn are_given(&self) -> bool {
        self.queries.is_some() || self.at.is_some()
    }

    pub fn open<'a>(&self, model: &'a Model, options: &Options) -> Result<Rows<'a>> {
        self.open_for(Purpose::Predict, model, options)
    }

    pub fn open_for<'a>(
        &self,
        purpose: Purpose,
        model: &'a Model,
        options: &Options,
    ) -> Result<Rows<'a>> {
        match &self.at {
            Some(at) => Ok(Rows {
                name: "--at".into(),
                batches: at.queries(model, options).context("--at")?,
            }),
            None => Rows::open(self.path().unwrap_or(Path::new("-")), model, purpose, options),
        }
    }
}
