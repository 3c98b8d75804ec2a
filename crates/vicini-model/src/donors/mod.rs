//! Hot-deck imputation: the training rows that lend an incomplete query their cells.

mod association;
mod linear;

use std::sync::OnceLock;

use vicini_core::rows::sample_rows;
use vicini_core::statistics::sorted;

use self::association::Bins;
use self::linear::{Linear, remove_trend};
use crate::data::{Kind, Store, StoredColumn};

/// The sample holds about this many cells, within these numbers of rows.
const CELLS: usize = 80_000;
const ROWS: (usize, usize) = (1000, 16_000);
/// A wider table gets a regression for each run of this many number columns.
const WIDEST_REGRESSION: usize = 128;
/// Donors are matched by at most this many columns.
const MOST_MATCHED: usize = 10;
const FEW_ROWS: usize = 50;
const BINS: f32 = 12.0;
/// How many donors lend where no other cell says which are alike.
const UNMATCHED_POOL: usize = 64;
/// The most that lend where some cell does.
const POOL: usize = 40;
/// How many lend their cells as they are.
const PROXIMITY_POOL: usize = 24;
/// A column is irregular if another explains this share of what the regression leaves of it.
const IRREGULAR: f64 = 0.02;
/// A trend among a query's donors is fitted along at most this many columns.
const MOST_SLOPES: usize = 3;
/// What a donor's distance grows by if it lacks a wanted cell too, or may not inform the query.
const LAST_RESORT: f32 = 1e3;

/// How a query's completions are made and weighted. Of those of its missing cells, the last holds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Method {
    /// Donors' numbers are adjusted by regression, and all count alike.
    Regression,
    /// Donors' cells stay as they are. A completion counts for more the nearer it is to a training row.
    Proximity,
}

/// A sample of the training rows, ready to lend.
#[derive(Clone)]
pub(crate) struct Donors {
    rows: Vec<u32>,
    /// For each of the model's columns; `None` unless it is an input of single values.
    columns: Vec<Option<Lent>>,
    regressions: Vec<Linear>,
}

/// The donors' cells in one column.
#[derive(Clone)]
struct Lent {
    cells: Vec<f64>,
    /// Those that are not missing, in order. `None` for categories.
    sorted: Option<Vec<f64>>,
    /// What donors are matched by: a rank from 0 to 1, or a level.
    keys: Vec<f32>,
    bins: Bins,
    /// The donors that have a cell, in the order of their cells, and those that lack one.
    present: Vec<usize>,
    lacking: Vec<usize>,
    relevance: OnceLock<Relevance>,
}

/// What the other columns say of one.
#[derive(Clone)]
struct Relevance {
    /// How much it matters that a donor is alike in each.
    weights: Vec<f32>,
    /// Whether they say something that the regression misses.
    is_irregular: bool,
}

impl Lent {
    fn new(column: &StoredColumn, rows: &[u32]) -> Self {
        let cells: Vec<f64> = rows.iter().map(|&row| column.values[row as usize]).collect();
        let (lacking, mut present): (Vec<_>, Vec<_>) =
            (0..rows.len()).partition(|&donor| cells[donor].is_nan());
        present.sort_by(|&a, &b| cells[a].total_cmp(&cells[b]));
        let sorted = (column.kind != Kind::Text).then(|| sorted(crate::features::present(&cells)));
        let keys: Vec<f32> = cells.iter().map(|&cell| key(sorted.as_deref(), cell)).collect();
        let bin = |key: &f32| if sorted.is_some() { (key * BINS) as u32 } else { key.to_bits() };
        let bins = Bins::new(keys.iter().map(bin));
        Self { cells, sorted, keys, bins, present, lacking, relevance: OnceLock::new() }
    }
}

fn key(sorted: Option<&[f64]>, cell: f64) -> f32 {
    match sorted {
        None if cell.is_nan() => -2.0,
        None => cell as f32,
        Some(_) if cell.is_nan() => 0.5,
        Some(sorted) => {
            let below = sorted.partition_point(|&own| own < cell);
            (below + sorted.partition_point(|&own| own <= cell)) as f32 / (2 * sorted.len()) as f32
        }
    }
}

