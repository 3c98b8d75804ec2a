//! `vicini trace`

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use clap::Args;
use vicini_report::Replay;

use crate::flags::QueryFlags;
use crate::output::Text;
use crate::report::{self, Usage};
use crate::source::{Source, check_one_target};

const EXAMPLES: &str = "\
Examples:
  vicini trace worked.csv --target y -k 3 --scale none --at 2,2
  vicini trace worked.csv --target y -k 3 --scale none --at 2,2 --weights distance -o lesson.html";

#[derive(Args)]
#[command(after_help = EXAMPLES, override_usage = "vicini trace [OPTIONS] <SOURCE> <QUERIES|--at <VALUES>>")]
pub struct Trace {
    #[command(flatten)]
    source: Source,

    #[command(flatten, next_help_heading = None)]
    query: QueryFlags,

    /// Give the steps as JSON
    #[arg(long, help_heading = None)]
    json: bool,

    /// Write a .txt or .json file, or an .html file that plays the steps and needs nothing else
    #[arg(short, long, value_name = "FILE", help_heading = None)]
    output: Option<PathBuf>,
}

impl Trace {
    pub fn run(self) -> Result<()> {
        let path = self.output.as_deref();
        let extension = path
            .and_then(Path::extension)
            .map(|extension| extension.to_string_lossy().to_lowercase());
        let write: fn(&Replay<'_>) -> String = match (extension.as_deref(), self.json) {
            (Some("html" | "htm"), _) => vicini_web::handout,
            (Some("json"), _) | (None | Some("txt"), true) => |replay| replay.json().to_string(),
            (None | Some("txt"), false) => |replay| replay.text(),
            (Some(other), _) => {
                bail!(Usage(format!("a trace is written as .txt, .json or .html, not .{other}")))
            }
        };
        let out = Text::open(path, &self.source.inputs(self.query.path())?)?;
        let model = self.source.model(Some(1))?;
        check_one_target(&model, "a trace")?;
        let query = self.query.open(&model, &self.source.options())?.whole()?;
        let (name, rows) = (&query.name, query.frame.row_count());
        ensure!(rows == 1, "{name} has {rows} rows, and a trace follows one; give it with --at");
        report::notes(name, &query.locate(model.predict(&query.frame))?.notes);
        out.finish(&write(&Replay::record(&model, &query.frame)?))
    }
}
