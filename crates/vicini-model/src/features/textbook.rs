//! The features that need no tuning: each input column, scaled.

use vicini_core::knn::scale_factors;
use vicini_core::runtime::Executor;
use vicini_core::statistics::{quantile, sorted};
use vicini_core::{Error, Metric, Result, Rows, Scale};

use super::transform::{Feature, Transform};
use super::{location, vector};
use crate::data::{Kind, SECONDS_PER_DAY, Store};

/// The metric between points, when the user asks for `metric`. Beside other inputs, cosine distance
/// is for each vector by itself: the Euclidean distance between unit vectors orders them the same.
/// Haversine distance is then for the [location](super::location) by itself, in the same way.
pub(crate) fn point_metric(store: &Store, metric: Metric) -> Metric {
    let is_mixed = store.has_vectors() && store.lone_vector().is_none();
    match metric {
        Metric::Cosine if is_mixed => Metric::Euclidean,
        Metric::Haversine if store.roles.inputs.len() > 2 => Metric::Euclidean,
        metric => metric,
    }
}

/// The features of textbook kNN: one for each input column, or for a latitude and a longitude together.
pub(crate) fn textbook(
    store: &Store,
    scale: Scale,
    metric: &Metric,
    executor: &Executor,
) -> Result<Vec<Feature>> {
    let (is_cosine, metric) = (*metric == Metric::Cosine, &point_metric(store, metric.clone()));
    let feature = |&column: &usize| {
        let kept = &store.columns[column];
        if kept.kind == Kind::Vector {
            return vector::feature(store, column, (scale, metric), is_cosine, executor);
        } else if kept.is_nominal() {
            if !metric.takes_categories() {
                return Err(Error::TextNotMeasurable {
                    name: kept.name.clone(),
                    metric: metric.name(),
                });
            }
            // Two rows of a standardised number column are typically this far apart.
            let scale = if scale == Scale::Standard { std::f64::consts::SQRT_2 } else { 1.0 };
            return Ok(Feature { column, transform: Transform::Category, scale });
        }
        let mut present = present(&kept.values);
        let factor = match (scale, kept.kind) {
            (Scale::None, Kind::Date) => SECONDS_PER_DAY.recip(),
            _ => scale_factors(scale, Rows::new(&present, 1)?, executor)?[0],
        };
        let fill = quantile(&mut present, 0.5);
        let (origin, factor, scale) = match metric {
            Metric::Haversine => (0.0, 1_f64.to_radians(), 1.0),
            _ if metric.takes_scales() => (0.0, 1.0, factor),
            // An angle depends on where the origin is, so scaling must move the rows themselves.
            _ if scale == Scale::None => (0.0, factor, 1.0),
            // Summed in sorted order, so that the order of the rows cannot matter.
            _ => (sorted(present.clone()).iter().sum::<f64>() / present.len() as f64, factor, 1.0),
        };
        Ok(Feature { column, transform: Transform::Value { fill, origin, factor }, scale })
    };
    let nanos = 20.0 * (store.ids.len() * store.roles.inputs.len()) as f64;
    // A vector shares the threads out over its rows.
    let nanos = if store.has_vectors() { 0.0 } else { nanos };
    let mut features = executor.map(nanos, store.roles.inputs.iter(), feature)?;
    if let Some(place @ [latitude, longitude]) = location::wanted(store) {
        let location = location::feature(store, place, scale, executor)?;
        features.retain(|own| own.column != longitude);
        features
            .iter_mut()
            .filter(|own| own.column == latitude)
            .for_each(|own| *own = location.clone());
    }
    with_given_weights(features, store, metric)
}

/// Multiplies each feature by any weight that the user gave its column, and drops those of weight 0.
fn with_given_weights(
    mut features: Vec<Feature>,
    store: &Store,
    metric: &Metric,
) -> Result<Vec<Feature>> {
    if let (Metric::Haversine, [(name, _), ..]) = (metric, &store.options.column_weights[..]) {
        let expected = "left out when haversine distance has no other column to be weighed against";
        return Err(Error::parameter("column weights", expected, format!("given for {name:?}")));
    }
    features.retain(|own| own.place().is_some() || !store.is_weightless(own.column));
    for feature in &mut features {
        let weight = store.given_weight(feature.column);
        if let Some([_, longitude]) = feature.place()
            && (weight != store.given_weight(longitude) || weight == Some(0.0))
        {
            let expected = "equal and above 0, under haversine distance";
            return Err(Error::parameter(
                "the weights of latitude and longitude",
                expected,
                "as given",
            ));
        }
        let Some(weight) = weight else { continue };
        match &mut feature.transform {
            Transform::Value { factor, .. } if !metric.takes_scales() => *factor *= weight,
            _ => feature.scale *= weight,
        }
    }
    Ok(features)
}

/// The values that are not missing, or a single 0 if there are none.
pub(crate) fn present(values: &[f64]) -> Vec<f64> {
    let mut present = Vec::with_capacity(values.len());
    present.extend(values.iter().filter(|value| !value.is_nan()));
    present.resize(present.len().max(1), 0.0);
    present
}
