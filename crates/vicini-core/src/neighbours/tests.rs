//! Holds the filtered search to a filtered scan, on seeded tables of every shape.

use fastrand::Rng;

use super::*;
use crate::predict::{Ensemble, Member, Neighbourhood, Targets, Task, Ties};
use crate::{Index, Metric, Path, Rows, Runtime, SimdLevel};

const QUERIES: usize = 24;

/// Numbers from 0 to 10: any, or one of so many `levels`. A share of them are `missing`.
fn values(random: &mut Rng, count: usize, levels: Option<u32>, missing: f64) -> Vec<f64> {
    let mut value = || match levels {
        _ if random.f64() < missing => f64::NAN,
        Some(levels) => f64::from(random.u32(..levels)) * 10.0 / f64::from(levels),
        None => 10.0 * random.f64(),
    };
    (0..count).map(|_| value()).collect()
}

fn pick<T: Clone>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())].clone()
}

/// The rows that have a place among the k, with their distances.
fn listed(near: &Neighbourhood, k: usize) -> Vec<(u64, usize)> {
    let within = near.neighbours[..near.count_within(k)].iter();
    let mut rows: Vec<_> = within.map(|own| (own.distance.to_bits(), own.row)).collect();
    rows.sort_unstable();
    rows
}

/// The weight, the sum and the squares of the same rows' targets.
fn moments(near: &Neighbourhood, k: usize) -> [f64; 3] {
    let terms = || near.targets.iter().zip(&near.row_weights).take(near.count_within(k));
    [0, 1, 2].map(|power| terms().map(|(target, weight)| weight * target.powi(power)).sum())
}

fn check(search: FilteredSearch<'_>, queries: &[f64], seed: u64) {
    let (k, columns) = (search.k, search.index.columns());
    let rows = FilteredSearch { lists_rows: true, ..search }
        .map(queries, &|_, query| listed(query.near, k));
    let pooled = search.map(queries, &|_, query| moments(query.near, k)).unwrap();
    for (query, (rows, pooled)) in rows.unwrap().into_iter().zip(pooled).enumerate() {
        let (_, near) = search.scan(query, &queries[query * columns..][..columns]);
        assert_eq!(rows, listed(&near, k), "seed {seed}, query {query}");
        for (found, right) in pooled.into_iter().zip(moments(&near, k)) {
            assert!((found - right).abs() <= 1e-9 * right, "seed {seed}: {found} for {right}");
        }
    }
}

