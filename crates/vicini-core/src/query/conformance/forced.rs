//! Forces each of the engine's choices at run time, and asserts that it was taken. What a case must
//! be able to take is written out here, and not asked of the engine, so that a silent fall-back
//! fails.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::case::Case;
use super::data::Data;
use crate::index::{PlannerHints, Quantisation};
use crate::{Index, Metric, Path, Runtime};

/// Small enough that a table of 32 rows is split into buckets.
const BUCKET_ROWS: usize = 64;

/// The planner's own choice, and every other that the case's metric allows.
pub(super) fn every_choice(case: &Case) -> Vec<PlannerHints> {
    let on = |path| PlannerHints { path: Some(path), ..PlannerHints::default() };
    let is_monotonic =
        !matches!(case.metric, Metric::NanEuclidean | Metric::BrayCurtis | Metric::Boolean(_));
    let (filters, buckets) = ([Some(false), Some(true)], [None, Some(BUCKET_ROWS)]);
    let mut all = vec![PlannerHints::default()];
    all.extend(filters.map(|f32_filter| PlannerHints { f32_filter, ..on(Path::Brute) }));
    for bucket_rows in buckets.into_iter().filter(|_| is_monotonic) {
        let tree = PlannerHints { bucket_rows, ..on(Path::KdTree) };
        all.extend(filters.map(|f32_filter| PlannerHints { f32_filter, ..tree }));
        if case.columns == 1 && case.metric.takes_scales() {
            all.push(PlannerHints { bucket_rows, ..on(Path::Sorted) });
        }
    }
    for kind in [Quantisation::Int16, Quantisation::Int8, Quantisation::ScaledInt8] {
        let fits = kind != Quantisation::Int8 || case.columns <= Quantisation::MOST_INT8_COLUMNS;
        if fits && is_euclidean(case) {
            let ivf = PlannerHints { quantisation: Some(kind), ..on(Path::Ivf) };
            all.extend([false, true].map(|on| PlannerHints { several_lists: Some(on), ..ivf }));
        }
    }
    all
}

/// Whether the metric, or its proxy, is a plain sum of squares.
fn is_euclidean(case: &Case) -> bool {
    match case.metric {
        Metric::Euclidean | Metric::SquaredEuclidean => case.categories.is_empty(),
        Metric::Cosine | Metric::Correlation | Metric::Haversine | Metric::Mahalanobis(_) => true,
        Metric::Minkowski(p) => (2.0..2.25).contains(&p),
        _ => false,
    }
}

/// Whether the metric, or its proxy, is a norm, and on values of a size that `f32` can hold. `None`
/// where that depends on how the rows are embedded.
fn takes_f32_filter(case: &Case) -> Option<bool> {
    let is_norm = match case.metric {
        Metric::Mahalanobis(_) => return None,
        Metric::Cosine | Metric::Correlation | Metric::Haversine => return Some(true),
        Metric::Minkowski(p) => is_euclidean(case) || (1.0..1.25).contains(&p) || p >= 12.0,
        _ => case.metric.takes_categories(),
    };
    let largest = case.rows.iter().fold(0.0, |largest, value| value.abs().max(largest));
    Some(is_norm && (1e-20..1e30).contains(&largest) && has_scale(case))
}

fn has_scale(case: &Case) -> bool {
    case.scales.as_ref().is_none_or(|scales| scales.iter().any(|&scale| scale > 0.0))
}

#[track_caller]
pub(super) fn assert_built_as_forced(case: &Case, hints: PlannerHints, index: &Index, label: &str) {
    let (Some(path), plan, rows) = (hints.path, index.plan, index.distinct_rows()) else { return };
    assert_eq!((plan.path, plan.quantisation), (path, hints.quantisation), "{label}");
    if let (Some(is_wanted), Some(is_possible)) = (hints.f32_filter, takes_f32_filter(case)) {
        assert_eq!(plan.has_f32_filter, is_wanted && is_possible, "f32 filter, {label}");
    }
    if matches!(path, Path::KdTree | Path::Sorted) {
        let fewest = if hints.bucket_rows.is_some() { BUCKET_ROWS / 2 } else { 5750 };
        assert_eq!(plan.buckets >= 8, rows >= fewest, "{} buckets, {label}", plan.buckets);
    }
    // Centroids that coincide are merged, so only rows that surely differ must get several lists.
    let is_spread = matches!(case.data, Data::Uniform | Data::HeavyTails | Data::Clusters)
        && case.metric.takes_scales()
        && has_scale(case)
        && rows >= 8;
    match hints.several_lists {
        Some(false) => assert_eq!(plan.regions, 1, "lists, {label}"),
        Some(true) if is_spread => assert!(plan.regions > 1, "one list, {label}"),
        _ => {}
    }
}

/// A runtime that spreads even the smallest work over three threads.
pub(super) struct ForcedThreads(Arc<AtomicUsize>);

impl ForcedThreads {
    pub fn new() -> (Self, Runtime) {
        let (count, mut runtime) = (Arc::default(), Runtime::default().threads(3));
        runtime.forced_parallel = Some(Arc::clone(&count));
        (Self(count), runtime)
    }

    /// Whether any work has run in parallel since this was last asked.
    pub fn have_run(&self) -> bool {
        self.0.swap(0, Relaxed) > 0
    }

    /// Building is divided by bucket or by panel.
    #[track_caller]
    pub fn assert_built(&self, index: &Index, label: &str) {
        let has_panels = index.path() == Path::Ivf && index.distinct_rows() > 32;
        assert!(
            self.have_run() || !(index.plan.buckets > 1 || has_panels),
            "serial build, {label}"
        );
    }

    /// Searching is divided by query or, for a few queries that must read every row, by row.
    #[track_caller]
    pub fn assert_searched(&self, case: &Case, index: &Index, label: &str) {
        let is_divisible = match (index.path(), case.queries().len()) {
            // A query with no direction needs no search.
            _ if matches!(case.metric, Metric::Cosine | Metric::Correlation) => false,
            (Path::Brute | Path::Ivf, ..=12) => index.distinct_rows() > 1,
            (Path::Ivf, queries) => queries > 24,
            (_, queries) => queries > 2,
        };
        assert!(self.have_run() || !is_divisible, "serial search, {label}");
    }
}
