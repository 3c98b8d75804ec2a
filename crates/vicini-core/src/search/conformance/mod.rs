//! One suite for every path, instruction set and thread count: each must give a plain scan's rows
//! and distances, bit for bit. `VICINI_TEST_SEED` draws another set of cases.

mod case;
mod data;

use fastrand::Rng;

use self::case::{Case, Plan};
use self::data::Data;
use crate::{
    BooleanMetric, Metric, Neighbour, Runtime, Search, SimdLevel, SparseIndex, SparseRows, Wanted,
};

fn seeds() -> impl Iterator<Item = u64> {
    std::env::var("VICINI_TEST_SEED").map_or(0, |seed| seed.parse::<u64>().unwrap()) * 1000..
}

#[track_caller]
fn assert_finds(search: &Search<'_>, expected: &[Vec<Neighbour>], label: &str) {
    let found = search.neighbours().unwrap();
    assert_eq!(found.query_count(), expected.len(), "{label}");
    for (query, expected) in expected.iter().enumerate() {
        assert_eq!(&found.of(query).collect::<Vec<_>>(), expected, "{label}, query {query}");
    }
}

/// Each kind of data at each size, with the metrics in turn.
fn for_each_case(metrics: &[Metric], sizes: &[(usize, usize)], check: impl Fn(&Case, &str)) {
    let cases = sizes.iter().flat_map(|&size| Data::ALL.map(|data| (size, data)));
    for (((size, data), metric), seed) in cases.zip(metrics.iter().cycle()).zip(seeds()) {
        let case = Case::draw(seed, metric.clone(), data, size);
        check(&case, &format!("seed {seed}, {metric:?}, {data:?}, {size:?}, {:?}", case.wanted));
    }
}

fn every_way(case: &Case, label: &str) {
    let expected = case.expected();
    for plan in case.plans() {
        for level in SimdLevel::available() {
            for threads in [1, 3] {
                let index = case.index(plan, Runtime::default().simd(level).threads(threads));
                let label = format!("{label}, {plan:?}, {level:?}, {threads} threads");
                assert_finds(
                    &index.search(case.queries(), case.wanted).unwrap(),
                    &expected,
                    &label,
                );
            }
        }
    }
}

const MAIN: [Metric; 4] =
    [Metric::Euclidean, Metric::Euclidean, Metric::Euclidean, Metric::Manhattan];

#[test]
fn row_counts_around_the_lane_and_node_widths() {
    let counts = [1, 2, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65, 255, 256, 257, 2047, 2049];
    for_each_case(&MAIN, &counts.map(|rows| (rows, [1, 2, 3, 6][rows % 4])), every_way);
}

#[test]
fn column_counts_around_the_lane_widths() {
    let counts = [1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 33, 64, 129, 256, 257];
    for_each_case(&MAIN, &counts.map(|columns| (200, columns)), every_way);
}

#[test]
fn deep_trees_and_many_cells() {
    for_each_case(&MAIN, &[(9000, 1), (17_000, 2), (5000, 5), (4500, 20)], every_way);
}

#[test]
fn a_tree_on_rows_that_outgrow_the_cache() {
    let mut case = Case::draw(0, Metric::Euclidean, Data::Clusters, (100_000, 3));
    case.wanted = Wanted::Nearest(10);
    let plan = Plan { path: Some(crate::Path::Tree), ..Plan::default() };
    let index = case.index(plan, Runtime::default().threads(2));
    assert_finds(&index.search(case.queries(), case.wanted).unwrap(), &case.expected(), "");
}

#[test]
fn large_k_among_many_rows() {
    for_each_case(&MAIN, &[(3000, 3), (1500, 40)], |case, label| {
        let wanted = match case.wanted {
            Wanted::NearestAndTied(k) => Wanted::NearestAndTied(64 + k % 300),
            _ => Wanted::Nearest(64 + case.queries.len() % 300),
        };
        every_way(&Case { wanted, ..case.clone() }, label);
    });
}

#[test]
fn repeated_queries_get_the_same_answers() {
    for data in [Data::Duplicates, Data::Ties, Data::AllEqual] {
        let case = Case::draw(1, Metric::Euclidean, data, (600, 2));
        every_way(&Case { queries: case.rows.clone(), ..case }, &format!("{data:?}"));
    }
}

#[test]
fn repeated_queries_get_the_same_answers_among_distinct_rows() {
    let case = Case::draw(1, Metric::Euclidean, Data::Uniform, (40, 2));
    let case = Case { queries: case.rows.repeat(110), wanted: Wanted::Nearest(3), ..case };
    let index = case.index(Plan::default(), Runtime::default().threads(1));
    assert_finds(&index.search(case.queries(), case.wanted).unwrap(), &case.expected(), "");
}

