//! One random search, and its answer by a plain scan.

use fastrand::Rng;

use super::data::Data;
use crate::index::PlannerHints;
use crate::metric::{Definition, Formula};
use crate::{Index, IndexBuilder, Metric, Neighbour, Rows, Runtime, Wanted};

#[derive(Clone, Debug)]
pub(super) struct Case {
    pub seed: u64,
    pub metric: Metric,
    pub data: Data,
    pub columns: usize,
    pub rows: Vec<f64>,
    pub queries: Vec<f64>,
    pub scales: Option<Vec<f64>>,
    pub categories: Vec<usize>,
    pub single_precision: bool,
    /// For [`Wanted::WithinEach`], its slice is empty and `radii` stands in.
    pub wanted: Wanted<'static>,
    pub radii: Vec<f64>,
}

/// One row's reduced distance from a query, and its distance.
#[derive(Clone, Copy)]
struct Measurement {
    row: usize,
    reduced: f64,
    distance: f64,
}

impl Case {
    pub fn draw(seed: u64, metric: Metric, data: Data, (count, columns): (usize, usize)) -> Self {
        let random = &mut Rng::with_seed(seed);
        let single_precision = random.u8(..3) == 0;
        let mut rows: Vec<f64> = (0..count).flat_map(|_| data.row(random, columns)).collect();
        if single_precision {
            rows.iter_mut().for_each(|value| *value = f64::from(value.clamp(-1e30, 1e30) as f32));
        }
        let mut queries = Vec::new();
        for _ in 0..[1, 2, 7, 13, 45][random.usize(..5)] {
            let (far, row) = (10_f64.powi(random.i32(1..25)), data.row(random, columns));
            queries.extend(match random.u8(..6) {
                0 => rows[random.usize(..count) * columns..][..columns].to_vec(),
                1 => row.iter().map(|value| value + far * (random.f64() - 0.5)).collect(),
                _ => row,
            });
        }
        if metric == Metric::NanEuclidean {
            let missing = rows.iter_mut().chain(&mut queries).filter(|_| random.u8(..3) == 0);
            missing.for_each(|value| *value = f64::NAN);
        }
        let scales = (metric.takes_scales() && random.u8(..3) == 0)
            .then(|| (0..columns).map(|_| [0.0, 0.3, 1.0, 77.7][random.usize(..4)]).collect());
        let (categories, radii, wanted) = (Vec::new(), Vec::new(), Wanted::Nearest(1));
        let case = Self {
            seed,
            metric,
            data,
            columns,
            rows,
            queries,
            scales,
            categories,
            single_precision,
            wanted,
            radii,
        };
        case.with_goal(random)
    }

    /// Each radius is one that some row lies on exactly, but for a few that take in none or all.
    fn with_goal(mut self, random: &mut Rng) -> Self {
        let count = self.row_count();
        let k = [1, 2, 5, 10, 15, 16, 31, 32, 63, 64, 100, count][random.usize(..12)].min(count);
        let radius = |query: &[f64]| match random.u8(..12) {
            0 => -1.0,
            1 => f64::INFINITY,
            _ => self.measure(query)[random.usize(..k)].distance,
        };
        self.radii = self.queries.chunks(self.columns).map(radius).collect();
        self.wanted = match random.u8(..6) {
            0 => Wanted::NearestAndTied(k),
            1 => Wanted::Within(self.measure(&self.queries[..self.columns])[k - 1].distance),
            2 => Wanted::WithinEach(&[]),
            _ => Wanted::Nearest(k),
        };
        self
    }

    /// Turns the first column, and some others, into categories. Queries have some that no row has.
    pub fn with_categories(mut self) -> Self {
        let random = &mut Rng::with_seed(self.seed);
        self.categories = (0..self.columns).filter(|&at| at == 0 || random.bool()).collect();
        for &column in &self.categories {
            let count = [2, 5, 300][random.usize(..3)];
            for (values, count) in [(&mut self.rows, count), (&mut self.queries, count + 2)] {
                let values = values[column..].iter_mut().step_by(self.columns);
                values.for_each(|value| *value = f64::from(random.u32(..count)));
            }
        }
        self.with_goal(random)
    }

    pub fn row_count(&self) -> usize {
        self.rows.len() / self.columns
    }

