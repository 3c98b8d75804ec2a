//! A model's answers to queries that lack cells.

use std::collections::BTreeMap;
use std::sync::Arc;

use vicini_core::Result;
use vicini_core::neighbours::{Filter, FilteredSearch};
use vicini_core::rows::sample_rows;
use vicini_core::statistics::quantile;

use super::draws::Limits;
use super::{Donors, Draws};
use crate::Model;
use crate::data::{Conformed, ConformedColumn, Kind};
use crate::features::{self, Feature};
use crate::settings::{Answer, Detail, answers};

const MOST_DRAWS: usize = 8;
/// The variance between fewer draws says too little of what several missing cells cost.
const DRAWS_FOR_A_VARIANCE: usize = 5;
/// Completions that lie within this share of the usual distance between neighbours have much the same.
const ALIKE: f64 = 0.5;
const QUERIES_PER_TASK: usize = 32;
/// With this many training rows that lack a column, validation can tell whether that says something.
const ENOUGH_LACKING: usize = 10;
const ROWS_TO_COMPARE: usize = 400;

/// Training rows with some of their cells taken away.
pub(crate) struct Blanked<'a> {
    pub rows: &'a [u32],
    /// Whether a row loses its cell in a column.
    pub loses: &'a dyn Fn(u32, usize) -> bool,
    /// The columns to fill in, in order.
    pub imputed: &'a [usize],
}

impl Model {
    /// The columns, in order, that one of `rows` lacks and that are filled in from its other cells.
    pub(crate) fn imputed_columns(
        &self,
        queries: &Conformed<'_>,
        rows: &[usize],
    ) -> Result<Vec<usize>> {
        let mut imputed = Vec::new();
        for &column in &self.used {
            let cells = &queries[column][..];
            if rows.iter().any(|&row| cells[row].is_nan()) && self.imputes(column)? {
                imputed.push(column);
            }
        }
        Ok(imputed)
    }

    /// Where training rows lack a column too, that may say something of the target. They are then
    /// predicted both ways, and the better is kept.
    pub(crate) fn imputes(&self, column: usize) -> Result<bool> {
        let decide = || {
            let (kept, mut lacking) = (&self.store.columns[column], self.index.live_rows());
            lacking.retain(|&row| kept.values[row as usize].is_nan());
            if kept.kind == Kind::Vector || lacking.len() == self.row_count() {
                return Ok(false);
            } else if lacking.len() < ENOUGH_LACKING {
                return Ok(kept.kind != Kind::Text || 20 * lacking.len() < self.row_count());
            }
            let rule = self.own_validator().rule;
            lacking.retain(|&row| rule.predicts(row as usize));
            let rows = &sample_rows(&lacking, ROWS_TO_COMPARE);
            let loss = |imputed| {
                let detail = Detail { probabilities: self.classes.is_some(), difficulty: false };
                let found =
                    self.answer_blanked(Blanked { rows, loses: &|_, _| false, imputed }, detail)?;
                let losses = found.iter().map(|(row, answer)| self.loss(*row, answer));
                Ok::<f64, vicini_core::Error>(losses.sum())
            };
            Ok(rows.is_empty() || loss(&[column])? < loss(&[])?)
        };
        self.measured.imputes.get(column, decide).map(|imputes| *imputes)
    }

    /// The squared error of an answer to a training row, or for classes its Brier score.
    pub(crate) fn loss(&self, row: u32, answer: &Answer) -> f64 {
        let target = self.targets.values[row as usize];
        let term = |&(class, share): &(usize, f64)| {
            share * (share - 2.0 * f64::from(class as f64 == target))
        };
        match self.classes {
            None => (answer.value - target).powi(2),
            Some(_) => 1.0 + answer.probabilities.iter().map(term).sum::<f64>(),
        }
    }

    /// Under its own validation, the answer for each of those rows that some row may inform.
    pub(crate) fn answer_blanked(
        &self,
        Blanked { rows, loses, imputed }: Blanked<'_>,
        detail: Detail,
    ) -> Result<Vec<(u32, Answer)>> {
        let found = self.own_validator().map(&self.settings, Some(&self.index), rows, &|fold| {
            let mut cells = self.store.rows_at(fold.rows);
            for &column in &self.store.roles.inputs {
                let own = cells[column].values.to_mut().iter_mut().zip(fold.rows);
                own.filter(|(_, row)| loses(**row, column)).for_each(|(cell, _)| *cell = f64::NAN);
            }
            let (features, rows) = (&fold.settings.features, &Vec::from_iter(0..fold.rows.len()));
            let incomplete = Incomplete { queries: &cells, rows, imputed, features };
            let found = self.answer_incomplete(incomplete, fold.search, detail)?.into_iter();
            Ok(found.map(|answer| Some(answer).filter(|answer| !answer.value.is_nan())).collect())
        })?;
        Ok(rows.iter().zip(found).filter_map(|(&row, answer)| Some((row, answer?))).collect())
    }