impl Donors {
    /// From some of the `live` rows.
    pub fn new(store: &Store, live: &[u32]) -> Self {
        let mut rows = sample_rows(live, (CELLS / store.roles.inputs.len()).clamp(ROWS.0, ROWS.1));
        // In the order of their targets, so that ties seldom depend on that of the rows.
        let target = |row: u32| store.target().values[row as usize];
        rows.sort_by(|&a, &b| target(a).total_cmp(&target(b)));
        let mut columns: Vec<Option<Lent>> = vec![None; store.columns.len()];
        let mut numbers: Vec<usize> = Vec::new();
        for &at in store.roles.inputs.iter().filter(|&&at| store.columns[at].kind != Kind::Vector) {
            columns[at] = Some(Lent::new(&store.columns[at], &rows));
            numbers.extend((store.columns[at].kind != Kind::Text).then_some(at));
        }
        let regression = |run: &[usize]| {
            let cells = run.iter().flat_map(|&at| &columns[at]).map(|lent| &lent.cells[..]);
            Linear::new(run, &cells.collect::<Vec<_>>())
        };
        let regressions = numbers.chunks(WIDEST_REGRESSION).map(regression).collect();
        Self { rows, columns, regressions }
    }

    /// Roughly how long [`Donors::lend`] takes.
    pub fn nanos(&self) -> f64 {
        5.0 * self.rows.len() as f64
    }

    /// Whether the other columns say something of this one that a straight line misses.
    pub fn is_irregular(&self, column: usize) -> bool {
        self.relevance(column).is_some_and(|own| own.is_irregular)
    }

    /// For each of the `wanted` columns, a cell from each donor of a query. `cell` gives the query's
    /// own, and `allows` says which rows may inform it.
    pub fn lend(
        &self,
        cell: &dyn Fn(usize) -> f64,
        wanted: &[usize],
        method: Method,
        allows: Option<&dyn Fn(usize) -> bool>,
    ) -> Vec<Vec<f64>> {
        if wanted.is_empty() {
            return Vec::new();
        }
        let (matched, usual) = (self.matched(cell, wanted), self.rows.len().isqrt().min(POOL));
        let size = if method == Method::Proximity { usual.min(PROXIMITY_POOL) } else { usual };
        let pool = self.pool(cell, wanted, &matched, size, allows);
        let as_it_is = |lent: &Lent| pool.iter().map(|&donor| lent.cells[donor]).collect();
        let mut cells: Vec<Vec<f64>> =
            wanted.iter().flat_map(|&column| &self.columns[column]).map(as_it_is).collect();
        for linear in self.regressions.iter().filter(|_| method == Method::Regression) {
            let given = linear.given(cell);
            for (nth, &at) in given.missing.iter().enumerate() {
                let Ok(position) = wanted.binary_search(&linear.columns[at]) else { continue };
                let mut scores: Vec<f64> =
                    pool.iter().map(|&donor| linear.draw(&given, nth, donor)).collect();
                if self.is_irregular(linear.columns[at]) {
                    remove_trend(&mut scores, &self.offsets(cell, &matched, &pool));
                }
                cells[position] = scores.into_iter().map(|score| linear.cell(at, score)).collect();
            }
        }
        cells
    }

    /// The query's cells that say most about the wanted ones, each with its weight.
    fn matched(&self, cell: &dyn Fn(usize) -> f64, wanted: &[usize]) -> Vec<(usize, f32)> {
        let mut matched: Vec<(usize, f32)> = (0..self.columns.len()).map(|at| (at, 0.0)).collect();
        for Relevance { weights, .. } in wanted.iter().filter_map(|&column| self.relevance(column))
        {
            matched.iter_mut().zip(weights).for_each(|((_, sum), weight)| *sum += weight);
        }
        matched.retain(|&(column, weight)| weight > 0.0 && !cell(column).is_nan());
        matched.sort_by(|a, b| b.1.total_cmp(&a.1));
        matched.truncate(MOST_MATCHED);
        matched
    }

    /// For the first `matched` number columns, each donor's cell less the query's.
    fn offsets(
        &self,
        cell: &dyn Fn(usize) -> f64,
        matched: &[(usize, f32)],
        pool: &[usize],
    ) -> Vec<Vec<f64>> {
        let offsets = |&(column, _): &(usize, f32)| {
            let lent = self.columns[column].as_ref().filter(|lent| lent.sorted.is_some())?;
            let offsets = pool.iter().map(|&donor| lent.cells[donor] - cell(column));
            Some(offsets.map(|offset| if offset.is_nan() { 0.0 } else { offset }).collect())
        };
        matched.iter().filter_map(offsets).take(MOST_SLOPES).collect()
    }

