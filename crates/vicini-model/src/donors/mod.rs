//! Hot-deck imputation: the training rows that lend an incomplete row their cells.
//!
//! A model's queries and the [imputer](crate::Imputer)'s rows take the same steps: choose the columns
//! to match by (`relevance`), find the nearest donors (`scan`), and adjust their numbers (`linear`).

mod association;
mod lent;
mod linear;
mod relevance;
mod scan;

use fearless_simd::Level;
use vicini_core::rows::sample_rows;

use self::lent::Lent;
use self::linear::{Conditional, Linear, remove_trend};
pub(crate) use self::relevance::Matching;
use self::scan::Term;
use crate::data::{Kind, Store};

/// A model's sample holds about this many cells, within these numbers of rows.
const CELLS: usize = 80_000;
const ROWS: (usize, usize) = (1000, 16_000);
/// No sample may be larger, since the scan numbers donors in 16 bits.
pub(crate) const MOST_DONORS: usize = 1 << 16;
/// A wider table gets a regression for each run of this many number columns.
const WIDEST_REGRESSION: usize = 128;
/// How many donors lend where no other cell says which are alike.
const UNMATCHED_POOL: usize = 64;
/// The most that lend to a query where some cell does.
const POOL: usize = 40;
/// How many lend their cells as they are.
const PROXIMITY_POOL: usize = 24;
/// A trend among a row's donors is fitted along at most this many columns.
const MOST_SLOPES: usize = 3;
/// What a donor's distance grows by if it lacks a wanted cell too, or may not inform the row.
const LAST_RESORT: f32 = 1e3;
/// How much more it counts to be near an asked-for cell than to be alike in all the others.
const NEARNESS: f32 = 16.0;
/// Another level is as far as a third of the way through the ranks.
const OTHER_LEVEL: f32 = 0.11;

/// How a query's completions are made and weighted. Of those of its missing cells, the last holds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Method {
    /// Donors' numbers are adjusted by regression, and all count alike.
    Regression,
    /// Donors' cells stay as they are. A completion counts for more the nearer it is to a training row.
    Proximity,
}

/// A sample of the training rows, ready to lend. A donor is a position in it.
#[derive(Clone)]
pub(crate) struct Donors {
    pub rows: Vec<u32>,
    /// For each of the table's columns; `None` unless it lends or is matched by.
    columns: Vec<Option<Lent>>,
    regressions: Vec<Linear>,
}

/// A whole column of the training rows, as numbers or levels.
#[derive(Clone, Copy)]
pub(crate) struct Lender<'a> {
    pub values: &'a [f64],
    pub is_category: bool,
}

/// How to find the donors of one cell.
#[derive(Clone, Copy)]
pub(crate) struct Request {
    pub matching: Matching,
    /// Whether to match by the regression's prediction too, as in predictive mean matching.
    pub by_prediction: bool,
    pub size: usize,
    /// The donor that is the row itself.
    pub except: Option<usize>,
    /// Chooses among donors that tie. With `None`, all rows choose alike.
    pub shuffle: Option<u16>,
    pub level: Level,
}

/// The donors of one cell, the nearest first.
#[derive(Clone, Default)]
pub(crate) struct Offer {
    pub donors: Vec<usize>,
    /// Squared.
    pub distances: Vec<f64>,
    pub cells: Vec<f64>,
    /// Those, moved by what is expected of the difference between the two rows.
    pub adjusted: Vec<f64>,
}

/// The distances from one row to every donor, behind an [`Offer`].
pub(crate) struct Scan<'a> {
    lent: &'a Lent,
    distances: Vec<f32>,
    /// That of all the matched columns.
    weight: f32,
    request: Request,
}

impl Scan<'_> {
    /// The donor that is most like the row once it has this `cell`, which some donor has.
    pub fn nearest_with(self, cell: f64) -> Option<usize> {
        let Self { lent, mut distances, weight, request } = self;
        let (own, weight) = (lent.key(cell), NEARNESS * weight);
        let term = Term { keys: &lent.keys, own, doubt: 0.0, most: 1.0, weight };
        scan::add(&[term], &mut distances, request.level);
        let nearest = scan::nearest(&distances, 1, request.shuffle.unwrap_or(0));
        nearest.into_iter().find(|&donor| !lent.cells[donor].is_nan())
    }
}

