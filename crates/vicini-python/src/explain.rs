//! Explanations for Python: as JSON to return, and as a report to write.

use std::collections::HashMap;
use std::io;
use std::path::PathBuf;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use vicini::table::{Explanation, Model, Value};
use vicini::{Column, Frame};
use vicini_io::Destination;
use vicini_report::{ExplanationReport, ReportFormat};
use vicini_report::{explanation_html, explanation_json, explanation_text};

/// Where to write a report, the coverage of its intervals, and a name for each query that has no id.
#[derive(FromPyObject)]
pub struct Output(PathBuf, Option<f64>, Vec<String>);

impl Output {
    /// Call it before any long work, so that a bad name fails early.
    pub fn open(&self) -> PyResult<(ReportFormat, Destination)> {
        let name = self.0.display();
        let format = ReportFormat::of(&self.0).ok_or_else(|| {
            PyValueError::new_err(format!("output must name an .html or .xlsx file, not {name}."))
        })?;
        let out = Destination::open(Some(&self.0), &[]).map_err(|error| match error {
            vicini_io::Error::Io(error) => io::Error::new(error.kind(), format!("{name}: {error}")),
            error => io::Error::other(format!("{name}: {error}")),
        })?;
        Ok((format, out))
    }

    /// `ids` are those of the model's id columns that the queries have.
    pub fn write(
        &self,
        (format, mut out): (ReportFormat, Destination),
        (model, queries, ids): (&Model, &Frame, &[Column]),
        explanations: Vec<Explanation>,
    ) -> vicini::Result<io::Result<()>> {
        let Self(_, coverage, names) = self;
        let mut report = ExplanationReport::new(model, *coverage)?;
        let name = |at: usize| names.get(at).cloned().unwrap_or_else(|| format!("Query {at}"));
        report.add(queries, explanations, &|_| ids.first().cloned(), &name)?;
        let written = report.bytes(format).and_then(|bytes| out.stream().write_all(&bytes));
        Ok(written.and_then(|()| out.commit()))
    }
}

/// The name of the training frame's index, and a function from row ids to their labels in it.
#[derive(FromPyObject)]
pub struct Index(String, Py<PyAny>);

impl Index {
    /// Shows the labels as ids, unless the index is one of the columns too.
    fn label(&self, explanation: &mut Explanation) -> PyResult<()> {
        let Self(name, labels) = self;
        if !explanation.columns.contains(name) {
            let rows = Vec::from_iter(explanation.neighbours.iter().map(|own| own.id));
            let labels: Vec<String> =
                Python::attach(|py| labels.bind(py).call1((rows,))?.extract())?;
            explanation.insert_id_column(name, labels.into_iter().map(Value::Text));
        }
        Ok(())
    }
}

/// A JSON list of explanations, each as `vicini explain --json` gives it, with the forms that it is shown
/// in. A repeat is the position of the first, since equal queries can each have thousands of tied rows.
#[derive(Default)]
pub struct Listing {
    firsts: HashMap<String, usize>,
    items: Vec<String>,
}

impl Listing {
    /// Leaves `explanation` as it is shown: with the labels of any `index`.
    pub fn push(&mut self, explanation: &mut Explanation, index: Option<&Index>) -> PyResult<()> {
        let mut json = explanation_json(explanation);
        index.map_or(Ok(()), |index| index.label(explanation))?;
        json["text"] = explanation_text(explanation, false).into();
        json["html"] = explanation_html(explanation).into();
        let first = self.firsts.entry(vicini_report::json_text(&json)).or_insert(self.items.len());
        self.items.push(first.to_string());
        Ok(())
    }

    pub fn into_json(mut self) -> String {
        self.firsts.into_iter().for_each(|(text, at)| self.items[at] = text);
        format!("[{}]", self.items.join(","))
    }
}