    /// The answers to some `rows` of `queries`, complete or not.
    pub(crate) fn answer(
        &self,
        queries: &Conformed<'_>,
        rows: &[usize],
        detail: Detail,
    ) -> Result<Vec<Answer>> {
        let imputed = &self.imputed_columns(queries, rows)?;
        if imputed.is_empty() {
            return answers(self.search(), &self.points_at(queries, rows)?, detail);
        }
        let incomplete = Incomplete { queries, rows, imputed, features: &self.settings.features };
        self.answer_incomplete(incomplete, self.search(), detail)
    }

    /// The draws behind those answers.
    pub(crate) fn draws(&self, queries: &Conformed<'_>, rows: &[usize]) -> Result<Draws> {
        let imputed = &self.imputed_columns(queries, rows)?;
        if imputed.is_empty() {
            return Ok(Draws::single(self.points_at(queries, rows)?, rows.len()));
        }
        let incomplete = Incomplete { queries, rows, imputed, features: &self.settings.features };
        Ok(self.draw(incomplete, Filter::All, false)?.0)
    }

    fn answer_incomplete(
        &self,
        incomplete: Incomplete<'_>,
        search: FilteredSearch<'_>,
        detail: Detail,
    ) -> Result<Vec<Answer>> {
        let detail = Detail { probabilities: self.classes.is_some(), ..detail };
        let (draws, probes) = self.draw(incomplete, search.filter, detail.difficulty)?;
        let mut found = answer_draws(search, &draws, detail)?;
        let probed = answer_draws(search, &probes, Detail::default())?;
        for (answer, probed) in found.iter_mut().zip(probed) {
            answer.between_draws = answer.between_draws.max(probed.between_draws);
        }
        Ok(found)
    }

    /// The draws to predict from and, `with_probes`, more for queries with too few to show a variance.
    fn draw(
        &self,
        Incomplete { queries, rows, imputed, features }: Incomplete<'_>,
        filter: Filter<'_>,
        with_probes: bool,
    ) -> Result<(Draws, Draws)> {
        let new = || Donors::new(&self.store, &self.index.live_rows());
        let (donors, geometry) = (self.measured.donors.get_or_init(new), self.index.geometry()?);
        let limits = Limits { most: MOST_DRAWS, variance: *self.negligible_variance()? };
        let (executor, width) = (self.index.executor()?, self.index.columns());
        let task = |(rows, first): (&[usize], usize)| {
            let mut completed: Vec<Vec<f64>> = vec![Vec::new(); queries.len()];
            let mut sizes = Vec::new();
            for (&row, number) in rows.iter().zip(first..) {
                let cell = |column: usize| queries[column][row];
                let wanted: Vec<usize> =
                    imputed.iter().copied().filter(|&at| cell(at).is_nan()).collect();
                let allows = |other| filter.allows(number, other);
                let allows = (!matches!(filter, Filter::All)).then_some(&allows as _);
                let lent = if wanted.is_empty() {
                    Vec::new()
                } else {
                    donors.lend(&cell, &wanted, allows)
                };
                let count = lent.first().map_or(1, Vec::len);
                for &column in &self.used {
                    match wanted.binary_search(&column) {
                        Ok(at) => completed[column].extend(&lent[at]),
                        Err(_) => {
                            completed[column].extend(std::iter::repeat_n(cell(column), count))
                        }
                    }
                }
                let is_missing = |&&column: &&usize| cell(column).is_nan();
                let has_several = self.store.roles.inputs.iter().filter(is_missing).count() > 1;
                sizes.push((count, has_several && count > 1));
            }
            let columns = completed.into_iter().zip(queries).map(|(values, own)| ConformedColumn {
                values: values.into(),
                vectors: own.vectors,
            });
            let total = sizes.iter().map(|(count, _)| count).sum();
            let points = features::encode(features, &columns.collect(), 0..total, &executor)?;
            let (mut draws, mut probes, mut rest) =
                (Draws::default(), Draws::default(), &points[..]);
            for (count, has_several) in sizes {
                let (own, before) = (&rest[..count * width], draws.shares.len());
                rest = &rest[count * width..];
                draws.push(own, geometry, limits);
                if with_probes && has_several && draws.shares.len() - before < DRAWS_FOR_A_VARIANCE
                {
                    probes.push(
                        own,
                        geometry,
                        Limits { most: DRAWS_FOR_A_VARIANCE, variance: 0.0 },
                    );
                } else {
                    probes.spans.push(probes.shares.len()..probes.shares.len());
                }
            }
            Ok((draws, probes))
        };
        let tasks = rows.chunks(QUERIES_PER_TASK).zip((0..).step_by(QUERIES_PER_TASK));
        let (mut draws, mut probes) = (Draws::default(), Draws::default());
        for (own, own_probes) in executor.map(donors.nanos() * rows.len() as f64, tasks, task)? {
            draws.append(own);
            probes.append(own_probes);
        }
        Ok((draws, probes))
    }

