//! Where a report goes.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::Args;
use serde_json::Value;
use vicini::Column;
use vicini_io::{Batch, Destination, Writer};

use crate::{progress, report};

#[derive(Args)]
pub struct ReportFlags {
    /// Give the report as JSON
    #[arg(long)]
    json: bool,

    /// Write the report to a .txt or .json file, or its rows to a .csv, .parquet, .xlsx or .jsonl file
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl ReportFlags {
    pub fn path(&self) -> Option<&Path> {
        self.output.as_deref()
    }

    /// Call it before any long work, so that a bad name fails early.
    pub fn open(&self, inputs: &[&Path]) -> Result<Report> {
        let path = self.output.as_deref();
        let form =
            match path.and_then(Path::extension).map(|extension| extension.to_ascii_lowercase()) {
                Some(extension) if extension == "json" => Form::Json(Text::open(path, inputs)?),
                Some(extension) if extension != "txt" => {
                    Form::Rows(Writer::create(path, inputs).context(output_name(path))?)
                }
                _ if self.json => Form::Json(Text::open(path, inputs)?),
                _ => Form::Plain(Text::open(path, inputs)?),
            };
        Ok(Report { name: output_name(path), form })
    }
}

pub fn output_name(path: Option<&Path>) -> String {
    path.map_or("standard output".into(), |path| path.display().to_string())
}

pub struct Report {
    name: String,
    form: Form,
}

enum Form {
    Plain(Text),
    Json(Text),
    Rows(Writer),
}

impl Report {
    pub fn wants_rows(&self) -> bool {
        matches!(self.form, Form::Rows(_))
    }

    pub fn wants_json(&self) -> bool {
        matches!(self.form, Form::Json(_))
    }

    /// Where its text or its JSON goes, for a report that is written in parts. `None` for rows.
    pub fn into_text(self) -> Option<Text> {
        let (Form::Plain(out) | Form::Json(out)) = self.form else { return None };
        Some(out)
    }

    /// Only the form that was asked for is made.
    pub fn finish(
        self,
        text: &dyn Fn() -> String,
        json: &dyn Fn() -> Value,
        rows: Option<&dyn Fn() -> Vec<Column>>,
    ) -> Result<()> {
        self.finish_beside(text, json, None, rows)
    }

    /// The same, with each of `rows` after the cells of its own in a batch.
    pub fn finish_beside(
        self,
        text: &dyn Fn() -> String,
        json: &dyn Fn() -> Value,
        batch: Option<&Batch>,
        rows: Option<&dyn Fn() -> Vec<Column>>,
    ) -> Result<()> {
        match (self.form, rows) {
            (Form::Plain(out), _) => out.finish(&text()),
            (Form::Json(out), _) => out.finish(&vicini_report::json_text(&json())),
            (Form::Rows(mut writer), Some(rows)) => {
                let written = match batch {
                    Some(batch) => writer.write(batch, &rows()),
                    None => writer.write_columns(&rows()),
                };
                let notes = written.and_then(|()| writer.finish()).context(self.name.clone())?;
                report::notes(&self.name, &notes);
                Ok(())
            }
            (Form::Rows(_), None) => {
                bail!("{}: this report has no rows; name a .txt or .json file", self.name)
            }
        }
    }
}

/// A text file that appears only when it is whole, or standard output.
pub struct Text(String, Destination);

impl Text {
    pub fn open(path: Option<&Path>, inputs: &[&Path]) -> Result<Self> {
        Ok(Self(output_name(path), Destination::open(path, inputs).context(output_name(path))?))
    }

    pub fn append(&mut self, text: &str) -> Result<()> {
        progress::aside(|| self.1.stream().write_all(text.as_bytes())).context(self.0.clone())
    }

    pub fn finish(self, text: &str) -> Result<()> {
        let Self(name, mut out) = self;
        progress::aside(|| {
            writeln!(out.stream(), "{}", text.trim_end()).and_then(|()| out.commit())
        })
        .context(name)
    }
}
