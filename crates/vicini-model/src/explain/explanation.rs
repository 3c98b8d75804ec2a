//! The rows behind a prediction.

use std::collections::BTreeMap;
use std::ops::Range;

use vicini_core::Result;
use vicini_core::neighbours::FilteredSearch;
use vicini_core::predict::LocalEstimator;

use super::grid::Grid;
use super::terms::Subject;
use crate::Model;
use crate::data::{Column, Conformed, Format, Frame, Note, Value};
use crate::impute::{Draws, for_draws, pooled};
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
    /// The name of the column that is predicted.
    pub target: String,
    /// The prediction.
    pub prediction: Value,
    /// For classification, each class with votes and its share, the largest first.
    pub votes: Vec<(Value, f64)>,
    /// The names of any id columns, and then of the inputs.
    pub columns: Vec<String>,
    /// How many of those are ids.
    pub id_columns: usize,
    /// The positions among them of the latitude and the longitude, if it has both.
    pub place: Option<[usize; 2]>,
    /// The unit of each column that has one.
    pub units: Vec<Option<String>>,
    /// The unit of the prediction.
    pub unit: Option<String>,
    /// The query's cells under those.
    pub query: Vec<Value>,
    /// The nearest first, with signed weights.
    pub neighbours: Vec<Comparable>,
    /// The same prediction from adjusted neighbours with positive weights.
    pub grid: Grid,
    /// Each input's share of the distance to the neighbours, the largest first.
    pub distance_shares: Vec<(String, f64)>,
    /// Whether the query is far from all the training rows. A note then says so.
    pub is_far: bool,
    /// Warnings, unseen categories and missing cells.
    pub notes: Vec<Note>,
    /// The same, in a form that adds up over queries.
    pub findings: Findings,
}

impl Explanation {
    /// Puts a column of ids that the model does not keep before the others, with one of `ids` for each
    /// of its neighbours.
    pub fn insert_id_column(&mut self, name: &str, ids: impl IntoIterator<Item = Value>) {
        self.columns.insert(0, name.into());
        self.id_columns += 1;
        self.place = self.place.map(|place| place.map(|at| at + 1));
        self.units.insert(0, None);
        self.query.insert(0, Value::Missing);
        let mut ids = ids.into_iter();
        for neighbour in &mut self.neighbours {
            neighbour.cells.insert(0, ids.next().unwrap_or(Value::Missing));
        }
        let Grid { rates, comparables, others, .. } = &mut self.grid;
        if !rates.is_empty() {
            rates.insert(0, None);
        }
        let rows = comparables.iter_mut().chain(others).filter(|row| !row.adjustments.is_empty());
        rows.for_each(|row| row.adjustments.insert(0, 0.0));
    }
}

/// A training row's part in the answer to one draw.
#[derive(Clone, Copy)]
pub(super) struct Part {
    pub row: usize,
    pub draw: usize,
    pub distance: f64,
    pub weight: f64,
    /// Its weight before the trend's adjustment was restated as weights.
    pub unadjusted: f64,
}

/// The rows around one draw.
struct Parts {
    /// Those behind its answer. Over all a query's draws, their weights sum to 1.
    behind: Vec<Part>,
    /// Those that rates are estimated from, with a kernel's weights.
    market: Vec<Part>,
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

