//! Runs the textbook calculation of [`crate::trace`] on a model's rows.

use super::Model;
use super::features::{self, Feature, Transform};
use super::options::{Metric, Task};
use crate::error::{Error, Result};
use crate::frame::Frame;
use crate::predict::Voter;
use crate::trace::{Calculation, Ruler, Step};
use crate::value::Value;

impl Model {
    /// Predicts one query by measuring every row, and tells `observer` of each step.
    pub fn trace(&self, query: &Frame, observer: &mut dyn FnMut(Step<'_>)) -> Result<Value> {
        if query.row_count() != 1 {
            return Err(Error::parameter("the number of queries to trace", "1", query.row_count()));
        }
        // Refuses what prediction refuses, such as a query whose distances would overflow.
        self.predict(query)?;
        let Self { settings, space, store, .. } = self;
        let query =
            features::encode(&settings.features, &self.conform(query)?.0, 0..1, &space.crew()?)?;
        let coordinates: Vec<String> =
            settings.features.iter().map(|feature| self.coordinate_name(feature)).collect();
        observer(Step::Started { coordinates: &coordinates });

        let mut calculation = Calculation {
            ruler: self.ruler()?,
            points: &space.points,
            ids: &store.ids,
            query: &query,
            observer,
        };
        let voters = space.live_rows().into_iter().map(|row| row as usize).map(|row| Voter {
            row,
            target: space.votes.targets[row],
            weight: space.votes.weight(row),
            rows: 1.0,
            ..Voter::default()
        });
        let (order, near) = calculation.rank(voters, settings.greatest_k(), settings.ties);
        let (mut cook, mut ballot) = settings.cooks(space, &settings.recipes)?();
        let weights = cook.blend(&query, &near);
        let class = |target| (settings.task == Task::Classify).then(|| self.value(target));
        calculation.add_up(&order, &near.voters, weights, class);
        let prediction = self.value(settings.decide(&near, weights, &mut ballot));
        (calculation.observer)(Step::Decided(&prediction));
        Ok(prediction)
    }

    fn ruler(&self) -> Result<Ruler> {
        let metric = match self.settings.metric {
            Metric::Euclidean => crate::Metric::Euclidean,
            Metric::Manhattan => crate::Metric::Manhattan,
            Metric::Chebyshev => crate::Metric::Chebyshev,
            Metric::Cosine => crate::Metric::Cosine,
            Metric::Haversine => crate::Metric::Haversine,
        };
        let features = &self.settings.features;
        let categories =
            (0..features.len()).filter(|&at| features[at].transform == Transform::Category);
        let space = &self.space;
        Ruler::new(&metric, &space.points, &space.scales, categories.collect(), space.distance(1.0))
    }

    fn coordinate_name(&self, Feature { column, transform, .. }: &Feature) -> String {
        let name = &self.store.columns[*column].name;
        match transform {
            Transform::Value { .. } | Transform::Category => name.clone(),
            Transform::Missing => format!("{name} (missing)"),
            Transform::Rank { .. } => format!("{name} (rank)"),
            Transform::Cycle { .. } => format!("{name} (cycle)"),
            _ => format!("{name} (learned)"),
        }
    }
}
