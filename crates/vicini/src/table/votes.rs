//! What each training row brings to a vote.

use super::classes::Classes;
use super::options::Task;
use super::store::Store;

#[derive(Clone)]
pub(super) struct Votes {
    /// A number, or the number of a class.
    pub targets: Vec<f64>,
    /// Empty if all are 1.
    pub weights: Vec<f64>,
}

impl Votes {
    /// Those of all the rows, and the classes if `task` has any.
    pub fn with_classes(store: &Store, task: Task) -> (Self, Option<Classes>) {
        let classes = (task == Task::Classify).then(|| Classes::of(store.target()));
        (Self::from_row(0, store, classes.as_ref()), classes)
    }

    /// Those of the rows from `first` on. A target that is not among `classes` becomes NaN.
    pub fn from_row(first: usize, store: &Store, classes: Option<&Classes>) -> Self {
        let class =
            |classes: &Classes, value| classes.number(value).map_or(f64::NAN, |class| class as f64);
        let target = |&value: &f64| classes.map_or(value, |classes| class(classes, value));
        let mut targets = Vec::with_capacity(store.target().values.capacity() - first);
        targets.extend(store.target().values[first..].iter().map(target));
        let weights =
            store.roles.weight.map(|column| store.columns[column].values[first..].to_vec());
        Self { targets, weights: weights.unwrap_or_default() }
    }

    #[inline]
    pub fn weight(&self, row: usize) -> f64 {
        self.weights.get(row).copied().unwrap_or(1.0)
    }
}
