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

// A table goes through `roles` into the `store`, and through `features` into the `space`. A `survey`
// finds neighbourhoods there, which every kind of answer is made from.
mod answer;
mod classes;
mod column;
mod edit;
mod evaluate;
mod explain;
mod features;
mod file;
mod interval;
mod observe;
mod options;
mod probe;
mod repeats;
mod roles;
mod space;
mod store;
mod survey;
mod tune;

use std::fmt;
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

pub use self::answer::{Extras, Predictions};
use self::classes::Classes;
pub use self::column::{Value, find_column, name_key};
pub use self::evaluate::{Curve, Evaluation, Score, Scores, Validation};
pub use self::explain::{Comparable, Explanation};
use self::features::Feature;
pub use self::file::is_model_file;
use self::interval::Calibration;
pub use self::options::{Metric, Note, Options, Resources, Task};
pub use self::probe::HeldOut;
use self::roles::Roles;
use self::space::{Space, Votes};
use self::store::Store;
use crate::Scale;
use crate::error::{Error, Result};
use crate::frame::{Cells, Frame, Kind};
pub use crate::predict::{Aggregate, Recipe, Ties, Weighting};
use crate::runtime::Crew;
use crate::search::check_k;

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

/// Everything that fitting decides. Adding and removing rows leaves it as it is.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Settings {
    task: Task,
    metric: Metric,
    /// `None` if the columns' weights were learned.
    scale: Option<Scale>,
    ties: Ties,
    features: Vec<Feature>,
    /// The largest share first.
    recipes: Vec<Recipe>,
    /// The range of the targets: the most by which a local fit may pass its neighbours'.
    farthest: f64,
    /// Whether the targets are amounts, such as prices, which no prediction may take below 0.
    is_amount: bool,
    /// For a tuned model, how much larger errors on new rows are than leave-one-out suggests.
    optimism: Option<f64>,
}

impl Settings {
    fn greatest_k(&self) -> usize {
        self.recipes.iter().map(|recipe| recipe.k).max().unwrap_or(1)
    }

    fn space(&self, store: &Store, votes: Votes, resources: &Resources) -> Result<Space> {
        let crew = Crew::new(&resources.runtime)?;
        let points =
            features::encode(&self.features, &store.borrowed(), 0..store.ids.len(), &crew)?;
        Space::new(self.metric, &self.features, points, votes, self.greatest_k(), resources)
    }
}

/// Amounts are never negative, and crowd towards 0. Other targets may just not have reached it yet.
fn are_amounts(targets: &[f64]) -> bool {
    let mean = targets.iter().sum::<f64>() / targets.len() as f64;
    let below = targets.iter().filter(|&&target| 1.1 * target < mean).count();
    2 * below > targets.len() && targets.iter().all(|&target| target >= 0.0)
}

/// The classes, and what each of the store's rows brings to a vote.
fn votes(store: &Store, task: Task) -> (Option<Classes>, Votes) {
    let classes = (task == Task::Classify).then(|| Classes::of(store.target()));
    let votes = votes_of(store, classes.as_ref(), 0);
    (classes, votes)
}

/// For the rows from `first` on.
fn votes_of(store: &Store, classes: Option<&Classes>, first: usize) -> Votes {
    let class =
        |classes: &Classes, value| classes.number(value).map_or(f64::NAN, |class| class as f64);
    let target = |&value: &f64| classes.map_or(value, |classes| class(classes, value));
    let mut targets = Vec::with_capacity(store.target().values.capacity() - first);
    targets.extend(store.target().values[first..].iter().map(target));
    let weights = store.roles.weight.map(|column| store.columns[column].values[first..].to_vec());
    Votes { targets, weights: weights.unwrap_or_default() }
}

impl Model {
    /// Copies what it needs of `table`. [`Model::notes`] then says what was assumed or left out.
    pub fn fit(table: &Frame, options: &Options, resources: Resources) -> Result<Self> {
        if table.row_count() == 0 {
            return Err(Error::NoRows);
        }
        let mut notes = Vec::new();
        let roles = Roles::choose(table, options, &mut notes)?;
        let task = roles::choose_task(&table.columns()[roles.target], options.task, &mut notes)?;
        if task == Task::Classify && options.aggregate == Some(Aggregate::Median) {
            return Err(Error::Conflict(
                "classes have no median; choose another aggregate, or regression".into(),
            ));
        }
        let mut store = Store::like(table, roles);
        let (admitted, conformed) = store.admit(table, &mut notes)?;
        if admitted.kept.is_empty() {
            return Err(Error::NoTargets);
        } else if options.metric == Some(Metric::Haversine) {
            features::check_places(&store, &conformed)?;
        }
        store.append(admitted, conformed)?;
        notes.extend(answer::missing_cells_note(&store, &store.borrowed(), "training rows"));

        let (metric, scale) =
            (options.metric.unwrap_or(Metric::Euclidean), options.scale.unwrap_or(Scale::Standard));
        let targets = store.target().values.iter().copied();
        let k = options.k.unwrap_or(1);
        check_k(k, store.ids.len())?;
        let mut settings = Settings {
            task,
            metric,
            scale: Some(scale),
            ties: options.ties.unwrap_or(Ties::Share),
            features: features::textbook(&store, scale, metric, &Crew::new(&resources.runtime)?)?,
            recipes: vec![Recipe::new(
                k,
                options.weights.unwrap_or(Weighting::Uniform),
                options.aggregate.unwrap_or(Aggregate::Mean),
            )],
            farthest: targets.clone().fold(f64::MIN, f64::max) - targets.fold(f64::MAX, f64::min),
            is_amount: are_amounts(&store.target().values),
            optimism: None,
        };
        if options.k.is_none() {
            notes.extend(store.repeats_note());
            settings = tune::tune(&store, settings, options, &resources.runtime)?;
        }
        Self::assemble(store, settings, notes, resources)
    }

    fn assemble(
        store: Store,
        settings: Settings,
        notes: Vec<Note>,
        resources: Resources,
    ) -> Result<Self> {
        let (classes, votes) = votes(&store, settings.task);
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
