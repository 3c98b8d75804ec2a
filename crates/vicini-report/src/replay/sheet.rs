//! The table of one loop's passes.

use serde_json::{Value as Json, json};

use super::words::written;
use crate::{aligned, printable};

pub struct Sheet {
    pub title: String,
    pub headings: Vec<String>,
    passes: Vec<Pass>,
}

enum Pass {
    /// Each cell, with the step that fills it in.
    Shown {
        row: u64,
        cells: Vec<(usize, Json)>,
    },
    Folded {
        count: usize,
        step: usize,
    },
}

impl Sheet {
    pub fn new(title: String, headings: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { title, headings: headings.into_iter().map(Into::into).collect(), passes: Vec::new() }
    }

    /// Adds cells to the pass for `row`, and starts that pass if it is new.
    pub fn fill(&mut self, row: u64, step: usize, values: impl IntoIterator<Item = Json>) {
        let values = values.into_iter().map(|value| (step, value));
        match self.passes.last_mut() {
            Some(Pass::Shown { row: last, cells }) if *last == row => cells.extend(values),
            _ => {
                let cells = [(step, row.into())].into_iter().chain(values).collect();
                self.passes.push(Pass::Shown { row, cells });
            }
        }
    }

    pub fn fold(&mut self, count: usize, step: usize) {
        self.passes.push(Pass::Folded { count, step });
    }

    pub fn text(&self) -> String {
        let line = |pass: &Pass| match pass {
            Pass::Shown { cells, .. } => cells.iter().map(|(_, value)| written(value)).collect(),
            Pass::Folded { .. } => Vec::new(),
        };
        let rows: Vec<_> =
            [self.headings.clone()].into_iter().chain(self.passes.iter().map(line)).collect();
        let table = aligned(&rows);
        let mut lines: Vec<String> = table.split('\n').map(|line| format!("   {line}")).collect();
        for (line, pass) in lines.iter_mut().skip(1).zip(&self.passes) {
            if let Pass::Folded { count, .. } = pass {
                *line = format!("   ... {count} more");
            }
        }
        format!("{}\n{}", printable(&self.title), lines.join("\n"))
    }

    pub fn json(&self) -> Json {
        let pass = |pass: &Pass| match pass {
            Pass::Shown { row, cells } => {
                let (steps, cells): (Vec<_>, Vec<_>) = cells.iter().cloned().unzip();
                json!({"row": row, "cells": cells, "steps": steps})
            }
            Pass::Folded { count, step } => json!({"folded": count, "steps": [step]}),
        };
        json!({
            "title": self.title,
            "headings": self.headings,
            "passes": self.passes.iter().map(pass).collect::<Json>(),
        })
    }
}