    pub fn queries(&self) -> Rows<'_> {
        Rows::new(&self.queries, self.columns).unwrap()
    }

    pub fn wanted(&self) -> Wanted<'_> {
        match self.wanted {
            Wanted::WithinEach(_) => Wanted::WithinEach(&self.radii),
            wanted => wanted,
        }
    }

    pub fn label(&self) -> String {
        let Self { seed, metric, data, columns, wanted, .. } = self;
        format!("seed {seed}, {metric:?}, {data:?}, {} x {columns}, {wanted:?}", self.row_count())
    }

    /// Every row, the nearest first. The norms share no code with the library.
    fn measure(&self, query: &[f64]) -> Vec<Measurement> {
        let scales = self.scales.clone().unwrap_or(vec![1.0; self.columns]);
        let largest = self.rows.iter().fold(0.0, |largest, value| value.abs().max(largest));
        let all = Rows::new(&self.rows, self.columns).unwrap();
        let Definition { fold, proxied } = self.metric.define(all, &scales, largest).unwrap();
        let formula = Formula::new(fold, scales.clone(), largest).unwrap();
        let measure = |(row, values): (usize, &[f64])| {
            let differences = (0..self.columns).map(|at| match self.categories.contains(&at) {
                true => f64::from(values[at] != query[at]) * scales[at],
                false => ((values[at] - query[at]) * scales[at]).abs(),
            });
            let reduced = match (&self.metric, &proxied) {
                (Metric::Euclidean | Metric::SquaredEuclidean, _) => {
                    differences.map(|d| d * d).sum()
                }
                (Metric::Manhattan, _) => differences.sum(),
                (Metric::Chebyshev, _) => differences.fold(0.0, f64::max),
                (_, Some(metric)) => metric.reference(values, query, &mut Vec::new()),
                (_, None) => formula.reference(values, query),
            };
            let distance = match (&self.metric, &proxied) {
                (Metric::Euclidean, _) => reduced.sqrt(),
                (Metric::SquaredEuclidean | Metric::Manhattan | Metric::Chebyshev, _) => reduced,
                (_, Some(metric)) => metric.distance(reduced),
                (_, None) => formula.distance(reduced),
            };
            Measurement { row, reduced, distance }
        };
        let mut all: Vec<_> = self.rows.chunks(self.columns).enumerate().map(measure).collect();
        all.sort_by(|a, b| a.reduced.total_cmp(&b.reduced));
        all
    }

    /// Each query's neighbours. With `leaves_one_out`, query `i` may not have row `i`.
    pub fn expected(&self, leaves_one_out: bool) -> Vec<Vec<Neighbour>> {
        let neighbours = |(number, query): (usize, &[f64])| {
            let mut all = self.measure(query);
            all.retain(|measured| !leaves_one_out || measured.row != number);
            let within =
                |radius: f64| all.partition_point(|at| at.distance <= radius.min(f64::MAX));
            let count = match self.wanted() {
                Wanted::Nearest(k) => k,
                Wanted::NearestAndTied(k) => {
                    all.partition_point(|at| at.reduced <= all[k - 1].reduced)
                }
                Wanted::Within(radius) => within(radius),
                Wanted::WithinEach(radii) => within(radii[number]),
            };
            all[..count].iter().map(|at| Neighbour { row: at.row, distance: at.distance }).collect()
        };
        self.queries.chunks(self.columns).enumerate().map(neighbours).collect()
    }

    pub fn builder(&self, hints: PlannerHints, runtime: Runtime) -> IndexBuilder {
        let mut builder = Index::builder().metric(self.metric.clone()).runtime(runtime);
        (builder.hints, builder.scales) = (hints, self.scales.clone());
        builder.categories(&*self.categories)
    }

    /// An index on some `values` of the rows, in the case's precision.
    pub fn build(&self, builder: &IndexBuilder, values: &[f64]) -> Index {
        let narrow: Vec<f32> = values.iter().map(|&value| value as f32).collect();
        let rows = match self.single_precision {
            true => Rows::new(&narrow, self.columns),
            false => Rows::new(values, self.columns),
        };
        builder.build(rows.unwrap()).unwrap()
    }

    pub fn index(&self, hints: PlannerHints, runtime: Runtime) -> Index {
        self.build(&self.builder(hints, runtime), &self.rows)
    }
}
