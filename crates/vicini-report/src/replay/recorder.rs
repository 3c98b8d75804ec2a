//! The observer: it puts each step into words and tables, and computes nothing.

use std::collections::{HashMap, HashSet};

use serde_json::{Value as Json, json};
use vicini::table::{Metric, Model, Task, Value};
use vicini::trace::{Measured, Step};
use vicini::{Frame, Result};

use super::listing::{Line, listing, reduced_names};
use super::sheet::Sheet;
use super::words::{figure, written};
use crate::{cell, cell_json};

/// A loop of more passes is folded.
const MOST_PASSES: usize = 40;
/// How many passes a folded loop shows at its start.
const FIRST_PASSES: usize = 3;
/// How many of the nearest rows a folded loop shows.
pub const NEAREST_PASSES: usize = 10;
/// Longer sums and lists end in an ellipsis.
const MOST_TERMS: usize = 8;

pub struct Recorder<'a> {
    pub model: &'a Model,
    pub sheets: Vec<Sheet>,
    pub conclusion: String,
    table: Frame,
    ids: Vec<u64>,
    /// The rows that a folded loop still shows.
    nearest: HashSet<u64>,
    chosen: Vec<u64>,
    is_weighted: bool,
    steps: Vec<(Line, Json)>,
    rows: Vec<Json>,
    variables: HashMap<String, Json>,
    differences: Vec<f64>,
    totals: (f64, f64),
    /// For a query that lacks cells, how many draws it has, and the words for each one's part.
    draws: usize,
    drawn: Vec<String>,
    /// Of the present loop: how many passes it has, has finished, and has folded since one was shown.
    passes: usize,
    finished: usize,
    folded: usize,
}

impl<'a> Recorder<'a> {
    pub fn new(model: &'a Model, nearest: HashSet<u64>) -> Result<Self> {
        Ok(Self {
            model,
            sheets: Vec::new(),
            conclusion: String::new(),
            table: model.rows()?,
            ids: model.ids(),
            nearest,
            chosen: Vec::new(),
            is_weighted: false,
            steps: Vec::new(),
            rows: Vec::new(),
            variables: HashMap::new(),
            differences: Vec::new(),
            totals: (0.0, 0.0),
            draws: 0,
            drawn: Vec::new(),
            passes: model.row_count(),
            finished: 0,
            folded: 0,
        })
    }

    pub fn observe(&mut self, step: Step<'_>) {
        match step {
            Step::Imputed { draws } => self.draws = draws,
            Step::Started { coordinates } => self.started(coordinates),
            Step::Subtracted { row, differences } => self.subtracted(row, differences),
            Step::Measured(measured) => self.measured(measured),
            Step::Sorted(order) => self.sorted(order),
            Step::Chosen { nearest, is_weighted } => self.chosen(nearest, is_weighted),
            Step::Weighed { row, distance, weight } => self.weighed(row, distance, weight),
            Step::Added { row, target, weight, total, total_weight } => {
                self.added(row, target, weight, (total, total_weight));
            }
            Step::Voted { row, class, weight, votes } => self.voted(row, class, weight, votes),
            Step::Decided(prediction) => self.decided(prediction),
            Step::Drawn { share, prediction } => {
                self.drawn.push(format!("{} × {}", figure(share), written(&cell_json(prediction))));
            }
            Step::Pooled(prediction) => self.pooled(prediction),
            _ => {}
        }
    }

    pub fn json(&self) -> Json {
        let listing = listing(self.model, self.is_weighted);
        let numbered = |(line, step): &(Line, Json)| {
            let mut step = step.clone();
            step["line"] = listing.iter().position(|(other, _)| other == line).into();
            step
        };
        json!({
            "listing": listing.iter().map(|(_, text)| text.as_str()).collect::<Json>(),
            "rows": self.rows,
            "nearest": self.chosen,
            "steps": self.steps.iter().map(numbered).collect::<Json>(),
            "loops": self.sheets.iter().map(Sheet::json).collect::<Json>(),
        })
    }