impl Donors {
    /// From some of the `live` rows.
    pub fn of_store(store: &Store, live: &[u32]) -> Self {
        let mut rows = sample_rows(live, (CELLS / store.roles.inputs.len()).clamp(ROWS.0, ROWS.1));
        // In the order of their targets, so that ties seldom depend on that of the rows.
        let target = |row: u32| store.columns[store.roles.targets[0]].values[row as usize];
        rows.sort_by(|&a, &b| target(a).total_cmp(&target(b)));
        let mut lenders = vec![None; store.columns.len()];
        for &at in store.roles.inputs.iter().filter(|&&at| store.columns[at].kind != Kind::Vector) {
            let column = &store.columns[at];
            lenders[at] =
                Some(Lender { values: &column.values, is_category: column.kind == Kind::Text });
        }
        Self::new(&lenders, rows)
    }

    /// From up to [`MOST_DONORS`] `rows` of those columns.
    pub fn new(lenders: &[Option<Lender<'_>>], rows: Vec<u32>) -> Self {
        let lent = |Lender { values, is_category }| {
            Lent::new(rows.iter().map(|&row| values[row as usize]).collect(), is_category)
        };
        let mut columns: Vec<Option<Lent>> =
            lenders.iter().map(|lender| lender.map(lent)).collect();
        let is_number = |&at: &usize| lenders[at].is_some_and(|lender| !lender.is_category);
        let numbers: Vec<usize> = (0..lenders.len()).filter(is_number).collect();
        let regression = |run: &[usize]| {
            let cells = run.iter().flat_map(|&at| &columns[at]).map(|lent| &lent.cells[..]);
            Linear::new(run, &cells.collect::<Vec<_>>())
        };
        let regressions: Vec<Linear> = numbers.chunks(WIDEST_REGRESSION).map(regression).collect();
        for (linear, (donor, &row)) in regressions
            .iter()
            .flat_map(|linear| rows.iter().enumerate().map(move |donor| (linear, donor)))
        {
            let cell = |at: usize| lenders[at].map_or(f64::NAN, |own| own.values[row as usize]);
            let Conditional { missing, means, .. } = linear.given(&cell);
            for (at, mean) in missing.into_iter().zip(means) {
                let Some(lent) = &mut columns[linear.columns[at]] else { continue };
                lent.guess(donor, linear.cell(at, mean));
                // Ranks have a variance of 1/12.
                lent.doubt = linear.unexplained(at).min(1.0) as f32 / 12.0;
            }
        }
        Self { rows, columns, regressions }
    }

    /// Roughly how long it takes to find one row's donors.
    pub fn nanos(&self) -> f64 {
        5000.0 + self.rows.len() as f64
    }

    /// Whether the other columns say something of this one that a straight line misses.
    pub fn is_irregular(&self, column: usize) -> bool {
        self.relevance(column).is_some_and(|own| own.is_irregular)
    }

    /// The donors that have a cell in this column, in the order of those cells.
    pub fn holders(&self, column: usize) -> &[usize] {
        self.columns[column].as_ref().map_or(&[], |lent| &lent.present)
    }

    /// The number of columns that adjust this one's cells.
    pub fn regressors(&self, column: usize) -> usize {
        self.regression_of(column).map_or(0, |(linear, _)| linear.columns.len() - 1)
    }

    /// For each of the `wanted` columns, a cell from each donor of a query. `cell` gives the query's
    /// own, and `allows` says which rows may inform it.
    pub fn lend(
        &self,
        cell: &dyn Fn(usize) -> f64,
        wanted: &[usize],
        method: Method,
        allows: Option<&dyn Fn(usize) -> bool>,
        level: Level,
    ) -> Vec<Vec<f64>> {
        if wanted.is_empty() {
            return Vec::new();
        }
        let matched = self.matched(cell, wanted, Matching::Residuals);
        let most = if method == Method::Proximity { PROXIMITY_POOL } else { POOL };
        let lead = wanted.iter().map(|&column| self.holders(column)).find(|own| !own.is_empty());
        let pool = lead.filter(|_| matched.is_empty()).map(spread_over).unwrap_or_else(|| {
            let mut distances = self.distances(&self.terms(cell, &matched), wanted, level);
            if let Some(allows) = allows {
                let barred =
                    distances.iter_mut().zip(&self.rows).filter(|(_, row)| !allows(**row as usize));
                barred.for_each(|(distance, _)| *distance += LAST_RESORT);
            }
            scan::nearest(&distances, self.rows.len().isqrt().min(most), 0)
        });
        let mut cells: Vec<Vec<f64>> =
            wanted.iter().map(|&column| self.cells(column, &pool)).collect();
        for linear in self.regressions.iter().filter(|_| method == Method::Regression) {
            let given = linear.given(cell);
            for (nth, &at) in given.missing.iter().enumerate() {
                if let Ok(position) = wanted.binary_search(&linear.columns[at]) {
                    cells[position] = self.adjusted(cell, (linear, &given, nth), &matched, &pool);
                }
            }
        }
        cells
    }

    /// For each request, the donors of the cell that a row lacks in `column`. Each of them has that cell.
    /// There are no offers for a column that lends nothing.
    pub fn offers(
        &self,
        cell: &dyn Fn(usize) -> f64,
        column: usize,
        requests: &[Request],
    ) -> Vec<(Offer, Scan<'_>)> {
        let (Some(lent), Some(relevance)) = (&self.columns[column], self.relevance(column)) else {
            return Vec::new();
        };
        let conditional =
            self.regression_of(column).map(|(linear, at)| (linear, linear.given(cell), at));
        let regression = conditional.as_ref().map(|(linear, given, at)| {
            (*linear, given, given.missing.partition_point(|missing| missing < at))
        });
        let offer = |request @ &Request {
                         matching,
                         by_prediction,
                         size,
                         except,
                         shuffle,
                         level,
                     }| {
            let matched = self.matched(cell, &[column], matching);
            let mut terms = self.terms(cell, &matched);
            let weight = matched.iter().map(|(_, weight)| weight).sum::<f32>().max(1e-3);
            if let Some((linear, given, nth)) =
                regression.filter(|_| by_prediction && !terms.is_empty())
            {
                let own = lent.key(linear.cell(given.missing[nth], given.means[nth]));
                terms.push(Term { keys: &relevance.fitted, own, doubt: 0.0, most: 1.0, weight });
            }
            let distances = self.distances(&terms, &[column], level);
            let mut donors = match (&terms[..], shuffle) {
                ([], None) => spread_over(&lent.present),
                _ => scan::nearest(&distances, size + 1, shuffle.unwrap_or(0)),
            };
            donors.retain(|&donor| Some(donor) != except && !lent.cells[donor].is_nan());
            donors.truncate(size);
            let cells = self.cells(column, &donors);
            let offer = Offer {
                distances: donors.iter().map(|&donor| distances[donor].into()).collect(),
                adjusted: match regression.filter(|_| !donors.is_empty()) {
                    Some(regression) => self.adjusted(cell, regression, &matched, &donors),
                    None => cells.clone(),
                },
                cells,
                donors,
            };
            (offer, Scan { lent, distances, weight, request: *request })
        };
        requests.iter().map(offer).collect()
    }

    /// The regression that holds this column, and the column's position in it.
    fn regression_of(&self, column: usize) -> Option<(&Linear, usize)> {
        let holds = |linear| Some((linear, Linear::position(linear, column)?));
        self.regressions.iter().find_map(holds)
    }

    fn cells(&self, column: usize, pool: &[usize]) -> Vec<f64> {
        self.columns[column]
            .iter()
            .flat_map(|lent| pool.iter().map(|&donor| lent.cells[donor]))
            .collect()
    }

    fn terms(&self, cell: &dyn Fn(usize) -> f64, matched: &[(usize, f32)]) -> Vec<Term<'_>> {
        let term = |&(column, weight): &(usize, f32)| {
            let lent = self.columns[column].as_ref()?;
            let most = if lent.sorted.is_some() { 1.0 } else { OTHER_LEVEL };
            Some(Term {
                keys: &lent.keys,
                own: lent.key(cell(column)),
                doubt: lent.doubt,
                most,
                weight,
            })
        };
        matched.iter().filter_map(term).collect()
    }

