//! A fitted model, and what it says of itself. Its other methods are in the modules for their jobs.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;
use std::sync::OnceLock;

use vicini_core::neighbours::{DynamicIndex, FilteredSearch, KeyIndex};
use vicini_core::predict::{Member, Targets, Task};
use vicini_core::{Metric, Result, Scale, Ties};

use crate::cache::Cache;
use crate::calibration::Calibration;
use crate::data::{
    Cells, Classes, Column, Conformed, Format, Frame, Kind, Names, Note, Resources, Roles, Schema,
    Shared, Store, StoredColumn, Value, numbered,
};
use crate::donors::{Donors, Method};
use crate::features;
use crate::settings::{Answer, Settings};
use crate::situation::Pattern;
use crate::situation::{Situation, Situations};
use crate::summaries::{Extent, Fingerprints};
use crate::targets::OtherTargets;
use crate::tempering::Tempered;
use crate::validation::{Rule, Validator};

/// A fitted table model. It keeps its training rows, and the column types, scaling and categories
/// that it found in them.
#[derive(Clone)]
pub struct Model {
    pub(crate) store: Store,
    pub(crate) settings: Settings,
    /// The columns that those measure distance by, in order.
    pub(crate) used: Vec<usize>,
    pub(crate) notes: Vec<Note>,
    /// `None` for regression.
    pub(crate) classes: Option<Classes>,
    /// The features and the targets of the stored rows.
    pub(crate) index: Shared<DynamicIndex>,
    pub(crate) targets: Targets,
    /// What serves its filters.
    pub(crate) key_index: Shared<KeyIndex>,
    pub(crate) resources: Resources,
    pub(crate) specialists: [OnceLock<Box<Model>>; 2],
    pub(crate) other_targets: OtherTargets,
    pub(crate) measured: Measured,
}

/// What is measured on a model's present rows, each part when it is first needed.
#[derive(Clone, Default)]
pub(crate) struct Measured {
    situations: OnceLock<Situations>,
    pub tempered: OnceLock<Tempered>,
    pub validated: Cache<Situation, Validated>,
    pub calibrations: Cache<Situation, Calibration>,
    pub blanked: Cache<Pattern, Calibration>,
    pub donors: OnceLock<Donors>,
    /// For a column, how it is filled in for a query that lacks it.
    pub methods: Cache<usize, Option<Method>>,
    pub negligible_variance: Cache<(), f64>,
    pub extent: OnceLock<Extent>,
    pub isolation: Cache<(), f64>,
    pub fingerprints: OnceLock<Fingerprints>,
}

/// Training rows, each with its answer from the rows that may inform it.
pub(crate) struct Validated {
    pub answers: Vec<(u32, Answer)>,
    /// See [`Rule::clusters`].
    pub clusters: Vec<u64>,
}

impl Model {
    pub(crate) fn assemble(
        store: Store,
        settings: Settings,
        notes: Vec<Note>,
        resources: Resources,
    ) -> Result<Self> {
        let indexes = (settings.index_of(&store, None, &resources)?.into(), Shared::default());
        let model = Self::on_indexes(indexes, store, settings, notes, resources);
        model.prepare_filters()?;
        Ok(model)
    }

    /// The indexes are those of the stored rows under `settings`.
    pub(crate) fn on_indexes(
        (index, key_index): (Shared<DynamicIndex>, Shared<KeyIndex>),
        mut store: Store,
        mut settings: Settings,
        notes: Vec<Note>,
        resources: Resources,
    ) -> Self {
        settings.locate_drift(&store);
        let mut is_used = vec![false; store.columns.len()];
        for own in settings.each_target() {
            let specialists = own.later.iter().chain(&own.newcomers).map(|own| &**own);
            let columns = specialists.chain([own]).flat_map(Settings::used_columns);
            columns.for_each(|column| is_used[column] = true);
        }
        store.roles.unused =
            store.roles.inputs.iter().copied().filter(|&at| !is_used[at]).collect();
        let classes = store.classes(settings.ensemble.task);
        Self {
            used: settings.used_columns(),
            targets: store.targets_from(0, classes.as_ref()),
            other_targets: OtherTargets::new(settings.other_targets.len()),
            store,
            settings,
            notes,
            classes,
            index,
            key_index,
            resources,
            specialists: Default::default(),
            measured: Measured::default(),
        }
    }

    /// Removes the rows that `other`, a model of the same store, has removed.
    pub(crate) fn remove_as_in(&mut self, other: &Self) {
        let removed = (0..other.index.slots()).filter(|&row| !other.index.is_live(row));
        removed.for_each(|row| self.index.remove(row));
    }

    /// What fitting assumed or left out.
    pub fn notes(&self) -> &[Note] {
        &self.notes
    }