    fn started(&mut self, coordinates: &[String]) {
        let (rows, reduced) = (self.model.row_count(), reduced_names(self.model).1);
        let shown = if self.model.metric().takes_scales() { coordinates } else { &[] };
        let differences = shown.iter().map(|name| format!("diff {name}"));
        let headings = ["row".into()].into_iter().chain(differences).chain([reduced.into()]);
        let query = match self.draws {
            0 => "the query".into(),
            1 => "the query, with its missing cells filled in".into(),
            draws => format!("the first of {draws} draws of the query's missing cells"),
        };
        self.sheets.push(Sheet::new(format!("Measure every row against {query}"), headings));
        let k = self.model.members().iter().map(|member| member.k).max();
        let text = format!("There are {rows} stored rows. Measure how far each is from {query}.");
        self.push(Line::EachRow, "start", None, text, vec![("k".into(), k.into())]);
    }

    fn subtracted(&mut self, row: u64, differences: &[f64]) {
        if self.shows(row, Line::EachRow) {
            differences.clone_into(&mut self.differences);
            self.fill(row, differences.iter().map(|&difference| difference.into()));
            let text =
                format!("Row {row} less the query is ({}).", terms(differences, ", ", figure));
            let changes = vec![("row".into(), row.into()), ("diff".into(), differences.into())];
            self.push(Line::Subtract, "subtract", Some(row), text, changes);
        }
    }

    fn measured(&mut self, Measured { row, reduced, .. }: Measured) {
        let is_shown = self.shows(row, Line::EachRow);
        if is_shown {
            let (variable, words) = reduced_names(self.model);
            let square = |difference: f64| {
                if difference < 0.0 {
                    format!("({})²", figure(difference))
                } else {
                    format!("{}²", figure(difference))
                }
            };
            let size = |difference: f64| format!("|{}|", figure(difference));
            let working = match self.model.metric() {
                Metric::Euclidean => terms(&self.differences, " + ", square) + " = ",
                Metric::Manhattan => terms(&self.differences, " + ", size) + " = ",
                Metric::Chebyshev => format!("max({}) = ", terms(&self.differences, ", ", size)),
                _ => String::new(),
            };
            let cells: Json =
                self.model.inputs().iter().map(|(name, _)| self.cell(row, name)).collect();
            let target = self.cell(row, self.model.target().0);
            self.rows.push(json!({"row": row, "cells": cells, "target": target, "key": reduced}));
            self.fill(row, [reduced.into()]);
            let text = format!("The {words} of row {row} is {working}{}.", figure(reduced));
            let changes = vec![("row".into(), row.into()), (variable.into(), reduced.into())];
            self.push(Line::Measure, "measure", Some(row), text, changes);
        }
        self.finish_pass(is_shown);
    }

    fn sorted(&mut self, order: &[Measured]) {
        self.unfold(Line::EachRow);
        let (words, target) = (reduced_names(self.model).1, self.model.target().0);
        let is_squared = *self.model.metric() == Metric::Euclidean;
        let headings =
            ["row", words].into_iter().chain(is_squared.then_some("distance")).chain([target]);
        self.sheets.push(Sheet::new("Sort, the nearest first".into(), headings));
        let shown = if order.len() > MOST_PASSES { NEAREST_PASSES } else { order.len() };
        for &Measured { row, reduced, distance } in &order[..shown] {
            let numbers =
                [reduced].into_iter().chain(is_squared.then_some(distance)).map(Json::from);
            self.fill(row, numbers.chain([self.cell(row, target)]));
        }
        if let Some(sheet) = self.sheets.last_mut().filter(|_| shown < order.len()) {
            sheet.fold(order.len() - shown, self.steps.len());
        }
        let keys: Vec<f64> =
            order.iter().take(MOST_TERMS + 1).map(|measured| measured.reduced).collect();
        let text = format!("Sort the rows by {words}: {}.", terms(&keys, ", ", figure));
        self.push(Line::Sort, "sort", None, text, vec![("order".into(), row_list(order))]);
    }

