//! The rows behind a prediction, and the columns behind a distance.

use std::borrow::Cow;
use std::collections::BTreeMap;

use vicini_core::neighbours::FilteredSearch;
use vicini_core::predict::Geometry;
use vicini_core::rows::sample_rows;
use vicini_core::{Metric, Result};

use crate::Model;
use crate::data::{Column, Conformed, Format, Frame, Note, Value};
use crate::impute::{Draws, about_owner, pooled};
use crate::notes::Findings;
use crate::settings::{Answer, Detail};

/// A training row behind a prediction.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Comparable {
    /// Its row id.
    pub id: u64,
    /// Its distance from the query. If that lacks cells, from the nearest of the draws that use the row.
    pub distance: f64,
    /// The weights sum to 1. For regression, so do weight × target to the prediction. A local fit
    /// can make a weight negative.
    pub weight: f64,
    /// Its target.
    pub target: Value,
    /// Its cells, under [`Explanation::columns`].
    pub cells: Vec<Value>,
}

/// How one prediction came about.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Explanation {
    /// The prediction.
    pub prediction: Value,
    /// For classification, each class with votes and its share, the largest first.
    pub votes: Vec<(Value, f64)>,
    /// The names of any id columns, and then of the inputs.
    pub columns: Vec<String>,
    /// The unit of each of those that has one.
    pub units: Vec<Option<String>>,
    /// The unit of the prediction.
    pub unit: Option<String>,
    /// The query's cells under those.
    pub query: Vec<Value>,
    /// The nearest first.
    pub neighbours: Vec<Comparable>,
    /// Each input's share of the distance to the neighbours, the largest first.
    pub distance_shares: Vec<(String, f64)>,
    /// Whether the query is far from all the training rows. A note then says so.
    pub is_far: bool,
    /// Warnings, unseen categories and missing cells.
    pub notes: Vec<Note>,
    /// The same, in a form that adds up over queries.
    pub findings: Findings,
}

/// A training row's part in the answer to one draw.
#[derive(Clone, Copy)]
struct Part {
    row: usize,
    draw: usize,
    distance: f64,
    weight: f64,
}

impl Model {
    /// Explains the prediction for each row of `queries`.
    pub fn explain(&self, queries: &Frame) -> Result<Vec<Explanation>> {
        let (columns, mut all) = (self.conform(queries)?, Vec::new());
        for (model, rows) in self.routes(&columns, 0..queries.row_count())? {
            all.extend(rows.iter().copied().zip(model.explain_rows(queries, &columns, &rows)?));
        }
        all.sort_by_key(|&(row, _)| row);
        Ok(all.into_iter().map(|(_, explanation)| explanation).collect())
    }

    fn explain_rows(
        &self,
        queries: &Frame,
        columns: &Conformed<'_>,
        rows: &[usize],
    ) -> Result<Vec<Explanation>> {
        let (store, draws) = (&self.store, self.draws(columns, rows)?);
        let (geometry, width) = (self.index.geometry()?, self.index.columns());
        let shown: Vec<usize> =
            store.roles.labels.iter().chain(&store.roles.inputs).copied().collect();
        let names: Vec<String> =
            shown.iter().map(|&column| store.columns[column].name.clone()).collect();
        let sources = store.input_sources(queries)?;
        // Durations are shown as clock times.
        let unit = |column: usize| match &store.schema.fields[column].format {
            Format::Number { unit, .. } => unit.clone(),
            _ => None,
        };

        let (answers, parts): (Vec<_>, Vec<_>) = self
            .parts(&draws)
            .map_err(|error| self.about_column(about_owner(error, &draws.owners()), columns, rows))?
            .into_iter()
            .unzip();
        let explain = |(&row, span): (&usize, &std::ops::Range<usize>)| {
            let answer = pooled(&answers[span.clone()], &draws.shares[span.clone()]);
            let prediction = self.value(answer.value);
            let vote = |&(class, votes): &(usize, f64)| (self.value(class as f64), votes);
            let mut votes: Vec<_> = answer.probabilities.iter().map(vote).collect();
            votes.sort_by(|a, b| {
                b.1.total_cmp(&a.1).then((b.0 == prediction).cmp(&(a.0 == prediction)))
            });

            let parts = parts[span.clone()].concat();
            let neighbour = |Part { row, distance, weight, .. }| Comparable {
                id: store.ids[row],
                distance,
                weight,
                target: self.value(self.targets.values[row]),
                cells: shown.iter().map(|&column| store.value(column, row)).collect(),
            };
            let pairs = parts.iter().map(|&Part { row, draw, weight, .. }| {
                (row, draws.points[draw * width..][..width].into(), weight.abs())
            });
            let cell = |(&column, source): (&usize, &Option<&Column>)| match source {
                Some(source) if !columns[column][row].is_nan() => {
                    store.schema.fields[column].format.show(Value::of(&source.cells, row))
                }
                _ => Value::Missing,
            };
            let labels = store.roles.labels.iter().map(|_| Value::Missing);
            let findings = self.findings(queries, columns, &[row], &[answer])?;
            Ok(Explanation {
                prediction,
                votes,
                columns: names.clone(),
                units: shown.iter().map(|&column| unit(column)).collect(),
                unit: self.unit(self.target().0).map(Into::into),
                query: labels.chain(store.roles.inputs.iter().zip(&sources).map(cell)).collect(),
                distance_shares: self.column_shares(geometry, pairs),
                neighbours: if span.len() > 1 { merged(parts) } else { parts }
                    .into_iter()
                    .map(neighbour)
                    .collect(),
                is_far: findings.far_count() > 0,
                notes: findings.notes(),
                findings,
            })
        };
        self.index.executor()?.map(1e4 * rows.len() as f64, rows.iter().zip(&draws.spans), explain)
    }