    /// How the training table was written. It has a field for each of [`Model::columns`].
    pub fn schema(&self) -> &Schema {
        &self.store.schema
    }

    /// Whether it predicts numbers or classes.
    pub fn task(&self) -> Task {
        self.settings.ensemble.task
    }

    /// The number of training rows.
    pub fn row_count(&self) -> usize {
        self.index.slots() - self.index.removed_count()
    }

    /// The name and the type of each column that a query gives, in order.
    pub fn inputs(&self) -> Vec<(&str, Kind)> {
        self.store.roles.inputs.iter().map(|&column| self.heading(column)).collect()
    }

    /// The inputs that you or tuning gave no weight, and that no filter reads. A query may leave them out. If
    /// it has them, they help to fill in its missing cells.
    pub fn unused_inputs(&self) -> Vec<&str> {
        let roles = &self.store.roles;
        let unused = roles.unused.iter().filter(|&&column| roles.may_be_absent(column));
        unused.map(|&column| self.heading(column).0).collect()
    }

    /// The inputs that have a weight, in order.
    pub fn used_inputs(&self) -> Vec<&str> {
        let Roles { inputs, unused, .. } = &self.store.roles;
        inputs
            .iter()
            .filter(|column| !unused.contains(column))
            .map(|&at| self.heading(at).0)
            .collect()
    }

    /// The weights that it was [given](crate::Options::column_weights) for some inputs.
    pub fn column_weights(&self) -> &[(String, f64)] {
        &self.store.options.column_weights
    }

    /// The inputs that it was told to [keep](crate::Options::keep).
    pub fn kept_inputs(&self) -> &[String] {
        &self.store.options.keep
    }

    /// Each column of ordered categories that distance or a filter reads by rank, with its levels from the lowest.
    pub fn orders(&self) -> Vec<(&str, &[String])> {
        let Store { roles, columns, .. } = &self.store;
        let read = roles.inputs.iter().copied().chain(roles.only_filtered());
        let ranked = read.filter(|&column| self.store.is_ranked(column));
        ranked.map(|at| (&columns[at].name[..], &columns[at].levels[..])).collect()
    }

    /// The name and the type of the column that it predicts, or of the first of its [targets](Model::targets).
    pub fn target(&self) -> (&str, Kind) {
        self.heading(self.store.roles.target)
    }

    /// What the numbers of the column with this name are in, such as "km".
    pub fn unit(&self, name: &str) -> Option<&str> {
        self.store.schema.fields.iter().find(|field| field.name == name)?.format.unit()
    }

    /// The name and the type of every column that it keeps: the inputs, the target, and any ids, weights, groups and times.
    pub fn columns(&self) -> Vec<(&str, Kind)> {
        (0..self.store.columns.len()).map(|column| self.heading(column)).collect()
    }

    fn heading(&self, column: usize) -> (&str, Kind) {
        (&self.store.columns[column].name, self.store.columns[column].kind)
    }

    /// The training rows' ids, which rise. A row's id is its position, from 0, among all the rows that
    /// the model was ever given.
    pub fn ids(&self) -> Vec<u64> {
        self.index.live_rows().into_iter().map(|row| self.store.ids[row as usize]).collect()
    }

    /// Those of them from `first` on, such as the rows that [`Model::add`] did not leave out.
    pub fn ids_from(&self, first: u64) -> Vec<u64> {
        let ids = &self.store.ids;
        let rows = ids.partition_point(|&id| id < first)..ids.len();
        rows.filter(|&row| self.index.is_live(row)).map(|row| ids[row]).collect()
    }

    /// A copy of the training rows, in the order of their ids.
    pub fn rows(&self) -> Result<Frame> {
        let live: Vec<usize> = self.index.live_rows().into_iter().map(|row| row as usize).collect();
        let column =
            |kept: &StoredColumn| Column { name: kept.name.clone(), cells: kept.cells_at(&live) };
        Frame::new(self.store.columns.iter().map(column).collect())
    }

    /// One column of those.
    pub fn column(&self, name: &str) -> Result<Column> {
        let names = Names::new(self.store.columns.iter().map(|column| &column.name), "the model");
        let kept = &self.store.columns[names.find(name)?];
        let live: Vec<usize> = self.index.live_rows().into_iter().map(|row| row as usize).collect();
        Ok(Column { name: kept.name.clone(), cells: kept.cells_at(&live) })
    }

    /// The classes, sorted, or `None` for regression.
    pub fn classes(&self) -> Option<Cells> {
        self.classes.as_ref().map(|classes| self.target_cells(classes.values.clone()))
    }

    /// How distance is measured.
    pub fn metric(&self) -> &Metric {
        &self.settings.metric
    }

