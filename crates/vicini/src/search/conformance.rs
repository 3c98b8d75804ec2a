//! One suite for every path, instruction set and thread count: each must give a plain scan's rows
//! and distances, bit for bit.

use fastrand::Rng;

use super::screen::Code;
use super::{Index, Metric, Neighbour, Path};
use crate::{Rows, Runtime, SimdLevel};

#[derive(Clone, Copy, Debug)]
enum Data {
    Uniform,
    Ties,
    Duplicates,
    AllEqual,
    HugeOffset,
    HeavyTails,
    MixedScales,
    Clusters,
    NearTies,
    OneHot,
}

impl Data {
    const ALL: [Self; 10] = [
        Self::Uniform,
        Self::Ties,
        Self::Duplicates,
        Self::AllEqual,
        Self::HugeOffset,
        Self::HeavyTails,
        Self::MixedScales,
        Self::Clusters,
        Self::NearTies,
        Self::OneHot,
    ];

    fn row(self, random: &mut Rng, columns: usize) -> Vec<f64> {
        let mut family = Rng::with_seed(random.u64(..12));
        let hot = random.usize(..columns);
        let cell = |column: usize| match self {
            Self::Uniform => random.f64(),
            Self::Ties => f64::from(random.i8(-1..=2)),
            Self::Duplicates => f64::from(family.u8(..3)),
            Self::AllEqual => 0.1,
            Self::HugeOffset => 1.7e9 + 4.0 * random.f64(),
            Self::HeavyTails => (random.f64() - 0.5).powi(-5),
            Self::MixedScales => random.f64() * 1e4_f64.powi(column as i32 % 5 - 2),
            Self::Clusters => family.f64() * 1e3 + random.f64() * family.f64().powi(4),
            Self::NearTies => f64::from(random.u8(..2)) + random.f64() * 1e-13,
            Self::OneHot => f64::from(column == hot) * f64::from(random.i8(-9..9)),
        };
        (0..columns).map(cell).collect()
    }
}

#[derive(Debug)]
struct Case {
    metric: Metric,
    columns: usize,
    rows: Vec<f64>,
    queries: Vec<f64>,
    scales: Vec<f64>,
    single_precision: bool,
    k: usize,
}

impl Case {
    fn draw(seed: u64, data: Data, count: usize, columns: usize) -> Self {
        let random = &mut Rng::with_seed(seed);
        let single_precision = random.u8(..3) == 0;
        let mut rows: Vec<f64> = (0..count).flat_map(|_| data.row(random, columns)).collect();
        if single_precision {
            rows.iter_mut().for_each(|value| *value = f64::from(value.clamp(-1e30, 1e30) as f32));
        }
        let mut queries = Vec::new();
        for _ in 0..[1, 2, 7, 13, 45][random.usize(..5)] {
            let far = 10_f64.powi(random.i32(1..25));
            queries.extend(match random.u8(..6) {
                0 => rows[random.usize(..count) * columns..][..columns].to_vec(),
                1 => data
                    .row(random, columns)
                    .iter()
                    .map(|value| value + far * (random.f64() - 0.5))
                    .collect(),
                _ => data.row(random, columns),
            });
        }
        let scaled = random.u8(..3) == 0;
        let scale = |_| if scaled { [0.0, 0.3, 1.0, 77.7][random.usize(..4)] } else { 1.0 };
        let scales = (0..columns).map(scale).collect();
        let k = [1, 2, 5, 10, 15, 16, 31, 32, 63, 64, 100, count][random.usize(..12)].min(count);
        let metric = if random.u8(..4) == 0 { Metric::Manhattan } else { Metric::Euclidean };
        Self { metric, columns, rows, queries, scales, single_precision, k }
    }

    /// The definition, sharing no code with the library.
    fn plain_scan(&self, query: &[f64], skipped: Option<usize>, k: usize) -> Vec<Neighbour> {
        let key = |row: &[f64]| {
            let differences =
                row.iter().zip(query).zip(&self.scales).map(|((a, b), scale)| (a - b) * scale);
            match self.metric {
                Metric::Euclidean => {
                    differences.fold(0.0, |sum, difference| sum + difference * difference)
                }
                Metric::Manhattan => {
                    differences.fold(0.0, |sum, difference| sum + difference.abs())
                }
            }
        };
        let mut keys: Vec<(f64, usize)> =
            self.rows.chunks(self.columns).map(key).zip(0..).collect();
        keys.retain(|&(_, row)| Some(row) != skipped);
        keys.sort_by(|a, b| a.0.total_cmp(&b.0));
        let root = |key: f64| if self.metric == Metric::Euclidean { key.sqrt() } else { key };
        keys[..k].iter().map(|&(key, row)| Neighbour { row, distance: root(key) }).collect()
    }

