//! An index that rows can be added to and removed from.
//!
//! Most rows are in one large shard. Added rows go to a small second one, and removed rows are only
//! marked, until either grows enough to make rebuilding worth its cost.

use std::borrow::Cow;
use std::sync::OnceLock;

use super::waste::Waste;
use crate::error::Result;
use crate::index::{Index, IndexBuilder};
use crate::metric::Metric;
use crate::predict::Geometry;
use crate::rows::{Floats, Rows, Values};
use crate::runtime::Executor;

/// Training rows as points that can be searched, added to and removed from.
#[derive(Clone, Debug)]
pub struct DynamicIndex {
    /// One row after another, removed ones included.
    points: Floats,
    scales: Vec<f64>,
    is_category: Vec<bool>,
    /// What distances are multiplied by, such as the radius of the Earth.
    unit: f64,
    /// Empty until a row is removed.
    removed: Vec<bool>,
    removed_count: usize,
    /// If only some of the rows are searched, those.
    subset: Option<Vec<u32>>,
    /// Each index, with the number of its first row.
    pub(super) shards: Vec<(usize, Index)>,
    compacted: Compacted,
}

/// The same without the removed rows, and the time that searches have lost in passing over them.
#[derive(Clone, Debug, Default)]
struct Compacted {
    index: OnceLock<Box<DynamicIndex>>,
    waste: Waste,
}

impl DynamicIndex {
    /// `points` are the rows of `index`. Its distances are multiplied by `unit`.
    pub fn new(index: Index, points: Floats, unit: f64) -> Self {
        let IndexBuilder { scales, categories, .. } = &*index.builder;
        let mut is_category = vec![false; index.columns()];
        categories.iter().for_each(|&column| is_category[column] = true);
        Self {
            points,
            scales: scales.clone().unwrap_or_else(|| vec![1.0; index.columns()]),
            is_category,
            unit,
            removed: Vec::new(),
            removed_count: 0,
            subset: None,
            shards: vec![(0, index)],
            compacted: Compacted::default(),
        }
    }

    /// One that searches only these `rows` of `points`, which are in order. It is not for adding to.
    pub fn of_subset(
        builder: &IndexBuilder,
        points: Floats,
        columns: usize,
        rows: &[u32],
        unit: f64,
    ) -> Result<Self> {
        let index = builder.build(select(&points, columns, rows).rows(columns)?)?;
        Ok(Self { subset: Some(rows.into()), ..Self::new(index, points, unit) })
    }

    /// The number of the row at this position among those that are searched.
    #[inline]
    pub(super) fn row_of(&self, position: usize) -> usize {
        self.subset.as_ref().map_or(position, |rows| rows[position] as usize)
    }

    /// The points that are searched, by their positions.
    pub(super) fn searched_points(&self) -> Floats {
        let chosen = |rows: &Vec<u32>| select(&self.points, self.columns(), rows);
        self.subset.as_ref().map_or_else(|| self.points.clone(), chosen)
    }

    /// The rows that a search can find.
    pub(super) fn searched_rows(&self) -> Vec<u32> {
        let live = |rows: &Vec<u32>| {
            rows.iter().copied().filter(|&row| self.is_live(row as usize)).collect()
        };
        self.subset.as_ref().map_or_else(|| self.live_rows(), live)
    }

    /// The index to search, if this one is about to lose so many `nanos` in passing over removed rows.
    pub(super) fn compacted(&self, nanos: f64) -> Result<&Self> {
        let (Compacted { index, waste }, main) = (&self.compacted, self.main_shard());
        if index.get().is_none() && self.removed_count > 0 && waste.repays(nanos, main) {
            let (points, rows) = (self.points.clone(), self.searched_rows());
            let built = Self::of_subset(&main.builder, points, self.columns(), &rows, self.unit)?;
            index.get_or_init(|| built.into());
        }
        Ok(index.get().map_or(self, |index| index))
    }

    pub(super) fn main_shard(&self) -> &Index {
        &self.shards[0].1
    }