    fn chosen(&mut self, nearest: &[Measured], is_weighted: bool) {
        (self.passes, self.finished, self.is_weighted) = (nearest.len(), 0, is_weighted);
        self.chosen = nearest.iter().map(|measured| measured.row).collect();
        let (k, list) = (self.variables["k"].clone(), row_list(nearest));
        let sharing = match k == nearest.len() {
            true => String::new(),
            false => {
                format!(" ({} rows, as some tie for the last place and share it)", nearest.len())
            }
        };
        let text = format!(
            "Keep the {k} nearest{sharing}: rows {}.",
            written(&list).trim_matches(['[', ']'])
        );
        self.push(Line::Keep, "keep", None, text, vec![("nearest".into(), list)]);

        let is_vote = self.model.task() == Task::Classify;
        let (action, running) = if is_vote {
            ("count their votes", "its votes")
        } else {
            ("add up their targets", "total")
        };
        let weighing = ["distance", "weight"].into_iter().filter(|_| is_weighted);
        let headings = ["row"].into_iter().chain(weighing).chain([self.model.target().0, running]);
        let headings = headings.chain((is_weighted && !is_vote).then_some("total weight"));
        self.sheets
            .push(Sheet::new(format!("Keep the {k} nearest{sharing}, and {action}"), headings));
        let (text, zeroed): (_, &[&str]) = match (is_vote, is_weighted) {
            (true, _) => ("No class has a vote yet.", &[]),
            (false, true) => ("Start both totals at 0.", &["total", "weight"]),
            (false, false) => ("Start the total at 0.", &["total"]),
        };
        let changes = zeroed.iter().map(|&name| (name.into(), 0.into())).collect();
        self.push(Line::Reset, "reset", None, text.into(), changes);
    }

    fn weighed(&mut self, row: u64, distance: f64, weight: f64) {
        if self.shows(row, Line::EachNeighbour) {
            self.fill(row, [distance.into(), weight.into()]);
            let text = format!(
                "Row {row}, at distance {}, gets weight {}.",
                figure(distance),
                figure(weight)
            );
            let changes = vec![("row".into(), row.into()), ("w".into(), weight.into())];
            self.push(Line::Weigh, "weigh", Some(row), text, changes);
        }
    }

    fn added(&mut self, row: u64, target: f64, weight: f64, (total, total_weight): (f64, f64)) {
        let is_shown = self.shows(row, Line::EachNeighbour);
        if is_shown {
            let mut changes = vec![("row".into(), row.into()), ("total".into(), total.into())];
            let mut term = figure(target);
            self.fill(row, [target.into(), total.into()]);
            if self.is_weighted {
                self.fill(row, [total_weight.into()]);
                changes.push(("weight".into(), total_weight.into()));
                term = format!("{} × {term}", figure(weight));
            }
            let text = format!(
                "Add the target of row {row}: {} + {term} = {}.",
                figure(self.totals.0),
                figure(total)
            );
            self.push(Line::Add, "add", Some(row), text, changes);
        }
        self.totals = (total, total_weight);
        self.finish_pass(is_shown);
    }

    fn voted(&mut self, row: u64, class: &Value, weight: f64, votes: f64) {
        let (is_shown, variable) =
            (self.shows(row, Line::EachNeighbour), format!("votes[{}]", cell(class)));
        if is_shown {
            self.fill(row, [cell_json(class), votes.into()]);
            let text = format!(
                "Row {row} gives {} to {}, which now has {}.",
                figure(weight),
                cell(class),
                figure(votes)
            );
            let changes = vec![("row".into(), row.into()), (variable, votes.into())];
            self.push(Line::Add, "add", Some(row), text, changes);
        } else {
            self.variables.insert(variable, votes.into());
        }
        self.finish_pass(is_shown);
    }

    fn decided(&mut self, prediction: &Value) {
        let answer = written(&cell_json(prediction));
        self.conclusion = match self.variables.get(&format!("votes[{}]", cell(prediction))) {
            Some(votes) => {
                let is_leader = |&(name, other): &(&String, &Json)| {
                    name.starts_with("votes[") && other == votes
                };
                let is_tied = self.variables.iter().filter(is_leader).count() > 1;
                let rule = match (is_tied, self.model.nearest_wins_tied_votes()) {
                    (false, _) => "",
                    (true, false) => " A tie goes to the first class.",
                    (true, true) => " A tie goes to the class with the nearest row.",
                };
                format!("No class has more votes than {answer}, with {}.{rule}", written(votes))
            }
            None => {
                format!("Divide: {} / {} = {answer}.", figure(self.totals.0), figure(self.totals.1))
            }
        };
        if matches!(prediction, Value::Date(_)) {
            self.conclusion += " Dates count as seconds since 1970.";
        }
        let changes = vec![("prediction".into(), cell_json(prediction))];
        self.push(Line::Decide, "decide", None, self.conclusion.clone(), changes);
        if self.draws == 0 {
            self.returned(&answer);
        }
    }

