//! A model's answers to queries that lack cells.

use std::collections::BTreeMap;
use std::sync::Arc;

use vicini_core::Result;
use vicini_core::neighbours::{Filter, FilteredSearch};
use vicini_core::rows::sample_rows;
use vicini_core::statistics::quantile;

use super::Draws;
use super::draws::{MOST_DRAWS, about_owner};
use crate::Model;
use crate::data::{Conformed, ConformedColumn};
use crate::donors::{Donors, Method};
use crate::features::{self, Feature};
use crate::settings::{Answer, Detail, answers};

/// Completions that lie within this share of the usual distance between neighbours have much the same.
const ALIKE: f64 = 0.5;
const QUERIES_PER_TASK: usize = 32;

impl Model {
    /// The answers to some `rows` of `queries`, complete or not.
    pub(crate) fn answer(
        &self,
        queries: &Conformed<'_>,
        rows: &[usize],
        detail: Detail,
    ) -> Result<Vec<Answer>> {
        let imputed = &self.imputed_columns(queries, rows)?;
        let incomplete = Incomplete { queries, rows, imputed, features: &self.settings.features };
        self.with_search(queries, rows, |search| match imputed.is_empty() {
            true => answers(search, &self.points_at(queries, rows)?, detail),
            false => self.answer_incomplete(incomplete, search, detail),
        })
    }

    /// The draws behind those answers.
    pub(crate) fn draws(&self, queries: &Conformed<'_>, rows: &[usize]) -> Result<Draws> {
        let imputed = &self.imputed_columns(queries, rows)?;
        if imputed.is_empty() {
            return Ok(Draws::single(self.points_at(queries, rows)?, rows.len()));
        }
        let incomplete = Incomplete { queries, rows, imputed, features: &self.settings.features };
        Ok(self.with_search(queries, rows, |search| self.draw(incomplete, search, false))?.0)
    }