    /// The names of the columns that are kept only to name rows in explanations.
    pub fn id_columns(&self) -> Vec<String> {
        self.store.roles.labels.iter().map(|&at| self.store.columns[at].name.clone()).collect()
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
        let position = |column| shown.iter().position(|&own| own == column).unwrap_or_default();
        let place = store.place();
        let sources = store.input_sources(queries)?;
        // Durations are shown as clock times.
        let unit = |column: usize| match &store.schema.fields[column].format {
            Format::Number { unit, .. } => unit.clone(),
            _ => None,
        };

        let (answers, parts): (Vec<_>, Vec<_>) = self
            .with_search(columns, rows, |search| {
                for_draws(search, &draws.owners(), |search| self.parts(search, &draws))
            })
            .map_err(|error| self.about_column(error, columns, rows))?
            .into_iter()
            .unzip();
        let explain = |(&row, span): (&usize, &Range<usize>)| {
            let answer = pooled(&answers[span.clone()], &draws.shares[span.clone()]);
            let prediction = self.value(answer.value);
            let vote = |&(class, votes): &(usize, f64)| (self.value(class as f64), votes);
            let mut votes: Vec<_> = answer.probabilities.iter().map(vote).collect();
            votes.sort_by(|a, b| {
                b.1.total_cmp(&a.1).then((b.0 == prediction).cmp(&(a.0 == prediction)))
            });

            let gather = |own: fn(&Parts) -> &[Part]| -> Vec<Part> {
                parts[span.clone()].iter().flat_map(own).copied().collect()
            };
            let (behind, market) = (gather(|own| &own.behind), gather(|own| &own.market));
            let shares = |parts: &[Part]| {
                let pairs = parts.iter().map(|&Part { row, draw, unadjusted, .. }| {
                    (row, draws.points[draw * width..][..width].into(), unadjusted.abs())
                });
                self.column_shares(geometry, pairs)
            };
            let (distance_shares, market_shares) = (shares(&behind), shares(&market));
            let behind = if span.len() > 1 { merged(behind) } else { behind };
            let mut market = if span.len() > 1 { merged(market) } else { market };
            market.truncate(self.market_size());
            let subject = Subject {
                cells: &|column| columns[column][row],
                point: &mean_point(&draws, span.clone(), width),
                shares: &market_shares,
                longitude: place.map(|[_, longitude]| longitude),
            };
            let grid = self.grid(&answer, &behind, &market, &subject, &shown)?;

            let neighbour = |Part { row, distance, weight, .. }| Comparable {
                id: store.ids[row],
                distance,
                weight,
                target: self.value(self.targets.values[row]),
                cells: shown.iter().map(|&column| store.value(column, row)).collect(),
            };
            let cell = |(&column, source): (&usize, &Option<&Column>)| match source {
                Some(source) if !columns[column][row].is_nan() => {
                    store.schema.fields[column].format.show(Value::of(&source.cells, row))
                }
                _ => Value::Missing,
            };
            let labels = store.roles.labels.iter().map(|_| Value::Missing);
            let findings = self.findings(queries, columns, &[row], &[answer])?;
            Ok(Explanation {
                target: self.target().0.into(),
                prediction,
                votes,
                columns: names.clone(),
                id_columns: store.roles.labels.len(),
                place: place.map(|place| place.map(position)),
                units: shown.iter().map(|&column| unit(column)).collect(),
                unit: self.unit(self.target().0).map(Into::into),
                query: labels.chain(store.roles.inputs.iter().zip(&sources).map(cell)).collect(),
                distance_shares: self.named_shares(&distance_shares),
                neighbours: behind.into_iter().map(neighbour).collect(),
                grid,
                is_far: findings.far_count() > 0,
                notes: findings.notes(),
                findings,
            })
        };
        let nanos = if self.adjusts() { 1e6 } else { 1e4 } * rows.len() as f64;
        self.index.executor()?.map(nanos, rows.iter().zip(&draws.spans), explain)
    }

    /// Each draw's answer, and the rows around it.
    fn parts(&self, search: FilteredSearch<'_>, draws: &Draws) -> Result<Vec<(Answer, Parts)>> {
        let size = self.market_size();
        let search = FilteredSearch { lists_rows: true, k: search.k.max(size), ..search };
        let members = Vec::from_iter(self.members().iter().map(|member| member.adjusted(0.0)));
        let unadjusted =
            (members != self.members()).then(|| self.settings.ensemble.with_members(members));
        let geometry = self.index.geometry()?;
        search.map(&draws.points, &|estimator, query| {
            let answer =
                Answer::new(estimator, query, Detail { probabilities: true, difficulty: false });
            let before = unadjusted.as_ref().map(|ensemble| {
                let mut estimator = LocalEstimator::new(ensemble, geometry);
                estimator.predict(query);
                estimator.weights
            });
            let (near, draw) = (query.near, query.number);
            let part = |at: usize, [weight, unadjusted]: [f64; 2]| Part {
                row: near.neighbours[at].row,
                draw,
                distance: near.neighbours[at].distance,
                weight: draws.shares[draw] * weight,
                unadjusted: draws.shares[draw] * unadjusted,
            };
            let weights = [&estimator.weights, before.as_ref().unwrap_or(&estimator.weights)]
                .map(|own| (own, own.iter().sum::<f64>()));
            let behind = (0..estimator.weights.len())
                .map(|at| part(at, weights.map(|(own, total)| own[at] / total)));
            // Triangular in the rank, since in many dimensions all distances are much the same.
            let kernel = |at: usize| 1.0 - near.ranks[at].before / size as f64;
            let market = (0..near.count_within(size).min(size))
                .map(|at| part(at, [near.row_weights[at] * kernel(at); 2]));
            (answer, Parts { behind: behind.collect(), market: market.collect() })
        })
    }
}

/// It is exact in the coordinates where the draws agree.
fn mean_point(draws: &Draws, span: Range<usize>, width: usize) -> Vec<f64> {
    let first = &draws.points[span.start * width..][..width];
    let mean = |(axis, first): (usize, &f64)| {
        let shift = |draw: usize| draws.shares[draw] * (draws.points[draw * width + axis] - first);
        first + span.clone().map(shift).sum::<f64>()
    };
    first.iter().enumerate().map(mean).collect()
}

/// One part for each row, the nearest first.
fn merged(parts: Vec<Part>) -> Vec<Part> {
    let mut rows = BTreeMap::new();
    for part in parts {
        let own = rows.entry(part.row).or_insert(Part { weight: 0.0, unadjusted: 0.0, ..part });
        own.unadjusted += part.unadjusted;
        (own.weight, own.distance) = (own.weight + part.weight, own.distance.min(part.distance));
    }
    let mut parts: Vec<Part> = rows.into_values().collect();
    parts.sort_by(|a, b| a.distance.total_cmp(&b.distance));
    parts
}
