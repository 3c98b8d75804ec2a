//! The training rows as points that can be searched, added to and removed from.
//!
//! Most rows are in one large index. Added rows go to a small second one, and removed rows are only
//! marked, until either grows enough to make rebuilding worth its cost.

use super::features::{Feature, Transform};
use super::options::{Metric, Resources};
use super::votes::Votes;
use crate::error::Result;
use crate::predict::Geometry;
use crate::runtime::Crew;
use crate::{Index, IndexBuilder, Rows};

/// The mean radius of the Earth, in kilometres.
const EARTH_RADIUS: f64 = 6371.0088;

pub(super) struct Space {
    pub metric: Metric,
    pub scales: Vec<f64>,
    is_category: Vec<bool>,
    /// A power of two that is in the indexes' scales, so that tiny data's squares do not underflow.
    unit: f64,
    pub points: Vec<f64>,
    pub votes: Votes,
    /// Empty until a row is removed.
    removed: Vec<bool>,
    pub removed_count: usize,
    builder: IndexBuilder,
    /// Each index, with the position of its first row.
    pub parts: Vec<(usize, Index)>,
}

impl Space {
    pub fn new(
        metric: Metric,
        features: &[Feature],
        points: Vec<f64>,
        votes: Votes,
        k: usize,
        resources: &Resources,
    ) -> Result<Self> {
        let scales: Vec<f64> = features.iter().map(|feature| feature.scale).collect();
        let is_category: Vec<bool> =
            features.iter().map(|feature| feature.transform == Transform::Category).collect();
        let scaled = points.chunks(scales.len()).flat_map(|point| point.iter().zip(&scales));
        let unit =
            match scaled.fold(0.0, |largest, (value, scale)| (value * scale).abs().max(largest)) {
                0.0 | 1e-50.. => 1.0,
                largest => 2_f64.powi(-libm::ilogb(largest).clamp(-1000, 1000)),
            };
        // Keys from two indexes must compare as they do within one, so neither takes a root.
        let (measure, is_scaled) = match metric {
            Metric::Euclidean => (crate::Metric::SquaredEuclidean, true),
            Metric::Manhattan => (crate::Metric::Manhattan, true),
            Metric::Chebyshev => (crate::Metric::Chebyshev, true),
            Metric::Cosine => (crate::Metric::Cosine, false),
            Metric::Haversine => (crate::Metric::Haversine, false),
        };
        let mut builder =
            Index::builder().metric(measure).expect_k(k).runtime(resources.runtime.clone());
        builder = builder.expect_queries(resources.queries.unwrap_or(usize::MAX));
        if is_scaled {
            builder = builder.scales(scales.iter().map(|scale| scale * unit).collect::<Vec<_>>());
            builder.categories =
                (0..scales.len()).filter(|&feature| is_category[feature]).collect();
        }
        let parts = vec![(0, builder.build(Rows::new(&points, scales.len())?)?)];
        let unit = if is_scaled { unit } else { 1.0 };
        Ok(Self {
            metric,
            scales,
            is_category,
            unit,
            points,
            votes,
            removed: Vec::new(),
            removed_count: 0,
            builder,
            parts,
        })
    }

    pub fn crew(&self) -> Result<Crew<'_>> {
        Crew::new(&self.builder.runtime)
    }

    pub fn geometry(&self, crew: &Crew) -> Geometry<'_> {
        let adds_gaps = self.metric == Metric::Manhattan;
        Geometry {
            points: &self.points,
            scales: &self.scales,
            is_category: &self.is_category,
            adds_gaps,
            level: crew.level(),
        }
    }

    /// Counting removed rows.
    pub fn positions(&self) -> usize {
        self.votes.targets.len()
    }

    pub fn live_rows(&self) -> Vec<u32> {
        (0..self.positions() as u32).filter(|&row| self.is_live(row as usize)).collect()
    }

    #[inline]
    pub fn is_live(&self, row: usize) -> bool {
        self.removed.get(row) != Some(&true)
    }

    pub fn point(&self, row: usize) -> &[f64] {
        &self.points[row * self.scales.len()..][..self.scales.len()]
    }

    pub fn points_of(&self, rows: &[u32]) -> Vec<f64> {
        rows.iter().flat_map(|&row| self.point(row as usize)).copied().collect()
    }

    /// The distance from each of `rows` to the nearest row that differs from it, or 0 if none is near.
    pub fn distances_to_others(&self, rows: &[u32]) -> Result<Vec<f64>> {
        let points = self.points_of(rows);
        let found = self.parts[0]
            .1
            .search_distinct(Rows::new(&points, self.scales.len())?, 2)?
            .neighbours()?;
        let nearest = |query| {
            found
                .distances(query)
                .iter()
                .find(|&&key| key > 0.0)
                .map_or(0.0, |&key| self.distance(key))
        };
        Ok((0..rows.len()).map(nearest).collect())
    }

    #[inline]
    pub fn distance(&self, key: f64) -> f64 {
        match self.metric {
            Metric::Euclidean => key.sqrt() * self.unit.recip(),
            Metric::Haversine => key * EARTH_RADIUS,
            _ => key * self.unit.recip(),
        }
    }

    /// Changes nothing if it fails.
    pub fn add(&mut self, points: &[f64], votes: Votes) -> Result<()> {
        let (columns, old_size) = (self.scales.len(), self.points.len());
        self.points.extend_from_slice(points);
        let indexed = self.parts[0].1.row_count();
        let is_small = self.points.len() / columns - indexed <= 2 * indexed.isqrt() + 64;
        let (first, builder) = match is_small {
            true => (indexed, self.builder.clone().expect_queries(0)),
            false => (0, self.builder.clone()),
        };
        let index = Rows::new(&self.points[first * columns..], columns)
            .and_then(|rows| builder.build(rows));
        let index = index.inspect_err(|_| self.points.truncate(old_size))?;
        self.parts.truncate(usize::from(is_small));
        self.parts.push((first, index));
        self.votes.targets.extend(votes.targets);
        self.votes.weights.extend(votes.weights);
        Ok(())
    }

    pub fn remove(&mut self, row: usize) {
        self.removed.resize(self.positions(), false);
        self.removed_count += usize::from(!std::mem::replace(&mut self.removed[row], true));
    }
}
