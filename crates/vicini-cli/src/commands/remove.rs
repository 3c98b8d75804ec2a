//! `vicini remove`

use std::ops::RangeInclusive;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use serde_json::json;
use vicini::table::{Model, Resources};

use crate::output::Text;

const EXAMPLES: &str = "\
Examples:
  vicini remove homes.vicini --ids H0017,H0042
  vicini remove homes.vicini --ids Harbour --by district
  vicini remove homes.vicini --rows 4,17,20-29";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Remove {
    /// The saved model, which is changed in place
    model: PathBuf,

    /// Your own ids, as the table's column of ids has them. Every row that has one is removed
    #[arg(long, value_name = "IDS", value_delimiter = ',', num_args = 1.., allow_negative_numbers = true)]
    ids: Vec<String>,

    /// The column to look for --ids in: any that the model keeps
    #[arg(long, value_name = "COL", requires = "ids")]
    by: Option<String>,

    /// Row ids, as `explain` shows them: the first row of the training table is 0
    #[arg(long, required_unless_present = "ids", value_name = "IDS", value_delimiter = ',', num_args = 1.., value_parser = ids)]
    rows: Vec<RangeInclusive<u64>>,

    /// Give the report as JSON
    #[arg(long)]
    json: bool,
}

fn ids(text: &str) -> Result<RangeInclusive<u64>, &'static str> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    match (first.trim().parse(), last.trim().parse()) {
        (Ok(first), Ok(last)) if first <= last => Ok(first..=last),
        _ => Err("give whole numbers or ranges, such as 4,17,20-29"),
    }
}

impl Remove {
    pub fn run(self) -> Result<()> {
        let out = Text::open(None, &[&self.model])?;
        let (removed, total) = Model::update(
            &self.model,
            Resources { queries: Some(0), ..Resources::default() },
            |model| {
                // A range means the rows that are there, but must hold at least one.
                let (known, mut ids) = (model.ids(), Vec::new());
                for range in &self.rows {
                    let within = &known[known.partition_point(|id| id < range.start())
                        ..known.partition_point(|id| id <= range.end())];
                    ids.extend_from_slice(if within.is_empty() {
                        std::slice::from_ref(range.start())
                    } else {
                        within
                    });
                }
                if !self.ids.is_empty() {
                    ids.extend(model.find_rows(&self.ids, self.by.as_deref())?);
                }
                model.remove(&ids)?;
                anyhow::Ok((known.len() - model.row_count(), model.row_count()))
            },
        )?;
        out.finish(&match self.json {
            true => json!({"removed": removed, "rows": total}).to_string(),
            false => format!(
                "removed {removed} {}; the model has {total}",
                if removed == 1 { "row" } else { "rows" }
            ),
        })
    }
}
