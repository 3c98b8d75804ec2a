//! kNN on tables as people keep them: with text, dates, gaps and id columns.
//!
//! ```
//! use vicini::table::{Model, Options, Resources};
//! use vicini::{Cells, Column, Frame};
//!
//! let numbers = |name: &str, values: &[f64]| Column { name: name.into(), cells: Cells::Number(values.into()) };
//! let texts = |name: &str, texts: &[&str]| Column {
//!     name: name.into(),
//!     cells: Cells::Text(texts.iter().map(|&text| Some(text)).collect()),
//! };
//! let sales = Frame::new(vec![
//!     numbers("area", &[50.0, 55.0, 90.0, 95.0]),
//!     texts("district", &["north", "north", "south", "south"]),
//!     numbers("price", &[100.5, 110.5, 250.0, 260.0]),
//! ])?;
//! let options = Options { target: "price".into(), k: Some(2), ..Options::default() };
//! let model = Model::fit(&sales, &options, Resources::default())?;
//!
//! let homes = Frame::new(vec![texts("District", &["north"]), numbers("area", &[f64::NAN])])?;
//! assert_eq!(model.predict(&homes)?.values.numbers(), Some(&[105.5][..]));
//! # Ok::<(), vicini::Error>(())
//! ```

// In `fit`, a table goes through `roles` into the `store`, and through `features` into the `space`.
// A `survey` finds neighbourhoods there, and the `settings`, which `tune` chooses, make answers of
// them. None of those knows of `Model`, whose methods are grouped by job: `answer`, `edit` and so on.
mod answer;
mod classes;
mod column;
mod crowd;
mod curve;
mod difficulty;
mod edit;
mod evaluate;
mod explain;
mod features;
mod file;
mod fit;
mod interval;
mod names;
mod observe;
mod options;
mod reason;
mod repeats;
mod roles;
mod score;
mod settings;
mod space;
mod store;
mod survey;
mod task;
mod tune;
mod validation;
mod votes;

use std::fmt;
use std::sync::OnceLock;

pub use self::answer::{Extras, Predictions};
use self::classes::Classes;
pub use self::curve::Curve;
pub use self::evaluate::{Evaluation, HeldOut};
pub use self::explain::{Comparable, Explanation};
pub use self::file::is_model_file;
use self::interval::Calibration;
pub use self::names::{find_column, name_key};
pub use self::options::{Metric, Note, Options, Resources, Task};
pub use self::score::{Score, Scores};
use self::settings::Settings;
use self::space::Space;
use self::store::Store;
pub use self::validation::Validation;
use self::votes::Votes;
use crate::Scale;
use crate::error::Result;
use crate::frame::{Cells, Frame, Kind};
pub use crate::predict::{Aggregate, Recipe, Ties, Weighting};
pub use crate::value::Value;

/// A fitted table model. It keeps its training rows, and the column types, scaling and categories
/// that it found in them.
pub struct Model {
    store: Store,
    settings: Settings,
    notes: Vec<Note>,
    /// `None` for regression.
    classes: Option<Classes>,
    space: Space,
    resources: Resources,
    /// Measured on the present rows when first needed.
    calibration: OnceLock<Calibration>,
}

impl Model {
    fn assemble(
        store: Store,
        settings: Settings,
        notes: Vec<Note>,
        resources: Resources,
    ) -> Result<Self> {
        let (votes, classes) = Votes::with_classes(&store, settings.task);
        let space = settings.space(&store, votes, &resources)?;
        Ok(Self { store, settings, notes, classes, space, resources, calibration: OnceLock::new() })
    }

    /// What fitting assumed or left out.
    pub fn notes(&self) -> &[Note] {
        &self.notes
    }

    /// Text that is saved with the model and means nothing to it. The command and Python keep here
    /// how the training table was written, to read queries in the same way.
    pub fn origin(&self) -> &str {
        &self.store.origin
    }

    /// Sets [`Model::origin`].
    pub fn set_origin(&mut self, origin: String) {
        self.store.origin = origin;
    }

    /// Whether it predicts numbers or classes.
    pub fn task(&self) -> Task {
        self.settings.task
    }

    /// The number of training rows.
    pub fn row_count(&self) -> usize {
        self.space.positions() - self.space.removed_count
    }

    /// The name and the type of each column that a query needs, in order.
    pub fn inputs(&self) -> Vec<(&str, Kind)> {
        self.store.roles.inputs.iter().map(|&column| self.heading(column)).collect()
    }

    /// The name and the type of the column that it predicts.
    pub fn target(&self) -> (&str, Kind) {
        self.heading(self.store.roles.target)
    }

    /// The same for every column that it keeps: those, and any ids, weights, groups and times.
    pub fn columns(&self) -> Vec<(&str, Kind)> {
        (0..self.store.columns.len()).map(|column| self.heading(column)).collect()
    }

    fn heading(&self, column: usize) -> (&str, Kind) {
        (&self.store.columns[column].name, self.store.columns[column].kind)
    }

    /// The training rows' ids, which rise. A row's id is its position, from 0, among all the rows that
    /// the model was ever given.
    pub fn ids(&self) -> Vec<u64> {
        self.space.live_rows().into_iter().map(|row| self.store.ids[row as usize]).collect()
    }

    /// A copy of the training rows, in the order of their ids.
    pub fn rows(&self) -> Result<Frame> {
        let live = self.space.live_rows();
        let column = |kept: &column::Kept| crate::Column {
            name: kept.name.clone(),
            cells: kept.cells(live.iter().map(|&row| kept.values[row as usize]).collect()),
        };
        Frame::new(self.store.columns.iter().map(column).collect())
    }

    /// The classes, sorted, or `None` for regression.
    pub fn classes(&self) -> Option<Cells> {
        self.classes.as_ref().map(|classes| self.store.target().cells(classes.values.clone()))
    }

    /// How distance is measured.
    pub fn metric(&self) -> Metric {
        self.settings.metric
    }

    /// How columns are scaled, or `None` if their weights were learned.
    pub fn scale(&self) -> Option<Scale> {
        self.settings.scale
    }

    /// What happens to ties for the last places.
    pub fn ties(&self) -> Ties {
        self.settings.ties
    }

    /// How it predicts from neighbours: one recipe, or a blend with the largest share first.
    pub fn recipes(&self) -> &[Recipe] {
        &self.settings.recipes
    }

    /// Whether fitting chose its settings.
    pub fn is_tuned(&self) -> bool {
        self.settings.optimism.is_some()
    }
}

impl fmt::Debug for Model {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Model")
            .field("rows", &self.row_count())
            .field("inputs", &self.inputs())
            .field("target", &self.target())
            .field("recipes", &self.recipes())
            .finish_non_exhaustive()
    }
}
