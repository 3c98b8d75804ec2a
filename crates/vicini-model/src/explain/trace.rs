//! Runs the textbook calculation on a model's rows: measure, sort, keep k, add up.

use foldhash::HashMap;
use vicini_core::predict::{LocalEstimator, Neighbourhood, Query, Task};
use vicini_core::statistics::add_term;
use vicini_core::{Error, Result, neighbours};

use super::{Measured, Step};
use crate::Model;
use crate::data::{Conformed, Frame, Value};
use crate::features::{Feature, Transform};
use crate::impute::pooled;
use crate::settings::{Answer, Detail};

impl Model {
    /// Predicts one query by measuring every row that passes the filters, and tells `observer` of each step.
    pub fn trace(&self, query: &Frame, observer: &mut dyn FnMut(Step<'_>)) -> Result<Value> {
        if query.row_count() != 1 {
            return Err(Error::parameter("the number of queries to trace", "1", query.row_count()));
        }
        // Refuses what prediction refuses, such as a query whose distances would overflow.
        if Value::of(&self.predict(query)?.values, 0) == Value::Missing {
            return Err(Error::parameter(
                "a query to trace",
                "one for which some row passes the filters",
                "this one",
            ));
        }
        let answering = self.answering(query)?;
        if !std::ptr::eq(answering, self) {
            return answering.trace(query, observer);
        }
        let columns = self.conform(query)?;
        let draws = self.draws(&columns, &[0])?;
        if self.imputed_columns(&columns, &[0])?.is_empty() {
            return Ok(self.value(self.trace_point(&columns, &draws.points, observer)?.value));
        }
        observer(Step::Imputed { draws: draws.shares.len() });
        let mut answers = Vec::new();
        for (point, &share) in draws.points.chunks(self.index.columns()).zip(&draws.shares) {
            let answer = match answers.is_empty() {
                true => self.trace_point(&columns, point, observer)?,
                false => self.trace_point(&columns, point, &mut |_| {})?,
            };
            observer(Step::Drawn { share, prediction: &self.value(answer.value) });
            answers.push(answer);
        }
        let prediction = self.value(pooled(&answers, &draws.shares).value);
        observer(Step::Pooled(&prediction));
        Ok(prediction)
    }

    fn trace_point(
        &self,
        query: &Conformed<'_>,
        point: &[f64],
        observer: &mut dyn FnMut(Step<'_>),
    ) -> Result<Answer> {
        let (settings, geometry) = (&self.settings, self.index.geometry()?);
        let coordinates: Vec<String> =
            settings.features.iter().map(|feature| self.coordinate_name(feature)).collect();
        observer(Step::Started { coordinates: &coordinates });

        let (mut scanned, near) = self.with_search(query, &[0], |search| search.scan(0, point));
        let shown =
            |&neighbours::Measured { neighbour, unrooted, .. }: &neighbours::Measured| Measured {
                row: self.store.ids[neighbour.row],
                reduced: unrooted,
                distance: neighbour.distance,
            };
        let order: Vec<Measured> = scanned.iter().map(shown).collect();
        scanned.sort_by_key(|measured| measured.neighbour.row);
        for measured in &scanned {
            if settings.metric.takes_scales() {
                let differences: Vec<f64> =
                    settings.differences(geometry, measured.neighbour.row, point).collect();
                observer(Step::Subtracted { row: shown(measured).row, differences: &differences });
            }
            observer(Step::Measured(shown(measured)));
        }
        observer(Step::Sorted(&order));

        let mut estimator = LocalEstimator::new(&settings.ensemble, geometry);
        let detail = Detail { probabilities: true, difficulty: false };
        let answer = Answer::new(&mut estimator, Query { number: 0, point, near: &near }, detail);
        self.add_up(&order, &near, &estimator.weights, observer);
        observer(Step::Decided(&self.value(answer.value)));
        Ok(answer)
    }

    /// The model that answers the first of `queries`: this one, or that [for later rows](Model::for_later_rows).
    pub fn answering(&self, queries: &Frame) -> Result<&Self> {
        let routes = self.routes(&self.conform(queries)?, 0..queries.row_count().min(1))?;
        Ok(routes.first().map_or(self, |&(model, _)| model))
    }

    /// Adds up the first neighbours, one for each of `weights`.
    fn add_up(
        &self,
        order: &[Measured],
        near: &Neighbourhood,
        weights: &[f64],
        observer: &mut dyn FnMut(Step<'_>),
    ) {
        let is_weighted = weights.iter().any(|&weight| weight != 1.0);
        observer(Step::Chosen { nearest: &order[..weights.len()], is_weighted });
        let (mut total, mut total_weight, mut tally) = (0.0, 0.0, HashMap::default());
        for ((&Measured { row, distance, .. }, &target), &weight) in
            order.iter().zip(&near.targets).zip(weights)
        {
            if is_weighted {
                observer(Step::Weighed { row, distance, weight });
            }
            if self.task() == Task::Classify {
                let votes = tally.entry(target as usize).or_insert(0.0);
                *votes += weight;
                observer(Step::Voted { row, class: &self.value(target), weight, votes: *votes });
            } else {
                (total, total_weight) = add_term((total, total_weight), (target, weight));
                observer(Step::Added { row, target, weight, total, total_weight });
            }
        }
    }

    fn coordinate_name(&self, Feature { column, transform, .. }: &Feature) -> String {
        let name = &self.store.columns[*column].name;
        match transform {
            Transform::Value { .. } | Transform::Category => name.clone(),
            Transform::Vector { is_unit: false, .. } => format!("{name} (length)"),
            Transform::Vector { .. } => format!("{name} (direction)"),
            Transform::Location { .. } => "location".into(),
            Transform::Missing => format!("{name} (missing)"),
            Transform::Rank { .. } => format!("{name} (rank)"),
            Transform::Fourier { .. } => format!("{name} (cycle)"),
            Transform::Trend { .. } => format!("{name} (trend)"),
            _ => format!("{name} (learned)"),
        }
    }
}
