//! Answers several targets from one search, where each is a plain mean, median or vote of the same k rows.

use vicini_core::predict::{LocalEstimator, Neighbourhood, Query};
use vicini_core::{Aggregate, Result};

use crate::Model;
use crate::calibration::Difficulty;
use crate::data::Conformed;
use crate::settings::{Answer, Detail};

impl Model {
    /// Whether one search can serve all its targets, and there are several.
    pub(crate) fn shares_search(&self) -> bool {
        let is_plain = matches!(self.members()[0].aggregate, Aggregate::Mean | Aggregate::Median);
        self.target_columns().len() > 1 && !self.is_tuned() && is_plain
    }

    /// For each of the `models` of its targets, the answers to some `rows` of `queries`. Queries that lack
    /// cells, or whose neighbours are pooled duplicates, take a search for each target.
    pub(crate) fn answer_targets(
        &self,
        models: &[&Self],
        queries: &Conformed<'_>,
        rows: &[usize],
        detail: Detail,
    ) -> Result<Vec<Vec<Answer>>> {
        let imputed = self.imputed_columns(queries, rows)?;
        let is_complete = |&row: &usize| imputed.iter().all(|&(at, _)| !queries[at][row].is_nan());
        let complete: Vec<usize> = rows.iter().copied().filter(is_complete).collect();
        let found = self.answer_complete(models, queries, &complete, detail);
        let mut found =
            found.map_err(|error| self.about_column(error, queries, &complete))?.into_iter();
        let mut shared: Vec<Option<Vec<Answer>>> =
            rows.iter().map(|row| is_complete(row).then(|| found.next()?).flatten()).collect();

        let left = rows.iter().zip(&shared).filter(|(_, own)| own.is_none());
        let left: Vec<usize> = left.map(|(&row, _)| row).collect();
        let of_target = |(at, model): (usize, &&Self)| {
            let own = model.answer(queries, &left, detail);
            let mut own =
                own.map_err(|error| model.about_column(error, queries, &left))?.into_iter();
            let answer = |each: &mut Option<Vec<Answer>>| match each {
                Some(each) => std::mem::take(&mut each[at]),
                None => own.next().unwrap_or_default(),
            };
            Ok(shared.iter_mut().map(answer).collect())
        };
        models.iter().enumerate().map(of_target).collect()
    }

    /// For each query an answer for each model, or `None` if its neighbourhood does not list single rows.
    fn answer_complete(
        &self,
        models: &[&Self],
        queries: &Conformed<'_>,
        rows: &[usize],
        detail: Detail,
    ) -> Result<Vec<Option<Vec<Answer>>>> {
        let (points, geometry) = (self.points_at(queries, rows)?, self.index.geometry()?);
        self.with_search(queries, rows, |mut search| {
            search.k = search.k.max(if detail.difficulty { Difficulty::K } else { 0 });
            search.nanos *= models.len() as f64;
            search.map(&points, &|_, query| {
                let (near, mut own) = (query.near, Neighbourhood::default());
                let targets = |model: &Self| {
                    Vec::from_iter(near.neighbours.iter().map(|own| model.targets.values[own.row]))
                };
                let count = near.ranks.last().map_or(0.0, |last| last.before + last.tied);
                if count != near.neighbours.len() as f64 || targets(self) != near.targets {
                    return None;
                }
                (own.neighbours, own.row_weights, own.ranks) =
                    (near.neighbours.clone(), near.row_weights.clone(), near.ranks.clone());
                let answer = |model: &&Self| {
                    own.targets = targets(model);
                    let mut estimator = LocalEstimator::new(&model.settings.ensemble, geometry);
                    Answer::new(&mut estimator, Query { near: &own, ..query }, detail)
                };
                Some(models.iter().map(answer).collect())
            })
        })
    }
}