    pub(super) fn answer_incomplete(
        &self,
        incomplete: Incomplete<'_>,
        search: FilteredSearch<'_>,
        detail: Detail,
    ) -> Result<Vec<Answer>> {
        let detail = Detail { probabilities: self.classes.is_some(), ..detail };
        let (draws, probes) = self.draw(incomplete, search, detail.difficulty)?;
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
        search: FilteredSearch<'_>,
        with_probes: bool,
    ) -> Result<(Draws, Draws)> {
        let (donors, geometry) = (self.donors(), search.index.geometry()?);
        let (executor, width) = (self.index.executor()?, self.index.columns());
        let negligible = *self.negligible_variance()?;
        let task = |(rows, first): (&[usize], usize)| {
            let mut completed: Vec<Vec<f64>> = vec![Vec::new(); queries.len()];
            let mut plans = Vec::new();
            for (&row, number) in rows.iter().zip(first..) {
                let cell = |column: usize| queries[column][row];
                let (wanted, methods): (Vec<usize>, Vec<Method>) =
                    imputed.iter().copied().filter(|&(column, _)| cell(column).is_nan()).unzip();
                let method = methods.into_iter().max().unwrap_or(Method::Regression);
                let allows = |other| search.filter.allows(number, other);
                let allows = (!matches!(search.filter, Filter::All)).then_some(&allows as _);
                let lent = donors.lend(&cell, &wanted, method, allows, executor.level());
                let count = lent.first().map_or(1, Vec::len);
                for &column in &self.used {
                    match wanted.binary_search(&column) {
                        Ok(at) => completed[column].extend(&lent[at]),
                        Err(_) => {
                            completed[column].extend(std::iter::repeat_n(cell(column), count))
                        }
                    }
                }
                // One missing cell has a calibration of its own, which needs no probes.
                let missing = self.store.roles.inputs.iter().filter(|&&at| cell(at).is_nan());
                plans.push((count, method, with_probes && count > 1 && missing.count() > 1));
            }
            let columns = completed.into_iter().zip(queries).map(|(values, own)| ConformedColumn {
                values: values.into(),
                vectors: own.vectors,
            });
            let total = plans.iter().map(|(count, ..)| count).sum();
            let points = features::encode(features, &columns.collect(), 0..total, &executor)?;
            let (mut draws, mut probes, mut rest) =
                (Draws::default(), Draws::default(), &points[..]);
            for ((count, method, may_probe), number) in plans.into_iter().zip(first..) {
                let (own, before) = (&rest[..count * width], draws.shares.len());
                rest = &rest[count * width..];
                if method == Method::Proximity {
                    let distances = for_draws(
                        FilteredSearch { k: 1, nanos: 0.0, ..search },
                        &vec![number; count],
                        |search| search.map(own, &|_, query| query.near.nearest_distance()),
                    );
                    draws.push_nearest(own, &distances?);
                } else {
                    draws.push_strata(own, geometry, negligible);
                }
                if may_probe
                    && method == Method::Regression
                    && draws.shares.len() - before < MOST_DRAWS
                {
                    probes.push_strata(own, geometry, 0.0);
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

    pub(super) fn donors(&self) -> &Donors {
        self.measured.donors.get_or_init(|| Donors::of_store(&self.store, &self.index.live_rows()))
    }

    fn negligible_variance(&self) -> Result<Arc<f64>> {
        self.measured.negligible_variance.get((), || {
            if self.comparables().is_some() {
                // Each further draw would bring more rows.
                return Ok(f64::INFINITY);
            } else if !self.settings.metric.takes_scales() {
                return Ok(0.0);
            }
            let rows = sample_rows(&self.index.live_rows(), 64);
            let differs =
                |query: usize, row| self.index.point(rows[query] as usize) != self.index.point(row);
            let search =
                FilteredSearch { k: 1, filter: Filter::Allowed(&differs), ..self.search() };
            let mut distances = search
                .map(&self.index.points_of(&rows), &|_, query| query.near.nearest_distance())?;
            let usual = ALIKE * quantile(&mut distances, 0.5);
            // A Manhattan distance adds up the coordinates' differences, and not their squares.
            let weightless = |own: &&Feature| own.trend().is_some() && own.scale == 0.0;
            let counted =
                self.index.columns() - self.settings.features.iter().filter(weightless).count();
            let terms = if self.index.geometry()?.is_l1 { counted } else { 1 };
            Ok(usual * usual / terms as f64)
        })
    }
}

/// Some `rows` of `queries`, with the columns to fill in and the features to give them.
#[derive(Clone, Copy)]
pub(super) struct Incomplete<'a> {
    pub queries: &'a Conformed<'a>,
    pub rows: &'a [usize],
    pub imputed: &'a [(usize, Method)],
    pub features: &'a [Feature],
}

/// Gives `work` a search whose filter treats each draw as the query that is its owner.
pub(crate) fn for_draws<T>(
    search: FilteredSearch<'_>,
    owners: &[usize],
    work: impl FnOnce(FilteredSearch<'_>) -> Result<T>,
) -> Result<T> {
    let found =
        search.filter.for_owners(owners, |filter| work(FilteredSearch { filter, ..search }));
    found.map_err(|error| about_owner(error, owners))
}

/// One answer for each query.
fn answer_draws(search: FilteredSearch<'_>, draws: &Draws, detail: Detail) -> Result<Vec<Answer>> {
    let found =
        for_draws(search, &draws.owners(), |search| answers(search, &draws.points, detail))?;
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
    let unapplied: f64 = mean(&|own| own.unapplied);
    let mut answer = Answer {
        value,
        unapplied,
        is_lone: answers.iter().all(|own| own.is_lone),
        held: mean(&|own| own.held),
        nearest: answers.iter().map(|own| own.nearest).fold(f64::INFINITY, f64::min),
        between_draws: mean(&|own| (own.centre() - (value + unapplied)).powi(2)),
        probabilities: votes.into_iter().collect(),
        ..Answer::default()
    };
    answer.difficulty.spread = mean(&|own| own.difficulty.spread);
    answer.difficulty.distance = mean(&|own| own.difficulty.distance);
    answer
}
