//! What fitting decides, and the answers that follow from it. Tuning uses this without a model.

use std::sync::Arc;

use vicini_core::neighbours::{DynamicIndex, FilteredSearch};
use vicini_core::predict::{Drift, Ensemble, Geometry, LocalEstimator, Member, Query};
use vicini_core::runtime::Executor;
use vicini_core::{Index, Metric, Result, Scale};

use crate::calibration::Difficulty;
use crate::data::{Classes, EARTH_RADIUS, Resources, Store, Vectors};
use crate::features::{self, Feature, Transform};
use crate::tempering::Tempering;
use crate::trend::{Response, Trend};

/// Everything that fitting decides. Adding and removing rows leaves it as it is.
#[derive(Clone, Debug)]
pub(crate) struct Settings {
    pub metric: Metric,
    /// `None` if the columns' weights were learned.
    pub scale: Option<Scale>,
    pub features: Vec<Feature>,
    pub ensemble: Ensemble,
    /// For a tuned model, how much larger errors on new rows are than validation suggests.
    pub optimism: Option<f64>,
    /// For a tuned classifier, how its votes become probabilities.
    pub tempering: Option<Tempering>,
    /// Those of its [specialists](crate::specialist), for later rows and for rows of a new entity.
    pub later: Option<Box<Settings>>,
    pub newcomers: Option<Box<Settings>>,
    /// Those of its [targets](crate::targets) after the first. All measure the same distance.
    pub other_targets: Vec<Settings>,
}

impl Settings {
    pub fn with_members(&self, members: Vec<Member>) -> Self {
        Self { ensemble: self.ensemble.with_members(members), ..self.clone() }
    }

    /// One for each target, of which the first holds the others.
    pub fn of_targets(mut each: Vec<Self>) -> Self {
        let first = each.remove(0);
        Self { other_targets: each, ..first }
    }

    pub fn each_target(&self) -> impl Iterator<Item = &Self> {
        [self].into_iter().chain(&self.other_targets)
    }

    pub fn trend(&self) -> Option<&Arc<Trend>> {
        self.features.iter().find_map(Feature::trend)
    }

    /// The latitude and the longitude of the feature that is a location.
    pub fn location(&self) -> Option<[usize; 2]> {
        self.features.iter().find_map(Feature::place)
    }

    /// Points the ensemble at the trend's coordinates, and at the present numbers of the classes.
    pub fn locate_drift(&mut self, store: &Store) {
        let coordinate = |wanted: usize| {
            let is_wanted = |feature: &Feature| matches!(feature.transform, Transform::Trend { output, shift: None, .. } if output == wanted);
            features::spans(&self.features)
                .find(|(feature, _)| is_wanted(feature))
                .map(|(_, span)| span.start)
        };
        self.ensemble.drift = match (self.trend().map(|trend| &trend.basis.response), coordinate(0))
        {
            (Some(Response::Identity { .. }), Some(coordinate)) => Drift::Difference(coordinate),
            (Some(Response::Log { .. }), Some(coordinate)) => Drift::Ratio(coordinate),
            (Some(Response::Classes { classes }), _) => {
                let own =
                    |value: &f64| coordinate(classes.iter().position(|class| class == value)?);
                Drift::Probabilities(Classes::of(store.target()).values.iter().map(own).collect())
            }
            _ => Drift::None,
        };
    }

    /// The same with another trend in place of its own.
    pub fn with_trend(&self, other: &Arc<Trend>) -> Self {
        let mut settings = self.clone();
        for feature in &mut settings.features {
            if let Transform::Trend { trend, .. } = &mut feature.transform {
                *trend = other.clone();
            }
        }
        settings
    }

    /// The columns that distance is measured by, in order.
    pub fn used_columns(&self) -> Vec<usize> {
        let plain = self.features.iter().filter(|feature| feature.trend().is_none());
        let mut used: Vec<usize> = plain.map(|feature| feature.column).collect();
        used.extend(self.location().into_iter().flatten());
        used.extend(self.trend().iter().flat_map(|trend| &trend.columns));
        for Feature { transform, .. } in &self.features {
            if let Transform::Residual { basis, .. } = transform {
                used.extend(basis.iter().map(|basis| basis.column));
            }
        }
        used.sort_unstable();
        used.dedup();
        used
    }