    /// For other work on the threads that it searches with.
    pub fn executor(&self) -> Result<Executor<'_>> {
        Executor::new(&self.main_shard().builder.runtime)
    }

    /// The rows, as local fits measure them.
    pub fn geometry(&self) -> Result<Geometry<'_>> {
        let Self { points, scales, is_category, .. } = self;
        let points = points.rows(self.columns())?;
        let is_l1 = self.main_shard().builder.metric == Metric::Manhattan;
        Ok(Geometry { points, scales, is_category, is_l1, level: self.executor()?.level() })
    }

    /// The number of columns.
    pub fn columns(&self) -> usize {
        self.scales.len()
    }

    /// The number of rows, removed ones included.
    pub fn slots(&self) -> usize {
        self.points.len() / self.columns()
    }

    /// How many of them are removed.
    pub fn removed_count(&self) -> usize {
        self.removed_count
    }

    /// The rows that are not removed, in order.
    pub fn live_rows(&self) -> Vec<u32> {
        (0..self.slots() as u32).filter(|&row| self.is_live(row as usize)).collect()
    }

    /// Whether a row is not removed.
    #[inline]
    pub fn is_live(&self, row: usize) -> bool {
        self.removed.get(row) != Some(&true)
    }

    /// One row's coordinates.
    pub fn point(&self, row: usize) -> Cow<'_, [f64]> {
        match self.points.slice(row * self.columns()..(row + 1) * self.columns()) {
            Values::F32(values) => values.iter().map(|&value| f64::from(value)).collect(),
            Values::F64(values) => values.into(),
        }
    }

    /// Those of several rows, one after another.
    pub fn points_of(&self, rows: &[u32]) -> Vec<f64> {
        let mut points = Vec::with_capacity(rows.len() * self.columns());
        rows.iter().for_each(|&row| points.extend_from_slice(&self.point(row as usize)));
        points
    }

    /// The distance from each of `rows` to the nearest row that differs from it, or 0 if none is near.
    pub fn distances_to_others(&self, rows: &[u32]) -> Result<Vec<f64>> {
        let points = self.points_of(rows);
        let found = self.main_shard().nearest_distinct(Rows::new(&points, self.columns())?, 2)?;
        let nearest = |query| found.distances(query).iter().find(|&&reduced| reduced > 0.0);
        let distance = |query| nearest(query).map_or(0.0, |&reduced| self.distance(reduced));
        Ok((0..rows.len()).map(distance).collect())
    }

    /// The distance between two rows.
    pub fn distance_between(&self, a: usize, b: usize) -> f64 {
        let (a, b) = (self.point(a), self.point(b));
        self.distance(self.main_shard().reduced_distance(&a, &b, &mut Vec::new()))
    }

    /// The distance that a reduced distance stands for.
    #[inline]
    pub(super) fn distance(&self, reduced: f64) -> f64 {
        self.main_shard().distance(reduced) * self.unit
    }

    /// Appends rows. Changes nothing if it fails.
    pub fn add(&mut self, points: &[f64]) -> Result<()> {
        let old_size = self.points.len();
        self.compacted = Compacted::default();
        self.points.extend(Values::F64(points));
        self.index_new_points().inspect_err(|_| self.points.resize(old_size))
    }

    /// For an owner that shares the points, and appends rows to them itself. It first sets no points,
    /// so that they grow without being copied, and then sets them all and has the new ones indexed.
    pub fn set_points(&mut self, points: Floats) {
        (self.points, self.compacted) = (points, Compacted::default());
    }

    /// Makes the points that were appended searchable. Changes nothing if it fails.
    pub fn index_new_points(&mut self) -> Result<()> {
        let shard = self.last_shard()?;
        self.shards.truncate(usize::from(shard.0 > 0));
        self.shards.push(shard);
        Ok(())
    }

    /// An index on the rows that the main shard lacks or, if they are many, on all the rows.
    fn last_shard(&self) -> Result<(usize, Index)> {
        let (main, all) = (self.main_shard(), self.points.rows(self.columns())?);
        let first = main.row_count();
        if all.len() - first <= 2 * first.isqrt() + 64
            && let Some(small) = main.build_further_shard(all.slice(first..all.len()))?
        {
            return Ok((first, small));
        }
        Ok((0, main.builder.build(all)?))
    }

    /// Marks a row as removed.
    pub fn remove(&mut self, row: usize) {
        self.compacted = Compacted::default();
        self.removed.resize(self.slots(), false);
        self.removed_count += usize::from(!std::mem::replace(&mut self.removed[row], true));
    }
}

fn select(points: &Floats, columns: usize, rows: &[u32]) -> Floats {
    let mut chosen = points.empty_like();
    for row in rows.iter().map(|&row| row as usize) {
        chosen.extend(points.slice(row * columns..(row + 1) * columns));
    }
    chosen
}