    fn negligible_variance(&self) -> Result<Arc<f64>> {
        self.measured.negligible_variance.get((), || {
            if !self.settings.metric.takes_scales() {
                return Ok(0.0);
            }
            let mut distances =
                self.index.distances_to_others(&sample_rows(&self.index.live_rows(), 64))?;
            let usual = ALIKE * quantile(&mut distances, 0.5);
            // A Manhattan distance adds up the coordinates' differences, and not their squares.
            let terms = if self.index.geometry()?.is_l1 { self.index.columns() } else { 1 };
            Ok(usual * usual / terms as f64)
        })
    }
}

/// Some `rows` of `queries`, with the columns to fill in and the features to give them.
#[derive(Clone, Copy)]
struct Incomplete<'a> {
    queries: &'a Conformed<'a>,
    rows: &'a [usize],
    imputed: &'a [usize],
    features: &'a [Feature],
}

/// One answer for each query. The filter of `search` numbers queries, and not draws.
fn answer_draws(search: FilteredSearch<'_>, draws: &Draws, detail: Detail) -> Result<Vec<Answer>> {
    let owners = draws.owners();
    let allows = |draw: usize, row| search.filter.allows(owners[draw], row);
    let own_rows: Vec<u32>;
    let filter = match search.filter {
        Filter::All => Filter::All,
        Filter::Allowed(_) => Filter::Allowed(&allows),
        Filter::OtherRows(rows) => {
            own_rows = owners.iter().map(|&query| rows[query]).collect();
            Filter::OtherRows(&own_rows)
        }
    };
    let found = answers(FilteredSearch { filter, ..search }, &draws.points, detail)
        .map_err(|error| draws.about_query(error))?;
    Ok(draws
        .spans
        .iter()
        .map(|span| pooled(&found[span.clone()], &draws.shares[span.clone()]))
        .collect())
}

/// Rubin's rules: the mean of the draws' answers, and the variance between them.
pub(crate) fn pooled(answers: &[Answer], shares: &[f64]) -> Answer {
    if let [only] = answers {
        return only.clone();
    }
    let weighted = || answers.iter().zip(shares);
    let mean =
        |part: &dyn Fn(&Answer) -> f64| weighted().map(|(own, share)| share * part(own)).sum();
    let mut votes = BTreeMap::<usize, f64>::new();
    for (answer, share) in weighted() {
        answer
            .probabilities
            .iter()
            .for_each(|&(class, own)| *votes.entry(class).or_default() += share * own);
    }
    // The last of equals is the greatest, so the first class wins a tie.
    let winner = votes.iter().rev().max_by(|a, b| a.1.total_cmp(b.1));
    let value = winner.map_or_else(|| mean(&|own| own.value), |(&class, _)| class as f64);
    let mut answer = Answer {
        value,
        held: mean(&|own| own.held),
        nearest: answers.iter().map(|own| own.nearest).fold(f64::INFINITY, f64::min),
        between_draws: mean(&|own| (own.value - value).powi(2)),
        probabilities: votes.into_iter().collect(),
        ..Answer::default()
    };
    answer.difficulty.spread = mean(&|own| own.difficulty.spread);
    answer.difficulty.distance = mean(&|own| own.difficulty.distance);
    answer
}