#[test]
fn every_plan_finds_what_a_filtered_scan_does() {
    for seed in 0..240 {
        let random = &mut Rng::with_seed(seed);
        let metrics = [
            Metric::Euclidean,
            Metric::Manhattan,
            Metric::Chebyshev,
            Metric::Cosine,
            Metric::Haversine,
        ];
        let (metric, count) = (pick(random, &metrics), pick(random, &[3, 40, 300, 2500]));
        let columns = if metric == Metric::Haversine { 2 } else { pick(random, &[1, 2, 3, 9]) };
        let (levels, added) =
            (pick(random, &[None, None, Some(2), Some(5)]), pick(random, &[0, 30]));
        let total = count + added;
        let mut points = values(random, total * columns, levels, 0.0);
        let is_single = random.bool();
        points.iter_mut().filter(|_| is_single).for_each(|value| *value = f64::from(*value as f32));
        let first = &points[..count * columns];
        let mut floats = crate::rows::Floats::default();
        floats.extend(crate::Values::F64(first));

        let simd = pick(random, &SimdLevel::available());
        let builder = Index::builder().metric(metric).runtime(Runtime::default().simd(simd));
        let builder = builder.path(pick(random, &[Path::KdTree, Path::Brute, Path::Ivf]));
        let is_subset = added == 0 && random.u8(..3) == 0;
        let mut index = match is_subset {
            true => {
                let rows: Vec<u32> = (0..count as u32).filter(|row| row % 3 != 1).collect();
                DynamicIndex::of_subset(&builder, floats, columns, &rows, 1.0).unwrap()
            }
            false => DynamicIndex::new(
                builder.build(Rows::new(first, columns).unwrap()).unwrap(),
                floats,
                1.0,
            ),
        };

        // Each condition has two columns of cells, for the rows and then the queries.
        let relations = [
            Relation::Within(0.0),
            Relation::Within(0.3),
            Relation::Within(2.0),
            Relation::AtMost,
            Relation::Different,
            Relation::NotSame,
        ];
        let drawn = |_| {
            let (levels, missing) =
                (pick(random, &[None, Some(2), Some(5), Some(60)]), pick(random, &[0.0, 0.1]));
            let mut cells = [0, 1].map(|_| values(random, total + QUERIES, levels, missing));
            if random.u8(..4) == 0 {
                (0..total).for_each(|row| cells[0][row] = points[row * columns].floor());
            }
            (
                (random.u8(..5) > 0).then(|| pick(random, &relations)),
                pick(random, &[0.0, 0.02, 0.1]),
                cells,
            )
        };
        let drawn: Vec<_> = (0..1 + seed % 3).map(drawn).collect();
        let own_rows: Vec<u32> = (0..QUERIES).map(|_| random.u32(..count as u32)).collect();
        let are_rows = random.bool();
        let queries = match are_rows {
            true => index.points_of(&own_rows),
            false => values(random, QUERIES * columns, levels, 0.0),
        };
        let at = |query: usize| if are_rows { own_rows[query] as usize } else { total + query };
        let conditions = drawn.iter().map(|(relation, radians, [a, b])| match relation {
            Some(relation) => Condition::new(*relation, a, (0..QUERIES).map(|query| a[at(query)])),
            None => Condition::near(
                *radians,
                [a, b],
                (0..QUERIES).map(|query| [a[at(query)], b[at(query)]]),
            ),
        });
        let built = KeyIndex::default();
        let filter = KeyFilter {
            conditions: conditions.collect(),
            own_rows: are_rows.then_some(&own_rows),
            index: &built,
        };

        let row_weights =
            values(random, total, None, 0.0).into_iter().map(|weight| weight + 0.1).collect();
        let targets =
            Targets { values: values(random, total, Some(4), 0.0), columns: 1, row_weights };
        let (task, ties) =
            (pick(random, &[Task::Regress, Task::Classify]), pick(random, Ties::ALL));
        let member = Member::plain(pick(random, &[1, 5, 80]));
        let ensemble = Ensemble::new(task, ties, member, &targets.values).unwrap();
        // First as the planner likes, and then with trees built, which rows are removed from and added to.
        for stage in 0..4 {
            match stage {
                1 => drop(filter.trees(&index).unwrap()),
                2 => (0..pick(random, &[1, count / 3]))
                    .for_each(|_| index.remove(random.usize(1..count))),
                3 if added > 0 => index.add(&points[count * columns..]).unwrap(),
                3 => continue,
                _ => {}
            }
            let search = FilteredSearch::new(&index, &targets, &ensemble);
            check(FilteredSearch { filter: filter.filter(), ..search }, &queries, seed);
        }
    }
}

#[test]
fn queries_among_removed_rows_get_an_index_without_them() {
    let points: Vec<f64> = values(&mut Rng::with_seed(0), 2 * 4000, None, 0.0);
    let built = Index::new(Rows::new(&points, 2).unwrap()).unwrap();
    let mut index = DynamicIndex::new(built, points.clone().into(), 1.0);
    (0..4000).filter(|row| points[2 * row] < 2.4).for_each(|row| index.remove(row));
    let targets = Targets { values: vec![1.0; 4001], columns: 1, row_weights: Vec::new() };
    let ensemble = Ensemble::new(Task::Regress, Ties::Share, Member::plain(5), &[1.0]).unwrap();
    let is_compacted = |index: &DynamicIndex| !std::ptr::eq(index.compacted(0.0).unwrap(), index);

    check(FilteredSearch::new(&index, &targets, &ensemble), &[8.0, 5.0].repeat(50), 0);
    assert!(!is_compacted(&index));
    let queries: Vec<f64> = (0..50).flat_map(|at| [0.0, 0.2 * f64::from(at)]).collect();
    check(FilteredSearch::new(&index, &targets, &ensemble), &queries, 0);
    assert!(is_compacted(&index));
    index.add(&[0.0, 5.0]).unwrap();
    check(FilteredSearch::new(&index, &targets, &ensemble), &queries, 0);
}
