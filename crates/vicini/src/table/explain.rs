//! The rows behind a prediction, and the columns behind a distance.

use super::crowd::Pooling;
use super::options::{Metric, Note};
use super::survey::{LeftOut, Survey};
use super::{Model, features};
use crate::error::Result;
use crate::frame::{Frame, Kind};
use crate::predict::{Geometry, quantile};
use crate::search::sample_rows;
use crate::value::Value;

/// A query is far from the data when its nearest row is this many times farther than that of almost
/// any training row.
const FAR: f64 = 2.0;

/// A training row behind a prediction.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Comparable {
    /// Its row id.
    pub id: u64,
    /// Its distance from the query.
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
}

impl Model {
    /// Explains the prediction for each row of `queries`.
    pub fn explain(&self, queries: &Frame) -> Result<Vec<Explanation>> {
        let Self { settings, space, store, .. } = self;
        let (columns, notes) = self.conform(queries)?;
        let points =
            features::encode(&settings.features, &columns, 0..queries.row_count(), &space.crew()?)?;
        let (geometry, usual) = (space.geometry(&space.crew()?), self.usual_distance()?);
        let shown: Vec<usize> =
            store.roles.labels.iter().chain(&store.roles.inputs).copied().collect();
        let sources = store
            .roles
            .inputs
            .iter()
            .enumerate()
            .map(|(hint, &column)| store.source(queries, column, hint, "the queries"));
        let sources = sources.collect::<Result<Vec<_>>>()?;

        let survey = Survey {
            pooling: Pooling::None,
            ..settings.survey(space, &settings.recipes, &points, LeftOut::Nothing)
        };
        let explanations = survey.map(
            1e4,
            settings.cooks(space, &settings.recipes)?,
            |(cook, ballot), number, query, near| {
                let weights = cook.blend(query, near);
                let prediction = self.value(settings.decide(near, weights, ballot));
                let mut votes: Vec<_> = ballot
                    .classes
                    .iter()
                    .map(|&(class, share, _)| (self.value(class as f64), share))
                    .collect();
                votes.sort_by(|a, b| b.1.total_cmp(&a.1));
                let total: f64 = weights.iter().sum();
                let cell = |column: usize, row: usize| {
                    store.columns[column].value(store.columns[column].values[row])
                };
                let neighbours =
                    near.voters.iter().zip(weights).map(|(voter, weight)| Comparable {
                        id: store.ids[voter.row],
                        distance: voter.distance,
                        weight: weight / total,
                        target: self.value(voter.target),
                        cells: shown.iter().map(|&column| cell(column, voter.row)).collect(),
                    });
                let pairs = near
                    .voters
                    .iter()
                    .zip(weights)
                    .map(|(voter, weight)| (voter.row, query, weight.abs()));

                let nearest = near.voters.first().map_or(0.0, |voter| voter.distance);
                let is_far = nearest > FAR * usual;
                let mut notes = notes.clone();
                notes.extend(
                    is_far
                        .then(|| self.far_note(nearest / usual, |column| columns[column][number])),
                );
                let labels = store.roles.labels.iter().map(|_| Value::Missing);
                Explanation {
                    prediction,
                    votes,
                    columns: shown
                        .iter()
                        .map(|&column| store.columns[column].name.clone())
                        .collect(),
                    query: labels
                        .chain(sources.iter().map(|source| Value::of(&source.cells, number)))
                        .collect(),
                    neighbours: neighbours.collect(),
                    distance_shares: self.column_shares(geometry, pairs),
                    is_far,
                    notes,
                }
            },
        );
        explanations.map_err(|error| self.in_own_terms(error, &columns, 0))
    }

    /// Each input's share of the distance between two typical rows, the largest first. With learned
    /// weights, that is how much the column matters.
    pub fn importance(&self) -> Result<Vec<(String, f64)>> {
        let rows = sample_rows(&self.space.live_rows(), 2000);
        // Rows are paired at three offsets, so that a sorted table shows its near and far rows.
        let partner =
            |at: usize| rows[(at + rows.len() * (1 + at % 3) / 6 + 1) % rows.len()] as usize;
        let pairs = rows
            .iter()
            .enumerate()
            .map(|(at, &row)| (row as usize, self.space.point(partner(at)), 1.0));
        Ok(self.column_shares(self.space.geometry(&self.space.crew()?), pairs))
    }

    /// `pairs` are a training row, a point, and the weight of the pair.
    fn column_shares<'a>(
        &self,
        geometry: Geometry<'_>,
        pairs: impl Iterator<Item = (usize, &'a [f64], f64)>,
    ) -> Vec<(String, f64)> {
        let mut totals = vec![0.0; self.store.columns.len()];
        for (row, point, weight) in pairs {
            let gaps: Vec<f64> =
                (0..point.len()).map(|feature| geometry.gap(row, point, feature).abs()).collect();
            let greatest = gaps.iter().copied().fold(0.0, f64::max);
            for (feature, gap) in self.settings.features.iter().zip(gaps) {
                totals[feature.column] += weight
                    * match self.settings.metric {
                        Metric::Manhattan => gap,
                        Metric::Chebyshev if gap == greatest => gap,
                        Metric::Chebyshev => 0.0,
                        _ => gap * gap,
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

    /// The distance within which almost every training row has another that differs from it.
    fn usual_distance(&self) -> Result<f64> {
        let mut distances =
            self.space.distances_to_others(&sample_rows(&self.space.live_rows(), 100))?;
        Ok(quantile(&mut distances, 0.98))
    }

    fn far_note(&self, times: f64, value: impl Fn(usize) -> f64) -> Note {
        let is_outside = |&&column: &&usize| {
            let kept = &self.store.columns[column];
            let mut values = (0..kept.values.len())
                .filter(|&row| self.space.is_live(row))
                .map(|row| kept.values[row]);
            let query = value(column);
            kept.kind != Kind::Text
                && !query.is_nan()
                && !(values.clone().any(|value| value <= query)
                    && values.any(|value| value >= query))
        };
        let outside = self.store.roles.inputs.iter().filter(is_outside);
        let outside: Vec<&str> =
            outside.map(|&column| self.store.columns[column].name.as_str()).collect();
        let mut text = String::from(
            "this query is far from all the training rows, so do not trust the prediction",
        );
        if times < 1e6 {
            text += &format!(": its nearest row is {times:.0} times as far as is usual");
        }
        if !outside.is_empty() {
            text += &format!("; outside the training range: {}", crate::error::quoted(&outside));
        }
        Note::new(text)
    }
}