#[test]
fn other_formulas() {
    use Metric::*;
    let boolean =
        [BooleanMetric::Jaccard, BooleanMetric::RussellRao, BooleanMetric::Yule].map(Boolean);
    let mut metrics =
        vec![SquaredEuclidean, Chebyshev, NanEuclidean, Hamming, Canberra, BrayCurtis];
    metrics.extend(boolean);
    for_each_case(
        &metrics,
        &[(70, 1), (300, 1), (33, 2), (500, 2), (400, 3), (260, 4), (100, 9), (300, 12), (90, 35)],
        every_way,
    );
}

#[test]
fn metrics_searched_by_proxy() {
    let powers = [0.1, 0.5, 1.1, 1.5, 2.2, 2.9, 3.0, 7.5, 300.0].map(Metric::Minkowski);
    for_each_case(&powers, &[(200, 1), (300, 2), (150, 3), (60, 10)], every_way);
    for_each_case(
        &[Metric::Cosine, Metric::Correlation],
        &[(70, 1), (400, 2), (300, 5), (200, 24)],
        every_way,
    );
    for_each_case(&[Metric::Haversine], &[(40, 2), (500, 2)], every_way);

    // Full rank, singular, and indefinite.
    let random = &mut Rng::with_seed(1);
    let matrices = [(4, 0.0), (2, 0.0), (4, -0.5)].map(|(rank, shift)| {
        let factor: Vec<f64> = (0..4 * rank).map(|_| random.f64() - 0.3).collect();
        let product = |i: usize, j: usize| {
            (0..rank).map(|k| factor[i * rank + k] * factor[j * rank + k]).sum::<f64>()
        };
        Metric::Mahalanobis(
            (0..16).map(|at| product(at / 4, at % 4) + shift * f64::from(at % 5 == 0)).collect(),
        )
    });
    for_each_case(&matrices, &[(50, 4), (200, 4), (400, 4)], every_way);
}

#[test]
fn leave_one_out_skips_a_row_by_its_number() {
    let metrics = [Metric::Euclidean, Metric::Manhattan, Metric::Minkowski(3.0)];
    for_each_case(&metrics, &[(150, 1), (150, 3), (150, 18)], |case, label| {
        if matches!(case.wanted, Wanted::Nearest(150) | Wanted::NearestAndTied(150)) {
            let index = case.index(Plan::default(), Runtime::default());
            return assert!(index.leave_one_out(case.wanted).is_err());
        }
        let rows = || case.rows.chunks(case.columns).enumerate();
        let expected: Vec<_> =
            rows().map(|(row, query)| case.plain_scan(query, Some(row))).collect();
        for plan in case.plans() {
            let index = case.index(plan, Runtime::default().threads(2));
            assert_finds(&index.leave_one_out(case.wanted).unwrap(), &expected, label);
            rows().for_each(|(row, values)| assert_eq!(index.row(row).unwrap(), values));
        }
    });
}

#[test]
fn an_index_can_be_searched_on_another_instruction_set() {
    for_each_case(&[Metric::Euclidean], &[(900, 24)], |case, label| {
        for plan in case.plans() {
            let index = case.index(plan, Runtime::default());
            let search = index.search(case.queries(), case.wanted).unwrap();
            assert_finds(
                &search.runtime(Runtime::default().simd(SimdLevel::Baseline)),
                &case.expected(),
                label,
            );
        }
    });
}

#[test]
fn sparse_rows_give_the_dense_answer() {
    let compress = |values: &[f64], columns: usize| {
        let (mut starts, mut cell_columns, mut stored) = (vec![0], Vec::new(), Vec::new());
        for row in values.chunks(columns) {
            // Some zeros are stored, as arithmetic on sparse matrices leaves them.
            for (column, &value) in
                (0..).zip(row).filter(|&(column, &value)| value != 0.0 || column == 1)
            {
                cell_columns.push(column);
                stored.push(value);
            }
            starts.push(stored.len() as u64);
        }
        (starts, cell_columns, stored)
    };
    let metrics = [Metric::Euclidean, Metric::Manhattan, Metric::Cosine];
    let sizes = [
        (9, 1),
        (60, 3),
        (300, 8),
        (200, 40),
        (400, 60),
        (150, 90),
        (100, 300),
        (120, 200),
        (500, 100),
    ];
    for_each_case(&metrics, &sizes, |case, label| {
        let case = Case { scales: None, ..case.clone() };
        let (rows, queries) =
            (compress(&case.rows, case.columns), compress(&case.queries, case.columns));
        let rows = SparseRows::new(&rows.0, &rows.1, &rows.2, case.columns).unwrap();
        let queries = SparseRows::new(&queries.0, &queries.1, &queries.2, case.columns).unwrap();
        let (sparse, expected) =
            (SparseIndex::new(rows, &case.metric, Runtime::default()).unwrap(), case.expected());
        assert_finds(&sparse.search(queries, case.wanted).unwrap(), &expected, label);
        assert_finds(&sparse.search(case.queries(), case.wanted).unwrap(), &expected, label);
        let dense = case.index(Plan::default(), Runtime::default());
        assert_finds(&dense.search(queries, case.wanted).unwrap(), &expected, label);
    });
}
