//! What a user can ask of an imputer.

use vicini_core::{Result, named};

use crate::data::Names;

named! {
    /// What a missing cell becomes.
    #[derive(Default)]
    pub enum FillMethod as "the method" {
        /// The best guess: the donors' weighted mean, or their commonest category.
        #[default]
        Estimate = "estimate",
        /// The cell of one donor, drawn at random. Counts stay whole, and the column keeps its spread.
        Copy = "copy",
    }
}

/// How to fit an [`Imputer`](super::Imputer).
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ImputeOptions {
    /// The columns to fill. By default all but ids, free text and vectors.
    pub columns: Option<Vec<String>>,
    /// The columns to find donors by. By default the same.
    pub features: Option<Vec<String>>,
    /// Columns that are neither filled nor used.
    pub ignore: Vec<String>,
    /// What a missing cell becomes.
    pub method: FillMethod,
    /// Decides the draws of [`FillMethod::Copy`].
    pub seed: u64,
}

impl ImputeOptions {
    /// The positions of the columns that fitting reads, among a table's `names`.
    pub fn used_columns(&self, names: &[String]) -> Result<Vec<usize>> {
        let known = Names::new(names, "the table");
        let ignored =
            self.ignore.iter().map(|name| known.find(name)).collect::<Result<Vec<_>>>()?;
        Ok((0..names.len()).filter(|at| !ignored.contains(at)).collect())
    }
}