    fn distances(&self, terms: &[Term<'_>], wanted: &[usize], level: Level) -> Vec<f32> {
        let mut distances = vec![0.0; self.rows.len()];
        scan::add(terms, &mut distances, level);
        let lent = wanted.iter().flat_map(|&column| &self.columns[column]);
        lent.flat_map(|own| &own.lacking).for_each(|&at| distances[at] += LAST_RESORT);
        distances
    }

    /// The pool's cells for the `nth` that a row lacks, each moved by the regression and by any trend.
    fn adjusted(
        &self,
        cell: &dyn Fn(usize) -> f64,
        (linear, given, nth): (&Linear, &Conditional, usize),
        matched: &[(usize, f32)],
        pool: &[usize],
    ) -> Vec<f64> {
        let at = given.missing[nth];
        let mut scores: Vec<f64> =
            pool.iter().map(|&donor| linear.draw(given, nth, donor)).collect();
        if self.is_irregular(linear.columns[at]) {
            remove_trend(&mut scores, &self.offsets(cell, matched, pool));
        }
        scores.into_iter().map(|score| linear.cell(at, score)).collect()
    }

    /// For the first `matched` number columns, each donor's cell less the row's.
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
}

/// A systematic sample of donors that are in the order of their cells.
fn spread_over(holders: &[usize]) -> Vec<usize> {
    let count = UNMATCHED_POOL.min(holders.len());
    (0..count).map(|at| holders[(2 * at + 1) * holders.len() / (2 * count)]).collect()
}