    fn plans(&self) -> Vec<(Option<Path>, Option<Code>)> {
        let mut plans = vec![(None, None), (Some(Path::Scan), None), (Some(Path::Tree), None)];
        if self.columns == 1 {
            plans.push((Some(Path::Sorted), None));
        }
        if self.metric == Metric::Euclidean {
            plans.push((Some(Path::Screen), Some(Code::Word)));
            if self.columns <= Code::MOST_BYTE_COLUMNS {
                plans.push((Some(Path::Screen), Some(Code::Byte)));
            }
        }
        plans
    }

    fn index(&self, (path, code): (Option<Path>, Option<Code>), runtime: Runtime) -> Index {
        let mut builder =
            Index::builder().metric(self.metric.clone()).scales(&*self.scales).runtime(runtime);
        (builder.hints.path, builder.hints.code) = (path, code);
        let narrow: Vec<f32> = self.rows.iter().map(|&value| value as f32).collect();
        let rows = match self.single_precision {
            true => Rows::new(&narrow, self.columns),
            false => Rows::new(&self.rows, self.columns),
        };
        builder.build(rows.unwrap()).unwrap()
    }

    fn check(&self, label: &str) {
        let queries = self.queries.chunks(self.columns);
        let expected: Vec<_> = queries.map(|query| self.plain_scan(query, None, self.k)).collect();
        for plan in self.plans() {
            for level in SimdLevel::available() {
                for threads in [1, 3] {
                    let index = self.index(plan, Runtime::default().simd(level).threads(threads));
                    let found = index
                        .nearest(Rows::new(&self.queries, self.columns).unwrap(), self.k)
                        .unwrap();
                    for (query, expected) in expected.iter().enumerate() {
                        let found: Vec<_> = found.of(query).collect();
                        assert_eq!(
                            &found, expected,
                            "{label}, query {query}, {plan:?}, {level:?}, {threads} threads"
                        );
                    }
                }
            }
        }
    }
}

/// Each kind of data at each size. `VICINI_TEST_SEED` draws another set of cases.
fn check_sizes(sizes: &[(usize, usize)]) {
    let base: u64 = std::env::var("VICINI_TEST_SEED").map_or(0, |seed| seed.parse().unwrap());
    let cases = sizes.iter().flat_map(|size| Data::ALL.map(|data| (size, data)));
    for ((&(rows, columns), data), seed) in cases.zip(base * 1000..) {
        let case = Case::draw(seed, data, rows, columns);
        case.check(&format!("seed {seed}, {data:?}, {rows} x {columns}, k = {}", case.k));
    }
}

#[test]
fn row_counts_around_the_lane_and_node_widths() {
    let counts = [1, 2, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65, 255, 256, 257, 2047, 2049];
    check_sizes(&counts.map(|rows| (rows, [1, 2, 3, 6][rows % 4])));
}

#[test]
fn column_counts_around_the_lane_widths() {
    check_sizes(
        &[1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 33, 64, 129, 256, 257]
            .map(|columns| (300, columns)),
    );
}

#[test]
fn deep_trees_and_many_cells() {
    check_sizes(&[(9000, 1), (17_000, 2), (5000, 5), (4500, 20)]);
}

#[test]
fn leave_one_out_skips_a_row_by_its_number() {
    for (data, seed) in Data::ALL.into_iter().zip(0..) {
        let case = Case::draw(seed, data, 400, [1, 3, 18][seed as usize % 3]);
        let k = case.k.min(399);
        let rows = || case.rows.chunks(case.columns).enumerate();
        let expected: Vec<_> =
            rows().map(|(row, query)| case.plain_scan(query, Some(row), k)).collect();
        for plan in case.plans() {
            let index = case.index(plan, Runtime::default().threads(2));
            let found = index.leave_one_out(k).unwrap().neighbours().unwrap();
            for (row, values) in rows() {
                assert_eq!(found.of(row).collect::<Vec<_>>(), expected[row], "{data:?}, {plan:?}");
                assert_eq!(index.row(row).unwrap(), values);
            }
        }
    }
}

#[test]
fn an_index_can_be_searched_on_another_instruction_set() {
    let case = Case { metric: Metric::Euclidean, ..Case::draw(1, Data::Uniform, 900, 24) };
    let query = &case.queries[..case.columns];
    for plan in case.plans() {
        let index = case.index(plan, Runtime::default());
        let search = index.search(Rows::one(query), 7).unwrap();
        let found =
            search.runtime(Runtime::default().simd(SimdLevel::Baseline)).neighbours().unwrap();
        assert_eq!(found.of(0).collect::<Vec<_>>(), case.plain_scan(query, None, 7));
    }
}