    /// The donors that are nearest in the `matched` cells.
    fn pool(
        &self,
        cell: &dyn Fn(usize) -> f64,
        wanted: &[usize],
        matched: &[(usize, f32)],
        size: usize,
        allows: Option<&dyn Fn(usize) -> bool>,
    ) -> Vec<usize> {
        let lent = || wanted.iter().flat_map(|&column| &self.columns[column]);
        let lead = lent().map(|own| &own.present).find(|present| !present.is_empty());
        if let ([], Some(present)) = (matched, lead) {
            let count = UNMATCHED_POOL.min(present.len());
            return (0..count)
                .map(|at| present[(2 * at + 1) * present.len() / (2 * count)])
                .collect();
        }

        let mut distances = vec![0.0_f32; self.rows.len()];
        for &(column, weight) in matched {
            let Some(Lent { sorted, keys, .. }) = &self.columns[column] else { continue };
            let (own, pairs) =
                (key(sorted.as_deref(), cell(column)), distances.iter_mut().zip(keys));
            // Another level is as far as a third of the way through the ranks.
            let most = if sorted.is_some() { 1.0 } else { 0.11 };
            for (distance, key) in pairs {
                let square = (key - own) * (key - own);
                *distance += weight * if square < most { square } else { most };
            }
        }
        lent().flat_map(|own| &own.lacking).for_each(|&at| distances[at] += LAST_RESORT);
        if let Some(allows) = allows {
            let barred =
                distances.iter_mut().zip(&self.rows).filter(|(_, row)| !allows(**row as usize));
            barred.for_each(|(distance, _)| *distance += LAST_RESORT);
        }
        nearest(&distances, size)
    }

    fn relevance(&self, column: usize) -> Option<&Relevance> {
        let own = self.columns[column].as_ref()?;
        Some(own.relevance.get_or_init(|| self.measure_relevance(column, own)))
    }

    /// The regression carries a straight relation over from any donor. So what counts most is what a
    /// column says of its residuals, and of their size.
    fn measure_relevance(&self, column: usize, own: &Lent) -> Relevance {
        let rows = &own.present;
        let residuals = self.regressions.iter().find_map(|linear| {
            let all: Vec<f64> =
                linear.residuals(linear.columns.iter().position(|&at| at == column)?).collect();
            let signed: Vec<f64> = rows.iter().map(|&row| all[row]).collect();
            let sizes: Vec<f64> = signed.iter().map(|residual| residual.abs()).collect();
            Some((
                signed,
                sizes,
                rows.iter().map(|&row| own.keys[row].into()).collect::<Vec<f64>>(),
            ))
        });
        let mut is_irregular = false;
        let weight = |(at, other): (usize, &Option<Lent>)| {
            let Some(Lent { bins, .. }) = other.as_ref().filter(|_| at != column) else {
                return 0.0;
            };
            let share = |values| bins.explain_numbers(rows, values);
            let (missed, more) = match &residuals {
                None => (bins.explain_levels(rows, &own.bins), 0.0),
                Some((signed, sizes, ranks)) => {
                    (share(signed) + 0.5 * share(sizes), 0.1 * share(ranks))
                }
            };
            is_irregular |= missed > IRREGULAR;
            // Few rows can show no relation beyond chance, so there every column counts a little.
            let least = if rows.len() < FEW_ROWS { 1.0 / FEW_ROWS as f64 } else { 0.0 };
            (missed + more + least) as f32
        };
        let weights = self.columns.iter().enumerate().map(weight).collect();
        Relevance { weights, is_irregular }
    }
}

/// The positions of the `count` least distances. Ties are broken by a hash, since the table may be sorted.
fn nearest(distances: &[f32], count: usize) -> Vec<usize> {
    let (mut kept, mut worst) = (Vec::with_capacity(4 * count), f32::INFINITY);
    for (at, &distance) in distances.iter().enumerate() {
        if distance <= worst {
            let hash = (at as u16).wrapping_mul(40_503);
            kept.push(u64::from(distance.to_bits()) << 32 | u64::from(hash) << 16 | at as u64);
            if kept.len() == 4 * count {
                worst = f32::from_bits((*kept.select_nth_unstable(count - 1).1 >> 32) as u32);
                kept.truncate(count);
            }
        }
    }
    kept.sort_unstable();
    kept.into_iter().take(count).map(|packed| usize::from(packed as u16)).collect()
}
