//! One random search, and its answer by a plain scan.

use fastrand::Rng;

use super::data::Data;
use crate::search::metric::{Definition, Formula};
use crate::search::screen::Code;
use crate::{Index, Metric, Neighbour, Path, Rows, Runtime, Wanted};

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Plan {
    pub path: Option<Path>,
    pub code: Option<Code>,
    pub sketch: Option<bool>,
}

#[derive(Clone, Debug)]
pub(super) struct Case {
    pub metric: Metric,
    pub columns: usize,
    pub rows: Vec<f64>,
    pub queries: Vec<f64>,
    pub scales: Option<Vec<f64>>,
    pub single_precision: bool,
    pub wanted: Wanted<'static>,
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
            rows.iter_mut()
                .chain(&mut queries)
                .filter(|_| random.u8(..3) == 0)
                .for_each(|value| *value = f64::NAN);
        }
        let scales = (metric.takes_scales() && random.u8(..3) == 0)
            .then(|| (0..columns).map(|_| [0.0, 0.3, 1.0, 77.7][random.usize(..4)]).collect());
        let k = [1, 2, 5, 10, 15, 16, 31, 32, 63, 64, 100, count][random.usize(..12)].min(count);
        let mut case = Self {
            metric,
            columns,
            rows,
            queries,
            scales,
            single_precision,
            wanted: Wanted::Nearest(k),
        };
        case.wanted = match random.u8(..4) {
            0 => Wanted::NearestAndTied(k),
            // A radius that some row lies on exactly.
            1 => Wanted::Within(case.plain_scan(&case.queries[..columns], None)[k - 1].distance),
            _ => case.wanted,
        };
        case
    }

    pub fn queries(&self) -> Rows<'_> {
        Rows::new(&self.queries, self.columns).unwrap()
    }

    /// Every row's key and distance. The two main metrics share no code with the library.
    fn measure(&self, query: &[f64]) -> Vec<(f64, f64)> {
        let scales = self.scales.clone().unwrap_or(vec![1.0; self.columns]);
        let largest = self.rows.iter().fold(0.0, |largest, value| value.abs().max(largest));
        let all = Rows::new(&self.rows, self.columns).unwrap();
        let Definition { fold, judge } = self.metric.define(all, &scales, largest).unwrap();
        let formula = Formula::new(fold, scales.clone(), largest).unwrap();
        let with_distance = |key: f64, distance: &dyn Fn(f64) -> f64| (key, distance(key));
        let measure = |row: &[f64]| {
            let gaps = row.iter().zip(query).zip(&scales).map(|((x, q), scale)| (x - q) * scale);
            match (&self.metric, &judge) {
                (Metric::Euclidean, _) => {
                    with_distance(gaps.fold(0.0, |sum, gap| sum + gap * gap), &f64::sqrt)
                }
                (Metric::Manhattan, _) => {
                    with_distance(gaps.fold(0.0, |sum, gap| sum + gap.abs()), &|key| key)
                }
                (_, Some(judge)) => with_distance(judge.key(row, query, &mut Vec::new()), &|key| {
                    judge.distance(key)
                }),
                (_, None) => with_distance(formula.key(row, query), &|key| formula.distance(key)),
            }
        };
        self.rows.chunks(self.columns).map(measure).collect()
    }

    pub fn plain_scan(&self, query: &[f64], skipped: Option<usize>) -> Vec<Neighbour> {
        let mut all: Vec<_> = self.measure(query).into_iter().zip(0..).collect();
        all.retain(|&(_, row)| Some(row) != skipped);
        all.sort_by(|(a, _), (b, _)| a.0.total_cmp(&b.0));
        let count = match self.wanted {
            Wanted::Nearest(k) => k,
            Wanted::NearestAndTied(k) => {
                all.iter().filter(|((key, _), _)| *key <= all[k - 1].0.0).count()
            }
            Wanted::Within(radius) => all
                .iter()
                .filter(|((_, distance), _)| distance.is_finite() && *distance <= radius)
                .count(),
            Wanted::WithinEach(_) => unreachable!("never drawn"),
        };
        all[..count].iter().map(|&((_, distance), row)| Neighbour { row, distance }).collect()
    }

    pub fn expected(&self) -> Vec<Vec<Neighbour>> {
        self.queries.chunks(self.columns).map(|query| self.plain_scan(query, None)).collect()
    }

    /// The planner's choice, and every path that the metric can take.
    pub fn plans(&self) -> Vec<Plan> {
        let mut plans = vec![Plan::default()];
        for path in [Path::Scan, Path::Sorted, Path::Tree, Path::Screen] {
            let plan = Plan { path: Some(path), ..Plan::default() };
            if self.index(plan, Runtime::default().threads(1)).path() != path {
                continue;
            }
            let fits = |code: &Code| *code != Code::Byte || self.columns <= Code::MOST_BYTE_COLUMNS;
            let codes = [Code::Word, Code::Byte, Code::ScaledByte].into_iter().filter(fits);
            match path {
                Path::Sorted => plans.push(plan),
                Path::Screen => plans.extend(codes.map(|code| Plan { code: Some(code), ..plan })),
                _ => plans.extend([false, true].map(|on| Plan { sketch: Some(on), ..plan })),
            }
        }
        plans
    }

    pub fn index(&self, Plan { path, code, sketch }: Plan, runtime: Runtime) -> Index {
        let mut builder = Index::builder().metric(self.metric.clone()).runtime(runtime);
        if let Some(scales) = &self.scales {
            builder = builder.scales(&**scales);
        }
        (builder.hints.path, builder.hints.code, builder.hints.sketch) = (path, code, sketch);
        let narrow: Vec<f32> = self.rows.iter().map(|&value| value as f32).collect();
        let rows = match self.single_precision {
            true => Rows::new(&narrow, self.columns),
            false => Rows::new(&self.rows, self.columns),
        };
        builder.build(rows.unwrap()).unwrap()
    }
}
