//! The rows to answer for: a table, or one row typed on the command line.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use vicini::table::Model;
use vicini_table::Options;

use super::at::At;
use crate::rows::Rows;

#[derive(Args)]
#[group(required = true, multiple = false)]
pub struct QueryFlags {
    /// A table of rows to predict for; - for standard input
    queries: Option<PathBuf>,

    /// One row to predict for, such as 2,2 or rooms=3,area=90
    #[arg(long, value_name = "VALUES", allow_hyphen_values = true)]
    at: Option<At>,
}

impl QueryFlags {
    pub fn path(&self) -> Option<&Path> {
        self.queries.as_deref()
    }

    pub fn open(&self, model: &Model, options: &Options) -> Result<Rows> {
        let columns = model.inputs();
        match (&self.queries, &self.at) {
            (_, Some(at)) => {
                Rows::new("--at".into(), model, &columns, options, |request, options| {
                    at.queries(request, options)
                })
            }
            (path, None) => {
                Rows::open(path.as_deref().unwrap_or(Path::new("-")), model, &columns, options)
            }
        }
    }
}