    /// Each draw's answer, and the parts of it. The weights of a query's parts sum to 1.
    fn parts(&self, draws: &Draws) -> Result<Vec<(Answer, Vec<Part>)>> {
        let search = FilteredSearch { lists_rows: true, ..self.search() };
        search.map(&draws.points, &|estimator, query| {
            let answer =
                Answer::new(estimator, query, Detail { probabilities: true, difficulty: false });
            let (draw, total) = (query.number, estimator.weights.iter().sum::<f64>());
            let weighted = query.near.neighbours.iter().zip(&estimator.weights);
            let parts = weighted.map(|(neighbour, weight)| Part {
                row: neighbour.row,
                draw,
                distance: neighbour.distance,
                weight: draws.shares[draw] * weight / total,
            });
            (answer, parts.collect())
        })
    }

    /// Each input's share of the distance between two typical rows, the largest first. With learned
    /// weights, that is how much the column matters.
    pub fn importance(&self) -> Result<Vec<(String, f64)>> {
        let rows = sample_rows(&self.index.live_rows(), 2000);
        // Rows are paired at three offsets, so that a sorted table shows its near and far rows.
        let partner =
            |at: usize| rows[(at + rows.len() * (1 + at % 3) / 6 + 1) % rows.len()] as usize;
        let pairs = rows
            .iter()
            .enumerate()
            .map(|(at, &row)| (row as usize, self.index.point(partner(at)), 1.0));
        Ok(self.column_shares(self.index.geometry()?, pairs))
    }

    /// `pairs` are a training row, a point, and the weight of the pair.
    fn column_shares<'a>(
        &self,
        geometry: Geometry<'_>,
        pairs: impl Iterator<Item = (usize, Cow<'a, [f64]>, f64)>,
    ) -> Vec<(String, f64)> {
        let mut totals = vec![0.0; self.store.columns.len()];
        for (row, point, weight) in pairs {
            let sizes: Vec<f64> =
                self.settings.differences(geometry, row, &point).map(f64::abs).collect();
            let greatest = sizes.iter().copied().fold(0.0, f64::max);
            for (feature, size) in self.settings.features.iter().zip(sizes) {
                totals[feature.column] += weight
                    * match self.settings.metric {
                        Metric::Manhattan => size,
                        Metric::Chebyshev if size == greatest => size,
                        Metric::Chebyshev => 0.0,
                        _ => size * size,
                    };
            }
        }
        let total = totals.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        let share =
            |&column: &usize| (self.store.columns[column].name.clone(), totals[column] / total);
        let mut shares: Vec<_> = self.store.roles.inputs.iter().map(share).collect();
        shares.sort_by(|a, b| b.1.total_cmp(&a.1));
        shares
    }
}

/// One part for each row, the nearest first.
fn merged(parts: Vec<Part>) -> Vec<Part> {
    let mut rows = BTreeMap::new();
    for part in parts {
        let own = rows.entry(part.row).or_insert(Part { weight: 0.0, ..part });
        (own.weight, own.distance) = (own.weight + part.weight, own.distance.min(part.distance));
    }
    let mut parts: Vec<Part> = rows.into_values().collect();
    parts.sort_by(|a, b| a.distance.total_cmp(&b.distance));
    parts
}
