//! Several targets, from the same neighbours.
//!
//! A model holds its first target itself. Each other has a model of its own, which is built when first
//! needed. That shares the rows, and the index too unless either has a trend among its coordinates.

use std::sync::OnceLock;

use vicini_core::predict::Task;
use vicini_core::{Error, Result, quoted};

use crate::Model;
use crate::data::Names;
use crate::settings::Settings;

/// The models of the targets after the first.
pub(crate) struct OtherTargets(Vec<OnceLock<Model>>);

impl OtherTargets {
    pub fn new(count: usize) -> Self {
        Self((0..count).map(|_| OnceLock::new()).collect())
    }

    /// Drops those that share an index, so that it can be changed in place. They are quick to build again.
    pub fn release(&mut self) {
        self.change(|model| !model.index.is_shared());
    }

    /// Gives `change` each that has been built, and drops those for which it returns false.
    pub fn change(&mut self, change: impl Fn(&mut Model) -> bool) {
        for other in &mut self.0 {
            if other.get_mut().is_some_and(|model| !change(model)) {
                other.take();
            }
        }
    }
}

/// Without those that share an index, which would each get a copy of it.
impl Clone for OtherTargets {
    fn clone(&self) -> Self {
        let copy = |other: &OnceLock<Model>| match other.get() {
            Some(model) if !model.index.is_shared() => model.clone().into(),
            _ => OnceLock::new(),
        };
        Self(self.0.iter().map(copy).collect())
    }
}

impl Model {
    /// The name of each column that it predicts, in the order that they were given.
    ///
    /// With [several](crate::Options::other_targets), a method that gives one target's results gives the
    /// first's. [`Model::each_target`] has those of all.
    pub fn targets(&self) -> Vec<&str> {
        self.target_columns().iter().map(|&at| self.store.columns[at].name.as_str()).collect()
    }

    /// The names of the targets that its rows have, and that new rows need. They are more than its own only
    /// if it came from [`Model::for_target`].
    pub fn row_targets(&self) -> Vec<&str> {
        self.store.roles.targets.iter().map(|&at| self.store.columns[at].name.as_str()).collect()
    }

    /// For each of its [targets](Model::targets), the model that predicts, explains and evaluates it.
    pub fn each_target(&self) -> Result<Vec<&Self>> {
        let mut models = vec![self];
        for (other, position) in self.other_targets.0.iter().zip(1..) {
            if other.get().is_none() {
                _ = other.set(self.of_target(position)?);
            }
            models.extend(other.get());
        }
        Ok(models)
    }

    /// A model that predicts only the target with this name, and gives the same answers for it.
    pub fn for_target(&self, name: &str) -> Result<Self> {
        self.of_target(Names::new(self.targets(), "the model's targets").find(name)?)
    }

    /// Fails if it has several targets. `what` is the thing that can show only one.
    pub fn check_one_target(&self, what: &'static str) -> Result<()> {
        match &self.targets()[..] {
            [_] => Ok(()),
            all => Err(Error::parameter(what, "of one target", format!("of {}", quoted(all)))),
        }
    }

    /// The positions of its targets. The rows of one that was taken from several still have the others.
    pub(crate) fn target_columns(&self) -> &[usize] {
        match self.settings.other_targets.is_empty() {
            true => std::slice::from_ref(&self.store.roles.target),
            false => &self.store.roles.targets,
        }
    }

    /// Whether any of its targets has this task.
    pub(crate) fn has_task(&self, task: Task) -> bool {
        self.settings.each_target().any(|own| own.ensemble.task == task)
    }

    fn of_target(&self, position: usize) -> Result<Self> {
        let store = self.store.for_target(self.target_columns()[position]);
        let settings = match position {
            0 => Settings { other_targets: Vec::new(), ..self.settings.clone() },
            _ => self.settings.other_targets[position - 1].clone(),
        };
        let (notes, resources) = (self.notes.clone(), self.resources.clone());
        if (&settings.features, &settings.metric)
            == (&self.settings.features, &self.settings.metric)
        {
            let indexes = (self.index.share(), self.key_index.share());
            return Ok(Self::on_indexes(indexes, store, settings, notes, resources));
        }
        let mut model = Self::assemble(store, settings, notes, resources)?;
        model.remove_as_in(self);
        Ok(model)
    }
}
