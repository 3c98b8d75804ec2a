//! A report to hand on, with a page for each query.

use std::path::Path;

use vicini::table::{Explanation, Extras, Model, Task, Value};
use vicini::{Column, Error, Frame};

use super::figures::{Figures, percent};
use super::layout::with_unit;
use super::method::method;
use super::{html, workbook};
use crate::format::{cell, number};

/// The kinds of file that a report can be.
#[derive(Clone, Copy, PartialEq)]
pub enum ReportFormat {
    /// One file, which prints as a page for each query.
    Html,
    /// An xlsx workbook.
    Workbook,
}

impl ReportFormat {
    /// By its extension.
    pub fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "html" | "htm" => Some(Self::Html),
            "xlsx" => Some(Self::Workbook),
            _ => None,
        }
    }
}

/// Explanations, each with its interval and its method.
pub struct ExplanationReport<'a> {
    model: &'a Model,
    /// `None` if all the targets are classes, and for too few rows to give an interval.
    coverage: Option<f64>,
    pages: Vec<Page>,
}

pub(super) struct Page {
    /// The query's id, or its number.
    pub name: String,
    pub explanation: Explanation,
    /// The coverage, and the two ends.
    pub interval: Option<(f64, [Value; 2])>,
    pub method: Vec<String>,
}

impl<'a> ExplanationReport<'a> {
    const COVERAGE: f64 = 0.9;

    /// With no `coverage`, it has 90% intervals if the model can give them.
    pub fn new(model: &'a Model, coverage: Option<f64>) -> vicini::Result<Self> {
        let has_numbers = model.each_target()?.iter().any(|own| own.task() == Task::Regress);
        let usual = has_numbers.then_some(Self::COVERAGE);
        let wanted = coverage.or(usual);
        let coverage = match model.prepare_each(Extras { coverage: wanted, ..Extras::default() }) {
            Err(Error::TooFewForCoverage { .. }) if coverage.is_none() => None,
            outcome => outcome.map(|()| wanted)?,
        };
        Ok(Self { model, coverage, pages: Vec::new() })
    }

    /// Adds the `explanations` of `queries`, as [`Model::explain_each`] gives them. Their pages are named by the first of the model's id
    /// columns that `column` finds in the queries' table, or else by `unnamed` from their position.
    pub fn add(
        &mut self,
        queries: &Frame,
        explanations: Vec<Explanation>,
        column: &dyn Fn(&str) -> Option<Column>,
        unnamed: &dyn Fn(usize) -> String,
    ) -> vicini::Result<()> {
        let extras = Extras { coverage: self.coverage, ..Extras::default() };
        let (models, found) =
            (self.model.each_target()?, self.model.predict_each(queries, extras)?);
        let ids = self.model.id_columns().iter().find_map(|name| column(name));
        for (at, explanation) in explanations.into_iter().enumerate() {
            let (row, target) = (at / models.len(), at % models.len());
            let id = ids.as_ref().map(|ids| (&ids.name, Value::of(&ids.cells, row)));
            let name = match id {
                Some((name, id)) if id != Value::Missing => format!("{name} {}", cell(&id)),
                _ => unnamed(self.pages.len() / models.len()),
            };
            let ends = found[target].interval.as_ref();
            let ends = ends.map(|ends| ends.each_ref().map(|end| Value::of(end, row)));
            let interval = self.coverage.zip(ends.filter(|ends| !ends.contains(&Value::Missing)));
            let model = models[target].answering(&queries.slice(row..row + 1))?;
            let method = method(model, &explanation, interval.as_ref().map(|own| own.0));
            self.pages.push(Page { name, explanation, interval, method });
        }
        Ok(())
    }

    /// The whole file. The error says which limit of a workbook it would pass.
    pub fn bytes(self, format: ReportFormat) -> std::io::Result<Vec<u8>> {
        let targets = &self.model.targets();
        match format {
            ReportFormat::Html => Ok(html::document(&self.pages, targets).into_bytes()),
            ReportFormat::Workbook => workbook::workbook(self.pages, targets).map_err(|error| {
                std::io::Error::other(format!("a workbook cannot hold this report: {error}"))
            }),
        }
    }
}

impl Page {
    pub fn label(&self, target: &str) -> String {
        format!("Predicted {}", with_unit(target, &self.explanation.unit))
    }

    pub fn interval_label(&self) -> Option<String> {
        self.interval
            .as_ref()
            .map(|(coverage, _)| format!("{}% interval", number(100.0 * coverage)))
    }

    /// The interval, or the winner's share of the vote.
    pub fn range(&self, figures: Figures) -> Option<String> {
        let Some((_, ends)) = &self.interval else {
            let (_, share) = self.explanation.votes.first()?;
            return Some(format!("with {} of the vote", percent(*share)));
        };
        let [low, high] = ends.each_ref().map(|end| figures.value(end));
        Some(format!("{}: {low} to {high}", self.interval_label()?))
    }

    pub fn notes(&self) -> impl Iterator<Item = String> {
        self.explanation.notes.iter().map(|note| format!("Note: {}.", note.worded(|_| None)))
    }
}
