//! A model's searches under its [filters](crate::data::Filter).

use vicini_core::neighbours::{FilteredSearch, KeyFilter};
use vicini_core::rows::sample_rows;
use vicini_core::{Error, Result};

use crate::Model;
use crate::data::{Conformed, Filter, Kind, Resources, Store};
use crate::settings::{Detail, Settings};
use crate::validation::{Rule, Validator};

/// So many training rows stand in for the queries to come.
const TYPICAL_QUERIES: usize = 64;
/// Tuning compares settings on about so many rows.
const ROWS_TO_TRY: usize = 1000;

impl Model {
    /// What a training row must be to be a query's neighbour.
    pub fn filters(&self) -> Vec<Filter> {
        let named =
            |filter: &Filter<usize>| filter.map(|&column| self.store.columns[column].name.clone());
        self.store.roles.filters.iter().map(named).collect()
    }

    /// Its [inputs](Model::inputs), and then the other columns that its filters read: all that a query gives.
    pub fn needed_columns(&self) -> Vec<(&str, Kind)> {
        let (all, only_filtered) = (self.columns(), self.store.roles.only_filtered());
        self.inputs()
            .into_iter()
            .chain(only_filtered.into_iter().map(|column| all[column]))
            .collect()
    }

    /// Gives `work` a search for what its ensemble needs, whose query `i` is `rows[i]` of `queries`.
    pub(crate) fn with_search<T>(
        &self,
        queries: &Conformed<'_>,
        rows: &[usize],
        work: impl FnOnce(FilteredSearch<'_>) -> T,
    ) -> T {
        let conditions = self.store.conditions(queries, rows.iter().copied());
        let filter = KeyFilter { conditions, own_rows: None, index: &self.key_index };
        work(FilteredSearch { filter: filter.filter(), ..self.search() })
    }

    /// Builds any index that its filters need, unless few queries will follow.
    pub(crate) fn prepare_filters(&self) -> Result<()> {
        if self.store.roles.filters.is_empty() || self.resources.queries.is_some() {
            return Ok(());
        }
        let rows = sample_rows(&self.index.live_rows(), TYPICAL_QUERIES);
        let rows: Vec<usize> = rows.into_iter().map(|row| row as usize).collect();
        self.with_search(&self.store.borrowed(), &rows, |search| search.prepare(rows.len()))
    }
}

/// Refuses filters under which tuning would have no error to go by.
pub(crate) fn check_tunable(
    store: &Store,
    textbook: &Settings,
    resources: &Resources,
) -> Result<()> {
    if store.roles.filters.is_empty() {
        return Ok(());
    }
    let rows: Vec<u32> = (0..store.ids.len() as u32).collect();
    let targets = &store.targets_from(0, store.classes(textbook.ensemble.task).as_ref());
    let validator = Validator::new(store, targets, resources, Rule::of(store, &rows), rows);
    let found =
        validator.answers(textbook, None, &validator.sample(ROWS_TO_TRY), Detail::default())?;
    if found.is_empty() { Err(Error::FiltersPassNothing) } else { Ok(()) }
}