    /// The vector inputs that are divided by their length, and so compared by direction alone. That is
    /// what cosine distance means for a vector beside other inputs.
    pub fn normalised_inputs(&self) -> Vec<&str> {
        let units = self.settings.features.iter().filter(|feature| feature.is_unit_vector());
        units.map(|feature| self.heading(feature.column).0).collect()
    }

    /// The latitude and the longitude, if they count as one input among others: by the straight line
    /// between two places on the globe.
    pub fn location(&self) -> Option<[&str; 2]> {
        Some(self.settings.location()?.map(|column| self.heading(column).0))
    }

    /// The inputs that its trend is estimated from, or none if it has no trend. The *trend* is a rough estimate of the
    /// target by boosted trees, which helps a tuned model to choose neighbours and to adjust them.
    pub fn trend_inputs(&self) -> Vec<&str> {
        let columns = self.settings.trend().into_iter().flat_map(|trend| &trend.columns);
        columns.map(|&column| self.heading(column).0).collect()
    }

    /// How columns are scaled, or `None` if their weights were learned.
    pub fn scale(&self) -> Option<Scale> {
        self.settings.scale
    }

    /// What happens to ties for the last places.
    pub fn ties(&self) -> Ties {
        self.settings.ensemble.ties
    }

    /// Whether a tied vote goes to the class with the nearest row, as in a model that was saved in
    /// format 1. Otherwise it goes to the first class.
    pub fn nearest_wins_tied_votes(&self) -> bool {
        self.settings.ensemble.nearest_wins
    }

    /// How it predicts from neighbours: in one way, or by stacking several, the largest share first.
    pub fn members(&self) -> &[Member] {
        &self.settings.ensemble.members
    }

    /// Whether fitting chose its settings.
    pub fn is_tuned(&self) -> bool {
        self.settings.optimism.is_some()
    }

    pub(crate) fn situations(&self) -> &Situations {
        let find =
            || Situations::of(&self.store, &self.index.live_rows(), &self.settings.used_columns());
        self.measured.situations.get_or_init(find)
    }

    /// `rows` are its live rows.
    pub(crate) fn validator<'a>(&'a self, rule: Rule<'a>, rows: Vec<u32>) -> Validator<'a> {
        Validator::new(&self.store, &self.targets, &self.resources, rule, rows).without_gaps()
    }

    /// Under the rule that it was fitted with.
    pub(crate) fn own_validator(&self) -> Validator<'_> {
        let live = self.index.live_rows();
        self.validator(Rule::of(&self.store, &live), live)
    }

    /// An unfiltered search for what its ensemble needs. Queries take [`Model::with_search`].
    pub(crate) fn search(&self) -> FilteredSearch<'_> {
        FilteredSearch::new(&self.index, &self.targets, &self.settings.ensemble)
    }

    /// The features of some rows of conformed columns.
    pub(crate) fn encode(&self, columns: &Conformed<'_>, rows: Range<usize>) -> Result<Vec<f64>> {
        features::encode(&self.settings.features, columns, rows, &self.index.executor()?)
    }

    /// The store without any trace of the removed rows.
    pub(crate) fn live_store(&self) -> Cow<'_, Store> {
        let mut store = Cow::Borrowed(&self.store);
        if self.index.removed_count() > 0 {
            let live: Vec<bool> =
                (0..self.index.slots()).map(|row| self.index.is_live(row)).collect();
            store.to_mut().retain(&live);
        }
        store
    }

    /// A predicted value, in the target's own terms.
    pub(crate) fn value(&self, value: f64) -> Value {
        Value::of(&self.cells(vec![value]), 0)
    }

    /// Predicted numbers, or the numbers of predicted classes, in the target's own terms.
    pub(crate) fn cells(&self, values: Vec<f64>) -> Cells {
        match (&self.classes, self.store.target().kind) {
            (Some(classes), _) => {
                let class = |class| *numbered(&classes.values, class).unwrap_or(&f64::NAN);
                self.target_cells(values.into_iter().map(class).collect())
            }
            (None, Kind::Date) => Cells::Date(values),
            (None, _) => Cells::Number(values),
        }
    }

    pub(crate) fn target_cells(&self, values: Vec<f64>) -> Cells {
        self.worded_cells(self.store.roles.target, values)
    }

    /// Values of a stored column, with booleans in the training table's own words.
    pub(crate) fn worded_cells(&self, column: usize, values: Vec<f64>) -> Cells {
        match &self.store.schema.fields[column].format {
            Format::Boolean { words: Some(words) } => Cells::Text(
                values.iter().map(|&value| numbered(words, value).map(String::as_str)).collect(),
            ),
            _ => self.store.columns[column].cells(values),
        }
    }
}

impl fmt::Debug for Model {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Model")
            .field("rows", &self.row_count())
            .field("inputs", &self.inputs())
            .field("target", &self.target())
            .field("members", &self.members())
            .finish_non_exhaustive()
    }
}
