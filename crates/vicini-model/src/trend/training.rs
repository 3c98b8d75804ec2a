//! From the rows that a trend may learn from to its basis and its design.

use foldhash::HashMap;
use vicini_core::Result;
use vicini_core::rows::sample_rows;
use vicini_core::runtime::Executor;

use super::booster::Basis;
use super::design::Design;
use super::inputs::{Binning, Input};
use super::known::fingerprints;
use super::response::Response;
use super::terms::Term;
use crate::data::Store;

/// Bins and terms are found from at most this many rows.
const ROWS_FOR_THE_BASIS: usize = 20_000;
const MANY_EQUAL_ROWS: usize = 20;

/// For some rows, a number that each shares with those that may not inform it.
type Clusters<'a> = dyn Fn(&[u32]) -> Vec<u64> + Sync + 'a;

/// The rows that a trend may learn from.
#[derive(Clone, Copy)]
pub(crate) struct Training<'a> {
    pub store: &'a Store,
    pub rows: &'a [u32],
    /// `None` if only its copies may not inform a row.
    pub clusters: Option<&'a Clusters<'a>>,
    /// A column of times that queries will lie past. Trees would only learn each past stretch by heart, so they read just
    /// its cycles, and a line follows its drift.
    pub time: Option<usize>,
    pub executor: &'a Executor<'a>,
}

impl<'a> Training<'a> {
    pub(super) fn basis(
        self,
        response: Response,
        columns: &[usize],
        has_start: bool,
    ) -> Result<Basis> {
        let rows = sample_rows(self.rows, ROWS_FOR_THE_BASIS);
        let views = self.executor.map(
            60.0 * (rows.len() * columns.len()) as f64,
            columns.iter(),
            |&column| {
                let stored = &self.store.columns[column];
                let cells: Vec<f64> = rows.iter().map(|&row| stored.values[row as usize]).collect();
                // Through a logarithm or odds, one far cell could decide a row alone.
                let trims = !matches!(response, Response::Identity { .. });
                // A tuning for later rows that nobody asked for is tried because the date misled.
                let has_terms =
                    has_start && (self.time != Some(column) || self.store.roles.time.is_some());
                let terms =
                    if has_terms { Term::of(column, stored, &cells, trims) } else { Vec::new() };
                let mut inputs = Input::of(column, stored, &cells, response.outputs());
                inputs.retain(|input| {
                    self.time != Some(column)
                        || matches!(input.binning, Binning::Ordered { period: Some(_), .. })
                });
                Ok((inputs, terms))
            },
        )?;
        let (inputs, terms): (Vec<_>, Vec<_>) = views.into_iter().unzip();
        Ok(Basis { response, inputs: inputs.concat(), terms: terms.concat() })
    }

    /// Of a sample of the rows, in so many folds.
    pub(super) fn design(
        self,
        basis: &'a Basis,
        most_rows: usize,
        folds: usize,
    ) -> Result<Design<'a>> {
        let rows = sample_rows(self.rows, most_rows);
        let clusters = match self.clusters {
            Some(clusters) => clusters(&rows),
            None => self.equal_rows(basis, &rows),
        };
        Design::new(
            self.store,
            basis,
            &Vec::from_iter(rows.into_iter().zip(clusters)),
            folds,
            self.executor,
        )
    }

    /// The same number for rows with equal cells, since they will share one value. But many such rows are
    /// parted: no booster could do without them, and one row's target hardly shows in their value.
    fn equal_rows(self, basis: &Basis, rows: &[u32]) -> Vec<u64> {
        let mut clusters = fingerprints(&basis.columns(), &self.store.rows_at(rows), 0..rows.len());
        let mut counts = HashMap::<u64, usize>::default();
        clusters.iter().for_each(|&cluster| *counts.entry(cluster).or_default() += 1);
        let copies = self.store.first_copies();
        for (cluster, &row) in clusters.iter_mut().zip(rows) {
            if counts[cluster] >= MANY_EQUAL_ROWS {
                *cluster = copies.map_or(row.into(), |first| first[row as usize] as u64);
            }
        }
        clusters
    }
}
