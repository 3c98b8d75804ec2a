//! The rows behind a prediction, and the columns behind a distance.

use std::borrow::Cow;

use vicini_core::neighbours::FilteredSearch;
use vicini_core::predict::Geometry;
use vicini_core::rows::sample_rows;
use vicini_core::statistics::quantile;
use vicini_core::{Metric, Result, quoted};

use crate::Model;
use crate::data::{Column, Conformed, Format, Frame, Kind, Note, Value};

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
}

impl Model {
    /// Explains the prediction for each row of `queries`.
    pub fn explain(&self, queries: &Frame) -> Result<Vec<Explanation>> {
        let ((columns, notes), mut all) = (self.conform(queries)?, Vec::new());
        for (model, rows) in self.routes(&columns, 0..queries.row_count())? {
            all.extend(
                rows.iter().copied().zip(model.explain_rows(queries, &columns, &rows, &notes)?),
            );
        }
        all.sort_by_key(|&(row, _)| row);
        Ok(all.into_iter().map(|(_, explanation)| explanation).collect())
    }

    fn explain_rows(
        &self,
        queries: &Frame,
        columns: &Conformed<'_>,
        rows: &[usize],
        notes: &[Note],
    ) -> Result<Vec<Explanation>> {
        let (store, points) = (&self.store, self.points_at(columns, rows)?);
        let (geometry, usual) = (self.index.geometry()?, self.usual_distance()?);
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

        let search = FilteredSearch { lists_rows: true, nanos: 1e4, ..self.search() };
        let explanations = search.map(&points, &|estimator, query| {
            let prediction = self.value(estimator.predict(query));
            let vote = |&(class, votes): &(usize, f64)| (self.value(class as f64), votes);
            let mut votes: Vec<_> = estimator.tally.votes.iter().map(vote).collect();
            votes.sort_by(|a, b| {
                b.1.total_cmp(&a.1).then((b.0 == prediction).cmp(&(a.0 == prediction)))
            });

            let weighted = query.near.neighbours.iter().zip(&estimator.weights);
            let total: f64 = estimator.weights.iter().sum();
            let neighbours =
                weighted.clone().zip(&query.near.targets).map(|((neighbour, weight), &target)| {
                    Comparable {
                        id: store.ids[neighbour.row],
                        distance: neighbour.distance,
                        weight: weight / total,
                        target: self.value(target),
                        cells: shown
                            .iter()
                            .map(|&column| store.value(column, neighbour.row))
                            .collect(),
                    }
                });
            let pairs = weighted
                .map(|(neighbour, weight)| (neighbour.row, query.point.into(), weight.abs()));

            let (nearest, mut notes) = (query.near.nearest_distance(), notes.to_vec());
            let (is_far, own) =
                (nearest > FAR * usual, |column: usize| columns[column][rows[query.number]]);
            notes.extend(is_far.then(|| self.far_note(nearest / usual, own)));
            let cell = |(&column, source): (&usize, &&Column)| match own(column).is_nan() {
                true => Value::Missing,
                false => store.schema.fields[column]
                    .format
                    .show(Value::of(&source.cells, rows[query.number])),
            };
            let labels = store.roles.labels.iter().map(|_| Value::Missing);
            Explanation {
                prediction,
                votes,
                columns: names.clone(),
                units: shown.iter().map(|&column| unit(column)).collect(),
                unit: self.unit(self.target().0).map(Into::into),
                query: labels.chain(store.roles.inputs.iter().zip(&sources).map(cell)).collect(),
                neighbours: neighbours.collect(),
                distance_shares: self.column_shares(geometry, pairs),
                is_far,
                notes,
            }
        });
        explanations.map_err(|error| self.about_column(error, columns, rows))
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

    /// The distance within which almost every training row has another that differs from it.
    fn usual_distance(&self) -> Result<f64> {
        let mut distances =
            self.index.distances_to_others(&sample_rows(&self.index.live_rows(), 100))?;
        Ok(quantile(&mut distances, 0.98))
    }

    fn far_note(&self, times: f64, value: impl Fn(usize) -> f64) -> Note {
        let is_outside = |&&column: &&usize| {
            let kept = &self.store.columns[column];
            let mut values = (0..kept.values.len())
                .filter(|&row| self.index.is_live(row))
                .map(|row| kept.values[row]);
            let query = value(column);
            matches!(kept.kind, Kind::Number | Kind::Boolean | Kind::Date)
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
            text += &format!("; outside the training range: {}", quoted(&outside));
        }
        Note::new(text)
    }
}
