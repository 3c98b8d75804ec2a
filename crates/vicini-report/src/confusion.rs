//! The confusion matrix.

use std::collections::BTreeMap;

use serde_json::{Value as Json, json};
use vicini::Cells;
use vicini::table::Value;

use crate::format::{aligned, cell, cell_json};

/// How often each true class was predicted as each class.
pub struct Confusion {
    /// In order.
    pub classes: Vec<Value>,
    /// By the true class and then the predicted one; absent where 0.
    pub counts: BTreeMap<(usize, usize), Square>,
}

/// The rows of one class that were predicted as another.
#[derive(Clone, Copy)]
pub struct Square {
    /// How many there are.
    pub count: usize,
    /// The position of the first.
    pub first: usize,
}

impl Confusion {
    /// With more classes, only the commonest mistakes are listed.
    pub const MOST_CLASSES: usize = 30;

    /// Counts the pairs of a true and a predicted class.
    pub fn of(actual: &Cells, predicted: &Cells) -> Self {
        // Numbers sort by value, and text by name.
        let key = |value: Value| match value {
            Value::Number(number) | Value::Date(number) => {
                (number.round() as i64, cell_json(&value).to_string())
            }
            _ => (cell(&value).parse().unwrap_or(0), cell(&value)),
        };
        let (mut names, mut pairs) = (BTreeMap::new(), BTreeMap::new());
        for row in 0..actual.len() {
            let pair = [actual, predicted].map(|cells| {
                let value = Value::of(cells, row);
                names.entry(key(value.clone())).or_insert(value.clone());
                key(value)
            });
            pairs.entry(pair).or_insert(Square { count: 0, first: row }).count += 1;
        }
        let order: Vec<_> = names.keys().cloned().collect();
        let place = |key| order.partition_point(|other| *other < key);
        let counts = pairs
            .into_iter()
            .map(|([actual, predicted], square)| ((place(actual), place(predicted)), square))
            .collect();
        Self { classes: names.into_values().collect(), counts }
    }

    /// How many rows of one class were predicted as another.
    pub fn count(&self, actual: usize, predicted: usize) -> usize {
        self.counts.get(&(actual, predicted)).map_or(0, |square| square.count)
    }

    /// For a terminal.
    pub fn text(&self) -> String {
        let (all, name) = (0..self.classes.len(), |class: usize| cell(&self.classes[class]));
        if all.len() > Self::MOST_CLASSES {
            let mut mistakes: Vec<_> =
                self.counts.iter().filter(|((actual, predicted), _)| actual != predicted).collect();
            mistakes.sort_by_key(|&(_, square)| std::cmp::Reverse(square.count));
            let mut rows = vec![["actual", "predicted", "rows"].map(String::from).to_vec()];
            rows.extend(mistakes.iter().take(20).map(|&(&(actual, predicted), square)| {
                vec![name(actual), name(predicted), square.count.to_string()]
            }));
            return format!("The commonest mistakes:\n{}", aligned(&rows));
        }
        let mut rows = vec![
            ["actual \\ predicted".to_owned()].into_iter().chain(all.clone().map(name)).collect(),
        ];
        let row = |actual| {
            [name(actual)]
                .into_iter()
                .chain(all.clone().map(|predicted| self.count(actual, predicted).to_string()))
                .collect()
        };
        rows.extend(all.clone().map(row));
        aligned(&rows)
    }

    /// A matrix with a row for each true class, or above 1,000 classes a list of its cells.
    pub fn json(&self) -> Json {
        let (all, classes) =
            (0..self.classes.len(), self.classes.iter().map(cell_json).collect::<Json>());
        if all.len() > 1000 {
            let cells = self
                .counts
                .iter()
                .map(|(&(actual, predicted), square)| json!([actual, predicted, square.count]));
            return json!({"classes": classes, "cells": cells.collect::<Json>()});
        }
        let row =
            |actual| all.clone().map(|predicted| self.count(actual, predicted)).collect::<Json>();
        json!({"classes": classes, "matrix": all.clone().map(row).collect::<Json>()})
    }
}