    /// An index on the features of the stored rows, or of only some `rows`.
    pub fn index_of(
        &self,
        store: &Store,
        rows: Option<&[u32]>,
        resources: &Resources,
    ) -> Result<DynamicIndex> {
        let Self { metric, features, .. } = self;
        let executor = Executor::new(&resources.runtime)?;
        let lone = store.lone_vector().map(|column| &store.columns[column].vectors);
        let points = match lone {
            Some(vectors) => vectors.floats().clone(),
            None => features::points(features, &store.borrowed(), 0..store.ids.len(), &executor)?,
        };
        let mut builder = Index::builder()
            .metric(metric.clone())
            .expect_k(self.ensemble.greatest_k())
            .expect_queries(resources.queries.unwrap_or(usize::MAX))
            .runtime(resources.runtime.clone());
        if metric.takes_scales() {
            let scales =
                features::spans(features).flat_map(|(feature, span)| span.map(|_| feature.scale));
            let categories = features::spans(features)
                .filter(|(feature, _)| feature.transform == Transform::Category);
            builder = builder
                .scales(scales.collect::<Vec<_>>())
                .categories(categories.map(|(_, span)| span.start).collect::<Vec<_>>());
        }
        let (columns, unit) = (
            features::coordinates(features),
            if *metric == Metric::Haversine { EARTH_RADIUS } else { 1.0 },
        );
        match rows.filter(|rows| rows.len() < store.ids.len()) {
            Some(rows) => DynamicIndex::of_subset(&builder, points, columns, rows, unit),
            None => {
                let index = builder
                    .build_with_largest(points.rows(columns)?, lone.map(Vectors::largest))?;
                Ok(DynamicIndex::new(index, points, unit))
            }
        }
    }

    /// A training row less `point` in each feature, scaled. For a vector or a location, the length of that difference.
    #[inline]
    pub fn differences(
        &self,
        geometry: Geometry<'_>,
        row: usize,
        point: &[f64],
    ) -> impl Iterator<Item = f64> {
        features::spans(&self.features).map(move |(feature, span)| {
            let difference = |coordinate| geometry.difference(row, point, coordinate);
            match feature.is_vector() || span.len() > 1 {
                true => features::norm(&self.metric, span.map(difference)),
                false => difference(span.start),
            }
        })
    }
}

/// One query's answer.
#[derive(Clone, Default)]
pub(crate) struct Answer {
    /// A number, or the number of a class. NaN if no row could be its neighbour.
    pub value: f64,
    pub difficulty: Difficulty,
    /// How far below 0 it would have been, had it not been held there.
    pub held: f64,
    /// Whether only one row could be its neighbour.
    pub is_lone: bool,
    /// For such a query, what the trend would have added to that row's target. It comes with `difficulty`.
    pub unapplied: f64,
    /// The distance to its nearest row.
    pub nearest: f64,
    /// For a query that lacks cells, the variance between the answers to its [draws](crate::impute).
    pub between_draws: f64,
    /// The classes of its neighbours, and their shares of the vote. See [`Model::fill_probabilities`](crate::Model::fill_probabilities).
    pub probabilities: Box<[(usize, f64)]>,
}

/// Which parts of an [`Answer`] to fill in beside its value.
#[derive(Clone, Copy, Default)]
pub(crate) struct Detail {
    pub difficulty: bool,
    pub probabilities: bool,
}

/// The answers for `points`, which lie one after another.
pub(crate) fn answers(
    mut search: FilteredSearch,
    points: &[f64],
    detail: Detail,
) -> Result<Vec<Answer>> {
    if detail.difficulty {
        search.k = search.k.max(Difficulty::K);
    }
    search.map(points, &|estimator, query| {
        let mut answer = Answer::new(estimator, query, detail);
        if detail.difficulty && answer.is_lone {
            answer.unapplied = lone_adjustment(&search, query);
            answer.difficulty.spread += answer.unapplied.abs();
        }
        answer
    })
}

/// How far the trend would move the target of a query's only neighbour. No weight on one row can do that.
fn lone_adjustment(search: &FilteredSearch<'_>, Query { point, near, .. }: Query<'_>) -> f64 {
    let Ensemble { drift, members, .. } = search.ensemble;
    let share: f64 = members.iter().map(|member| member.share * member.adjustment).sum();
    // Members that do not adjust may go with features that lack the drift's coordinate.
    let at = match *drift {
        Drift::Difference(at) | Drift::Ratio(at) if share > 0.0 => at,
        _ => return 0.0,
    };
    let own = search.index.points_of(&[near.neighbours[0].row as u32])[at];
    let factor = match drift {
        Drift::Ratio(_) => (near.targets[0] / own).clamp(0.0, 4.0),
        _ => 1.0,
    };
    Some(share * factor * (point[at] - own)).filter(|change| change.is_finite()).unwrap_or(0.0)
}

impl Answer {
    /// What its errors are calibrated from, and its quantiles lie around.
    pub fn centre(&self) -> f64 {
        self.value + self.unapplied
    }

    /// `estimator` then holds the weights behind it.
    #[inline]
    pub fn new(estimator: &mut LocalEstimator<'_>, query: Query<'_>, detail: Detail) -> Self {
        let mut answer = Answer { value: estimator.predict(query), ..Answer::default() };
        (answer.held, answer.nearest) = (estimator.held, query.near.nearest_distance());
        answer.is_lone = matches!(query.near.ranks[..], [only] if only.tied == 1.0);
        if detail.difficulty {
            answer.difficulty = Difficulty::of(query.near, &estimator.weights, answer.value);
        }
        if detail.probabilities {
            answer.probabilities = estimator.tally.votes[..].into();
        }
        answer
    }
}