    fn pooled(&mut self, prediction: &Value) {
        let answer = written(&cell_json(prediction));
        if self.draws > 1 {
            let text = match self.model.task() {
                Task::Classify => format!(
                    "Average the votes of all the draws by their shares: {answer} has most."
                ),
                _ => format!(
                    "Average all the draws by their shares: {} = {answer}.",
                    self.drawn.join(" + ")
                ),
            };
            self.conclusion += &format!(" {text}");
            let changes = vec![("prediction".into(), cell_json(prediction))];
            self.push(Line::Decide, "decide", None, text, changes);
        }
        self.returned(&answer);
    }

    fn returned(&mut self, answer: &str) {
        let text = format!("The predicted {} is {answer}.", self.model.target().0);
        self.push(Line::Return, "result", None, text, Vec::new());
    }

    /// Whether this pass is recorded. If so, any folded ones before it get their one step first.
    fn shows(&mut self, row: u64, head: Line) -> bool {
        let is_shown = self.passes <= MOST_PASSES
            || self.finished < FIRST_PASSES
            || self.finished + 1 == self.passes
            || self.nearest.contains(&row);
        if is_shown {
            self.unfold(head);
        }
        is_shown
    }

    fn finish_pass(&mut self, is_shown: bool) {
        self.finished += 1;
        self.folded += usize::from(!is_shown);
    }

    fn unfold(&mut self, head: Line) {
        let count = std::mem::take(&mut self.folded);
        if let Some(sheet) = self.sheets.last_mut().filter(|_| count > 0) {
            sheet.fold(count, self.steps.len());
            let rows = if count == 1 { "row" } else { "rows" };
            let is_adding = head == Line::EachNeighbour && self.model.task() == Task::Regress;
            let changes =
                is_adding.then(|| ("total".into(), self.totals.0.into())).into_iter().collect();
            self.push(head, "fold", None, format!("The same for {count} more {rows}."), changes);
        }
    }

    /// Fills in cells of the present table, as part of the step that is about to be pushed.
    fn fill(&mut self, row: u64, values: impl IntoIterator<Item = Json>) {
        if let Some(sheet) = self.sheets.last_mut() {
            sheet.fill(row, self.steps.len(), values);
        }
    }

    fn push(
        &mut self,
        line: Line,
        kind: &str,
        row: Option<u64>,
        text: String,
        values: Vec<(String, Json)>,
    ) {
        let change = |(name, new): (String, Json)| {
            let old = self.variables.insert(name.clone(), new.clone());
            (old.as_ref() != Some(&new)).then(|| json!({"name": name, "old": old, "new": new}))
        };
        let changes: Json = values.into_iter().filter_map(change).collect();
        self.steps
            .push((line, json!({"kind": kind, "row": row, "text": text, "changes": changes})));
    }

    fn cell(&self, row: u64, name: &str) -> Json {
        let column = self.table.columns().iter().find(|column| column.name == name);
        let at = self.ids.binary_search(&row).ok();
        column
            .zip(at)
            .map_or(Json::Null, |(column, at)| cell_json(&self.model.schema().show(column, at)))
    }
}

fn terms(values: &[f64], between: &str, term: impl Fn(f64) -> String) -> String {
    let shown = values.iter().take(MOST_TERMS).map(|&value| term(value));
    shown.chain((values.len() > MOST_TERMS).then(|| "…".into())).collect::<Vec<_>>().join(between)
}

fn row_list(rows: &[Measured]) -> Json {
    let shown = rows.iter().take(MOST_TERMS).map(|measured| Json::from(measured.row));
    shown.chain((rows.len() > MOST_TERMS).then(|| "…".into())).collect()
}
