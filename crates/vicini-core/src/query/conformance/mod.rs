//! One suite for every algorithm, instruction set and thread count: each must give a plain scan's
//! rows and distances, bit for bit. `VICINI_TEST_SEED` draws another set of cases.
//!
//! The engine has no behaviour of its own under test. Choices that only large tables would lead to
//! are [`forced`] at run time, and a few tests are large enough to cross the real thresholds.

mod case;
mod data;
mod forced;

use fastrand::Rng;

use self::case::Case;
use self::data::Data;
use self::forced::{ForcedThreads, assert_built_as_forced, every_choice};
use crate::index::PlannerHints;
use crate::{BooleanMetric, Error, Metric, Neighbour, Path, Rows, Runtime, Search, SimdLevel};
use crate::{SparseIndex, SparseRows, Wanted, shards};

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
fn for_each_case(metrics: &[Metric], sizes: &[(usize, usize)], check: impl Fn(Case)) {
    let cases = sizes.iter().flat_map(|&size| Data::ALL.map(|data| (size, data)));
    for (((size, data), metric), seed) in cases.zip(metrics.iter().cycle()).zip(seeds()) {
        check(Case::draw(seed, metric.clone(), data, size));
    }
}

/// Every choice on every instruction set, which take turns at one thread and at three.
fn every_way(case: Case) {
    let expected = case.expected(false);
    for hints in every_choice(&case) {
        for (level, turn) in SimdLevel::available().into_iter().zip(case.seed..) {
            let ((threads, runtime), is_parallel) = (ForcedThreads::new(), turn % 2 == 0);
            let runtime = if is_parallel { runtime } else { runtime.threads(1) }.simd(level);
            let label = format!("{}, {hints:?}, {runtime:?}", case.label());
            let index = case.index(hints, runtime);
            assert_built_as_forced(&case, hints, &index, &label);
            if is_parallel {
                threads.assert_built(&index, &label);
            }
            assert_finds(&index.search(case.queries(), case.wanted()).unwrap(), &expected, &label);
            match is_parallel {
                true => threads.assert_searched(&case, &index, &label),
                false => assert!(!threads.have_run(), "{label}"),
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
    for_each_case(&MAIN, &counts.map(|columns| (130, columns)), every_way);
}

#[test]
fn deep_trees_and_many_lists() {
    for_each_case(&MAIN, &[(9000, 1), (17_000, 2), (5000, 5), (2500, 20)], every_way);
}

/// Nothing is forced here, so these are the plans that a user gets.
#[test]
fn the_planner_reaches_each_choice_by_itself() {
    // The algorithm, whether it has an f32 filter, its buckets, and whether it has several regions.
    let shapes = [
        (Metric::Euclidean, Data::Uniform, (9000, 1), (Path::Sorted, false, 8, true)),
        (Metric::Euclidean, Data::Uniform, (5000, 2), (Path::KdTree, false, 1, true)),
        (Metric::Euclidean, Data::Clusters, (100_000, 3), (Path::KdTree, false, 16, true)),
        (Metric::Manhattan, Data::Uniform, (30_000, 5), (Path::KdTree, true, 8, true)),
        (Metric::Manhattan, Data::Uniform, (10_000, 40), (Path::Brute, true, 0, false)),
        (Metric::Euclidean, Data::Uniform, (7000, 110), (Path::Ivf, false, 0, false)),
        (Metric::Euclidean, Data::Clusters, (7000, 110), (Path::Ivf, false, 0, true)),
    ];
    for ((metric, data, size, expected), seed) in shapes.into_iter().zip(seeds()) {
        let case = Case::draw(seed, metric, data, size);
        let case = Case { scales: None, wanted: Wanted::Nearest(10), ..case };
        let (index, label) =
            (case.index(PlannerHints::default(), Runtime::default()), case.label());
        let plan = index.plan;
        assert_eq!(
            (plan.path, plan.has_f32_filter, plan.buckets, plan.regions > 1),
            expected,
            "{label}"
        );
        assert_finds(&index.search(case.queries(), 10).unwrap(), &case.expected(false), &label);
    }
}

#[test]
fn large_k_among_many_rows() {
    for_each_case(&MAIN, &[(3000, 3), (1500, 40)], |case| {
        let wanted = match case.wanted {
            Wanted::NearestAndTied(k) => Wanted::NearestAndTied(64 + k % 300),
            _ => Wanted::Nearest(64 + case.queries.len() % 300),
        };
        every_way(Case { wanted, ..case });
    });
}

#[test]
fn categories_are_all_equally_far_apart() {
    let metrics =
        [Metric::Euclidean, Metric::Manhattan, Metric::Chebyshev, Metric::SquaredEuclidean];
    let sizes = [(200, 1), (40, 2), (700, 2), (900, 3), (600, 7), (300, 20)];
    for_each_case(&metrics, &sizes, |case| every_way(case.with_categories()));
}

#[test]
fn each_query_has_its_own_radius() {
    let metrics = [Metric::Euclidean, Metric::Manhattan, Metric::Cosine];
    for_each_case(&metrics, &[(300, 1), (500, 3), (300, 12)], |case| {
        // Equal queries must not be searched once here, since their radii differ.
        let radii = [&case.radii[..], &vec![0.0; case.radii.len()]].concat();
        let (queries, wanted) = (case.queries.repeat(2), Wanted::WithinEach(&[]));
        every_way(Case { queries, radii, wanted, ..case });
    });
}

#[test]
fn a_radius_search_can_list_its_rows_in_order() {
    for_each_case(&MAIN, &[(400, 1), (600, 3)], |case| {
        let case = Case { wanted: Wanted::WithinEach(&[]), ..case };
        let mut expected = case.expected(false);
        expected.iter_mut().for_each(|found| found.sort_by_key(|neighbour| neighbour.row));
        let index = case.index(PlannerHints::default(), Runtime::default());
        let search = index.search(case.queries(), case.wanted()).unwrap();
        assert_finds(&search.in_row_order(), &expected, &case.label());
    });
}

#[test]
fn repeated_queries_get_the_same_answers() {
    for data in [Data::Duplicates, Data::Ties, Data::AllEqual] {
        let case = Case::draw(1, Metric::Euclidean, data, (600, 2));
        let index = case.index(PlannerHints::default(), Runtime::default());
        assert!(index.distinct_rows() <= 16, "{data:?} kept its duplicates");
        for wanted in [Wanted::Nearest(70), Wanted::NearestAndTied(3)] {
            every_way(Case { queries: case.rows[..200].to_vec(), wanted, ..case.clone() });
        }
    }
}

#[test]
fn repeated_queries_get_the_same_answers_among_distinct_rows() {
    let case = Case::draw(1, Metric::Euclidean, Data::Uniform, (40, 2));
    let case = Case { queries: case.rows.repeat(110), wanted: Wanted::Nearest(3), ..case };
    let index = case.index(PlannerHints::default(), Runtime::default().threads(1));
    assert_finds(&index.search(case.queries(), 3).unwrap(), &case.expected(false), "");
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
    for_each_case(&metrics, &[(150, 1), (150, 3), (150, 18)], |case| {
        let radii = case.radii.iter().copied().cycle().take(150).collect();
        let (label, case) = (case.label(), Case { queries: case.rows.clone(), radii, ..case });
        if matches!(case.wanted, Wanted::Nearest(150) | Wanted::NearestAndTied(150)) {
            let index = case.index(PlannerHints::default(), Runtime::default());
            let refusal = Error::KTooLarge { k: 150, available: 149 };
            return assert_eq!(index.leave_one_out(case.wanted).unwrap_err(), refusal);
        }
        let expected = case.expected(true);
        for hints in every_choice(&case) {
            let (threads, runtime) = ForcedThreads::new();
            let index = case.index(hints, runtime);
            assert_built_as_forced(&case, hints, &index, &label);
            threads.assert_built(&index, &label);
            assert_finds(&index.leave_one_out(case.wanted()).unwrap(), &expected, &label);
            assert!(threads.have_run(), "{label}");
            assert_eq!(index.all_rows(), case.rows, "{label}");
        }
    });
}

#[test]
fn an_index_can_be_searched_on_another_instruction_set() {
    for_each_case(&[Metric::Euclidean], &[(900, 24)], |case| {
        let (expected, baseline) =
            (case.expected(false), Runtime::default().simd(SimdLevel::Baseline));
        for hints in every_choice(&case) {
            let index = case.index(hints, Runtime::default());
            let search = index.search(case.queries(), case.wanted()).unwrap();
            assert_finds(&search.runtime(baseline.clone()), &expected, &case.label());
        }
    });
}

#[test]
fn merged_shards_give_the_answer_of_one_index() {
    use Metric::*;
    let metrics =
        [Euclidean, Manhattan, Euclidean, Cosine, NanEuclidean, Minkowski(3.0), Euclidean];
    for_each_case(&metrics, &[(5, 2), (200, 1), (300, 3), (400, 12)], |mut case| {
        let (random, count) = (&mut Rng::with_seed(case.seed), case.row_count());
        if case.metric == Euclidean && random.bool() {
            // Left to itself, the shard with this value would scale its reduced distances
            // differently.
            (case.rows[count / 2 * case.columns], case.single_precision) = (1e100, false);
        }
        let k = [1, 3, 20, 150][random.usize(..4)].min(count);
        let case = Case { wanted: Wanted::Nearest(k), ..case };
        let mut edges = vec![0, 1, random.usize(1..count), random.usize(1..count), count];
        edges.sort_unstable();
        edges.dedup();
        let parts = edges
            .windows(2)
            .map(|edges| &case.rows[edges[0] * case.columns..edges[1] * case.columns]);
        let largest = |part| shards::largest(Rows::new(part, case.columns).unwrap()).unwrap();
        let largest = parts.clone().map(largest).fold(0.0, f64::max);

        let choices = every_choice(&case);
        let search = |part| {
            let builder = case.builder(choices[random.usize(..choices.len())], Runtime::default());
            let index = case.build(&builder.shard_of(largest), part);
            shards::nearest(&index, case.queries(), k, Runtime::default()).unwrap()
        };
        let found: Vec<_> = parts.map(search).collect();
        let lists =
            found.iter().map(|(near, reduced)| Rows::new(reduced, near.rows(0).len()).unwrap());
        let places = shards::merge(&lists.collect::<Vec<_>>(), k).unwrap();
        for (query, expected) in case.expected(false).into_iter().enumerate() {
            let mut all = Vec::new();
            for ((near, _), first) in found.iter().zip(&edges) {
                all.extend(near.of(query).map(|near| Neighbour { row: first + near.row, ..near }));
            }
            let merged: Vec<_> = places[query * k..][..k].iter().map(|&place| all[place]).collect();
            assert_eq!(merged, expected, "{}, query {query}", case.label());
        }
    });
}

#[test]
fn precomputed_distances_give_the_same_answer() {
    for_each_case(&[Metric::Manhattan], &[(7, 2), (500, 3)], |case| {
        let every_row = Case { wanted: Wanted::Nearest(case.row_count()), ..case.clone() };
        let mut distances = Vec::new();
        for mut all in every_row.expected(false) {
            all.sort_by_key(|neighbour| neighbour.row);
            distances.extend(all.iter().map(|neighbour| neighbour.distance));
        }
        let distances = Rows::new(&distances, case.row_count()).unwrap();
        let search = Search::precomputed(distances, case.wanted()).unwrap();
        assert_finds(&search.runtime(ForcedThreads::new().1), &case.expected(false), &case.label());
    });
}

#[test]
fn sparse_rows_give_the_dense_answer() {
    let compress = |values: &[f64], columns: usize| {
        let (mut starts, mut indices, mut stored) = (vec![0], Vec::new(), Vec::new());
        for row in values.chunks(columns) {
            // Some zeros are stored, as arithmetic on sparse matrices leaves them.
            for (column, &value) in
                (0..).zip(row).filter(|&(column, &value)| value != 0.0 || column == 1)
            {
                indices.push(column);
                stored.push(value);
            }
            starts.push(stored.len() as u64);
        }
        (starts, indices, stored)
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
    for_each_case(&metrics, &sizes, |case| {
        let case = Case { scales: None, ..case };
        let (expected, wanted, label) = (case.expected(false), case.wanted(), case.label());
        let [rows, queries] = [&case.rows, &case.queries].map(|all| compress(all, case.columns));
        let [rows, queries] = [&rows, &queries].map(|(starts, indices, values)| {
            SparseRows::new(starts, indices, values, case.columns).unwrap()
        });
        let (threads, runtime) = ForcedThreads::new();
        let sparse = SparseIndex::new(rows, &case.metric, runtime).unwrap();
        assert_eq!(threads.have_run(), case.columns > 1, "{label}");
        assert_finds(&sparse.search(queries, wanted).unwrap(), &expected, &label);
        assert_eq!(threads.have_run(), queries.len() > 1, "{label}");
        let search = sparse.search(case.queries(), wanted).unwrap();
        assert_finds(&search.runtime(Runtime::default().threads(1)), &expected, &label);
        let dense = case.index(PlannerHints::default(), Runtime::default());
        assert_finds(&dense.search(queries, wanted).unwrap(), &expected, &label);
    });
}
