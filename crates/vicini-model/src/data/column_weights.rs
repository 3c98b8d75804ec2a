//! The inputs that the user gave a weight, or asked tuning to keep.

use vicini_core::{Error, Result, quoted};

use super::class_weights::{GREATEST, LEAST};
use super::names::Names;
use super::options::Options;
use super::store::Store;

impl Options {
    /// The columns that are inputs whatever they hold, since they have a weight or are kept.
    pub(super) fn forced_inputs(&self) -> impl Iterator<Item = &String> {
        self.column_weights.iter().map(|(name, _)| name).chain(&self.keep)
    }
}

impl Store {
    /// Checks those options, and spells their names as its columns do.
    pub fn settle_column_weights(&mut self) -> Result<()> {
        let names = Names::new(self.columns.iter().map(|column| &column.name), "the table");
        let Options { column_weights, keep, .. } = &mut self.options;
        for name in column_weights.iter_mut().map(|(name, _)| name).chain(&mut *keep) {
            *name = self.columns[names.find(name)?].name.clone();
        }
        let mut seen = foldhash::HashSet::default();
        for (name, weight) in &*column_weights {
            let expected = match *weight {
                _ if !seen.insert(name) => {
                    let expected = format!("given once, for {name:?}");
                    return Err(Error::parameter("a column's weight", expected, "twice"));
                }
                0.0 if keep.contains(name) => format!("above 0, since {name:?} is to be kept"),
                0.0 | LEAST..=GREATEST => continue,
                _ => format!("0, or from {LEAST:e} to {GREATEST:e}, for {name:?}"),
            };
            return Err(Error::parameter("a column's weight", expected, weight));
        }
        if self.roles.inputs.iter().all(|&column| self.is_weightless(column)) {
            let names = Vec::from_iter(self.roles.inputs.iter().map(|&at| &self.columns[at].name));
            return Err(Error::NoFeatures { reasons: format!("{}: of weight 0", quoted(&names)) });
        }
        Ok(())
    }

    /// The weight that the user gave a column, if any.
    pub fn given_weight(&self, column: usize) -> Option<f64> {
        let mut given = self.options.column_weights.iter();
        given.find(|(name, _)| *name == self.columns[column].name).map(|&(_, weight)| weight)
    }

    /// Whether that is 0.
    pub fn is_weightless(&self, column: usize) -> bool {
        self.given_weight(column) == Some(0.0)
    }

    pub fn is_kept(&self, column: usize) -> bool {
        self.options.keep.contains(&self.columns[column].name)
    }
}
